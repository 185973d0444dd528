// The data of a diff's page, which data.d.ts describes.
#include "commands/diff/flame.h"
#include "render/frame_names.h"
#include "render/html/shell.h"
#include "render/names.h"

#include <math.h>

// Of all cases together.
enum {
	DIFF_METHODS = HTML_METHODS / 2, // one takes more of the page than one of a report
	LISTED_INSTRUCTIONS = 40000,
};

enum {
	LEAST_METHODS = 3, // of a case
	LEAST_NODES = 16,
	CHANGED_CASE_PARTS = 8, // of the room, where an unchanged case has one
};

struct diff_writer {
	struct json json;
	struct text text;
	size_t methods, nodes, instructions; // the room of the case
};

static bool shows_weights(const struct diff *diff)
{
	return diff_shows_weights(diff) && diff->sides[SIDE_BASE].weight_unit &&
	       diff->sides[SIDE_COMPARE].weight_unit;
}

static void write_change(struct json *json, const struct change *change)
{
	json_text(json, "verdict", diff_verdict_name(change->verdict));
	json_text(json, "reason", change->reason);
	json_double(json, "ratio", isinf(change->ratio) ? 1e9 : change->ratio);
	json_text(json, "change", ratio_as_change(change->ratio).text);
	if (change->scaled)
		json_text(json, "raw", ratio_as_change(change->raw_ratio).text);
	json_text(json, "interval", change_interval(change).text);
	json_double(json, "pValue", change->p_value);
	if (change->runs_needed)
		json_uint(json, "runsNeeded", change->runs_needed);
}

// What the sides are compared in: the time for an operation, a weight, or samples.
static double amount(const struct diff *diff, double ns_per_op, double weight, double samples)
{
	return diff->per_operation ? ns_per_op : shows_weights(diff) ? weight : samples;
}

static double amount_of(const struct diff *diff, enum side side, struct cost cost)
{
	return amount(diff, cost.ns_per_op, cost.share * diff->sides[side].weight, cost.self);
}

static void write_costs(struct json *json, const struct diff *diff, const struct cost sides[SIDES],
			const struct change *change)
{
	write_change(json, change);
	json_begin_list(json, "sides");
	each_side(side) {
		json_begin_object(json, NULL);
		json_double(json, "cost", amount_of(diff, side, sides[side]));
		json_end_object(json);
	}
	json_end_list(json);
}

static void write_side(struct json *json, const struct diff *diff, enum side which,
		       double sample_cost)
{
	const struct diff_side *side = &diff->sides[which];
	json_begin_object(json, NULL);
	json_begin_list(json, "paths");
	for (size_t i = 0; i < side->runs.count; i++)
		json_text(json, NULL, side->runs.items[i]->path);
	json_end_list(json);
	if (side->runs.items[0]->benchmark_name) {
		SCOPED(text_deinit) struct text label = {0};
		text_add_case(&label, run_case(side->runs.items[0]));
		html_take_text(json, "benchmark", &label);
	}
	json_text(json, "runtime", side->runs.items[0]->runtime_version);
	json_text(json, "unit",
		  diff->per_operation	? "ns"
		  : shows_weights(diff) ? side->weight_unit
					: NULL);
	json_double(json, "cpuNsPerOp", side->cpu_ns_per_op);
	json_double(json, "sampleCost", sample_cost);
	json_double(json, "samples", side->samples);
	json_double(json, "nsPerOp", side->ns_per_op);
	json_tier_counts(json, "byTier", side->by_tier);
	json_end_object(json);
}

static void write_method_side(struct json *json, const struct diff *diff, enum side which,
			      const struct method_side *side)
{
	if (!side->code) {
		json_unknown(json, NULL);
		return;
	}
	json_begin_object(json, NULL);
	json_double(json, "self", side->self);
	json_double(json, "cost", amount(diff, side->ns_per_op, side->weight, side->self));
	if (side->inclusive.self > side->self)
		json_double(json, "inclusive", amount_of(diff, which, side->inclusive));
	json_uint_if(json, "size", side->code->size, side->code->size);
	json_tiers(json, "sequence", side->code->sequence, side->code->steps);
	json_tier_counts(json, "byTier", side->by_tier);
	json_end_object(json);
}

