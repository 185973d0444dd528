// Joins the summaries of other batches, and copies their reports into the output folder.
#include "base/idmap.h"
#include "commands/batch/tasks.h"
#include "commands/report/report.h"

#include <math.h>

enum {
	MISSING_SHARDS_NAMED = 20
};

struct merge_source {
	const char *folder, *summary;
	size_t end; // of its traces, among those of all sources
};

struct batch_merge {
	struct batch_summary *summary;
	VEC(struct merge_source) sources;
	uint32_t shard_count;	// or 0 if no source is a shard
	struct idmap shards;	// those that were read
	const char *unfinished; // the summary of one that only began, or NULL
};

static void merge_deinit(struct batch_merge *merge)
{
	vec_free(&merge->sources);
	idmap_deinit(&merge->shards);
}

static struct clrtrace_error *read_source(struct batch_merge *merge, const char *folder,
					  const char *path)
{
	uint32_t shard = 0, count = 0;
	TRY(summary_file_read(path, merge->summary, !merge->sources.count, &shard, &count));
	TRY(vec_push(&merge->sources,
		     (struct merge_source){folder, path, merge->summary->traces.count}));
	if (!count)
		return NULL;
	if (merge->shard_count && count != merge->shard_count)
		return error_new(CLRTRACE_ERROR_INPUT,
				 "%s is one of %" PRIu32
				 " shards, and an earlier one is of %" PRIu32,
				 path, count, merge->shard_count);
	merge->shard_count = count;
	return idmap_put(&merge->shards, shard, 0);
}

static struct clrtrace_error *read_operand(struct batch_merge *merge, const char *path)
{
	struct arena *arena = &merge->summary->arena;
	if (path_status(path).kind != PATH_FOLDER) {
		const char *folder =
			arena_printf(arena, "%.*s.", (int)(path_base(path) - path), path);
		TRY_ALLOC(folder);
		return read_source(merge, folder, path);
	}
	AUTO_VEC folder_entry_list summaries = {0};
	TRY(batch_folder_shards(path, arena, &summaries));
	if (!summaries.count) {
		struct folder_entry whole = {
			.path = arena_printf(arena, "%s/" BATCH_SUMMARY, path)};
		TRY_ALLOC(whole.path);
		TRY(vec_push(&summaries, whole));
	}
	vec_each(summary, &summaries) {
		struct path_status status = path_status(summary->path);
		if (status.kind && !status.size)
			merge->unfinished = summary->path;
		else
			TRY(read_source(merge, path, summary->path));
	}
	return NULL;
}

static struct clrtrace_error *check_shards(const struct batch_merge *merge)
{
	if (merge->shards.count == merge->shard_count)
		return merge->unfinished ? error_new(CLRTRACE_ERROR_INPUT,
						     "%s is empty: its run has not finished",
						     merge->unfinished)
					 : NULL;
	SCOPED(text_deinit) struct text missing = {0};
	unsigned named = 0;
	for (uint64_t shard = 1; shard <= merge->shard_count && named <= MISSING_SHARDS_NAMED;
	     shard++) {
		if (idmap_get(&merge->shards, shard) != ID_NONE)
			continue;
		if (named++ < MISSING_SHARDS_NAMED)
			text_printf(&missing, "%s%" PRIu64, missing.size ? ", " : "", shard);
		else
			text_add(&missing, ", ...");
	}
	TRY(text_check(&missing));
	return error_new(CLRTRACE_ERROR_INPUT,
			 "of %" PRIu32 " shards, these have not finished or were not given: %s",
			 merge->shard_count, text_string(&missing));
}

static struct clrtrace_error *copy_file(struct path_buffer from, struct path_buffer to)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(from.text, &file));
	return same_file(file_status(file), path_status(to.text)) ? NULL
								  : out_copy_file(file, to.text);
}

// A report that is gone fails its trace. A memo only saves a later run some work.
static struct clrtrace_error *copy_outputs(struct batch_trace *trace,
					   const struct merge_source *source, const char *folder,
					   struct arena *arena)
{
	if (trace->report && !batch_is_report_file(trace->report))
		return error_new(CLRTRACE_ERROR_INPUT, "%s: %s is not in the folder of reports",
				 source->summary, trace->report);
	struct batch_file unwritten = batch_report_file(trace->path, trace->side);
	const char *report = trace->report ? trace->report : unwritten.text;
	AUTO(clrtrace_error_free) struct clrtrace_error *error = NULL;
	if (trace->report)
		error = copy_file(batch_path_in(source->folder, report),
				  batch_path_in(folder, report));
	if (!error) {
		error = copy_file(batch_memo_path(source->folder, report),
				  batch_memo_path(folder, report));
		return error_is_fatal(error) ? TAKE(error) : NULL;
	}
	if (error->code != CLRTRACE_ERROR_INPUT)
		return TAKE(error);
	*trace = batch_trace_unread(trace->path, trace->side, BATCH_FAILED,
				    arena_string(arena, error->message));
	TRY_ALLOC(trace->error);
	return NULL;
}

