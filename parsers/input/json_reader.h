// Reads a JSON file piece by piece. The caller walks the outer objects and lists, and jansson
// parses each value inside them, so that no tree of the whole file is built and every piece has a
// line.
//
//	TRY(json_read_members(reader, on_member, context)); // on_member reads or skips each value
#pragma once

#include "base/json_parse.h"
#include "base/text.h"

// Start one as `{.path = path, .code = CODE}`.
struct json_reader {
	const char *path;	 // "-" is stdin
	const char *encoding;	 // what --encoding gave, or NULL
	enum clrtrace_code code; // of a fault in the content
	struct text text;	 // UTF-8, with comments and trailing commas blanked
	size_t at;
};

// Takes all that parsers/input/text_file.h does.
MUST_USE struct clrtrace_error *json_reader_load(struct json_reader *reader, size_t max_bytes);
void json_reader_deinit(struct json_reader *reader);

// Moves to the next character that is not blank, and gives it; 0 at the end.
char json_reader_peek(struct json_reader *reader);

size_t json_reader_line(const struct json_reader *reader, size_t offset);

// "FILE: line N: CAUSE", for an offset that `at` once held.
#define json_reader_fail(reader, offset, format, ...) \
	error_new((reader)->code, "%s: line %zu: " format, (reader)->path, \
		  json_reader_line(reader, offset), ##__VA_ARGS__)

// A visitor must read one value. `key` is NULL in a list, and dies with the call.
typedef struct clrtrace_error *json_visitor(void *context, struct json_reader *reader,
					    const char *key);

MUST_USE struct clrtrace_error *json_read_members(struct json_reader *reader, json_visitor *visit,
						  void *context);
MUST_USE struct clrtrace_error *json_read_items(struct json_reader *reader, json_visitor *visit,
						void *context);

// Every number becomes a real. The caller frees `*value`; NULL skips it.
MUST_USE struct clrtrace_error *json_read_value(struct json_reader *reader, json_t **value);

// Fails if anything but blanks is left.
MUST_USE struct clrtrace_error *json_read_end(struct json_reader *reader);
