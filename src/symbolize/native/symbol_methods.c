#include "symbolize/native/symbol_methods.h"

#include "base/hash.h"

enum {
	NAMESAKES_TRIED = 256,
	LONGEST_SEQUENCE = 64,
};

void symbol_methods_deinit(struct symbol_methods *methods)
{
	idmap_deinit(&methods->by_name);
	idmap_deinit(&methods->module_by_name);
	vec_free(&methods->namesakes);
	idmap_deinit(&methods->native_by_start);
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
	TRY(trace_intern(trace, &pooled->type));
	TRY(trace_intern(trace, &pooled->method));
	return trace_intern(trace, &pooled->signature);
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
	for (uint32_t i = (uint32_t)methods->namesakes.count; i < process->methods.count; i++) {
		TRY(vec_push(&methods->namesakes, (struct namesake){ID_NONE, i}));
		uint64_t key = name_key(&process->methods.items[i]->name);
		uint32_t first = idmap_get(&methods->by_name, key);
		if (first == ID_NONE) {
			TRY(idmap_put(&methods->by_name, key, i));
			continue;
		}
		struct namesake *all = methods->namesakes.items;
		all[all[first].last].next = i;
		all[first].last = i;
	}
	return NULL;
}

static bool is_promotion(enum tier tier)
{
	return tier == TIER_0_INSTRUMENTED || tier == TIER_1_OSR || tier == TIER_1_INSTRUMENTED ||
	       tier == TIER_1;
}

bool method_has_first_body(const struct method *method)
{
	method_each_version(version, method) {
		if (!is_promotion(version->tier) || version->rejit_id == 0)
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
	return count && (is_promotion(tier) || tier == TIER_JIT || !method_has_first_body(method));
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
static bool extends_precompiled(struct method *method, const struct symbol_name *name,
				const struct version *draft)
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
			version->cold_address = draft->address;
			version->cold_size = draft->size;
			return true;
		}
	}
	return false;
}

static struct clrtrace_error *find_module(struct symbol_methods *methods,
					  const struct symbol_name *name, struct module **module)
{
	struct process *process = methods->process;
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

// The method that the body is of, or NULL. If it may be of some but is not known to be, they and
// `wanted` are marked as unpaired. `*merged` says that the body is only a part of a known one.
static struct method *find_owner(const struct symbol_methods *methods,
				 const struct symbol_name *name, const struct version *body,
				 struct method *wanted, bool *merged)
{
	struct method *fitting[NAMESAKES_TRIED];
	size_t count = 0;
	uint32_t position =
		wanted->dynamic ? ID_NONE : idmap_get(&methods->by_name, name_key(&wanted->name));
	for (unsigned tried = 0; position != ID_NONE && tried < NAMESAKES_TRIED; tried++) {
		struct method *candidate = methods->process->methods.items[position];
		position = methods->namesakes.items[position].next;
		if (!is_namesake(candidate, wanted))
			continue;
		*merged = tier_is_precompiled(body->tier) &&
			  extends_precompiled(candidate, name, body);
		if (*merged)
			return candidate;
		if (has_room(candidate, body->tier))
			fitting[count++] = candidate;
	}
	bool tried_all = position == ID_NONE;
	if (count == 1 && tried_all && !fitting[0]->unpaired && !may_be_anothers(fitting[0], body))
		return fitting[0];
	wanted->unpaired = count || !tried_all;
	for (size_t i = 0; i < count; i++)
		fitting[i]->unpaired = true;
	// An event or an image may have said "generic". The parts of a method must be spelled
	// alike.
	if (count)
		wanted->name.signature = fitting[0]->name.signature;
	return NULL;
}

struct clrtrace_error *symbol_methods_add_body(struct symbol_methods *methods,
					       const struct symbol_name *name, struct module *home,
					       const struct version *draft)
{
	struct process *process = methods->process;
	struct method wanted = {.module = home};
	TRY(index_methods(methods));
	TRY(symbol_name_pool(methods->trace, name, &wanted.name));
	TRY(find_module(methods, name, &wanted.module));
	wanted.dynamic = same_text(wanted.name.type, "dynamicClass");
	process->runtime.present = process->code_changed = true;

	bool merged = false;
	struct method *method = find_owner(methods, name, draft, &wanted, &merged);
	if (merged)
		return NULL;
	struct version body = *draft;
	if (!method)
		TRY(process_add_method(methods->trace, process, &wanted, &method));
	else if (!is_promotion(body.tier) && body.tier != TIER_JIT)
		body.rejit_id = 0;
	if (!method->module)
		method->module = wanted.module;
	return method_add_version(methods->trace, process, method, &body, NULL);
}

void version_live_also(struct trace *trace, location_id location, struct span span)
{
	struct version *version = (struct version *)trace->locations.items[location].version;
	version->live.from_ns = MIN(version->live.from_ns, span.from_ns);
	version->live.until_ns = MAX(version->live.until_ns, span.until_ns);
}

struct clrtrace_error *symbol_methods_add_single(struct symbol_methods *methods,
						 const struct symbol_name *name,
						 struct module *home, int64_t since_ns,
						 const struct version *draft)
{
	struct trace *trace = methods->trace;
	const uint64_t parts[] = {home ? home->index : ID_NONE, draft->address, (uint64_t)since_ns};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	uint32_t location = idmap_get(&methods->native_by_start, key);
	if (location != ID_NONE) {
		version_live_also(trace, location, draft->live);
		return NULL;
	}
	struct method wanted = {.module = home,
				.type_arguments = unless_empty(&name->type_arguments)};
	struct method *method;
	struct version *version;
	TRY(symbol_name_pool(trace, name, &wanted.name));
	TRY(process_add_method(trace, methods->process, &wanted, &method));
	TRY(method_add_version(trace, methods->process, method, draft, &version));
	methods->process->runtime.present |= draft->tier == TIER_NATIVE_AOT;
	return idmap_put(&methods->native_by_start, key, version->location);
}
