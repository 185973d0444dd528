// The body of a precompiled version: in its image if that is here, else in the stored symbols.
#include "symbolize/source/store.h"
#include "symbolize/source/version_code.h"

// Generic code may lie in the image of another module than its method's.
static const struct module *find_host(const struct process *process, const struct version *version)
{
	const struct module *host = NULL;
	vec_each(module, &process->modules) {
		const struct module_image *image = &(*module)->image;
		if (image->placed_by && image->base <= version->address &&
		    spans_meet((*module)->live, version->live) &&
		    (!host || image->base > host->image.base))
			host = *module;
	}
	return host;
}

struct clrtrace_error *sources_find_body(struct sources *sources, const struct process *process,
					 const struct version *version, struct found_body *found)
{
	*found = (struct found_body){.host = find_host(process, version)};
	if (found->host)
		TRY(sources_image(sources, process, found->host, &found->image));
	if (found->image) {
		uint64_t rva = version->address - found->host->image.base;
		const struct image_body *body = image_locate(found->image, rva).body;
		if (body && body->hot.rva == rva && body->hot.size == version->size)
			found->body = body;
	}
	if (found->body)
		return NULL;
	if (!sources->stored_sought) {
		// The symbolizers have raised a finding for any damage.
		AUTO(clrtrace_error_free)
		struct clrtrace_error *error =
			stored_symbols_read(&sources->stored, sources->trace);
		if (error && error_is_fatal(error))
			return TAKE(error);
		sources->stored_sought = true;
	}
	found->stored =
		stored_body_of(stored_placements_of(&sources->stored, sources->trace, process),
			       version, &found->placement);
	return NULL;
}

struct clrtrace_error *sources_code(struct sources *sources, const struct process *process,
				    const struct version *version, struct precompiled_code *code)
{
	*code = (struct precompiled_code){0};
	struct found_body found = {0};
	if (version->tier == TIER_READY_TO_RUN && version->address)
		TRY(sources_find_body(sources, process, version, &found));
	if (found.stored && found.stored->code)
		*code = (struct precompiled_code){found.stored->code, found.stored->hot,
						  found.stored->cold, found.placement->image->cpu,
						  NULL};
	if (!found.body)
		return NULL;
	struct machine_code machine;
	TRY(image_body_code(found.image, found.body, 0, &sources->code, &machine));
	*code = (struct precompiled_code){machine.bytes, found.body->hot, found.body->cold,
					  machine.cpu, found.image};
	return NULL;
}
