// Turns what events report of each MethodID into methods and versions.
//
// One sweep goes over an id's notes in time order. The id passes to a new method when its names or
// its module change, or when a first body is loaded after an unload. Within a method, notes with
// the same address are the same body, whether they come from a load, an unload or a rundown.
#include "base/large_array.h"
#include "base/sort.h"
#include "model/gaps.h"
#include "model/link/store.h"

// Several threads can compile one method at once; only one of them goes on to load it.
enum {
	COMPILATIONS_KEPT = 16
};

struct method_sweep {
	struct trace *trace;
	struct process *process;
	size_t described_modules;
	struct idmap unknown_modules; // by module id: the position of its placeholder
	struct idmap bodies;	      // by address: the location of the last body there

	// About the current id.
	struct method_id_state {
		bool alone; // it has one note, so no body need be found again
		struct method *method;
		struct version *version; // the last one reported
		bool unloaded, only_entry_points;
		const struct code_note *waiting_cold, *waiting_map;
		const struct il_stub *il_stub; // these two wait for the next load
		bool lookup_missed;
		size_t began_count;
	} id;
	const struct code_note *began[COMPILATIONS_KEPT];
};

static void sweep_deinit(struct method_sweep *sweep)
{
	idmap_deinit(&sweep->unknown_modules);
	idmap_deinit(&sweep->bodies);
}

// A module that no event describes gets a placeholder, so that its methods still share one.
static struct clrtrace_error *find_module(struct method_sweep *sweep, const struct code_fact *code,
					  const struct module **module)
{
	struct process *process = sweep->process;
	*module = code->module_id ? runtime_module_at(process, sweep->described_modules,
						      code->module_id, code->at.time_ns)
				  : NULL;
	if (*module || !code->module_id)
		return NULL;
	uint32_t position = idmap_get(&sweep->unknown_modules, code->module_id);
	if (position != ID_NONE) {
		*module = process->modules.items[position];
		return NULL;
	}
	TRY(idmap_put(&sweep->unknown_modules, code->module_id, (uint32_t)process->modules.count));
	struct module draft = {
		.module_id = code->module_id, .area = AREA_MANAGED, .live = SPAN_ALWAYS};
	return process_add_module(sweep->trace, process, &draft, module);
}

static bool names_differ(const struct method_name *a, const struct method_name *b)
{
	return a->method && b->method &&
	       (a->method != b->method || a->type != b->type || a->signature != b->signature);
}

static struct version *body_at(const struct method_sweep *sweep, uint64_t address)
{
	location_id location = sweep->id.method ? idmap_get(&sweep->bodies, address) : ID_NONE;
	const struct version *version =
		location == ID_NONE ? NULL : sweep->trace->locations.items[location].version;
	return version && version->method == sweep->id.method ? WRITABLE(version) : NULL;
}

// Gives the version its details, if it has none yet. NULL without memory.
static struct version_details *details_of(struct method_sweep *sweep, struct version *version)
{
	if (!version->details)
		version->details = arena_new(&sweep->trace->arena, struct version_details);
	return WRITABLE(version->details);
}

// An exiting process lists its code as unloaded while its other threads go on compiling. Code that
// can really be freed is never tiered, so a later body shows that the unload freed nothing.
static bool outlives_unload(const struct method *method, const struct code_fact *code)
{
	return !method->dynamic && code->rejit_id > 0;
}

static bool is_new_method(const struct method_sweep *sweep, const struct code_fact *code,
			  const struct module *module)
{
	const struct method *method = sweep->id.method;
	if (!method)
		return true;
	// Precompiled code is never freed, so its id cannot pass on.
	if (sweep->id.only_entry_points)
		return false;
	if (code->kind == EVENT_ENTRY_POINT)
		return sweep->id.unloaded || method->dynamic;
	if (names_differ(&method->name, &code->name) || method->token != code->token ||
	    method->module != module)
		return true;
	const struct version *known = body_at(sweep, code->start);
	if (code->kind == EVENT_LOAD && sweep->id.unloaded)
		return !outlives_unload(method, code);
	// A dynamic method has one body and one unload, so a second of either is another's.
	if (!method->dynamic)
		return false;
	if (!known || known->size != code->size)
		return true;
	if (code->kind == EVENT_LOAD)
		return known->load_ns != TIME_UNKNOWN && known->load_ns != code->at.time_ns;
	return code->kind == EVENT_UNLOAD && sweep->id.unloaded;
}

static struct clrtrace_error *find_method(struct method_sweep *sweep, const struct code_fact *code)
{
	const struct module *module;
	TRY(find_module(sweep, code, &module));
	struct method_id_state *id = &sweep->id;
	if (is_new_method(sweep, code, module)) {
		struct method draft = {.method_id = code->method_id};
		TRY(process_add_blank_method(sweep->trace, sweep->process, &draft, &id->method));
		id->unloaded = false;
		id->only_entry_points = true;
	}
	struct method *method = id->method;
	if (code->kind != EVENT_ENTRY_POINT) {
		method->module = module;
		method->token = code->token;
		method->dynamic |= code->dynamic;
		method->generic |= code->generic;
		method->shared |= code->shared;
	}
	bool better = code->name.method && (!method->name.method || id->only_entry_points);
	id->only_entry_points &= code->kind == EVENT_ENTRY_POINT;
	return better || !method->full_name ? method_take_name(sweep->trace, method, &code->name)
					    : NULL;
}

