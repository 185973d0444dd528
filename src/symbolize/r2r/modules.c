// The modules of placed images: which they are, and what their addresses outside methods are.
#include "symbolize/r2r/resolver.h"

// The module of that file, which the trace may not have mentioned.
static struct clrtrace_error *module_of_file(struct r2r_resolver *resolver, const char *path,
					     const struct module **module)
{
	const struct process *process = resolver->process;
	size_t count = process->modules.count;
	TRY(process_file_module(resolver->trace, process, path, NULL, module));
	if (process->modules.count > count)
		TRY(idmap_put(&resolver->modules, name_key((*module)->name), (uint32_t)count));
	return NULL;
}

static struct clrtrace_error *note_image(struct r2r_resolver *resolver,
					 const struct placement *placement,
					 const struct module *module)
{
	module_mark_managed(module);
	if (module->image.placed_by || !placement->placed_by)
		return NULL;
	struct module_image image = {placement->image->file->name,
				     placement->made_up ? 0 : placement->base, placement->placed_by,
				     placement->score};
	const char *arch = placement->placed_by == PLACED_BY_MAPPING
				   ? image_cpu_name(placement->image->cpu)
				   : NULL;
	return module_set_image(resolver->trace, resolver->process, module, &image, arch);
}

struct clrtrace_error *module_of_name(struct r2r_resolver *resolver, struct placement *placement,
				      const struct module **module)
{
	const char *assembly = text_string(&resolver->name.assembly);
	bool is_composite = placement->image->kind == IMAGE_COMPOSITE;
	*module = placement->module;
	if (!*assembly || (!is_composite && strcmp(assembly, placement_assembly(placement)) == 0))
		return NULL;
	*module = module_named(resolver->process, &resolver->modules, assembly);
	if (!*module) {
		SCOPED(text_deinit) struct text path = {0};
		text_add_sibling(&path, placement->path, assembly);
		text_add(&path, ".dll");
		TRY(text_check(&path));
		TRY(module_of_file(resolver, path.bytes, module));
	}
	module_mark_managed(*module);
	return is_composite && !resolver->name.generic ? note_image(resolver, placement, *module)
						       : NULL;
}

struct clrtrace_error *mark_unresolved(struct r2r_resolver *resolver,
				       const struct placement *placement, struct pe_range range,
				       enum unresolved_reason reason)
{
	uint64_t start = add_saturating(placement->base, range.rva);
	struct mapping draft = {.start = start,
				.end = add_saturating(start, range.size),
				.file_offset = OFFSET_NONE,
				.made_up = placement->made_up,
				.live = placement->live,
				.module = placement->module,
				.reason = reason};
	return process_add_mapping(resolver->trace, resolver->process, &draft);
}

// The methods of a module that no event describes share a nameless placeholder. One method that an
// image defines shows which module that is.
static struct clrtrace_error *adopt_orphan_methods(struct r2r_resolver *resolver,
						   const struct placement *placement)
{
	SCOPED(idmap_deinit) struct idmap is_this = {0}; // by the placeholder's index
	vec_each(item, &resolver->process->methods) {
		const struct method *method = *item;
		const struct module *module = method->module;
		if (!module || module->name || module->described || method->dynamic ||
		    !method->name.type || strchr(method->name.type, '[') ||
		    idmap_get(&is_this, module->index) != ID_NONE)
			continue;
		TRY(image_name_token(placement->metadata, method->token, &resolver->name));
		TRY(idmap_put(&is_this, module->index,
			      image_name_is(&resolver->name, &method->name)));
	}
	vec_each(item, &resolver->process->methods) {
		const struct method *method = *item;
		if (method->module && idmap_get(&is_this, method->module->index) == true)
			method_move(method, placement->module);
	}
	return NULL;
}

static struct clrtrace_error *assign_module(struct r2r_resolver *resolver,
					    struct placement *placement)
{
	const struct image *image = placement->image;
	const struct module *module = placement->candidate->module;
	if (module)
		TRY(note_image(resolver, placement, module));
	if (!module || placement->component)
		TRY(module_of_file(resolver, placement->path, &module));
	placement->module = module;
	TRY(note_image(resolver, placement, module));
	if (placement->stored)
		return restore_module(resolver, placement);
	if (!module->described && image->kind == IMAGE_PLAIN)
		TRY(adopt_orphan_methods(resolver, placement));
	// Versions come before mappings, so this is left for the thunks and the padding.
	const struct pe_section *code = pe_section_at(image->pe, image->code->extent.rva);
	return code ? mark_unresolved(resolver, placement, code->memory, UNRESOLVED_STUB) : NULL;
}

struct clrtrace_error *assign_modules(struct r2r_resolver *resolver)
{
	vec_each(placement, &resolver->placed) {
		(*placement)->candidate->failure = FAILURE_NONE;
		TRY(assign_module(resolver, *placement));
	}
	vec_each(candidate, &resolver->candidates) {
		const struct placement *owner =
			resolver_placement_of(resolver, (*candidate)->composite);
		if (owner && (*candidate)->module) {
			(*candidate)->failure = FAILURE_NONE;
			TRY(note_image(resolver, owner, (*candidate)->module));
		}
	}
	// An image that the vote has placed since is no longer among these.
	size_t kept = 0;
	vec_each(item, &resolver->unplaced) {
		struct placement *placement = *item;
		placement->module = placement->candidate->module;
		if (placement->candidate->failure != FAILURE_NONE &&
		    !resolver_placement_of(resolver, placement->image))
			resolver->unplaced.items[kept++] = placement;
	}
	resolver->unplaced.count = kept;
	return NULL;
}
