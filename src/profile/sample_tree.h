// The selected samples of each thread, over one tree of stacks that all threads share. The caller
// says which places are one frame.
//
// A method or module pattern keeps the samples that have a match anywhere on their stack.
#pragma once

#include "profile/selection.h"

// Stand-ins for a place: the root of a stack that lost its own, and the whole of an empty one.
#define LOCATION_STACK_CUT (UINT32_MAX - 1)
#define LOCATION_NO_STACK (UINT32_MAX - 2)

struct frame_source {
	struct clrtrace_error *(*frame_of)(void *context, location_id location, uint32_t *frame);
	void *context;
};

// A stack is the node of its top frame. A node comes after its caller.
struct stack_node {
	uint32_t caller; // ID_NONE at a root
	uint32_t frame;
};

struct timed_sample {
	int64_t time_ns;
	uint32_t stack;
};

struct stack_count {
	uint32_t stack;
	uint64_t samples, weight;
};

// A thread that has samples.
struct track {
	const struct thread *thread;
	uint64_t total;
	uint64_t running;		  // those that were not in a known blocking call
	VEC(struct timed_sample) samples; // in time order
	VEC(struct stack_count) counts;	  // in order of first sample
};

// Which of a track's two lists is filled. Only times take memory for each sample.
enum sample_detail {
	SAMPLES_COUNTED,
	SAMPLES_TIMED
};

struct sample_tree {
	VEC(struct stack_node) nodes;
	VEC(struct track) tracks; // by process; in each, the one with the lowest thread id first
};

MUST_USE struct clrtrace_error *sample_tree_init(struct sample_tree *tree,
						 const struct selection *selection,
						 enum sample_detail detail,
						 const struct frame_source *source);
void sample_tree_deinit(struct sample_tree *tree);

typedef VEC(uint32_t) frame_list;

// Replaces `frames` with those of a stack, root first.
MUST_USE struct clrtrace_error *sample_tree_frames(const struct sample_tree *tree, uint32_t stack,
						   frame_list *frames);
