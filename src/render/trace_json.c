#include "render/trace_json.h"

#include "profile/benchmark.h"
#include "profile/inlining_tree.h"
#include "profile/sampled_code.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

// Lines break down to a process's lists, so each method is one line.
enum {
	LINE_DEPTH = 4
};

static void json_date(struct json *json, const char *key, int64_t unix_ms)
{
	time_t seconds = (time_t)(unix_ms / 1000);
	struct tm parts;
	char date[40], text[48];
	bool known = unix_ms >= 0 && gmtime_r(&seconds, &parts) && parts.tm_year < 10000 - 1900 &&
		     strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%S", &parts);
	if (known)
		snprintf(text, sizeof(text), "%s.%03dZ", date, (int)(unix_ms % 1000));
	json_text(json, key, known ? text : NULL);
}

static void json_counters(struct json *json, const struct trace *trace)
{
	const struct counter *shown = trace->counter;
	const struct counter_fact *about = shown ? &shown->description : &(struct counter_fact){0};
	json_text(json, "sample_source", shown ? sampler_name(shown->sampler) : NULL);
	json_double(json, "sample_interval_ms",
		    about->interval_ms > 0 ? about->interval_ms : (double)NAN);
	json_text(json, "weight_unit", about->weight_unit);
	json_text(json, "counter", about->name);
	json_uint_if(json, "counter_interval", about->interval, about->interval);
	json_uint_if(json, "idle_samples", shown && shown->sampler != SAMPLER_EVENTPIPE,
		     shown ? shown->idle_samples : 0);
	json_begin_list(json, "counters");
	vec_each(counter, &trace->counters) {
		if (!counter->samples && !counter->idle_samples)
			continue;
		json_begin_object(json, NULL);
		json_text(json, "name", counter->description.name);
		json_text(json, "sample_source", sampler_name(counter->sampler));
		json_uint(json, "samples", counter->samples);
		json_end_object(json);
	}
	json_end_list(json);
}

void json_trace(struct json *json, const struct trace *trace)
{
	json_begin_object(json, "trace");
	json_text(json, "path", trace->path);
	json_text(json, "format", trace->format->name);
	json_uint_if(json, "format_version", trace->format_version, trace->format_version);
	json_uint_if(json, "pointer_size", trace->pointer_size, trace->pointer_size);
	json_date(json, "start_time", trace->start_unix_ms);
	json_time(json, "duration_ms", trace, trace->end_ns);
	json_uint(json, "events", trace->event_counts.total);
	json_uint(json, "events_lost", trace_events_lost(trace));
	json_bool(json, "complete", trace_is_complete(trace));
	json_counters(json, trace);
	json_begin_object(json, "losses");
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (trace->losses[kind].count)
			json_uint(json, loss_kinds[kind].key, trace->losses[kind].count);
	}
	json_end_object(json);
	json_end_object(json);
}

void json_finding(struct json *json, const struct finding *finding)
{
	json_begin_object(json, NULL);
	json_text(json, "code", finding->code);
	json_text(json, "severity", severity_name(finding->severity));
	json_uint_if(json, "pid", finding->pid != PID_UNKNOWN, finding->pid);
	json_text(json, "message", finding->message);
	json_text(json, "remedy", finding->remedy);
	json_end_object(json);
}

void json_findings(struct json *json, const struct finding *findings, size_t count)
{
	json_begin_list(json, "findings");
	for (size_t i = 0; i < count; i++)
		json_finding(json, &findings[i]);
	json_end_list(json);
}

void json_method_identity(struct json *json, const struct method *method)
{
	json_text(json, "name", method->full_name);
	json_text(json, "namespace", method->name.type);
	json_text(json, "method", method->name.method);
	json_text(json, "signature", method->name.signature);
	json_text(json, "type_arguments", method->type_arguments);
	json_text(json, "module", method->module ? method->module->name : NULL);
	json_hex_if(json, "token", method->token, method->token, 8);
}

void json_sequence(struct json *json, const struct method *method)
{
	json_begin_list(json, "sequence");
	method_each_version(version, method)
		json_text(json, NULL, tier_name(version->tier));
	json_end_list(json);
}

void json_version_identity(struct json *json, const struct trace *trace,
			   const struct version *version)
{
	json_text(json, "tier", tier_name(version->tier));
	json_hex_if(json, "address", reported_address(version), version->address, 0);
	json_uint_if(json, "size", reported_size(version), version_size(version));
	if (version->cold_size) {
		json_hex(json, "cold_address", version->cold_address, 0);
		json_uint(json, "cold_size", version->cold_size);
	}
	json_uint_if(json, "rejit_id", version->rejit_id != REJIT_ID_UNKNOWN, version->rejit_id);
	json_time(json, "load_ms", trace, version->load_ns);
	json_time(json, "unload_ms", trace, version->unload_ns);
	json_ms(json, "jit_ms", version->jit_ns);
	json_text(json, "source", evidence_name(version->evidence));
}

