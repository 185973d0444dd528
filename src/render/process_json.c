#include "profile/benchmark.h"
#include "render/trace_json.h"

#include <math.h>

enum {
	SLOWEST_LISTED = 10
};

static void json_tiering(struct json *json, const struct tiering *tiering)
{
	json_begin_object(json, "tiering");
	json_text(json, "state", tiering_state_name(tiering));
	json_text(json, "basis", tiering_basis_name(tiering));
	json_maybe(json, "quick_jit", tiering->quick_jit);
	json_maybe(json, "quick_jit_for_loops", tiering->quick_jit_for_loops);
	json_maybe(json, "tiered_pgo", tiering->tiered_pgo);
	json_maybe(json, "ready_to_run", tiering->ready_to_run);
	json_begin_list(json, "evidence");
	for (size_t i = 0; i < tiering->evidence_count; i++)
		json_text(json, NULL, tiering->evidence[i]);
	json_end_list(json);
	json_end_object(json);
}

static void json_settings(struct json *json, const struct settings *settings)
{
	if (!settings) {
		json_unknown(json, "settings");
		return;
	}
	json_begin_object(json, "settings");
	for (size_t i = 0; i < settings->count; i++)
		json_text(json, settings->items[i].name, settings->items[i].value);
	json_end_object(json);
}

void json_process_identity(struct json *json, const struct analysis *analysis,
			   const struct process_profile *profile)
{
	const struct process *process = profile->process;
	json_uint_if(json, "pid", process->pid != PID_UNKNOWN, process->pid);
	json_text(json, "name", process->name);
	json_text(json, "command_line", process->command_line);
	json_bool(json, "primary", profile == analysis->profile.primary);
	json_bool(json, "dotnet", process->runtime.present);
	json_begin_object(json, "runtime");
	json_text(json, "version", process->runtime.version);
	json_text(json, "arch", process->runtime.arch);
	json_end_object(json);
	json_settings(json, process_settings(analysis->trace, process));
	json_tiering(json, &profile->tiering);
}

static void json_samples(struct json *json, const struct analysis *analysis,
			 const struct process_profile *profile)
{
	const struct counter *counter = analysis->trace->counter;
	json_begin_object(json, "samples");
	json_uint(json, "total", profile->total);
	json_uint(json, "external", profile->external);
	json_uint(json, "named", profile->named);
	json_uint(json, "unresolved", profile->unresolved);
	json_uint(json, "no_stack", profile->no_stack);
	json_uint(json, "waiting", profile->waiting);
	json_uint(json, "tracing", profile->tracing.samples);
	if (profile->tracing.samples) {
		json_uint(json, "tracing_named", profile->tracing_named);
		json_uint_if(json, "tracing_weight", trace_weight_unit(analysis->trace),
			     profile->tracing.weight);
	}
	json_uint(json, "cut", profile->cut);
	if (analysis->selection.options->fold_native)
		json_bool(json, "folded_native", true);
	json_uint_if(json, "weight", trace_weight_unit(analysis->trace), profile->weights.total);
	json_tier_counts(json, "by_tier", profile->by_tier);
	if (shown_weight_unit(analysis->trace))
		json_tier_counts(json, "weight_by_tier", profile->weights.by_tier);
	if (counter && !analysis->profile.all_threads) {
		json_begin_object(json, "by_area");
		for (enum area area = 0; area < AREA_COUNT; area++)
			json_uint(json, area_name(area), profile->by_area[area]);
		json_end_object(json);
	} else {
		json_unknown(json, "by_area");
	}
	json_end_object(json);

	json_begin_list(json, "unnamed");
	vec_each(row, &profile->unresolved_rows) {
		json_begin_object(json, NULL);
		json_text(json, "module", row->module ? row->module->name : NULL);
		json_text(json, "reason", unresolved_name(row->reason));
		json_text(json, "area", area_name(row->area));
		json_uint(json, "self", row->samples);
		if (row->tracing)
			json_uint(json, "tracing", row->tracing);
		if (row->waiting.samples)
			json_uint(json, "waiting", row->waiting.samples);
		json_weight(json, "self_weight", analysis->trace, row->weight);
		json_end_object(json);
	}
	json_end_list(json);
}

