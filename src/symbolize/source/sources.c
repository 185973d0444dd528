#include "symbolize/source/store.h"

struct clrtrace_error *sources_create(const struct trace *trace,
				      const struct symbolize_options *options,
				      struct sources **result)
{
	AUTO(sources_destroy) struct sources *sources = calloc(1, sizeof(*sources));
	TRY_ALLOC(sources);
	sources->trace = trace;
	sources->modules = new_array((size_t)trace->module_count + 1, sizeof(*sources->modules));
	TRY_ALLOC(sources->modules);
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
		image_close(files->image);
		pe_bytes_deinit(&files->debug_info);
		portable_pdb_close(files->pdb);
		free(files->documents);
	}
	free(sources->modules);
	finder_destroy(sources->finder);
	pool_deinit(&sources->strings);
	vec_free(&sources->findings);
	vec_free(&sources->map.il);
	vec_free(&sources->map.points);
	free(sources);
}

struct clrtrace_error *sources_emit(struct sources *sources, bool *emitted, struct finding finding,
				    const char *format, ...)
{
	if (*emitted)
		return NULL;
	*emitted = true;
	SCOPED(text_deinit) struct text message = {0};
	va_list arguments;
	va_start(arguments, format);
	text_vprintf(&message, format, arguments);
	va_end(arguments);
	TRY(text_check(&message));
	finding.message = pool_add(&sources->strings, text_string(&message));
	TRY_ALLOC(finding.message);
	return vec_push(&sources->findings, finding);
}

static struct clrtrace_error *map_version(void *context, const struct process *process,
					  const struct version *version,
					  const struct source_map **map)
{
	struct sources *sources = context;
	sources->map.il.count = sources->map.points.count = 0;
	sources->map.pdb = NULL;
	*map = &sources->map;
	const struct method *method = version->method;
	if (version->tier == TIER_NATIVE || version->tier == TIER_NATIVE_AOT ||
	    version->tier == TIER_STUB)
		return NULL;
	TRY(sources_map_il(sources, process, version));
	if (sources->map.il.count && method->module && method->token && !method->dynamic)
		TRY(sources_map_lines(sources, process, method));
	return NULL;
}

struct source_mapper sources_mapper(struct sources *sources)
{
	return (struct source_mapper){map_version, sources};
}

const struct finding *sources_findings(const struct sources *sources, size_t *count)
{
	*count = sources->findings.count;
	return sources->findings.items;
}
