#include "parsers/input/stream.h"

#include "base/limits.h"
#include "base/vec.h"

// Reads of this size keep the bytes in the processor's cache until they are parsed.
enum {
	READ_BYTES = 64 * 1024,
	FIRST_READ_BYTES = 16 * 1024
};

struct stream stream_from_source(const char *name, stream_source *source, void *context)
{
	return (struct stream){.name = name, .source = source, .context = context};
}

static struct clrtrace_error *read_memory(void *context, void *to, size_t size, size_t *got)
{
	*got = MIN(size, cursor_left(context));
	cursor_copy(context, to, *got);
	return NULL;
}

struct stream stream_from_memory(const char *name, struct cursor *bytes)
{
	return stream_from_source(name, read_memory, bytes);
}

static struct clrtrace_error *read_range(void *context, void *to, size_t size, size_t *got)
{
	struct file_range *range = context;
	*got = (size_t)MIN(size, range->size);
	TRY(file_read(range->file, range->offset, to, *got));
	range->offset += *got;
	range->size -= *got;
	return NULL;
}

struct stream stream_from_file(struct file_range *range)
{
	struct stream stream = stream_from_source(range->file->name, read_range, range);
	stream.offset = range->offset;
	return stream;
}

void stream_deinit(struct stream *stream)
{
	free(TAKE(stream->buffer));
	clrtrace_error_free(TAKE(stream->error));
}

static struct clrtrace_error *read_more(struct stream *stream, size_t wanted)
{
	TRY(interrupt_check());
	size_t held = stream->filled - stream->at;
	if (held >= LIMIT_BLOCK_BYTES)
		return error_at(CLRTRACE_ERROR_LIMIT, stream->name, stream->offset,
				"a block of %zu bytes is past the limit of %d", wanted,
				LIMIT_BLOCK_BYTES);
	// A file that is only sniffed costs one small read.
	size_t step = stream->buffer ? READ_BYTES : FIRST_READ_BYTES;
	if (stream->capacity - stream->filled < step) {
		if (stream->buffer)
			memmove(stream->buffer, stream->buffer + stream->at, held);
		stream->at = 0;
		stream->filled = held;
	}
	if (stream->capacity - stream->filled < step)
		TRY(vec_grow(&stream->buffer, &stream->capacity, stream->filled, step, 1));
	size_t got = 0;
	TRY(stream->source(stream->context, stream->buffer + stream->filled, step, &got));
	stream->filled += got;
	stream->ended = !got;
	return NULL;
}

struct cursor stream_peek(struct stream *stream, size_t size)
{
	while (UNLIKELY(stream->filled - stream->at < size) && !stream->ended)
		stream->ended |= error_keep(&stream->error, read_more(stream, size));
	return cursor_over(stream->buffer ? stream->buffer + stream->at : NULL,
			   MIN(size, stream->filled - stream->at), stream->offset);
}

static void advance(struct stream *stream, size_t size)
{
	stream->at += size;
	stream->offset += size;
}

struct cursor stream_take(struct stream *stream, size_t size)
{
	struct cursor bytes = stream_peek(stream, size);
	advance(stream, cursor_left(&bytes));
	return bytes;
}

struct cursor stream_take_some(struct stream *stream, size_t most)
{
	stream_peek(stream, 1);
	return stream_take(stream, MIN(most, stream->filled - stream->at));
}

uint64_t stream_skip(struct stream *stream, uint64_t size)
{
	uint64_t done = 0;
	while (done < size && !stream_at_end(stream)) {
		struct cursor bytes = stream_take_some(stream, (size_t)MIN(size - done, SIZE_MAX));
		done += cursor_left(&bytes);
	}
	return done;
}

bool stream_at_end(struct stream *stream)
{
	struct cursor next = stream_peek(stream, 1);
	return !cursor_left(&next);
}

bool stream_line(struct stream *stream, struct cursor *line)
{
	const uint8_t *newline = NULL;
	size_t searched = 0;
	while (!newline && searched < LIMIT_LINE_BYTES) {
		stream_peek(stream, searched + 1);
		*line = stream_peek(stream, MIN(stream->filled - stream->at, LIMIT_LINE_BYTES));
		if (cursor_left(line) == searched)
			break;
		newline = memchr(line->at + searched, '\n', cursor_left(line) - searched);
		searched = cursor_left(line);
	}
	size_t size = newline ? (size_t)(newline - line->at) : searched;
	advance(stream, newline ? size + 1 : size);
	*line = cursor_slice(line, 0, newline && size && newline[-1] == '\r' ? size - 1 : size);
	return searched;
}

// Stops once the copy is larger than `max_bytes`.
static struct clrtrace_error *copy_to_file(struct stream *stream, uint64_t max_bytes,
					   struct file **file)
{
	AUTO(file_close) struct file *copy = NULL;
	TRY(file_create_temporary(stream->name, &copy));
	while (copy->size <= max_bytes && !stream_at_end(stream)) {
		struct cursor bytes = stream_take_some(stream, SIZE_MAX);
		TRY(file_append(copy, bytes.at, cursor_left(&bytes)));
	}
	*file = TAKE(copy);
	return NULL;
}

struct clrtrace_error *stream_keep(struct stream *stream, struct file **file)
{
	if (!stream->path)
		return copy_to_file(stream, UINT64_MAX, file);
	TRY(file_open(stream->path, file));
	// So that a read notices if it has shrunk since.
	(*file)->size = MAX((*file)->size, stream->size);
	return NULL;
}

struct clrtrace_error *file_from_source(const char *name, stream_source *source, void *context,
					uint64_t max_bytes, struct file **file)
{
	SCOPED(stream_deinit) struct stream stream = stream_from_source(name, source, context);
	AUTO(file_close) struct file *copy = NULL;
	TRY(copy_to_file(&stream, max_bytes, &copy));
	TRY(TAKE(stream.error));
	if (copy->size > max_bytes)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "%s: larger than the limit of %" PRIu64 " bytes", name, max_bytes);
	*file = TAKE(copy);
	return NULL;
}
