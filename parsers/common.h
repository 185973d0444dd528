// What several readers share.
#pragma once

#include "base/text.h"
#include "os/file.h"

// Bytes of a file, held in memory. All zero is empty.
struct loaded_bytes {
	uint8_t *memory;
	struct cursor cursor; // over all of them, with their file offset
};

static inline void loaded_bytes_deinit(struct loaded_bytes *bytes)
{
	free(bytes->memory);
	*bytes = (struct loaded_bytes){0};
}

// Replaces what `bytes` held.
MUST_USE static inline struct clrtrace_error *load_bytes(const struct file *file, uint64_t offset,
							 size_t size, struct loaded_bytes *bytes)
{
	loaded_bytes_deinit(bytes);
	TRY(file_load(file, offset, size, &bytes->memory));
	bytes->cursor = cursor_over(bytes->memory, size, offset);
	return NULL;
}

// How far a record's time may be from the rest of its file. Any further is damage.
#define DAY_NS (INT64_C(86400) * 1000000000)

static inline bool lost_count_is_plausible(uint64_t count, int64_t elapsed_ns)
{
	// Nothing tries to write events faster than this, and small counts are always accepted.
	const uint64_t fastest_event_ns = 10, always = 1 << 20;
	return count <= always + (uint64_t)MAX(elapsed_ns, 0) / fastest_event_ns;
}

// Linux gives a name even to memory that holds no file's code.
static inline bool names_anonymous_memory(const char *path)
{
	// With W^X on, the runtime keeps all jitted code in /memfd:doublemapper.
	static const char *const starts[] = {"//anon",	       "/memfd:",   "/dev/zero", "/SYSV",
					     "/anon_hugepage", "[anon",	    "[heap]",	 "[stack",
					     "[vvar",	       "[unknown]", "[JIT]"};
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		if (starts_with(path, starts[i]))
			return true;
	}
	return !*path;
}
