// What happened inside BenchmarkDotNet's measured iterations.
//
// A method's cost for one operation is its self samples, times the time that a sample stands for,
// over the operations. Threads add up, so the costs can exceed the time of an operation.
#pragma once

#include "profile/profile.h"

struct iteration_profile {
	struct iteration iteration;
	uint64_t samples, waiting;
	uint64_t by_tier[TIER_COUNT]; // of the named samples that were not waiting
	uint64_t compilations;	      // bodies that were loaded during it
	VEC(struct iteration_method {
		const struct method *method;
		uint64_t self;
	}) methods; // those with samples, in order of first sample
};

struct benchmark {
	const char *name; // or NULL
	uint64_t operations;
	double ns_per_op;	 // NaN without operations
	double ns_per_op_sample; // what one self sample adds to a method's ns_per_op, or NaN
	VEC(struct iteration_profile) iterations;

	// Samples in code that was not at its final tier: Tier0, instrumented or OSR code, or a
	// precompiled body that the same run later replaced.
	uint64_t early_samples;
	const struct version *hottest_early; // or NULL
};

// Gives each process of the profile that has iterations its `benchmark`.
MUST_USE struct clrtrace_error *benchmarks_measure(struct profile *profile,
						   const struct selection *selection);
void benchmark_free(struct benchmark *benchmark);

// NaN without operations.
double iteration_ns_per_op(const struct iteration *iteration);

bool version_is_early(const struct version *version);

// NaN where it cannot be told: without samples, or without `benchmark`, which may be NULL.
double benchmark_method_cost(const struct benchmark *benchmark, const struct method_row *row);
