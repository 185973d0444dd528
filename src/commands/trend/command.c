#include "commands/trend/trend.h"

// On a shared machine, the CPU time of one program stays a tenth up or down for many runs.
#define SAMPLED_THRESHOLD 0.15

static void write_trend(struct out *out, const struct invocation *invocation,
			const struct trend *trend)
{
	if (invocation->format == FORMAT_JSON) {
		write_trend_json(out, trend);
	} else if (invocation->format == FORMAT_HTML) {
		write_trend_html(out, trend);
	} else if (invocation->format == FORMAT_JUNIT) {
		write_trend_junit(out, trend);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, out);
		write_trend_page(&page, trend);
	}
}

static struct clrtrace_error *run(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	request_keep_code(&request);
	SCOPED(trend_deinit)
	struct trend trend = {
		.top = request_top(
			&request, invocation->format & (FORMAT_JSON | FORMAT_HTML) ? SIZE_MAX : 10),
		.inputs.request = &request};
	TRY(parse_threshold(invocation, &trend.threshold));
	trend.sampled_threshold =
		option_given(invocation, "threshold") ? trend.threshold : SAMPLED_THRESHOLD;
	AUTO(out_close) struct out *out = NULL;
	TRY(invocation_open_output(invocation, &out));
	TRY(trend_find(&trend));
	TRY(trend_explain(&trend));
	write_trend(out, invocation, &trend);

	vec_each(skipped, &trend.inputs.skipped)
		invocation_warn(invocation, "%s is left out: %s", skipped->path, skipped->reason);
	if (trend.inputs.unreadable)
		invocation->status = EXIT_IO;
	else if (trend.verdict == DIFF_REGRESSED && option_given(invocation, "fail-on-regression"))
		invocation->status = EXIT_CHECK_FAILED;
	else if (trend.inputs.skipped.count && option_given(invocation, "strict"))
		invocation->status = EXIT_CANNOT_TELL;
	return out_commit(out);
}

static const struct cli_option options[] = {
	{.name = "threshold", .value = "PERCENT", .help = "the least change that counts (5%)"},
	{.name = "fail-on-regression",
	 .help = "exit with 1 if any series is now slower than it has been"},
	{.name = "strict",
	 .help = "exit 4 if a run was left out, or was cut, damaged or lost events"},
	{.name = "top", .value = "N", .help = "list only the first N methods of each change"},
	{0},
};

const struct command trend_command = {
	.name = "trend",
	.operands = "PATH...",
	.summary = "where a series of runs changed, and what changed there",
	.description =
		"Each PATH is a trace, the output of `report --json`, or a folder from `batch`. "
		"Give\n"
		"the oldest first. Each benchmark case is a series, and so is each plain program.\n"
		"A change must pass the threshold, last for three runs and be significant.\n"
		"\n"
		"  clrtrace trend nightly/*.json\n"
		"  clrtrace trend batches/* --case Parse -o trend.html\n"
		"  clrtrace trend nightly/*.json --fail-on-regression -o trend.xml\n",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.shared = SHARED_OUTPUT | SHARED_IMAGES | SHARED_PROCESS | SHARED_SAMPLES |
		  SHARED_ENCODING | SHARED_FOLD,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML | FORMAT_JUNIT,
	.options = options,
	.run = run,
};
