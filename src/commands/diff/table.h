// The runs of a diff as one table: a row for each method, a column for each run.
//
// Costs are weighted samples: weights over their run's mean weight, which are the counts themselves
// if the period is fixed. Counting noise, and whether there is enough to test, go by the counts.
#pragma once

#include "commands/diff/diff.h"

enum {
	SAMPLES_TO_TEST = 10
};

// The samples of a method, a group or an area in each run.
struct series {
	double *by_run[SIDES];			// weighted
	double samples[SIDES], weighted[SIDES]; // over all runs
	bool in_reference;			// see scale.c
};

struct diff_row {
	const struct run_method *any;
	const struct run_method **by_run[SIDES]; // NULL where a run lacks it
	struct series self;
	bool unknown;		    // a report that lists only some methods lacks it
	bool wanted;		    // by --method and --module
	struct method_diff *listed; // never NULL if it has samples
};

struct diff_table {
	struct run_set runs[SIDES];
	VEC(const struct run *) all_runs;
	// By run, what one sample adds: to the time of an operation, or of the run.
	double *sample_costs[SIDES];
	VEC(struct diff_row) rows; // in run_method_order()
	struct series areas[DIFF_AREAS];
	struct series *groups; // as the diff's
	struct series reference;
	double reference_variance[SIDES]; // from counting alone
	double reference_squares;	  // the sum of its rows' squared weighted samples
	bool mixed_samplers;	 // EventPipe, which sees only safe points, against true CPU samples
	bool no_whole_iteration; // a benchmark's run lost them all
	bool mixed_benchmarks;	 // they differ, and one was picked from several and not by the user
	bool periods_are_time;
	double first_period; // or 0, unless all runs have one
	struct arena arena;
};

// Also settles the diff's unit.
MUST_USE struct clrtrace_error *diff_table_init(struct diff_table *table, struct diff *diff);
void diff_table_deinit(struct diff_table *table);

// It lives as long as the table.
MUST_USE struct clrtrace_error *series_init(struct series *series, struct diff_table *table);
void series_add(struct series *series, const struct diff_table *table, const struct series *more);

static inline double series_samples(const struct series *series)
{
	return series->samples[SIDE_BASE] + series->samples[SIDE_COMPARE];
}

static inline double series_weighted(const struct series *series)
{
	return series->weighted[SIDE_BASE] + series->weighted[SIDE_COMPARE];
}

// The weighted samples of a mean run.
static inline double series_mean(const struct series *series, const struct diff_table *table,
				 enum side side)
{
	return series->weighted[side] / (double)table->runs[side].count;
}

// The mean weight of its samples over that of all samples. It is also the variance that counting
// gives its weighted samples, over their number.
double series_mean_weight(const struct series *series, enum side side);

struct cost series_cost(const struct series *series, const struct diff_table *table,
			const struct diff *diff, enum side side);

// Of its costs as they were measured.
double series_raw_ratio(const struct series *series, const struct diff_table *table);

// DIFF_AREAS for managed code.
enum diff_area area_of_method(const struct run_method *method);

// Why a method's samples say nothing about the code under test, or NULL.
const char *reason_not_to_judge(const struct run_method *method);

static inline bool row_is_judged(const struct diff_row *row)
{
	return series_samples(&row->self) > 0 && !row->unknown && !reason_not_to_judge(row->any);
}

// Why the two sides' samples cannot be compared, or NULL.
const char *reason_not_to_compare(const struct diff_table *table, const struct diff *diff);

// ---- counters.c ----

// Finds whether the runs' samplers, counters and periods can be compared.
void match_counters(struct diff_table *table, struct diff *diff);

// What one of a run's samples stands for, over what one of the first run's does; 1 if unknown.
double relative_period(const struct diff_table *table, const struct run *run);

// ---- describe.c ----

// Fills all of a method's entry but its change.
MUST_USE struct clrtrace_error *describe_method(const struct diff_table *table,
						const struct diff_row *row, const struct diff *diff,
						struct method_diff *method);

bool run_code_inlines(const struct run_code *code, const char *name);

// ---- code.c ----

// Sets the method's `code`, each side's `body`, and its `listing` if the runs have listings.
MUST_USE struct clrtrace_error *compare_code(const struct diff_table *table,
					     const struct diff_row *row, struct arena *arena,
					     struct method_diff *method);

// ---- notes.c ----

MUST_USE struct clrtrace_error *add_notes(struct diff *diff);
