// Turns each input into a report and an entry of the summary.
#include "commands/batch/inputs.h"
#include "commands/batch/tasks.h"
#include "commands/report/report.h"
#include "profile/analysis.h"
#include "profile/benchmark.h"
#include "profile/iterations.h"
#include "profile/sampled_code.h"

#include <stdio.h>

struct clrtrace_error *batch_load(const struct batch *batch, const struct batch_input *input,
				  const struct symbolize_options *images, struct trace **trace)
{
	// Reading a pipe or a device could block.
	AUTO(file_close) struct file *regular = NULL;
	if (!input->is_folder)
		TRY(file_open(input->path, &regular));
	struct load_options one = batch->request.load;
	one.symbolize = *images;
	one.input = (struct recording_input){
		.path = input->path, .with = input->with, .with_count = input->with_count};
	TRY(trace_load(&one, trace));
	// A perf map or a jitdump can be read alone, but here it lies beside the trace it serves.
	return (*trace)->parts.count
		       ? NULL
		       : error_new(CLRTRACE_ERROR_NOT_A_TRACE,
				   "%s: a side file of a trace, but no trace", input->path);
}

// Whether the error shows only that the input is no trace. Of one that shrank meanwhile, it
// cannot.
static struct clrtrace_error *means_skip(const struct clrtrace_error *error,
					 const struct batch_task *task, bool *skip)
{
	const struct batch_input *input = task->subject;
	bool foreign = error->code == CLRTRACE_ERROR_NOT_A_TRACE;
	*skip = false;
	if (input->wanted || has_trace_extension(input->path) ||
	    (!foreign && error->code != CLRTRACE_ERROR_INPUT))
		return NULL;
	enum file_signature signature;
	TRY(read_signature(input->path, &signature));
	uint64_t bytes = 0;
	TRY(stamp_files(input->path, &(uint64_t){0}, &bytes));
	// A zip is what recorders write, so one counts until its members have been seen.
	bool other = ends_with_nocase(input->path, ".zip")
			     ? foreign && signature == SIGNATURE_PACKED
			     : foreign || signature != SIGNATURE_TRACE;
	*skip = other && bytes >= task->bytes;
	return NULL;
}

static bool has_measured_interval(const struct trace *trace)
{
	vec_each(process, &trace->processes) {
		vec_each(marker, &(*process)->markers) {
			if (marker->kind == MARKER_ITERATION_STOP && marker->paired)
				return true;
		}
	}
	return false;
}

struct selection_options batch_selection(const struct batch *batch, const struct batch_input *input,
					 const struct trace *trace)
{
	struct selection_options selection = batch->request.selection;
	selection.benchmark |= input->side && has_measured_interval(trace);
	return selection;
}

static struct clrtrace_error *take_findings(const finding_list *findings, struct arena *arena,
					    struct batch_trace *entry)
{
	TRY_ALLOC(entry->findings = arena_array(arena, findings->count + 1, sizeof(const char *)));
	vec_each(finding, findings) {
		size_t at = 0;
		while (at < entry->finding_count && !same_text(entry->findings[at], finding->code))
			at++;
		if (at == entry->finding_count)
			entry->findings[entry->finding_count++] = finding->code;
		if (!entry->missing && finding_makes_incomplete(finding))
			entry->missing = finding->message;
	}
	return NULL;
}

static const char *hottest_method(const struct process_profile *process)
{
	const struct method_row *row = hottest_row(process);
	return row ? row->method->full_name : NULL;
}

