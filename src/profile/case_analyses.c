#include "profile/case_analyses.h"

#include "profile/iterations.h"

struct clrtrace_error *visit_analysis(struct trace **trace, const struct selection_options *options,
				      analysis_visitor *visit, void *context)
{
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	TRY(analysis_create(TAKE(*trace), options, &analysis));
	TRY(visit(context, analysis));
	*trace = analysis_release_trace(TAKE(analysis));
	return NULL;
}

// What makes a selection fail, other than that it has no iterations, shows again later.
static struct clrtrace_error *selects_iterations(const struct trace *trace,
						 const struct selection_options *options, bool *any)
{
	SCOPED(selection_deinit) struct selection selection;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = selection_init(&selection, trace, options);
	*any = false;
	if (error)
		return error->code == CLRTRACE_ERROR_USAGE ? NULL : TAKE(error);
	vec_each(process, &trace->processes) {
		const struct selected_process *selected = &selection.processes[(*process)->index];
		*any |= selected->selected && selected->iterations.count;
	}
	return NULL;
}

struct clrtrace_error *visit_case_analyses(struct trace **trace, struct selection_options options,
					   analysis_visitor *visit, void *context)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	AUTO_VEC case_list cases = {0};
	TRY(trace_cases(*trace, &arena, &cases));
	bool one_by_one = false;
	for (size_t i = 1; i < cases.count; i++)
		one_by_one |= cases.items[i].process == cases.items[i - 1].process;
	vec_sort(&cases, measured_case_order);
	options.benchmark = true;
	for (size_t i = 0; i < (one_by_one ? cases.count : MIN(cases.count, 1)); i++) {
		if (i && !measured_case_order(&cases.items[i], &cases.items[i - 1]))
			continue;
		options.only_case = one_by_one ? &cases.items[i].id : NULL;
		bool any;
		TRY(selects_iterations(*trace, &options, &any));
		if (any)
			TRY(visit_analysis(trace, &options, visit, context));
	}
	return NULL;
}
