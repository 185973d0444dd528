// What happened inside BenchmarkDotNet's measured iterations.
//
// A method's cost for one operation is its self weight, times the time that this stands for,
// over the operations. Threads add up, so the costs can exceed the time of an operation.
// Only the iterations that lost no samples count.
#pragma once

#include "profile/profile.h"

struct iteration_profile {
	struct iteration iteration;
	uint64_t samples, waiting;
	uint64_t weight;
	// Of the named samples that were not waiting.
	uint64_t by_tier[TIER_COUNT], weight_by_tier[TIER_COUNT];
	bool samples_lost;     // so it is left out of the methods' costs
	uint64_t compilations; // bodies that were loaded during it
	VEC(struct iteration_method {
		const struct method *method;
		uint64_t self;
		uint64_t self_weight;
	}) methods; // those with samples, in order of first sample
};

struct benchmark {
	const char *name, *job; // see benchmark_case_of()
	uint64_t operations;
	double ns_per_op; // NaN without operations
	// What a unit of self weight adds to a method's ns_per_op, or NaN. Where all samples weigh
	// the same, the unit is one sample.
	double ns_per_op_unit;
	bool weights_vary;
	const struct thread *busiest; // or NULL
	size_t lossy_iterations;      // those with `samples_lost`
	// The units of weight in those, by method index and of the busiest thread. NULL without
	// any.
	uint64_t *lossy_units, lossy_units_of_busiest;
	VEC(struct iteration_profile) iterations;

	// Samples in code that was not at its final tier: Tier0, instrumented or OSR code, or a
	// precompiled body that the same run later replaced.
	uint64_t early_samples, early_weight;
	const struct version *hottest_early; // or NULL
};

static inline struct benchmark_case benchmark_case_of(const struct benchmark *benchmark)
{
	return (struct benchmark_case){benchmark->name, benchmark->job};
}

// Gives each process of the profile that has iterations its `benchmark`.
MUST_USE struct clrtrace_error *benchmarks_measure(struct profile *profile,
						   const struct selection *selection);
void benchmark_free(struct benchmark *benchmark);

// NaN without operations.
double iteration_ns_per_op(const struct iteration *iteration);

bool version_is_early(const struct version *version);

// NaN if unknown: without samples, or without `benchmark`, which may be NULL.
double benchmark_method_cost(const struct benchmark *benchmark, const struct method_row *row);
