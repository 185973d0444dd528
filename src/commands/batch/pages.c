// With --pages: an HTML page for each trace and each pair. A report holds no stacks, so each trace
// is read once more. So are those of the largest regressions, for their instructions.
#include "base/idmap.h"
#include "commands/batch/inputs.h"
#include "commands/batch/pairing.h"
#include "commands/report/report.h"

#include <stdio.h>

// The subject of a task: a trace's input, or a pair and how its runs are read.
struct page_subject {
	struct batch_page *entry;
	const struct batch_input *input;
	const struct case_pair *pair;
	run_reader *read;
};

static struct clrtrace_error *write_trace_page(const struct batch *batch,
					       const struct batch_input *input, struct out *out)
{
	AUTO(trace_destroy) struct trace *trace = NULL;
	TRY(batch_load(batch, input, &batch->request.load.symbolize, &trace));
	struct selection_options selection = batch_selection(batch, input, trace);
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	TRY(analysis_create(TAKE(trace), &selection, &analysis));
	TRY(analysis_find_warm_up(analysis));
	struct request request = batch->request;
	request.analysis = analysis;
	request.out = out;
	return write_overview(&request, "report");
}

static struct clrtrace_error *write_pair_page(const struct batch *batch,
					      const struct page_subject *subject, struct out *out)
{
	SCOPED(pair_diff_deinit) struct pair_diff compared = {0};
	TRY(pair_diff_init(&compared, batch, subject->pair, subject->read, false));
	struct shown_diff shown = {.label = pairing_label(batch->pairing, subject->pair),
				   .diff = &compared.diff};
	write_diff_html(out, &shown, 1, SIZE_MAX);
	return NULL;
}

static struct clrtrace_error *write_page(const struct batch *batch, const struct batch_task *task,
					 const char *path, struct json *entry)
{
	const struct page_subject *subject = task->subject;
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	TRY(subject->pair ? write_pair_page(batch, subject, out)
			  : write_trace_page(batch, subject->input, out));
	json_begin_object(entry, NULL);
	json_end_object(entry);
	return out_commit(out);
}

static struct clrtrace_error *add_failure(struct batch *batch, const struct batch_task *task,
					  const char *cause)
{
	struct batch_page *entry = ((const struct page_subject *)task->subject)->entry;
	entry->file = NULL;
	TRY_ALLOC(entry->error = arena_string(&batch->summary.arena, cause));
	batch->summary.failed_pages++;
	return NULL;
}

// `source` is the report or the diff, which is written anew whenever its inputs change.
static struct clrtrace_error *add_task(struct batch *batch, struct batch_task task,
				       struct page_subject subject, const char *source,
				       task_list *tasks)
{
	static const struct task_kind page = {write_page, task_add_nothing, add_failure};
	struct arena *arena = &batch->summary.arena;
	task.kind = &page;
	task.output = batch_page_file(source);
	TRY(stamp_files(batch_path_in(batch->folder, source).text, &task.stamp,
			task.bundle ? &(uint64_t){0} : &task.bytes));
	struct page_subject *kept = arena_new(arena, struct page_subject);
	TRY_ALLOC(task.subject = kept);
	*kept = subject;
	TRY_ALLOC(subject.entry->file = arena_string(arena, task.output.text));
	return vec_push(tasks, task);
}

static struct clrtrace_error *write_trace_pages(struct batch *batch)
{
	SCOPED(idmap_deinit) struct idmap by_report = {0};
	for (uint32_t i = 0; i < batch->summary.traces.count; i++)
		TRY(idmap_put(&by_report, stamp_text(0, batch->summary.traces.items[i].report), i));
	AUTO_VEC task_list tasks = {0};
	vec_each(input, &batch->found) {
		struct batch_file report = batch_report_file(input->path, input->side);
		uint32_t at = idmap_get(&by_report, stamp_text(0, report.text));
		if (at == ID_NONE)
			continue;
		struct page_subject subject = {&batch->summary.traces.items[at].page,
					       .input = input};
		TRY(add_task(batch, (struct batch_task){0}, subject, report.text, &tasks));
	}
	return tasks_run(batch, &tasks);
}

// A worker keeps what it has read for its next pair, so one call has one reader.
static struct clrtrace_error *write_pair_pages(struct batch *batch, size_t first, size_t end,
					       run_reader *read)
{
	AUTO_VEC task_list tasks = {0};
	for (size_t i = first; i < end; i++) {
		struct batch_pair *entry = &batch->summary.pairs.items[i];
		const struct case_pair *pair =
			entry->diff ? pairing_find(batch->pairing, entry->name) : NULL;
		if (!pair)
			continue;
		struct batch_task task = pairing_task(batch, pair);
		task.stamp = stamp_number(task.stamp, read == read_listed_runs);
		TRY(add_task(batch, task,
			     (struct page_subject){&entry->page, .pair = pair, .read = read},
			     entry->diff, &tasks));
	}
	return tasks_run(batch, &tasks);
}

struct clrtrace_error *batch_write_pages(struct batch *batch)
{
	TRY(batch_folder_add(batch->folder, BATCH_PAGES));
	overview_prepare(&batch->request);
	TRY(write_trace_pages(batch));
	size_t listed = batch->merge ? 0 : MIN(batch->summary.regressions, BATCH_TOP_REGRESSIONS);
	TRY(write_pair_pages(batch, 0, listed, read_listed_runs));
	return write_pair_pages(batch, listed, batch->summary.pairs.count, read_stored_runs);
}

struct clrtrace_error *batch_note_stale_pages(struct batch *batch)
{
	struct path_buffer folder = batch_path_in(batch->folder, BATCH_PAGES);
	// Other shards may have theirs in the folder.
	if (batch->summary.shard_count || !path_exists(folder.text))
		return NULL;
	SCOPED(idmap_deinit) struct idmap named = {0};
	vec_each(trace, &batch->summary.traces)
		TRY(idmap_put(&named, stamp_text(0, trace->page.file), 0));
	vec_each(pair, &batch->summary.pairs)
		TRY(idmap_put(&named, stamp_text(0, pair->page.file), 0));
	AUTO_VEC folder_entry_list entries = {0};
	TRY(folder_list(folder.text, SIZE_MAX, &batch->summary.arena, &entries));
	vec_each(entry, &entries) {
		struct batch_file file;
		snprintf(file.text, sizeof(file.text), BATCH_PAGES "/%s", entry->name);
		if (batch_is_own_name(entry->name, ".html") &&
		    idmap_get(&named, stamp_text(0, file.text)) == ID_NONE)
			TRY(vec_push(&batch->stale_outputs, file));
	}
	return NULL;
}
