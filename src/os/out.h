// Buffered output to stdout, to memory, or to a file that appears whole or not at all. The first
// failure sticks and drops what follows, so writers check nothing: out_commit() reports it.
#pragma once

#include "base/text.h"
#include "os/file.h"

struct out {
	char *at, *end; // the free part of the buffer
	char *buffer;
	int fd;
	struct text *memory;
	char *path;	 // NULL for stdout and memory
	char *temporary; // the name under which the file is written, if it needs one
	bool in_place;	 // a device or pipe, which cannot be replaced
	struct clrtrace_error *error;

	// Optional: `on_large` is called once, when more than `large_bytes` have been written.
	uint64_t written_bytes, large_bytes;
	void (*on_large)(void *context);
	void *large_context;
};

// A NULL path, or "-", is stdout.
MUST_USE struct clrtrace_error *out_open(const char *path, struct out **out);

// Adds to `memory`, which must outlive it.
MUST_USE struct clrtrace_error *out_open_memory(struct text *memory, struct out **out);

// Flushes, and puts the file in place of any earlier one.
MUST_USE struct clrtrace_error *out_commit(struct out *out);

// Without a commit, a file is discarded.
void out_close(struct out *out);
DEFINE_AUTO(out_close, struct out)

void out_write_slowly(struct out *out, const void *bytes, size_t size);

static inline void out_write(struct out *out, const void *bytes, size_t size)
{
	if (UNLIKELY(size > (size_t)(out->end - out->at)))
		out_write_slowly(out, bytes, size);
	else
		out->at = mempcpy(out->at, bytes, size);
}

static inline void out_string(struct out *out, const char *string)
{
	out_write(out, string, strlen(string));
}

static inline void out_char(struct out *out, char character)
{
	if (UNLIKELY(out->at == out->end))
		out_write_slowly(out, &character, 1);
	else
		*out->at++ = character;
}

PRINTF_LIKE(2, 3) void out_printf(struct out *out, const char *format, ...);

// Makes the output fail with `error`, unless that is NULL: for a writer's own allocations.
void out_fail(struct out *out, struct clrtrace_error *error);

bool out_is_terminal(const struct out *out);

// 0 if it is no terminal, or one that does not say.
size_t out_terminal_columns(const struct out *out);

// Writes a copy that appears whole or not at all.
MUST_USE struct clrtrace_error *out_copy_file(const struct file *from, const char *path);

// Removes the temporary files that killed processes of this machine left in the folder.
void out_remove_abandoned(const char *folder);
