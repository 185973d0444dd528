#include "commands/report/views.h"
#include "render/trace_json.h"
#include "render/trace_text.h"

enum {
	METHODS_SHOWN = 20
};

static struct clrtrace_error *write_report(const struct request *request)
{
	enum output_format format = request->invocation->format;
	if (format == FORMAT_HTML)
		return write_overview(request);
	if (format == FORMAT_JSON) {
		write_report_json(request->out, request->analysis, request->top, NULL);
	} else {
		SCOPED(page_end)
		struct page page = invocation_page(request->invocation, request->out);
		write_report_page(&page, request->analysis, request_top(request, METHODS_SHOWN));
	}
	return NULL;
}

static struct clrtrace_error *run_report(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	SCOPED(call_query_deinit) struct call_query query = {0};
	TRY(call_query_init(&query, &request));
	TRY(request_open(&request));
	TRY(query.patterns[CALLERS] || query.patterns[CALLEES] ? write_calls(&request, &query)
							       : write_report(&request));
	return out_commit(request.out);
}

static const struct cli_option options[] = {
	{.name = "callers", .value = "RE", .help = "show who calls the methods that match"},
	{.name = "callees", .value = "RE", .help = "show whom they call"},
	{0},
};

const struct command report_command = {
	.name = "report",
	.operands = "TRACE",
	.summary = "where the samples fell, by method and version",
	.description = "Shows the samples of each tier, method, module and thread. Text shows the\n"
		       "main .NET process and its hottest methods. JSON has them all.\n"
		       "\n"
		       "  clrtrace report app.nettrace\n"
		       "  clrtrace report app.nettrace -o report.html\n"
		       "  clrtrace report app.nettrace --callers 'Regex\\.Match'\n"
		       "  clrtrace report app.nettrace --with perf.data -o report.json\n"
		       "  clrtrace report bench.etl.zip --benchmark --images publish/\n",
	.min_operands = 1,
	.max_operands = 1,
	.shared = SHARED_ALL,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML,
	.options = options,
	.run = run_report,
};
