// Reads JSON into jansson's tree.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <jansson.h>

// A whole document, which `file` names in an error. Hold `*root` in a `json_auto_t *`.
MUST_USE static inline struct clrtrace_error *json_parse(const char *file, struct cursor text,
							 json_t **root)
{
	json_error_t problem;
	*root = json_loadb((const char *)text.at, cursor_left(&text), JSON_DECODE_ANY, &problem);
	return *root ? NULL
		     : error_at(CLRTRACE_ERROR_INPUT, file, (uint64_t)problem.position, "%s",
				problem.text);
}

// NULL unless `object` has that member and it is a string.
static inline const char *member_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}
