// Adding methods and versions, and keeping the code maps up to date.
#include "model/writable.h"

struct clrtrace_error *trace_intern(struct trace *trace, const char **text)
{
	if (*text) {
		*text = pool_add(&trace->strings, *text);
		TRY_ALLOC(*text);
	}
	return NULL;
}

struct clrtrace_error *trace_raise(struct trace *trace, uint32_t pid, enum finding_id id,
				   const char *message, ...)
{
	va_list facts;
	va_start(facts, message);
	struct clrtrace_error *error =
		findings_add(&trace->findings, &trace->arena, pid, id, message, facts);
	va_end(facts);
	return error;
}

struct clrtrace_error *method_take_name(struct trace *trace, struct method *method,
					const struct method_name *pooled)
{
	method->name = *pooled;
	struct text *full = &trace->scratch;
	text_cut(full, 0);
	if (pooled->method)
		text_add_full_name(full, pooled);
	else
		text_printf(full, "%s!0x%08x",
			    method->module && method->module->name ? method->module->name : "?",
			    method->token);
	TRY(text_check(full));
	// Without the names between them, methods and versions are quicker to go through.
	method->full_name = arena_copy(&trace->strings.arena, text_string(full), full->size);
	TRY_ALLOC(method->full_name);
	return NULL;
}

struct clrtrace_error *trace_intern_name(struct trace *trace, struct method_name *name)
{
	return pool_add_batch(&trace->strings,
			      (const char **const[]){&name->type, &name->method, &name->signature});
}

void process_mark_dotnet(const struct process *process)
{
	WRITABLE(process)->runtime.present = true;
}

static struct clrtrace_error *name_method(struct trace *trace, struct method *method,
					  struct method_name name)
{
	TRY(trace_intern_name(trace, &name));
	return method_take_name(trace, method, &name);
}

struct clrtrace_error *process_add_blank_method(struct trace *trace, struct process *process,
						const struct method *draft, struct method **method)
{
	struct method *added = arena_new(&trace->arena, struct method);
	TRY_ALLOC(added);
	*added = *draft;
	added->index = trace->method_count++;
	added->versions = added->last_version = NULL;
	*method = added;
	return vec_push(&process->methods, added);
}

struct clrtrace_error *process_add_method(struct trace *trace, const struct process *process,
					  const struct method *draft, const struct method **method)
{
	struct method *added;
	TRY(process_add_blank_method(trace, WRITABLE(process), draft, &added));
	*method = added;
	TRY(trace_intern(trace, &added->type_arguments));
	return name_method(trace, added, draft->name);
}

struct clrtrace_error *method_complete(struct trace *trace, const struct method *method,
				       const struct method *draft)
{
	struct method *known = WRITABLE(method);
	if (!known->module) {
		known->module = draft->module;
		known->token = draft->token ? draft->token : known->token;
	}
	known->generic |= draft->generic;
	if (draft->type_arguments) {
		known->type_arguments = draft->type_arguments;
		TRY(trace_intern(trace, &known->type_arguments));
	}
	return known->name.method ? NULL : name_method(trace, known, draft->name);
}

void method_move(const struct method *method, const struct module *module)
{
	WRITABLE(module)->module_id = method->module->module_id;
	WRITABLE(method)->module = module;
}

struct version version_draft(enum tier tier, enum evidence evidence)
{
	return (struct version){
		.tier = tier,
		.evidence = evidence,
		.rejit_id = REJIT_ID_UNKNOWN,
		.load_ns = TIME_UNKNOWN,
		.unload_ns = TIME_UNKNOWN,
		.jit_ns = TIME_UNKNOWN,
		.live = SPAN_ALWAYS,
	};
}

void method_append(struct method *method, struct version *version)
{
	version->method = method;
	version->next = NULL;
	*(method->versions ? &WRITABLE(method->last_version)->next : &method->versions) = version;
	method->last_version = version;
}

struct clrtrace_error *method_add_version(struct trace *trace, const struct process *process,
					  const struct method *method, const struct version *draft,
					  const struct version **version)
{
	struct version *added = arena_new(&trace->arena, struct version);
	TRY_ALLOC(added && trace->locations.count < INT32_MAX);
	*added = *draft;
	added->location = (location_id)trace->locations.count;
	TRY(vec_push(&trace->locations, (struct location){.version = added}));
	method_append(WRITABLE(method), added);
	WRITABLE(process)->code_changed |= version_size(added) != 0;
	if (version)
		*version = added;
	return NULL;
}

