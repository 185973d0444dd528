// Weighted stacks, as a prefix tree of frames. Call trees, flame graphs and exports are all read
// from it. A stack is the node of its top frame. Nodes count up from 0, a callee after its caller.
//
// Most nodes come right after their caller, and cost only their frame. The others are forks, of
// which a stack adds at most one.
#pragma once

#include "base/idmap.h"
#include "profile/frames.h"
#include "profile/selection.h"

// Weights are summed in two series: running and waiting, or a diff's base and compare sides.
enum {
	SERIES_RUNNING,
	SERIES_WAITING,
	SERIES_COUNT
};

// The samples that one owner, a process or a thread, has on one stack.
struct stack_sum {
	uint32_t stack;
	uint32_t owner : 31, series : 1;
	uint64_t samples, weight;
};

struct stack_fork {
	uint32_t node, caller;
	uint32_t callers_fork; // the forks up to the one that leads to `caller`: see fork_at()
};

// All zero is empty.
struct stack_tree {
	frame_list nodes;	      // each one's frame, with FORK_BIT if it is a fork
	VEC(struct stack_fork) forks; // by node
	struct idmap fork_ids;	      // by caller plus one, and frame: the node
	VEC(struct stack_sum) sums;   // in order of first sample
	struct idmap sum_ids;
	size_t max_depth;
};

#define FORK_BIT ((uint32_t)1 << 31)

void stack_tree_deinit(struct stack_tree *tree);

// Finds or adds the stack of `frames`, root first. What a frame means is up to the caller.
MUST_USE struct clrtrace_error *stack_tree_intern(struct stack_tree *tree, const frame_list *frames,
						  uint32_t *stack);
MUST_USE struct clrtrace_error *stack_tree_add(struct stack_tree *tree, struct stack_sum more);

struct missing_frames;

// Adds the selected samples with their shown_weight(). Each is owned by its process's index. With
// `missing`, which may be NULL, a stack that lacks a caller gets a FRAME_MISSING in its place.
MUST_USE struct clrtrace_error *stack_tree_fill(struct stack_tree *tree,
						const struct selection *selection,
						const struct frame_traits *traits,
						enum frame_folding folding,
						struct missing_frames *missing);

// What stack_tree_fill() does with each total, under FOLD_UNRESOLVED. Gives the index of the sum
// that it went to. `frames` is scratch.
MUST_USE struct clrtrace_error *stack_tree_add_total(struct stack_tree *tree,
						     const struct trace *trace,
						     const struct frame_traits *traits,
						     const struct stack_total *total,
						     frame_list *frames, uint32_t *sum);

static inline frame_id node_frame(const struct stack_tree *tree, uint32_t node)
{
	return tree->nodes.items[node] & ~FORK_BIT;
}

// The last of the first `count` forks, or node 0.
static inline struct stack_fork fork_at(const struct stack_tree *tree, uint32_t count)
{
	return count ? tree->forks.items[count - 1] : (struct stack_fork){0, ID_NONE, 0};
}

// For fork_at(): the first of the neighbouring nodes that lead to `node`.
static inline uint32_t forks_up_to(const struct stack_tree *tree, uint32_t node)
{
	return (uint32_t)vec_partition(&tree->forks, fork, fork->node <= node);
}

// ID_NONE for a root.
static inline uint32_t node_caller(const struct stack_tree *tree, uint32_t node)
{
	return tree->nodes.items[node] & FORK_BIT ? fork_at(tree, forks_up_to(tree, node)).caller
						  : node - 1;
}

// Replaces `frames` with those of a stack, root first.
MUST_USE struct clrtrace_error *stack_tree_frames(const struct stack_tree *tree, uint32_t stack,
						  frame_list *frames);

// ---- Pruning: a part of the tree that is small enough to show, however many stacks there are ----

enum call_direction {
	CALLERS,
	CALLEES,
	DIRECTION_COUNT
};

// A stack goes from node to neighbouring node, but for its jumps. They are listed from its top to
// its root: one from ID_NONE to the top, one at each fork, and one from the root to ID_NONE.
struct stack_jump {
	uint32_t callee, caller;
};

typedef VEC(struct stack_jump) jump_list;

MUST_USE struct clrtrace_error *stack_tree_add_jumps(const struct stack_tree *tree, uint32_t stack,
						     jump_list *jumps);

// A sum, and the node of its stack that stands for the pruned tree's root: ID_NONE is above all.
struct stack_start {
	uint32_t sum, node;
	uint32_t jump; // the next on the way to the root
};

typedef VEC(struct stack_start) start_list;

struct pruning {
	frame_id root;
	enum call_direction direction;
	uint64_t min_weight; // a lighter node is merged
	// `min_weight` is raised until the tree has no more nodes than this, but not past an
	// eighth of the whole: a deep stack that weighs much is always followed to its end.
	size_t max_nodes;
	size_t kept_at_root; // so many of the root's heaviest children are never merged
	size_t ceiling; // on the nodes below the root, which overrides both of those; 0 for none
};

struct pruned_node {
	frame_id frame;
	uint32_t depth;
	uint64_t samples, weights[SERIES_COUNT]; // with those of its children
};

// All zero is empty. Free its nodes.
struct pruned_tree {
	VEC(struct pruned_node) nodes; // each parent before its children, the heaviest child first
	uint64_t min_weight;
	uint64_t merged_weight; // of the stacks that end in a FRAME_MERGED
};

static inline uint64_t node_weight(const struct pruned_node *node)
{
	return add_saturating(node->weights[0], node->weights[1]);
}

MUST_USE struct clrtrace_error *stack_tree_prune(const struct stack_tree *tree,
						 const jump_list *jumps, const start_list *starts,
						 struct pruning pruning,
						 struct pruned_tree *pruned);

// The whole stacks of one owner under FRAME_ALL, with the first series alone or with both.
MUST_USE struct clrtrace_error *stack_tree_flame(const struct stack_tree *tree, uint32_t owner,
						 bool both_series, size_t max_nodes,
						 struct pruned_tree *pruned);
