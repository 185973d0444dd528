// The trees of --callers and --callees, for people and as members of clrtrace.report/1.
#pragma once

#include "commands/report/calls.h"
#include "render/page.h"
#include "render/trace_json.h"

void write_calls_page(struct page *page, const struct analysis *analysis,
		      const struct calls *calls);

// Adds "callers" and "callees" to each process. Borrows `calls`.
struct process_extras calls_extras(struct calls *calls);
