// What a call through one of an image's cells reaches. Each cell has a signature that says so.
#pragma once

#include "parsers/r2r/image_names.h"

// All zero is empty. One may be used for many cells in turn.
struct import_name {
	// For a helper of the runtime, the JIT's name of it: "CORINFO_HELP_RNGCHKFAIL". Else NULL.
	const char *helper;
	// If known: the method. For a helper, only `type` is set: the one that it works on.
	struct image_name subject;
};

// `name` has neither part if `rva` is no cell, or if its signature is not understood.
MUST_USE struct clrtrace_error *image_name_import(struct image *image, uint64_t rva,
						  const struct assembly_source *source,
						  struct import_name *name);
