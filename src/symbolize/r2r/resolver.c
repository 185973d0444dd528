#include "symbolize/r2r/resolver.h"

#include "base/hash.h"
#include "parsers/r2r/call_sites.h"

// On Windows, only the runtime's events tell a managed library from a native one.
static bool may_be_precompiled(const struct process *process, const struct module *module)
{
	if (!module->path || module->dynamic || is_ngen_path(module->path))
		return false;
	if (module->described)
		return module->ready_to_run;
	return module->area == AREA_MANAGED ||
	       (module->area == AREA_NATIVE && process->runtime.present &&
		ends_with_nocase(module->path, ".dll"));
}

struct clrtrace_error *resolver_add_candidate(struct r2r_resolver *resolver,
					      const struct module *module, const char *path,
					      struct candidate_module **candidate)
{
	*candidate = arena_new(&resolver->arena, struct candidate_module);
	TRY_ALLOC(*candidate);
	(*candidate)->module = module;
	(*candidate)->module_id = module ? module->module_id : 0;
	(*candidate)->path = arena_string(&resolver->arena, path);
	TRY_ALLOC((*candidate)->path);
	return vec_push(&resolver->candidates, *candidate);
}

// `candidates` maps a module's index to a position in the resolver's list.
static struct candidate_module *candidate_of(const struct r2r_resolver *resolver,
					     const struct idmap *candidates,
					     const struct module *module)
{
	uint32_t position = module ? idmap_get(candidates, module->index) : ID_NONE;
	return position < resolver->candidates.count ? resolver->candidates.items[position] : NULL;
}

// Made-up addresses cannot be matched with those of events, so a body would get two versions.
static bool is_usable(const struct process *process, const struct mapping *mapping)
{
	return !mapping->made_up || (!process->coverage.rundown && !process->coverage.entry_points);
}

static struct clrtrace_error *gather_modules(struct r2r_resolver *resolver,
					     struct idmap *candidates)
{
	const struct process *process = resolver->process;
	for (uint32_t i = 0; i < process->modules.count; i++) {
		const struct module *module = process->modules.items[i];
		// An application's native host is named as its assembly is.
		if (!module->name || (module->area != AREA_MANAGED && module->path &&
				      !ends_with_nocase(module->path, ".dll")))
			continue;
		// Of two loads of one assembly, only one runs its precompiled code.
		const struct module *namesake =
			module_named(process, &resolver->modules, module->name);
		if (!namesake || (module->ready_to_run && !namesake->ready_to_run))
			TRY(idmap_put(&resolver->modules, name_key(module->name), i));
		if (!may_be_precompiled(process, module))
			continue;
		struct candidate_module *candidate;
		TRY(idmap_put(candidates, module->index, (uint32_t)resolver->candidates.count));
		TRY(resolver_add_candidate(resolver, module, module->path, &candidate));
	}
	vec_each(mapping, &process->mappings) {
		struct candidate_module *candidate =
			candidate_of(resolver, candidates, (*mapping)->module);
		if (candidate && is_usable(process, *mapping))
			TRY(vec_push(&candidate->mappings, *mapping));
	}
	return NULL;
}

static struct clrtrace_error *gather_address(struct r2r_resolver *resolver,
					     const struct idmap *candidates,
					     const struct observed_address *seen)
{
	const struct process *process = resolver->process;
	struct unresolved_address unresolved = {
		.seen = seen, .mapping = process_mapping_at(process, seen->address, seen->last_ns)};
	if (unresolved.mapping && !is_usable(process, unresolved.mapping))
		return NULL;
	if (unresolved.mapping && !unresolved.mapping->module)
		unresolved.mapping = NULL;
	struct candidate_module *candidate =
		unresolved.mapping ? candidate_of(resolver, candidates, unresolved.mapping->module)
				   : NULL;
	if (unresolved.mapping && !candidate)
		return NULL;
	const struct version *version =
		process_version_at(resolver->trace, process, seen->address, seen->last_ns);
	if (seen->is_return && (!version || version->tier == TIER_READY_TO_RUN) &&
	    (!resolver->returns.count || vec_last(&resolver->returns)->address != seen->address))
		TRY(vec_push(&resolver->returns, *seen));
	if (version)
		return NULL;
	if (candidate)
		candidate->has_unresolved = true;
	return vec_push(&resolver->unresolved, unresolved);
}

bool method_is_generic_itself(const struct method *method)
{
	const char *signature = method->name.signature ? method->name.signature : "";
	return starts_with(signature, "generic ") || starts_with(signature, "instance generic ");
}

