// A version's IL map: the trace's own, else that of the ReadyToRun image in which it lies.
#include "parsers/r2r/debug_info.h"
#include "symbolize/r2r/image_cache.h"
#include "symbolize/source/store.h"

enum {
	EVENT_MAP_ENTRIES = 7000 // where the runtime cuts a map, to fit it into one event
};

struct image_search {
	const char *name;
	struct module_files *files;
	const struct image_cache *kept; // or NULL
};

static struct clrtrace_error *take_placed_image(void *context, struct file **file)
{
	struct image_search *search = context;
	if (!same_text((*file)->name, search->name) ||
	    ends_with_nocase(search->name, RECORD_SYMBOLS_NAME))
		return NULL;
	struct image *kept = search->kept ? image_cache_find(search->kept, *file) : NULL;
	if (kept && kept->code) {
		search->files->image = kept;
		search->files->image_borrowed = true;
		file_close(TAKE(*file));
		return NULL;
	}
	AUTO(image_close) struct image *image = NULL;
	TRY(image_open(*file, &image));
	if (!image_has_code(image))
		return NULL;
	TRY(image_load_code(image));
	search->files->image = TAKE(image);
	file_close(TAKE(*file));
	return NULL;
}

struct clrtrace_error *sources_image(struct sources *sources, const struct process *process,
				     const struct module *module, struct image **image)
{
	struct module_files *files = &sources->modules[module->index];
	struct image_search search = {module->image.file, files, sources->options->kept_images};
	// The name of a member of a bundle or package is no path, so the module's own is tried too.
	const char *paths[] = {module->image.file, module->path};
	for (size_t i = 0; i < COUNT_OF(paths) && !files->image_sought && !files->image; i++) {
		if (module->image.placed_by && paths[i])
			TRY(finder_search(sources->finder, process, paths[i], take_placed_image,
					  &search));
	}
	files->image_sought = true;
	*image = files->image;
	return NULL;
}

static struct clrtrace_error *read_image_map(struct sources *sources, const struct process *process,
					     const struct version *version)
{
	struct found_body found;
	TRY(sources_find_body(sources, process, version, &found));
	for (size_t i = 0; found.stored && i < found.stored->il_map_count; i++) {
		TRY(vec_push(&sources->map.il, found.stored->il_map[i]));
		sources->map.il_from_image = true;
	}
	const struct image *image = found.image;
	const struct image_body *body = found.body;
	if (!body)
		return NULL;
	struct loaded_bytes *section = &sources->modules[found.host->index].debug_info;
	if (!image->header.sections[R2R_DEBUG_INFO].size)
		return NULL;
	if (!section->memory)
		TRY(image_load_section(image, R2R_DEBUG_INFO, section));
	AUTO_VEC image_bound_list bounds = {0};
	TRY(image_read_bounds(image, section->cursor, body, &bounds));
	vec_each(bound, &bounds) {
		struct il_mapping entry = {bound->native_offset, bound->il_offset};
		if (bound != bounds.items && bound->il_offset < 0 &&
		    bound[-1].native_offset == bound->native_offset) {
			if (bound->il_offset != IL_EPILOG)
				continue;
			// As in a trace's map, an epilog comes before the `ret` that starts with
			// it.
			entry = *vec_last(&sources->map.il);
			vec_last(&sources->map.il)->il_offset = IL_EPILOG;
		}
		TRY(vec_push(&sources->map.il, entry));
	}
	sources->map.il_from_image = true;
	return NULL;
}

// A map that reaches past the code is that of another version.
static struct clrtrace_error *copy_trace_map(struct source_map *map, const struct version *version)
{
	const struct version_details *details = version->details;
	if (!details || !details->il_map_count)
		return NULL;
	uint32_t last = details->il_map[details->il_map_count - 1].native_offset;
	if (last > version_size(version))
		return NULL;
	for (uint32_t i = 0; i < details->il_map_count; i++)
		TRY(vec_push(&map->il, details->il_map[i]));
	if (details->il_map_count == EVENT_MAP_ENTRIES)
		map->il_end = last;
	return NULL;
}

struct clrtrace_error *sources_map_il(struct sources *sources, const struct process *process,
				      const struct version *version)
{
	struct source_map *map = &sources->map;
	map->il_from_image = false;
	map->il_end = version_size(version);
	TRY(copy_trace_map(map, version));
	if (map->il.count)
		return NULL;
	const struct method *method = version->method;
	size_t index = method->module ? method->module->index : sources->trace->module_count;
	bool *raised =
		&sources->modules[index].map_finding_raised[tier_is_precompiled(version->tier)];
	if (version->tier == TIER_NGEN)
		return sources_raise(sources, raised, process->pid,
				     FINDING(NO_NGEN_IL_MAP, method->full_name));
	if (version->tier != TIER_READY_TO_RUN)
		return sources_raise(
			sources, raised, process->pid,
			FINDING(NO_JIT_IL_MAP, tier_name(version->tier), method->full_name));
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = read_image_map(sources, process, version);
	if (error && error_is_fatal(error))
		return TAKE(error);
	if (map->il.count)
		return NULL;
	return sources_raise(
		sources, raised, process->pid,
		FINDING(NO_R2R_IL_MAP, method->full_name,
			error ? error->message : "neither the trace nor an image has its map"));
}
