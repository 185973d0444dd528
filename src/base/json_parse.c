#include "base/json_parse.h"

#include "base/limits.h"

// About what jansson allocates for an object, a list, a member and any other value.
static uint64_t tree_bytes(struct cursor text)
{
	static const uint16_t costs[UINT8_MAX + 1] = {
		['{'] = 256, ['['] = 144, [':'] = 112, [','] = 48, ['"'] = 24};
	uint64_t bytes = cursor_left(&text);
	for (size_t i = 0; i < cursor_left(&text); i++)
		bytes += costs[text.at[i]];
	return bytes;
}

struct clrtrace_error *json_parse(const char *file, struct cursor text, json_t **root)
{
	*root = NULL;
	if (tree_bytes(text) > LIMIT_JSON_TREE_BYTES)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "%s: its JSON values are past the limit of %d MiB of memory", file,
				 LIMIT_JSON_TREE_BYTES >> 20);
	json_error_t problem;
	*root = json_loadb((const char *)text.at, cursor_left(&text), JSON_DECODE_ANY, &problem);
	return *root ? NULL
		     : error_at(CLRTRACE_ERROR_INPUT, file, (uint64_t)problem.position, "%s",
				problem.text);
}
