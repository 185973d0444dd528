#include "symbolize/r2r/resolver.h"

#include "base/hash.h"
#include "parsers/r2r/call_sites.h"

// On Windows, only the runtime's events tell a managed library from a native one.
static bool may_be_precompiled(const struct process *process, const struct module *module)
{
	if (!module->path || module->dynamic || ends_with_nocase(module->path, ".ni.dll") ||
	    ends_with_nocase(module->path, ".ni.exe"))
		return false;
	if (module->described)
		return module->ready_to_run;
	return module->area == AREA_MANAGED ||
	       (module->area == AREA_NATIVE && process->runtime.present &&
		ends_with_nocase(module->path, ".dll"));
}

struct clrtrace_error *scene_add_lead(struct scene *scene, struct module *module, const char *path,
				      struct lead **lead)
{
	*lead = arena_new(&scene->arena, struct lead);
	TRY_ALLOC(*lead);
	(*lead)->module = module;
	(*lead)->path = arena_string(&scene->arena, path);
	TRY_ALLOC((*lead)->path);
	return vec_push(&scene->leads, *lead);
}

// `leads` maps a module's index to its lead's position.
static struct lead *lead_of(const struct scene *scene, const struct idmap *leads,
			    const struct module *module)
{
	uint32_t position = module ? idmap_get(leads, module->index) : ID_NONE;
	return position == ID_NONE ? NULL : scene->leads.items[position];
}

// Made-up addresses cannot be matched with those of events, so a body would get two versions.
static bool is_usable(const struct process *process, const struct mapping *mapping)
{
	return !mapping->made_up || (!process->coverage.rundown && !process->coverage.entry_points);
}

static struct clrtrace_error *gather_modules(struct scene *scene, struct idmap *leads)
{
	const struct process *process = scene->process;
	for (uint32_t i = 0; i < process->modules.count; i++) {
		struct module *module = process->modules.items[i];
		// An application's native host is named as its assembly is.
		if (!module->name || (module->area != AREA_MANAGED && module->path &&
				      !ends_with_nocase(module->path, ".dll")))
			continue;
		// Of two loads of one assembly, only one runs its precompiled code.
		const struct module *namesake =
			module_named(process, &scene->modules, module->name);
		if (!namesake || (module->ready_to_run && !namesake->ready_to_run))
			TRY(idmap_put(&scene->modules, name_key(module->name), i));
		if (!may_be_precompiled(process, module))
			continue;
		struct lead *lead;
		TRY(idmap_put(leads, module->index, (uint32_t)scene->leads.count));
		TRY(scene_add_lead(scene, module, module->path, &lead));
	}
	vec_each(mapping, &process->mappings) {
		struct lead *lead = lead_of(scene, leads, (*mapping)->module);
		if (lead && is_usable(process, *mapping))
			TRY(vec_push(&lead->mappings, *mapping));
	}
	return NULL;
}

static struct clrtrace_error *gather_address(struct scene *scene, const struct idmap *leads,
					     const struct observed_address *seen)
{
	const struct process *process = scene->process;
	struct loose loose = {.seen = seen,
			      .mapping = process_mapping_at(process, seen->address, seen->last_ns)};
	if (loose.mapping && !is_usable(process, loose.mapping))
		return NULL;
	if (loose.mapping && !loose.mapping->module)
		loose.mapping = NULL;
	struct lead *lead = loose.mapping ? lead_of(scene, leads, loose.mapping->module) : NULL;
	if (loose.mapping && !lead)
		return NULL;
	const struct version *version =
		process_version_at(scene->trace, process, seen->address, seen->last_ns);
	if (seen->is_return && (!version || version->tier == TIER_READY_TO_RUN) &&
	    (!scene->returns.count || vec_last(&scene->returns)->address != seen->address))
		TRY(vec_push(&scene->returns, *seen));
	if (version)
		return NULL;
	if (lead)
		lead->has_loose = true;
	return vec_push(&scene->loose, loose);
}

bool method_is_generic_itself(const struct method *method)
{
	const char *signature = method->name.signature ? method->name.signature : "";
	return starts_with(signature, "generic ") || starts_with(signature, "instance generic ");
}

bool method_implies_body(const struct process *process, const struct method *method)
{
	method_each_version(version, method) {
		if (tier_is_precompiled(version->tier) || !version->rejit_id ||
		    version->rejit_id == REJIT_ID_UNKNOWN)
			return false;
	}
	return method->versions && !method->dynamic && method->module &&
	       method->module->ready_to_run && process_saw_every_load(process, method);
}

static struct clrtrace_error *gather_method(struct scene *scene, struct lead *lead,
					    const struct method *method)
{
	if (lead && method_implies_body(scene->process, method))
		lead->needs_detail = true;
	method_each_version(version, method) {
		if (version->tier != TIER_READY_TO_RUN || !version->address)
			continue;
		TRY(vec_push(&scene->anchors, (struct anchor){version, ID_NONE}));
		if (lead && version->size)
			TRY(vec_push(&lead->anchors, version));
		if (lead &&
		    (!version->size || !method->name.method || method_is_generic_itself(method)))
			lead->needs_detail = true;
	}
	return NULL;
}

static int compare_anchors(const void *first, const void *second)
{
	const struct anchor *a = first, *b = second;
	ORDER_BY(a->version->address, b->version->address);
	return COMPARE(a->version->location, b->version->location);
}

