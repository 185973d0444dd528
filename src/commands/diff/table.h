// The runs of a diff as one table: a row for each method, a column for each replicate.
#pragma once

#include "commands/diff/diff.h"

enum {
	REPLICATES_NEEDED = 3
};

// A run, or one iteration of a run.
struct replicate {
	size_t run;	    // among those of its side
	size_t iteration;   // or SIZE_MAX
	double sample_cost; // what one sample adds: to the time of an operation, or of the run
	double whole_cost;
	double steady_samples; // of the methods that did not move; see sum_steady_methods()
};

struct row {
	const struct run_method *any;
	const struct run_method **by_run[SIDES]; // NULL where a run lacks it
	double samples[SIDES];			 // over all runs
	bool unknown;				 // a report that lists only some methods lacks it
	bool steady;
	struct method_diff *listed; // or NULL
};

struct table {
	struct run_set runs[SIDES];
	VEC(struct replicate) replicates[SIDES];
	VEC(struct row) rows;  // in run_method_order()
	bool mixed_samplers;   // EventPipe, which sees only safe points, against true CPU samples
	bool mixed_benchmarks; // they differ, and one was picked from several and not by the user
	struct arena arena;
};

// Also settles the diff's unit and replicates.
MUST_USE struct clrtrace_error *table_init(struct table *table, struct diff *diff);
void table_deinit(struct table *table);

double row_samples_in(const struct row *row, enum side side, const struct replicate *replicate);

static inline double row_samples(const struct row *row)
{
	return row->samples[SIDE_BASE] + row->samples[SIDE_COMPARE];
}

// Waiting calls and the sampler's sinks say nothing about the code.
static inline bool row_is_judged(const struct row *row)
{
	return !row->any->waiting && !row->any->safepoint && !row->unknown;
}

// Marks the methods that moved only as the machine's speed did. `scatter` is the usual one of
// diff/noise.h, as far as it is known.
MUST_USE struct clrtrace_error *find_steady_methods(struct table *table, double scatter);

// Counts the marked methods' samples in each replicate. Gives the ratio of their costs, or NaN.
double sum_steady_methods(struct table *table);

// Finds the scale, and gives the whole run and each listed method its change and verdict.
MUST_USE struct clrtrace_error *judge_changes(struct table *table, struct diff *diff);

// Fills all of a method's entry but its change.
MUST_USE struct clrtrace_error *describe_method(const struct table *table, const struct row *row,
						const struct diff *diff,
						struct method_diff *method);

MUST_USE struct clrtrace_error *add_notes(struct diff *diff);
