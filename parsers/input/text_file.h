// A text file as editors and shells save it: in any Unicode encoding or in Windows-1252, with any
// line ends, perhaps gzipped.
#pragma once

#include "base/text.h"

// Gives UTF-8 with no byte order mark, whose lines end in "\n". "-" is stdin.
MUST_USE struct clrtrace_error *text_file_read(const char *path, size_t max_bytes,
					       struct text *text);

// The first character that is not blank, if `path` is a regular file and that is ASCII; else 0.
MUST_USE struct clrtrace_error *text_file_first_character(const char *path, char *first);