static struct clrtrace_error *gather_method(struct r2r_resolver *resolver,
					    struct candidate_module *candidate,
					    const struct method *method)
{
	if (candidate && method_implies_body(resolver->process, method))
		candidate->needs_detail = true;
	method_each_version(version, method) {
		if (version->tier != TIER_READY_TO_RUN || !version->address)
			continue;
		TRY(vec_push(&resolver->events, (struct body_event){version, ID_NONE}));
		if (candidate && version->size)
			TRY(vec_push(&candidate->method_events, version));
		if (candidate &&
		    (!version->size || !method->name.method || method_is_generic_itself(method) ||
		     method_may_be_thunk(resolver->process, method)))
			candidate->needs_detail = true;
	}
	return NULL;
}

static int compare_events(const void *first, const void *second)
{
	const struct body_event *a = first, *b = second;
	ORDER_BY(a->version->address, b->version->address);
	return COMPARE(a->version->location, b->version->location);
}

uint64_t entry_key(const char *method, uint64_t address)
{
	// On Arm, bit 0 only marks Thumb code.
	return hash_bytes(method, strlen(method)) + address % SITE_BUCKETS / 2;
}

static struct clrtrace_error *index_entries(struct r2r_resolver *resolver)
{
	vec_sort(&resolver->events, compare_events);
	for (uint32_t i = 0; i < resolver->events.count; i++) {
		struct body_event *event = &resolver->events.items[i];
		const char *method = event->version->method->name.method;
		if (event->version->size || !method)
			continue;
		uint64_t key = entry_key(method, event->version->address);
		event->next_entry = idmap_get(&resolver->entries, key);
		TRY(idmap_put(&resolver->entries, key, i));
	}
	return NULL;
}

static struct clrtrace_error *resolver_init(struct r2r_resolver *resolver,
					    const observed_list *observed_addresses)
{
	SCOPED(idmap_deinit) struct idmap candidates = {0};
	TRY(gather_modules(resolver, &candidates));
	if (!resolver->candidates.count && !resolver->process->runtime.present)
		return NULL;
	vec_each(seen, observed_addresses) {
		if (seen->address && !is_kernel_address(seen->address))
			TRY(gather_address(resolver, &candidates, seen));
	}
	vec_each(method, &resolver->process->methods)
		TRY(gather_method(resolver, candidate_of(resolver, &candidates, (*method)->module),
				  *method));
	return index_entries(resolver);
}

static void resolver_deinit(struct r2r_resolver *resolver)
{
	vec_each(candidate, &resolver->candidates) {
		vec_free(&(*candidate)->mappings);
		vec_free(&(*candidate)->method_events);
	}
	vec_each(draft, &resolver->placements) {
		assemblies_deinit(&(*draft)->assemblies);
		vec_free(&(*draft)->namesakes);
	}
	idmap_deinit(&resolver->modules);
	idmap_deinit(&resolver->entries);
	vec_free(&resolver->unresolved);
	vec_free(&resolver->returns);
	vec_free(&resolver->events);
	vec_free(&resolver->candidates);
	vec_free(&resolver->placements);
	vec_free(&resolver->placed);
	vec_free(&resolver->unplaced);
	vec_free(&resolver->candidate_bases);
	image_name_deinit(&resolver->name);
	arena_deinit(&resolver->arena);
	image_cache_unpin_all(resolver->cache);
}

struct clrtrace_error *resolver_new_placement(struct r2r_resolver *resolver,
					      const struct placement *draft,
					      struct placement **placement)
{
	struct placement *made = arena_copy(&resolver->arena, draft, sizeof(*draft));
	TRY_ALLOC(made);
	made->path = arena_string(&resolver->arena, draft->path);
	TRY_ALLOC(made->path);
	made->assemblies = (struct assemblies){.cache = resolver->cache,
					       .image = made->image,
					       .path = made->path,
					       .process = resolver->process,
					       .modules = &resolver->modules};
	assemblies_init(&made->assemblies);
	*placement = made;
	return vec_push(&resolver->placements, made);
}

static void cover(struct r2r_resolver *resolver, const struct placement *placement, bool covered)
{
	uint64_t base = placement->base,
		 end = add_saturating(base, placement->image->pe->image_size);
	each_unresolved_in(unresolved, resolver, base, end)
		unresolved->covered = covered;
}

void resolver_unplace(struct r2r_resolver *resolver, size_t position)
{
	cover(resolver, resolver->placed.items[position], false);
	resolver->placed.items[position] = resolver->placed.items[--resolver->placed.count];
}

