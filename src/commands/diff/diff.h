// What changed between two sets of runs, and whether it is more than noise. docs/reference/diff.md
// gives the method. A ratio is compare over base, so above 1 is slower. What is unknown is NaN.
#pragma once

#include "commands/command.h"
#include "profile/run.h"
#include "render/json.h"
#include "render/junit.h"

#include <math.h>

enum side {
	SIDE_BASE,
	SIDE_COMPARE,
	SIDES
};

#define each_side(item) for (enum side item = SIDE_BASE; (item) < SIDES; (item)++) // NOLINT

enum diff_verdict {
	DIFF_REGRESSED,
	DIFF_IMPROVED,
	DIFF_INCONCLUSIVE,
	DIFF_UNCHANGED,
	DIFF_MOVED,	 // only of a method: its work went to or came from another
	DIFF_NO_VERDICT, // its name is NULL
};

const char *diff_verdict_name(enum diff_verdict verdict);

struct change {
	double ratio;	  // infinite for a cost that was 0
	double raw_ratio; // as measured, where `ratio` has the machine's speed taken out
	double low, high; // its 95% confidence interval; `high` may be infinite
	double error;	  // the standard error of its logarithm, as far as the runs show it
	bool scaled;	  // it is against the methods that did not move, and not of plain costs
	double p_value;	  // corrected for the number of tests
	enum diff_verdict verdict;
	const char *reason; // a few words on a verdict that its numbers do not explain, or NULL
	size_t runs_needed; // on each side, to decide an inconclusive change of this size; or 0
};

#define NO_CHANGE \
	((struct change){.ratio = NAN, \
			 .raw_ratio = NAN, \
			 .low = NAN, \
			 .high = NAN, \
			 .error = NAN, \
			 .p_value = NAN, \
			 .verdict = DIFF_INCONCLUSIVE})

static inline bool change_is_found(const struct change *change)
{
	return change->verdict == DIFF_REGRESSED || change->verdict == DIFF_IMPROVED;
}

// Its interval lies on one side of no change. That alone is no verdict among many tests.
static inline bool change_stands_out(const struct change *change)
{
	return change->low > 1 || change->high < 1;
}

// What some code costs on one side, as a mean over the runs.
struct cost {
	double self;  // samples
	double share; // of the weight that was not waiting, named or not
	double ns_per_op;
};

enum diff_area {
	DIFF_AREA_JIT,
	DIFF_AREA_RUNTIME,
	DIFF_AREA_STUBS,
	DIFF_AREA_KERNEL,
	DIFF_AREA_NATIVE,
	DIFF_AREAS
};

const char *diff_area_name(enum diff_area area);  // "jit"
const char *diff_area_title(enum diff_area area); // "the JIT"

// All samples in one kind of code that is not managed, named or not.
struct area_diff {
	enum diff_area area;
	struct cost sides[SIDES];
	struct change change;
};

// Methods that are judged together, as work moved between them.
struct method_group {
	const char *cause;			// "inlining", "outlining" or "rename"
	VEC(const struct run_method *) members; // the hottest first
	struct cost sides[SIDES];
	struct change change;
};

struct method_side {
	const struct run_code *code; // of the run that sampled it most; NULL if no run has it
	double self;		     // samples, as a mean over the runs
	double weighted;	     // the same, by weight; see run_method
	double weight;		     // the same, in the counter's unit
	double share;		     // of the weight that was not waiting
	double ns_per_op;
	struct cost inclusive;	      // with all that it calls
	uint64_t by_tier[TIER_COUNT]; // summed over the runs
	const struct run_body *body;  // the one that the method's `code` is about, or NULL
};

typedef VEC(const char *) name_list;

struct method_diff {
	const struct run_method *method; // for its names
	struct method_side sides[SIDES];
	struct change change;
	const struct method_group *group; // or NULL
	bool unknown;			  // a stored report that lists only some methods lacks it
	bool may_be_lost;		  // a side lacks it, and some run lost events
	bool may_be_hidden;		  // one side's unnamed samples could explain its change

	// What else changed. A difference that also occurs within one side does not count.
	bool sequence_changed, size_changed, tiers_changed;
	name_list inlined_only[SIDES];
	refusal_list refused[SIDES]; // why this side did not inline those of the other
	enum code_change code;
	// The code is unknown, as only large constants differ and no side has runs to tell whether
	// each process has its own.
	bool constants_differ;
	struct listing_diff listing; // of that or of changed code, if a run of each side has one
};

