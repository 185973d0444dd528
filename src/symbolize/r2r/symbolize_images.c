#include "symbolize/r2r/stages.h"

static struct clrtrace_error *resolve_process(struct symbolizer *symbolizer,
					      struct image_cache *cache, struct process *process)
{
	TRY(unbundle_mappings(symbolizer, process));
	SCOPED(resolver_deinit)
	struct r2r_resolver resolver = {.trace = symbolizer->trace,
					.process = process,
					.cache = cache,
					.all_images = symbolizer->options->all_images};
	TRY(resolver_init(&resolver, &symbolizer->survey.by_process[process->index]));
	TRY(find_images(&resolver));
	TRY(assign_modules(&resolver));
	TRY(join_bodies(&resolver));
	return raise_failures(&resolver);
}

struct clrtrace_error *symbolize_images(struct symbolizer *symbolizer)
{
	if (!symbolizer->finder)
		return NULL;
	AUTO(symbol_server_destroy) struct symbol_server *server = NULL;
	TRY(symbol_server_create(symbolizer, &server));
	SCOPED(image_cache_deinit)
	struct image_cache cache = {.finder = symbolizer->finder, .server = server};
	vec_each(process, &symbolizer->trace->processes) {
		// .NET Framework has no ReadyToRun code.
		if (!(*process)->runtime.framework)
			TRY(resolve_process(symbolizer, &cache, *process));
	}
	return NULL;
}
