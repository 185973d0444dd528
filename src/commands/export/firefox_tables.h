// The tables that all threads of a Firefox profile share. Each is an object of parallel lists.
#pragma once

#include "commands/export/export.h"
#include "render/json.h"

// Writes `count` items of a list, each by `statement`, an expression about `index`.
#define json_column(json, key, count, index, statement) \
	do { \
		json_begin_list(json, key); \
		for (size_t index = 0; (index) < (count); (index)++) /* NOLINT */ \
			(statement); \
		json_end_list(json); \
	} while (0)

// The member "shared". No string may be added to the export after it.
MUST_USE struct clrtrace_error *firefox_write_tables(struct json *json,
						     const struct sample_export *export);

// The profiler's index of a category. Its default is the first grey one, so "Other" leads.
static inline unsigned firefox_category(unsigned category)
{
	return (category + 1) % CATEGORY_COUNT;
}
