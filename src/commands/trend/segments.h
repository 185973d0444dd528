// Cuts a series of measurements into segments of one level each. docs/reference/trend.md gives the
// method. Values are above 0, and are compared by their ratios.
#pragma once

#include "base/vec.h"
#include "profile/statistics.h"

enum {
	RUNS_TO_LAST = 3, // on each side of a change
	RUNS_TO_TELL = 2 * RUNS_TO_LAST,
	MODE_SWITCHES = 3, // each speed must have come back
};

enum speed_mode {
	MODE_FAST, // also that of a segment with one speed
	MODE_SLOW,
	MODES
};

// The rarer speed has more than a tenth of the runs. Fewer are outliers.
static inline size_t mode_least_runs(size_t runs)
{
	return MAX(RUNS_TO_LAST, runs / 10 + 1);
}

struct measurement {
	double value;
	enum speed_mode mode;
	bool outlier;
};

struct segment {
	size_t first, end;
	struct estimate level; // without outliers, like `runs`
	size_t runs;
	size_t modes; // 1 or 2
	struct mode_level {
		double median;
		size_t runs;
	} by_mode[MODES];
	bool gradual; // most of the change that leads to it was not at its first run
};

typedef VEC(struct segment) segment_list;

// A measurement for each run, and their segments. All zero is empty.
struct segmented {
	struct measurement *items;
	segment_list segments;
};

void segmented_deinit(struct segmented *segmented);
void segmented_swap(struct segmented *a, struct segmented *b);

struct segment_options {
	double threshold; // the least change that counts, as a fraction
	size_t series;	  // how many share the chance of a false alarm
};

// Of at least one value, in place of what `result` held. Neighbours differ, as segments_differ()
// has it.
MUST_USE struct clrtrace_error *segment_values(const double *values, size_t count,
					       const struct segment_options *options,
					       struct segmented *result);

// One segment of the same values, whose two modes are known and have some runs each. `result` is
// empty.
MUST_USE struct clrtrace_error *segment_by_modes(const struct measurement *items, const bool *slow,
						 size_t count, double threshold,
						 struct segmented *result);

// Of at least one value. It sorts them.
double median_of(double *values, size_t count);

// By at least the threshold, and by Welch's test.
bool segments_differ(const struct segment *a, const struct segment *b, double threshold);

// ---- For segments.c ----

// The runs that differ from the rest. It is empty if none do.
struct run_range {
	size_t first, end;
};

// One step of circular binary segmentation.
MUST_USE struct clrtrace_error *find_shift(const struct measurement *items, size_t count,
					   const struct segment_options *options,
					   struct run_range *shift);
