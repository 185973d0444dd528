// The changes of one series, and its latest state.
#include "commands/trend/trend.h"

#include <math.h>

// So far beyond the threshold, the last runs rule out "unchanged" though they prove no change.
#define SUSPECT_MARGIN 0.15

static struct trend_change change_before(const struct segment *after)
{
	struct estimate was = after[-1].level, now = after->level;
	struct trend_change change = {
		.before = after - 1,
		.after = after,
		.verdict = now.mean > was.mean ? DIFF_REGRESSED : DIFF_IMPROVED,
		.ratio = now.mean / was.mean,
		.t = (was.mean - now.mean) / sqrt(was.variance + now.variance),
		.p_value = welch_p(was, now),
	};
	ratio_interval(was, now, &change.low, &change.high);
	return change;
}

// The last runs, if they are outliers to one side and too few to be a change.
static size_t count_unconfirmed(const struct trend_series *series)
{
	const struct segment *latest = series_latest(series);
	const struct measurement *last = &series->levels.items[latest->end - 1];
	size_t count = 0;
	for (const struct measurement *item = last; count < RUNS_TO_LAST && item->outlier; item--) {
		if ((item->value > latest->level.mean) != (last->value > latest->level.mean))
			break;
		count++;
	}
	return count < RUNS_TO_LAST ? count : 0;
}

// The fastest of the last runs over their segment's median, if even that is far slower; else 0.
static double suspected_ratio(const struct trend_series *series)
{
	const struct segment *latest = series_latest(series);
	if (latest->modes > 1 || latest->end - latest->first < RUNS_TO_TELL)
		return 0;
	double fastest = INFINITY;
	for (size_t i = latest->end - RUNS_TO_LAST; i < latest->end; i++)
		fastest = fmin(fastest, series->levels.items[i].value);
	double ratio = fastest / latest->by_mode[MODE_FAST].median;
	return ratio > 1 + series->threshold + SUSPECT_MARGIN ? ratio : 0;
}

// A regression stands until the series is back at the best level that it had.
static void judge_latest_state(struct trend_series *series)
{
	const struct segment *latest = series->reference = series_latest(series);
	const struct segment *start = latest; // the first, if it differs
	vec_each(segment, &series->levels.segments) {
		if (!segments_differ(segment, latest, series->threshold))
			continue;
		if (segment->level.mean < series->reference->level.mean)
			series->reference = segment;
		if (segment == series->levels.segments.items)
			start = segment;
	}
	series->unconfirmed = count_unconfirmed(series);
	bool may_have_regressed = series->unconfirmed &&
				  series->levels.items[latest->end - 1].value > latest->level.mean;
	if (series->reference != latest) {
		series->verdict = DIFF_REGRESSED;
		return;
	}
	series->reference = start;
	series->suspected_ratio = suspected_ratio(series);
	if (may_have_regressed || series->suspected_ratio > 0 || series->delayed_ratio > 0 ||
	    series->points.count < RUNS_TO_TELL)
		series->verdict = DIFF_INCONCLUSIVE;
	else
		series->verdict = start == latest ? DIFF_UNCHANGED : DIFF_IMPROVED;
}

struct clrtrace_error *series_judge(const struct trend *trend, struct trend_series *series)
{
	TRY(series_find_levels(trend, series));
	vec_each(segment, &series->levels.segments) {
		if (segment->first)
			TRY(vec_push(&series->changes, change_before(segment)));
		if (segment->modes > 1)
			series->two_speeds = segment;
	}
	judge_latest_state(series);
	return NULL;
}
