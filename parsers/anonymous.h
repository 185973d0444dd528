// Linux gives a name even to memory that holds no file's code.
#pragma once

#include "base/text.h"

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
