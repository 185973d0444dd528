#include "commands/diff/diff.h"
#include "render/listing_diff.h"
#include "render/trace_json.h"

static const char *const side_keys[SIDES] = {"base", "compare"};

static void json_change(struct json *json, const struct change *change)
{
	json_text(json, "verdict", diff_verdict_name(change->verdict));
	json_double(json, "ratio", change->ratio);
	json_double(json, "raw_ratio", change->raw_ratio);
	json_double(json, "ratio_low", change->low);
	json_double(json, "ratio_high", change->high);
	json_double(json, "p_value", change->p_value);
	json_text(json, "reason", change->reason);
	json_uint_if(json, "runs_needed", change->runs_needed, change->runs_needed);
}

static void json_cost(struct json *json, const char *key, const struct cost *cost)
{
	json_begin_object(json, key);
	json_double(json, "self", cost->self);
	json_double(json, "share", cost->share);
	json_double(json, "ns_per_op", cost->ns_per_op);
	json_end_object(json);
}

// The members that an area and a group share with a method.
static void json_part(struct json *json, const struct change *change,
		      const struct cost sides[SIDES])
{
	json_change(json, change);
	json_bool(json, "scaled", change->scaled);
	each_side(side)
		json_cost(json, side_keys[side], &sides[side]);
}

static void json_identity(struct json *json, const struct run_method *method)
{
	json_text(json, "name", method->full_name);
	json_text(json, "signature", method->name.signature);
	json_text(json, "module", method->module);
}

static void json_areas(struct json *json, const struct diff *diff)
{
	json_begin_list(json, "areas");
	vec_each(area, &diff->areas) {
		json_begin_object(json, NULL);
		json_text(json, "name", diff_area_name(area->area));
		json_part(json, &area->change, area->sides);
		json_end_object(json);
	}
	json_end_list(json);
}

static void json_groups(struct json *json, const struct diff *diff)
{
	json_begin_list(json, "groups");
	vec_each(group, &diff->groups) {
		json_begin_object(json, NULL);
		json_text(json, "cause", group->cause);
		json_part(json, &group->change, group->sides);
		json_begin_list(json, "members");
		vec_each(member, &group->members) {
			json_begin_object(json, NULL);
			json_identity(json, *member);
			json_end_object(json);
		}
		json_end_list(json);
		json_end_object(json);
	}
	json_end_list(json);
}

static void json_compared_body(struct json *json, const struct run_body *body)
{
	json_text(json, "code_tier", body ? tier_name(body->tier) : NULL);
	if (!body || !body->fingerprint.loop.instructions) {
		json_unknown(json, "hot_loop");
		return;
	}
	const struct hot_loop *loop = &body->fingerprint.loop;
	json_begin_object(json, "hot_loop");
	json_uint(json, "offset", loop->offset);
	json_uint(json, "size", loop->size);
	json_hex(json, "address", loop->address, 0);
	json_uint(json, "crosses_32", loop_crossings(loop, 32));
	json_uint(json, "crosses_64", loop_crossings(loop, 64));
	json_end_object(json);
}

static void json_method_side(struct json *json, const struct diff *diff,
			     const struct method_diff *method, enum side which)
{
	const struct method_side *side = &method->sides[which];
	const struct run_code *code = side->code;
	json_begin_object(json, side_keys[which]);
	json_double(json, "self", side->self);
	json_double(json, "self_weight",
		    diff->sides[which].weight_unit ? side->weight : (double)NAN);
	json_double(json, "share", side->share);
	json_double(json, "ns_per_op", side->ns_per_op);
	json_double(json, "inclusive", side->inclusive.self);
	json_double(json, "inclusive_share", side->inclusive.share);
	json_double(json, "inclusive_ns_per_op", side->inclusive.ns_per_op);
	if (code)
		json_tiers(json, "sequence", code->sequence, code->steps);
	else
		json_unknown(json, "sequence");
	json_uint_if(json, "size", code && code->size, code ? code->size : 0);
	json_tier_counts(json, "by_tier", side->by_tier);
	json_compared_body(json, side->body);
	const struct run_code *other = method->sides[!which].code;
	if (code && other && code->inlinees && other->inlinees) {
		json_texts(json, "only_inlined_here", method->inlined_only[which].items,
			   method->inlined_only[which].count);
		json_begin_list(json, "not_inlined");
		vec_each(refusal, &method->refused[which])
			json_refusal(json, refusal->name, refusal->reason);
		json_end_list(json);
	} else {
		json_unknown(json, "only_inlined_here");
	}
	json_end_object(json);
}

