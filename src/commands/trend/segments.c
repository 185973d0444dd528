// Cuts wherever find_shift() says, and then joins the neighbours between which no change counts.
#include "commands/trend/segments.h"

#include <math.h>

#define WELCH_ALPHA 0.05
// An outlier is so many standard deviations from its median, and beyond the threshold.
#define OUTLIER_DEVIATIONS 4
// The standard deviation of a normal distribution, in median absolute deviations.
#define DEVIATIONS_PER_MAD 1.4826
// A standard deviation that any speed may have, however steady the other is.
#define MODE_SCATTER 0.02

struct segmenter {
	struct measurement *items;
	double threshold;
	double *sorted, *scratch; // each as long as the series
	segment_list *segments;
};

static void segmenter_deinit(struct segmenter *segmenter)
{
	free(segmenter->sorted);
	free(segmenter->scratch);
}

static int compare_values(const void *first, const void *second)
{
	return COMPARE(*(const double *)first, *(const double *)second);
}

static double middle_of(const double *sorted, size_t count)
{
	return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_values);
	return middle_of(values, count);
}

static double distance(double a, double b)
{
	return fabs(log(a / b));
}

// Where sorted values part into the two groups that are furthest apart for their sizes (Otsu's
// method), or 0. Those that are too few to be a group are pulled in.
static size_t best_parting(const double *sorted, size_t count, double *logs)
{
	size_t least = mode_least_runs(count), parting = 0;
	if (count < 2 * least)
		return 0;
	double mean = 0, sum = 0, best = 0;
	for (size_t i = 0; i < count; i++) {
		logs[i] = log(sorted[MIN(MAX(i, least - 1), count - least)]);
		mean += logs[i] / (double)count;
	}
	for (size_t fast = 1; fast + least <= count; fast++) {
		sum += logs[fast - 1] - mean;
		double between = sum * sum / (double)(fast * (count - fast));
		if (fast >= least && between > best) {
			best = between;
			parting = fast;
		}
	}
	return parting;
}

// Whether the groups are tight for their distance, by Ashman's D. One bell cut in two has a D of
// 2.7, a flat distribution has 3.5, and a few runs of either may have much more.
static bool are_two_speeds(const struct segmenter *segmenter, size_t fast, size_t count)
{
	const double *sorted = segmenter->sorted;
	double medians[MODES] = {middle_of(sorted, fast), middle_of(sorted + fast, count - fast)};
	double apart = distance(medians[MODE_SLOW], medians[MODE_FAST]);
	double squares[MODES] = {0}, runs[MODES] = {0};
	for (size_t i = 0; i < count; i++) {
		double off = distance(sorted[i], medians[i >= fast]);
		bool outside = sorted[i] < medians[MODE_FAST] || sorted[i] > medians[MODE_SLOW];
		if (outside && off > apart / 2)
			continue;
		squares[i >= fast] += off * off;
		runs[i >= fast]++;
	}
	if (fmin(runs[MODE_FAST], runs[MODE_SLOW]) < RUNS_TO_LAST)
		return false;
	double a = sqrt(squares[MODE_FAST] / (runs[MODE_FAST] - 1)),
	       b = sqrt(squares[MODE_SLOW] / (runs[MODE_SLOW] - 1));
	// Outliers scatter far more than the other runs do.
	return apart >= log1p(segmenter->threshold) &&
	       fmax(a, b) <= 3 * fmin(a, b) + MODE_SCATTER &&
	       apart >= (4 + 50 / (double)count) * hypot(a, b) / M_SQRT2;
}

// Leaves the segment's values in `sorted`, and gives how many of them are of the fast mode.
static size_t find_modes(struct segmenter *segmenter, struct segment *segment)
{
	struct measurement *items = segmenter->items + segment->first;
	size_t count = segment->end - segment->first, switches = 0;
	for (size_t i = 0; i < count; i++)
		segmenter->sorted[i] = items[i].value;
	qsort(segmenter->sorted, count, sizeof(double), compare_values);
	size_t fast = best_parting(segmenter->sorted, count, segmenter->scratch);
	for (size_t i = 1; fast && i < count; i++)
		switches += (items[i].value < segmenter->sorted[fast]) !=
			    (items[i - 1].value < segmenter->sorted[fast]);
	segment->modes =
		switches >= MODE_SWITCHES && are_two_speeds(segmenter, fast, count) ? MODES : 1;
	for (size_t i = 0; i < count; i++)
		items[i].mode = segment->modes > 1 && items[i].value >= segmenter->sorted[fast]
					? MODE_SLOW
					: MODE_FAST;
	return segment->modes > 1 ? fast : count;
}

