// Where the selected samples fell. Counts are judged by the top frame: an unnamed top frame is
// never charged to its caller, and `inclusive` counts a sample once however deep the recursion.
//
// Rankings and shares go by weight. A number that is not called a weight counts samples.
#pragma once

#include "profile/selection.h"
#include "profile/tiering.h"

struct method_row {
	const struct method *method;
	struct sample_tally self;
	uint64_t inclusive, inclusive_weight;
	bool waiting, safepoint; // see profile/leaves.h; set only for a method with samples
};

// Samples without a method name, by module and reason.
struct unresolved_row {
	const struct module *module; // or NULL
	enum unresolved_reason reason;
	enum area area;
	uint64_t samples, weight;
	struct sample_tally waiting; // the part right under a blocking call
	uint64_t tracing;	     // the part that is the recorder's, if those are included
};

static inline struct sample_tally unresolved_running(const struct unresolved_row *row)
{
	return (struct sample_tally){.samples = row->samples - row->waiting.samples,
				     .weight = row->weight - row->waiting.weight};
}

// The weights of the samples that a process_profile counts under the same names.
struct process_weights {
	uint64_t total, named, no_stack, cut, waiting, at_safepoints;
	uint64_t by_tier[TIER_COUNT], waiting_by_tier[TIER_COUNT], by_area[AREA_COUNT];
	uint64_t unnamed_waiting[AREA_COUNT];
};

struct process_profile {
	const struct process *process;
	struct tiering tiering;
	uint64_t total, external, named, unresolved, no_stack;
	uint64_t cut;		// samples whose stack lost its root
	uint64_t waiting;	// the part of `total` in known blocking calls
	uint64_t at_safepoints; // the part in GC polls and transitions; see is_safepoint_frame()
	const struct method *top_safepoint; // the one with most of those
	uint64_t by_tier[TIER_COUNT], waiting_by_tier[TIER_COUNT], by_area[AREA_COUNT];
	uint64_t unnamed_waiting[AREA_COUNT]; // the part of `waiting` whose top frame has no name
	struct process_weights weights;
	struct span sampled; // from the first sample to just after the last, if there is any
	// The recorder's own work. It is in no other count, unless the profile includes it.
	struct sample_tally tracing;
	uint64_t tracing_named;
	VEC(const struct method *) sampled_methods; // all in its stacks, in the process's order
	// Each list has the greatest self weight first.
	VEC(struct method_row) methods;		    // the selected ones
	VEC(struct unresolved_row) unresolved_rows; // by the weight that was not waiting
	VEC(const struct thread *) threads;	    // those with samples
	VEC(const struct module *) modules;	    // those with a name
	struct benchmark *benchmark;		    // profile/benchmark.h; NULL without --benchmark
};

// What shares are of: the weight of the samples that were not waiting.
static inline uint64_t running_weight(const struct process_profile *profile)
{
	return profile->weights.total - profile->weights.waiting;
}

// The method with most self weight that is no blocking call, or NULL.
static inline const struct method_row *hottest_row(const struct process_profile *profile)
{
	vec_each(row, &profile->methods) {
		if (row->self.samples && !row->waiting)
			return row;
	}
	return NULL;
}

struct profile {
	bool all_threads; // the sampler takes every thread at a safe point, running or not
	struct sample_tally *locations; // self, by location id
	struct sample_tally *inclusive; // by method index; `external` is not counted
	struct sample_tally *threads;	// by thread index
	struct sample_tally *modules;	// self, by module index
	struct sample_tally *tracing;	// the part of `locations`; NULL unless those are included
	struct sample_tally *tracing_inclusive; // the same of `inclusive`
	VEC(struct process_profile) processes;	// the selected ones, the heaviest first
	// The busiest that ran a benchmark, else that ran .NET, else of all; or NULL.
	const struct process_profile *primary;
	struct arena arena;
};

// Whether the samples that the selection sets apart count like the others. See profile/tracing.h.
enum tracing_samples {
	TRACING_APART,
	TRACING_INCLUDED
};

MUST_USE struct clrtrace_error *profile_init(struct profile *profile,
					     const struct selection *selection,
					     enum tracing_samples tracing);
void profile_deinit(struct profile *profile);

// The counts of any method, selected or not.
struct method_row profile_row(const struct profile *profile, const struct method *method);

// Its self samples in the tiers that the options select, by which it is then ranked.
struct sample_tally profile_self_in_tiers(const struct profile *profile,
					  const struct selection_options *options,
					  const struct method *method);

// False for an unsampled native symbol or mapped stub: tables name far more than ever ran.
bool method_row_is_listed(const struct method_row *row);
