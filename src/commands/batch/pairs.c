// Diffs each pair from the reports.
#include "commands/batch/pairing.h"
#include "commands/report/report.h"

#include <math.h>

static struct batch_pair entry_for(const struct pairing *pairing, const struct case_pair *pair)
{
	const struct case_member *any = pair->members[!pair->counts[SIDE_BASE]];
	return (struct batch_pair){
		.name = pairing_label(pairing, pair),
		.benchmark = pairing->runs.items[any->index].by_file_name ? NULL : pair->id.name,
		.base_job = case_pair_side(pair, SIDE_BASE).job,
		.compare_job = case_pair_side(pair, SIDE_COMPARE).job,
		.base_count = pair->counts[SIDE_BASE],
		.compare_count = pair->counts[SIDE_COMPARE],
		.base_ns_per_op = NAN,
		.compare_ns_per_op = NAN,
		.ratio = NAN,
		.slowdown = NAN,
		.method_ratio = NAN,
	};
}

// What a method's regression adds to the run, as a share of the base run.
static double method_slowdown(const struct diff *diff, const struct method_diff *method)
{
	if (isfinite(method->change.ratio))
		return method->sides[SIDE_BASE].share * (method->change.ratio - 1);
	return method->sides[SIDE_COMPARE].share * diff->whole.ratio / diff->scale;
}

static double slowdown_of(const struct diff *diff)
{
	double of_methods = 0;
	vec_each(method, &diff->methods)
		if (method->change.verdict == DIFF_REGRESSED)
			of_methods += fmax(0, method_slowdown(diff, method));
	const struct change *whole = diff_judged_whole(diff);
	return whole->verdict == DIFF_REGRESSED ? whole->ratio - 1 : of_methods;
}

static void describe(const struct diff *diff, struct text *changes, struct batch_pair *entry)
{
	entry->verdict = diff_verdict_name(diff->verdict);
	entry->base_ns_per_op = diff->sides[SIDE_BASE].ns_per_op;
	entry->compare_ns_per_op = diff->sides[SIDE_COMPARE].ns_per_op;
	entry->ratio = diff->whole.ratio;
	if (diff->verdict == DIFF_REGRESSED)
		entry->slowdown = slowdown_of(diff);
	const struct method_diff *worst = diff->methods.items;
	if (!diff->methods.count || worst->change.verdict != DIFF_REGRESSED)
		return;
	entry->method = worst->method->full_name;
	entry->method_ratio = worst->change.ratio;
	text_add_code_changes(changes, worst);
	entry->method_change = changes->size ? changes->bytes : NULL;
}

struct clrtrace_error *read_stored_runs(const struct batch *batch, const struct paired_trace *trace,
					uint32_t pid, run_list *runs)
{
	struct selection_options process = {.has_pid = pid != PID_UNKNOWN, .pid = pid};
	return report_file_read_all(batch_path_in(batch->folder, trace->report).text, NULL,
				    &process, runs);
}

static struct clrtrace_error *compare(const struct batch *batch, const struct batch_task *task,
				      const char *path, struct json *json)
{
	SCOPED(pair_diff_deinit) struct pair_diff compared = {0};
	TRY(pair_diff_init(&compared, batch, task->subject, read_stored_runs, false));
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	write_diff_json(out, &compared.diff, SIZE_MAX);
	TRY(out_commit(out));

	struct batch_pair entry = entry_for(batch->pairing, task->subject);
	entry.diff = task->output.text;
	SCOPED(text_deinit) struct text changes = {0}, headline = {0};
	describe(&compared.diff, &changes, &entry);
	text_add_diff_headline(&headline, &compared.diff);
	entry.headline = headline.bytes;
	json_batch_pair(json, &entry);
	TRY(text_check(&headline));
	return text_check(&changes);
}

static struct clrtrace_error *add_failure(struct batch *batch, const struct batch_task *task,
					  const char *cause)
{
	struct batch_pair entry = entry_for(batch->pairing, task->subject);
	TRY_ALLOC(entry.error = arena_string(&batch->summary.arena, cause));
	return vec_push(&batch->summary.pairs, entry);
}

struct clrtrace_error *batch_pair_up(struct batch *batch)
{
	static const struct task_kind comparison = {compare, summary_add_pair, add_failure};
	struct pairing *pairing = batch->pairing;
	TRY(pairing_init(pairing, &batch->summary, batch->folder));
	AUTO_VEC task_list tasks = {0};
	vec_each(pair, &pairing->cases.pairs) {
		if (!case_pair_is_whole(pair)) {
			TRY(vec_push(&batch->summary.pairs, entry_for(pairing, pair)));
			continue;
		}
		struct batch_task task = pairing_task(batch, pair);
		task.kind = &comparison;
		task.output = batch_diff_file(pairing_label(pairing, pair));
		TRY(vec_push(&tasks, task));
	}
	return tasks_run(batch, &tasks);
}
