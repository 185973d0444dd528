// The runs of a diff as one table: a row for each method, a column for each replicate.
//
// Costs are weighted samples: weights over their run's mean weight, which are the counts themselves
// if the period is fixed. Counting noise, and whether there is enough to test, go by the counts.
#pragma once

#include "commands/diff/diff.h"

enum {
	REPLICATES_NEEDED = 3,
	SAMPLES_TO_TEST = 10,
};

// A run, or one iteration of a run.
struct replicate {
	size_t run;	    // among those of its side
	size_t iteration;   // or SIZE_MAX
	double sample_cost; // what one sample adds: to the time of an operation, or of the run
	double whole_cost;
	double whole_variance; // of `whole_cost`, from counting; 0 for a measured time
	double steady;	       // the weighted samples of the methods that did not move; see
			       // sum_steady_methods()
};

struct diff_row {
	const struct run_method *any;
	const struct run_method **by_run[SIDES]; // NULL where a run lacks it
	double samples[SIDES], weighted[SIDES];	 // over all runs
	bool unknown;				 // a report that lists only some methods lacks it
	bool steady;
	struct method_diff *listed; // or NULL
};

struct diff_table {
	struct run_set runs[SIDES];
	VEC(const struct run *) all_runs;
	VEC(struct replicate) replicates[SIDES];
	VEC(struct diff_row) rows; // in run_method_order()
	bool mixed_samplers;	 // EventPipe, which sees only safe points, against true CPU samples
	bool no_whole_iteration; // a benchmark's run lost them all
	bool mixed_benchmarks;	 // they differ, and one was picked from several and not by the user
	bool periods_are_time;
	double first_period; // or 0, unless all runs have one
	struct steady_sum {
		double weighted, variance; // from counting alone
	} steady[SIDES];
	struct arena arena;
};

// Also settles the diff's unit and replicates.
MUST_USE struct clrtrace_error *diff_table_init(struct diff_table *table, struct diff *diff);
void diff_table_deinit(struct diff_table *table);

// Finds whether the runs' samplers, counters and periods can be compared.
void match_counters(struct diff_table *table, struct diff *diff);

// What one of a run's samples stands for, over what one of the first run's does; 1 if unknown.
double relative_period(const struct diff_table *table, const struct run *run);

// The mean weight of a method's samples over that of all samples. It is also the variance that
// counting gives its weighted samples, over their number.
double row_mean_weight(const struct diff_row *row, enum side side);

double row_weighted_in(const struct diff_row *row, enum side side,
		       const struct replicate *replicate);

static inline double row_samples(const struct diff_row *row)
{
	return row->samples[SIDE_BASE] + row->samples[SIDE_COMPARE];
}

static inline double row_weighted(const struct diff_row *row)
{
	return row->weighted[SIDE_BASE] + row->weighted[SIDE_COMPARE];
}

// Waiting calls and safepoint frames say nothing about the code.
static inline bool row_is_judged(const struct diff_row *row)
{
	return !row->any->waiting && !row->any->safepoint && !row->unknown;
}

// Marks the methods that moved only as the machine's speed did. `scatter` is a noise model's
// `usual_scatter`, or 0 before there is one.
MUST_USE struct clrtrace_error *find_steady_methods(struct diff_table *table, double scatter);

// Counts the marked methods' samples in each replicate. Gives the ratio of their costs, or NaN.
double sum_steady_methods(struct diff_table *table);

struct noise_model {
	const struct diff_table *table;
	bool counting_only;
	double usual_scatter; // beyond counting: a replicate's variance over its squared mean
	double usual_freedom;
	double overdispersed_share; // of the hot methods, those that scatter far more than is usual
};

MUST_USE struct clrtrace_error *noise_init(struct noise_model *noise,
					   const struct diff_table *table, const struct diff *diff);

// What a method's samples are divided by, to take the machine's speed out.
enum diff_reference {
	AGAINST_NOTHING,
	AGAINST_STEADY,
	AGAINST_OTHER_STEADY
};

// Gives all of `change` but its verdict, with a p-value that is not yet corrected. False if the
// reference has no samples.
bool test_change(const struct noise_model *noise, const struct diff_row *row,
		 enum diff_reference reference, struct change *change);

// Finds the scale, and gives the whole run and each listed method its change and verdict.
MUST_USE struct clrtrace_error *judge_changes(struct diff_table *table, struct diff *diff);

// Fills all of a method's entry but its change.
MUST_USE struct clrtrace_error *describe_method(const struct diff_table *table,
						const struct diff_row *row, const struct diff *diff,
						struct method_diff *method);

MUST_USE struct clrtrace_error *add_notes(struct diff *diff);
