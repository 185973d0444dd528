// Joining the bodies of images to the model.
//
// That an image holds a body is no proof that it ran. It becomes a version only for an event at its
// address, a frame inside it, or a later version that implies it. An image has no method ids, so a
// body finds its method by module and names, which the instantiations of a generic method share.
#include "base/hash.h"
#include "symbolize/r2r/resolver.h"

// The methods of one name that lack a precompiled version, and the bodies of that name.
struct name_match {
	struct method *method;
	struct placement *placement;
	const struct image_body *body;
	uint32_t methods, bodies;
	bool joined;
	bool unpaired; // a body that ran is listed apart, and may be one of these methods'
};

struct joining {
	struct r2r_resolver *resolver;
	struct idmap by_name; // into `matches`
	VEC(struct name_match) matches;
	struct idmap rows; // of the methods in `matches`, alone and paired with their module
	struct idmap done; // the RVAs of the bodies of one image that have had their turn
};

static void joining_deinit(struct joining *joining)
{
	idmap_deinit(&joining->by_name);
	vec_free(&joining->matches);
	idmap_deinit(&joining->rows);
	idmap_deinit(&joining->done);
}

static bool has_canon(const char *types)
{
	return types && strstr(types, "System.__Canon");
}

// All that events tell of a method's own type arguments is whether its code is `shared`.
static uint64_t match_key(const char *module, const struct method_name *name, bool shared)
{
	const char *parts[] = {name->type, name->method, name->signature};
	uint64_t hashes[1 + COUNT_OF(parts)] = {name_key(module) +
						(shared || has_canon(name->type))};
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		hashes[i + 1] = parts[i] ? hash_bytes(parts[i], strlen(parts[i])) : 0;
	return hash_bytes(hashes, sizeof(hashes));
}

// ---- Matching by name ----

static bool lacks_body(const struct method *method)
{
	const struct module *module = method->module;
	if (!module || !module->name || !module->ready_to_run || method->dynamic ||
	    !method->name.method)
		return false;
	method_each_version(version, method) {
		// An instantiation that began in the JIT is not one of the image's.
		if (tier_is_precompiled(version->tier) ||
		    (!version->rejit_id && method_is_generic_itself(method)))
			return false;
	}
	return method->versions;
}

static uint64_t method_key(const struct method *method)
{
	return match_key(method->module->name, &method->name, method->shared);
}

static struct clrtrace_error *expect_body(struct joining *joining, struct method *method)
{
	uint64_t key = method_key(method);
	if (idmap_get(&joining->by_name, key) == ID_NONE) {
		TRY(idmap_put(&joining->by_name, key, (uint32_t)joining->matches.count));
		TRY(vec_push(&joining->matches, (struct name_match){.method = method}));
	}
	joining->matches.items[idmap_get(&joining->by_name, key)].methods++;
	uint32_t row = token_row(method->token);
	TRY(idmap_put(&joining->rows, row, 0));
	return idmap_put(&joining->rows, name_key(method->module->name) + row, 0);
}

// The match of the method in the scene's `name`, or NULL.
static struct name_match *find_match(const struct joining *joining,
				     const struct placement *placement)
{
	const struct image_name *name = &joining->resolver->name;
	if (!name->known)
		return NULL;
	// A file need not be named as its assembly is.
	const char *module = text_string(&name->assembly);
	if (placement->image->kind == IMAGE_PLAIN &&
	    strcmp(module, assembly_name(placement->metadata)) == 0)
		module = placement->module->name;
	struct method_name names = image_name_parts(name);
	bool shared = has_canon(text_string(&name->type_arguments));
	uint32_t index = idmap_get(&joining->by_name, match_key(module, &names, shared));
	if (index == ID_NONE)
		return NULL;
	struct name_match *match = &joining->matches.items[index];
	return !name->token || name->token == match->method->token ? match : NULL;
}

