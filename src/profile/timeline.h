// Which tiers the samples of a process fell in as time went by.
#pragma once

#include "profile/frames.h"
#include "profile/profile.h"

// Equal steps of a round width, which cover a span.
struct time_grid {
	int64_t start_ns, step_ns;
	size_t count;
};

// About as many steps as `samples` fill without noise, and about `at_most`. `span` is not empty.
struct time_grid time_grid_of(const struct trace *trace, struct span span, uint64_t samples,
			      uint64_t at_most);

static inline int64_t time_grid_edge(struct time_grid grid, size_t step)
{
	int64_t edge_ns;
	bool overflows = __builtin_mul_overflow(step, grid.step_ns, &edge_ns) ||
			 __builtin_add_overflow(edge_ns, grid.start_ns, &edge_ns);
	return overflows ? TIME_MAX + 1 : MIN(edge_ns, TIME_MAX + 1);
}

static inline size_t time_grid_step(struct time_grid grid, int64_t time_ns)
{
	return (size_t)((time_ns - grid.start_ns) / grid.step_ns);
}

struct time_bucket {
	uint64_t running; // a count of samples
	// Each sample's shown_weight() is in one of these: waiting, in the JIT itself, unnamed, or
	// else by its tier.
	uint64_t waiting, in_jit, unnamed, by_tier[TIER_COUNT];
	uint64_t compilations[TIER_COUNT]; // bodies that the JIT finished
};

struct timeline {
	const struct process *process;
	int64_t start_ns, bucket_ns;
	VEC(struct time_bucket) buckets;  // none if nothing has a time
	VEC(struct iteration) iterations; // BenchmarkDotNet's, selected or not
};

// All zero is empty. Add the processes that are wanted, then fill it.
struct timelines {
	VEC(struct timeline) all;
	struct span *sampled; // by frame: its first self sample to just after its last, or empty
};

MUST_USE struct clrtrace_error *timelines_fill(struct timelines *timelines,
					       const struct selection *selection,
					       const struct frame_traits *traits);
void timelines_deinit(struct timelines *timelines);
