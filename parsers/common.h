// What several readers know about real recordings. A time or a count past these limits is damage.
#pragma once

#include "base/text.h"

// How far a record's time may be from the rest of its file.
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
