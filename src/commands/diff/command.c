#include "commands/diff/cases.h"
#include "commands/diff/startups.h"
#include "commands/report/report.h"
#include "commands/request.h"
#include "parsers/input/text_file.h"
#include "profile/iterations.h"

#include <math.h>

struct clrtrace_error *parse_threshold(const struct invocation *invocation, double *threshold)
{
	const char *text = option_text(invocation, "threshold");
	*threshold = DIFF_DEFAULT_THRESHOLD;
	if (!text)
		return NULL;
	char *end;
	double percent = strtod(text, &end);
	bool has_sign = same_text(end, "%");
	if (end == text || (*end && !has_sign) || !(percent >= 0) || isinf(percent))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--threshold takes a percentage, such as 5 or 2.5%%, not \"%s\"",
				 text);
	if (percent > 0 && percent < 1 && !has_sign)
		invocation_warn(invocation,
				"--threshold %s means %g%%; write %g%% if you meant that", text,
				percent, 100 * percent);
	*threshold = percent / 100;
	return NULL;
}

struct comparison {
	struct request request;
	struct diff_options options;
	text_list paths[SIDES];
	const char *jobs[SIDES]; // each may be NULL
	struct diff_inputs inputs;
	struct case_diffs cases;
};

static void comparison_deinit(struct comparison *comparison)
{
	case_diffs_deinit(&comparison->cases);
	diff_inputs_deinit(&comparison->inputs);
	each_side(side)
		vec_free(&comparison->paths[side]);
	pattern_free(comparison->options.method);
	pattern_free(comparison->options.module);
	request_deinit(&comparison->request);
}

static struct clrtrace_error *parse_jobs(const struct invocation *invocation,
					 struct comparison *comparison)
{
	const char **jobs = comparison->jobs;
	jobs[SIDE_BASE] = option_text(invocation, "base-job");
	jobs[SIDE_COMPARE] = option_text(invocation, "compare-job");
	bool *benchmark = &comparison->request.selection.benchmark;
	*benchmark |= jobs[SIDE_BASE] || jobs[SIDE_COMPARE];
	if (*benchmark && option_given(invocation, "no-benchmark"))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s and --no-benchmark contradict each other",
				 option_given(invocation, "benchmark") ? "--benchmark"
								       : "a choice of cases");
	return NULL;
}

static struct clrtrace_error *parse_paths(const struct invocation *invocation,
					  struct comparison *comparison)
{
	text_list *paths = comparison->paths;
	TRY(option_list(invocation, "base", &paths[SIDE_BASE]));
	TRY(option_list(invocation, "compare", &paths[SIDE_COMPARE]));
	size_t named = paths[SIDE_BASE].count + paths[SIDE_COMPARE].count;
	size_t operands = invocation->operands.count;
	bool two_jobs = comparison->jobs[SIDE_BASE] && comparison->jobs[SIDE_COMPARE];
	if (!named && (operands == SIDES || (operands && two_jobs))) {
		TRY(vec_push(&paths[SIDE_BASE], invocation->operands.items[0]));
		TRY(vec_push(&paths[SIDE_COMPARE], *vec_last(&invocation->operands)));
	} else if (!paths[SIDE_BASE].count || !paths[SIDE_COMPARE].count ||
		   invocation->operands.count) {
		return error_new(CLRTRACE_ERROR_USAGE,
				 "give --base TRACE... and --compare TRACE..., or just two traces, "
				 "or one with --base-job and --compare-job");
	}
	each_side(side) {
		for (size_t i = 0; i < paths[side].count; i++) {
			for (size_t j = 0; j < i; j++) {
				if (same_text(paths[side].items[i], paths[side].items[j]))
					invocation_warn(invocation,
							"%s is given twice, which hides noise",
							paths[side].items[i]);
			}
		}
	}
	return NULL;
}

static struct clrtrace_error *add_trace(struct comparison *comparison, side_set sides,
					const char *path)
{
	struct request *request = &comparison->request;
	AUTO(trace_destroy) struct trace *trace = NULL;
	TRY(request_trace(request, path, &trace));
	bool only_others;
	TRY(trace_has_only_other_cases(trace, request->selection.benchmark_case, &only_others));
	// A side's only trace is not passed over, so that the error lists its cases.
	if (only_others && comparison->paths[first_side(sides)].count > 1)
		return NULL;
	return diff_inputs_add_trace(&comparison->inputs, sides, TAKE(trace), &request->selection);
}

static struct clrtrace_error *add_input(struct comparison *comparison, side_set sides,
					const char *path)
{
	bool is_report;
	TRY(text_file_is_json(path, &is_report));
	if (!is_report)
		return add_trace(comparison, sides, path);
	struct invocation *invocation = comparison->request.invocation;
	struct selection_options selection = comparison->request.selection;
	struct pattern *cases = TAKE(selection.benchmark_case);
	SCOPED(run_list_deinit) run_list stored = {0};
	TRY(report_file_read_all(path, option_text(invocation, "encoding"), &selection, &stored));
	vec_each(run, &stored) {
		if ((*run)->iterations.count && comparison->inputs.only_whole)
			return error_new(CLRTRACE_ERROR_USAGE,
					 "%s: --no-benchmark needs a report that was stored "
					 "without --benchmark",
					 path);
		if ((*run)->has_losses && option_given(invocation, "strict"))
			invocation->status = EXIT_CANNOT_TELL;
	}
	return diff_inputs_add_stored(&comparison->inputs, sides, &stored, cases);
}

