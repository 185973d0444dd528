// A worker pool: runs jobs in forked processes, a few at a time, each with a time and memory limit.
#pragma once

#include "commands/batch/batch.h"
#include "os/out.h"

struct worker_jobs {
	size_t count;
	void *context;
	// In the child. What it writes is its result.
	struct clrtrace_error *(*run)(void *context, size_t job, struct out *result);
	// In the parent, in any order. `text` is the result, or else why there is none.
	struct clrtrace_error *(*ended)(void *context, size_t job, bool succeeded,
					const char *text);
};

// No child outlives the call, or the caller.
MUST_USE struct clrtrace_error *workers_run(const struct batch_limits *limits,
					    const struct worker_jobs *jobs);