// Code that is the same has no diff of its listings, so its rows are those of the two bodies.
static size_t listing_rows(const struct method_diff *method)
{
	if (method->listing.items || method->code == CODE_UNKNOWN || method->code == CODE_CHANGED)
		return method->listing.count;
	return MIN(method->sides[SIDE_BASE].body->listing.count,
		   method->sides[SIDE_COMPARE].body->listing.count);
}

static void write_instruction(struct json *json, const struct listed_instruction *instruction)
{
	if (!instruction) {
		json_unknown(json, NULL);
		return;
	}
	json_begin_list(json, NULL);
	json_text(json, NULL, label_name(instruction->cold, instruction->offset).text);
	json_text(json, NULL, instruction->text);
	json_double(json, NULL, instruction->self);
	if (instruction->callee.shown) {
		json_text(json, NULL, instruction->callee.shown);
		json_uint(json, NULL,
			  instruction->callee.observed + (uint64_t)instruction->callee.others);
	}
	json_end_list(json);
}

static void write_listing(struct diff_writer *writer, const struct method_diff *method)
{
	struct json *json = &writer->json;
	const struct run_body *base = method->sides[SIDE_BASE].body;
	const struct run_body *compare = method->sides[SIDE_COMPARE].body;
	size_t count = listing_rows(method);
	if (!count)
		return;
	json_begin_object(json, "listing");
	json_tiers(json, "tiers", (enum tier[]){base->tier, compare->tier}, SIDES);
	json_bool(json, "mean", method->listing.items);
	if (SIDES * count <= writer->instructions) {
		writer->instructions -= SIDES * count;
		json_begin_list(json, "rows");
		for (size_t i = 0; i < count; i++) {
			struct listing_row row =
				method->listing.items
					? method->listing.items[i]
					: (struct listing_row){&base->listing.items[i],
							       &compare->listing.items[i]};
			json_begin_list(json, NULL);
			write_instruction(json, row.base);
			write_instruction(json, row.compare);
			json_end_list(json);
		}
		json_end_list(json);
	}
	json_end_object(json);
}

static void write_method(struct diff_writer *writer, const struct diff *diff,
			 const struct method_diff *method)
{
	struct json *json = &writer->json;
	json_begin_object(json, NULL);
	text_add_run_method(&writer->text, method->method);
	html_take_text(json, "name", &writer->text);
	json_text(json, "module", method->method->module);
	write_change(json, &method->change);
	if (method->group)
		json_int(json, "group", method->group - diff->groups.items);
	json_text(json, "code", code_change_name(method->code));
	json_bool(json, "tiersChanged", method->sequence_changed || method->tiers_changed);
	text_add_code_changes(&writer->text, method);
	html_take_text(json, "alsoChanged", &writer->text);
	json_begin_list(json, "sides");
	each_side(side)
		write_method_side(json, diff, side, &method->sides[side]);
	json_end_list(json);
	write_listing(writer, method);
	json_end_object(json);
}

static void write_areas(struct json *json, const struct diff *diff)
{
	json_begin_list(json, "areas");
	vec_each(area, &diff->areas) {
		json_begin_object(json, NULL);
		json_text(json, "title", diff_area_title(area->area));
		write_costs(json, diff, area->sides, &area->change);
		json_end_object(json);
	}
	json_end_list(json);
}