// Naming every body would cost more than all the rest, so the row has to be wanted first.
static struct clrtrace_error *count_bodies(struct joining *joining, struct placement *placement)
{
	uint32_t component = 0;
	uint64_t module_key = name_key(placement->module->name);
	vec_each(body, &placement->image->code->bodies) {
		const struct image_entry *entry = &body->entry;
		if (entry->row && idmap_get(&joining->rows, entry->row) == ID_NONE)
			continue;
		if (entry->component && entry->component != component) {
			const char *name;
			component = entry->component;
			TRY(image_component_name(placement->image, component, &name));
			module_key = name_key(name);
		}
		if (!entry->signature &&
		    idmap_get(&joining->rows, module_key + entry->row) == ID_NONE)
			continue;
		TRY(resolver_name(joining->resolver, placement, body));
		struct name_match *match = find_match(joining, placement);
		if (match && !match->bodies++) {
			match->placement = placement;
			match->body = body;
		}
	}
	return interrupt_check();
}

// ---- Versions ----

static void take_extent(struct version *version, const struct placement *placement,
			const struct image_body *body)
{
	version->size = body->hot.size;
	version->cold_size = body->cold.size;
	if (!placement->placed_by)
		return;
	version->address = placement->base + body->hot.rva;
	version->cold_address = body->cold.size ? placement->base + body->cold.rva : 0;
}

static struct clrtrace_error *take_arguments(struct r2r_resolver *resolver, struct method *method)
{
	method->generic |= resolver->name.generic;
	if (!resolver->name.type_arguments.size)
		return NULL;
	method->type_arguments = text_string(&resolver->name.type_arguments);
	return trace_intern(resolver->trace, &method->type_arguments);
}

static struct clrtrace_error *add_body(struct r2r_resolver *resolver,
				       const struct placement *placement,
				       const struct image_body *body, struct method *method,
				       enum evidence evidence)
{
	struct version draft = version_draft(TIER_READY_TO_RUN, evidence);
	draft.rejit_id = 0;
	draft.live = placement->live;
	draft.made_up = placement->made_up;
	take_extent(&draft, placement, body);
	TRY(take_arguments(resolver, method));
	return method_add_version(resolver->trace, resolver->process, method, &draft, NULL);
}

// Adds what the event left out.
static struct clrtrace_error *complete_version(struct joining *joining, struct placement *placement,
					       struct version *version)
{
	struct r2r_resolver *resolver = joining->resolver;
	struct method *method = version->method;
	uint32_t rva =
		image_code_rva(placement->image, (uint32_t)(version->address - placement->base));
	const struct image_body *body = image_locate(placement->image, rva).body;
	if (!body || body->hot.rva != rva || body->shared)
		return NULL;
	TRY(idmap_put(&joining->done, rva, 0));
	take_extent(version, placement, body);
	resolver->process->code_changed = true;
	if (method->module && method->name.method && !body->entry.signature)
		return NULL;
	TRY(resolver_name(resolver, placement, body));
	if (!resolver->name.known)
		return NULL;
	if (!method->module) {
		TRY(module_of_name(resolver, placement, &method->module));
		method->token = resolver->name.token;
	}
	struct method_name names = image_name_parts(&resolver->name);
	if (!method->name.method)
		TRY(method_rename(resolver->trace, method, &names));
	return take_arguments(resolver, method);
}

// Which instantiation of a generic method the JIT compiled again is known only if there is no
// choice.
static bool is_certain(const struct r2r_resolver *resolver, const struct name_match *match)
{
	return match->methods == 1 && !match->joined &&
	       (!method_is_generic_itself(match->method) ||
		(match->bodies == 1 && method_implies_body(resolver->process, match->method)));
}

static struct clrtrace_error *add_observed(struct joining *joining, struct placement *placement,
					   const struct image_body *body)
{
	struct r2r_resolver *resolver = joining->resolver;
	TRY(resolver_name(resolver, placement, body));
	if (!resolver->name.known) {
		const struct text *missing = &placement->assemblies.missing;
		TRY(mark_unresolved(resolver, placement, body->hot, UNRESOLVED_NO_IMAGE));
		if (body->cold.size)
			TRY(mark_unresolved(resolver, placement, body->cold, UNRESOLVED_NO_IMAGE));
		placement->candidate->unnamed_bodies = true;
		if (missing->size)
			return candidate_fail(resolver, placement->candidate, FAILURE_MISSING,
					      missing->bytes);
		return error_new(CLRTRACE_ERROR_INPUT,
				 "%s: at RVA 0x%" PRIx32 ": the method's metadata is damaged",
				 placement->image->file->name, body->hot.rva);
	}
	struct name_match *match = find_match(joining, placement);
	struct method *method;
	struct method draft = {.name = image_name_parts(&resolver->name),
			       .token = resolver->name.token};
	TRY(module_of_name(resolver, placement, &draft.module));
	if (match && match->method->module == draft.module && is_certain(resolver, match)) {
		match->joined = true;
		method = match->method;
	} else {
		if (match)
			draft.unpaired = match->unpaired = match->method->unpaired = true;
		TRY(process_add_method(resolver->trace, resolver->process, &draft, &method));
	}
	return add_body(resolver, placement, body, method, EVIDENCE_IMAGE);
}

