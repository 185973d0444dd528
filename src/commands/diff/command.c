#include "commands/diff/diff.h"
#include "commands/diff/inputs.h"
#include "commands/diff/startups.h"
#include "commands/report/report.h"
#include "commands/request.h"
#include "parsers/input/text_file.h"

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
	struct diff_inputs inputs;
	struct diff diff;
	struct diff_flame *flame;
};

static void comparison_deinit(struct comparison *comparison)
{
	diff_deinit(&comparison->diff);
	diff_inputs_deinit(&comparison->inputs);
	each_side(side)
		vec_free(&comparison->paths[side]);
	pattern_free(comparison->options.method);
	pattern_free(comparison->options.module);
	request_deinit(&comparison->request);
}

static struct clrtrace_error *parse_paths(const struct invocation *invocation,
					  text_list paths[SIDES])
{
	TRY(option_list(invocation, "base", &paths[SIDE_BASE]));
	TRY(option_list(invocation, "compare", &paths[SIDE_COMPARE]));
	size_t named = paths[SIDE_BASE].count + paths[SIDE_COMPARE].count;
	if (!named && invocation->operands.count == SIDES) {
		each_side(side)
			TRY(vec_push(&paths[side], invocation->operands.items[side]));
	} else if (!paths[SIDE_BASE].count || !paths[SIDE_COMPARE].count ||
		   invocation->operands.count) {
		return error_new(CLRTRACE_ERROR_USAGE,
				 "give --base TRACE... and --compare TRACE..., or just two traces");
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

static struct clrtrace_error *add_input(struct comparison *comparison, enum side side,
					const char *path)
{
	struct request *request = &comparison->request;
	request->selection.primary_benchmark = diff_inputs_benchmark(&comparison->inputs);
	bool is_report;
	TRY(text_file_is_json(path, &is_report));
	if (!is_report) {
		struct trace *trace = NULL;
		TRY(request_trace(request, path, &trace));
		return diff_inputs_add_trace(&comparison->inputs, side, trace, &request->selection);
	}
	AUTO(run_destroy) struct run *stored = NULL;
	TRY(report_file_read(path, option_text(request->invocation, "encoding"),
			     &request->selection, &stored));
	if (stored->iterations.count && option_given(request->invocation, "no-benchmark"))
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"%s: --no-benchmark needs a report that was stored without --benchmark",
			path);
	if (stored->has_losses && option_given(request->invocation, "strict"))
		request->invocation->status = EXIT_CANNOT_TELL;
	return diff_inputs_add_run(&comparison->inputs, side, TAKE(stored));
}

static struct clrtrace_error *compare(struct comparison *comparison)
{
	const struct invocation *invocation = comparison->request.invocation;
	struct diff_inputs *inputs = &comparison->inputs;
	inputs->images = &comparison->request.load.symbolize;
	inputs->with_flame = invocation->format == FORMAT_HTML;
	inputs->code = comparison->options.listings || inputs->with_flame ? CODE_LISTINGS
									  : CODE_FINGERPRINTS;
	inputs->as_selected =
		comparison->request.selection.benchmark || option_given(invocation, "no-benchmark");
	each_side(side) {
		vec_each(path, &comparison->paths[side])
			TRY(add_input(comparison, side, *path));
	}
	TRY(diff_inputs_compare(inputs, &comparison->options, &comparison->diff,
				&comparison->flame));
	if (diff_inputs_are_mixed(inputs))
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
	if (request->selection.benchmark && option_given(invocation, "no-benchmark"))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--benchmark and --no-benchmark contradict each other");
	comparison.options.listings = option_given(invocation, "asm");
	bool startups = option_given(invocation, "startup") || option_given(invocation, "until");
	if (comparison.options.listings && startups)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "--asm does not go with --startup or --until");
	if (!startups)
		request_keep_code(request);
	request->load.symbolize.all_images =
		comparison.options.listings || invocation->format == FORMAT_HTML;
	TRY(parse_threshold(invocation, &comparison.options.threshold));
	TRY(parse_paths(invocation, comparison.paths));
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
	const struct diff *diff = &comparison.diff;
	if (invocation->format == FORMAT_JSON) {
		write_diff_json(out, diff, request->top);
	} else if (invocation->format == FORMAT_HTML) {
		write_diff_html(out, &(struct shown_diff){.diff = diff, .flame = comparison.flame},
				1, request->top);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, out);
		write_diff_page(&page, diff, request_top(request, 20));
	}
	if (diff->verdict == DIFF_REGRESSED && option_given(invocation, "fail-on-regression"))
		invocation->status = EXIT_CHECK_FAILED;
	return out_commit(out);
}

static const struct cli_option options[] = {
	{.name = "base",
	 .value = "TRACE",
	 .help = "the runs before the change",
	 .arity = ARITY_MANY},
	{.name = "compare", .value = "TRACE", .help = "the runs after it", .arity = ARITY_MANY},
	{.name = "threshold", .value = "PERCENT", .help = "the least change that counts (5%)"},
	{.name = "fail-on-regression", .help = "exit with 1 if the run or any method regressed"},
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
		"  clrtrace diff --startup before.zip after.zip\n",
	.max_operands = SIDES,
	.shared = SHARED_ALL | SHARED_ENCODING | SHARED_FOLD,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML,
	.options = options,
	.run = run,
};
