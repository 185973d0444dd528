#include "commands/export/export.h"

#include "profile/rejit_summary.h"
#include "render/names.h"

struct activity_listing {
	const struct span_list *spans; // or NULL for all times
	activity_list *activities;
};

static struct clrtrace_error *add(struct activity_listing *listing, struct export_activity activity)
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

static struct clrtrace_error *add_compilations(struct activity_listing *listing,
					       const struct method *method)
{
	method_each_version(version, method) {
		if (!tier_is_jitted(version->tier) || version->load_ns == TIME_UNKNOWN)
			continue;
		int64_t took_ns = version->jit_ns == TIME_UNKNOWN ? 0 : version->jit_ns;
		TRY(add(listing,
			(struct export_activity){ACTIVITY_COMPILATION, version->load_ns - took_ns,
						 version->load_ns, .version = version}));
	}
	return NULL;
}

static struct clrtrace_error *add_intervals(struct activity_listing *listing,
					    enum activity_kind kind,
					    const tiering_interval_list *intervals)
{
	vec_each(interval, intervals)
		TRY(add(listing, (struct export_activity){kind, interval->start_ns,
							  interval->end_ns, .version = NULL}));
	return NULL;
}

static int compare_activities(const void *first, const void *second)
{
	const struct export_activity *a = first, *b = second;
	ORDER_BY(a->start_ns, b->start_ns);
	ORDER_BY(b->end_ns, a->end_ns);
	ORDER_BY(a->kind, b->kind);
	return a->version ? COMPARE(a->version->location, b->version->location) : 0;
}

static struct clrtrace_error *label(struct pool *strings, struct export_activity *activity)
{
	static const char *const names[] = {
		[ACTIVITY_COMPILATION] = "Compile",
		[ACTIVITY_TIERING_PAUSE] = "Tiering pause",
		[ACTIVITY_BACKGROUND_BATCH] = "Background JIT batch",
		[ACTIVITY_ITERATION] = "Benchmark iteration",
	};
	SCOPED(text_deinit) struct text text = {0};
	if (activity->version) {
		text_add_method(&text, activity->version->method);
		TRY_ALLOC(activity->method = pool_add(strings, text_string(&text)));
		text_cut(&text, 0);
	}
	text_add(&text, names[activity->kind]);
	if (activity->version)
		text_printf(&text, " %s", tier_name(activity->version->tier));
	TRY_ALLOC(activity->name = pool_add(strings, text_string(&text)));
	return text_check(&text);
}

struct clrtrace_error *export_activities(struct sample_export *export,
					 const struct process *process, activity_list *activities)
{
	const struct selection *selection = export->selection;
	const struct span_list *spans = selection->filter.spans;
	struct activity_listing listing = {spans ? &spans[process->index] : NULL, activities};
	SCOPED(rejit_summary_deinit) struct rejit_summary summary = {0};
	TRY(rejit_summary_init(&summary, selection, process));
	vec_each(method, &summary.methods)
		TRY(add_compilations(&listing, *method));
	TRY(add_intervals(&listing, ACTIVITY_TIERING_PAUSE, &summary.pauses));
	TRY(add_intervals(&listing, ACTIVITY_BACKGROUND_BATCH, &summary.batches));
	vec_each(iteration, &selection->processes[process->index].iterations)
		TRY(add(&listing,
			(struct export_activity){ACTIVITY_ITERATION, iteration->span.from_ns,
						 iteration->span.until_ns, .version = NULL}));
	vec_sort(activities, compare_activities);
	vec_each(activity, activities)
		TRY(label(&export->frames.strings, activity));
	return NULL;
}

void json_activity_details(struct json *json, const struct export_activity *activity)
{
	const struct version *version = activity->version;
	if (!version)
		return;
	json_text(json, "method", activity->method);
	json_text(json, "tier", tier_name(version->tier));
	if (reported_size(version))
		json_uint(json, "size", version_size(version));
	if (version->details && version->details->compiler_tid)
		json_uint(json, "thread", version->details->compiler_tid);
}