// Code cannot run without an entry point, so the record of this one is lost.
static struct clrtrace_error *unowned_code(const struct placement *placement,
					   const struct observed_address *seen)
{
	return error_new(CLRTRACE_ERROR_INPUT,
			 "%s: at RVA 0x%" PRIx64
			 ": no entry point that can be read leads to this code",
			 placement->image->file->name, seen->address - placement->base);
}

static struct clrtrace_error *join_image(struct joining *joining, struct placement *placement)
{
	struct r2r_resolver *resolver = joining->resolver;
	const struct image *image = placement->image;
	uint64_t start = code_start(image, placement->base), end = code_end(image, placement->base);
	idmap_clear(&joining->done);
	each_event_in(event, resolver, start, end)
		TRY(candidate_catch(resolver, placement->candidate,
				    complete_version(joining, placement, event->version)));
	each_unresolved_in(unresolved, resolver, start, end) {
		const struct observed_address *seen = unresolved->seen;
		struct image_location location =
			image_locate(image, seen->address - placement->base);
		const struct image_body *body = location.body;
		if (location.part == PART_UNOWNED && seen->sampled)
			TRY(candidate_catch(resolver, placement->candidate,
					    unowned_code(placement, seen)));
		if (!body || idmap_get(&joining->done, body->hot.rva) != ID_NONE ||
		    !spans_meet(placement->live, (struct span){seen->first_ns, seen->last_ns + 1}))
			continue;
		TRY(idmap_put(&joining->done, body->hot.rva, 0));
		TRY(candidate_catch(resolver, placement->candidate,
				    add_observed(joining, placement, body)));
	}
	return interrupt_check();
}

static void mark_unpaired(const struct joining *joining)
{
	vec_each(method, &joining->resolver->process->methods) {
		uint32_t index = lacks_body(*method)
					 ? idmap_get(&joining->by_name, method_key(*method))
					 : ID_NONE;
		if (index < joining->matches.count && joining->matches.items[index].unpaired)
			(*method)->unpaired = true;
	}
}

static struct clrtrace_error *add_implied(struct r2r_resolver *resolver,
					  const struct name_match *match)
{
	if (match->bodies != 1 || !is_certain(resolver, match) ||
	    !method_implies_body(resolver->process, match->method))
		return NULL;
	// Without a true address here, a jitdump's symbol for the body is the better evidence.
	if (match->placement->made_up ||
	    (!match->placement->placed_by && resolver->process->symbols.count))
		return NULL;
	struct module *module;
	TRY(resolver_name(resolver, match->placement, match->body));
	TRY(module_of_name(resolver, match->placement, &module));
	// Two modules can have one name.
	if (module != match->method->module)
		return NULL;
	return add_body(resolver, match->placement, match->body, match->method, EVIDENCE_IMPLIED);
}

struct clrtrace_error *join_bodies(struct r2r_resolver *resolver)
{
	if (!resolver->placed.count && !resolver->unplaced.count)
		return NULL;
	SCOPED(joining_deinit) struct joining joining = {.resolver = resolver};
	vec_each(method, &resolver->process->methods) {
		if (lacks_body(*method))
			TRY(expect_body(&joining, *method));
	}
	if (joining.matches.count) {
		vec_each(item, &resolver->placed)
			TRY(candidate_catch(resolver, (*item)->candidate,
					    count_bodies(&joining, *item)));
		vec_each(item, &resolver->unplaced)
			TRY(candidate_catch(resolver, (*item)->candidate,
					    count_bodies(&joining, *item)));
	}
	vec_each(placement, &resolver->placed)
		TRY(join_image(&joining, *placement));
	mark_unpaired(&joining);
	vec_each(match, &joining.matches) {
		if (match->bodies)
			TRY(candidate_catch(resolver, match->placement->candidate,
					    add_implied(resolver, match)));
	}
	return NULL;
}
