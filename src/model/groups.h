// Samples summed by process and stack: what makes the cost of a replay follow distinct stacks.
// To bound their memory, the stacks of a large trace are taken in a few turns. The survey
// of such a trace stores its groups, so that a replay of all samples need not sum them again.
#pragma once

#include "model/replay.h"

struct group {
	uint32_t process_plus_one; // 0 until it is used
	stack_id stack;
	int64_t first_ns, last_ns;
	struct sample_tally tally;
};

struct groups {
	stack_id first_stack, stack_count; // of this turn
	// First one for each stack, which the first process that has the stack takes. Then others.
	VEC(struct group) all;
	struct idmap others;		// by process and stack
	struct sample_tally *by_thread; // if set, added to by thread index
};

void groups_deinit(struct groups *groups);

// Whether any stack has yet to have its turn. Groups that are all zero are before the first.
bool groups_have_more(const struct groups *groups, const struct trace *trace);

// Drops all groups, and goes on to the next stacks.
MUST_USE struct clrtrace_error *groups_next_turn(struct groups *groups, const struct trace *trace);

// Adds those that are of this turn, each as a group of its own, with no samples but one `external`.
MUST_USE struct clrtrace_error *groups_add_event_stacks(struct groups *groups,
							const struct trace *trace);

MUST_USE struct clrtrace_error *groups_add_samples(struct groups *groups,
						   const struct counter *counter,
						   const struct sample_filter *filter);

typedef VEC(uint32_t) group_order;

// The indexes of the groups in use, by process. Within one they read the frames front to back.
MUST_USE struct clrtrace_error *groups_order(const struct groups *groups, const struct trace *trace,
					     group_order *order);
