// Reads clrtrace.expect/1, or a bare list of its checks, as editors save it: in UTF-8, UTF-16 or
// UTF-32, with any line ends, with comments and trailing commas.
#pragma once

#include "commands/verify/checks.h"

// Adds the file's checks. A fault in it is a usage error that names the line.
MUST_USE struct clrtrace_error *expect_file_read(const char *path, check_list *checks);
