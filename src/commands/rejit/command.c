#include "commands/rejit/rejit.h"
#include "commands/report/report.h"

static struct clrtrace_error *run_rejit(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	if (invocation->format == FORMAT_HTML)
		overview_prepare(&request);
	TRY(request_open(&request));
	if (invocation->format & (FORMAT_JSON | FORMAT_HTML))
		TRY(analysis_find_warm_up(request.analysis));
	if (invocation->format == FORMAT_JSON)
		TRY(analysis_include_tracing(request.analysis));
	if (invocation->format == FORMAT_HTML) {
		TRY(write_overview(&request, "rejit"));
		return out_commit(request.out);
	}
	SCOPED(rejit_summaries_deinit) rejit_summary_list summaries = {0};
	TRY(rejit_summaries_init(&summaries, request.analysis));
	if (invocation->format == FORMAT_JSON) {
		write_rejit_json(request.out, request.analysis, summaries.items, request.top);
	} else {
		SCOPED(page_end) struct page page = invocation_page(invocation, request.out);
		write_rejit_page(&page, request.analysis, summaries.items, request.top);
	}
	return out_commit(request.out);
}

const struct command rejit_command = {
	.name = "rejit",
	.operands = "TRACE",
	.summary = "each method's sequence of versions, sampled or not",
	.description =
		"Shows what tiered compilation did: how many methods took each sequence of\n"
		"tiers, the pauses and background batches, the time spent compiling, and every\n"
		"method's versions with load time, JIT time and size. --from and --to keep the\n"
		"versions that were loaded in that time.\n"
		"\n"
		"  clrtrace rejit app.nettrace --method 'SpinWait'\n"
		"  clrtrace rejit app.nettrace -o rejit.json\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_ALL | SHARED_TIER,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML,
	.run = run_rejit,
};
