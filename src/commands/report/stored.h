// Reads a stored clrtrace.report/1 back, as far as a diff needs it.
#pragma once

#include "profile/run.h"

// Whether `path` is a regular file that begins as JSON does, and so is no trace.
MUST_USE struct clrtrace_error *report_file_detect(const char *path, bool *is_report);

// Gives what run_from_analysis() gave when the report was written. Of `options`, the process, the
// pid and `benchmark` count; a choice of threads or times is a usage error.
MUST_USE struct clrtrace_error *
report_file_read(const char *path, const struct selection_options *options, struct run **run);