void version_set_extent(const struct process *process, const struct version *version,
			const struct version *draft)
{
	struct version *known = WRITABLE(version);
	known->address = draft->address;
	known->size = draft->size;
	known->cold_address = draft->cold_address;
	known->cold_size = draft->cold_size;
	WRITABLE(process)->code_changed = true;
}

void version_complete(const struct process *process, const struct version *version,
		      const struct version *draft)
{
	struct version *known = WRITABLE(version);
	if (!known->size)
		known->size = draft->size;
	if (known->tier == TIER_JIT)
		known->tier = draft->tier;
	if (known->load_ns == TIME_UNKNOWN && draft->load_ns != TIME_UNKNOWN) {
		known->load_ns = draft->load_ns;
		if (!tier_is_precompiled(known->tier) && draft->load_ns < known->live.until_ns)
			known->live.from_ns = draft->load_ns;
	}
	WRITABLE(process)->code_changed = true;
}

void version_extend_life(const struct version *version, struct span span)
{
	WRITABLE(version)->live = (struct span){MIN(version->live.from_ns, span.from_ns),
						MAX(version->live.until_ns, span.until_ns)};
}

typedef VEC(struct code_range) range_list;

static struct clrtrace_error *add_range(range_list *ranges, const struct version *version,
					uint64_t start, uint32_t size)
{
	if (!start || !size)
		return NULL;
	return vec_push(ranges, (struct code_range){start, add_saturating(start, size),
						    version->live, version->location});
}

// These are live from the start, so every body that follows wins over them.
static struct clrtrace_error *add_withheld_ranges(range_list *ranges, const struct process *process)
{
	bool any = false;
	for (enum withheld cause = 0; cause < WITHHELD_CAUSES; cause++)
		any |= process->withheld[cause] != 0;
	if (!any)
		return NULL;
	vec_each(method, &process->methods) {
		method_each_version(version, *method) {
			struct version nameless = {.live = SPAN_ALWAYS,
						   .location =
							   process->withheld[version->withheld]};
			if (version->withheld)
				TRY(add_range(ranges, &nameless, version->address, version->size));
		}
	}
	return NULL;
}

static struct clrtrace_error *refresh_code(struct process *process)
{
	code_map_deinit(&process->code);
	AUTO_VEC range_list ranges = {0};
	TRY(add_withheld_ranges(&ranges, process));
	vec_each(method, &process->methods) {
		method_each_version(version, *method) {
			TRY(add_range(&ranges, version, version->address, version->size));
			TRY(add_range(&ranges, version, version->cold_address, version->cold_size));
		}
	}
	process->code_changed = false;
	return code_map_init(&process->code, TAKE(ranges.items), ranges.count);
}

static struct clrtrace_error *refresh_mappings(struct process *process)
{
	code_map_deinit(&process->mapped);
	struct code_range *ranges = new_array(process->mappings.count, sizeof(*ranges));
	TRY_ALLOC(ranges);
	for (uint32_t i = 0; i < process->mappings.count; i++) {
		const struct mapping *mapping = process->mappings.items[i];
		ranges[i] = (struct code_range){mapping->start, mapping->end, mapping->live, i};
	}
	process->mappings_changed = false;
	return code_map_init(&process->mapped, ranges, process->mappings.count);
}

struct clrtrace_error *process_refresh(const struct process *process)
{
	TRY(interrupt_check());
	if (process->code_changed)
		TRY(refresh_code(WRITABLE(process)));
	return process->mappings_changed ? refresh_mappings(WRITABLE(process)) : NULL;
}

const struct version *process_version_at(const struct trace *trace, const struct process *process,
					 uint64_t address, int64_t time_ns)
{
	location_id location = code_map_find(&process->code, address, time_ns, &SPAN_ALWAYS);
	return location == ID_NONE ? NULL : trace->locations.items[location].version;
}

const struct mapping *process_mapping_at(const struct process *process, uint64_t address,
					 int64_t time_ns)
{
	uint32_t mapping = code_map_find(&process->mapped, address, time_ns, &SPAN_ALWAYS);
	return mapping == ID_NONE ? NULL : process->mappings.items[mapping];
}

struct clrtrace_error *method_set_cause(struct trace *trace, const struct method *method,
					enum jit_cause cause, const char *detail, bool tentative)
{
	TRY(trace_intern(trace, &detail));
	WRITABLE(method)->cause = cause;
	WRITABLE(method)->cause_detail = detail;
	WRITABLE(method)->cause_is_tentative = tentative;
	return NULL;
}
