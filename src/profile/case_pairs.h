// Pairs the runs of two sides by benchmark case. Runs of different jobs are never put on one side
// of a pair. A benchmark with one job a side is one pair whatever the jobs are called, as when each
// side has its own runtime; otherwise jobs pair by id.
#pragma once

#include "base/vec.h"
#include "profile/benchmark_case.h"

enum {
	PAIR_SIDES = 2 // the base, then the other
};

struct case_member {
	struct benchmark_case id;
	unsigned side;
	size_t index; // the caller's; members of a side stay in this order
};

struct case_pair {
	struct benchmark_case id; // for its label: without the job, unless that tells pairs apart
	const struct case_member *members[PAIR_SIDES];
	size_t counts[PAIR_SIDES]; // one of them may be 0
};

static inline bool case_pair_is_whole(const struct case_pair *pair)
{
	return pair->counts[0] && pair->counts[1];
}

// The case of that side, or all NULL if it has no runs.
static inline struct benchmark_case case_pair_side(const struct case_pair *pair, unsigned side)
{
	return pair->counts[side] ? pair->members[side]->id : (struct benchmark_case){0};
}

// Fill in `members`, and pair them. All zero is empty.
struct case_pairs {
	VEC(struct case_member) members;
	VEC(struct case_pair) pairs; // in benchmark_case_order()
	size_t whole;		     // how many have runs on both sides
};

MUST_USE struct clrtrace_error *case_pairs_find(struct case_pairs *all);
void case_pairs_deinit(struct case_pairs *all);