// `sorted` has the values of the mode.
static void find_outliers(struct segmenter *segmenter, struct segment *segment,
			  enum speed_mode mode, const double *sorted, size_t count)
{
	double median = middle_of(sorted, count), *offs = segmenter->scratch;
	for (size_t i = 0; i < count; i++)
		offs[i] = distance(sorted[i], median);
	double limit = fmax(log1p(segmenter->threshold),
			    OUTLIER_DEVIATIONS * DEVIATIONS_PER_MAD * median_of(offs, count));
	limit = fmax(limit, offs[MIN(count, RUNS_TO_LAST) - 1]);
	segment->by_mode[mode] = (struct mode_level){.median = median};
	for (size_t i = segment->first; i < segment->end; i++) {
		struct measurement *item = &segmenter->items[i];
		if (item->mode != mode)
			continue;
		item->outlier = distance(item->value, median) > limit;
		segment->by_mode[mode].runs += !item->outlier;
	}
}

// `sorted` has the values of the fast mode, and then those of the slow one.
static void find_level(struct segmenter *segmenter, struct segment *segment, size_t fast)
{
	size_t count = segment->end - segment->first;
	find_outliers(segmenter, segment, MODE_FAST, segmenter->sorted, fast);
	if (fast < count)
		find_outliers(segmenter, segment, MODE_SLOW, segmenter->sorted + fast,
			      count - fast);
	for (size_t i = segment->first; i < segment->end; i++) {
		if (!segmenter->items[i].outlier)
			segmenter->scratch[segment->runs++] = segmenter->items[i].value;
	}
	segment->level = estimate_mean(segmenter->scratch, segment->runs);
}

static void describe(struct segmenter *segmenter, struct segment *segment)
{
	*segment = (struct segment){.first = segment->first, .end = segment->end};
	find_level(segmenter, segment, find_modes(segmenter, segment));
}

// How much nearer the value is to a speed of `own` than to one of `other`. No outlier can make this
// more than the step between them.
static double affinity(double value, const struct segment *own, const struct segment *other)
{
	return fmin(distance(value, other->by_mode[MODE_FAST].median),
		    distance(value, other->by_mode[other->modes - 1].median)) -
	       fmin(distance(value, own->by_mode[MODE_FAST].median),
		    distance(value, own->by_mode[own->modes - 1].median));
}

// Moves the start of `after` to where the runs lie nearest to their segments' speeds.
static void place_cut(struct segmenter *segmenter, struct segment *after)
{
	struct segment *before = after - 1;
	size_t cut = after->first;
	double sum = 0, best = -INFINITY;
	for (size_t end = before->first + 1; end < after->end; end++) {
		sum += affinity(segmenter->items[end - 1].value, before, after);
		if (sum > best + (end == after->first ? -1e-12 : 1e-12)) {
			best = sum;
			cut = end;
		}
	}
	if (cut == after->first)
		return;
	before->end = after->first = cut;
	describe(segmenter, before);
	describe(segmenter, after);
}

bool segments_differ(const struct segment *a, const struct segment *b, double threshold)
{
	return distance(a->level.mean, b->level.mean) >= log1p(threshold) &&
	       welch_p(a->level, b->level) < WELCH_ALPHA;
}

static bool lasts(const struct segmenter *segmenter, const struct segment *own,
		  const struct segment *other)
{
	size_t runs = 0;
	for (size_t i = own->first; i < own->end && runs < RUNS_TO_LAST; i++)
		runs += distance(segmenter->items[i].value, own->level.mean) <
			distance(segmenter->items[i].value, other->level.mean);
	return runs == RUNS_TO_LAST;
}

// Of the segments that begin with no change that counts, the one nearest to the one before; or
// NULL.
static struct segment *weakest_cut(const struct segmenter *segmenter)
{
	struct segment *weakest = NULL;
	double least = INFINITY;
	for (size_t i = 1; i < segmenter->segments->count; i++) {
		struct segment *after = &segmenter->segments->items[i], *before = after - 1;
		double step = distance(before->level.mean, after->level.mean);
		if (step < least &&
		    !(segments_differ(before, after, segmenter->threshold) &&
		      lasts(segmenter, before, after) && lasts(segmenter, after, before))) {
			least = step;
			weakest = after;
		}
	}
	return weakest;
}

