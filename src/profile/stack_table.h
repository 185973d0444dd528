// The distinct stacks of the selected samples as frames, root first: what call trees are made from.
#pragma once

#include "base/idmap.h"
#include "profile/call_tree.h"
#include "profile/selection.h"

enum {
	SERIES_RUNNING,
	SERIES_WAITING // see is_waiting_call()
};

// A trace's frames are the marks, and then its places.
static inline frame_id frame_of_location(location_id location)
{
	return FRAME_MARKS + location;
}

static inline size_t frame_count(const struct trace *trace)
{
	return FRAME_MARKS + trace->locations.count;
}

// NULL for a mark.
static inline const struct location *frame_location(const struct trace *trace, frame_id frame)
{
	return frame < FRAME_MARKS ? NULL : &trace->locations.items[frame - FRAME_MARKS];
}

// NULL for a mark or a gap.
static inline const struct method *frame_method(const struct trace *trace, frame_id frame)
{
	const struct location *location = frame_location(trace, frame);
	return location && location->version ? location->version->method : NULL;
}

struct frame_traits {
	// The one frame that stands for all versions of a method, or for like gaps of a module.
	frame_id subject;
	bool named, waiting;
};

// By frame. Free it.
MUST_USE struct clrtrace_error *frame_traits_create(const struct trace *trace,
						    struct frame_traits **traits);

static inline frame_id method_subject(const struct frame_traits *traits,
				      const struct method *method)
{
	return traits[frame_of_location(method->versions->location)].subject;
}

struct stack_row {
	size_t offset; // in `frames`
	uint32_t depth, group;
	uint64_t samples[SERIES_COUNT];
};

// All zero is empty.
struct stack_table {
	VEC(frame_id) frames;
	VEC(struct stack_row) rows;
	struct idmap by_hash;
};

void stack_table_deinit(struct stack_table *table);

// Room for the frames of the next stack_table_add(), until then.
MUST_USE struct clrtrace_error *stack_table_begin(struct stack_table *table, uint32_t depth,
						  frame_id **frames);
MUST_USE struct clrtrace_error *stack_table_add(struct stack_table *table, uint32_t depth,
						uint32_t group, size_t series, uint64_t samples);

// In both, a run of like gaps is one frame.
enum stack_detail {
	STACKS_OF_VERSIONS,
	STACKS_OF_SUBJECTS // so is a method that calls itself
};

// Each row's group is its process's index, and no row is empty.
MUST_USE struct clrtrace_error *stack_table_fill(struct stack_table *table,
						 const struct selection *selection,
						 const struct frame_traits *traits,
						 enum stack_detail detail);

// The tree of one group's rows under FRAME_ALL, with the first series alone or with both.
MUST_USE struct clrtrace_error *stack_table_tree(const struct stack_table *table, uint32_t group,
						 bool both_series, size_t max_nodes,
						 struct call_tree *tree);

static inline const frame_id *row_frames(const struct stack_table *table,
					 const struct stack_row *row)
{
	return table->frames.items + row->offset;
}