struct clrtrace_error *resolver_place(struct r2r_resolver *resolver, struct placement *placement)
{
	cover(resolver, placement, true);
	image_cache_pin(resolver->cache, placement->image);
	return vec_push(&resolver->placed, placement);
}

bool images_overlap(const struct image *a, uint64_t a_base, const struct image *b, uint64_t b_base)
{
	return a_base < add_saturating(b_base, b->pe->image_size) &&
	       b_base < add_saturating(a_base, a->pe->image_size);
}

bool resolver_is_taken(const struct r2r_resolver *resolver, const struct image *image,
		       uint64_t base)
{
	vec_each(placed, &resolver->placed) {
		if (images_overlap(image, base, (*placed)->image, (*placed)->base))
			return true;
	}
	return false;
}

struct placement *resolver_placement_of(const struct r2r_resolver *resolver,
					const struct image *image)
{
	vec_each(placed, &resolver->placed) {
		if ((*placed)->image == image)
			return *placed;
	}
	return NULL;
}

const char *placement_assembly(const struct placement *placement)
{
	if (placement->stored)
		return placement->stored->assembly;
	return placement->metadata ? assembly_name(placement->metadata) : "";
}

struct clrtrace_error *resolver_name(struct r2r_resolver *resolver, struct placement *placement,
				     const struct image_body *body)
{
	if (placement->stored)
		return restore_name(placement, body, &resolver->name);
	return image_name_body(placement->image, body, &placement->assemblies.source,
			       &resolver->name);
}

struct clrtrace_error *candidate_fail(struct r2r_resolver *resolver,
				      struct candidate_module *candidate,
				      enum image_failure failure, const char *cause)
{
	if (failure <= candidate->failure)
		return NULL;
	candidate->failure = failure;
	candidate->cause = cause ? arena_string(&resolver->arena, cause) : NULL;
	TRY_ALLOC(candidate->cause || !cause);
	return NULL;
}

struct clrtrace_error *candidate_catch(struct r2r_resolver *resolver,
				       struct candidate_module *candidate,
				       struct clrtrace_error *error)
{
	if (!error || error_is_fatal(error))
		return error;
	AUTO(clrtrace_error_free) struct clrtrace_error *damage = error;
	return candidate_fail(resolver, candidate, FAILURE_DAMAGED, damage->message);
}

bool unresolved_is_unmapped(const struct unresolved_address *unresolved)
{
	const struct mapping *mapping = unresolved->mapping;
	return !unresolved->covered &&
	       (!mapping || (!mapping->whole_image && mapping->file_offset == OFFSET_NONE));
}

static struct clrtrace_error *resolve_process(struct symbolizer *symbolizer,
					      struct image_cache *cache,
					      const struct process *process)
{
	TRY(unbundle_mappings(symbolizer, process));
	SCOPED(resolver_deinit)
	struct r2r_resolver resolver = {.trace = symbolizer->trace,
					.process = process,
					.cache = cache,
					.all_images = symbolizer->options->all_images};
	TRY(resolver_init(&resolver, &symbolizer->survey.by_process[process->index]));
	// Whole files come first only where they have more to give than names, or the user gave
	// some.
	const struct symbolize_options *options = symbolizer->options;
	bool files_first = options->all_images || options->image_count;
	if (!files_first)
		TRY(restore_placements(&resolver, &symbolizer->stored));
	if (symbolizer->finder)
		TRY(find_images(&resolver));
	if (files_first)
		TRY(restore_placements(&resolver, &symbolizer->stored));
	TRY(assign_modules(&resolver));
	TRY(join_bodies(&resolver));
	if (options->reached)
		TRY(keep_placements(&resolver, options->reached,
				    &symbolizer->survey.by_process[process->index]));
	return raise_failures(&resolver);
}

struct clrtrace_error *symbolize_images(struct symbolizer *symbolizer)
{
	if (!symbolizer->finder && !symbolizer->stored.file)
		return NULL;
	AUTO(symbol_server_destroy) struct symbol_server *server = NULL;
	if (symbolizer->finder)
		TRY(symbol_server_create(symbolizer, &server));
	struct image_cache *cache = symbolizer->images;
	cache->server = server;
	vec_each(process, &symbolizer->trace->processes) {
		// .NET Framework has no ReadyToRun code.
		if (!(*process)->runtime.framework)
			TRY(resolve_process(symbolizer, cache, *process));
	}
	cache->server = NULL;
	if (symbolizer->options->jit_causes)
		return NULL;
	if (symbolizer->options->kept_images)
		image_cache_move(cache, symbolizer->options->kept_images);
	image_cache_deinit(cache);
	return NULL;
}
