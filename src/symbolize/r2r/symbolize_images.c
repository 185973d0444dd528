#include "symbolize/r2r/stages.h"

static struct clrtrace_error *resolve_process(struct resolving *resolving, struct library *library,
					      struct process *process)
{
	TRY(unbundle_mappings(resolving, process));
	SCOPED(scene_deinit)
	struct scene scene = {.trace = resolving->trace,
			      .process = process,
			      .library = library,
			      .all_images = resolving->options->all_images};
	TRY(scene_init(&scene, &resolving->survey.by_process[process->index]));
	TRY(seek_images(&scene));
	TRY(settle_modules(&scene));
	TRY(join_bodies(&scene));
	return report_troubles(&scene);
}

struct clrtrace_error *resolve_images(struct resolving *resolving)
{
	if (!resolving->finder)
		return NULL;
	AUTO(symbol_server_destroy) struct symbol_server *server = NULL;
	TRY(symbol_server_create(resolving, &server));
	SCOPED(library_deinit)
	struct library library = {.finder = resolving->finder, .server = server};
	vec_each(process, &resolving->trace->processes) {
		// .NET Framework has no ReadyToRun code.
		if (!(*process)->runtime.framework)
			TRY(resolve_process(resolving, &library, *process));
	}
	return NULL;
}
