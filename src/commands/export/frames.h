// What the exports call the locations of a trace. A function is a name in a module, and a frame is
// a function in one category. Locations with the same name share a function, across processes too.
#pragma once

#include "base/idmap.h"
#include "base/pool.h"
#include "profile/frames.h"

// A category is a tier, or this one for a frame without a method name.
enum {
	CATEGORY_UNNAMED = TIER_COUNT,
	CATEGORY_COUNT
};

const char *category_name(unsigned category);

struct export_function {
	const char *name, *module; // in `strings`; the module may be NULL
	uint32_t module_id;	   // into `modules`
	bool managed;
};

struct export_frame {
	uint32_t function;
	unsigned category;
};

// Start one as `{.trace = trace}`, with the options that apply.
struct frame_table {
	const struct trace *trace;
	bool by_version; // each version has a name of its own
	bool names_only; // one frame for each name, whatever its module and category
	struct pool strings;
	VEC(struct export_function) functions;
	VEC(struct export_frame) frames;
	VEC(const char *) modules;
	struct idmap function_ids, frame_ids, module_ids;
	struct idmap ordinals; // by location: a version's number among those of its tier
	struct text scratch;
};

void frame_table_deinit(struct frame_table *table);

// Finds or adds what a frame of the trace is exported as.
MUST_USE struct clrtrace_error *frame_table_add(struct frame_table *table, frame_id id,
						uint32_t *index);

static inline const struct export_function *frame_function(const struct frame_table *table,
							   uint32_t frame)
{
	return &table->functions.items[table->frames.items[frame].function];
}
