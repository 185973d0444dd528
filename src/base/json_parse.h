// Reads JSON into jansson's tree.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <jansson.h>

// A whole document, which `file` names in an error. Hold `*root` in a `json_auto_t *`.
MUST_USE struct clrtrace_error *json_parse(const char *file, struct cursor text, json_t **root);

// NULL unless `object` has that member and it is a string.
static inline const char *member_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}