static inline bool method_changed(const struct method_diff *method)
{
	return change_is_found(&method->change);
}

// With a share of the samples that is worth a row.
static inline bool method_is_hot(const struct method_diff *method)
{
	return fmax(method->sides[SIDE_BASE].share, method->sides[SIDE_COMPARE].share) >= 0.005;
}

static inline bool method_is_absent(const struct method_diff *method, enum side side)
{
	return !method->unknown && !method->may_be_lost && !method->sides[side].code &&
	       !run_method_is_native(method->method);
}

static inline bool method_appeared(const struct method_diff *method)
{
	return method_is_absent(method, SIDE_BASE);
}

static inline bool method_vanished(const struct method_diff *method)
{
	return method_is_absent(method, SIDE_COMPARE);
}

// Whether its code was relocated so that its hot loop crosses more boundaries, or fewer.
bool method_loop_realigned(const struct method_diff *method);

static inline bool method_code_changed(const struct method_diff *method)
{
	return method->code == CODE_CHANGED || method_loop_realigned(method) ||
	       (method->code == CODE_RELOCATED && method_changed(method)) ||
	       (method->constants_differ && (method_changed(method) || method->listing.items)) ||
	       method->sequence_changed || method->size_changed || method->tiers_changed ||
	       method->inlined_only[SIDE_BASE].count || method->inlined_only[SIDE_COMPARE].count;
}

// Whether what was sampled is other code. Its sequence, its tiers or its address alone also vary by
// chance.
static inline bool method_has_new_code(const struct method_diff *method)
{
	return method->code == CODE_CHANGED || method->size_changed ||
	       (method->tiers_changed && method->sequence_changed) ||
	       method->inlined_only[SIDE_BASE].count || method->inlined_only[SIDE_COMPARE].count;
}

static inline bool method_is_larger_on(const struct method_diff *method, enum side side)
{
	return method->size_changed &&
	       method->sides[side].code->size > method->sides[!side].code->size;
}

// Borrowed; at least one run.
struct run_set {
	const struct run *const *items;
	size_t count;
};

struct diff_side {
	struct run_set runs;
	double samples; // not waiting, as a mean over the runs
	double hidden;	// the same by weight, of those that may be in managed methods but have no
			// name
	double weight;	// of `samples`
	double lost; // the most samples that are missing, as a mean over the runs; may be infinite
	bool has_losses;	 // some run's trace does
	const char *weight_unit; // NULL unless all its runs have weights of one unit
	double ns_per_op;
	double cpu_ns_per_op;	      // of all threads; NaN unless the samples measure CPU time
	uint64_t by_tier[TIER_COUNT]; // not waiting, summed over the runs
};

struct diff_note {
	const char *code, *message;
};

// The part that best explains the verdict, or that an inconclusive diff suspects. At most one is
// set.
struct diff_cause {
	const struct method_diff *method;
	const struct method_group *group;
	const struct area_diff *area;
};

enum {
	RUNS_TO_MEASURE_NOISE = 3 // on each side
};

struct diff {
	enum diff_verdict verdict; // never DIFF_MOVED or DIFF_NO_VERDICT
	double threshold;
	bool listings;	    // they were asked for
	bool filtered;	    // by --method or --module
	bool per_operation; // the runs have measured intervals
	size_t comparisons; // see diff_options; at least 1
	bool few_runs;	    // a side has under RUNS_TO_MEASURE_NOISE
	bool off_cpu;	    // a benchmark waited for a processor, so `cpu` speaks for the whole run
	bool unknown_waits; // see may_be_unknown_waits()
	bool uneven_periods; // samples differ in what they stand for, so their counts mislead
	bool unknown_period; // some runs have weights, and another has no period to set against
			     // them
	const char *different_counters[2]; // two that count different things, or NULL
	struct diff_side sides[SIDES];
	struct change
		whole; // of ns_per_op if `per_operation`, else of the samples times their period
	struct change cpu; // of cpu_ns_per_op
	struct diff_cause cause;
	double scale; // the ratio of the methods that did not move

