#include "commands/report/views.h"

#include "commands/report/calls_output.h"
#include "commands/report/report.h"

enum {
	TEXT_TREES = 10,
	TEXT_MIN_PERCENT = 1,
	TEXT_DIRECT = 10,
	TEXT_NODES = 120,
	JSON_NODES = 100000
};

struct clrtrace_error *write_overview(const struct request *request)
{
	SCOPED(overview_deinit) struct overview overview = {0};
	TRY(overview_init(&overview, request->analysis, request->top));
	write_overview_html(request->out, &overview, request->invocation->command->name);
	return NULL;
}

struct clrtrace_error *call_query_init(struct call_query *query, const struct request *request)
{
	static const char *const options[] = {[CALLERS] = "--callers", [CALLEES] = "--callees"};
	const struct invocation *invocation = request->invocation;
	bool json = invocation->format == FORMAT_JSON;
	query->top = json ? request->top : request_top(request, TEXT_TREES);
	query->min_percent = json ? 0 : TEXT_MIN_PERCENT;
	query->direct = json ? SIZE_MAX : TEXT_DIRECT;
	query->max_nodes = json ? JSON_NODES : TEXT_NODES;
	for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
		TRY(option_pattern(invocation, options[direction], &query->patterns[direction]));
		if (query->patterns[direction] && invocation->format == FORMAT_HTML)
			return error_new(CLRTRACE_ERROR_USAGE,
					 "leave out %s: in the HTML page, each method opens to its "
					 "callers and callees",
					 options[direction]);
	}
	return NULL;
}

void call_query_deinit(struct call_query *query)
{
	for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
		pattern_free(query->patterns[direction]);
}

struct clrtrace_error *write_calls(const struct request *request, const struct call_query *query)
{
	SCOPED(calls_deinit) struct calls calls = {0};
	TRY(calls_init(&calls, request->analysis, query));
	if (request->invocation->format == FORMAT_JSON) {
		struct process_extras extras = calls_extras(&calls);
		write_report_json(request->out, request->analysis, request->top, &extras);
	} else {
		SCOPED(page_end)
		struct page page = invocation_page(request->invocation, request->out);
		write_calls_page(&page, request->analysis, &calls);
	}
	return NULL;
}
