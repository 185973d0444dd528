#include "symbolize/symbolize.h"

#include "symbolize/search/finder.h"

static void resolving_deinit(struct resolving *resolving)
{
	survey_deinit(&resolving->survey);
	finder_destroy(resolving->finder);
}

static struct clrtrace_error *run_resolvers(struct trace *trace,
					    const struct resolve_options *options)
{
	static struct clrtrace_error *(*const resolvers[])(struct resolving *) = {
		resolve_images, resolve_symbol_facts,	   resolve_elf,
		resolve_pdb,	resolve_remaining_symbols,
	};
	SCOPED(resolving_deinit) struct resolving resolving = {.trace = trace, .options = options};
	TRY(survey_init(&resolving.survey, trace));
	if (!options->no_images)
		TRY(finder_create(trace, options, &resolving.finder));
	for (size_t i = 0; i < COUNT_OF(resolvers); i++) {
		vec_each(process, &trace->processes)
			TRY(process_refresh(*process));
		TRY(resolvers[i](&resolving));
	}
	return NULL;
}

struct clrtrace_error *resolve_trace(struct trace *trace, const struct resolve_options *options)
{
	TRY(run_resolvers(trace, options));
	return trace_seal(trace);
}
