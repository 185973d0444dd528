// Gathers the runs of a diff. Measured iterations are compared if every input has them. That is
// known only after the last one, and a pipe cannot be read again, so a trace is kept both ways.
#pragma once

#include "commands/diff/flame.h"
#include "profile/sampled_code.h"

// An input is on one side, or with --benchmark on both if its jobs tell them apart: a bit for each.
typedef unsigned side_set;

enum {
	BOTH_SIDES = (1 << SIDES) - 1
};

static inline side_set side_bit(enum side side)
{
	return 1U << side;
}

static inline enum side first_side(side_set sides)
{
	return sides & side_bit(SIDE_BASE) ? SIDE_BASE : SIDE_COMPARE;
}

// One launch of a benchmark case.
struct measured_run {
	struct run *run;
	side_set sides;
	struct diff_flame flame; // its stacks, as those of the base; empty for a stored report
};

// Start it with only `images` and the options set.
struct diff_inputs {
	const struct symbolize_options *images; // where the traces' code is looked for
	enum code_detail code;
	bool with_flame;
	bool only_whole; // do not look for measured iterations

	const char *unmeasured; // the path of an input without them, or NULL
	VEC(const struct run *) whole[SIDES];
	struct diff_flame whole_flame;
	VEC(struct measured_run) measured;
	run_list owned;
};

// It takes over the trace, even on failure. With `options->benchmark`, whole runs are not kept.
MUST_USE struct clrtrace_error *diff_inputs_add_trace(struct diff_inputs *inputs, side_set sides,
						      struct trace *trace,
						      const struct selection_options *options);
// It takes the runs of one stored report out of the list: those of the `cases`, or all for NULL.
MUST_USE struct clrtrace_error *diff_inputs_add_stored(struct diff_inputs *inputs, side_set sides,
						       run_list *runs, struct pattern *cases);

// Keeps on each side only the runs of one job: the one called `wanted`, or else the only one that
// has it as a part. Otherwise it is a usage error that lists the jobs. NULL keeps all.
MUST_USE struct clrtrace_error *diff_inputs_choose_jobs(struct diff_inputs *inputs,
							const char *const wanted[SIDES]);

void diff_inputs_deinit(struct diff_inputs *inputs);
