#include "symbolize/r2r/stages.h"

static struct clrtrace_error *resolve_process(struct symbolizer *symbolizer,
					      struct library *library, struct process *process)
{
	TRY(unbundle_mappings(symbolizer, process));
	SCOPED(scene_deinit)
	struct scene scene = {.trace = symbolizer->trace,
			      .process = process,
			      .library = library,
			      .all_images = symbolizer->options->all_images};
	TRY(scene_init(&scene, &symbolizer->survey.by_process[process->index]));
	TRY(seek_images(&scene));
	TRY(settle_modules(&scene));
	TRY(join_bodies(&scene));
	return report_troubles(&scene);
}

struct clrtrace_error *symbolize_images(struct symbolizer *symbolizer)
{
	if (!symbolizer->finder)
		return NULL;
	AUTO(symbol_server_destroy) struct symbol_server *server = NULL;
	TRY(symbol_server_create(symbolizer, &server));
	SCOPED(library_deinit)
	struct library library = {.finder = symbolizer->finder, .server = server};
	vec_each(process, &symbolizer->trace->processes) {
		// .NET Framework has no ReadyToRun code.
		if (!(*process)->runtime.framework)
			TRY(resolve_process(symbolizer, &library, *process));
	}
	return NULL;
}