// Without --benchmark they come from the markers alone, and a process may have several.
static struct clrtrace_error *add_cases(const struct process_profile *profile, struct arena *arena,
					batch_case_list *cases)
{
	const struct benchmark *benchmark = profile->benchmark;
	uint32_t pid = profile->process->pid;
	if (benchmark)
		return vec_push(cases,
				(struct batch_case){benchmark_case_of(benchmark), pid,
						    benchmark->iterations.count,
						    benchmark->ns_per_op, hottest_method(profile)});
	AUTO_VEC case_list found = {0};
	TRY(process_cases(profile->process, arena, &found));
	vec_each(each, &found) {
		if (each->operations > 0)
			TRY(vec_push(cases,
				     (struct batch_case){each->id, pid, each->iterations,
							 each->ns / each->operations, NULL}));
	}
	return NULL;
}

static struct clrtrace_error *describe_cases(const struct analysis *analysis, struct arena *arena,
					     struct batch_trace *entry)
{
	AUTO_VEC batch_case_list cases = {0};
	vec_each(profile, &analysis->profile.processes)
		TRY(add_cases(profile, arena, &cases));
	return batch_trace_keep_cases(entry, &cases, arena);
}

// Its status, findings and figures. The entry borrows from the analysis and from `arena`.
static struct clrtrace_error *describe_analysis(const struct analysis *analysis,
						struct arena *arena, struct batch_trace *entry)
{
	entry->format = analysis->trace->format->name;
	entry->has_losses = trace_has_losses(analysis->trace);
	vec_each(process, &analysis->profile.processes) {
		entry->samples += process->total;
		entry->named += process->named;
	}
	const struct process_profile *primary = analysis->profile.primary;
	if (primary)
		entry->hottest = hottest_method(primary);
	if (primary && primary->benchmark) {
		entry->benchmark = primary->benchmark->name;
		entry->ns_per_op = primary->benchmark->ns_per_op;
	}
	TRY(describe_cases(analysis, arena, entry));
	TRY(take_findings(&analysis->findings, arena, entry));
	entry->status = entry->missing ? BATCH_INCOMPLETE : BATCH_OK;
	return NULL;
}

// The names under which it is paired: its benchmarks', or else its file's.
static struct clrtrace_error *describe_subjects(const struct analysis *analysis, const char *file,
						struct arena *arena, struct batch_trace *entry)
{
	TRY_ALLOC(entry->subjects = arena_array(arena, analysis->profile.processes.count + 1,
						sizeof(*entry->subjects)));
	vec_each(process, &analysis->profile.processes)
		if (process->benchmark && process->benchmark->name)
			entry->subjects[entry->subject_count++] = (struct batch_subject){
				process->benchmark->name, process->process->pid};
	if (entry->subject_count)
		return NULL;
	const char *name = arena_copy(arena, file, undated_stem_size(file));
	TRY_ALLOC(name);
	entry->subjects[entry->subject_count++] = (struct batch_subject){name, PID_UNKNOWN};
	return NULL;
}

static struct clrtrace_error *describe_checks(const struct analysis *analysis,
					      const check_list *checks, struct arena *arena,
					      struct batch_trace *entry)
{
	SCOPED(verification_deinit) struct verification verification = {.part_of_run = true};
	TRY(verify(analysis, checks, &verification));
	if (verification.passed_over && !verification.results.count)
		return NULL;
	entry->verdict = proof_name(verification.verdict);
	vec_each(result, &verification.results) {
		if (result->verdict == PROOF_PROVED || result->verdict != verification.verdict)
			continue;
		SCOPED(text_deinit) struct text check = {0};
		text_add_check(&check, result);
		TRY(text_check(&check));
		entry->reason = arena_printf(arena, "%s: %s", text_string(&check), result->reason);
		TRY_ALLOC(entry->reason);
		break;
	}
	return NULL;
}

static struct clrtrace_error *write_report(const struct analysis *analysis, size_t top,
					   const char *path)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	write_report_json(out, analysis, top, NULL);
	return out_commit(out);
}

