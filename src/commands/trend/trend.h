// Where each series of runs changed, and what changed there. Inputs are read twice: all of them for
// one number of each run, and then those around a change for their methods. So memory grows with
// the runs by a few bytes each. What is unknown is NaN or NULL.
#pragma once

#include "commands/diff/diff.h"
#include "commands/trend/inputs.h"
#include "commands/trend/segments.h"

// Of a run's samples, for a method to be followed through a series or to be mentioned.
#define HOT_SHARE 0.01

// One run of a series.
struct trend_point {
	size_t input, ordinal;	  // which of the inputs, and which of its runs
	const char *path, *trace; // they differ for a stored report
	const char *runtime, *settings, *sample_source;
	uint32_t pid;
	double ns_per_op, cpu_ns_per_op, samples_per_op;
	double sampler_delay; // see run_sampler_delay()
	double cost; // `ns_per_op`; without that, the weight of its samples in the series' unit
	// Shares of its samples that were not waiting: of all managed methods, and of the hot ones.
	double managed;
	double at_safepoints; // not in `managed`: EventPipe moved them there from unknown methods
	VEC(struct hot_method {
		uint32_t name;	  // its id in the inputs' strings
		uint32_t variant; // a hash of how it was compiled
		float share;
	}) hot;
};

// What a series is judged by.
enum series_measure {
	MEASURE_TIME,	  // the points' costs
	MEASURE_CPU_TIME, // of an operation, where the benchmark was often off the CPU
	MEASURE_SAMPLES,  // the same, where the samples do not measure CPU time
	MEASURE_SCALED,	  // see series_scale()
};

const char *series_measure_name(enum series_measure measure);

// The kinds of difference in a method's code, each a bit.
enum code_difference {
	DIFFERS_TIER,
	DIFFERS_CODE,
	DIFFERS_ALIGNMENT,
	DIFFERS_INLINEES,
	CODE_DIFFERENCES
};

const char *code_difference_name(enum code_difference difference);

// What is kept of a method_diff, or of an area_diff.
struct trend_method {
	const char *name, *module;
	const char *readable_name, *code_changes; // for people; the latter may be NULL
	bool is_area;
	enum diff_verdict verdict;
	double ratio, shares[SIDES];
	enum code_change code;
	unsigned differences;
};

// The diff of a few runs from each side of a change, or from each mode.
struct trend_evidence {
	VEC(size_t) points[SIDES];
	VEC(struct trend_method) methods; // whose cost or code differs; those that went along first
	unsigned differences;		  // of them all
	const char *error;		  // why the runs could not be compared
};

struct trend_change {
	const struct segment *before, *after;
	enum diff_verdict verdict; // regressed or improved
	double ratio, low, high;   // after over before, and its 95% interval
	double t, p_value;	   // Welch's, of before less after
	struct trend_evidence evidence;
};

struct trend_series {
	const char *name;		 // of its case, or of its program
	struct benchmark_case benchmark; // all NULL for a plain program
	bool per_operation;
	const char *unit; // of the points' costs: "ns", "samples", or that of a counter
	VEC(struct trend_point) points;

	// Set by series_judge().
	enum series_measure measure;
	double threshold; // that its changes had to pass
	struct segmented levels;
	double delayed_ratio; // the clock's rise, if EventPipe's sampler was delayed as much; or 0
	VEC(struct trend_change) changes;
	const struct segment *two_speeds; // the latest with two modes, or NULL
	struct trend_evidence modes;	  // its fast runs against its slow ones

	// The latest state.
	enum diff_verdict verdict;
	const struct segment *reference; // what it is slower or faster than; else the latest
	size_t unconfirmed;		 // the last runs that stand apart, too few to be a change
	double suspected_ratio; // of the last runs, if they are far slower but within the noise; or
				// 0
};

static inline const struct segment *series_latest(const struct trend_series *series)
{
	return vec_last(&series->levels.segments);
}

static inline double series_ratio(const struct trend_series *series)
{
	return series_latest(series)->level.mean / series->reference->level.mean;
}

// Start it as all zero but for its options and `inputs.request`, and deinit it always.
struct trend {
	double threshold;
	double sampled_threshold; // for all samples of a run together
	size_t top;		  // methods kept of each diff
	struct trend_inputs inputs;
	VEC(struct trend_series) series; // the worst verdict first, then by name
	enum diff_verdict verdict;
	size_t counts[DIFF_NO_VERDICT]; // of series, by verdict
};

// Reads the inputs, and finds the changes and modes.
MUST_USE struct clrtrace_error *trend_find(struct trend *trend);
// Fills in their evidence.
MUST_USE struct clrtrace_error *trend_explain(struct trend *trend);
void trend_deinit(struct trend *trend);

MUST_USE struct clrtrace_error *series_judge(const struct trend *trend,
					     struct trend_series *series);
// Its first step, which sets `measure`, `threshold` and `levels`.
MUST_USE struct clrtrace_error *series_find_levels(const struct trend *trend,
						   struct trend_series *series);

// Each run's cost with the machine's speed taken out: the methods whose share of the samples
// shifted are measured against the others. The values are about 1. `*found` is false if none
// shifted, or too many.
MUST_USE struct clrtrace_error *series_scale(const struct trend_series *series,
					     struct segment_options options, double *values,
					     bool *found);

// Gives the series one segment with two speeds, if a hot method's code sets them `least_gap` apart.
MUST_USE struct clrtrace_error *series_find_code_modes(struct trend_series *series,
						       struct segment_options options,
						       double least_gap);

// ---- Output: clrtrace.trend/1, and for people ----

void write_trend_json(struct out *out, const struct trend *trend);
void write_trend_page(struct page *page, const struct trend *trend);
void write_trend_junit(struct out *out, const struct trend *trend);
void write_trend_html(struct out *out, const struct trend *trend);

// Each is one line.
void text_add_trend_headline(struct text *text, const struct trend *trend);
void text_add_series_state(struct text *text, const struct trend_series *series);
void text_add_trend_change(struct text *text, const struct trend_series *series,
			   const struct trend_change *change);
void text_add_change_test(struct text *text, const struct trend_change *change);
void text_add_series_modes(struct text *text, const struct trend_series *series);

struct brief trend_cost(const struct trend_series *series, double value); // "21.3 ns", "1,024"
const char *series_measure_note(enum series_measure measure);		  // NULL for the plain time
