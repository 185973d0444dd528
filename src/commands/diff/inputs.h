// Gathers the runs of a diff. Measured iterations are compared if every input has them. That is
// known only after the last one, and a pipe cannot be read again, so a trace is kept both ways.
#pragma once

#include "commands/diff/flame.h"
#include "profile/sampled_code.h"

struct diff_reading {
	VEC(const struct run *) runs[SIDES];
	struct diff_flame flame;
};

// Start it with only `images` and the options set.
struct diff_inputs {
	const struct symbolize_options *images; // where the traces' code is looked for
	enum code_detail code;
	bool with_flame;
	bool as_selected;	// do not look for measured iterations
	const char *unmeasured; // the path of an input without them, or NULL
	struct diff_reading selected, measured;
	VEC(struct run *) owned;
};

// These take over the trace or the run, even on failure.
MUST_USE struct clrtrace_error *diff_inputs_add_trace(struct diff_inputs *inputs, enum side side,
						      struct trace *trace,
						      const struct selection_options *options);
MUST_USE struct clrtrace_error *diff_inputs_add_run(struct diff_inputs *inputs, enum side side,
						    struct run *run);

// The benchmark of the first input, which later ones that hold several should give too; or NULL.
const char *diff_inputs_benchmark(const struct diff_inputs *inputs);

// Whether some inputs have measured iterations, which cannot be used because others have none.
bool diff_inputs_are_mixed(const struct diff_inputs *inputs);

// `diff` and `*flame` borrow from the inputs. The flame is empty unless `with_flame` was set.
MUST_USE struct clrtrace_error *diff_inputs_compare(struct diff_inputs *inputs,
						    const struct diff_options *options,
						    struct diff *diff, struct diff_flame **flame);
void diff_inputs_deinit(struct diff_inputs *inputs);
