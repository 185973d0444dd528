// Which tiers the samples of a process fell in as time went by.
#pragma once

#include "profile/frames.h"
#include "profile/profile.h"

struct time_bucket {
	uint64_t running; // a count of samples
	// Each sample's shown_weight() is in one of these: waiting, in the JIT itself, unnamed, or
	// else by its tier.
	uint64_t waiting, in_jit, unnamed, by_tier[TIER_COUNT];
	uint64_t managed, early; // of those by tier; see version_is_early()
	uint64_t managed_samples;
	uint64_t compilations[TIER_COUNT]; // bodies that the JIT finished
};

// Warm-up ends where the early weight so far most exceeds this share of the managed one. So from
// there on, however far one looks, early code has no more than this share.
enum {
	WARM_PERCENT = 10
};

struct warm_up {
	size_t buckets;		       // 0 if the process was warm from the start
	uint64_t early[2], managed[2]; // during it, and after it
	bool over;		       // a few samples at the very end do not show a steady state
};

struct timeline {
	const struct process *process;
	int64_t start_ns, bucket_ns;
	VEC(struct time_bucket) buckets; // none if nothing has a time
	struct warm_up warm_up;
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
