// Writes the diffs of the largest regressions with their listings. Reports hold no instructions, so
// the traces of these pairs are read once more.
#include "commands/batch/inputs.h"
#include "commands/batch/tasks.h"
#include "commands/diff/diff.h"
#include "profile/sampled_code.h"

#include <stdio.h>

enum {
	METHODS_LISTED = 20
};

struct listed_run {
	const struct batch_input *input;
	enum side side;
	uint32_t pid; // of the benchmark, or PID_UNKNOWN
};

struct listed_pair {
	struct batch_pair *pair;
	VEC(struct listed_run) runs;
};

struct listed_pairs {
	struct listed_pair items[BATCH_TOP_REGRESSIONS];
	size_t count;
};

struct runs_by_side {
	VEC(struct run *) runs[SIDES];
};

static void listed_pairs_deinit(struct listed_pairs *pairs)
{
	for (size_t i = 0; i < pairs->count; i++)
		vec_free(&pairs->items[i].runs);
}

static void runs_by_side_deinit(struct runs_by_side *all)
{
	each_side(side) {
		vec_each(run, &all->runs[side])
			run_destroy(*run);
		vec_free(&all->runs[side]);
	}
}

static struct clrtrace_error *read_run(const struct batch *batch, const struct listed_run *listed,
				       struct run **run)
{
	struct symbolize_options images = batch->request.load.symbolize;
	images.all_images = true;
	AUTO(trace_destroy) struct trace *trace = NULL;
	TRY(batch_load(batch, listed->input, &images, &trace));
	struct selection_options selection = batch_selection(batch, listed->input, trace);
	if (listed->pid != PID_UNKNOWN) {
		selection.has_pid = true;
		selection.pid = listed->pid;
	}
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	TRY(analysis_create(TAKE(trace), &selection, &analysis));
	TRY(analysis_read_code(analysis, &images, CODE_LISTINGS));
	return run_from_analysis(analysis, run);
}

static struct clrtrace_error *write_listing(const struct batch *batch,
					    const struct batch_task *task, const char *path,
					    struct json *entry)
{
	const struct listed_pair *listed = task->subject;
	SCOPED(runs_by_side_deinit) struct runs_by_side all = {0};
	vec_each(run, &listed->runs) {
		TRY(vec_push(&all.runs[run->side], NULL));
		TRY(read_run(batch, run, vec_last(&all.runs[run->side])));
	}
	struct run_set sets[SIDES];
	each_side(side)
		sets[side] = (struct run_set){(const struct run *const *)all.runs[side].items,
					      all.runs[side].count};
	SCOPED(diff_deinit) struct diff diff = {0};
	TRY(diff_init(&diff, sets[SIDE_BASE], sets[SIDE_COMPARE],
		      &(struct diff_options){.threshold = batch->threshold, .listings = true}));

	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	struct page page = page_begin(out, true);
	page_heading(&page, "%s", listed->pair->name);
	write_diff_page(&page, &diff, METHODS_LISTED);
	page_end(&page);
	json_begin_object(entry, NULL);
	json_end_object(entry);
	return out_commit(out);
}

// A listing has no entry of its own: its pair names it, unless it failed.
static struct clrtrace_error *add_nothing(struct batch_summary *summary, const char *entry)
{
	(void)summary;
	(void)entry;
	return NULL;
}

static struct clrtrace_error *add_failure(struct batch_summary *summary,
					  const struct batch_task *task, const char *cause)
{
	struct batch_pair *pair = ((const struct listed_pair *)task->subject)->pair;
	pair->listing = NULL;
	TRY_ALLOC(pair->listing_error = arena_string(&summary->arena, cause));
	summary->failed_pairs++;
	return NULL;
}

// A trace's report is named after its path and side.
static struct clrtrace_error *find_runs(const struct batch_summary *summary,
					const batch_input_list *inputs, struct listed_pair *listed)
{
	vec_each(trace, &summary->traces) {
		for (size_t i = 0; trace->report && i < trace->subject_count; i++) {
			if (!same_text(trace->subjects[i].name, listed->pair->name))
				continue;
			const struct batch_input *found = NULL;
			vec_each(input, inputs) {
				if (!found && same_text(input->side, trace->side) &&
				    same_text(batch_report_file(input->path, input->side).text,
					      trace->report))
					found = input;
			}
			if (!found)
				return error_new(CLRTRACE_ERROR_INPUT, "%s: is no longer there",
						 trace->path);
			enum side side = same_text(trace->side, "base") ? SIDE_BASE : SIDE_COMPARE;
			TRY(vec_push(&listed->runs,
				     (struct listed_run){found, side, trace->subjects[i].pid}));
		}
	}
	return NULL;
}

static struct clrtrace_error *add_task(struct batch *batch, struct listed_pair *listed,
				       task_list *tasks)
{
	static const struct task_kind listing = {write_listing, add_nothing, add_failure};
	struct batch_task task = {.kind = &listing,
				  .subject = listed,
				  .output = batch_listing_file(listed->pair->name)};
	// The diff is written anew whenever a report or the threshold has changed.
	TRY(stamp_files(batch_path_in(batch->folder, listed->pair->diff).text, &task.stamp,
			&task.bytes));
	TRY_ALLOC(listed->pair->listing = arena_string(&batch->summary.arena, task.output.text));
	return vec_push(tasks, task);
}

// So that the folder, which a job keeps whole, shows no regression that is gone.
static struct clrtrace_error *note_stale_listings(struct batch *batch,
						  const struct listed_pairs *pairs)
{
	AUTO_VEC folder_entry_list entries = {0};
	TRY(folder_list(batch_path_in(batch->folder, BATCH_LISTINGS).text, SIZE_MAX,
			&batch->summary.arena, &entries));
	vec_each(entry, &entries) {
		struct batch_file file;
		snprintf(file.text, sizeof(file.text), BATCH_LISTINGS "/%s", entry->name);
		bool stale = path_exists(batch_memo_path(batch->folder, file.text).text) &&
			     ends_with_nocase(file.text, ".md");
		for (size_t i = 0; i < pairs->count; i++)
			stale &= !same_text(pairs->items[i].pair->listing, file.text);
		if (stale)
			TRY(vec_push(&batch->failed_outputs, file));
	}
	return NULL;
}

struct clrtrace_error *batch_list_regressions(struct batch *batch)
{
	if (!folder_create(batch_path_in(batch->folder, BATCH_LISTINGS)))
		return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot write in the folder %s",
				   batch->folder);
	AUTO_VEC batch_input_list inputs = {0};
	TRY(batch_find_inputs(batch, &inputs));
	SCOPED(listed_pairs_deinit) struct listed_pairs pairs = {0};
	AUTO_VEC task_list tasks = {0};
	while (pairs.count < MIN(batch->summary.regressions, BATCH_TOP_REGRESSIONS)) {
		struct listed_pair *listed = &pairs.items[pairs.count];
		listed->pair = &batch->summary.pairs.items[pairs.count++];
		TRY(find_runs(&batch->summary, &inputs, listed));
		TRY(add_task(batch, listed, &tasks));
	}
	TRY(tasks_run(batch, &tasks));
	return note_stale_listings(batch, &pairs);
}
