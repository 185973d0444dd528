// Reads JSON into jansson's tree. Call no loader of jansson's directly: they are not safe when
// memory runs out.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <jansson.h>

// Parses the value that `text` begins with, under jansson's `flags`. If the text is at fault,
// `*value` is NULL and `problem` says why. Either way `problem->position` is how far it read.
MUST_USE struct clrtrace_error *json_parse_first(struct cursor text, size_t flags, json_t **value,
						 json_error_t *problem);

// A whole document, which `file` names in an error. Hold `*root` in a `json_auto_t *`.
MUST_USE struct clrtrace_error *json_parse(const char *file, struct cursor text, json_t **root);

// NULL unless `object` has that member and it is a string.
static inline const char *member_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}