	// Those that were sampled, appeared, vanished or whose code changed. Regressed ones come
	// first, then improved ones, then the rest. In each, hot ones with new code lead.
	VEC(struct method_diff) methods;
	VEC(struct area_diff) areas; // those with samples
	VEC(struct method_group) groups;
	size_t runs_needed; // on each side, if the verdict is inconclusive and more runs would
			    // help; or 0
	VEC(struct diff_note) notes; // what the reader should know before trusting it
	struct arena arena;
};

static inline const struct change *diff_judged_whole(const struct diff *diff)
{
	return diff->off_cpu ? &diff->cpu : &diff->whole;
}

// What that is a change of.
static inline const char *diff_judged_measure(const struct diff *diff)
{
	return diff->off_cpu	     ? "CPU time an operation"
	       : diff->per_operation ? "time an operation"
				     : "whole run";
}

static inline bool diff_mixes_counters(const struct diff *diff)
{
	return diff->different_counters[0];
}

// Where samples stand for different amounts, or of different things, their counts would mislead.
static inline bool diff_shows_weights(const struct diff *diff)
{
	return !diff->per_operation && (diff->uneven_periods || diff_mixes_counters(diff));
}

#define DIFF_DEFAULT_THRESHOLD 0.05

struct diff_options {
	double threshold;   // the least change that counts, as a fraction
	size_t comparisons; // how many diffs share the 5% chance of a false alarm; 0 means 1
	bool listings;	    // the traces were read with CODE_LISTINGS
	struct pattern *method, *module; // which methods are judged and listed; NULL for all
};

// The result borrows from the runs. Start it as all zero, and deinit it always.
MUST_USE struct clrtrace_error *diff_init(struct diff *diff, struct run_set base,
					  struct run_set compare,
					  const struct diff_options *options);
void diff_deinit(struct diff *diff);

// ---- Output: clrtrace.diff/1, and for people ----

// `top` cuts the list of methods; SIZE_MAX keeps all.
void write_diff_json(struct out *out, const struct diff *diff, size_t top);

// All of that but "schema" and the braces.
void json_diff_members(struct json *json, const struct diff *diff, size_t top);

// One test for the comparison, which fails if it regressed. `name` may be NULL.
void junit_add_diff(struct junit *junit, const struct diff *diff, const char *name);

// The member "notes".
void json_diff_notes(struct json *json, const struct diff *diff);

// One line on what happened and its likeliest cause. It begins with the verdict: "Regressed: ...".
void text_add_diff_headline(struct text *text, const struct diff *diff);

// `top` is how many methods each table shows.
void write_diff_page(struct page *page, const struct diff *diff, size_t top);

// That page without its title and headline, and not folded.
void write_diff_details(struct page *page, const struct diff *diff, size_t top);

// The part of it with the listings.
void write_diff_listings(struct page *page, const struct diff *diff, size_t top);

// One comparison of an HTML page: the only one, or that of a benchmark case.
struct shown_diff {
	const char *label;	  // of the case, or NULL
	const struct diff *diff;  // NULL if it was not compared
	const char *remark;	  // why not, or NULL
	struct diff_flame *flame; // the stacks of its runs (see flame.h), or NULL
};

// `top` cuts each list of methods; SIZE_MAX leaves that to the page's own bound.
void write_diff_html(struct out *out, const struct shown_diff *cases, size_t count, size_t top);

struct brief ratio_as_change(double ratio);		   // "+98.2%", "x12.5", "new", or empty
struct brief change_interval(const struct change *change); // "+80% to +115%", or empty

// As text_add_method() spells one of the model.
struct spelled_method spelled_run_method(const struct run_method *method);
void text_add_run_method(struct text *text, const struct run_method *method);

// "A.Lookup() with B.Find(int) and 2 more"
void text_add_group(struct text *text, const struct method_group *group);

// Of relocated code, and how its hot loop lies.
void text_add_relocation(struct text *text, const struct method_diff *method);

// One line on what else changed: sequence, tier split, code, inlining. It may be empty.
void text_add_code_changes(struct text *text, const struct method_diff *method);

// The most telling of those changes alone, without the JIT's reasons.
void text_add_main_code_change(struct text *text, const struct method_diff *method);

// "Tier0 12.0%, Tier1 88.0%", without the tiers that have under 1%.
void text_add_tier_split(struct text *text, const uint64_t by_tier[TIER_COUNT]);

// The --threshold option. "10" and "10%" are both 0.1. Without the option it is the default.
MUST_USE struct clrtrace_error *parse_threshold(const struct invocation *invocation,
						double *threshold);
