#include "commands/batch/summary.h"

#include <math.h>

const char *batch_status_name(enum batch_status status)
{
	static const char *const names[] = {"failed", "incomplete", "ok", "skipped"};
	return names[status];
}

struct batch_trace batch_trace_unread(const char *path, const char *side, enum batch_status status,
				      const char *error)
{
	return (struct batch_trace){
		.path = path, .side = side, .status = status, .error = error, .ns_per_op = NAN};
}

static int compare_cases(const void *left, const void *right)
{
	const struct batch_case *a = left, *b = right;
	int order = benchmark_case_order(a->id, b->id);
	if (order)
		return order;
	ORDER_BY(a->pid, b->pid);
	return COMPARE(a->ns_per_op, b->ns_per_op);
}

struct clrtrace_error *batch_trace_keep_cases(struct batch_trace *trace, batch_case_list *cases,
					      struct arena *arena)
{
	vec_sort(cases, compare_cases);
	TRY_ALLOC(trace->cases = arena_array(arena, cases->count + 1, sizeof(*trace->cases)));
	vec_each(each, cases)
		trace->cases[trace->case_count++] = *each;
	return NULL;
}

const char *batch_outcome(const struct batch_pair *pair)
{
	if (!pair->base_count || !pair->compare_count)
		return pair->base_count ? "only in the base" : "not in the base";
	return pair->verdict ? pair->verdict : "failed";
}

void batch_summary_deinit(struct batch_summary *summary)
{
	vec_free(&summary->traces);
	vec_free(&summary->pairs);
	vec_free(&summary->absent_cases);
	arena_deinit(&summary->arena);
}

struct clrtrace_error *summary_add_absent_case(struct batch_summary *summary, const char *pattern)
{
	vec_each(known, &summary->absent_cases) {
		if (same_text(*known, pattern))
			return NULL;
	}
	TRY_ALLOC(pattern = arena_string(&summary->arena, pattern));
	return vec_push(&summary->absent_cases, pattern);
}

static int compare_traces(const void *left, const void *right)
{
	const struct batch_trace *a = left, *b = right;
	ORDER_BY(a->status, b->status);
	ORDER_BY(compare_text(a->path, b->path), 0);
	ORDER_BY(compare_text(a->side, b->side), 0);
	return compare_text(a->report, b->report);
}

static bool has_regressed(const struct batch_pair *pair)
{
	return same_text(pair->verdict, "regressed");
}

static int compare_pairs(const void *left, const void *right)
{
	const struct batch_pair *a = left, *b = right;
	ORDER_BY(has_regressed(b), has_regressed(a));
	if (has_regressed(a))
		ORDER_BY(b->slowdown > 0 ? b->slowdown : 0, a->slowdown > 0 ? a->slowdown : 0);
	return compare_text(a->name, b->name);
}

void batch_summary_finish(struct batch_summary *summary)
{
	vec_sort(&summary->traces, compare_traces);
	vec_sort(&summary->pairs, compare_pairs);
	vec_each(trace, &summary->traces) {
		summary->counts[trace->status]++;
		summary->proved += same_text(trace->verdict, "proved");
		summary->refuted += same_text(trace->verdict, "refuted");
		summary->inconclusive += same_text(trace->verdict, "inconclusive");
		summary->has_losses |= trace->has_losses;
	}
	vec_each(pair, &summary->pairs) {
		summary->compared += pair->diff != NULL;
		summary->inconclusive_pairs += same_text(pair->verdict, "inconclusive");
		summary->failed_pairs += pair->error != NULL;
	}
	summary->regressions = vec_partition(&summary->pairs, pair, has_regressed(pair));
}

struct clrtrace_error *batch_summary_write(const struct batch_summary *summary,
					   enum output_format format, const char *path)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	if (format == FORMAT_JSON)
		write_batch_json(out, summary);
	else if (format == FORMAT_HTML)
		write_batch_html(out, summary);
	else if (format == FORMAT_JUNIT)
		write_batch_junit(out, summary);
	else
		write_batch_page(out, summary, format == FORMAT_MARKDOWN);
	return out_commit(out);
}
