#include "commands/trend/inputs.h"

#include "commands/batch/batch.h"
#include "commands/report/report.h"
#include "commands/trend/segments.h"
#include "parsers/input/text_file.h"
#include "parsers/record/manifest.h"
#include "profile/case_analyses.h"
#include "profile/iterations.h"
#include "profile/sampled_code.h"

struct clrtrace_error *trend_keep(struct trend_inputs *inputs, const char **text)
{
	if (*text)
		TRY_ALLOC(*text = pool_add(&inputs->strings, *text));
	return NULL;
}

struct clrtrace_error *trend_skip(struct trend_inputs *inputs, const char *path, const char *reason)
{
	// An error's message begins with its file.
	if (starts_with(reason, path) && starts_with(reason + strlen(path), ": "))
		reason += strlen(path) + strlen(": ");
	TRY(trend_keep(inputs, &path));
	TRY(trend_keep(inputs, &reason));
	return vec_push(&inputs->skipped, (struct skipped_input){path, reason, false});
}

// A path need not be UTF-8, so it is not pooled.
static struct clrtrace_error *add_file(struct trend_inputs *inputs, struct trend_input input)
{
	TRY_ALLOC(input.path = arena_string(&inputs->strings.arena, input.path));
	return vec_push(&inputs->files, input);
}

// The base before the other side, and run9 before run10.
static int compare_traces(const void *first, const void *second)
{
	const struct batch_trace *a = first, *b = second;
	ORDER_BY(compare_text(a->side, b->side), 0);
	return strverscmp(a->path, b->path);
}

static struct clrtrace_error *keep_cases(struct trend_inputs *inputs,
					 const struct batch_trace *trace, struct trend_input *input)
{
	if (!trace->case_count)
		return NULL;
	TRY_ALLOC(input->cases = arena_copy(&inputs->strings.arena, trace->cases,
					    trace->case_count * sizeof(*trace->cases)));
	input->case_count = trace->case_count;
	for (struct batch_case *each = input->cases; each < input->cases + input->case_count;
	     each++) {
		each->hottest = NULL;
		TRY(trend_keep(inputs, &each->id.name));
		TRY(trend_keep(inputs, &each->id.job));
	}
	return NULL;
}

static struct clrtrace_error *add_batch(struct trend_inputs *inputs, const char *folder)
{
	SCOPED(batch_summary_deinit) struct batch_summary summary = {0};
	uint32_t shard, shards;
	TRY(summary_file_read(batch_path_in(folder, BATCH_SUMMARY).text, &summary, true, &shard,
			      &shards));
	vec_sort(&summary.traces, compare_traces);
	size_t first = inputs->files.count;
	vec_each(trace, &summary.traces) {
		if (trace->status == BATCH_FAILED)
			TRY(trend_skip(inputs, trace->path,
				       trace->error ? trace->error : "the batch failed on it"));
		if (!trace->report)
			continue;
		if (!batch_is_report_file(trace->report))
			return error_new(CLRTRACE_ERROR_INPUT,
					 "%s: its summary names a report outside of it", folder);
		struct path_buffer path = batch_path_in(folder, trace->report);
		struct trend_input input = {.path = path.text, .batch = first};
		const char *name = path_base(trace->path);
		TRY_ALLOC(input.subject =
				  pool_add_bytes(&inputs->strings, name, undated_stem_size(name)));
		TRY(keep_cases(inputs, trace, &input));
		TRY(add_file(inputs, input));
	}
	return NULL;
}

static bool holds(const char *folder, const char *name)
{
	return path_exists(batch_path_in(folder, name).text);
}

static int compare_entries(const void *first, const void *second)
{
	const struct folder_entry *a = first, *b = second;
	return strverscmp(a->name, b->name);
}

// What the name of a folder's entry says that it is.
enum entry_kind {
	ENTRY_OTHER,
	ENTRY_BATCH,
	ENTRY_REPORT,
	ENTRY_TRACE,
	ENTRY_PART, // a trace of a kind that often needs others beside it
	ENTRY_KINDS
};