static struct clrtrace_error *
time_compilation(struct method_sweep *sweep, const struct code_fact *load, struct version *version)
{
	size_t count = sweep->id.began_count;
	for (size_t back = 1; back <= MIN(count, COMPILATIONS_KEPT); back++) {
		const struct code_note **began = &sweep->began[(count - back) % COMPILATIONS_KEPT];
		if (!*began || (*began)->code.at.tid != load->at.tid)
			continue;
		struct span span = {(*began)->code.at.time_ns, load->at.time_ns};
		if (events_lost_in(sweep->process, load->at.tid, span))
			break;
		version->jit_ns = span.until_ns - span.from_ns;
		struct version_details *details = details_of(sweep, version);
		TRY_ALLOC(details);
		details->compiler_tid = load->at.tid;
		details->il_size = (*began)->code.size;
		details->caller_stack = (*began)->stack;
		*began = NULL;
		break;
	}
	return NULL;
}

static struct clrtrace_error *attach_causes(struct method_sweep *sweep, struct version *version)
{
	struct method_id_state *id = &sweep->id;
	if (!tier_is_jitted(version->tier) || (!id->il_stub && !id->lookup_missed))
		return NULL;
	struct version_details *details = details_of(sweep, version);
	TRY_ALLOC(details);
	details->il_stub = TAKE(id->il_stub);
	details->lookup_missed = id->lookup_missed;
	id->lookup_missed = false;
	return NULL;
}

// A load has the last word on a body's tier, then a rundown. Unloads often carry none.
static struct clrtrace_error *update_version(struct method_sweep *sweep,
					     const struct code_fact *code, struct version *version)
{
	bool loaded = version->load_ns != TIME_UNKNOWN;
	if (code->size && !version->size) {
		version->size = code->size;
		sweep->process->code_changed = true;
	}
	switch (code->kind) {
	case EVENT_LOAD:
		if (loaded && version->evidence == EVIDENCE_EVENT)
			return NULL;
		version->evidence = EVIDENCE_EVENT;
		version->tier = code->tier;
		version->rejit_id = code->rejit_id;
		version->load_ns = code->at.time_ns;
		version->rejection = code->rejection;
		TRY(attach_causes(sweep, version));
		return time_compilation(sweep, code, version);
	case EVENT_ENTRY_POINT:
		version->evidence = loaded ? version->evidence : EVIDENCE_ENTRY_POINT;
		version->load_ns = loaded ? version->load_ns : code->at.time_ns;
		return NULL;
	case EVENT_UNLOAD:
		version->unload_ns = version->live.until_ns = code->at.time_ns;
		sweep->id.unloaded = true;
		return NULL;
	case EVENT_RUNDOWN:
		if (!version->in_rundown)
			version->listed.from_ns = code->at.time_ns;
		version->listed.until_ns = code->at.time_ns + 1;
		version->in_rundown = true;
		version->live.until_ns = TIME_NEVER;
		if (!loaded || version->tier == TIER_JIT)
			version->tier = code->tier;
		if (!loaded) {
			version->evidence = EVIDENCE_RUNDOWN;
			version->rejit_id = code->rejit_id;
		}
		return NULL;
	}
	return NULL;
}

static struct clrtrace_error *attach_map(struct method_sweep *sweep, const struct code_note *map)
{
	struct version *version = sweep->id.version;
	if (!version || !tier_is_jitted(version->tier))
		return NULL;
	struct version_details *details = details_of(sweep, version);
	TRY_ALLOC(details);
	if (!details->il_map) {
		details->il_map = map->il_map;
		details->il_map_count = map->code.size;
	}
	return NULL;
}

// A cold part is reported right after its hot part, with the same id, number and names.
static bool attach_cold(struct method_sweep *sweep, const struct code_fact *cold)
{
	struct version *version = sweep->id.version;
	if (!version || version->rejit_id != cold->rejit_id ||
	    names_differ(&version->method->name, &cold->name) ||
	    tier_is_precompiled(version->tier) != tier_is_precompiled(cold->tier) ||
	    (version->cold_size && version->cold_address != cold->start))
		return false;
	version->cold_address = cold->start;
	version->cold_size = cold->size;
	sweep->process->code_changed = true;
	return true;
}

// Events flag all precompiled code alike. .NET Core used NGEN's format too, before 3.0.
static bool is_ngen(const struct process *process, const struct module *module)
{
	return process->runtime.framework ||
	       (module && !module->ready_to_run && module->native_path);
}

