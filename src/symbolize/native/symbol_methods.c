#include "symbolize/native/symbol_methods.h"

#include "base/hash.h"

enum {
	NAMESAKES_TRIED = 256,
	LONGEST_SEQUENCE = 64,
};

void symbol_methods_deinit(struct symbol_methods *methods)
{
	method_index_deinit(&methods->by_name);
	idmap_deinit(&methods->module_by_name);
	idmap_deinit(&methods->native_by_start);
	idmap_deinit(&methods->stub_by_kind);
}

static const char *unless_empty(const struct text *text)
{
	return text->size ? text->bytes : NULL;
}

struct clrtrace_error *symbol_name_pool(struct trace *trace, const struct symbol_name *name,
					struct method_name *pooled)
{
	TRY(symbol_name_check(name));
	*pooled = (struct method_name){unless_empty(&name->type), unless_empty(&name->method),
				       unless_empty(&name->signature)};
	return trace_intern_name(trace, pooled);
}

static uint64_t name_key(const struct method_name *pooled)
{
	const char *signature = bare_signature(pooled);
	const uint64_t parts[] = {(uintptr_t)pooled->type, (uintptr_t)pooled->method,
				  hash_bytes(signature, strlen(signature))};
	return hash_bytes(parts, sizeof(parts));
}

// Brings the index up to the process's last method.
static struct clrtrace_error *index_methods(struct symbol_methods *methods)
{
	const struct process *process = methods->process;
	for (uint32_t i = 0; !methods->indexed && i < process->modules.count; i++) {
		const struct module *module = process->modules.items[i];
		if (module->name && module->area == AREA_MANAGED)
			TRY(idmap_put(&methods->module_by_name, pool_id(module->name), i));
	}
	methods->indexed = true;
	for (size_t i = methods->by_name.namesakes.count; i < process->methods.count; i++) {
		const struct method *method = process->methods.items[i];
		TRY(method_index_add(&methods->by_name, name_key(&method->name), method));
	}
	return NULL;
}

bool method_has_first_body(const struct method *method)
{
	method_each_version(version, method) {
		if (!tier_is_promotion(version->tier) || version->rejit_id == 0)
			return true;
	}
	return false;
}

static bool has_room(const struct method *method, enum tier tier)
{
	size_t count = 0;
	method_each_version(version, method) {
		bool final = version->tier == TIER_FULL_OPTS || version->tier == TIER_MIN_OPTS;
		bool repeats = tier == TIER_1_OSR || tier == TIER_JIT;
		if (final || (version->tier == tier && !repeats) || ++count == LONGEST_SEQUENCE)
			return false;
	}
	return count &&
	       (tier_is_promotion(tier) || tier == TIER_JIT || !method_has_first_body(method));
}

// Whether the body may be of another instantiation than `method`, although only that has room: one
// whose own first body is not listed.
static bool may_be_anothers(const struct method *method, const struct version *body)
{
	// The runtime makes Tier1Instrumented code only from precompiled code.
	if ((body->tier == TIER_1_INSTRUMENTED && method_has_tier(method, TIER_0)) ||
	    (body->tier == TIER_0 && method_has_tier(method, TIER_1_INSTRUMENTED)))
		return true;
	const char *signature = method->name.signature;
	if (!method->type_arguments && !(signature && strstr(signature, "!!")))
		return false;
	if (body->tier == TIER_JIT || version_listed_for_samples(body))
		return true;
	// A jitdump lists every first body, and a perf map the jitted ones.
	bool follows_jitted = body->tier == TIER_0_INSTRUMENTED || body->tier == TIER_1_OSR ||
			      method_has_tier(method, TIER_0_INSTRUMENTED) ||
			      method_has_tier(method, TIER_1_INSTRUMENTED);
	return body->evidence != EVIDENCE_JITDUMP && !follows_jitted;
}

// A compiler's map lists a split method twice. And where perf script gave offsets, the image has
// named the body at a made-up address.
static bool extends_precompiled(const struct process *process, const struct method *method,
				const struct symbol_name *name, const struct version *draft)
{
	method_each_version(version, method) {
		if (!tier_is_precompiled(version->tier))
			continue;
		if (version->made_up && !draft->made_up && version->evidence == EVIDENCE_IMAGE)
			return true;
		bool second =
			name->cold || (draft->evidence == EVIDENCE_SYMBOLS && !draft->made_up);
		if (second && version->evidence == draft->evidence && !version->cold_size &&
		    version->address != draft->address) {
			struct version whole = *version;
			whole.cold_address = draft->address;
			whole.cold_size = draft->size;
			version_set_extent(process, version, &whole);
			return true;
		}
	}
	return false;
}

