#include "commands/export/activity.h"

#include "profile/rejit_summary.h"

struct listing {
	const struct span_list *spans; // or NULL for all times
	activity_list *activities;
};

static struct clrtrace_error *add(struct listing *listing, struct activity activity)
{
	if (activity.start_ns == TIME_UNKNOWN)
		activity.start_ns = activity.end_ns;
	if (activity.start_ns == TIME_UNKNOWN)
		return NULL;
	activity.end_ns = MAX(activity.end_ns, activity.start_ns);
	if (listing->spans) {
		size_t next =
			vec_partition(listing->spans, span, span->until_ns <= activity.start_ns);
		if (next == listing->spans->count ||
		    listing->spans->items[next].from_ns > activity.end_ns)
			return NULL;
	}
	return vec_push(listing->activities, activity);
}

static struct clrtrace_error *add_compilations(struct listing *listing, const struct method *method)
{
	method_each_version(version, method) {
		if (!tier_is_jitted(version->tier) || version->load_ns == TIME_UNKNOWN)
			continue;
		int64_t took_ns = version->jit_ns == TIME_UNKNOWN ? 0 : version->jit_ns;
		TRY(add(listing, (struct activity){ACTIVITY_COMPILATION, version->load_ns - took_ns,
						   version->load_ns, version}));
	}
	return NULL;
}

static struct clrtrace_error *add_intervals(struct listing *listing, enum activity_kind kind,
					    const tiering_interval_list *intervals)
{
	vec_each(interval, intervals)
		TRY(add(listing,
			(struct activity){kind, interval->start_ns, interval->end_ns, NULL}));
	return NULL;
}

static int compare_activities(const void *first, const void *second)
{
	const struct activity *a = first, *b = second;
	ORDER_BY(a->start_ns, b->start_ns);
	ORDER_BY(b->end_ns, a->end_ns);
	ORDER_BY(a->kind, b->kind);
	return a->version ? COMPARE(a->version->location, b->version->location) : 0;
}

struct clrtrace_error *activities_list(const struct selection *selection,
				       const struct process *process, activity_list *activities)
{
	const struct span_list *spans = selection->filter.spans;
	struct listing listing = {spans ? &spans[process->index] : NULL, activities};
	activities->count = 0;
	SCOPED(rejit_summary_deinit) struct rejit_summary summary = {0};
	TRY(rejit_summary_init(&summary, selection, process));
	vec_each(method, &summary.methods)
		TRY(add_compilations(&listing, *method));
	TRY(add_intervals(&listing, ACTIVITY_TIERING_PAUSE, &summary.pauses));
	TRY(add_intervals(&listing, ACTIVITY_BACKGROUND_BATCH, &summary.batches));
	vec_each(iteration, &selection->processes[process->index].iterations)
		TRY(add(&listing, (struct activity){ACTIVITY_ITERATION, iteration->span.from_ns,
						    iteration->span.until_ns, NULL}));
	vec_sort(activities, compare_activities);
	return NULL;
}

const char *activity_name(enum activity_kind kind)
{
	static const char *const names[] = {
		[ACTIVITY_COMPILATION] = "Compile",
		[ACTIVITY_TIERING_PAUSE] = "Tiering pause",
		[ACTIVITY_BACKGROUND_BATCH] = "Background JIT batch",
		[ACTIVITY_ITERATION] = "Benchmark iteration",
	};
	return names[kind];
}
