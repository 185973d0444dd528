// What a file's name says. Its content decides how it is read; the name decides only what goes
// together, and whether a file that cannot be read is an error.
#pragma once

#include "base/common.h"

// As in ".nettrace", perhaps followed by any that pack it, as in ".nettrace.gz".
bool has_trace_extension(const char *path);

// The length of `path` without those, and without the "-20260114-093000" that recorders add.
size_t undated_stem_size(const char *path);

// For "a.etl", "a.kernel.etl" and "a.clrRundown.etl", the length of "a". For other files, 0.
size_t etl_stem_size(const char *path);