// Whether the input gives its runs to both sides, each of which then keeps one job. It is read
// once.
static bool is_shared(const struct comparison *comparison, enum side side, const char *path)
{
	if (!comparison->jobs[SIDE_BASE] || !comparison->jobs[SIDE_COMPARE])
		return false;
	vec_each(other, &comparison->paths[side == SIDE_BASE ? SIDE_COMPARE : SIDE_BASE]) {
		if (same_text(*other, path))
			return true;
	}
	return false;
}

static struct clrtrace_error *compare(struct comparison *comparison)
{
	const struct invocation *invocation = comparison->request.invocation;
	struct diff_inputs *inputs = &comparison->inputs;
	inputs->images = &comparison->request.load.symbolize;
	inputs->with_flame = invocation->format == FORMAT_HTML;
	inputs->code = comparison->options.listings ? CODE_LISTINGS
		       : inputs->with_flame	    ? CODE_PAGE_LISTINGS
						    : CODE_FINGERPRINTS;
	inputs->only_whole = option_given(invocation, "no-benchmark");
	each_side(side) {
		vec_each(path, &comparison->paths[side]) {
			if (!is_shared(comparison, side, *path))
				TRY(add_input(comparison, side_bit(side), *path));
			else if (side == SIDE_BASE)
				TRY(add_input(comparison, BOTH_SIDES, *path));
		}
	}
	TRY(diff_inputs_choose_jobs(inputs, comparison->jobs));
	TRY(case_diffs_init(&comparison->cases, inputs, &comparison->options));
	if (inputs->unmeasured && inputs->measured.count)
		invocation_warn(invocation,
				"%s gives no measured iterations, so whole runs are compared",
				inputs->unmeasured);
	return NULL;
}

static struct clrtrace_error *run(struct invocation *invocation)
{
	SCOPED(comparison_deinit) struct comparison comparison = {0};
	struct request *request = &comparison.request;
	TRY(request_init(request, invocation));
	if (request->with.count)
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"--with belongs to one trace: put the files of each recording in a "
			"folder, or compare stored reports");
	TRY(parse_jobs(invocation, &comparison));
	comparison.options.listings = option_given(invocation, "asm");
	bool startups = option_given(invocation, "startup") || option_given(invocation, "until");
	if (comparison.options.listings && startups)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--asm does not go with --startup or --until");
	if (startups && (comparison.jobs[SIDE_BASE] || comparison.jobs[SIDE_COMPARE]))
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"--base-job and --compare-job do not go with --startup or --until");
	if (!startups)
		request_keep_code(request);
	request->load.symbolize.all_images =
		comparison.options.listings || invocation->format == FORMAT_HTML;
	TRY(parse_threshold(invocation, &comparison.options.threshold));
	TRY(parse_paths(invocation, &comparison));
	// The methods that are not asked for still serve as the reference.
	comparison.options.method = TAKE(request->selection.method);
	comparison.options.module = TAKE(request->selection.module);

	if (startups)
		return diff_startups(request, comparison.paths, &comparison.options);

	AUTO(out_close) struct out *out = NULL;
	TRY(invocation_open_output(invocation, &out));
	// Stored start-ups are looked for only now, so that no stored report is read twice.
	AUTO(clrtrace_error_free) struct clrtrace_error *error = compare(&comparison);
	if (error && diff_has_stored_startup(invocation, comparison.paths)) {
		out_close(TAKE(out));
		return diff_startups(request, comparison.paths, &comparison.options);
	}
	TRY(TAKE(error));
	write_case_diffs(out, &comparison.cases, request);
	if (comparison.cases.by_verdict[DIFF_REGRESSED] &&
	    option_given(invocation, "fail-on-regression"))
		invocation->status = EXIT_CHECK_FAILED;
	return out_commit(out);
}

static const struct cli_option options[] = {
	{.name = "base",
	 .value = "TRACE",
	 .help = "the runs before the change",
	 .arity = ARITY_MANY},
	{.name = "compare", .value = "TRACE", .help = "the runs after it", .arity = ARITY_MANY},
	{.name = "base-job",
	 .value = "JOB",
	 .help = "only this BenchmarkDotNet job on the base side"},
	{.name = "compare-job", .value = "JOB", .help = "only this one on the other"},
	{.name = "threshold", .value = "PERCENT", .help = "the least change that counts (5%)"},
	{.name = "fail-on-regression",
	 .help = "exit with 1 if the verdict, or that of a case, is regressed"},
	{.name = "asm", .help = "list the instructions of each method whose code changed"},
	{.name = "no-benchmark",
	 .help = "compare whole runs, even if all have measured iterations"},
	{.name = "startup", .help = "compare which methods were jitted, by cause"},
	{.name = "until", .value = "RE", .help = "the same, up to the first use of a method"},
	{0},
};

const struct command diff_command = {
	.name = "diff",
	.operands = "--base TRACE... --compare TRACE...",
	.summary = "what changed between two sets of runs, beyond noise",
	.description =
		"Each TRACE is a trace, or the output of `report --json`. Give three or more a "
		"side\n"
		"if you can: only then is the noise between runs known. One a side needs no "
		"options.\n"
		"\n"
		"  clrtrace diff before.nettrace after.nettrace\n"
		"  clrtrace diff --base old/*.nettrace --compare new/*.nettrace\n"
		"  clrtrace diff --base main/*.json --compare pr/*.json --fail-on-regression -o "
		"diff.md\n"
		"  clrtrace diff run.zip --base-job PgoOff --compare-job PgoOn\n"
		"  clrtrace diff --startup before.zip after.zip\n",
	.max_operands = SIDES,
	.shared = SHARED_ALL | SHARED_ENCODING | SHARED_FOLD,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML | FORMAT_JUNIT,
	.options = options,
	.run = run,
};
