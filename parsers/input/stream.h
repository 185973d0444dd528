// A run of bytes that is read once, front to back: a file, a pipe, or a member of an archive.
//
// No read returns an error. A stream that cannot go on just ends, and keeps the reason, which the
// walk reports: a reader treats every early end as a cut file.
#pragma once

#include "base/cursor.h"
#include "os/file.h"

// Gives up to `size` bytes and sets `*got`; 0 is the end.
typedef struct clrtrace_error *stream_source(void *context, void *to, size_t size, size_t *got);

struct stream {
	const char *name; // for messages: "a.zip:dir/b.etl". It ends in the member's own name.
	const char *path; // if the stream is all of a regular file on disk, else NULL
	uint64_t size;	  // of the file at `path`, when it was opened
	stream_source *source;
	void *context;
	uint8_t *buffer;
	size_t at, filled, capacity;
	uint64_t offset; // of buffer[at]
	bool ended;
	struct clrtrace_error *error; // why it ended early
};

// The name and the context are borrowed.
struct stream stream_from_source(const char *name, stream_source *source, void *context);

// Reads what is left of `*bytes`.
struct stream stream_from_memory(const char *name, struct cursor *bytes);

// Reads a kept file from `range->offset` on.
struct file_range {
	const struct file *file;
	uint64_t offset, size;
};

struct stream stream_from_file(struct file_range *range);

void stream_deinit(struct stream *stream);

static inline uint64_t stream_offset(const struct stream *stream)
{
	return stream->offset;
}

// The next `size` bytes, or as many as there are, lent until the next call on the stream. Memory
// grows only with bytes that really come, up to LIMIT_BLOCK_BYTES; past that the stream ends.
struct cursor stream_peek(struct stream *stream, size_t size);

// The same, and moves on.
struct cursor stream_take(struct stream *stream, size_t size);

// Takes whatever is at hand, up to `most` bytes: nothing only at the end.
struct cursor stream_take_some(struct stream *stream, size_t most);

// Returns how many bytes were there to skip.
uint64_t stream_skip(struct stream *stream, uint64_t size);

bool stream_at_end(struct stream *stream);

// The next line, without its "\n" or "\r\n", or false at the end. A line longer than
// LIMIT_LINE_BYTES comes in pieces.
bool stream_line(struct stream *stream, struct cursor *line);

// The stream as a file, for formats that seek or that wait for other files. Only for a stream that
// has not moved. Unless it is a file on disk, it is copied to a temporary one.
MUST_USE struct clrtrace_error *stream_keep(struct stream *stream, struct file **file);

// All that a source gives, as a temporary file. Unlike a stream, it fails if the source does.
MUST_USE struct clrtrace_error *file_from_source(const char *name, stream_source *source,
						 void *context, uint64_t max_bytes,
						 struct file **file);
