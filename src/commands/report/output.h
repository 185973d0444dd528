// The views of `clrtrace report`.
#pragma once

#include "commands/annotate/annotate.h"
#include "commands/report/calls.h"
#include "commands/report/overview.h"
#include "commands/report/report.h"
#include "render/json.h"
#include "render/trace_text.h"

// `top` is how many methods are shown.
void write_report_page(struct page *page, const struct analysis *analysis, size_t top);
// Its table of the benchmark cases, for an analysis with --benchmark.
void page_cases(struct page *page, const struct analysis *analysis);
// Its sections on the warm-up of the primary process, after analysis_find_warm_up().
void page_warm_up(struct page *page, const struct analysis *analysis, size_t top);
// `view` is "report" or "rejit": the same data, in another order.
void write_overview_html(struct out *out, const struct overview *overview, const char *view,
			 const struct page_listings *listings);
// Its member "cases", and a process's "measured".
void write_cases_html(struct json *json, const struct overview *overview);
void write_iterations_html(struct json *json, const struct trace *trace,
			   const struct process_profile *profile);

// The trees of --callers and --callees.
void write_calls_page(struct page *page, const struct analysis *analysis,
		      const struct calls *calls);
