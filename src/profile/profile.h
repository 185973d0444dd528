// Where the selected samples fell. Counts are judged by the top frame: an unnamed top frame is
// never charged to its caller, and `inclusive` counts a sample once however deep the recursion.
#pragma once

#include "profile/selection.h"
#include "profile/tiering.h"

struct tally {
	uint64_t samples, external, weight;
};

struct method_row {
	const struct method *method;
	struct tally self;
	uint64_t inclusive;
	bool waiting, safepoint; // see profile/leaves.h; set only for a method with samples
};

// Samples without a method name, by module and reason.
struct unresolved_row {
	const struct module *module; // or NULL
	enum unresolved_reason reason;
	enum area area;
	uint64_t samples;
};

struct process_profile {
	const struct process *process;
	struct tiering tiering;
	uint64_t total, external, named, unresolved, no_stack, weight;
	uint64_t cut;		// samples whose stack lost its root
	uint64_t waiting;	// the part of `named` in known blocking calls
	uint64_t at_safepoints; // the part in GC polls and transitions; see is_safepoint_frame()
	const struct method *top_safepoint; // the one with most of `sunk`
	uint64_t by_tier[TIER_COUNT], waiting_by_tier[TIER_COUNT], by_area[AREA_COUNT];
	VEC(struct method_row) methods;		    // the selected ones, most self samples first
	VEC(struct unresolved_row) unresolved_rows; // most samples first
	VEC(const struct thread *) threads;	    // those with samples, most first
	VEC(const struct module *) modules;	    // those with a name, most self samples first
	struct benchmark *benchmark;		    // profile/benchmark.h; NULL without --benchmark
};

struct profile {
	bool all_threads;	  // the sampler takes every thread at a safe point, running or not
	struct tally *locations;  // each version's self samples, by place id
	uint64_t *inclusive;	  // by method index
	uint64_t *thread_samples; // by thread index
	uint64_t *module_samples; // self, by module index
	VEC(struct process_profile) processes; // the selected ones, most samples first
	// The busiest that ran a benchmark, else that ran .NET, else of all; or NULL.
	const struct process_profile *primary;
};

MUST_USE struct clrtrace_error *profile_init(struct profile *profile,
					     const struct selection *selection);
void profile_deinit(struct profile *profile);

// The counts of any method, selected or not.
struct method_row profile_row(const struct profile *profile, const struct method *method);

// False for an unsampled native symbol or mapped stub: tables name far more than ever ran.
bool method_row_is_listed(const struct method_row *row);
