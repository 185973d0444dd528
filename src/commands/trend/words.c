// The sentences that all views of a trend share. For people, runs are counted from 1.
#include "commands/trend/trend.h"

#include <math.h>

struct brief trend_cost(const struct trend_series *series, double value)
{
	return same_text(series->unit, "ns") ? duration(value)
					     : commas((uint64_t)fmin(value + 0.5, 0x1p63));
}

static void add_level(struct text *text, const struct trend_series *series, double value)
{
	text_add(text, trend_cost(series, value).text);
	if (series->per_operation)
		text_add(text, series->measure == MEASURE_CPU_TIME ? " of CPU time an operation"
								   : " an operation");
	else if (same_text(series->unit, "ns"))
		text_add(text, " of samples a run");
	else
		text_printf(text, " %s a run", series->unit);
}

static void add_unconfirmed(struct text *text, const struct trend_series *series)
{
	const struct segment *latest = series_latest(series);
	size_t count = series->unconfirmed;
	double ratio = series->levels.items[latest->end - 1].value / latest->level.mean;
	text_printf(text, " The last %s %s (%s), but a change must last for %d.",
		    count == 1 ? "run is" : "two runs are", ratio > 1 ? "slower" : "faster",
		    ratio_as_change(ratio).text, RUNS_TO_LAST);
}

void text_add_series_state(struct text *text, const struct trend_series *series)
{
	const struct segment *latest = series_latest(series), *reference = series->reference;
	size_t count = series->points.count;
	if (count < RUNS_TO_TELL) {
		text_printf(text,
			    "Too few runs: %zu, and a change needs %d before it and %d after.",
			    count, RUNS_TO_LAST, RUNS_TO_LAST);
		return;
	}
	if (reference != latest) {
		text_printf(text, "Now %s against runs %zu to %zu: ",
			    ratio_as_change(series_ratio(series)).text, reference->first + 1,
			    reference->end);
	} else if (series->changes.count) {
		text_printf(text, "Back at its earlier level since run %zu: ", latest->first + 1);
	} else {
		text_printf(text,
			    "No change of %g%% or more found in %s: ", 100 * series->threshold,
			    counted(count, "run").text);
	}
	add_level(text, series, latest->level.mean);
	// How much a change would have had to stand out from.
	if (!series->changes.count && latest->modes == 1)
		text_printf(text, ", with a standard deviation of %.1f%%",
			    100 * sqrt(latest->level.variance * (double)latest->runs) /
				    latest->level.mean);
	text_add_char(text, '.');
	if (series->suspected_ratio > 0)
		text_printf(text,
			    " The last %d runs are slower (%s or more), but the series is too "
			    "noisy to tell.",
			    RUNS_TO_LAST, ratio_as_change(series->suspected_ratio).text);
	else if (series->unconfirmed)
		add_unconfirmed(text, series);
	if (series->delayed_ratio > 0 && series->verdict == DIFF_INCONCLUSIVE)
		text_printf(text,
			    " By the clock it is slower (%s), but the sampler was delayed as much: "
			    "by other work, or by pauses for GC. perf's samples would tell.",
			    ratio_as_change(series->delayed_ratio).text);
}

// A method that only kept step with the rest explains nothing, unless it is most of the run.
static bool leads(const struct trend_method *method, enum diff_verdict verdict)
{
	double was = method->shares[SIDE_BASE], now = method->shares[SIDE_COMPARE];
	return method->verdict == verdict &&
	       (fmin(was, now) > 0.5 ||
		(verdict == DIFF_REGRESSED ? now - was : was - now) >= HOT_SHARE);
}

static double share_moved(const struct trend_method *method)
{
	return fabs(method->shares[SIDE_COMPARE] - method->shares[SIDE_BASE]);
}

// Of those that led the change, the one whose share moved most; else the first whose code changed.
static const struct trend_method *likeliest_cause(const struct trend_evidence *evidence,
						  enum diff_verdict verdict)
{
	const struct trend_method *leader = NULL, *changed = NULL;
	vec_each(method, &evidence->methods) {
		if (leads(method, verdict) &&
		    (!leader || share_moved(method) > share_moved(leader)))
			leader = method;
		if (!changed && method->differences)
			changed = method;
	}
	return leader ? leader : changed;
}

static const char *or_else(const char *text, const char *fallback)
{
	return text && *text ? text : fallback;
}

