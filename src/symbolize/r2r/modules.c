// The modules of placed images: which they are, and what their addresses outside methods are.
#include "symbolize/r2r/stages.h"

// The module of that file, which the trace may not have mentioned.
static struct clrtrace_error *module_of_file(struct scene *scene, const char *path,
					     struct module **module)
{
	struct process *process = scene->process;
	size_t count = process->modules.count;
	TRY(process_file_module(scene->trace, process, path, NULL, module));
	if (process->modules.count > count)
		TRY(idmap_put(&scene->modules, name_key((*module)->name), (uint32_t)count));
	return NULL;
}

static struct clrtrace_error *note_image(struct scene *scene, const struct placement *placement,
					 struct module *module)
{
	module->area = AREA_MANAGED;
	if (module->image.placed_by || !placement->placed_by)
		return NULL;
	module->ready_to_run = true;
	if (!scene->process->runtime.arch && placement->placed_by == PLACED_BY_MAPPING)
		scene->process->runtime.arch = image_cpu_name(placement->image->cpu);
	module->image = (struct module_image){placement->image->file->name,
					      placement->made_up ? 0 : placement->base,
					      placement->placed_by, placement->score};
	return trace_intern(scene->trace, &module->image.file);
}

struct clrtrace_error *module_of_name(struct scene *scene, struct placement *placement,
				      struct module **module)
{
	const char *assembly = text_string(&scene->name.assembly);
	bool is_composite = placement->image->kind == IMAGE_COMPOSITE;
	*module = placement->module;
	if (!*assembly ||
	    (!is_composite && strcmp(assembly, assembly_name(placement->metadata)) == 0))
		return NULL;
	*module = module_named(scene->process, &scene->modules, assembly);
	if (!*module) {
		SCOPED(text_deinit) struct text path = {0};
		text_add_sibling(&path, placement->path, assembly);
		text_add(&path, ".dll");
		TRY(text_check(&path));
		TRY(module_of_file(scene, path.bytes, module));
	}
	(*module)->area = AREA_MANAGED;
	return is_composite && !scene->name.generic ? note_image(scene, placement, *module) : NULL;
}

struct clrtrace_error *mark_unresolved(struct scene *scene, const struct placement *placement,
				       struct pe_range range, enum unresolved_reason reason)
{
	uint64_t start = add_saturating(placement->base, range.rva);
	struct mapping draft = {.start = start,
				.end = add_saturating(start, range.size),
				.file_offset = OFFSET_NONE,
				.made_up = placement->made_up,
				.live = placement->live,
				.module = placement->module,
				.reason = reason};
	return process_add_mapping(scene->trace, scene->process, &draft);
}

// The methods of a module that no event describes share a nameless stand-in. One method that an
// image defines shows which module that is.
static struct clrtrace_error *adopt_strays(struct scene *scene, const struct placement *placement)
{
	SCOPED(idmap_deinit) struct idmap is_this = {0}; // by the stand-in's index
	vec_each(item, &scene->process->methods) {
		const struct method *method = *item;
		const struct module *module = method->module;
		if (!module || module->name || module->described || method->dynamic ||
		    !method->name.type || strchr(method->name.type, '[') ||
		    idmap_get(&is_this, module->index) != ID_NONE)
			continue;
		TRY(image_name_token(placement->metadata, method->token, &scene->name));
		TRY(idmap_put(&is_this, module->index, image_name_is(&scene->name, &method->name)));
	}
	vec_each(item, &scene->process->methods) {
		struct method *method = *item;
		if (method->module && idmap_get(&is_this, method->module->index) == true) {
			placement->module->module_id = method->module->module_id;
			method->module = placement->module;
		}
	}
	return NULL;
}

static struct clrtrace_error *settle(struct scene *scene, struct placement *placement)
{
	const struct image *image = placement->image;
	struct module *module = placement->lead->module;
	if (module)
		TRY(note_image(scene, placement, module));
	if (!module || placement->component)
		TRY(module_of_file(scene, placement->path, &module));
	placement->module = module;
	TRY(note_image(scene, placement, module));
	if (!module->described && image->kind == IMAGE_PLAIN)
		TRY(adopt_strays(scene, placement));
	// Versions come before mappings, so this is left for the thunks and the padding.
	const struct pe_section *code = pe_section_at(image->pe, image->code->extent.rva);
	return code ? mark_unresolved(scene, placement, code->memory, UNRESOLVED_STUB) : NULL;
}

struct clrtrace_error *settle_modules(struct scene *scene)
{
	vec_each(placement, &scene->placed) {
		(*placement)->lead->trouble = TROUBLE_NONE;
		TRY(settle(scene, *placement));
	}
	vec_each(lead, &scene->leads) {
		const struct placement *owner = scene_placement_of(scene, (*lead)->composite);
		if (owner && (*lead)->module) {
			(*lead)->trouble = TROUBLE_NONE;
			TRY(note_image(scene, owner, (*lead)->module));
		}
	}
	// An image that the vote has placed since is no longer among these.
	size_t kept = 0;
	vec_each(item, &scene->unplaced) {
		struct placement *placement = *item;
		placement->module = placement->lead->module;
		if (placement->lead->trouble != TROUBLE_NONE &&
		    !scene_placement_of(scene, placement->image))
			scene->unplaced.items[kept++] = placement;
	}
	scene->unplaced.count = kept;
	return NULL;
}
