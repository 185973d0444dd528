// The data of the report and rejit pages. What there is much of goes in lists without keys.
#include "commands/report/output.h"
#include "profile/benchmark.h"
#include "render/frame_names.h"
#include "render/html/shell.h"
#include "render/names.h"
#include "render/trace_json.h"

#include <math.h>

struct overview_writer {
	struct json json;
	const struct overview *overview;
	const struct trace *trace;
	const struct page_listings *listings;
	struct text text;
};

// Milliseconds from the start of the trace, to the microsecond.
static void write_time(struct overview_writer *writer, const char *key, int64_t time_ns)
{
	json_ms(&writer->json, key,
		time_ns == TIME_UNKNOWN ? time_ns
					: (time_ns - writer->trace->start_ns) / 1000 * 1000);
}

static void write_weight(struct overview_writer *writer, const char *key, uint64_t samples,
			 uint64_t weight)
{
	json_uint(&writer->json, key, shown_weight(writer->trace, samples, weight));
}

// A tier, or -2 for the JIT itself, or -1 for no tier.
static int look_of(const struct location *location)
{
	if (location && location->area == AREA_JIT)
		return -2;
	return location && location->version ? (int)location->version->tier : -1;
}

static void write_frames(struct overview_writer *writer)
{
	struct json *json = &writer->json;
	json_begin_list(json, "frames");
	for (frame_id frame = 0; frame < frame_count(writer->trace); frame++) {
		if (!writer->overview->mentioned[frame])
			continue;
		const struct location *location = frame_location(writer->trace, frame);
		frame_id subject = writer->overview->traits[frame].subject;
		json_begin_list(json, NULL);
		json_uint(json, NULL, frame);
		json_uint(json, NULL, subject);
		json_int(json, NULL, look_of(location));
		if (subject == frame) {
			text_add_frame(&writer->text, writer->trace, frame);
			html_take_text(json, NULL, &writer->text);
			json_text(json, NULL,
				  location && location->module ? location->module->name : NULL);
			if (location)
				json_uint(json, NULL, location->area);
		}
		json_end_list(json);
	}
	json_end_list(json);
}

static void write_version(struct overview_writer *writer, const struct version *version)
{
	struct json *json = &writer->json;
	struct span sampled =
		writer->overview->timelines.sampled[frame_of_location(version->location)];
	struct sample_tally self = writer->overview->analysis->profile.locations[version->location];
	json_begin_list(json, NULL);
	json_uint(json, NULL, version->tier);
	json_text(json, NULL, evidence_name(version->evidence));
	json_hex_if(json, NULL, reported_address(version), version->address, 1);
	json_uint_if(json, NULL, reported_size(version), version_size(version));
	write_time(writer, NULL, version->load_ns);
	write_time(writer, NULL, version->unload_ns);
	json_ms(json, NULL, version->jit_ns);
	write_weight(writer, NULL, self.samples, self.weight);
	if (sampled.from_ns != sampled.until_ns) {
		write_time(writer, NULL, sampled.from_ns);
		write_time(writer, NULL, sampled.until_ns);
	}
	json_end_list(json);
}

static void write_links(struct json *json, const struct call_links *links)
{
	json_begin_list(json, NULL);
	json_uint(json, NULL, links->count);
	for (size_t i = 0; i < MIN(links->count, OVERVIEW_LINKS); i++) {
		json_uint(json, NULL, links->kept[i].subject);
		json_uint(json, NULL, links->kept[i].weight);
	}
	json_end_list(json);
}

static void write_method(struct overview_writer *writer, const struct process_profile *profile,
			 const struct listed_method *listed)
{
	struct json *json = &writer->json;
	const struct method *method = listed->row->method;
	json_begin_list(json, NULL);
	json_uint(json, NULL, listed->subject);
	write_weight(writer, NULL, listed->row->self.samples, listed->row->self.weight);
	write_weight(writer, NULL, listed->row->inclusive, listed->row->inclusive_weight);
	json_bool(json, NULL, listed->row->waiting);
	json_double(json, NULL, benchmark_method_cost(profile->benchmark, listed->row));
	json_begin_list(json, NULL);
	method_each_version(version, method)
		write_version(writer, version);
	json_end_list(json);
	write_links(json, &listed->callers);
	write_links(json, &listed->callees);
	if (listed->subject == FRAME_ALL) {
		json_text(json, NULL, method->full_name);
		json_text(json, NULL, method->module ? method->module->name : NULL);
	}
	json_end_list(json);
}

