// What a series is judged by: the clock, unless a noisy machine makes its samples the better guide.
#include "commands/trend/trend.h"

#include <math.h>

// The least noise of a clock that other work disturbs; see noise_of(). The lesser will do for a CPU
// time that hides none of its changes, or is far below it.
#define BUSY_NOISE 0.15
#define MILD_NOISE 0.05

// The sampler's delay explains a change of the clock if it changed by this power of it. A steadier
// clock than this has the machine to itself, and then the delay is the benchmark's own doing.
#define DELAY_SHARE 0.5
#define QUIET_NOISE 0.02

const char *series_measure_name(enum series_measure measure)
{
	static const char *const names[] = {"time", "cpu_time", "samples", "scaled"};
	return names[measure];
}

// How far a run is from the next in its segment, as a logarithm, in two cases of three. So a few
// outliers do not count, and a busy spell does.
static double noise_of(const double *values, const segment_list *segments, double *scratch)
{
	size_t steps = 0;
	vec_each(segment, segments) {
		for (size_t i = segment->first; i + 1 < segment->end; i++)
			scratch[steps++] = fabs(log(values[i + 1] / values[i]));
	}
	median_of(scratch, steps);
	return scratch[(steps - 1) * 2 / 3];
}

// Fills in the time of an operation by its samples, if every run has some. EventPipe's sampler
// waits for a processor as the benchmark does, so its samples are given their worth in the least
// busy run.
static enum series_measure sampled_times(const struct trend_series *series, double *values)
{
	bool of_cpu = true;
	double worth = INFINITY;
	vec_each(point, &series->points) {
		if (!(point->samples_per_op > 0) ||
		    point->sample_source != series->points.items->sample_source)
			return MEASURE_TIME;
		of_cpu &= point->cpu_ns_per_op > 0;
		worth = fmin(worth, point->cost / point->samples_per_op);
	}
	vec_each(point, &series->points)
		*values++ = of_cpu ? point->cpu_ns_per_op : point->samples_per_op * worth;
	return of_cpu ? MEASURE_CPU_TIME : MEASURE_SAMPLES;
}

// Whether `all` has a change at each run where `some` has.
static bool has_cuts_of(const segment_list *all, const segment_list *some)
{
	vec_each(segment, some) {
		size_t at = vec_partition(all, other, other->first < segment->first);
		if (at == all->count || all->items[at].first != segment->first)
			return false;
	}
	return true;
}

// The series takes these levels, and `other` its former ones.
static void adopt(struct trend_series *series, struct segmented *other, enum series_measure measure,
		  double threshold)
{
	segmented_swap(&series->levels, other);
	series->measure = measure;
	series->threshold = threshold;
}

// Whether most runs were on a CPU for under two thirds of their time.
static bool was_off_the_cpu(const struct trend_series *series)
{
	size_t runs = 0;
	vec_each(point, &series->points)
		runs += point->ns_per_op > 1.5 * point->cpu_ns_per_op;
	return 2 * runs > series->points.count;
}

static double mean_delay(const struct trend_series *series, const struct segment *segment)
{
	double sum = 0;
	for (size_t i = segment->first; i < segment->end; i++)
		sum += series->levels.items[i].outlier ? 0 : series->points.items[i].sampler_delay;
	return sum / (double)segment->runs;
}

// Whether the clock has changes, and EventPipe's sampler was delayed along with each.
static bool follows_the_sampler(const struct trend_series *series)
{
	const segment_list *segments = &series->levels.segments;
	for (size_t i = 1; i < segments->count; i++) {
		const struct segment *after = &segments->items[i], *before = after - 1;
		double delay = mean_delay(series, after) / mean_delay(series, before);
		if (!(log(delay) / log(after->level.mean / before->level.mean) >= DELAY_SHARE))
			return false;
	}
	return segments->count > 1;
}