static void json_module(struct json *json, const struct analysis *analysis,
			const struct module *module)
{
	const struct module_image *image = &module->image;
	json_begin_object(json, NULL);
	json_text(json, "name", module->name);
	json_text(json, "path", module->path);
	json_uint(json, "self", analysis->profile.modules[module->index].samples);
	json_weight(json, "self_weight", analysis->trace,
		    analysis->profile.modules[module->index].weight);
	if (image->placed_by != PLACED_NOT) {
		json_begin_object(json, "image");
		json_text(json, "file", image->file);
		json_hex_if(json, "base", image->base, image->base, 0);
		json_text(json, "placed_by", placed_by_name(image->placed_by));
		json_double(json, "score",
			    image->placed_by == PLACED_BY_VOTE ? image->score : (double)NAN);
		json_end_object(json);
	} else {
		json_unknown(json, "image");
	}
	json_end_object(json);
}

static void json_iteration(struct json *json, const struct trace *trace,
			   const struct iteration_profile *profile)
{
	const struct iteration *iteration = &profile->iteration;
	json_begin_object(json, NULL);
	json_time(json, "start_ms", trace, iteration->span.from_ns);
	json_time(json, "end_ms", trace, iteration->span.until_ns);
	json_uint(json, "operations", iteration->operations);
	json_double(json, "ns_per_op", iteration_ns_per_op(iteration));
	json_uint(json, "samples", profile->samples);
	json_weight(json, "weight", trace, profile->weight);
	json_bool(json, "samples_lost", profile->samples_lost);
	json_uint(json, "waiting", profile->waiting);
	json_uint(json, "compilations", profile->compilations);
	json_tier_counts(json, "by_tier", profile->by_tier);
	json_begin_list(json, "methods");
	vec_each(entry, &profile->methods) {
		json_begin_object(json, NULL);
		json_uint(json, "id", entry->method->index);
		json_uint(json, "self", entry->self);
		json_weight(json, "self_weight", trace, entry->self_weight);
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

void json_parameters(struct json *json, struct benchmark_case measured)
{
	SCOPED(text_deinit) struct text text = {0};
	size_t size = 0;
	const char *parameters = benchmark_case_parameters(measured, &size);
	if (parameters)
		text_add_bytes(&text, parameters, size);
	json_text(json, "parameters", text.bytes);
	out_fail(json->out, text_check(&text));
}

void json_case(struct json *json, struct benchmark_case measured)
{
	SCOPED(text_deinit) struct text label = {0};
	text_add_case(&label, measured);
	json_parameters(json, measured);
	json_text(json, "job", measured.job);
	json_text(json, "case", text_string(&label));
	out_fail(json->out, text_check(&label));
}

static void json_benchmark(struct json *json, const struct trace *trace,
			   const struct benchmark *benchmark)
{
	if (!benchmark) {
		json_unknown(json, "benchmark");
		return;
	}
	json_begin_object(json, "benchmark");
	json_text(json, "name", benchmark->name);
	json_case(json, benchmark_case_of(benchmark));
	json_double(json, "ns_per_op", benchmark->ns_per_op);
	json_uint(json, "operations", benchmark->operations);
	json_uint(json, "early_samples", benchmark->early_samples);
	json_begin_list(json, "iterations");
	vec_each(iteration, &benchmark->iterations)
		json_iteration(json, trace, iteration);
	json_end_list(json);
	json_end_object(json);
}

static void json_warm_up(struct json *json, const struct trace *trace,
			 const struct warm_up *warm_up)
{
	json_time(json, "warm_ms", trace, warm_up ? warm_up->end_ns : TIME_UNKNOWN);
	if (!warm_up || warm_up->state == WARM_UP_UNKNOWN) {
		json_unknown(json, "warm_up");
		return;
	}
	json_begin_object(json, "warm_up");
	json_text(json, "state", warm_up_state_name(warm_up->state));
	json_time(json, "early_until_ms", trace, warm_up->early_until_ns);
	json_time(json, "jit_until_ms", trace, warm_up->jit_until_ns);
	json_uint(json, "samples", warm_up->during.running.samples);
	json_uint(json, "early_samples", warm_up->during.early.samples);
	json_uint_if(json, "jit_samples", !trace_samples_all_threads(trace),
		     warm_up->during.jit.samples);
	json_end_object(json);
}

void json_process_samples(struct json *json, const struct analysis *analysis,
			  const struct process_profile *profile)
{
	json_samples(json, analysis, profile);
	json_warm_up(json, analysis->trace, analysis_warm_up(analysis, profile->process));
	json_begin_list(json, "threads");
	vec_each(thread, &profile->threads) {
		json_begin_object(json, NULL);
		json_uint_if(json, "tid", (*thread)->tid != TID_UNKNOWN, (*thread)->tid);
		json_text(json, "name", (*thread)->name);
		json_uint(json, "samples", analysis->profile.threads[(*thread)->index].samples);
		json_weight(json, "weight", analysis->trace,
			    analysis->profile.threads[(*thread)->index].weight);
		json_end_object(json);
	}
	json_end_list(json);
	json_begin_list(json, "modules");
	vec_each(module, &profile->modules)
		json_module(json, analysis, *module);
	json_end_list(json);
	json_benchmark(json, analysis->trace, profile->benchmark);
}

static void json_intervals(struct json *json, const char *key, const struct trace *trace,
			   const tiering_interval_list *intervals, bool batches)
{
	json_begin_list(json, key);
	vec_each(interval, intervals) {
		json_begin_object(json, NULL);
		json_time(json, "start_ms", trace, interval->start_ns);
		json_time(json, "end_ms", trace, interval->end_ns);
		if (batches)
			json_uint_if(json, "pending", interval->start_ns != TIME_UNKNOWN,
				     interval->pending);
		json_uint_if(json, batches ? "compiled" : "new_methods",
			     interval->end_ns != TIME_UNKNOWN, interval->methods);
		json_end_object(json);
	}
	json_end_list(json);
}

static void json_jit(struct json *json, const struct rejit_summary *summary)
{
	json_begin_object(json, "jit");
	json_uint(json, "timed", summary->timed.count);
	json_ms(json, "total_ms", summary->timed.count ? summary->jit_ns : TIME_UNKNOWN);
	json_ms(json, "p50_ms", rejit_percentile_ns(summary, 50));
	json_ms(json, "p90_ms", rejit_percentile_ns(summary, 90));
	json_ms(json, "p99_ms", rejit_percentile_ns(summary, 99));
	json_ms(json, "max_ms", rejit_percentile_ns(summary, 100));
	json_tier_counts(json, "versions_by_tier", summary->versions_by_tier);
	json_begin_object(json, "ms_by_tier");
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		if (summary->jit_ns_by_tier[tier])
			json_ms(json, tier_name(tier), summary->jit_ns_by_tier[tier]);
	}
	json_end_object(json);
	json_begin_list(json, "slowest");
	for (size_t i = 0; i < MIN(summary->timed.count, SLOWEST_LISTED); i++) {
		const struct version *version = summary->timed.items[i];
		json_begin_object(json, NULL);
		json_uint(json, "id", version->method->index);
		json_text(json, "name", version->method->full_name);
		json_text(json, "tier", tier_name(version->tier));
		json_ms(json, "jit_ms", version->jit_ns);
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

void json_rejit_summary(struct json *json, const struct trace *trace,
			const struct rejit_summary *summary)
{
	json_begin_list(json, "sequences");
	vec_each(count, &summary->sequences) {
		json_begin_object(json, NULL);
		json_sequence(json, count->example);
		json_uint(json, "methods", count->methods);
		json_end_object(json);
	}
	json_end_list(json);
	json_jit(json, summary);
	json_intervals(json, "pauses", trace, &summary->pauses, false);
	json_intervals(json, "batches", trace, &summary->batches, true);
}
