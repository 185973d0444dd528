// Runs jobs in forked processes, a few at a time, each under a limit of time and memory.
#pragma once

#include "commands/batch/batch.h"
#include "os/out.h"

struct work {
	size_t count;
	void *context;
	// In the child. What it writes is its answer.
	struct clrtrace_error *(*run)(void *context, size_t job, struct out *answer);
	// In the parent, in any order. `text` is the answer, or else why there is none.
	struct clrtrace_error *(*ended)(void *context, size_t job, bool answered, const char *text);
};

// No child outlives the call, or the caller.
MUST_USE struct clrtrace_error *workers_run(const struct batch_limits *limits,
					    const struct work *work);
