// What the runtime did beside running code, for viewers that have a time axis.
#pragma once

#include "profile/selection.h"

enum activity_kind {
	ACTIVITY_COMPILATION,
	ACTIVITY_TIERING_PAUSE,
	ACTIVITY_BACKGROUND_BATCH,
	ACTIVITY_ITERATION, // only with --benchmark
};

struct activity {
	enum activity_kind kind;
	int64_t start_ns, end_ns;      // equal where the trace has only one of the two
	const struct version *version; // of a compilation
};

typedef VEC(struct activity) activity_list;

// Replaces `activities` with those of `process` that meet the selected times, by start.
MUST_USE struct clrtrace_error *activities_list(const struct selection *selection,
						const struct process *process,
						activity_list *activities);

// "Compile", "Tiering pause", ...
const char *activity_name(enum activity_kind kind);