static enum entry_kind entry_kind_of(const struct folder_entry *entry)
{
	const char *name = entry->name, *json = strstr(name, ".json");
	if (name[0] == '.')
		return ENTRY_OTHER;
	if (holds(entry->path, BATCH_SUMMARY))
		return ENTRY_BATCH;
	if (json && (!json[strlen(".json")] || json[strlen(".json")] == '.'))
		return ENTRY_REPORT;
	if (ends_with_nocase(name, ".etl") ||
	    (strstr(name, "perf.data") && has_trace_extension(name)))
		return ENTRY_PART;
	return has_trace_extension(name) || ends_with_nocase(name, ".zip") ||
			       holds(entry->path, RECORD_MANIFEST_NAME)
		       ? ENTRY_TRACE
		       : ENTRY_OTHER;
}

// Whether "a.json" lies beside "a.nettrace", and so is the same run.
static bool has_report(const struct folder_entry *trace)
{
	const char *dot = strrchr(trace->name, '.');
	int stem = (int)(strlen(trace->path) - (dot ? strlen(dot) : 0));
	return path_exists(path_printf("%.*s.json", stem, trace->path).text);
}

// With one trace in it, or a few that may be parts, a folder is one recording, as for any command.
static struct clrtrace_error *add_folder(struct trend_inputs *inputs, const char *folder)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	AUTO_VEC folder_entry_list entries = {0};
	TRY(folder_list(folder, SIZE_MAX, &arena, &entries));
	vec_sort(&entries, compare_entries);
	size_t counts[ENTRY_KINDS] = {0};
	vec_each(entry, &entries)
		counts[entry_kind_of(entry)]++;
	size_t least = counts[ENTRY_PART] ? RUNS_TO_TELL : counts[ENTRY_TRACE] == 1 ? 3 : 1;
	if (entries.count - counts[ENTRY_OTHER] < least || holds(folder, RECORD_MANIFEST_NAME))
		return add_file(inputs, (struct trend_input){.path = folder});
	vec_each(entry, &entries) {
		enum entry_kind kind = entry_kind_of(entry);
		if (kind == ENTRY_BATCH)
			TRY(add_batch(inputs, entry->path));
		else if (kind == ENTRY_REPORT || (kind != ENTRY_OTHER && !has_report(entry)))
			TRY(add_file(inputs, (struct trend_input){.path = entry->path}));
	}
	return NULL;
}

static struct clrtrace_error *add_path(struct trend_inputs *inputs, const char *path)
{
	enum path_kind kind = path_status(path).kind;
	if (kind == PATH_ABSENT && !same_text(path, "-"))
		return error_errno(CLRTRACE_ERROR_INPUT, "%s", path);
	if (kind != PATH_FOLDER)
		return add_file(inputs, (struct trend_input){.path = path});
	return holds(path, BATCH_SUMMARY) ? add_batch(inputs, path) : add_folder(inputs, path);
}

// A name that only one batch has is that of a run, and not of what was run.
static struct clrtrace_error *keep_shared_subjects(struct trend_inputs *inputs)
{
	AUTO(free) struct subject_use {
		const struct trend_input *first;
		bool shared;
	} *uses = new_array(inputs->strings.strings.count, sizeof(*uses));
	TRY_ALLOC(uses);
	vec_each(input, &inputs->files) {
		if (!input->subject)
			continue;
		struct subject_use *use = &uses[pool_id(input->subject)];
		use->first = use->first ? use->first : input;
		use->shared |= use->first->batch != input->batch;
	}
	vec_each(input, &inputs->files) {
		if (input->subject && !uses[pool_id(input->subject)].shared)
			input->subject = NULL;
	}
	return NULL;
}

struct clrtrace_error *trend_inputs_list(struct trend_inputs *inputs)
{
	vec_each(path, &inputs->request->invocation->operands)
		TRY(add_path(inputs, *path));
	return keep_shared_subjects(inputs);
}

struct run_collector {
	const struct symbolize_options *images; // NULL if the code is not wanted
	run_list *runs;
};

static struct clrtrace_error *collect_runs(void *context, struct analysis *analysis)
{
	const struct run_collector *collector = context;
	if (collector->images)
		TRY(analysis_read_code(analysis, collector->images, CODE_FINGERPRINTS));
	return runs_from_analysis(analysis, collector->runs);
}

