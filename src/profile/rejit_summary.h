// What the JIT did in one process, over the selected methods. --from, --to and --tier narrow it
// to some of their versions.
#pragma once

#include "profile/analysis.h"

struct sequence_count {
	const struct method *example; // its versions are the sequence
	uint64_t methods;
};

// A pause in call counting, or one run of the background compiler.
struct tiering_interval {
	int64_t start_ns, end_ns; // either may be TIME_UNKNOWN
	uint64_t pending;	  // of a batch that has a start
	uint64_t methods;	  // with an end: new methods of a pause, or those a batch compiled
};

typedef VEC(struct tiering_interval) tiering_interval_list;

struct rejit_summary {
	VEC(const struct method *) methods;   // managed ones, in order of first load
	VEC(struct sequence_count) sequences; // most methods first
	tiering_interval_list pauses, batches;
	uint64_t versions_by_tier[TIER_COUNT];

	// Of the compilations whose start and end were both seen.
	VEC(const struct version *) timed; // slowest first
	int64_t jit_ns, jit_ns_by_tier[TIER_COUNT];
};

// A version without a time of load lies in no window of --from and --to.
bool rejit_has_version(const struct selection *selection, const struct version *version);

MUST_USE struct clrtrace_error *rejit_summary_init(struct rejit_summary *summary,
						   const struct selection *selection,
						   const struct process *process);
void rejit_summary_deinit(struct rejit_summary *summary);

// One for each process of the profile. Start it as all zero.
typedef VEC(struct rejit_summary) rejit_summary_list;

MUST_USE struct clrtrace_error *rejit_summaries_init(rejit_summary_list *summaries,
						     const struct analysis *analysis);
void rejit_summaries_deinit(rejit_summary_list *summaries);

// By nearest rank. TIME_UNKNOWN if no compilation was timed.
int64_t rejit_percentile_ns(const struct rejit_summary *summary, unsigned percent);
