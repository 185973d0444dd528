#include "commands/batch/convert.h"

#include "commands/batch/describe.h"
#include "commands/batch/names.h"
#include "commands/batch/output.h"
#include "commands/batch/stamp.h"
#include "commands/batch/stored.h"
#include "commands/batch/tasks.h"
#include "commands/report/report.h"

#include <unistd.h>

static struct clrtrace_error *load(const struct batch_options *options,
				   const struct batch_input *input, struct trace **trace)
{
	// Reading a pipe or a device could block.
	AUTO(file_close) struct file *regular = NULL;
	if (!input->is_folder)
		TRY(file_open(input->path, &regular));
	struct load_options one = *options->load;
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
					 const struct task *task, bool *skip)
{
	const struct batch_input *input = task->subject;
	bool foreign = error->code == CLRTRACE_ERROR_NOT_A_TRACE;
	*skip = false;
	if (input->wanted || has_trace_extension(input->path) ||
	    (!foreign && error->code != CLRTRACE_ERROR_INPUT))
		return NULL;
	enum beginning beginning;
	TRY(beginning_of(input->path, &beginning));
	uint64_t bytes = 0;
	TRY(stamp_files(input->path, &(uint64_t){0}, &bytes));
	// A zip is what recorders write, so one counts until its members have been seen.
	bool other = ends_with_nocase(input->path, ".zip")
			     ? foreign && beginning == BEGINS_PACKED
			     : foreign || beginning != BEGINS_AS_TRACE;
	*skip = other && bytes >= task->bytes;
	return NULL;
}

static bool has_measured_interval(const struct trace *trace)
{
	vec_each(process, &trace->processes) {
		bool started = false;
		vec_each(marker, &(*process)->markers) {
			if (started && marker->kind == MARKER_ITERATION_STOP)
				return true;
			started |= marker->kind == MARKER_ITERATION_START;
		}
	}
	return false;
}

static struct clrtrace_error *write_report(const struct analysis *analysis, size_t top,
					   const char *path)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	write_report_json(out, analysis, top, NULL);
	return out_commit(out);
}

static struct clrtrace_error *convert(const struct batch_options *options, const struct task *task,
				      const char *path, struct json *json)
{
	const struct batch_input *input = task->subject;
	struct batch_trace entry =
		batch_trace_unread(input->path, input->side, BATCH_SKIPPED, NULL);
	AUTO(trace_destroy) struct trace *trace = NULL;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = load(options, input, &trace);
	if (error) {
		bool skip = false;
		TRY(means_skip(error, task, &skip));
		if (!skip)
			return TAKE(error);
		unlink(path); // of the trace that it once was
		entry.error = error->message;
		json_batch_trace(json, &entry);
		return NULL;
	}

	struct selection_options selection = *options->selection;
	selection.benchmark |= input->side && has_measured_interval(trace);
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	TRY(analysis_create(TAKE(trace), &selection, &analysis));
	SCOPED(arena_deinit) struct arena arena = {0};
	TRY(describe_analysis(analysis, &arena, &entry));
	if (input->side)
		TRY(describe_subjects(analysis, input->relative, &arena, &entry));
	if (options->checks)
		TRY(describe_checks(analysis, options->checks, &arena, &entry));
	TRY(write_report(analysis, options->top, path));
	entry.report = task->output.text;
	json_batch_trace(json, &entry);
	return NULL;
}

static struct clrtrace_error *add_failure(struct batch_summary *summary, const struct task *task,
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
	return summary_add_trace(summary, text_string(&text));
}

static struct clrtrace_error *task_for(const struct batch_input *input, uint64_t settings,
				       struct task *task)
{
	*task = (struct task){.subject = input,
			      .output = batch_report_file(input->path, input->side),
			      .stamp = stamp_text(settings, input->side ? input->relative : NULL)};
	TRY(stamp_files(input->path, &task->stamp, &task->bytes));
	for (size_t i = 0; i < input->with_count; i++)
		TRY(stamp_files(input->with[i], &task->stamp, &task->bytes));
	return NULL;
}

struct clrtrace_error *batch_convert(const struct batch_options *options,
				     const struct batch_inputs *inputs, struct batch_result *result)
{
	static const struct task_kind conversion = {convert, summary_add_trace, add_failure};
	AUTO_VEC task_list tasks = {0};
	vec_each(input, &inputs->list) {
		struct task task;
		TRY(task_for(input, options->settings, &task));
		TRY(vec_push(&tasks, task));
	}
	return tasks_run(options, &conversion, &tasks, result);
}