// Adds a sentence if they are known to differ.
static bool add_setup(struct text *text, const struct trend_point *was,
		      const struct trend_point *now)
{
	size_t start = text->size;
	if (was->runtime && now->runtime && was->runtime != now->runtime)
		text_printf(text, " The runtime went from %s to %s.", was->runtime, now->runtime);
	if (was->settings && now->settings && was->settings != now->settings)
		text_printf(text, " Its settings went from %s to %s.",
			    or_else(was->settings, "none"), or_else(now->settings, "none"));
	return text->size > start;
}

// Whether the CPU time shows less than a third of the change. Unknown is not.
static bool is_waiting(const struct trend_series *series, const struct trend_change *change)
{
	double means[SIDES] = {0};
	each_side(side) {
		vec_each(index, &change->evidence.points[side])
			means[side] += series->points.items[*index].cpu_ns_per_op /
				       (double)change->evidence.points[side].count;
	}
	return series->measure == MEASURE_TIME &&
	       log(means[SIDE_COMPARE] / means[SIDE_BASE]) / log(change->ratio) < 1.0 / 3;
}

void text_add_trend_change(struct text *text, const struct trend_series *series,
			   const struct trend_change *change)
{
	size_t index = change->after->first;
	text_printf(text, "%s %s run %zu, from %s to %s.", ratio_as_change(change->ratio).text,
		    change->after->gradual ? "gradually, around" : "at", index + 1,
		    trend_cost(series, change->before->level.mean).text,
		    trend_cost(series, change->after->level.mean).text);
	const struct trend_point *first = &series->points.items[index];
	bool explained = add_setup(text, first - 1, first);
	const struct trend_method *cause = likeliest_cause(&change->evidence, change->verdict);
	if (cause && leads(cause, change->verdict))
		text_printf(text, " Likeliest cause: %s, %s.", cause->readable_name,
			    ratio_as_change(cause->ratio).text);
	else if (cause)
		text_printf(text, " The code of %s changed.", cause->readable_name);
	if (is_waiting(series, change))
		text_add(text, " The CPU time did not follow: it waits, or shares the machine.");
	else if (!cause && !explained && !change->evidence.error)
		text_add(text, " No method stands out, so it may be the machine or the input.");
}

void text_add_change_test(struct text *text, const struct trend_change *change)
{
	text_printf(text, "%zu runs against %zu: ", change->before->runs, change->after->runs);
	if (isfinite(change->t))
		text_printf(
			text, "%s, Welch's t %.2f, p %.2g",
			change_interval(&(struct change){.low = change->low, .high = change->high})
				.text,
			change->t, change->p_value);
	else
		text_add(text, "neither side varies");
}

void text_add_series_modes(struct text *text, const struct trend_series *series)
{
	const struct segment *segment = series->two_speeds;
	const struct mode_level *fast = &segment->by_mode[MODE_FAST],
				*slow = &segment->by_mode[MODE_SLOW];
	text_printf(text, "%s in %s and %s (%s) in %zu", trend_cost(series, fast->median).text,
		    counted(fast->runs, "run").text, trend_cost(series, slow->median).text,
		    ratio_as_change(slow->median / fast->median).text, slow->runs);
	if (series->changes.count)
		text_printf(text, ", among runs %zu to %zu", segment->first + 1, segment->end);
	unsigned left = series->modes.differences;
	text_add(text, left ? ". They differ in " : ". Their code shows no difference");
	for (enum code_difference each = 0; each < CODE_DIFFERENCES; each++) {
		if (!(left >> each & 1))
			continue;
		left &= left - 1;
		text_printf(text, "%s%s", code_difference_name(each),
			    left & (left - 1) ? ", "
			    : left	      ? " and "
					      : "");
	}
	text_add_char(text, '.');
}

void text_add_trend_headline(struct text *text, const struct trend *trend)
{
	static const char *const titles[] = {"Regressed", "Improved", "Inconclusive", "Unchanged"};
	const struct trend_series *first = trend->series.items;
	text_printf(text, "%s: ", titles[trend->verdict]);
	if (trend->series.count > 1)
		text_printf(text, "%zu of %zu series.", trend->counts[trend->verdict],
			    trend->series.count);
	if (trend->series.count > 1 && trend->verdict == DIFF_UNCHANGED)
		return;
	text_printf(text, "%s%s. ", trend->series.count > 1 ? " " : "", first->name);
	text_add_series_state(text, first);
}

const char *series_measure_note(enum series_measure measure)
{
	static const char *const notes[] = {
		NULL, "CPU time, as the benchmark was often off the CPU",
		"the samples of an operation, as the clock also measured other work",
		"scaled by the methods that did not change, as the machine's speed varied"};
	return notes[measure];
}