static struct clrtrace_error *find_module(struct symbol_methods *methods,
					  const struct symbol_name *name,
					  const struct module **module)
{
	const struct process *process = methods->process;
	const char *assembly = unless_empty(&name->assembly);
	TRY(trace_intern(methods->trace, &assembly));
	if (!assembly)
		return NULL;
	uint32_t position = idmap_get(&methods->module_by_name, pool_id(assembly));
	if (position != ID_NONE) {
		*module = process->modules.items[position];
		return NULL;
	}
	TRY(idmap_put(&methods->module_by_name, pool_id(assembly),
		      (uint32_t)process->modules.count));
	struct module draft = {.name = assembly, .area = AREA_MANAGED, .live = SPAN_ALWAYS};
	return process_add_module(methods->trace, process, &draft, module);
}

// An instantiation is listed under the module of its definition, or of one of its arguments.
static bool is_namesake(const struct method *method, const struct method *draft)
{
	bool generic = method->generic || (draft->name.type && strchr(draft->name.type, '['));
	return method->name.type == draft->name.type && method->name.method == draft->name.method &&
	       same_text(bare_signature(&method->name), bare_signature(&draft->name)) &&
	       (generic || !method->module || !draft->module ||
		method->module->name == draft->module->name);
}

struct symbol_body {
	struct method method;
	struct version version;
};

static enum ownership test_owner(const void *context, const struct method *method)
{
	const struct symbol_body *body = context;
	if (!is_namesake(method, &body->method) || !has_room(method, body->version.tier))
		return OWNER_IMPOSSIBLE;
	return method->unpaired || may_be_anothers(method, &body->version) ? OWNER_POSSIBLE
									   : OWNER_IF_ALONE;
}

struct clrtrace_error *symbol_methods_add_body(struct symbol_methods *methods,
					       const struct symbol_name *name,
					       const struct module *home,
					       const struct version *draft)
{
	const struct process *process = methods->process;
	struct symbol_body body = {{.module = home}, *draft};
	TRY(index_methods(methods));
	TRY(symbol_name_pool(methods->trace, name, &body.method.name));
	TRY(find_module(methods, name, &body.method.module));
	body.method.dynamic = same_text(body.method.name.type, "dynamicClass");
	process_mark_dotnet(process);

	struct join_query query = {&methods->by_name, ID_NONE, NAMESAKES_TRIED, test_owner, &body};
	if (!body.method.dynamic)
		query.first =
			idmap_get(&methods->by_name.first_by_key, name_key(&body.method.name));
	uint32_t next = tier_is_precompiled(draft->tier) ? query.first : ID_NONE;
	for (unsigned tried = 0; next != ID_NONE && tried < NAMESAKES_TRIED; tried++) {
		const struct namesake *namesake = &methods->by_name.namesakes.items[next];
		if (is_namesake(namesake->method, &body.method) &&
		    extends_precompiled(process, namesake->method, name, draft))
			return NULL;
		next = namesake->next;
	}
	const struct method *method;
	TRY(join_by_name(methods->trace, process, &query, &body.method, &method));
	if (method->versions && !tier_is_promotion(draft->tier) && draft->tier != TIER_JIT)
		body.version.rejit_id = 0;
	TRY(method_complete(methods->trace, method, &body.method));
	return method_add_version(methods->trace, process, method, &body.version, NULL);
}

struct clrtrace_error *symbol_methods_add_single(struct symbol_methods *methods,
						 const struct symbol_name *name,
						 const struct module *home, int64_t since_ns,
						 const struct version *draft)
{
	struct trace *trace = methods->trace;
	const uint64_t parts[] = {home ? home->index : ID_NONE, draft->address, (uint64_t)since_ns};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	uint32_t location = idmap_get(&methods->native_by_start, key);
	if (location != ID_NONE) {
		version_extend_life(trace->locations.items[location].version, draft->live);
		return NULL;
	}
	struct method wanted = {.module = home,
				.type_arguments = unless_empty(&name->type_arguments)};
	const struct method *method;
	const struct version *version;
	TRY(symbol_name_pool(trace, name, &wanted.name));
	bool is_stub = draft->tier == TIER_STUB && wanted.name.method && !wanted.name.type && !home;
	location =
		is_stub ? idmap_get(&methods->stub_by_kind, pool_id(wanted.name.method)) : ID_NONE;
	if (location == ID_NONE)
		TRY(process_add_method(trace, methods->process, &wanted, &method));
	else
		method = trace->locations.items[location].version->method;
	TRY(method_add_version(trace, methods->process, method, draft, &version));
	if (is_stub)
		TRY(idmap_put(&methods->stub_by_kind, pool_id(wanted.name.method),
			      version->location));
	if (draft->tier == TIER_NATIVE_AOT)
		process_mark_dotnet(methods->process);
	return idmap_put(&methods->native_by_start, key, version->location);
}
