// `diff --startup`: which methods two sets of runs jitted, by cause. It counts methods, as their
// number hardly varies between runs and their JIT time does. docs/reference/startup.md has the
// rules.
#pragma once

#include "commands/diff/diff.h"
#include "commands/startup/startup.h"

// Means over a side's runs. Without any JIT time, `jit_ns` is NaN.
struct jitted_mean {
	double methods, jit_ns;
};

// A method that every run of one side jitted, and no run of the other.
struct jitted_change {
	const struct startup_run_method *method;
	uint64_t count; // more than 1 for methods that the traces do not tell apart
};

struct startup_side {
	VEC(struct startup_run) runs;
	VEC(uint64_t) counts;	// by run
	const char *incomplete; // why some run may lack methods, or NULL
	bool may_end_late;
	struct jitted_mean total, causes[CAUSE_COUNT];
	bool only_known;		// whether the runs can show `only`
	VEC(struct jitted_change) only; // the costliest first
};

struct startup_diff {
	enum diff_verdict verdict;
	const char *reason; // why it is inconclusive, or NULL
	double threshold;
	struct startup_side sides[SIDES];
};

// The whole command, after its options are parsed.
MUST_USE struct clrtrace_error *diff_startups(struct request *request, const text_list paths[SIDES],
					      const struct diff_options *options);

// Whether any input is the output of `startup --json`. This reads the files.
bool diff_has_stored_startup(const struct invocation *invocation, const text_list paths[SIDES]);

// `top` cuts each list of methods.
void write_startup_diff_json(struct out *out, const struct startup_diff *diff, size_t top);
void write_startup_diff_page(struct page *page, const struct startup_diff *diff, size_t top);