// A trace whose page is gone keeps its report.
static struct clrtrace_error *copy_page(struct batch_trace *trace, const char *from, const char *to,
					struct arena *arena)
{
	if (!TAKE(trace->page.file) || !trace->report)
		return NULL;
	struct batch_file page = batch_page_file(trace->report);
	TRY(batch_folder_add(to, BATCH_PAGES));
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		copy_file(batch_path_in(from, page.text), batch_path_in(to, page.text));
	if (error)
		return error->code == CLRTRACE_ERROR_INPUT ? NULL : TAKE(error);
	TRY_ALLOC(trace->page.file = arena_string(arena, page.text));
	return NULL;
}

static struct clrtrace_error *add_case(batch_case_list *cases, const struct run *run,
				       struct arena *arena)
{
	struct batch_case added = {
		.id = run_case(run), .pid = run->pid, .iterations = run->iterations.count};
	double ns = 0, operations = 0;
	vec_each(iteration, &run->iterations) {
		ns += iteration->ns;
		operations += iteration->operations;
	}
	added.ns_per_op = operations > 0 ? ns / operations : (double)NAN;
	if (added.id.name)
		TRY_ALLOC(added.id.name = arena_string(arena, added.id.name));
	if (added.id.job)
		TRY_ALLOC(added.id.job = arena_string(arena, added.id.job));
	return vec_push(cases, added);
}

// A summary of release 1.0.0 lists no cases, so their jobs would be pooled. Its reports have them.
// One that cannot be read fails its pairs later.
static struct clrtrace_error *recover_cases(struct batch_trace *trace, const char *folder,
					    struct arena *arena)
{
	if (trace->case_count || !trace->benchmark || !trace->report)
		return NULL;
	SCOPED(run_list_deinit) run_list runs = {0};
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		report_file_read_all(batch_path_in(folder, trace->report).text, NULL,
				     &(struct selection_options){.benchmark = true}, &runs);
	if (error)
		return error_is_fatal(error) ? TAKE(error) : NULL;
	AUTO_VEC batch_case_list cases = {0};
	vec_each(run, &runs)
		TRY(add_case(&cases, *run, arena));
	return batch_trace_keep_cases(trace, &cases, arena);
}

// Of two entries for one trace, the later source's stands.
static struct clrtrace_error *drop_repeats(struct batch_summary *summary)
{
	SCOPED(idmap_deinit) struct idmap positions = {0};
	uint32_t kept = 0;
	vec_each(trace, &summary->traces) {
		// Paths that are not UTF-8 can be stored alike, but their reports cannot.
		struct batch_file file = batch_report_file(trace->path, trace->side);
		uint64_t key = stamp_text(0, trace->report ? trace->report : file.text);
		uint32_t at = idmap_get(&positions, key);
		if (at == ID_NONE) {
			at = kept++;
			TRY(idmap_put(&positions, key, at));
		}
		summary->traces.items[at] = *trace;
	}
	summary->traces.count = kept;
	return NULL;
}

struct clrtrace_error *batch_merge(struct batch *batch)
{
	struct batch_summary *summary = &batch->summary;
	SCOPED(merge_deinit) struct batch_merge merge = {.summary = summary};
	vec_each(path, &batch->inputs)
		TRY(read_operand(&merge, *path));
	TRY(check_shards(&merge));
	TRY(batch_folder_create(batch->folder));
	size_t next = 0;
	vec_each(source, &merge.sources) {
		for (; next < source->end; next++) {
			TRY(interrupt_check());
			TRY(copy_outputs(&summary->traces.items[next], source, batch->folder,
					 &summary->arena));
			TRY(copy_page(&summary->traces.items[next], source->folder, batch->folder,
				      &summary->arena));
			TRY(recover_cases(&summary->traces.items[next], batch->folder,
					  &summary->arena));
		}
	}
	return drop_repeats(summary);
}
