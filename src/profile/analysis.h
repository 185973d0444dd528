// A trace with all that every view of it needs: the selection, the profile and the findings.
#pragma once

#include "profile/warm_up.h"

struct analysis {
	struct trace *trace;
	struct selection selection;
	struct profile profile;
	finding_list findings;		// worst first
	struct arena arena;		// the findings' text, and the warm-ups
	const struct warm_up *warm_ups; // see analysis_warm_up()
	struct sampled_code **code;	// by location id; NULL before analysis_read_code()
};

// Takes over `trace`, even on failure. `options` must outlive the report.
MUST_USE struct clrtrace_error *analysis_create(struct trace *trace,
						const struct selection_options *options,
						struct analysis **analysis);
void analysis_destroy(struct analysis *analysis);
DEFINE_AUTO(analysis_destroy, struct analysis)

// This reads some samples again, so only the views that show warm-up call it, and before
// analysis_include_tracing().
MUST_USE struct clrtrace_error *analysis_find_warm_up(struct analysis *analysis);

// NULL until then.
static inline const struct warm_up *analysis_warm_up(const struct analysis *analysis,
						     const struct process *process)
{
	return analysis->warm_ups ? &analysis->warm_ups[process->index] : NULL;
}

// An analysis leaves out the recorder's own work. This counts it in, for a report's JSON and the C
// API, which keep every sample. The findings and the primary process stay as they were.
MUST_USE struct clrtrace_error *analysis_include_tracing(struct analysis *analysis);

// Destroys all but the trace, for another report of it.
struct trace *analysis_release_trace(struct analysis *analysis);

// Whether --strict objects: something was cut, damaged or dropped.
bool trace_has_losses(const struct trace *trace);

// The last step of analysis_create(): gathers the findings of the trace and of the profile.
MUST_USE struct clrtrace_error *diagnose(struct analysis *analysis);
// Gives each finding its remedy and puts the worst first. Call it after adding some.
MUST_USE struct clrtrace_error *analysis_settle_findings(struct analysis *analysis);
