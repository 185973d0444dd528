// Several analyses of one trace, each lent to a visitor. These use up `*trace` only if they fail.
#pragma once

#include "profile/analysis.h"

typedef struct clrtrace_error *analysis_visitor(void *context, struct analysis *analysis);

MUST_USE struct clrtrace_error *visit_analysis(struct trace **trace,
					       const struct selection_options *options,
					       analysis_visitor *visit, void *context);

// Of the measured iterations of all selected benchmark cases; there may be none. One analysis has
// them all, unless a process ran several, as the in-process toolchains do.
MUST_USE struct clrtrace_error *visit_case_analyses(struct trace **trace,
						    struct selection_options options,
						    analysis_visitor *visit, void *context);
