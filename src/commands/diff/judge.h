// From the table to verdicts. docs/internals/diff-statistics.md gives the method, and where its
// constants come from. A scatter is a run's variance over its squared mean, beyond counting.
#pragma once

#include "commands/diff/table.h"

// Finds the scale and the groups, and gives the whole run and each part a change and a verdict.
MUST_USE struct clrtrace_error *judge_changes(struct diff_table *table, struct diff *diff);

// A group of methods between which work moved, a method that is in none, or an area.
struct diff_part {
	const struct series *series;
	struct change *change;
	struct method_diff *method; // or NULL
	bool is_area;
};

typedef VEC(struct diff_part) part_list;

static inline void withhold(struct change *change, enum diff_verdict verdict, const char *reason)
{
	change->p_value = NAN;
	change->verdict = verdict;
	change->reason = reason;
}

// A part explains the whole run's change if it has this much of it.
#define CAUSE_SHARE 0.25

// The part of a run that a change adds, or takes away if it is negative. The shares are by side.
double change_impact(double ratio, double base_share, double compare_share);

static inline double impact_of(const struct change *change, const struct cost sides[SIDES])
{
	return change_impact(change->ratio, sides[SIDE_BASE].share, sides[SIDE_COMPARE].share);
}

static inline double method_impact(const struct method_diff *method)
{
	return change_impact(method->change.ratio, method->sides[SIDE_BASE].share,
			     method->sides[SIDE_COMPARE].share);
}

// ---- conclusion.c ----

// Gives the diff its verdict, its cause and the runs that it needs. The methods must stay in place.
void conclude_diff(struct diff *diff);

// ---- whole.c ----

// Gives `whole` and `cpu` all but their verdicts, with p-values that are not yet corrected.
void test_whole_run(const struct diff_table *table, struct diff *diff);

// Whether a change of plain costs could come from the machine's load.
bool may_be_load(const struct diff_table *table, const struct diff *diff, double ratio);
#define LOAD_REASON "the machine's load could explain it"

// Whether a change could come from a run that was not yet warm.
bool may_be_late_tiering(const struct diff_table *table, const struct diff *diff, double ratio);
#define LATE_TIERING_REASON "the slower side was still warming up on a busy machine"

// Whether the whole run surely went the other way than `ratio`, and whether it seems to have.
bool whole_run_contradicts(const struct diff *diff, double ratio);
bool whole_run_opposes(const struct diff *diff, double ratio);

// Withholds a verdict that time off the CPU or a loss could explain.
void doubt_whole_run(const struct diff_table *table, struct diff *diff);

// The scatter of the machine's speed, which all parts of a run share.
struct machine_scatter {
	double measured; // 0 with one run a side
	double allowed;	 // with few runs, at least what runs of one build show
};

struct machine_scatter machine_scatter(const struct diff_table *table, const struct diff *diff);

// ---- noise.c ----

struct noise_model {
	const struct diff_table *table;
	bool few_runs;
	struct machine_scatter machine;
	double weighted, at_safepoints; // the samples of all runs that are in some part
	double dispersion;		// what counting noise is multiplied by
	double usual_scatter;		// of the hottest methods, against the reference
	double usual_freedom;
	double overdispersed_share; // of the hot methods, those that scatter far more than is usual
};

MUST_USE struct clrtrace_error *noise_init(struct noise_model *noise,
					   const struct diff_table *table, const struct diff *diff);

struct change_test {
	const struct series *series;
	bool scaled;  // against the rest of the reference, and not by plain cost
	bool is_area; // whose work also depends on the machine's load
};

// How many standard errors the change is; 0 if there is nothing to scale it by.
double change_in_errors(const struct noise_model *noise, struct change_test test);

// Gives all of `change` but its verdict, with a p-value that is not yet corrected. False if there
// is nothing to scale it by.
bool test_change(const struct noise_model *noise, struct change_test test, struct change *change);

// ---- scale.c ----

MUST_USE struct clrtrace_error *find_reference(struct diff_table *table, const struct diff *diff);

// Adds up the rows that are in the reference.
void sum_reference(struct diff_table *table);

// ---- moved.c ----

// Fills the diff's groups but for their changes, and takes their members out of the reference.
MUST_USE struct clrtrace_error *find_moved_work(struct diff_table *table, struct diff *diff);

// ---- doubts.c ----

// Withholds the verdicts that something other than the code could explain.
void doubt_parts(const struct diff_table *table, struct diff *diff, const part_list *parts);

// ---- losses.c ----

// Whether a part's change could come from samples that lack a name, or that were lost.
bool may_be_hidden(const struct diff_table *table, const struct diff *diff,
		   const struct series *series, double ratio);
bool may_be_lost(const struct diff_table *table, const struct diff *diff,
		 const struct series *series, double ratio);

// Why the whole run's change may come from what a trace lacks, or NULL.
const char *whole_run_loss(const struct diff_table *table, const struct diff *diff,
			   const struct change *change);
bool may_be_unknown_waits(const struct diff *diff);
