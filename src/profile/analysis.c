#include "profile/analysis.h"

#include "profile/benchmark.h"
#include "profile/tracing.h"

struct clrtrace_error *analysis_create(struct trace *trace, const struct selection_options *options,
				       struct analysis **analysis)
{
	AUTO(trace_destroy) struct trace *owned = trace;
	AUTO(analysis_destroy) struct analysis *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	made->trace = TAKE(owned);
	TRY(selection_init(&made->selection, trace, options));
	TRY(tracing_find(trace, &made->arena, &made->selection.filter.apart));
	TRY(profile_init(&made->profile, &made->selection, TRACING_APART));
	TRY(benchmarks_measure(&made->profile, &made->selection));
	TRY(diagnose(made));
	*analysis = TAKE(made);
	return NULL;
}

struct clrtrace_error *analysis_find_warm_up(struct analysis *analysis)
{
	struct selection selection = analysis->selection;
	SCOPED(profile_deinit) struct profile unfolded = {0};
	const struct profile *profile = &analysis->profile;
	// Folding would hide the JIT.
	if (selection.filter.fold_native) {
		selection.filter.fold_native = false;
		TRY(profile_init(&unfolded, &selection, TRACING_APART));
		profile = &unfolded;
	}
	return warm_ups_find(&selection, profile, &analysis->arena, &analysis->warm_ups);
}

struct clrtrace_error *analysis_include_tracing(struct analysis *analysis)
{
	struct profile *profile = &analysis->profile;
	bool any = false;
	vec_each(process, &profile->processes)
		any |= process->tracing.samples > 0;
	if (!any)
		return NULL;
	const struct process *primary = profile->primary->process;
	profile_deinit(profile);
	TRY(profile_init(profile, &analysis->selection, TRACING_INCLUDED));
	vec_each(process, &profile->processes) {
		if (process->process == primary)
			profile->primary = process;
	}
	analysis->selection.filter.apart = NULL;
	return NULL;
}

void analysis_destroy(struct analysis *analysis)
{
	if (!analysis)
		return;
	vec_free(&analysis->findings);
	arena_deinit(&analysis->arena);
	profile_deinit(&analysis->profile);
	selection_deinit(&analysis->selection);
	trace_destroy(analysis->trace);
	free(analysis);
}

struct trace *analysis_release_trace(struct analysis *analysis)
{
	struct trace *trace = TAKE(analysis->trace);
	analysis_destroy(analysis);
	return trace;
}

bool trace_has_losses(const struct trace *trace)
{
	// Stored symbols that were not used raise a finding, and no counter.
	vec_each(finding, &trace->findings) {
		if (finding_is_a_loss(finding))
			return true;
	}
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (trace->losses[kind].count &&
		    finding_kinds[loss_kinds[kind].finding].code->effect == EFFECT_LOSS)
			return true;
	}
	return false;
}
