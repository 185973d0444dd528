// What a summary says of one report. Entries borrow from the report and from `arena`.
#pragma once

#include "commands/batch/summary.h"
#include "commands/verify/verify.h"
#include "profile/analysis.h"

// Its status, findings and figures.
MUST_USE struct clrtrace_error *describe_analysis(const struct analysis *analysis,
						  struct arena *arena, struct batch_trace *entry);

// The names under which it is paired: its benchmarks', or else its file's.
MUST_USE struct clrtrace_error *describe_subjects(const struct analysis *analysis, const char *file,
						  struct arena *arena, struct batch_trace *entry);

MUST_USE struct clrtrace_error *describe_checks(const struct analysis *analysis,
						const check_list *checks, struct arena *arena,
						struct batch_trace *entry);
