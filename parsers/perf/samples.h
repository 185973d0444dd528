// What perf.data and perf script's text share: counters, stacks, and the extent of a file.
#pragma once

#include "base/vec.h"
#include "model/facts.h"

// Which samples a file holds. All zero is none.
struct sample_extent {
	uint64_t samples;
	int64_t first_ns, last_ns;
	uint64_t first_tid;
};

void extent_add(struct sample_extent *extent, struct origin at);

// Finds the times in a file that cannot be real. All zero is the state at its start.
struct time_watch {
	bool started;
	int64_t good_ns, last_ns;
};

// Returns `time_ns`, unless it is a day from the last good one and from the one just before it.
// That is a loss, and the last good time stands in.
int64_t time_watch_check(struct time_watch *watch, struct facts *facts, const char *file,
			 uint64_t offset, int64_t time_ns);

// Where the kernel cuts call chains, unless it is set otherwise.
enum {
	PERF_DEFAULT_MAX_STACK = 127
};

// How often an event was sampled. Zeros are unknown.
struct perf_sampling {
	uint64_t frequency, period;
	uint32_t depth_limit;
	bool frame_pointers; // as in struct counter_fact
	bool weighted;
};

// The counter of the event that perf calls `name`, such as "cpu-clock" or "cpu_core/cycles/P".
counter_id perf_counter(struct facts *facts, const char *name,
			const struct perf_sampling *sampling);

// The frames of one sample, leaf first, in the form that facts_stack() takes.
typedef VEC(uint64_t) frame_list;

// Emits a sample, or counts it as idle.
void perf_emit_sample(struct facts *facts, struct sample_fact sample, const frame_list *frames);
