#include "profile/analysis.h"

#include "profile/benchmark.h"
#include "profile/diagnose.h"

struct clrtrace_error *report_create(struct trace *trace, const struct selection_options *options,
				     struct report **report)
{
	AUTO(trace_destroy) struct trace *owned = trace;
	AUTO(report_destroy) struct report *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	made->trace = TAKE(owned);
	TRY(selection_init(&made->selection, trace, options));
	TRY(profile_init(&made->profile, &made->selection));
	TRY(benchmarks_measure(&made->profile, &made->selection));
	TRY(findings_gather(made));
	*report = TAKE(made);
	return NULL;
}

void report_destroy(struct report *report)
{
	if (!report)
		return;
	vec_free(&report->findings);
	arena_deinit(&report->arena);
	profile_deinit(&report->profile);
	selection_deinit(&report->selection);
	trace_destroy(report->trace);
	free(report);
}

struct trace *report_release_trace(struct report *report)
{
	struct trace *trace = TAKE(report->trace);
	report_destroy(report);
	return trace;
}

bool finding_is_a_loss(const struct finding *finding)
{
	return same_text(finding->code, "truncated") || same_text(finding->code, "damaged") ||
	       same_text(finding->code, "events_lost");
}

bool trace_has_losses(const struct trace *trace)
{
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (trace->losses[kind].count &&
		    finding_is_a_loss(&(struct finding){.code = loss_kinds[kind].finding_code}))
			return true;
	}
	return false;
}