static struct clrtrace_error *join_neighbours(struct segmenter *segmenter)
{
	segment_list *segments = segmenter->segments;
	for (struct segment *after; (after = weakest_cut(segmenter));) {
		TRY(interrupt_check());
		struct segment *joined = after - 1;
		joined->end = after->end;
		memmove(after, after + 1, (size_t)(vec_last(segments) - after) * sizeof(*after));
		segments->count--;
		describe(segmenter, joined);
		if (joined > segments->items)
			place_cut(segmenter, joined);
		if (joined < vec_last(segments))
			place_cut(segmenter, after);
	}
	return NULL;
}

// Adds the segments in the order of the series.
static struct clrtrace_error *cut_series(struct segmenter *segmenter, size_t count,
					 const struct segment_options *options)
{
	AUTO_VEC VEC(size_t) ends = {0}; // of the parts that are left, the next one last
	TRY(vec_push(&ends, count));
	for (size_t first = 0; ends.count;) {
		size_t end = *vec_last(&ends);
		struct run_range shift;
		TRY(find_shift(segmenter->items + first, end - first, options, &shift));
		if (shift.end && first + shift.end < end)
			TRY(vec_push(&ends, first + shift.end));
		if (shift.first)
			TRY(vec_push(&ends, first + shift.first));
		if (shift.end)
			continue;
		TRY(vec_push(segmenter->segments, (struct segment){.first = first, .end = end}));
		describe(segmenter, vec_last(segmenter->segments));
		first = ends.items[--ends.count];
	}
	return NULL;
}

// The median of the few runs from `first` on.
static double local_level(const struct segmenter *segmenter, size_t first, size_t count)
{
	for (size_t i = 0; i < count; i++)
		segmenter->scratch[i] = segmenter->items[first + i].value;
	return median_of(segmenter->scratch, count);
}

static bool is_gradual(const struct segmenter *segmenter, const struct segment *after)
{
	const struct segment *before = after - 1;
	size_t near = MIN(before->end - before->first, after->end - after->first) / 4;
	if (near < RUNS_TO_LAST || before->modes > 1 || after->modes > 1)
		return false;
	double at_cut = log(local_level(segmenter, after->first, near) /
			    local_level(segmenter, after->first - near, near));
	return at_cut / log(after->level.mean / before->level.mean) < 0.5;
}

void segmented_deinit(struct segmented *segmented)
{
	free(TAKE(segmented->items));
	vec_free(&segmented->segments);
}

void segmented_swap(struct segmented *a, struct segmented *b)
{
	struct segmented former = *a;
	*a = *b;
	*b = former;
}

struct clrtrace_error *segment_by_modes(const struct measurement *items, const bool *slow,
					size_t count, double threshold, struct segmented *result)
{
	result->items = new_array(count, sizeof(*items));
	SCOPED(segmenter_deinit)
	struct segmenter segmenter = {result->items, threshold, new_array(count, sizeof(double)),
				      new_array(count, sizeof(double)), &result->segments};
	TRY_ALLOC(result->items && segmenter.sorted && segmenter.scratch);
	TRY(vec_push(&result->segments, (struct segment){.end = count, .modes = MODES}));
	size_t fast = 0, first_slow = count;
	for (size_t i = 0; i < count; i++) {
		result->items[i] = (struct measurement){items[i].value,
							slow[i] ? MODE_SLOW : MODE_FAST, false};
		segmenter.sorted[slow[i] ? --first_slow : fast++] = items[i].value;
	}
	qsort(segmenter.sorted, fast, sizeof(double), compare_values);
	qsort(segmenter.sorted + fast, count - fast, sizeof(double), compare_values);
	find_level(&segmenter, result->segments.items, fast);
	return NULL;
}

struct clrtrace_error *segment_values(const double *values, size_t count,
				      const struct segment_options *options,
				      struct segmented *result)
{
	segmented_deinit(result);
	struct measurement *items = result->items = new_array(count, sizeof(*items));
	TRY_ALLOC(items);
	for (size_t i = 0; i < count; i++)
		items[i].value = values[i];
	segment_list *segments = &result->segments;
	SCOPED(segmenter_deinit)
	struct segmenter segmenter = {items, options->threshold, new_array(count, sizeof(double)),
				      new_array(count, sizeof(double)), segments};
	TRY_ALLOC(segmenter.sorted && segmenter.scratch);
	TRY(cut_series(&segmenter, count, options));
	for (size_t i = 1; i < segments->count; i++)
		place_cut(&segmenter, &segments->items[i]);
	TRY(join_neighbours(&segmenter));
	for (size_t i = 1; i < segments->count; i++)
		segments->items[i].gradual = is_gradual(&segmenter, &segments->items[i]);
	return NULL;
}
