#include "profile/timeline.h"

#include "profile/iterations.h"
#include "profile/leaves.h"

enum {
	BUCKETS_AT_MOST = 240,
	BUCKETS_AT_LEAST = 40,	// before the width is rounded up
	SAMPLES_PER_BUCKET = 8, // fewer would show noise
};

struct process_extent {
	struct timeline *timeline; // NULL if the process is not wanted
	struct span span;
	uint64_t running;
};

struct timeline_filling {
	const struct selection *selection;
	const struct frame_traits *traits;
	struct span *sampled;
	struct process_extent *extents; // by process index
};

static void widen(struct span *span, int64_t time_ns)
{
	bool empty = span->from_ns == span->until_ns;
	span->from_ns = empty ? time_ns : MIN(span->from_ns, time_ns);
	span->until_ns = empty ? time_ns + 1 : MAX(span->until_ns, time_ns + 1);
}

static struct clrtrace_error *find_leaf(const struct timeline_filling *filling,
					struct replay *replay, const struct sample *sample,
					frame_id *leaf, bool *waits)
{
	location_id location;
	TRY(replay_charged_leaf(replay, sample, &location));
	*leaf = frame_of_location(location);
	*waits = filling->traits[*leaf].waiting;
	return filling->traits[*leaf].named
		       ? NULL
		       : unnamed_sample_waits(filling->selection->trace, replay, sample, waits);
}

static struct clrtrace_error *measure_sample(void *context, struct replay *replay,
					     const struct sample *sample)
{
	struct timeline_filling *filling = context;
	struct process_extent *extent = &filling->extents[sample->thread->process->index];
	frame_id leaf;
	bool waits;
	TRY(find_leaf(filling, replay, sample, &leaf, &waits));
	widen(&extent->span, sample->time_ns);
	widen(&filling->sampled[leaf], sample->time_ns);
	extent->running += !waits;
	return NULL;
}

static struct time_bucket *bucket_at(const struct timeline *timeline, int64_t time_ns)
{
	return &timeline->buckets.items[(time_ns - timeline->start_ns) / timeline->bucket_ns];
}

static struct clrtrace_error *count_sample(void *context, struct replay *replay,
					   const struct sample *sample)
{
	const struct timeline_filling *filling = context;
	const struct timeline *timeline = filling->extents[sample->thread->process->index].timeline;
	if (!timeline)
		return NULL;
	struct time_bucket *bucket = bucket_at(timeline, sample->time_ns);
	frame_id leaf;
	bool waits;
	TRY(find_leaf(filling, replay, sample, &leaf, &waits));
	const struct location *location = frame_location(filling->selection->trace, leaf);
	uint64_t weight = shown_weight(filling->selection->trace, 1, sample->weight);
	bucket->running += !waits;
	if (waits) {
		add_weight(&bucket->waiting, weight);
	} else if (location->area == AREA_JIT) {
		add_weight(&bucket->in_jit, weight);
	} else if (!location->version) {
		add_weight(&bucket->unnamed, weight);
	} else {
		add_weight(&bucket->by_tier[location->version->tier], weight);
	}
	return NULL;
}

static bool is_shown_compilation(const struct selection *selection, const struct version *version)
{
	if (version->load_ns == TIME_UNKNOWN || !tier_is_jitted(version->tier))
		return false;
	return span_holds(selection_window(selection->options, selection->trace->start_ns),
			  version->load_ns);
}

// The least of 1, 2, 5, 10, 20... that is not below `least`.
static int64_t round_width(int64_t least)
{
	for (int64_t power = 1;; power *= 10) {
		if (least <= 2 * power)
			return least <= power ? power : 2 * power;
		if (least <= 5 * power)
			return 5 * power;
	}
}

struct time_grid time_grid_of(const struct trace *trace, struct span span, uint64_t samples,
			      uint64_t at_most)
{
	uint64_t wanted = samples ? samples / SAMPLES_PER_BUCKET : at_most;
	wanted = MAX(BUCKETS_AT_LEAST, MIN(wanted, at_most));
	double interval_ms = trace->counter ? trace->counter->description.interval_ms : 0;
	int64_t two_intervals = (int64_t)(2e6 * MIN(interval_ms, 1e3));
	int64_t length = span.until_ns - span.from_ns;
	struct time_grid grid = {.step_ns = round_width(MAX(length / (int64_t)wanted + 1,
							    MAX(two_intervals, 1000)))};
	int64_t excess = (span.from_ns - trace->start_ns) % grid.step_ns;
	bool can_round = excess > 0 && span.from_ns > trace->start_ns;
	grid.start_ns = span.from_ns - (can_round ? excess : 0);
	grid.count = time_grid_step(grid, span.until_ns - 1) + 1;
	return grid;
}

static struct clrtrace_error *make_buckets(const struct selection *selection,
					   struct process_extent *extent)
{
	const struct trace *trace = selection->trace;
	struct timeline *timeline = extent->timeline;
	vec_each(method, &timeline->process->timed_methods)
		method_each_version(version, *method)
			if (is_shown_compilation(selection, version))
				widen(&extent->span, version->load_ns);
	if (extent->span.from_ns == extent->span.until_ns)
		return NULL;

	struct time_grid grid = time_grid_of(trace, extent->span, extent->running, BUCKETS_AT_MOST);
	timeline->start_ns = grid.start_ns;
	timeline->bucket_ns = grid.step_ns;
	while (timeline->buckets.count < grid.count)
		TRY(vec_push(&timeline->buckets, (struct time_bucket){0}));

	vec_each(method, &timeline->process->timed_methods)
		method_each_version(version, *method)
			if (is_shown_compilation(selection, version))
				bucket_at(timeline, version->load_ns)
					->compilations[version->tier]++;
	return NULL;
}

static struct clrtrace_error *find_iterations(struct timeline *timeline)
{
	const struct marker *start = NULL;
	vec_each(marker, &timeline->process->markers) {
		struct iteration iteration;
		if (iteration_ends_at(marker, &start, &iteration))
			TRY(vec_push(&timeline->iterations, iteration));
	}
	return NULL;
}

struct clrtrace_error *timelines_fill(struct timelines *timelines,
				      const struct selection *selection,
				      const struct frame_traits *traits)
{
	const struct trace *trace = selection->trace;
	AUTO(free)
	struct process_extent *extents = new_array(trace->processes.count, sizeof(*extents));
	timelines->sampled = new_array(frame_count(trace), sizeof(*timelines->sampled));
	TRY_ALLOC(extents && timelines->sampled);
	vec_each(timeline, &timelines->all)
		extents[timeline->process->index].timeline = timeline;
	struct timeline_filling filling = {selection, traits, timelines->sampled, extents};
	TRY(replay_samples(trace, &selection->filter, measure_sample, &filling));
	vec_each(timeline, &timelines->all)
		TRY(make_buckets(selection, &extents[timeline->process->index]));
	TRY(replay_samples(trace, &selection->filter, count_sample, &filling));
	vec_each(timeline, &timelines->all)
		TRY(find_iterations(timeline));
	return NULL;
}

void timelines_deinit(struct timelines *timelines)
{
	vec_each(timeline, &timelines->all) {
		vec_free(&timeline->buckets);
		vec_free(&timeline->iterations);
	}
	vec_free(&timelines->all);
	free(timelines->sampled);
}