static void json_what_changed(struct json *json, const struct method_diff *method)
{
	const struct {
		bool happened;
		const char *name;
	} changes[] = {
		{method_appeared(method), "appeared"},
		{method_vanished(method), "vanished"},
		{method->sequence_changed, "sequence"},
		{method->tiers_changed, "tiers"},
		{method->size_changed, "size"},
		{method->inlined_only[SIDE_BASE].count || method->inlined_only[SIDE_COMPARE].count,
		 "inlining"},
	};
	json_begin_list(json, "changes");
	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		if (changes[i].happened)
			json_text(json, NULL, changes[i].name);
	}
	json_end_list(json);
}

static void json_method_diff(struct json *json, const struct diff *diff,
			     const struct method_diff *method)
{
	json_begin_object(json, NULL);
	json_identity(json, method->method);
	json_change(json, &method->change);
	json_bool(json, "scaled", method->change.scaled);
	json_uint_if(json, "group", method->group,
		     method->group ? (uint64_t)(method->group - diff->groups.items) : 0);
	json_what_changed(json, method);
	json_text(json, "code", code_change_name(method->code));
	each_side(side)
		json_method_side(json, diff, method, side);
	if (diff->listings)
		json_listing_diff(json, &method->listing, true);
	json_end_object(json);
}

static void json_side(struct json *json, const struct diff *diff, enum side which)
{
	const struct diff_side *side = &diff->sides[which];
	json_begin_object(json, side_keys[which]);
	json_begin_list(json, "traces");
	for (size_t i = 0; i < side->runs.count; i++)
		json_text(json, NULL, side->runs.items[i]->path);
	json_end_list(json);
	json_text(json, "benchmark", side->runs.items[0]->benchmark_name);
	json_text(json, "job", side->runs.items[0]->benchmark_job);
	json_uint(json, "replicates", side->runs.count);
	json_double(json, "samples", side->samples);
	json_text(json, "counter", side->runs.items[0]->counter);
	json_text(json, "weight_unit", side->weight_unit);
	json_double(json, "weight", side->weight_unit ? side->weight : (double)NAN);
	json_double(json, "period", side->weight_unit ? side->weight / side->samples : (double)NAN);
	json_double(json, "ns_per_op", side->ns_per_op);
	json_double(json, "cpu_ns_per_op", side->cpu_ns_per_op);
	json_tier_counts(json, "by_tier", side->by_tier);
	json_end_object(json);
}

void json_diff_notes(struct json *json, const struct diff *diff)
{
	json_begin_list(json, "notes");
	vec_each(note, &diff->notes) {
		json_begin_object(json, NULL);
		json_text(json, "code", note->code);
		json_text(json, "message", note->message);
		json_end_object(json);
	}
	json_end_list(json);
}

static void json_whole_run(struct json *json, const struct diff *diff)
{
	json_begin_object(json, "run");
	json_change(json, &diff->whole);
	if (isnan(diff->cpu.ratio)) {
		json_unknown(json, "cpu");
	} else {
		json_begin_object(json, "cpu");
		json_change(json, &diff->cpu);
		json_end_object(json);
	}
	each_side(side)
		json_side(json, diff, side);
	json_end_object(json);
}

void json_diff_members(struct json *json, const struct diff *diff, size_t top)
{
	SCOPED(text_deinit) struct text headline = {0};
	text_add_diff_headline(&headline, diff);
	out_fail(json->out, text_check(&headline));
	json_text(json, "verdict", diff_verdict_name(diff->verdict));
	json_text(json, "headline", text_string(&headline));
	json_uint_if(json, "runs_needed", diff->runs_needed, diff->runs_needed);
	json_double(json, "threshold", diff->threshold);
	json_text(json, "unit", diff->per_operation ? "ns_per_op" : "samples");
	json_text(json, "replicate", "run");
	json_text(json, "test", diff->few_runs ? "counting_noise" : "welch");
	json_double(json, "scale", diff->scale);
	json_whole_run(json, diff);
	json_diff_notes(json, diff);
	json_areas(json, diff);
	json_groups(json, diff);
	json_begin_list(json, "methods");
	for (size_t i = 0; i < MIN(top, diff->methods.count); i++)
		json_method_diff(json, diff, &diff->methods.items[i]);
	json_end_list(json);
}

void write_diff_json(struct out *out, const struct diff *diff, size_t top)
{
	struct json json = json_begin_document(out, "clrtrace.diff/1", 2);
	json_diff_members(&json, diff, top);
	json_end_object(&json);
}