static struct clrtrace_error *convert(const struct batch *batch, const struct batch_task *task,
				      const char *path, struct json *json)
{
	const struct batch_input *input = task->subject;
	struct batch_trace entry =
		batch_trace_unread(input->path, input->side, BATCH_SKIPPED, NULL);
	AUTO(trace_destroy) struct trace *trace = NULL;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		batch_load(batch, input, &batch->request.load.symbolize, &trace);
	bool skip = false;
	if (error)
		TRY(means_skip(error, task, &skip));
	else
		TRY(trace_has_only_other_cases(trace, batch->request.selection.benchmark_case,
					       &skip));
	if (error && !skip)
		return TAKE(error);
	if (error || skip) {
		remove(path); // of the trace that it once was
		entry.error = error ? error->message : "none of its benchmark cases matches --case";
		json_batch_trace(json, &entry);
		return NULL;
	}

	struct selection_options selection = batch_selection(batch, input, trace);
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	TRY(analysis_create(TAKE(trace), &selection, &analysis));
	SCOPED(arena_deinit) struct arena arena = {0};
	TRY(describe_analysis(analysis, &arena, &entry));
	if (input->side)
		TRY(describe_subjects(analysis, input->relative, &arena, &entry));
	if (batch->checks)
		TRY(describe_checks(analysis, batch->checks, &arena, &entry));
	TRY(analysis_find_warm_up(analysis));
	TRY(analysis_read_code(analysis, &batch->request.load.symbolize, CODE_FINGERPRINTS));
	TRY(analysis_include_tracing(analysis));
	TRY(write_report(analysis, batch->request.top, path));
	entry.report = task->output.text;
	json_batch_trace(json, &entry);
	return NULL;
}

static struct clrtrace_error *add_failure(struct batch *batch, const struct batch_task *task,
					  const char *cause)
{
	// By way of JSON, its text is repaired as all other entries' is, and so sorts as in a
	// merge.
	const struct batch_input *input = task->subject;
	struct batch_trace entry =
		batch_trace_unread(input->path, input->side, BATCH_FAILED, cause);
	SCOPED(text_deinit) struct text text = {0};
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open_memory(&text, &out));
	json_batch_trace(&(struct json){.out = out}, &entry);
	TRY(out_commit(out));
	return summary_add_trace(&batch->summary, text_string(&text));
}

// Traces of other cases are passed over, so a misspelt pattern would never apply. It may be NULL.
static struct clrtrace_error *note_if_absent(struct batch_summary *summary, struct pattern *pattern)
{
	if (!pattern)
		return NULL;
	vec_each(trace, &summary->traces) {
		for (size_t i = 0; i < trace->case_count; i++) {
			if (case_matches(pattern, trace->cases[i].id))
				return NULL;
		}
	}
	TRY(pattern_check(pattern));
	return summary_add_absent_case(summary, pattern_source(pattern));
}

struct clrtrace_error *batch_convert(struct batch *batch)
{
	static const struct task_kind conversion = {convert, summary_add_trace, add_failure};
	TRY(batch_find_inputs(batch, &batch->found));
	TRY(batch_folder_create(batch->folder));
	if (batch->summary.shard_count)
		TRY(batch_folder_begin_shard(batch->folder, &batch->summary));
	AUTO_VEC task_list tasks = {0};
	vec_each(input, &batch->found) {
		struct batch_task task = {
			.kind = &conversion,
			.subject = input,
			.output = batch_report_file(input->path, input->side),
			.stamp = stamp_text(batch->settings, input->side ? input->relative : NULL)};
		TRY(stamp_files(input->path, &task.stamp, &task.bytes));
		for (size_t i = 0; i < input->with_count; i++)
			TRY(stamp_files(input->with[i], &task.stamp, &task.bytes));
		TRY(vec_push(&tasks, task));
	}
	TRY(tasks_run(batch, &tasks));
	for (size_t i = 0; batch->checks && i < batch->checks->count; i++)
		TRY(note_if_absent(&batch->summary, batch->checks->items[i].benchmark_case));
	return note_if_absent(&batch->summary, batch->request.selection.benchmark_case);
}