uint64_t entry_key(const char *method, uint64_t address)
{
	// On Arm, bit 0 only marks Thumb code.
	return hash_bytes(method, strlen(method)) + address % SITE_BUCKETS / 2;
}

static struct clrtrace_error *index_entries(struct scene *scene)
{
	vec_sort(&scene->anchors, compare_anchors);
	for (uint32_t i = 0; i < scene->anchors.count; i++) {
		struct anchor *anchor = &scene->anchors.items[i];
		const char *method = anchor->version->method->name.method;
		if (anchor->version->size || !method)
			continue;
		uint64_t key = entry_key(method, anchor->version->address);
		anchor->next_entry = idmap_get(&scene->entries, key);
		TRY(idmap_put(&scene->entries, key, i));
	}
	return NULL;
}

struct clrtrace_error *scene_init(struct scene *scene, const observed_list *observed_addresses)
{
	SCOPED(idmap_deinit) struct idmap leads = {0};
	TRY(gather_modules(scene, &leads));
	if (!scene->leads.count && !scene->process->runtime.present)
		return NULL;
	vec_each(seen, observed_addresses) {
		if (seen->address && !is_kernel_address(seen->address))
			TRY(gather_address(scene, &leads, seen));
	}
	vec_each(method, &scene->process->methods)
		TRY(gather_method(scene, lead_of(scene, &leads, (*method)->module), *method));
	return index_entries(scene);
}

void scene_deinit(struct scene *scene)
{
	vec_each(lead, &scene->leads) {
		vec_free(&(*lead)->mappings);
		vec_free(&(*lead)->anchors);
	}
	vec_each(draft, &scene->drafts)
		assemblies_deinit(&(*draft)->assemblies);
	idmap_deinit(&scene->modules);
	idmap_deinit(&scene->entries);
	vec_free(&scene->loose);
	vec_free(&scene->returns);
	vec_free(&scene->anchors);
	vec_free(&scene->leads);
	vec_free(&scene->drafts);
	vec_free(&scene->placed);
	vec_free(&scene->unplaced);
	vec_free(&scene->ballots);
	image_name_deinit(&scene->name);
	arena_deinit(&scene->arena);
	library_unpin_all(scene->library);
}

struct clrtrace_error *scene_draft(struct scene *scene, const struct placement *draft,
				   struct placement **placement)
{
	struct placement *made = arena_copy(&scene->arena, draft, sizeof(*draft));
	TRY_ALLOC(made);
	made->path = arena_string(&scene->arena, draft->path);
	TRY_ALLOC(made->path);
	made->assemblies = (struct assemblies){.library = scene->library,
					       .image = made->image,
					       .path = made->path,
					       .process = scene->process,
					       .modules = &scene->modules};
	assemblies_init(&made->assemblies);
	*placement = made;
	return vec_push(&scene->drafts, made);
}

static void cover(struct scene *scene, const struct placement *placement, bool covered)
{
	uint64_t base = placement->base,
		 end = add_saturating(base, placement->image->pe->image_size);
	for (size_t i = vec_partition(&scene->loose, loose, loose->seen->address < base);
	     i < scene->loose.count && scene->loose.items[i].seen->address < end; i++)
		scene->loose.items[i].covered = covered;
}

void scene_unplace(struct scene *scene, size_t position)
{
	cover(scene, scene->placed.items[position], false);
	scene->placed.items[position] = scene->placed.items[--scene->placed.count];
}

struct clrtrace_error *scene_place(struct scene *scene, struct placement *placement)
{
	cover(scene, placement, true);
	library_pin(scene->library, placement->image);
	return vec_push(&scene->placed, placement);
}

bool images_overlap(const struct image *a, uint64_t a_base, const struct image *b, uint64_t b_base)
{
	return a_base < add_saturating(b_base, b->pe->image_size) &&
	       b_base < add_saturating(a_base, a->pe->image_size);
}

bool scene_is_taken(const struct scene *scene, const struct image *image, uint64_t base)
{
	vec_each(placed, &scene->placed) {
		if (images_overlap(image, base, (*placed)->image, (*placed)->base))
			return true;
	}
	return false;
}

struct placement *scene_placement_of(const struct scene *scene, const struct image *image)
{
	vec_each(placed, &scene->placed) {
		if ((*placed)->image == image)
			return *placed;
	}
	return NULL;
}

struct clrtrace_error *scene_name(struct scene *scene, struct placement *placement,
				  const struct image_body *body)
{
	return image_name_body(placement->image, body, &placement->assemblies.source, &scene->name);
}

struct clrtrace_error *lead_blame(struct scene *scene, struct lead *lead, enum trouble trouble,
				  const char *cause)
{
	if (trouble <= lead->trouble)
		return NULL;
	lead->trouble = trouble;
	lead->cause = cause ? arena_string(&scene->arena, cause) : NULL;
	TRY_ALLOC(lead->cause || !cause);
	return NULL;
}

struct clrtrace_error *lead_survive(struct scene *scene, struct lead *lead,
				    struct clrtrace_error *error)
{
	if (!error || error_is_fatal(error))
		return error;
	AUTO(clrtrace_error_free) struct clrtrace_error *damage = error;
	return lead_blame(scene, lead, TROUBLE_DAMAGED, damage->message);
}

bool loose_is_adrift(const struct loose *loose)
{
	const struct mapping *mapping = loose->mapping;
	return !loose->covered &&
	       (!mapping || (!mapping->whole_image && mapping->file_offset == OFFSET_NONE));
}
