// Packs files into a zip.
#pragma once

#include "base/out.h"
#include "record/folder.h"

// Each member is named after its file. One that still grows is packed as far as it has come.
// Commits `out`.
MUST_USE struct clrtrace_error *record_pack(const struct record_files *files, struct out *out);
