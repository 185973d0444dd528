#include "commands/batch/summary.h"
#include "render/trace_json.h"

static void json_batch_case(struct json *json, const struct batch_case *each)
{
	json_begin_object(json, NULL);
	json_text(json, "name", each->id.name);
	json_case(json, each->id);
	json_uint_if(json, "pid", each->pid != PID_UNKNOWN, each->pid);
	json_uint(json, "iterations", each->iterations);
	json_double(json, "ns_per_op", each->ns_per_op);
	json_text(json, "hottest", each->hottest);
	json_end_object(json);
}

static void json_page(struct json *json, struct batch_page page)
{
	if (!page.file && !page.error)
		return;
	json_text(json, "page", page.file);
	json_text(json, "page_error", page.error);
}

void json_batch_trace(struct json *json, const struct batch_trace *trace)
{
	bool read = trace->report;
	json_begin_object(json, NULL);
	json_text(json, "path", trace->path);
	json_text(json, "status", batch_status_name(trace->status));
	json_text(json, "report", trace->report);
	json_page(json, trace->page);
	json_text(json, "error", trace->error);
	json_begin_list(json, "findings");
	for (size_t i = 0; i < trace->finding_count; i++)
		json_text(json, NULL, trace->findings[i]);
	json_end_list(json);
	json_text(json, "missing", trace->missing);
	json_maybe(json, "has_losses", read ? maybe_from(trace->has_losses) : MAYBE_UNKNOWN);
	json_text(json, "format", trace->format);
	json_uint_if(json, "samples", read, trace->samples);
	json_uint_if(json, "named", read, trace->named);
	json_text(json, "hottest", trace->hottest);
	json_text(json, "benchmark", trace->benchmark);
	json_double(json, "ns_per_op", trace->ns_per_op);
	json_begin_list(json, "cases");
	for (size_t i = 0; i < trace->case_count; i++)
		json_batch_case(json, &trace->cases[i]);
	json_end_list(json);
	json_text(json, "verdict", trace->verdict);
	json_text(json, "reason", trace->reason);
	json_text(json, "side", trace->side);
	json_begin_list(json, "paired_as");
	for (size_t i = 0; i < trace->subject_count; i++) {
		const struct batch_subject *subject = &trace->subjects[i];
		json_begin_object(json, NULL);
		json_text(json, "name", subject->name);
		json_uint_if(json, "pid", subject->pid != PID_UNKNOWN, subject->pid);
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

static void json_side(struct json *json, const char *key, uint64_t traces, double ns_per_op,
		      const char *job)
{
	json_begin_object(json, key);
	json_uint(json, "traces", traces);
	json_double(json, "ns_per_op", ns_per_op);
	json_text(json, "job", job);
	json_end_object(json);
}

void json_batch_pair(struct json *json, const struct batch_pair *pair)
{
	json_begin_object(json, NULL);
	json_text(json, "name", pair->name);
	json_text(json, "benchmark", pair->benchmark);
	json_text(json, "verdict", pair->verdict);
	json_text(json, "headline", pair->headline);
	json_double(json, "slowdown", pair->slowdown);
	json_double(json, "ratio", pair->ratio);
	json_side(json, "base", pair->base_count, pair->base_ns_per_op, pair->base_job);
	json_side(json, "compare", pair->compare_count, pair->compare_ns_per_op, pair->compare_job);
	json_text(json, "method", pair->method);
	json_double(json, "method_ratio", pair->method_ratio);
	json_text(json, "method_change", pair->method_change);
	json_text(json, "diff", pair->diff);
	json_page(json, pair->page);
	json_text(json, "error", pair->error);
	if (pair->listing || pair->listing_error) {
		json_text(json, "listing", pair->listing);
		json_text(json, "listing_error", pair->listing_error);
	}
	json_end_object(json);
}

static void json_shard(struct json *json, const struct batch_summary *summary)
{
	if (!summary->shard_count) {
		json_unknown(json, "shard");
		return;
	}
	json_begin_object(json, "shard");
	json_uint(json, "index", summary->shard);
	json_uint(json, "count", summary->shard_count);
	json_end_object(json);
}

void write_batch_json(struct out *out, const struct batch_summary *summary)
{
	struct json json = {.out = out, .line_depth = 2};
	json_begin_object(&json, NULL);
	json_text(&json, "schema", BATCH_SCHEMA);
	json_shard(&json, summary);
	json_begin_object(&json, "counts");
	for (enum batch_status status = 0; status < BATCH_STATUS_COUNT; status++)
		json_uint(&json, batch_status_name(status), summary->counts[status]);
	json_end_object(&json);
	json_texts(&json, "absent_cases", summary->absent_cases.items, summary->absent_cases.count);
	json_begin_list(&json, "pairs");
	vec_each(pair, &summary->pairs)
		json_batch_pair(&json, pair);
	json_end_list(&json);
	json_begin_list(&json, "traces");
	vec_each(trace, &summary->traces)
		json_batch_trace(&json, trace);
	json_end_list(&json);
	json_end_object(&json);
}
