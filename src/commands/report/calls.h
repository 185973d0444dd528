// Who calls a method, and whom it calls: a tree for each method that a pattern matches.
//
// A sample counts once in a tree, so the root holds the method's inclusive count. Where a stack has
// the method more than once, callers are followed from its innermost frame and callees from its
// outermost.
#pragma once

#include "profile/analysis.h"
#include "profile/missing_frames.h"
#include "profile/stack_tree.h"

struct call_query {
	struct pattern *patterns[DIRECTION_COUNT]; // NULL where not asked for
	size_t top;				   // methods of each process
	unsigned min_percent;			   // of the root; smaller branches are merged
	size_t direct;	    // so many direct callers or callees are kept, however small
	size_t max_nodes;   // of one tree; see struct pruning
	size_t total_nodes; // of all trees, so that a pattern such as "." has an answer of a sane
			    // size
};

struct method_calls {
	const struct process *process;
	const struct method_row *row;
	start_list starts; // until the tree is made
	struct pruned_tree tree;
	uint64_t maybe_callees; // for callees: samples with a missing frame right below its callers
};

typedef VEC(struct method_calls) method_calls_list;

struct calls {
	const struct trace *trace;
	const struct call_query *query; // borrowed
	// In the profile's order of processes, then the greatest inclusive weight first.
	method_calls_list methods[DIRECTION_COUNT];
	size_t matched[DIRECTION_COUNT]; // methods with samples, before `top` cut them
};

// The trace was read with its code and its IL maps.
MUST_USE struct clrtrace_error *calls_init(struct calls *calls, const struct analysis *analysis,
					   const struct call_query *query,
					   const struct symbolize_options *options);
void calls_deinit(struct calls *calls);

const char *direction_name(enum call_direction direction); // "callers", "callees"
