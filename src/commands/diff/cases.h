// A diff for each benchmark case that both sides ran. They share the 5% chance of a false alarm.
// Whole runs, and sides with one case each, give one diff.
#pragma once

#include "commands/diff/inputs.h"
#include "commands/request.h"

struct case_diff {
	const char *label; // NULL for whole runs
	struct benchmark_case ids[SIDES];
	struct run_set runs[SIDES];
	bool compared; // else a side has no runs, and the rest is empty
	struct diff diff;
	struct diff_flame flame;
};

// All zero is empty.
struct case_diffs {
	// At least one, and the first is compared. By verdict, the largest changes first, and then
	// by label; so the first one's verdict is that of them all.
	VEC(struct case_diff) items;
	size_t compared; // those come first
	size_t by_verdict[DIFF_NO_VERDICT];
	struct arena arena;
};

// The result borrows from the inputs. Deinit it always.
MUST_USE struct clrtrace_error *case_diffs_init(struct case_diffs *cases,
						struct diff_inputs *inputs,
						const struct diff_options *options);
void case_diffs_deinit(struct case_diffs *cases);

// In the format that the request asks for. One alone is written as a plain diff.
void write_case_diffs(struct out *out, struct case_diffs *cases, const struct request *request);
