// The data of a diff's page.
#include "commands/diff/diff.h"
#include "commands/diff/flame.h"
#include "render/frame_names.h"
#include "render/html/shell.h"
#include "render/names.h"

#include <math.h>

// A method of a diff takes more of the page than one of a report.
enum {
	DIFF_METHODS = HTML_METHODS / 2
};

static void write_change(struct json *json, const struct change *change)
{
	json_text(json, "verdict", diff_verdict_name(change->verdict));
	json_text(json, "reason", change->reason);
	json_double(json, "ratio", isinf(change->ratio) ? 1e9 : change->ratio);
	json_text(json, "change", ratio_as_change(change->ratio).text);
	json_text(json, "interval", change_interval(change).text);
	json_double(json, "pValue", change->p_value);
}

static void write_side(struct json *json, const struct diff_side *side, double sample_cost)
{
	json_begin_object(json, NULL);
	json_begin_list(json, "paths");
	for (size_t i = 0; i < side->runs.count; i++)
		json_text(json, NULL, side->runs.items[i]->path);
	json_end_list(json);
	json_text(json, "runtime", side->runs.items[0]->runtime_version);
	json_double(json, "sampleCost", sample_cost);
	json_double(json, "samples", side->samples);
	json_double(json, "nsPerOp", side->ns_per_op);
	json_tier_counts(json, "byTier", side->by_tier);
	json_end_object(json);
}

static void write_method_side(struct json *json, const struct method_side *side)
{
	if (!side->code) {
		json_unknown(json, NULL);
		return;
	}
	json_begin_object(json, NULL);
	json_double(json, "self", side->self);
	json_double(json, "nsPerOp", side->ns_per_op);
	json_uint_if(json, "size", side->code->size, side->code->size);
	json_tiers(json, "sequence", side->code->sequence, side->code->steps);
	json_tier_counts(json, "byTier", side->by_tier);
	json_end_object(json);
}

static void write_method(struct json *json, const struct method_diff *method, struct text *text)
{
	json_begin_object(json, NULL);
	text_add_run_method(text, method->method);
	html_take_text(json, "name", text);
	json_text(json, "module", method->method->module);
	write_change(json, &method->change);
	json_bool(json, "scaled", method->scaled);
	text_add_code_changes(text, method);
	html_take_text(json, "alsoChanged", text);
	json_begin_list(json, "sides");
	each_side(side)
		write_method_side(json, &method->sides[side]);
	json_end_list(json);
	json_end_object(json);
}

static void add_frame_name(struct text *text, const struct diff_frame *frame)
{
	if (frame->name.method)
		text_add_readable_name(text, &frame->name, NULL);
	else if (frame->reason != RESOLVED)
		text_add_unresolved_frame(
			text, frame->module ? &(struct module){.name = frame->module} : NULL,
			frame->reason, frame->area);
	else
		text_printf(text, "[%s]", frame->module ? frame->module : "no module");
}

static void write_frames(struct json *json, const struct diff *diff, const struct diff_flame *flame,
			 struct text *text)
{
	json_begin_list(json, "frames");
	for (frame_id id = 0; id < FRAME_MARKS + flame->frames.count; id++) {
		const struct diff_frame *frame =
			id < FRAME_MARKS ? NULL : &flame->frames.items[id - FRAME_MARKS];
		if (frame && !frame->in_tree)
			continue;
		json_begin_list(json, NULL);
		json_uint(json, NULL, id);
		if (frame)
			add_frame_name(text, frame);
		else
			text_add(text, mark_label(id));
		html_take_text(json, NULL, text);
		json_int(json, NULL,
			 frame && frame->method ? frame->method - diff->methods.items : -1);
		json_end_list(json);
	}
	json_end_list(json);
}

void write_diff_html(struct out *out, const struct diff *diff, const struct diff_flame *flame,
		     size_t top)
{
	SCOPED(text_deinit) struct text text = {0};
	struct json json = html_begin(out, "diff");
	json_text(&json, "verdict", diff_verdict_name(diff->verdict));
	json_double(&json, "threshold", diff->threshold);
	json_bool(&json, "perOperation", diff->per_operation);
	json_text(&json, "scale", ratio_as_change(diff->scale).text);
	json_begin_object(&json, "whole");
	write_change(&json, &diff->whole);
	json_end_object(&json);
	json_diff_notes(&json, diff);
	json_begin_list(&json, "sides");
	each_side(side)
		write_side(&json, &diff->sides[side], flame->sample_costs[side]);
	json_end_list(&json);
	json_bool(&json, "byModule", flame->by_module);
	write_frames(&json, diff, flame, &text);
	html_flame(&json, "flame", &flame->tree);
	json_uint(&json, "methodCount", diff->methods.count);
	json_begin_list(&json, "methods");
	for (size_t i = 0; i < MIN(diff->methods.count, MIN(top, DIFF_METHODS)); i++)
		write_method(&json, &diff->methods.items[i], &text);
	json_end_list(&json);
	html_end(&json);
}