void json_refusal(struct json *json, const char *name, const char *reason)
{
	json_begin_object(json, NULL);
	json_text(json, "name", name);
	json_text(json, "reason", reason);
	json_end_object(json);
}

static void json_inlined(struct json *json, const struct process *process,
			 const struct version *version)
{
	if (!version_inlinings_known(process, version)) {
		json_unknown(json, "inlined");
		return;
	}
	SCOPED(text_deinit) struct text name = {0};
	json_begin_list(json, "inlined");
	for (size_t i = 0; version->details && i < version->details->inlining_count; i++) {
		if (version->details->inlinings[i].refusal)
			continue;
		text_cut(&name, 0);
		text_add_full_name(&name, &version->details->inlinings[i].inlinee);
		json_text(json, NULL, text_string(&name));
	}
	json_end_list(json);
	AUTO_VEC inlining_tree tree = {0};
	out_fail(json->out, inlining_tree_fill(&tree, version));
	json_begin_list(json, "not_inlined");
	vec_each(node, &tree) {
		if (!node->inlining->refusal)
			continue;
		text_cut(&name, 0);
		text_add_full_name(&name, &node->inlining->inlinee);
		json_refusal(json, text_string(&name), node->inlining->refusal);
	}
	json_end_list(json);
	out_fail(json->out, text_check(&name));
}

static void json_tracing(struct json *json, const struct analysis *analysis,
			 const struct version *version)
{
	const struct sample_tally *all = analysis->profile.tracing;
	if (!all || !all[version->location].samples)
		return;
	json_uint(json, "tracing", all[version->location].samples);
	json_uint_if(json, "tracing_weight", trace_weight_unit(analysis->trace),
		     all[version->location].weight);
}

static void json_fingerprint(struct json *json, const struct sampled_code *code)
{
	if (!code)
		return;
	const struct code_fingerprint *fingerprint = &code->fingerprint;
	const struct hot_loop *loop = &fingerprint->loop;
	json_begin_object(json, "fingerprint");
	json_uint(json, "scheme", fingerprint->scheme);
	json_hex(json, "code", fingerprint->code, 16);
	json_hex(json, "shape", fingerprint->shape, 16);
	json_hex(json, "layout", fingerprint->layout, 16);
	if (loop->instructions) {
		json_begin_object(json, "hot_loop");
		json_uint(json, "first", loop->first);
		json_uint(json, "instructions", loop->instructions);
		json_uint(json, "offset", loop->offset);
		json_uint(json, "size", loop->size);
		json_hex(json, "address", loop->address, 0);
		json_end_object(json);
	} else {
		json_unknown(json, "hot_loop");
	}
	json_end_object(json);
}

void json_method(struct json *json, const struct analysis *analysis,
		 const struct process_profile *profile, const struct method_row *row)
{
	json_begin_object(json, NULL);
	json_method_identity(json, row->method);
	json_uint(json, "id", row->method->index);
	json_uint(json, "self", row->self.samples);
	json_uint(json, "self_external", row->self.external);
	json_uint_if(json, "self_weight", trace_weight_unit(analysis->trace), row->self.weight);
	json_uint(json, "inclusive", row->inclusive);
	json_weight(json, "inclusive_weight", analysis->trace, row->inclusive_weight);
	const struct sample_tally *tracing = analysis->profile.tracing_inclusive;
	if (tracing && tracing[row->method->index].samples)
		json_uint(json, "tracing_inclusive", tracing[row->method->index].samples);
	json_double(json, "ns_per_op", benchmark_method_cost(profile->benchmark, row));
	json_bool(json, "waiting", row->waiting);
	json_bool(json, "sampler_sink", row->safepoint);
	if (row->method->unpaired)
		json_bool(json, "unpaired", true);
	json_sequence(json, row->method);
	json_begin_list(json, "versions");
	method_each_version(version, row->method) {
		json_begin_object(json, NULL);
		json_version_identity(json, analysis->trace, version);
		json_uint(json, "self", analysis->profile.locations[version->location].samples);
		json_weight(json, "self_weight", analysis->trace,
			    analysis->profile.locations[version->location].weight);
		json_tracing(json, analysis, version);
		json_inlined(json, profile->process, version);
		json_fingerprint(json, sampled_code_of(analysis, version));
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

void json_begin_process(struct json *json, const struct analysis *analysis,
			const struct process_profile *profile)
{
	json_begin_object(json, NULL);
	json_process_identity(json, analysis, profile);
	json_process_samples(json, analysis, profile);
}

struct json json_begin_analysis(struct out *out, const char *schema,
				const struct analysis *analysis)
{
	struct json json = json_begin_document(out, schema, LINE_DEPTH);
	json_trace(&json, analysis->trace);
	json_findings(&json, analysis->findings.items, analysis->findings.count);
	json_begin_list(&json, "processes");
	return json;
}

void json_end_analysis(struct json *json)
{
	json_end_list(json);
	json_end_object(json);
}