// Where other work keeps a benchmark off the CPU, the clock mostly measures that work.
static struct clrtrace_error *try_samples(struct trend_series *series, const double *times,
					  struct segment_options options)
{
	size_t count = series->points.count;
	AUTO(free) double *values = new_array(count, sizeof(*values));
	AUTO(free) double *scratch = new_array(count, sizeof(*scratch));
	TRY_ALLOC(values && scratch);
	enum series_measure measure = sampled_times(series, values);
	const segment_list *segments = &series->levels.segments;
	if (measure == MEASURE_TIME || count < RUNS_TO_TELL)
		return NULL;
	double noise = noise_of(times, segments, scratch),
	       sampled_noise = noise_of(values, segments, scratch);
	bool off_cpu = measure == MEASURE_CPU_TIME && was_off_the_cpu(series), two_speeds = false;
	vec_each(segment, segments)
		two_speeds |= segment->modes > 1;
	bool delayed = noise >= QUIET_NOISE && follows_the_sampler(series),
	     noisier = noise >= MILD_NOISE && (off_cpu || noise >= 1.5 * sampled_noise);
	// Samples that never vary were not taken by time, and say nothing of it.
	if (two_speeds || sampled_noise == 0 || !(delayed || noisier))
		return NULL;
	double rise = series_latest(series)->level.mean / segments->items->level.mean;
	series->delayed_ratio = delayed && rise > 1 + series->threshold ? rise : 0;
	SCOPED(segmented_deinit) struct segmented sampled = {0};
	TRY(segment_values(values, count, &options, &sampled));
	if (off_cpu || delayed || noise >= BUSY_NOISE ||
	    (measure == MEASURE_CPU_TIME && has_cuts_of(&sampled.segments, segments)))
		adopt(series, &sampled, measure, options.threshold);
	return NULL;
}

static struct estimate mean_in(const struct segment *segment, const struct segmented *times,
			       double *scratch)
{
	size_t count = 0;
	for (size_t i = segment->first; i < segment->end; i++) {
		if (!times->items[i].outlier || segment->runs == RUNS_TO_LAST)
			scratch[count++] = times->items[i].value;
	}
	return count > 1 ? estimate_mean(scratch, count) : (struct estimate){1, INFINITY, 0};
}

// Whether the scaled costs have changes that the times lack, and that the times leave room for.
// Work that only moved between methods shifts their shares too, and leaves the time as it was.
static bool adds_changes(const struct segmented *scaled, const struct segmented *times,
			 double threshold, double *scratch)
{
	for (size_t i = 1; i < scaled->segments.count; i++) {
		const struct segment *after = &scaled->segments.items[i];
		double low, high;
		ratio_interval(mean_in(after - 1, times, scratch), mean_in(after, times, scratch),
			       &low, &high);
		if (after->level.mean > after[-1].level.mean ? high < 1 + threshold
							     : low > 1 / (1 + threshold))
			return false;
	}
	return !has_cuts_of(&times->segments, &scaled->segments);
}

// The machine's noise can hide a change, or misplace it, that is plain in the methods' shares.
// Those are used unless the time also has a change that they do not explain.
static struct clrtrace_error *try_scaled(struct trend_series *series,
					 struct segment_options options, double *scratch)
{
	size_t count = series->points.count;
	AUTO(free) double *values = new_array(count, sizeof(*values));
	TRY_ALLOC(values);
	struct segment_options of_times = {series->threshold, options.series};
	bool found;
	TRY(series_scale(series, options, values, &found));
	if (!found)
		return NULL;
	for (size_t i = 0; i < count; i++)
		scratch[i] = series->levels.items[i].value / values[i];
	SCOPED(segmented_deinit) struct segmented other = {0};
	TRY(segment_values(scratch, count, &of_times, &other));
	if (other.segments.count > 1 && series->levels.segments.count > 1)
		return NULL;
	double usual_speed = median_of(scratch, count);
	for (size_t i = 0; i < count; i++)
		values[i] *= usual_speed;
	TRY(segment_values(values, count, &options, &other));
	if (adds_changes(&other, &series->levels, options.threshold, scratch))
		adopt(series, &other, MEASURE_SCALED, options.threshold);
	return NULL;
}

struct clrtrace_error *series_find_levels(const struct trend *trend, struct trend_series *series)
{
	size_t count = series->points.count;
	AUTO(free) double *values = new_array(count, sizeof(*values));
	TRY_ALLOC(values);
	for (size_t i = 0; i < count; i++)
		values[i] = series->points.items[i].cost;
	series->threshold = series->per_operation ? trend->threshold : trend->sampled_threshold;
	struct segment_options options = {series->threshold, trend->series.count};
	TRY(segment_values(values, count, &options, &series->levels));
	options.threshold = trend->sampled_threshold;
	TRY(try_samples(series, values, options));
	options.threshold = series->threshold;
	TRY(series_find_code_modes(series, options, trend->threshold));
	options.threshold = trend->threshold;
	// A second speed shifts the shares too.
	if (series->levels.segments.count > 1 || series->levels.segments.items->modes == 1)
		TRY(try_scaled(series, options, values));
	return NULL;
}
