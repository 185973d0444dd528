// `clrtrace report`, as the commands that build on it see it: its JSON and its HTML page, and the
// reader of a stored report.
#pragma once

#include "commands/request.h"
#include "profile/run.h"
#include "render/json.h"

struct calls; // the trees of --callers and --callees

// `top` cuts each list of methods; SIZE_MAX keeps all. `calls` may be NULL.
void write_report_json(struct out *out, const struct analysis *analysis, size_t top,
		       const struct calls *calls);
// The page of one trace, whose request is prepared before the trace is loaded. `view` is "report"
// or "rejit".
void overview_prepare(struct request *request);
MUST_USE struct clrtrace_error *write_overview(const struct request *request, const char *view);

// Adds the runs that the report was written of: one for each process that has measured iterations;
// or, if none has, for the primary one. Of `options`, the process, the pid and the benchmarks
// count; a choice of threads or times is a usage error. `encoding` may be NULL.
MUST_USE struct clrtrace_error *report_file_read_all(const char *path, const char *encoding,
						     const struct selection_options *options,
						     run_list *runs);
// The same without the methods that have no samples of their own, which are most.
MUST_USE struct clrtrace_error *report_file_read_sampled(const char *path, const char *encoding,
							 const struct selection_options *options,
							 run_list *runs);
