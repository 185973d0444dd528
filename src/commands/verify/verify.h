// Judges checks against a trace. A check is proved or refuted only by evidence that no missing
// event could overturn; all else is inconclusive.
#pragma once

#include "commands/verify/checks.h"
#include "profile/analysis.h"

// From best to worst: a whole is as bad as its worst part.
enum proof {
	PROOF_PROVED,
	PROOF_INCONCLUSIVE,
	PROOF_REFUTED
};

const char *proof_name(enum proof proof);

// One method, or one process, that a check applies to.
struct match {
	const struct process *process;
	const struct method *method; // or NULL
	enum proof verdict;
	const char *reason;
	uint64_t samples; // what `share` is a share of
	double share;	  // or NaN
};

struct check_result {
	const struct check *check;
	const char *expected; // in words; of a sequence check, its pattern
	enum proof verdict;
	const char *reason;
	VEC(struct match) matches;    // worst first
	VEC(const char *) near_names; // if the pattern matched no method
};

struct verification {
	enum proof verdict;
	VEC(struct check_result) results; // one for each check
	struct arena arena;
};

// The result borrows from the report and the checks. Start it as all zero, and deinit it always.
MUST_USE struct clrtrace_error *verify(const struct analysis *analysis, const check_list *checks,
				       struct verification *verification);
void verification_deinit(struct verification *verification);
