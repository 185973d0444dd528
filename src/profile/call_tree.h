// Trees of calls whose size has a bound, however many stacks there are. Sorted, the walks that pass
// through a node are neighbours, so no node is made that the tree does not keep.
#pragma once

#include "base/vec.h"

// A frame is one of these marks, or a number whose meaning the caller chooses.
typedef uint32_t frame_id;
enum {
	FRAME_ALL,	// the root of a whole profile
	FRAME_CUT,	// the root of stacks that lost theirs
	FRAME_NO_STACK, // all that a sample without a stack has
	FRAME_MERGED,	// the children of a node that are below the tree's `min_samples`
	FRAME_MARKS
};

// Samples are counted in two series: running and waiting, or base and compare.
enum {
	SERIES_COUNT = 2
};

// The frames that follow the tree's root in one stack, in either direction.
struct call_walk {
	const frame_id *first;
	uint32_t length;
	int32_t step; // 1 or -1
	uint64_t samples[SERIES_COUNT];
};

typedef VEC(struct call_walk) walk_list;

struct call_node {
	frame_id frame;
	uint32_t depth;
	uint64_t samples[SERIES_COUNT]; // with those of its children
};

// All zero is empty.
struct call_tree {
	VEC(struct call_node) nodes; // each parent before its children, the largest child first
	uint64_t min_samples;
	uint64_t merged; // samples that end in a FRAME_MERGED
};

static inline uint64_t series_sum(const uint64_t samples[SERIES_COUNT])
{
	return samples[0] + samples[1];
}

struct tree_bounds {
	uint64_t min_samples; // a smaller node is merged
	// `min_samples` is raised until the tree has no more nodes than this, but not past an
	// eighth of the samples: a deep stack that holds many is always followed to its end.
	size_t max_nodes;
	size_t kept_at_root; // so many of the root's largest children are never merged
};

// Reorders the walks.
MUST_USE struct clrtrace_error *call_tree_init(struct call_tree *tree, frame_id root,
					       walk_list *walks, struct tree_bounds bounds);
void call_tree_deinit(struct call_tree *tree);
