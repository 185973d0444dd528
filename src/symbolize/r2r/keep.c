// While recording: keeps what the images gave, for the archive's stored symbols.
#include "symbolize/r2r/resolver.h"

static struct clrtrace_error *keep_image(struct stored_symbols *symbols, const struct image *image,
					 struct stored_image **kept)
{
	vec_each(known, &symbols->images) {
		*kept = *known;
		if (same_text((*known)->file, image->file->name) &&
		    (*known)->size == image->pe->image_size)
			return NULL;
	}
	TRY_ALLOC(*kept = arena_new(&symbols->arena, struct stored_image));
	const struct pe_section *code = pe_section_at(image->pe, image->code->extent.rva);
	**kept = (struct stored_image){.file = image->file->name,
				       .composite = image->kind == IMAGE_COMPOSITE,
				       .cpu = image->cpu,
				       .major = image->major,
				       .size = image->pe->image_size,
				       .code_section = code ? code->memory : (struct pe_range){0}};
	TRY(stored_keep_text(symbols, &(*kept)->file));
	return vec_push(&symbols->images, *kept);
}

static const char *unless_blank(const struct text *text)
{
	return text->size ? text->bytes : NULL;
}

static struct clrtrace_error *keep_name(struct stored_symbols *symbols,
					const struct image_name *name, struct stored_body *body)
{
	body->name = image_name_parts(name);
	body->type_arguments = unless_blank(&name->type_arguments);
	body->assembly = unless_blank(&name->assembly);
	body->token = name->token;
	body->generic = name->generic;
	body->async_variant = name->async_variant;
	body->resumes = name->resumes;
	body->runtime_async = name->runtime_async;
	const char **texts[] = {&body->name.type, &body->name.method, &body->name.signature,
				&body->type_arguments, &body->assembly};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(stored_keep_text(symbols, texts[i]));
	return NULL;
}

struct image_keeper {
	struct r2r_resolver *resolver;
	struct stored_symbols *symbols;
	struct placement *placement;
	struct stored_image *image;
};

static struct clrtrace_error *keep_body(const struct image_keeper *keeper,
					const struct image_body *body, bool sampled)
{
	struct stored_image *image = keeper->image;
	if (!body || !body->hot.size)
		return NULL;
	uint32_t index;
	TRY(idmap_intern(&image->by_rva, body->hot.rva, image->bodies.count, &index));
	if (index == image->bodies.count)
		TRY(vec_push(&image->bodies, (struct stored_body){.hot = body->hot,
								  .cold = body->cold,
								  .shared = body->shared}));
	struct stored_body *kept = &image->bodies.items[index];
	kept->sampled |= sampled;
	if (kept->name.method)
		return NULL;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = resolver_name(keeper->resolver, keeper->placement, body);
	if (error)
		return error_is_fatal(error) ? TAKE(error) : NULL;
	return keeper->resolver->name.known
		       ? keep_name(keeper->symbols, &keeper->resolver->name, kept)
		       : NULL;
}

static struct clrtrace_error *keep_reached(const struct image_keeper *keeper,
					   const observed_list *observed)
{
	const struct image *image = keeper->placement->image;
	uint64_t base = keeper->placement->base, end = add_saturating(base, image->pe->image_size);
	each_event_in(event, keeper->resolver, base, end) {
		uint32_t rva = image_code_rva(image, (uint32_t)(event->version->address - base));
		TRY(keep_body(keeper, image_locate(image, rva).body, false));
	}
	each_in_range(seen, observed, address, base, end) {
		uint32_t rva = (uint32_t)(seen->address - base);
		struct image_location location = image_locate(image, rva);
		TRY(keep_body(keeper, location.body, seen->sampled));
		if (location.part == PART_NONE || location.part == PART_THUNK)
			TRY(vec_push(&keeper->image->stubs, rva));
	}
	return NULL;
}

static struct clrtrace_error *keep_components(const struct image_keeper *keeper,
					      struct stored_placement *kept)
{
	vec_each(item, &keeper->resolver->candidates) {
		const struct candidate_module *candidate = *item;
		if (candidate->composite != keeper->placement->image || !candidate->module)
			continue;
		struct stored_module component = {candidate->path, candidate->module_id};
		TRY(stored_keep_text(keeper->symbols, &component.path));
		TRY(vec_push(&kept->components, component));
	}
	return NULL;
}

static struct clrtrace_error *keep_placement(struct r2r_resolver *resolver,
					     struct stored_symbols *symbols,
					     struct placement *placement,
					     const observed_list *observed)
{
	struct image_keeper keeper = {resolver, symbols, placement, NULL};
	TRY(keep_image(symbols, placement->image, &keeper.image));
	if (placement->placed_by)
		TRY(keep_reached(&keeper, observed));
	vec_each(body, &placement->namesakes)
		TRY(keep_body(&keeper, *body, false));
	const struct candidate_module *candidate = placement->candidate;
	struct stored_placement kept = {
		.pid = resolver->process->pid,
		.lifetime = process_lifetime(resolver->trace, resolver->process),
		.image = keeper.image,
		.module = {candidate->module ? candidate->path : NULL, candidate->module_id},
		.path = placement->path,
		.assembly = placement_assembly(placement),
		.missing = unless_blank(&placement->assemblies.missing),
		.adopted_id = placement->module->described ? 0 : placement->module->module_id,
		.of_component = placement->component,
		.unverified = placement->unverified,
		.made_up = placement->made_up,
		.match = placement->match,
		.placed_by = placement->placed_by,
		.base = placement->placed_by ? placement->base : 0,
		.score = placement->score,
		.live = placement->live,
	};
	const char **texts[] = {&kept.module.path, &kept.path, &kept.assembly, &kept.missing};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(stored_keep_text(symbols, texts[i]));
	TRY(vec_push(&symbols->placements, kept));
	return keep_components(&keeper, vec_last(&symbols->placements));
}

struct clrtrace_error *keep_placements(struct r2r_resolver *resolver,
				       struct stored_symbols *symbols,
				       const observed_list *observed)
{
	vec_each(placement, &resolver->placed)
		TRY(keep_placement(resolver, symbols, *placement, observed));
	vec_each(placement, &resolver->unplaced)
		TRY(keep_placement(resolver, symbols, *placement, observed));
	return NULL;
}
