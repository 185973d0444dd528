// Packs files into a zip.
#pragma once

#include "commands/record/folder.h"
#include "os/out.h"

// Each member is named after its file. One that still grows is packed as far as it has come.
// Commits `out`.
MUST_USE struct clrtrace_error *record_pack(const struct record_files *files, struct out *out);
