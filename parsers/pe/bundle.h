// A single-file bundle: a .NET host executable with the application's files appended to it.
#pragma once

#include "base/arena.h"
#include "os/file.h"

struct bundle_member {
	const char *path;
	uint64_t offset, size;
	uint64_t packed_size; // 0 unless it is compressed
};

// The assemblies and their symbols.
struct bundle {
	struct bundle_member *members;
	size_t count;
};

// The result lives in `arena`. A file that is no bundle has no members, and is no error.
MUST_USE struct clrtrace_error *bundle_read(const struct file *file, struct arena *arena,
					    struct bundle *bundle);

// The member as a file named "BUNDLE:PATH". Unless it is compressed, it is a slice of `file`.
MUST_USE struct clrtrace_error *bundle_open_member(const struct file *file,
						   const struct bundle_member *member,
						   struct file **opened);