static struct clrtrace_error *read_trace(struct request *request, const char *path, bool with_code,
					 run_list *runs)
{
	AUTO(trace_destroy) struct trace *trace = NULL;
	TRY(request_trace(request, path, &trace));
	struct run_collector collector = {with_code ? &request->load.symbolize : NULL, runs};
	struct selection_options options = request->selection;
	TRY(visit_case_analyses(&trace, options, collect_runs, &collector));
	if (runs->count || options.benchmark_case)
		return NULL;
	// A benchmark is never taken for a plain program: this says why it has no iterations.
	vec_each(process, &trace->processes)
		options.benchmark |= process_has_iterations(*process);
	return visit_analysis(&trace, &options, collect_runs, &collector);
}

// Without --benchmark, a batch keeps the time of each case, and no methods of its measured
// iterations. These runs take the place of `whole`, the report's only one.
static struct clrtrace_error *add_timed_runs(const struct trend_input *input,
					     const struct run *whole, run_list *runs)
{
	for (size_t i = 0; i < input->case_count; i++) {
		const struct batch_case *timed = &input->cases[i];
		TRY(vec_push(runs, calloc(1, sizeof(struct run))));
		struct run *run = *vec_last(runs);
		TRY_ALLOC(run);
		*run = (struct run){
			.path = whole->path,
			.runtime_version = timed->pid == whole->pid ? whole->runtime_version : NULL,
			.benchmark_name = timed->id.name,
			.benchmark_job = timed->id.job,
			.pid = timed->pid,
			.has_losses = whole->has_losses,
			.partial = true};
		TRY(run_keep_text(run, &run->path));
		TRY(run_keep_text(run, &run->runtime_version));
		TRY(vec_push(&run->iterations,
			     (struct run_iteration){.ns = timed->ns_per_op, .operations = 1}));
	}
	return NULL;
}

// A report may well lack the cases that are asked for, which the reader would refuse.
static struct clrtrace_error *read_report(struct request *request, const struct trend_input *input,
					  bool for_diff, run_list *runs)
{
	struct selection_options options = request->selection;
	options.benchmark &= !options.benchmark_case && !input->case_count;
	struct pattern *cases = TAKE(options.benchmark_case);
	TRY((for_diff ? report_file_read_all : report_file_read_sampled)(
		input->path, option_text(request->invocation, "encoding"), &options, runs));
	if (input->case_count && !runs->items[0]->iterations.count) {
		AUTO(run_destroy) struct run *whole = runs->items[--runs->count];
		TRY(add_timed_runs(input, whole, runs));
	}
	size_t kept = 0;
	vec_each(each, runs) {
		struct run *run = TAKE(*each);
		if (cases && !(run->iterations.count && case_matches(cases, run_case(run)))) {
			run_destroy(run);
			continue;
		}
		runs->items[kept++] = run;
		if (run->has_losses && option_given(request->invocation, "strict"))
			request->invocation->status = EXIT_CANNOT_TELL;
	}
	runs->count = kept;
	return NULL;
}

bool trend_input_is_pipe(const struct trend_input *input)
{
	return same_text(input->path, "-") || path_status(input->path).kind == PATH_SPECIAL;
}

struct clrtrace_error *trend_input_read(struct trend_inputs *inputs, struct trend_input *input,
					bool for_diff, run_list *runs)
{
	bool is_pipe = trend_input_is_pipe(input), is_report;
	if (for_diff && is_pipe) {
		*runs = input->kept;
		input->kept = (run_list){0};
		return NULL;
	}
	TRY(text_file_is_json(input->path, &is_report));
	if (is_report)
		TRY(read_report(inputs->request, input, for_diff, runs));
	else
		TRY(read_trace(inputs->request, input->path, for_diff || is_pipe, runs));
	return pattern_check(inputs->request->selection.benchmark_case);
}

void trend_inputs_deinit(struct trend_inputs *inputs)
{
	vec_each(input, &inputs->files)
		run_list_deinit(&input->kept);
	vec_free(&inputs->files);
	vec_free(&inputs->skipped);
	pool_deinit(&inputs->strings);
}
