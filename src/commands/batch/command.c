#include "commands/batch/pairing.h"
#include "commands/report/report.h"
#include "os/child.h"
#include "os/system.h"

#include <stdio.h>

enum {
	DEFAULT_SECONDS = 600,
	DEFAULT_MEGABYTES = 4096,
	MAX_JOBS = LINKS_MAX,
	MAX_SHARDS = 1000000,
};

static const struct cli_option own_options[] = {
	{"output", "DIR", "the folder for the reports and the summary", 'o', ARITY_ONCE},
	{"jobs", "N", "traces at a time (default: one for each processor)", 'j', ARITY_ONCE},
	{"timeout", "SECONDS", "the time for one trace; 0 for no limit (default: 600)", 0,
	 ARITY_ONCE},
	{"memory", "MIB", "the memory for one trace; 0 for no limit (default: 4096)", 0,
	 ARITY_ONCE},
	{"force", NULL, "redo what an earlier run has done", 0, ARITY_ONCE},
	{"strict", NULL, "exit with 4 if a trace is cut, damaged or lost events", 0, ARITY_ONCE},
	{"expect", "FILE", "apply the checks of an expectation file to each trace", 0, ARITY_ONCE},
	{"base", "PATH", "traces from before a change, to pair by benchmark case", 0, ARITY_MANY},
	{"compare", "PATH", "traces from after it", 0, ARITY_MANY},
	{"threshold", "PERCENT", "the least change that counts (default: 5)", 0, ARITY_ONCE},
	{"fail-on-regression", NULL, "exit with 1 if a pair has regressed", 0, ARITY_ONCE},
	{"asm", NULL, "write the listings of the 20 largest regressions", 0, ARITY_ONCE},
	{"pages", NULL, "also write an HTML page for each trace and each pair", 0, ARITY_ONCE},
	{"shard", "I/N", "do only the Ith of N parts, counting from 1", 0, ARITY_ONCE},
	{"merge", NULL, "the paths are outputs of shards: join them", 0, ARITY_ONCE},
	{0},
};

// Whether the option can change what is in a report. These are the shared ones.
static bool shapes_reports(const struct cli_option *option)
{
	for (const struct cli_option *own = own_options; own->name; own++)
		if (option == own)
			return same_text(own->name, "expect");
	return !same_text(option->name, "quiet") && !same_text(option->name, "json") &&
	       !same_text(option->name, "format");
}

static struct clrtrace_error *take_settings(const struct invocation *invocation,
					    struct batch *batch)
{
	vec_each(given, &invocation->given) {
		if (!shapes_reports(given->option))
			continue;
		if (batch->merge)
			return error_new(CLRTRACE_ERROR_USAGE,
					 "--merge reads no traces: give --%s to the shards",
					 given->option->name);
		batch->settings = stamp_text(batch->settings, given->option->name);
		batch->settings = stamp_text(batch->settings, given->value);
	}
	const char *expectations = option_text(invocation, "expect");
	return expectations ? stamp_files(expectations, &batch->settings, &(uint64_t){0}) : NULL;
}

static struct clrtrace_error *parse_limits(const struct invocation *invocation, struct batch *batch)
{
	uint64_t jobs = MIN(processor_count(), MAX_JOBS);
	TRY(option_uint(invocation, "jobs", MAX_JOBS, &jobs));
	if (!jobs)
		return error_new(CLRTRACE_ERROR_USAGE, "--jobs must be at least 1");
	batch->jobs = (size_t)jobs;
	TRY(option_uint(invocation, "timeout", UINT32_MAX, &batch->seconds));
	return option_uint(invocation, "memory", UINT32_MAX, &batch->megabytes);
}

static struct clrtrace_error *parse_shard(const char *text, struct batch *batch)
{
	if (!text)
		return NULL;
	char *slash = NULL, *end = NULL;
	long index = strtol(text, &slash, 10);
	long count = *slash == '/' ? strtol(slash + 1, &end, 10) : 0;
	if (index < 1 || index > count || count > MAX_SHARDS || !end || *end)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--shard must be I/N with I from 1 to N, as in 2/8, not '%s'",
				 text);
	batch->summary.shard = (uint32_t)index;
	batch->summary.shard_count = (uint32_t)count;
	return NULL;
}

// What is wrong with the combination of options, or NULL.
static const char *conflict(const struct invocation *invocation, const struct batch *batch)
{
	bool paired = batch->base.count || batch->compare.count;
	if (!batch->folder || !*batch->folder)
		return "batch needs a folder for its output: -o DIR";
	if (batch->merge && (paired || batch->summary.shard_count))
		return "--merge takes only the outputs of shards, without --shard, --base or "
		       "--compare";
	if (paired && (!batch->base.count || !batch->compare.count || batch->inputs.count))
		return "pairing needs both --base and --compare, and no other paths";
	if (!paired && !batch->inputs.count)
		return "batch needs a file or a folder to read";
	if (paired && (batch->request.top != SIZE_MAX || batch->request.selection.method ||
		       batch->request.selection.module))
		return "pairing needs whole reports: leave out --top, --method and --module";
	if (option_given(invocation, "asm") && (!paired || batch->summary.shard_count))
		return "--asm reads the traces of both sides: it needs --base and --compare, "
		       "without --shard or --merge";
	bool judges = option_given(invocation, "threshold") ||
		      option_given(invocation, "fail-on-regression");
	if (judges && batch->summary.shard_count)
		return "a shard compares nothing: give --threshold and --fail-on-regression to "
		       "--merge";
	if (judges && !paired && !batch->merge)
		return "--threshold and --fail-on-regression need --base and --compare";
	return NULL;
}