static void write_interval(struct overview_writer *writer, struct span span, bool counted,
			   uint64_t count)
{
	json_begin_list(&writer->json, NULL);
	write_time(writer, NULL, span.from_ns);
	write_time(writer, NULL, span.until_ns);
	json_uint_if(&writer->json, NULL, counted, count);
	json_end_list(&writer->json);
}

static void write_intervals(struct overview_writer *writer, const char *key,
			    const tiering_interval_list *intervals)
{
	json_begin_list(&writer->json, key);
	vec_each(interval, intervals)
		write_interval(writer, (struct span){interval->start_ns, interval->end_ns},
			       interval->end_ns != TIME_UNKNOWN, interval->methods);
	json_end_list(&writer->json);
}

static void write_counts(struct json *json, const char *key, const uint64_t *counts, size_t count)
{
	json_begin_list(json, key);
	for (size_t i = 0; i < count; i++)
		json_uint(json, NULL, counts[i]);
	json_end_list(json);
}

static void write_split(struct overview_writer *writer, const char *key, struct sample_tally during,
			struct sample_tally all)
{
	json_begin_list(&writer->json, key);
	write_weight(writer, NULL, during.samples, during.weight);
	write_weight(writer, NULL, all.samples - during.samples, all.weight - during.weight);
	json_end_list(&writer->json);
}

static void write_warm_up(struct overview_writer *writer, const struct warm_up *warm_up)
{
	struct json *json = &writer->json;
	if (!warm_up || warm_up->state == WARM_UP_UNKNOWN)
		return;
	json_begin_object(json, "warmUp");
	json_text(json, "state", warm_up_state_name(warm_up->state));
	write_time(writer, "end", warm_up->end_ns);
	json_bool(json, "jitLast", warm_up->jit_until_ns > warm_up->early_until_ns);
	write_split(writer, "early", warm_up->during.early, warm_up->all.early);
	write_split(writer, "managed", warm_up->during.managed, warm_up->all.managed);
	write_split(writer, "jit", warm_up->during.jit, warm_up->all.jit);
	write_split(writer, "running", warm_up->during.running, warm_up->all.running);
	json_end_object(json);
}

static void write_timeline(struct overview_writer *writer, const struct process_overview *process)
{
	struct json *json = &writer->json;
	const struct timeline *timeline = process->timeline;
	json_begin_object(json, "timeline");
	write_time(writer, "start",
		   timeline->buckets.count ? timeline->start_ns : writer->trace->start_ns);
	json_ms(json, "step", timeline->bucket_ns);
	json_begin_list(json, "buckets");
	vec_each(bucket, &timeline->buckets) {
		json_begin_object(json, NULL);
		json_uint(json, "running", bucket->running);
		write_counts(json, "tiers", bucket->by_tier, TIER_COUNT);
		json_uint(json, "inJit", bucket->in_jit);
		json_uint(json, "unnamed", bucket->unnamed);
		json_uint(json, "waiting", bucket->waiting);
		write_counts(json, "compiled", bucket->compilations, TIER_COUNT);
		json_end_object(json);
	}
	json_end_list(json);
	write_warm_up(writer, analysis_warm_up(writer->overview->analysis, timeline->process));
	write_intervals(writer, "pauses", &process->rejit.pauses);
	write_intervals(writer, "batches", &process->rejit.batches);
	json_begin_list(json, "iterations");
	vec_each(iteration, &timeline->iterations)
		write_interval(writer, iteration->span, true, iteration->operations);
	json_end_list(json);
	json_end_object(json);
}

// Exact, so that --from and --to can be given the same.
static void write_slices(struct overview_writer *writer, const struct slices *slices)
{
	struct json *json = &writer->json;
	json_begin_object(json, "slices");
	json_ms(json, "step", slices->step_ns);
	json_begin_list(json, "edges");
	vec_each(edge_ns, &slices->edges_ns)
		json_ms(json, NULL, *edge_ns - writer->trace->start_ns);
	json_end_list(json);
	json_text(json, "rows", text_string(&slices->rows));
	json_end_object(json);
}

static void write_unresolved(struct overview_writer *writer, const struct process_profile *profile)
{
	json_begin_list(&writer->json, "gaps");
	vec_each(row, &profile->unresolved_rows) {
		text_add_unresolved(&writer->text, row->module, row->reason, row->area);
		html_take_text(&writer->json, NULL, &writer->text);
	}
	json_end_list(&writer->json);
}

