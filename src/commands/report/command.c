#include "commands/report/output.h"
#include "profile/sampled_code.h"

enum {
	METHODS_SHOWN = 20,
	TEXT_TREES = 10,
	TEXT_MIN_PERCENT = 1,
	TEXT_DIRECT = 10,
	TEXT_NODES = 120,
	JSON_NODES = 100000,
	TOTAL_NODES = 500000
};

void overview_prepare(struct request *request)
{
	request_keep_code(request);
	page_listings_prepare(&request->load);
}

struct clrtrace_error *write_overview(const struct request *request, const char *view)
{
	SCOPED(overview_deinit) struct overview overview = {0};
	TRY(overview_init(&overview, request->analysis, request->top));
	SCOPED(page_listings_deinit) struct page_listings listings = {0};
	vec_each(process, &overview.processes) {
		for (size_t i = 0; i < process->methods.count; i++)
			TRY(page_listings_offer(&listings, process->profile->process,
						process->methods.items[i].row, i));
	}
	TRY(page_listings_fill(&listings, request->analysis, &request->load.symbolize));
	write_overview_html(request->out, &overview, view, &listings);
	return NULL;
}

static struct clrtrace_error *call_query_init(struct call_query *query,
					      const struct request *request)
{
	static const char *const options[] = {[CALLERS] = "--callers", [CALLEES] = "--callees"};
	const struct invocation *invocation = request->invocation;
	bool json = invocation->format == FORMAT_JSON;
	query->top = json ? request->top : request_top(request, TEXT_TREES);
	query->min_percent = json ? 0 : TEXT_MIN_PERCENT;
	query->direct = json ? SIZE_MAX : TEXT_DIRECT;
	query->total_nodes = TOTAL_NODES;
	query->max_nodes = json ? JSON_NODES : TEXT_NODES;
	for (enum call_direction direction = 0; direction < DIRECTION_COUNT; direction++) {
		TRY(option_method_pattern(invocation, options[direction],
					  &query->patterns[direction]));
		if (query->patterns[direction] && invocation->format == FORMAT_HTML)
			return error_new(CLRTRACE_ERROR_USAGE,
					 "leave out %s: in the HTML page, each method opens to its "
					 "callers and callees",
					 options[direction]);
	}
	return NULL;
}

static void call_query_deinit(struct call_query *query)
{
	for (enum call_direction direction = 0; direction < DIRECTION_COUNT; direction++)
		pattern_free(query->patterns[direction]);
}

static struct clrtrace_error *write_report(const struct request *request,
					   const struct call_query *query)
{
	enum output_format format = request->invocation->format;
	if (format == FORMAT_HTML)
		return write_overview(request, "report");
	SCOPED(calls_deinit) struct calls calls = {0};
	bool with_calls = query->patterns[CALLERS] || query->patterns[CALLEES];
	if (with_calls)
		TRY(calls_init(&calls, request->analysis, query, &request->load.symbolize));
	if (format == FORMAT_JSON) {
		write_report_json(request->out, request->analysis, request->top,
				  with_calls ? &calls : NULL);
		return NULL;
	}
	SCOPED(page_end) struct page page = invocation_page(request->invocation, request->out);
	if (with_calls)
		write_calls_page(&page, request->analysis, &calls);
	else
		write_report_page(&page, request->analysis, request_top(request, METHODS_SHOWN));
	return NULL;
}

static struct clrtrace_error *run_report(struct invocation *invocation)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	SCOPED(call_query_deinit) struct call_query query = {0};
	TRY(call_query_init(&query, &request));
	bool with_calls = query.patterns[CALLERS] || query.patterns[CALLEES];
	request.load.facts.il_maps = with_calls;
	if (with_calls || invocation->format == FORMAT_JSON)
		request_keep_code(&request);
	if (invocation->format == FORMAT_HTML)
		overview_prepare(&request);
	// Tables show no others, but tell whether a pattern matches any.
	request.selection.only_sampled = invocation->format & (FORMAT_TEXT | FORMAT_MARKDOWN) &&
					 !with_calls && !request.selection.method;
	TRY(request_open(&request));
	TRY(analysis_find_warm_up(request.analysis));
	if (invocation->format == FORMAT_JSON) {
		TRY(analysis_read_code(request.analysis, &request.load.symbolize,
				       CODE_FINGERPRINTS));
		TRY(analysis_include_tracing(request.analysis));
	}
	TRY(write_report(&request, &query));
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
	.shared = SHARED_ALL | SHARED_TIER | SHARED_FOLD,
	.formats = FORMAT_TEXT | FORMAT_JSON | FORMAT_MARKDOWN | FORMAT_HTML,
	.options = options,
	.run = run_report,
};