static struct clrtrace_error *parse(const struct invocation *invocation, struct batch *batch)
{
	TRY(option_list(invocation, "base", &batch->base));
	TRY(option_list(invocation, "compare", &batch->compare));
	batch->inputs = (text_list){.items = invocation->operands.items,
				    .count = invocation->operands.count};
	batch->folder = option_text(invocation, "output");
	batch->merge = option_given(invocation, "merge");
	if (batch->merge && !batch->inputs.count)
		batch->inputs = (text_list){.items = &batch->folder, .count = 1};
	batch->force = option_given(invocation, "force");
	TRY(parse_shard(option_text(invocation, "shard"), batch));
	const char *problem = conflict(invocation, batch);
	if (problem)
		return error_new(CLRTRACE_ERROR_USAGE, "%s", problem);
	TRY(parse_limits(invocation, batch));
	TRY(parse_threshold(invocation, &batch->threshold));
	return take_settings(invocation, batch);
}

static enum exit_status status_of(const struct invocation *invocation,
				  const struct batch_summary *summary)
{
	if (summary->counts[BATCH_FAILED] || summary->failed_pairs || summary->failed_pages)
		return EXIT_IO;
	if (summary->refuted ||
	    (summary->regressions && option_given(invocation, "fail-on-regression")))
		return EXIT_CHECK_FAILED;
	// Another shard may have the case.
	if (summary->inconclusive || (summary->absent_cases.count && !summary->shard_count) ||
	    (summary->has_losses && option_given(invocation, "strict")))
		return EXIT_CANNOT_TELL;
	return EXIT_DONE;
}

static void batch_deinit(struct batch *batch)
{
	progress_end(&batch->progress);
	request_deinit(&batch->request);
	vec_free(&batch->found);
	vec_free(&batch->base);
	vec_free(&batch->compare);
	batch_summary_deinit(&batch->summary);
	vec_free(&batch->stale_outputs);
}

static struct clrtrace_error *fill_folder(struct batch *batch)
{
	TRY(batch->merge ? batch_merge(batch) : batch_convert(batch));
	// The two sides of a pair may lie in different shards.
	if (!batch->summary.shard_count)
		TRY(batch_pair_up(batch));
	batch_summary_finish(&batch->summary);
	if (option_given(batch->request.invocation, "asm"))
		TRY(batch_list_regressions(batch));
	TRY(batch_note_stale_listings(batch));
	if (option_given(batch->request.invocation, "pages"))
		TRY(batch_write_pages(batch));
	TRY(batch_note_stale_pages(batch));
	TRY(batch_folder_finish(batch->folder, &batch->summary, batch->merge));
	// Only now, so that the summary in the folder never names a file that is gone.
	vec_each(output, &batch->stale_outputs)
		remove(batch_path_in(batch->folder, output->text).text);
	return NULL;
}

static void warn(const struct invocation *invocation, const struct batch *batch)
{
	if (batch->reused)
		invocation_warn(invocation, "%s of an earlier run reused; --force redoes all",
				counted(batch->reused, "result").text);
	const struct batch_summary *summary = &batch->summary;
	if (summary->counts[BATCH_SKIPPED] == summary->traces.count && !summary->shard_count &&
	    !summary->absent_cases.count)
		invocation_warn(invocation, "no trace was found");
	if (summary->pairs.count && !summary->compared && !summary->failed_pairs &&
	    !summary->counts[BATCH_FAILED])
		invocation_warn(invocation,
				"nothing was compared: no benchmark case or file name is on both "
				"sides. `clrtrace diff` compares runs whatever their names");
}

static struct clrtrace_error *run(struct invocation *invocation)
{
	SCOPED(pairing_deinit) struct pairing pairing = {0};
	SCOPED(batch_deinit)
	struct batch batch = {
		.seconds = DEFAULT_SECONDS, .megabytes = DEFAULT_MEGABYTES, .pairing = &pairing};
	TRY(request_init(&batch.request, invocation));
	request_keep_code(&batch.request);
	TRY(parse(invocation, &batch));
	SCOPED(check_list_deinit) check_list checks = {0};
	if (option_given(invocation, "expect")) {
		TRY(expect_file_read(option_text(invocation, "expect"),
				     option_text(invocation, "encoding"), &checks));
		batch.checks = &checks;
		check_list_prepare(&checks, &batch.request.load);
	}

	batch.progress = progress_begin(option_given(invocation, "quiet"));
	struct clrtrace_error *error = fill_folder(&batch);
	// Another machine's processes cannot be seen from here.
	if (!batch.summary.shard_count)
		batch_folder_tidy(batch.folder);
	TRY(error);
	progress_end(&batch.progress);
	warn(invocation, &batch);
	invocation->status = (int)status_of(invocation, &batch.summary);
	return batch_summary_write(&batch.summary, invocation->format, NULL);
}

const struct command batch_command = {
	.name = "batch",
	.operands = "PATH... -o DIR",
	.summary = "convert many traces to JSON reports, with a summary",
	.description =
		"Writes a JSON report for each trace below the paths, and a summary that lists\n"
		"errors first. Each trace gets a process of its own, so a bad one spoils nothing\n"
		"else. A second run redoes only what changed or failed. Missing data does not "
		"fail\n"
		"the run; a trace that cannot be read gives exit status 3.\n"
		"\n"
		"  clrtrace batch traces/ -o out\n"
		"  clrtrace batch --base before/ --compare after/ -o out\n"
		"  clrtrace batch traces/ -o out --shard 2/8     (on each of eight machines)\n"
		"  clrtrace batch --merge -o out\n",
	.max_operands = SIZE_MAX,
	.shared = (SHARED_ALL & ~SHARED_INPUT) | SHARED_ENCODING,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML | FORMAT_JUNIT,
	.options = own_options,
	.run = run,
};
