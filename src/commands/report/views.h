// The views of a report that need an analysis of their own: the HTML page, callers and callees.
#pragma once

#include "commands/report/calls.h"
#include "commands/request.h"

MUST_USE struct clrtrace_error *write_overview(const struct request *request);

// From --callers and --callees. Start it as all zero.
MUST_USE struct clrtrace_error *call_query_init(struct call_query *query,
						const struct request *request);
void call_query_deinit(struct call_query *query);

MUST_USE struct clrtrace_error *write_calls(const struct request *request,
					    const struct call_query *query);
