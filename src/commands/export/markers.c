#include "commands/export/markers.h"

#include "commands/export/activity.h"
#include "render/names.h"

static struct clrtrace_error *label(struct pool *strings, const struct activity *activity,
				    struct labelled_activity *labelled)
{
	const struct version *version = activity->version;
	*labelled = (struct labelled_activity){
		.start_ns = activity->start_ns, .end_ns = activity->end_ns, .version = version};
	SCOPED(text_deinit) struct text text = {0};
	if (version) {
		text_add_method(&text, version->method);
		labelled->method = pool_add(strings, text_string(&text));
		TRY_ALLOC(labelled->method);
		text_cut(&text, 0);
	}
	text_add(&text, activity_name(activity->kind));
	if (version)
		text_printf(&text, " %s", tier_name(version->tier));
	labelled->name = pool_add(strings, text_string(&text));
	TRY_ALLOC(labelled->name);
	return text_check(&text);
}

struct clrtrace_error *export_activities(struct sample_export *export,
					 const struct process *process,
					 labelled_activity_list *labelled)
{
	AUTO_VEC activity_list activities = {0};
	TRY(activities_list(export->selection, process, &activities));
	vec_each(activity, &activities) {
		struct labelled_activity item;
		TRY(label(&export->frames.strings, activity, &item));
		TRY(vec_push(labelled, item));
	}
	return NULL;
}

void json_activity_details(struct json *json, const struct labelled_activity *activity)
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
