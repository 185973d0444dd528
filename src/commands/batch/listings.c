// Writes the diffs of the largest regressions with their listings. Reports hold no instructions, so
// the traces of these pairs are read once more.
#include "commands/batch/inputs.h"
#include "commands/batch/pairing.h"
#include "profile/sampled_code.h"

#include <stdio.h>

enum {
	METHODS_LISTED = 20
};

struct listed_pair {
	struct batch_pair *entry;
	const struct case_pair *pair;
};

// A trace's report is named after its path and side.
static const struct batch_input *input_of(const struct batch *batch,
					  const struct paired_trace *trace)
{
	vec_each(input, &batch->found) {
		if (same_text(input->side, trace->side) &&
		    same_text(batch_report_file(input->path, input->side).text, trace->report))
			return input;
	}
	return NULL;
}

struct clrtrace_error *read_listed_runs(const struct batch *batch,
					const struct paired_trace *paired, uint32_t pid,
					run_list *runs)
{
	const struct batch_input *input = input_of(batch, paired);
	if (!input)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: is no longer there", paired->path);
	struct symbolize_options images = batch->request.load.symbolize;
	images.all_images = true;
	AUTO(trace_destroy) struct trace *trace = NULL;
	TRY(batch_load(batch, input, &images, &trace));
	struct selection_options selection = batch_selection(batch, input, trace);
	if (pid != PID_UNKNOWN) {
		selection.has_pid = true;
		selection.pid = pid;
	}
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	TRY(analysis_create(TAKE(trace), &selection, &analysis));
	TRY(analysis_read_code(analysis, &images, CODE_LISTINGS));
	return runs_from_analysis(analysis, runs);
}

static struct clrtrace_error *write_listing(const struct batch *batch,
					    const struct batch_task *task, const char *path,
					    struct json *entry)
{
	const struct listed_pair *listed = task->subject;
	SCOPED(pair_diff_deinit) struct pair_diff compared = {0};
	TRY(pair_diff_init(&compared, batch, listed->pair, read_listed_runs, true));
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	struct page page = page_begin(out, true);
	page_heading(&page, "%s", listed->entry->name);
	write_diff_page(&page, &compared.diff, METHODS_LISTED);
	page_end(&page);
	json_begin_object(entry, NULL);
	json_end_object(entry);
	return out_commit(out);
}

static struct clrtrace_error *add_failure(struct batch *batch, const struct batch_task *task,
					  const char *cause)
{
	struct batch_pair *entry = ((const struct listed_pair *)task->subject)->entry;
	entry->listing = NULL;
	TRY_ALLOC(entry->listing_error = arena_string(&batch->summary.arena, cause));
	batch->summary.failed_pairs++;
	return NULL;
}

static struct clrtrace_error *add_task(struct batch *batch, struct listed_pair *listed,
				       task_list *tasks)
{
	static const struct task_kind listing = {write_listing, task_add_nothing, add_failure};
	struct batch_task task = pairing_task(batch, listed->pair);
	task.kind = &listing;
	task.subject = listed;
	task.output = batch_listing_file(listed->entry->name);
	TRY_ALLOC(listed->entry->listing = arena_string(&batch->summary.arena, task.output.text));
	return vec_push(tasks, task);
}

struct clrtrace_error *batch_list_regressions(struct batch *batch)
{
	TRY(batch_folder_add(batch->folder, BATCH_LISTINGS));
	struct listed_pair listed[BATCH_TOP_REGRESSIONS];
	AUTO_VEC task_list tasks = {0};
	for (size_t i = 0; i < MIN(batch->summary.regressions, BATCH_TOP_REGRESSIONS); i++) {
		struct batch_pair *entry = &batch->summary.pairs.items[i];
		listed[i] = (struct listed_pair){entry, pairing_find(batch->pairing, entry->name)};
		if (listed[i].pair)
			TRY(add_task(batch, &listed[i], &tasks));
	}
	return tasks_run(batch, &tasks);
}

static bool is_listed(const struct batch_summary *summary, const char *file)
{
	for (size_t i = 0; i < MIN(summary->regressions, BATCH_TOP_REGRESSIONS); i++) {
		if (same_text(summary->pairs.items[i].listing, file))
			return true;
	}
	return false;
}

struct clrtrace_error *batch_note_stale_listings(struct batch *batch)
{
	struct path_buffer folder = batch_path_in(batch->folder, BATCH_LISTINGS);
	if (!path_exists(folder.text))
		return NULL;
	AUTO_VEC folder_entry_list entries = {0};
	TRY(folder_list(folder.text, SIZE_MAX, &batch->summary.arena, &entries));
	vec_each(entry, &entries) {
		struct batch_file file;
		snprintf(file.text, sizeof(file.text), BATCH_LISTINGS "/%s", entry->name);
		if (batch_is_own_name(entry->name, ".md") && !is_listed(&batch->summary, file.text))
			TRY(vec_push(&batch->stale_outputs, file));
	}
	return NULL;
}
