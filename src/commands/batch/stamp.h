// A stamp is a hash of all that an output was made from. Files count by size and time of change,
// and by whether they may be read.
#pragma once

#include "base/error.h"

// Each returns `stamp` with one more thing in it. `text` may be NULL.
uint64_t stamp_number(uint64_t stamp, uint64_t number);
uint64_t stamp_text(uint64_t stamp, const char *text);

// Adds a file, or all files below a folder, to `*stamp`, and their sizes to `*bytes`.
MUST_USE struct clrtrace_error *stamp_files(const char *path, uint64_t *stamp, uint64_t *bytes);
