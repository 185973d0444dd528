#include "commands/batch/batch.h"
#include "commands/batch/tasks.h"
#include "commands/diff/diff.h"
#include "commands/report/report.h"
#include "commands/request.h"
#include "os/child.h"
#include "os/system.h"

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
	{"base", "PATH", "traces from before a change, to pair by benchmark", 0, ARITY_MANY},
	{"compare", "PATH", "traces from after it", 0, ARITY_MANY},
	{"threshold", "PERCENT", "the least change that counts (default: 5)", 0, ARITY_ONCE},
	{"fail-on-regression", NULL, "exit with 1 if a pair has regressed", 0, ARITY_ONCE},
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
					    struct batch_options *options)
{
	vec_each(given, &invocation->given) {
		if (!shapes_reports(given->option))
			continue;
		if (options->merge)
			return error_new(CLRTRACE_ERROR_USAGE,
					 "--merge reads no traces: give --%s to the shards",
					 given->option->name);
		options->settings = stamp_text(options->settings, given->option->name);
		options->settings = stamp_text(options->settings, given->value);
	}
	const char *expectations = option_text(invocation, "expect");
	return expectations ? stamp_files(expectations, &options->settings, &(uint64_t){0}) : NULL;
}

static struct clrtrace_error *parse_limits(const struct invocation *invocation,
					   struct batch_limits *limits)
{
	uint64_t jobs = MIN(processor_count(), MAX_JOBS);
	TRY(option_uint(invocation, "jobs", MAX_JOBS, &jobs));
	if (!jobs)
		return error_new(CLRTRACE_ERROR_USAGE, "--jobs must be at least 1");
	*limits = (struct batch_limits){(size_t)jobs, DEFAULT_SECONDS, DEFAULT_MEGABYTES};
	TRY(option_uint(invocation, "timeout", UINT32_MAX, &limits->seconds));
	return option_uint(invocation, "memory", UINT32_MAX, &limits->megabytes);
}

static struct clrtrace_error *parse_shard(const char *text, struct batch_options *options)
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
	options->shard = (uint32_t)index;
	options->shard_count = (uint32_t)count;
	return NULL;
}

// What is wrong with the combination of options, or NULL.
static const char *conflict(const struct invocation *invocation,
			    const struct batch_options *options)
{
	bool paired = options->base.count || options->compare.count;
	if (!options->folder || !*options->folder)
		return "batch needs a folder for its output: -o DIR";
	if (options->merge && (paired || options->shard_count))
		return "--merge takes only the outputs of shards, without --shard, --base or "
		       "--compare";
	if (paired && (!options->base.count || !options->compare.count || options->inputs.count))
		return "pairing needs both --base and --compare, and no other paths";
	if (!paired && !options->inputs.count)
		return "batch needs a file or a folder to read";
	if (paired &&
	    (options->top != SIZE_MAX || options->selection->method || options->selection->module))
		return "pairing needs whole reports: leave out --top, --method and --module";
	bool judges = option_given(invocation, "threshold") ||
		      option_given(invocation, "fail-on-regression");
	if (judges && options->shard_count)
		return "a shard compares nothing: give --threshold and --fail-on-regression to "
		       "--merge";
	if (judges && !paired && !options->merge)
		return "--threshold and --fail-on-regression need --base and --compare";
	return NULL;
}

static struct clrtrace_error *parse(const struct invocation *invocation,
				    struct batch_options *options)
{
	options->inputs =
		(struct batch_paths){invocation->operands.items, invocation->operands.count};
	options->folder = option_text(invocation, "output");
	options->merge = option_given(invocation, "merge");
	if (options->merge && !options->inputs.count)
		options->inputs = (struct batch_paths){&options->folder, 1};
	options->force = option_given(invocation, "force");
	TRY(parse_shard(option_text(invocation, "shard"), options));
	const char *problem = conflict(invocation, options);
	if (problem)
		return error_new(CLRTRACE_ERROR_USAGE, "%s", problem);
	TRY(parse_limits(invocation, &options->limits));
	TRY(parse_threshold(invocation, &options->threshold));
	return take_settings(invocation, options);
}

static enum exit_status status_of(const struct invocation *invocation,
				  const struct batch_summary *summary)
{
	if (summary->counts[BATCH_FAILED] || summary->failed_pairs)
		return EXIT_IO;
	if (summary->refuted ||
	    (summary->regressions && option_given(invocation, "fail-on-regression")))
		return EXIT_CHECK_FAILED;
	if (summary->inconclusive || (summary->has_losses && option_given(invocation, "strict")))
		return EXIT_CANNOT_TELL;
	return EXIT_DONE;
}

static struct clrtrace_error *print(enum output_format format, const struct batch_summary *summary)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(NULL, &out));
	if (format == FORMAT_JSON)
		write_batch_json(out, summary);
	else if (format == FORMAT_HTML)
		write_batch_html(out, summary);
	else if (format == FORMAT_MARKDOWN)
		write_batch_markdown(out, summary);
	else
		write_batch_text(out, summary);
	return out_commit(out);
}

static struct clrtrace_error *run_batch(struct invocation *invocation, struct batch_options options)
{
	SCOPED(progress_end)
	struct progress progress = progress_begin(option_given(invocation, "quiet"));
	options.progress = &progress;
	SCOPED(batch_result_deinit) struct batch_result result = {0};
	TRY(batch_run(&options, &result));
	progress_end(&progress);
	if (result.reused)
		invocation_warn(invocation, "%s of an earlier run reused; --force redoes all",
				counted(result.reused, "result").text);
	const struct batch_summary *summary = &result.summary;
	if (summary->counts[BATCH_SKIPPED] == summary->traces.count && !summary->shard_count)
		invocation_warn(invocation, "no trace was found");
	if (summary->pairs.count && !summary->compared && !summary->failed_pairs &&
	    !summary->counts[BATCH_FAILED])
		invocation_warn(invocation,
				"nothing was compared: no benchmark name or file name is on both "
				"sides. `clrtrace diff` compares runs whatever their names");
	invocation->status = status_of(invocation, summary);
	return print(invocation->format, summary);
}

static struct clrtrace_error *run(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	AUTO_VEC text_list base = {0};
	AUTO_VEC text_list compare = {0};
	TRY(option_list(invocation, "base", &base));
	TRY(option_list(invocation, "compare", &compare));
	struct batch_options options = {
		.base = {base.items, base.count},
		.compare = {compare.items, compare.count},
		.load = &request.load,
		.selection = &request.selection,
		.top = request.top,
	};
	TRY(parse(invocation, &options));

	SCOPED(check_list_deinit) check_list checks = {0};
	if (option_given(invocation, "expect")) {
		TRY(expect_file_read(option_text(invocation, "expect"),
				     option_text(invocation, "encoding"), &checks));
		options.checks = &checks;
	}
	return run_batch(invocation, options);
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
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML,
	.options = own_options,
	.run = run,
};
