// The samples of one counter, as 16-byte rows in a spill, in the order in which they were read.
// Weights get a column of their own only from the first one that differs.
#pragma once

#include "model/replay.h"
#include "os/spill.h"

// A thread as the samples name it. Linking finds the threads that it stood for over time.
struct sampled_thread {
	uint32_t pid;
	uint64_t tid;
	int64_t first_ns, last_ns;
	uint32_t first_interval, interval_count;
};

struct thread_interval {
	int64_t from_ns;
	const struct thread *thread;
};

struct sample_log {
	struct spill rows, weights;
	uint64_t count;
	uint64_t first_weight, rows_with_first_weight;
	struct idmap thread_ids;
	VEC(struct sampled_thread) threads;
	VEC(struct thread_interval) intervals;
	// The survey's sums of all samples, if `by_thread` is set. See model/groups.h.
	struct spill groups;
	struct sample_tally *by_thread;
};

void sample_log_destroy(struct sample_log *log);

MUST_USE struct clrtrace_error *sample_log_append(struct sample_log *log,
						  const struct sample_fact *sample);

// Visits, in batches, the samples of a linked counter that pass `filter`, which may be NULL.
MUST_USE struct clrtrace_error *sample_log_scan(
	const struct counter *counter, const struct sample_filter *filter,
	struct clrtrace_error *(*visit)(void *context, const struct sample *samples, size_t count),
	void *context);
