#include "symbolize/source/store.h"

struct clrtrace_error *sources_create(const struct trace *trace,
				      const struct symbolize_options *options,
				      struct sources **result)
{
	AUTO(sources_destroy) struct sources *sources = calloc(1, sizeof(*sources));
	TRY_ALLOC(sources);
	sources->trace = trace;
	sources->options = options;
	sources->modules = new_array((size_t)trace->module_count + 1, sizeof(*sources->modules));
	TRY_ALLOC(sources->modules);
	TRY_ALLOC(sources->dumped = new_array(trace->processes.count, sizeof(*sources->dumped)));
	TRY(finder_create(trace, options, &sources->finder));
	*result = TAKE(sources);
	return NULL;
}

void sources_destroy(struct sources *sources)
{
	if (!sources)
		return;
	for (uint32_t i = 0; sources->modules && i < sources->trace->module_count; i++) {
		struct module_files *files = &sources->modules[i];
		if (!files->image_borrowed)
			image_close(files->image);
		loaded_bytes_deinit(&files->debug_info);
		portable_pdb_close(files->pdb);
		free(files->documents);
		file_close(files->elf);
	}
	free(sources->modules);
	for (size_t i = 0; sources->dumped && i < sources->trace->processes.count; i++)
		vec_free(&sources->dumped[i].by_start);
	free(sources->dumped);
	finder_destroy(sources->finder);
	pool_deinit(&sources->strings);
	vec_free(&sources->findings);
	vec_free(&sources->map.il);
	vec_free(&sources->map.points);
	text_deinit(&sources->code);
	stored_symbols_deinit(&sources->stored);
	free(sources);
}

struct clrtrace_error *sources_raise(struct sources *sources, bool *raised, uint32_t pid,
				     enum finding_id id, const char *message, ...)
{
	if (*raised)
		return NULL;
	*raised = true;
	va_list facts;
	va_start(facts, message);
	struct clrtrace_error *error =
		findings_add(&sources->findings, &sources->strings.arena, pid, id, message, facts);
	va_end(facts);
	return error;
}

struct clrtrace_error *sources_map_without_lines(struct sources *sources,
						 const struct process *process,
						 const struct version *version,
						 const struct source_map **map)
{
	sources->map.il.count = sources->map.points.count = 0;
	sources->map.pdb = NULL;
	*map = &sources->map;
	const struct method *method = version->method;
	if (version->tier == TIER_NATIVE || version->tier == TIER_NATIVE_AOT ||
	    version->tier == TIER_STUB || method->thunk == MAYBE_YES)
		return NULL;
	return sources_map_il(sources, process, version);
}

struct clrtrace_error *sources_map(struct sources *sources, const struct process *process,
				   const struct version *version, const struct source_map **map)
{
	TRY(sources_map_without_lines(sources, process, version, map));
	const struct method *method = version->method;
	if (sources->map.il.count && method->module && method->token && !method->dynamic)
		TRY(sources_map_lines(sources, process, method));
	return NULL;
}

const finding_list *sources_findings(const struct sources *sources)
{
	return &sources->findings;
}
