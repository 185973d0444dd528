// Two speeds that are too noisy or too few to show as two groups of times can still show in the
// code: the runs in which a hot method was compiled one way are faster than the others.
#include "commands/trend/trend.h"

#include <math.h>

#define MODES_ALPHA 0.01

enum {
	VARIANTS_TRIED = 32
};

struct grouping {
	const struct trend_series *series;
	size_t count;
	bool *inside;	  // by run: whether it has the variant
	double *by_group; // the logarithms of the values, those inside first
};

static void grouping_deinit(struct grouping *grouping)
{
	free(grouping->inside);
	free(grouping->by_group);
}

// Gives how many runs have that variant of the method; or 0 unless it takes turns with another.
static size_t group_by(const struct grouping *grouping, struct hot_method variant)
{
	size_t inside = 0, others = 0, switches = 0;
	for (size_t i = 0; i < grouping->count; i++) {
		bool has = false, is_hot = false;
		vec_each(method, &grouping->series->points.items[i].hot) {
			is_hot |= method->name == variant.name;
			has |= method->name == variant.name && method->variant == variant.variant;
		}
		grouping->inside[i] = has;
		inside += has;
		others += is_hot && !has;
		switches += i && has != grouping->inside[i - 1];
	}
	bool both = MIN(inside, others) >= mode_least_runs(grouping->count);
	return both && switches >= MODE_SWITCHES ? inside : 0;
}

// Student's t of the runs inside against the others, with one variance.
static double group_t(const struct grouping *grouping, size_t inside)
{
	size_t next[2] = {inside, 0};
	for (size_t i = 0; i < grouping->count; i++)
		grouping->by_group[next[grouping->inside[i]]++] =
			log(grouping->series->levels.items[i].value);
	double m = (double)inside, n = (double)(grouping->count - inside);
	struct estimate a = estimate_mean(grouping->by_group, inside),
			b = estimate_mean(grouping->by_group + inside, grouping->count - inside);
	double variance = (a.variance * m * (m - 1) + b.variance * n * (n - 1)) / (m + n - 2);
	return a.mean == b.mean ? 0 : (a.mean - b.mean) / sqrt(variance * (1 / m + 1 / n));
}

// Leaves the slow runs `inside`.
static struct clrtrace_error *find_grouping(const struct grouping *grouping, bool *found)
{
	SCOPED(idmap_deinit) struct idmap runs = {0}; // by method and variant
	struct hot_method best = {0};
	double best_t = 0;
	size_t tried = 0;
	vec_each(point, &grouping->series->points) {
		vec_each(method, &point->hot) {
			uint64_t key = idmap_pair(method->name, method->variant);
			uint32_t count = idmap_get(&runs, key);
			count = count == ID_NONE ? 1 : count + 1;
			TRY(idmap_put(&runs, key, count));
			if (count != mode_least_runs(grouping->count) || tried == VARIANTS_TRIED)
				continue;
			size_t inside = group_by(grouping, *method);
			double t = inside ? group_t(grouping, inside) : 0;
			tried += inside > 0;
			if (fabs(t) > fabs(best_t)) {
				best_t = t;
				best = *method;
			}
		}
	}
	*found = tried &&
		 student_p(best_t, (double)grouping->count - 2) * (double)tried < MODES_ALPHA;
	if (!*found)
		return NULL;
	group_by(grouping, best);
	for (size_t i = 0; best_t < 0 && i < grouping->count; i++)
		grouping->inside[i] = !grouping->inside[i];
	return NULL;
}

// A few runs on end at a speed that comes and goes with the code are chance, and no change.
static bool may_hide_modes(const segment_list *segments)
{
	size_t shortest = SIZE_MAX;
	vec_each(segment, segments)
		shortest = MIN(shortest, segment->end - segment->first);
	return segments->count == 1 ? segments->items->modes == 1 : shortest < RUNS_TO_TELL;
}

struct clrtrace_error *series_find_code_modes(struct trend_series *series,
					      struct segment_options options, double least_gap)
{
	size_t count = series->points.count;
	if (!may_hide_modes(&series->levels.segments))
		return NULL;
	SCOPED(grouping_deinit)
	struct grouping grouping = {series, count, new_array(count, sizeof(bool)),
				    new_array(count, sizeof(double))};
	TRY_ALLOC(grouping.inside && grouping.by_group);
	bool found;
	TRY(find_grouping(&grouping, &found));
	if (!found)
		return NULL;
	SCOPED(segmented_deinit) struct segmented modes = {0};
	TRY(segment_by_modes(series->levels.items, grouping.inside, count, least_gap, &modes));
	const struct mode_level *levels = modes.segments.items->by_mode;
	if (levels[MODE_SLOW].median < levels[MODE_FAST].median * (1 + least_gap))
		return NULL;

	// To take the place of changes, the modes must leave none unexplained.
	for (size_t i = 0; i < count; i++)
		grouping.by_group[i] = modes.items[i].value / levels[modes.items[i].mode].median;
	SCOPED(segmented_deinit) struct segmented rest = {0};
	TRY(segment_values(grouping.by_group, count, &options, &rest));
	if (rest.segments.count == 1 || series->levels.segments.count == 1)
		segmented_swap(&series->levels, &modes);
	return NULL;
}
