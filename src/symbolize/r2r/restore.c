// Places the excerpts of images that an archive's stored symbols hold, in place of finding files.
#include "symbolize/r2r/resolver.h"

static struct candidate_module *find_candidate(const struct r2r_resolver *resolver,
					       const struct stored_module *module)
{
	vec_each(candidate, &resolver->candidates) {
		if ((*candidate)->module && (*candidate)->module_id == module->id &&
		    same_text((*candidate)->path, module->path))
			return *candidate;
	}
	return NULL;
}

static bool has_the_stored_bodies(const struct image *image, const struct stored_image *stored)
{
	vec_each(kept, &stored->bodies) {
		const struct image_body *body = image_locate(image, kept->hot.rva).body;
		if (!body || body->hot.rva != kept->hot.rva || body->hot.size != kept->hot.size)
			return false;
	}
	return true;
}

static bool is_the_stored_one(const struct placement *found, const struct stored_placement *stored)
{
	const struct image *image = found->image;
	const struct pe_section *code = pe_section_at(image->pe, image->code->extent.rva);
	return found->base == stored->base && image->pe->image_size == stored->image->size &&
	       code && code->memory.size == stored->image->code_section.size &&
	       has_the_stored_bodies(image, stored->image);
}

// A file of this machine stays only if it is laid out as the one that ran, and with the same IL it
// is then as sure as that was. Returns whether one stays.
static bool yields_to_a_file(struct r2r_resolver *resolver, const struct stored_placement *stored,
			     const struct candidate_module *candidate)
{
	for (size_t i = resolver->placed.count; i--;) {
		struct placement *found = resolver->placed.items[i];
		bool rival = found->candidate == candidate ||
			     (stored->placed_by && spans_meet(found->live, stored->live) &&
			      images_overlap(found->image, found->base, &stored->image->excerpt,
					     stored->base));
		if (!rival)
			continue;
		if (found->stored || !stored->placed_by)
			return true;
		// Without an identity, it could have swapped two methods of one size.
		bool less_sure = is_by_name_only(found) && !stored->unverified;
		if (!less_sure && is_the_stored_one(found, stored)) {
			found->unverified &= stored->unverified;
			return true;
		}
		resolver_unplace(resolver, i);
	}
	vec_each(found, &resolver->unplaced) {
		if ((*found)->candidate == candidate && !stored->placed_by)
			return true;
	}
	return false;
}

static struct clrtrace_error *restore(struct r2r_resolver *resolver,
				      const struct stored_placement *stored)
{
	struct candidate_module *candidate = NULL;
	if (stored->module.path)
		candidate = find_candidate(resolver, &stored->module);
	else
		TRY(resolver_add_candidate(resolver, NULL, stored->path, &candidate));
	if (!candidate || yields_to_a_file(resolver, stored, candidate))
		return NULL;
	struct placement *placement;
	struct placement draft = {
		.image = &stored->image->excerpt,
		.stored = stored,
		.candidate = candidate,
		.path = stored->path,
		.component = stored->of_component,
		.match = (enum identity_match)stored->match,
		.unverified = stored->unverified,
		.made_up = stored->made_up,
		.placed_by = stored->placed_by,
		.base = stored->base,
		.score = stored->score,
		.live = stored->live,
	};
	TRY(resolver_new_placement(resolver, &draft, &placement));
	if (stored->missing)
		text_add(&placement->assemblies.missing, stored->missing);
	candidate->stored = true;
	vec_each(module, &stored->components) {
		struct candidate_module *component = find_candidate(resolver, module);
		if (component) {
			component->composite = placement->image;
			component->stored = true;
		}
	}
	if (stored->placed_by)
		return resolver_place(resolver, placement);
	TRY(vec_push(&resolver->unplaced, placement));
	return candidate_fail(resolver, candidate, FAILURE_UNPLACED, NULL);
}

struct clrtrace_error *restore_placements(struct r2r_resolver *resolver,
					  const struct stored_symbols *symbols)
{
	struct stored_placements own =
		stored_placements_of(symbols, resolver->trace, resolver->process);
	vec_each(stored, &own) {
		TRY(restore(resolver, stored));
		TRY(interrupt_check());
	}
	return NULL;
}

struct clrtrace_error *restore_name(const struct placement *placement,
				    const struct image_body *body, struct image_name *name)
{
	const struct stored_image *image = placement->stored->image;
	const struct stored_body *stored = &image->bodies.items[body - image->code.bodies.items];
	const struct {
		struct text *to;
		const char *from;
	} parts[] = {{&name->type, stored->name.type},
		     {&name->method, stored->name.method},
		     {&name->signature, stored->name.signature},
		     {&name->type_arguments, stored->type_arguments},
		     {&name->assembly, stored->assembly}};
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		text_cut(parts[i].to, 0);
		text_add(parts[i].to, parts[i].from ? parts[i].from : "");
		TRY(text_check(parts[i].to));
	}
	name->known = name->method.size;
	name->token = stored->token;
	name->generic = stored->generic;
	name->async_variant = stored->async_variant;
	name->resumes = stored->resumes;
	name->runtime_async = stored->runtime_async;
	return NULL;
}

// The excerpt lacks most bodies, so an address outside them is a stub only if it is listed as one.
struct clrtrace_error *restore_module(struct r2r_resolver *resolver,
				      const struct placement *placement)
{
	const struct stored_placement *stored = placement->stored;
	vec_each(method, &resolver->process->methods) {
		const struct module *module = (*method)->module;
		if (stored->adopted_id && module && !module->name && !module->described &&
		    module->module_id == stored->adopted_id)
			method_move(*method, placement->module);
	}
	const struct stored_image *image = stored->image;
	if (!image->code_section.size)
		return NULL;
	TRY(mark_unresolved(resolver, placement, image->code_section, UNRESOLVED_NO_IMAGE));
	uint64_t start = placement->base + image->code_section.rva;
	each_unresolved_in(unresolved, resolver, start, start + image->code_section.size) {
		uint32_t rva = (uint32_t)(unresolved->seen->address - placement->base);
		size_t at = vec_partition(&image->stubs, stub, *stub < rva);
		if (at < image->stubs.count && image->stubs.items[at] == rva)
			TRY(mark_unresolved(resolver, placement, (struct pe_range){rva, 1},
					    UNRESOLVED_STUB));
	}
	return NULL;
}
