// Joining the bodies of images to the model.
//
// That an image holds a body is no proof that it ran. It becomes a version only for an event at its
// address, a frame inside it, or a later version that implies it. An image has no method ids, so a
// body finds its method by module and names. The instantiations of a generic method share those,
// unless events gave their type arguments.
#include "model/join.h"
#include "base/hash.h"
#include "symbolize/r2r/resolver.h"

// The bodies that have the name of a method without a precompiled version.
struct name_match {
	struct placement *placement;
	const struct image_body *body; // the first
	uint32_t bodies;
	bool observed; // one of them ran
};

struct image_join {
	struct r2r_resolver *resolver;
	struct method_index methods;	// those that lack a precompiled version
	VEC(struct name_match) matches; // by position in `methods`; the first of a name holds all
	struct idmap rows;		// of those methods, alone and paired with their module
	struct idmap done;		// the RVAs of the bodies of one image that are joined
};

static void image_join_deinit(struct image_join *join)
{
	method_index_deinit(&join->methods);
	vec_free(&join->matches);
	idmap_deinit(&join->rows);
	idmap_deinit(&join->done);
}

static bool has_canon(const char *types)
{
	return types && strstr(types, "System.__Canon");
}

// Without a method's own type arguments, all that events say of them is whether its code is
// `shared`.
static uint64_t match_key(const char *module, const struct method_name *name,
			  const char *type_arguments, bool shared)
{
	const char *parts[] = {name->type, name->method, name->signature, type_arguments};
	shared = shared && !type_arguments;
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

static struct clrtrace_error *expect_body(struct image_join *join, const struct method *method)
{
	uint64_t key = match_key(method->module->name, &method->name, method->type_arguments,
				 method->shared);
	TRY(method_index_add(&join->methods, key, method));
	TRY(vec_push(&join->matches, (struct name_match){0}));
	uint32_t row = token_row(method->token);
	TRY(idmap_put(&join->rows, row, 0));
	return idmap_put(&join->rows, name_key(method->module->name) + row, 0);
}

// The position of the first method that has the name in `resolver->name`, or ID_NONE.
static uint32_t find_match(const struct image_join *join, const struct placement *placement)
{
	const struct image_name *name = &join->resolver->name;
	if (!name->known)
		return ID_NONE;
	// A file need not be named as its assembly is.
	const char *module = text_string(&name->assembly);
	if (placement->image->kind == IMAGE_PLAIN &&
	    strcmp(module, placement_assembly(placement)) == 0)
		module = placement->module->name;
	struct method_name names = image_name_parts(name);
	const char *arguments = text_string(&name->type_arguments);
	const struct idmap *firsts = &join->methods.first_by_key;
	uint32_t first = *arguments ? idmap_get(firsts, match_key(module, &names, arguments, false))
				    : ID_NONE;
	if (first == ID_NONE)
		first = idmap_get(firsts, match_key(module, &names, NULL, has_canon(arguments)));
	if (first == ID_NONE || !name->token)
		return first;
	return name->token == join->methods.namesakes.items[first].method->token ? first : ID_NONE;
}

// Naming every body would cost more than all the rest, so the row has to be wanted first.
static struct clrtrace_error *count_bodies(struct image_join *join, struct placement *placement)
{
	uint32_t component = 0;
	uint64_t module_key = name_key(placement->module->name);
	vec_each(body, &placement->image->code->bodies) {
		const struct image_entry *entry = &body->entry;
		if (entry->row && idmap_get(&join->rows, entry->row) == ID_NONE)
			continue;
		if (entry->component && entry->component != component) {
			const char *name;
			component = entry->component;
			TRY(image_component_name(placement->image, component, &name));
			module_key = name_key(name);
		}
		if (!entry->signature && idmap_get(&join->rows, module_key + entry->row) == ID_NONE)
			continue;
		TRY(resolver_name(join->resolver, placement, body));
		uint32_t first = find_match(join, placement);
		if (first != ID_NONE)
			TRY(vec_push(&placement->namesakes, body));
		if (first != ID_NONE && !join->matches.items[first].bodies++)
			join->matches.items[first] = (struct name_match){placement, body, 1, false};
	}
	return interrupt_check();
}

// ---- Versions ----

static struct version draft_version(const struct placement *placement,
				    const struct image_body *body, enum evidence evidence)
{
	struct version draft = version_draft(TIER_READY_TO_RUN, evidence);
	draft.rejit_id = 0;
	draft.live = placement->live;
	draft.made_up = placement->made_up;
	draft.unverified = placement->unverified || is_by_vote_only(placement);
	draft.size = body->hot.size;
	draft.cold_size = body->cold.size;
	if (placement->placed_by) {
		draft.address = placement->base + body->hot.rva;
		draft.cold_address = body->cold.size ? placement->base + body->cold.rva : 0;
	}
	return draft;
}

// The method in `resolver->name`, without its module.
static struct method draft_method(const struct r2r_resolver *resolver)
{
	const struct image_name *name = &resolver->name;
	return (struct method){
		.name = image_name_parts(name),
		.type_arguments = name->type_arguments.size ? name->type_arguments.bytes : NULL,
		.token = name->token,
		.generic = name->generic};
}

// Gives the method what `resolver->name`, of which `named` is the draft, adds to it.
static struct clrtrace_error *complete_method(struct r2r_resolver *resolver,
					      const struct method *method,
					      const struct method *named)
{
	const struct image_name *name = &resolver->name;
	if (name->token || name->resumes)
		method_set_thunk(method, name->resumes || image_name_is_thunk(name));
	return method_complete(resolver->trace, method, named);
}

static struct clrtrace_error *add_body(struct r2r_resolver *resolver, const struct method *method,
				       const struct method *named, struct version draft)
{
	TRY(complete_method(resolver, method, named));
	return method_add_version(resolver->trace, resolver->process, method, &draft, NULL);
}

// Adds what the event left out.
static struct clrtrace_error *complete_version(struct image_join *join, struct placement *placement,
					       const struct version *version)
{
	struct r2r_resolver *resolver = join->resolver;
	const struct method *method = version->method;
	uint32_t rva =
		image_code_rva(placement->image, (uint32_t)(version->address - placement->base));
	const struct image_body *body = image_locate(placement->image, rva).body;
	if (!body || body->hot.rva != rva || body->shared)
		return NULL;
	TRY(idmap_put(&join->done, rva, 0));
	struct version extent = draft_version(placement, body, version->evidence);
	version_set_extent(resolver->process, version, &extent);
	if (method->module && method->name.method && !body->entry.signature &&
	    !method_may_be_thunk(resolver->process, method))
		return NULL;
	TRY(resolver_name(resolver, placement, body));
	if (!resolver->name.known)
		return NULL;
	struct method draft = draft_method(resolver);
	if (!method->module)
		TRY(module_of_name(resolver, placement, &draft.module));
	return complete_method(resolver, method, &draft);
}

struct image_body_owner {
	const struct process *process;
	const struct module *module; // two modules can have one name
	uint32_t bodies;	     // of that name
};

// Which instantiation of a generic method the JIT compiled again is known only if there is no
// choice.
static enum ownership test_owner(const void *context, const struct method *method)
{
	const struct image_body_owner *wanted = context;
	bool certain = method->module == wanted->module && lacks_body(method) &&
		       (!method_is_generic_itself(method) ||
			(wanted->bodies == 1 &&
			 (method->type_arguments || method_implies_body(wanted->process, method))));
	return certain ? OWNER_IF_ALONE : OWNER_POSSIBLE;
}

static struct clrtrace_error *add_observed(struct image_join *join, struct placement *placement,
					   const struct image_body *body)
{
	struct r2r_resolver *resolver = join->resolver;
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
	struct method draft = draft_method(resolver);
	TRY(module_of_name(resolver, placement, &draft.module));
	struct image_body_owner wanted = {resolver->process, draft.module, 0};
	struct join_query query = {&join->methods, find_match(join, placement), UINT32_MAX,
				   test_owner, &wanted};
	if (query.first != ID_NONE) {
		struct name_match *match = &join->matches.items[query.first];
		wanted.bodies = match->bodies;
		// If there are several methods, the first body has marked them all.
		query.limit = match->observed ? 1 : query.limit;
		match->observed = true;
	}
	const struct method *method;
	TRY(join_by_name(resolver->trace, resolver->process, &query, &draft, &method));
	return add_body(resolver, method, &draft, draft_version(placement, body, EVIDENCE_IMAGE));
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

static struct clrtrace_error *join_image(struct image_join *join, struct placement *placement)
{
	struct r2r_resolver *resolver = join->resolver;
	const struct image *image = placement->image;
	uint64_t start = code_start(image, placement->base), end = code_end(image, placement->base);
	idmap_clear(&join->done);
	each_event_in(event, resolver, start, end)
		TRY(candidate_catch(resolver, placement->candidate,
				    complete_version(join, placement, event->version)));
	each_unresolved_in(unresolved, resolver, start, end) {
		const struct observed_address *seen = unresolved->seen;
		struct image_location location =
			image_locate(image, seen->address - placement->base);
		const struct image_body *body = location.body;
		if (location.part == PART_UNOWNED && seen->sampled)
			TRY(candidate_catch(resolver, placement->candidate,
					    unowned_code(placement, seen)));
		if (!body || idmap_get(&join->done, body->hot.rva) != ID_NONE ||
		    !spans_meet(placement->live, (struct span){seen->first_ns, seen->last_ns + 1}))
			continue;
		TRY(idmap_put(&join->done, body->hot.rva, 0));
		TRY(candidate_catch(resolver, placement->candidate,
				    add_observed(join, placement, body)));
	}
	return interrupt_check();
}

// A body that was not seen to run is added only to the one method that must have begun with it.
static struct clrtrace_error *add_implied(struct r2r_resolver *resolver,
					  const struct name_match *match,
					  const struct namesake *owner)
{
	if (owner->next != ID_NONE || !method_implies_body(resolver->process, owner->method))
		return NULL;
	// Without a true address here, a jitdump's symbol for the body is the better evidence.
	if (match->placement->made_up ||
	    (!match->placement->placed_by && resolver->process->symbols.count))
		return NULL;
	TRY(resolver_name(resolver, match->placement, match->body));
	struct method draft = draft_method(resolver);
	TRY(module_of_name(resolver, match->placement, &draft.module));
	if (draft.module != owner->method->module)
		return NULL;
	return add_body(resolver, owner->method, &draft,
			draft_version(match->placement, match->body, EVIDENCE_IMPLIED));
}

struct clrtrace_error *join_bodies(struct r2r_resolver *resolver)
{
	if (!resolver->placed.count && !resolver->unplaced.count)
		return NULL;
	SCOPED(image_join_deinit) struct image_join join = {.resolver = resolver};
	vec_each(method, &resolver->process->methods) {
		if (lacks_body(*method))
			TRY(expect_body(&join, *method));
	}
	if (join.matches.count) {
		vec_each(item, &resolver->placed)
			TRY(candidate_catch(resolver, (*item)->candidate,
					    count_bodies(&join, *item)));
		vec_each(item, &resolver->unplaced)
			TRY(candidate_catch(resolver, (*item)->candidate,
					    count_bodies(&join, *item)));
	}
	vec_each(placement, &resolver->placed)
		TRY(join_image(&join, *placement));
	for (size_t i = 0; i < join.matches.count; i++) {
		const struct name_match *match = &join.matches.items[i];
		if (match->bodies == 1)
			TRY(candidate_catch(
				resolver, match->placement->candidate,
				add_implied(resolver, match, &join.methods.namesakes.items[i])));
	}
	return NULL;
}
