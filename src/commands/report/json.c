// clrtrace.report/1.
#include "commands/report/output.h"
#include "render/frame_names.h"
#include "render/trace_json.h"

// A tree of callers or callees can hold no other marks.
static const char *const mark_kinds[FRAME_MARKS] = {
	[FRAME_CUT] = "stack_cut", [FRAME_MERGED] = "merged", [FRAME_MISSING] = "missing_frame"};

static void json_node(struct json *json, const struct trace *trace, const struct pruned_node *node)
{
	const struct location *location = frame_location(trace, node->frame);
	const struct method *method = frame_method(trace, node->frame);
	SCOPED(text_deinit) struct text label = {0};
	if (!method)
		text_add_frame(&label, trace, node->frame);
	out_fail(json->out, text_check(&label));
	json_begin_object(json, NULL);
	json_uint(json, "depth", node->depth);
	json_text(json, "kind",
		  method     ? "method"
		  : location ? "unresolved"
			     : mark_kinds[node->frame]);
	json_text(json, "name", method ? method->full_name : text_string(&label));
	json_text(json, "signature", method ? method->name.signature : NULL);
	json_text(json, "type_arguments", method ? method->type_arguments : NULL);
	json_text(json, "module", location && location->module ? location->module->name : NULL);
	json_uint(json, "samples", node->samples);
	json_weight(json, "weight", trace, node_weight(node));
	json_end_object(json);
}

static void json_method_calls(struct json *json, const struct trace *trace,
			      const struct method_calls *item)
{
	json_begin_object(json, NULL);
	json_method_identity(json, item->row->method);
	json_uint(json, "self", item->row->self.samples);
	json_uint(json, "inclusive", item->row->inclusive);
	json_weight(json, "self_weight", trace, item->row->self.weight);
	json_weight(json, "inclusive_weight", trace, item->row->inclusive_weight);
	json_uint(json, "min_samples", shown_weight_unit(trace) ? 1 : item->tree.min_weight);
	json_weight(json, "min_weight", trace, item->tree.min_weight);
	json_begin_list(json, "tree");
	vec_each(node, &item->tree.nodes)
		if (node->depth)
			json_node(json, trace, node);
	json_end_list(json);
	json_end_object(json);
}

static void json_calls(struct json *json, const struct calls *calls,
		       const struct process_profile *profile)
{
	for (enum call_direction direction = 0; direction < DIRECTION_COUNT; direction++) {
		if (!calls->query->patterns[direction])
			continue;
		json_begin_list(json, direction_name(direction));
		vec_each(item, &calls->methods[direction])
			if (item->process == profile->process)
				json_method_calls(json, calls->trace, item);
		json_end_list(json);
	}
}

void write_report_json(struct out *out, const struct analysis *analysis, size_t top,
		       const struct calls *calls)
{
	struct json json = json_begin_analysis(out, "clrtrace.report/1", analysis);
	vec_each(profile, &analysis->profile.processes) {
		json_begin_process(&json, analysis, profile);
		if (calls)
			json_calls(&json, calls, profile);
		json_begin_list(&json, "methods");
		for (size_t i = 0; i < MIN(top, profile->methods.count) && !out->error; i++)
			json_method(&json, analysis, profile, &profile->methods.items[i]);
		json_end_list(&json);
		json_end_object(&json);
	}
	json_end_analysis(&json);
}
