// A text file as editors and shells save it: with any line ends, perhaps compressed.
#pragma once

#include "base/text.h"

// Gives UTF-8 with no byte order mark and no zero, whose lines end in "\n". "-" is stdin. The file
// is in the encoding that its byte order mark states, else in `encoding`, else in UTF-8. If it is
// not, that is a usage error.
MUST_USE struct clrtrace_error *text_file_read(const char *path, const char *encoding,
					       size_t max_bytes, struct text *text);

// Whether `path` is a regular file that begins as a JSON object does, in whatever encoding.
MUST_USE struct clrtrace_error *text_file_is_json(const char *path, bool *is_json);