static struct clrtrace_error *add_body(struct method_sweep *sweep, const struct code_fact *code)
{
	TRY(find_method(sweep, code));
	struct method_id_state *id = &sweep->id;
	id->version = id->alone ? NULL : body_at(sweep, code->start);
	if (!id->version) {
		struct version draft = version_draft(code->tier, EVIDENCE_EVENT);
		draft.address = code->start;
		draft.rejit_id = code->rejit_id;
		const struct version *added;
		TRY(method_add_version(sweep->trace, sweep->process, id->method, &draft, &added));
		id->version = WRITABLE(added);
		if (!id->alone)
			TRY(idmap_put(&sweep->bodies, code->start, id->version->location));
	}
	TRY(update_version(sweep, code, id->version));
	if (id->version->tier == TIER_READY_TO_RUN && is_ngen(sweep->process, id->method->module))
		id->version->tier = TIER_NGEN;
	if (id->waiting_cold && attach_cold(sweep, &id->waiting_cold->code))
		id->waiting_cold = NULL;
	return id->waiting_map ? attach_map(sweep, TAKE(id->waiting_map)) : NULL;
}

// A cold part whose hot part was lost still names its own addresses.
static struct clrtrace_error *add_lone_cold_part(struct method_sweep *sweep)
{
	const struct code_fact *cold = &TAKE(sweep->id.waiting_cold)->code;
	struct code_fact hot = *cold;
	hot.start = hot.size = 0;
	TRY(add_body(sweep, &hot));
	attach_cold(sweep, cold);
	return NULL;
}

static struct clrtrace_error *take_note(struct method_sweep *sweep, const struct code_note *note)
{
	struct method_id_state *id = &sweep->id;
	switch (note->kind) {
	case NOTE_LOOKUP_MISSED:
		id->lookup_missed = true;
		return NULL;
	case NOTE_IL_STUB:
		id->il_stub = note->il_stub;
		return NULL;
	case NOTE_COMPILE_BEGAN:
		sweep->began[id->began_count++ % COMPILATIONS_KEPT] = note;
		return NULL;
	case NOTE_IL_MAP_BEFORE:
		id->waiting_map = note;
		return NULL;
	case NOTE_IL_MAP_AFTER:
		return attach_map(sweep, note);
	case NOTE_CODE:
		break;
	}
	if (!note->code.cold)
		return add_body(sweep, &note->code);
	if (!attach_cold(sweep, &note->code))
		id->waiting_cold = note;
	return NULL;
}

static int compare_notes(const void *first, const void *second)
{
	const struct code_note *a = *(const struct code_note *const *)first;
	const struct code_note *b = *(const struct code_note *const *)second;
	ORDER_BY(a->code.at.time_ns, b->code.at.time_ns);
	ORDER_BY(a->code.kind != EVENT_UNLOAD, b->code.kind != EVENT_UNLOAD);
	ORDER_BY(a->kind, b->kind);
	ORDER_BY(a->code.kind, b->code.kind);
	ORDER_BY(a->code.rejit_id, b->code.rejit_id);
	ORDER_BY(a->code.cold, b->code.cold);
	return COMPARE(a->code.start, b->code.start);
}

typedef VEC(const struct code_note *) note_list;

static struct clrtrace_error *sweep_id(struct method_sweep *sweep, struct process *process,
				       note_list *notes)
{
	if (process != sweep->process) {
		sweep_deinit(sweep);
		sweep->process = process;
		sweep->described_modules = process->modules.count;
		process->runtime.present = true;
	}
	sweep->id = (struct method_id_state){.alone = notes->count == 1};
	vec_sort(notes, compare_notes);
	vec_each(note, notes)
		TRY(take_note(sweep, *note));
	notes->count = 0;
	return sweep->id.waiting_cold ? add_lone_cold_part(sweep) : NULL;
}

// Runtime stubs may have no id, and are then known by address.
static uint64_t id_of(const struct code_note *note)
{
	return note->code.method_id ? note->code.method_id : note->code.start;
}

struct clrtrace_error *link_methods(struct facts *facts)
{
	const struct code_note *all = facts->code.items;
	size_t count = facts->code.count;
	AUTO(free)
	struct keyed *order = count < UINT32_MAX ? new_array(count, sizeof(*order)) : NULL;
	TRY_ALLOC(order);
	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed){id_of(&all[i]), i};
	TRY(sort_keyed(order, count));
	bool several = facts->trace->processes.count > 1;
	for (size_t i = 0; i < count; i++)
		order[i].key = several ? process_of(facts, all[order[i].index].code.at)->index : 0;
	TRY(sort_keyed(order, count));

	SCOPED(sweep_deinit) struct method_sweep sweep = {.trace = facts->trace};
	AUTO_VEC note_list notes = {0};
	for (size_t i = 0; i < count; i++) {
		const struct code_note *note = &all[order[i].index];
		TRY(vec_push(&notes, note));
		if (i + 1 == count || order[i + 1].key != order[i].key ||
		    id_of(&all[order[i + 1].index]) != id_of(note))
			TRY(sweep_id(&sweep, WRITABLE(facts->trace->processes.items[order[i].key]),
				     &notes));
	}
	// The heap would keep these pages, beside the survey's table.
	table_release(facts->code.items, count * sizeof(*all));
	vec_free(&facts->code);
	return NULL;
}