static void write_process(struct overview_writer *writer, const struct process_overview *process)
{
	struct json *json = &writer->json;
	const struct process_profile *profile = process->profile;
	const struct process *model = profile->process;
	json_begin_object(json, NULL);
	html_process(json, model, &writer->text);
	json_bool(json, "managed", model->runtime.present);
	json_bool(json, "framework", model->runtime.framework);
	json_text(json, "runtime", model->runtime.version);
	json_text(json, "arch", model->runtime.arch);
	json_text(json, "tiering", tiering_state_name(&profile->tiering));
	json_text(json, "tieringBasis", tiering_basis_name(&profile->tiering));
	json_begin_list(json, "tieringEvidence");
	for (size_t i = 0; i < profile->tiering.evidence_count; i++)
		json_text(json, NULL, profile->tiering.evidence[i]);
	json_end_list(json);
	json_uint(json, "samples", profile->total);
	write_weight(writer, "total", profile->total, profile->weights.total);
	write_weight(writer, "named", profile->named, profile->weights.named);
	write_weight(writer, "waiting", profile->waiting, profile->weights.waiting);
	write_weight(writer, "tracing", profile->tracing.samples, profile->tracing.weight);
	if (profile->benchmark) {
		json_text(json, "benchmark", profile->benchmark->name);
		json_double(json, "nsPerOp", profile->benchmark->ns_per_op);
	}
	write_timeline(writer, process);
	write_slices(writer, &process->slices);
	write_unresolved(writer, profile);
	json_rejit_summary(json, writer->trace, &process->rejit);
	html_flame(json, "flame", &process->flame);
	if (profile->waiting)
		html_flame(json, "flameWithWaits", &process->flame_with_waits);
	json_uint(json, "methodCount", profile->methods.count);
	json_begin_list(json, "methods");
	vec_each(listed, &process->methods)
		write_method(writer, profile, listed);
	json_end_list(json);
	write_iterations_html(json, writer->trace, profile);
	write_listings_html(json, writer->listings, model);
	json_end_object(json);
}

static void write_filters(struct overview_writer *writer, const struct selection_options *options)
{
	struct json *json = &writer->json;
	json_begin_object(json, "filters");
	if (options->thread_name)
		json_text(json, "thread", options->thread_name);
	else
		json_uint_if(json, "thread", options->has_tid, options->tid);
	json_double(json, "from", options->has_from ? options->from_ms : NAN);
	json_double(json, "to", options->has_to ? options->to_ms : NAN);
	json_text(json, "method", options->method ? pattern_source(options->method) : NULL);
	json_text(json, "module", options->module ? pattern_source(options->module) : NULL);
	text_cut(&writer->text, 0);
	for (enum tier tier = 0; options->tiers && tier < TIER_COUNT; tier++) {
		if (selection_has_tier(options, tier))
			text_printf(&writer->text, "%s%s", writer->text.size ? "," : "",
				    tier_name(tier));
	}
	out_fail(json->out, text_check(&writer->text));
	json_text(json, "tier", options->tiers ? text_string(&writer->text) : NULL);
	json_text(json, "fold-native", options->fold_native ? "" : NULL);
	json_end_object(json);
}

void write_overview_html(struct out *out, const struct overview *overview, const char *view,
			 const struct page_listings *listings)
{
	const struct analysis *analysis = overview->analysis;
	struct overview_writer writer = {
		html_begin(out, view), overview, analysis->trace, listings, {0}};
	json_trace(&writer.json, analysis->trace);
	json_begin_list(&writer.json, "findings");
	vec_each(finding, &analysis->findings) {
		if (finding_is_for_people(finding))
			json_finding(&writer.json, finding);
	}
	json_end_list(&writer.json);
	write_filters(&writer, analysis->selection.options);
	const struct counter *counter = analysis->trace->counter;
	json_text(&writer.json, "counter", counter ? counter->description.name : NULL);
	json_text(&writer.json, "weightUnit", shown_weight_unit(analysis->trace));
	json_begin_list(&writer.json, "areas");
	for (enum area area = 0; area < AREA_COUNT; area++)
		json_text(&writer.json, NULL, area_name(area));
	json_end_list(&writer.json);
	write_frames(&writer);
	json_uint(&writer.json, "processesLeftOut", overview->processes_left_out);
	write_cases_html(&writer.json, overview);
	json_begin_list(&writer.json, "processes");
	vec_each(process, &overview->processes)
		write_process(&writer, process);
	json_end_list(&writer.json);
	html_end(&writer.json);
	text_deinit(&writer.text);
}