static void write_groups(struct diff_writer *writer, const struct diff *diff)
{
	struct json *json = &writer->json;
	json_begin_list(json, "groups");
	vec_each(group, &diff->groups) {
		json_begin_object(json, NULL);
		json_text(json, "cause", group->cause);
		json_begin_list(json, "members");
		vec_each(member, &group->members) {
			text_add_run_method(&writer->text, *member);
			html_take_text(json, NULL, &writer->text);
		}
		json_end_list(json);
		write_costs(json, diff, group->sides, &group->change);
		json_end_object(json);
	}
	json_end_list(json);
}

static void add_frame_name(struct text *text, const struct diff_frame *frame)
{
	if (frame->name.method)
		text_add_readable_name(text, &frame->name, NULL);
	else if (frame->reason != RESOLVED)
		text_add_unresolved_frame(
			text, frame->module ? &(struct module){.name = frame->module} : NULL,
			frame->reason, frame->area);
	else if (frame->module && frame->module[0] == '[')
		text_add(text, frame->module);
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

static struct clrtrace_error *write_comparison(struct diff_writer *writer, const struct diff *diff,
					       struct diff_flame *flame)
{
	struct json *json = &writer->json;
	TRY(diff_flame_finish(flame, diff, writer->nodes));
	json_begin_object(json, "diff");
	json_text(json, "verdict", diff_verdict_name(diff->verdict));
	text_add_diff_headline(&writer->text, diff);
	html_take_text(json, "headline", &writer->text);
	json_double(json, "threshold", diff->threshold);
	json_bool(json, "perOperation", diff->per_operation);
	json_text(json, "scale", ratio_as_change(diff->scale).text);
	json_begin_object(json, "whole");
	write_change(json, &diff->whole);
	json_end_object(json);
	json_begin_object(json, "cpu");
	write_change(json, &diff->cpu);
	json_end_object(json);
	const struct change *judged = diff_judged_whole(diff);
	json_bool(json, "withinNoise", judged->low <= 1 && 1 <= judged->high);
	json_diff_notes(json, diff);
	json_begin_list(json, "sides");
	each_side(side)
		write_side(json, diff, side, flame->sample_costs[side]);
	json_end_list(json);
	write_areas(json, diff);
	write_groups(writer, diff);
	json_bool(json, "byModule", flame->by_module);
	write_frames(json, diff, flame, &writer->text);
	html_flame(json, "flame", &flame->tree);
	json_uint(json, "methodCount", diff->methods.count);
	json_begin_list(json, "methods");
	for (size_t i = 0; i < MIN(diff->methods.count, writer->methods); i++)
		write_method(writer, diff, &diff->methods.items[i]);
	json_end_list(json);
	json_end_object(json);
	return NULL;
}

static size_t parts_of(const struct diff *diff)
{
	return !diff ? 0 : diff->verdict == DIFF_UNCHANGED ? 1 : CHANGED_CASE_PARTS;
}

void write_diff_html(struct out *out, const struct shown_diff *cases, size_t count, size_t top)
{
	struct diff_writer writer = {.json = html_begin(out, "diff")};
	size_t parts = 0;
	for (size_t i = 0; i < count; i++)
		parts += parts_of(cases[i].diff);
	json_begin_list(&writer.json, "cases");
	for (const struct shown_diff *shown = cases; shown < cases + count; shown++) {
		json_begin_object(&writer.json, NULL);
		json_text(&writer.json, "label", shown->label);
		json_text(&writer.json, "remark", shown->remark);
		if (shown->diff) {
			size_t own = parts_of(shown->diff);
			writer.methods = MIN(top, MAX(DIFF_METHODS * own / parts, LEAST_METHODS));
			writer.nodes = MAX(HTML_NODES * own / parts, LEAST_NODES);
			writer.instructions = LISTED_INSTRUCTIONS * own / parts;
			SCOPED(diff_flame_deinit) struct diff_flame flat = {0};
			out_fail(out, write_comparison(&writer, shown->diff,
						       shown->flame ? shown->flame : &flat));
		}
		json_end_object(&writer.json);
	}
	json_end_list(&writer.json);
	html_end(&writer.json);
	text_deinit(&writer.text);
}
