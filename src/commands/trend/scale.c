// A machine that is slower for one run is so for all of its methods, and leaves their shares of the
// samples alone. So the methods whose shares stay level are a clock that runs with the machine. The
// others are added up against that clock, which cancels the work that only moved between them.
#include "commands/trend/trend.h"

#include <math.h>

enum {
	CANDIDATES_MAX = 16
};

// The least change of a method's cost that sets it apart from the clock.
#define METHOD_THRESHOLD 0.1
// Parts of the managed samples. The clock needs the first in a few runs, and the second in nearly
// all.
#define SOUND_CLOCK 0.4
#define WEAK_CLOCK 0.25

// A method whose share varies enough to matter.
struct varying_method {
	uint32_t name;
	double spread; // of its shares, without the most extreme
	bool shifted;
};

struct scaling {
	const struct trend_series *series;
	size_t count; // of points, and of each array
	VEC(struct varying_method) candidates;
	double *clock; // the share of the managed methods that have not shifted
	double *scratch;
};

static void scaling_deinit(struct scaling *scaling)
{
	vec_free(&scaling->candidates);
	free(scaling->clock);
	free(scaling->scratch);
}

// Overloads have one name.
static double share_in(const struct trend_point *point, uint32_t name)
{
	double share = 0;
	vec_each(method, &point->hot)
		share += method->name == name ? (double)method->share : 0;
	return share;
}

// Leaves its shares sorted in `scratch`.
static double spread_of(const struct scaling *scaling, uint32_t name)
{
	for (size_t i = 0; i < scaling->count; i++)
		scaling->scratch[i] = share_in(&scaling->series->points.items[i], name);
	median_of(scaling->scratch, scaling->count);
	return scaling->scratch[scaling->count - RUNS_TO_LAST] - scaling->scratch[RUNS_TO_LAST - 1];
}

static int compare_candidates(const void *first, const void *second)
{
	const struct varying_method *a = first, *b = second;
	ORDER_BY(b->spread, a->spread);
	return COMPARE(a->name, b->name);
}

static struct clrtrace_error *find_candidates(struct scaling *scaling, double least_spread)
{
	SCOPED(idmap_deinit) struct idmap runs = {0}; // in how many each is hot
	vec_each(point, &scaling->series->points) {
		vec_each(method, &point->hot) {
			uint32_t count = idmap_get(&runs, method->name);
			count = count == ID_NONE ? 1 : count + 1;
			TRY(idmap_put(&runs, method->name, count));
			double spread =
				count == RUNS_TO_LAST ? spread_of(scaling, method->name) : 0;
			if (spread > least_spread)
				TRY(vec_push(&scaling->candidates,
					     (struct varying_method){method->name, spread, false}));
		}
		TRY(interrupt_check());
	}
	vec_sort(&scaling->candidates, compare_candidates);
	scaling->candidates.count = MIN(scaling->candidates.count, CANDIDATES_MAX);
	return NULL;
}

// Fills `scratch` with its cost against the rest of the clock.
static void measure(const struct scaling *scaling, const struct varying_method *candidate)
{
	for (size_t i = 0; i < scaling->count; i++) {
		double share = share_in(&scaling->series->points.items[i], candidate->name);
		scaling->scratch[i] =
			fmax(share, HOT_SHARE) / fmax(scaling->clock[i] - share, HOT_SHARE);
	}
}

// If most of a run shifted, it may as well have been the rest that did.
static bool clock_is_sound(const struct scaling *scaling)
{
	size_t weak = 0, sound = 0;
	for (size_t i = 0; i < scaling->count; i++) {
		const struct trend_point *point = &scaling->series->points.items[i];
		double managed = point->managed + point->at_safepoints;
		if (scaling->clock[i] < HOT_SHARE)
			return false;
		weak += scaling->clock[i] < WEAK_CLOCK * managed;
		sound += scaling->clock[i] > SOUND_CLOCK * managed;
	}
	return weak < RUNS_TO_LAST && sound >= RUNS_TO_LAST;
}

static void set_apart(struct scaling *scaling, struct varying_method *candidate)
{
	candidate->shifted = true;
	for (size_t i = 0; i < scaling->count; i++)
		scaling->clock[i] -= share_in(&scaling->series->points.items[i], candidate->name);
}

static struct estimate mean_in(const struct scaling *scaling, const struct segment *segment)
{
	return estimate_mean(scaling->scratch + segment->first, segment->end - segment->first);
}

// Where one method shifted, less evidence will do for another: it may have taken over the work.
static void set_apart_followers(struct scaling *scaling, const segment_list *segments)
{
	vec_each(candidate, &scaling->candidates) {
		if (candidate->shifted)
			continue;
		measure(scaling, candidate);
		for (size_t i = 1; i < segments->count && !candidate->shifted; i++) {
			struct segment before = {.level =
							 mean_in(scaling, &segments->items[i - 1])};
			struct segment after = {.level = mean_in(scaling, &segments->items[i])};
			if (segments_differ(&before, &after, METHOD_THRESHOLD))
				set_apart(scaling, candidate);
		}
	}
}

// One method's rise is a smaller fall of every other, so those that vary most go first. They also
// get most of the chance of a false alarm, which is fair as no order of the runs changes a spread.
static struct clrtrace_error *find_shifted(struct scaling *scaling, struct segment_options options,
					   bool *found)
{
	size_t capable = 0;
	double squares = 0;
	vec_each(candidate, &scaling->candidates) {
		if (candidate->spread <= options.threshold / 2)
			break;
		capable++;
		squares += candidate->spread * candidate->spread;
	}
	SCOPED(segmented_deinit) struct segmented levels = {0};
	for (size_t i = 0; i < capable; i++) {
		struct varying_method *candidate = &scaling->candidates.items[i];
		if (candidate->shifted)
			continue;
		measure(scaling, candidate);
		struct segment_options each = {
			METHOD_THRESHOLD,
			options.series * (size_t)lround(squares / pow(candidate->spread, 2))};
		TRY(segment_values(scaling->scratch, scaling->count, &each, &levels));
		if (levels.segments.count == 1)
			continue;
		set_apart(scaling, candidate);
		set_apart_followers(scaling, &levels.segments);
		*found = true;
	}
	return NULL;
}

struct clrtrace_error *series_scale(const struct trend_series *series,
				    struct segment_options options, double *values, bool *found)
{
	*found = false;
	size_t count = series->points.count;
	if (count < RUNS_TO_TELL)
		return NULL;
	SCOPED(scaling_deinit)
	struct scaling scaling = {.series = series,
				  .count = count,
				  .clock = new_array(count, sizeof(double)),
				  .scratch = new_array(count, sizeof(double))};
	TRY_ALLOC(scaling.clock && scaling.scratch);
	for (size_t i = 0; i < count; i++)
		scaling.clock[i] = series->points.items[i].managed;
	TRY(find_candidates(&scaling, options.threshold / 5));
	TRY(find_shifted(&scaling, options, found));
	*found = *found && clock_is_sound(&scaling);
	if (!*found)
		return NULL;

	// What is not managed code is taken to keep step with the clock.
	for (size_t i = 0; i < count; i++) {
		double shifted = series->points.items[i].managed - scaling.clock[i];
		values[i] = shifted / scaling.clock[i];
		scaling.scratch[i] = scaling.clock[i] / fmax(1 - shifted, scaling.clock[i]);
	}
	double clock_part = median_of(scaling.scratch, count);
	for (size_t i = 0; i < count; i++)
		values[i] = 1 + clock_part * values[i];
	return NULL;
}
