// Sealing: each method's versions become its sequence, and each location gets its final meaning.
#include "base/sort.h"
#include "model/writable.h"

typedef VEC(struct version *) version_list;

static int compare_by_time(const void *first, const void *second)
{
	const struct version *a = *(struct version *const *)first;
	const struct version *b = *(struct version *const *)second;
	ORDER_BY(!tier_is_precompiled(a->tier), !tier_is_precompiled(b->tier));
	ORDER_BY(a->load_ns, b->load_ns);
	return COMPARE(a->location, b->location);
}

// A whole perf map lists promotions as they were compiled, and an OSR body can follow Tier1.
static int stage_of(const struct version *version)
{
	if (tier_is_promotion(version->tier))
		return version->tier == TIER_1 && !version_listed_with_all(version) ? 3 : 2;
	return !tier_is_precompiled(version->tier);
}

// For bodies from a perf map, which have neither numbers nor times.
static int compare_by_stage(const void *first, const void *second)
{
	const struct version *a = *(struct version *const *)first;
	const struct version *b = *(struct version *const *)second;
	ORDER_BY(stage_of(a), stage_of(b));
	ORDER_BY(a->rejit_id, b->rejit_id);
	return COMPARE(a->location, b->location);
}

// Precompiled code is always a method's first body.
static uint64_t number_of(const struct version *version)
{
	return tier_is_precompiled(version->tier) ? 0 : version->rejit_id;
}

static int compare_by_number(const void *first, const void *second)
{
	ORDER_BY(number_of(*(struct version *const *)first),
		 number_of(*(struct version *const *)second));
	return compare_by_time(first, second);
}

// Adds the steps that the numbers leave room for. A profiler's ReJIT leaves a number without a
// body, and that is all that a gap can be if every body would have had an event. `versions` is in
// order.
static struct clrtrace_error *fill_gaps(struct trace *trace, struct process *process,
					struct method *method, const version_list *versions)
{
	bool implied = method_implies_body(process, method);
	bool all_seen = process->coverage.entry_points && process_saw_every_load(process, method);
	method->versions = NULL;
	uint64_t next = 0;
	if (implied) {
		struct version first = version_draft(TIER_READY_TO_RUN, EVIDENCE_IMPLIED);
		first.rejit_id = next++;
		TRY(method_add_version(trace, process, method, &first, NULL));
	}
	vec_each(version, versions) {
		if (number_of(*version) > next && !all_seen) {
			struct version gap = version_draft(TIER_UNSEEN, EVIDENCE_IMPLIED);
			gap.rejit_id = number_of(*version) == next + 1 ? next : REJIT_ID_UNKNOWN;
			TRY(method_add_version(trace, process, method, &gap, NULL));
		}
		method_append(method, *version);
		next = number_of(*version) + 1;
	}
	return NULL;
}

static struct clrtrace_error *order_versions(struct trace *trace, struct process *process,
					     struct method *method, version_list *scratch)
{
	scratch->count = 0;
	bool numbered = true, timed = true;
	method_each_version(version, method) {
		TRY(vec_push(scratch, WRITABLE(version)));
		numbered &= number_of(version) != REJIT_ID_UNKNOWN;
		timed &= version->load_ns != TIME_UNKNOWN || tier_is_precompiled(version->tier);
	}
	vec_sort(scratch, numbered ? compare_by_number
			  : timed  ? compare_by_time
				   : compare_by_stage);
	method->versions = NULL;
	vec_each(version, scratch)
		method_append(method, *version);
	return numbered ? fill_gaps(trace, process, method, scratch) : NULL;
}

static int64_t first_load_ns(const struct method *method)
{
	method_each_version(version, method) {
		if (version->load_ns != TIME_UNKNOWN)
			return version->load_ns;
	}
	return TIME_UNKNOWN;
}

// Orders each method's versions, and then the methods. Code that was there before the trace began
// comes first, by address.
static struct clrtrace_error *order_methods(struct trace *trace, struct process *process)
{
	size_t count = 0, timed = 0;
	AUTO_VEC version_list scratch = {0};
	AUTO(free) struct keyed *order = new_array(process->methods.count, sizeof(*order));
	AUTO(free) int64_t *load_ns = new_array(process->methods.count, sizeof(*load_ns));
	AUTO(free)
	const struct method **sorted = new_array(process->methods.count, sizeof(*sorted));
	TRY_ALLOC(order && load_ns && sorted);
	for (uint32_t i = 0; i < process->methods.count; i++) {
		struct method *method = WRITABLE(process->methods.items[i]);
		if (!method->versions)
			continue;
		TRY(order_versions(trace, process, method, &scratch));
		order[count++] = (struct keyed){method->last_version->address, i};
		load_ns[i] = first_load_ns(method);
		timed += load_ns[i] != TIME_UNKNOWN;
	}
	TRY(sort_keyed(order, count));
	for (size_t i = 0; i < count; i++)
		order[i].key = signed_key(load_ns[order[i].index]);
	TRY(sort_keyed(order, count));
	for (size_t i = 0; i < count; i++)
		sorted[i] = process->methods.items[order[i].index];
	free(process->methods.items);
	process->methods.items = TAKE(sorted);
	process->methods.count = process->methods.capacity = count;
	process->timed_methods.items = process->methods.items + count - timed;
	process->timed_methods.count = timed;
	return NULL;
}

static enum area area_of_version(const struct version *version)
{
	const struct module *module = version->method->module;
	if (version->tier == TIER_STUB)
		return AREA_RUNTIME;
	if (version->tier != TIER_NATIVE)
		return AREA_MANAGED;
	if (module && module->area != AREA_MANAGED)
		return module->area;
	return is_kernel_address(version->address) ? AREA_KERNEL : AREA_NATIVE;
}

static struct location location_of_mapping(const struct mapping *mapping)
{
	const struct module *module = mapping->module;
	struct location location = {NULL, module, mapping->reason,
				    module ? module->area : AREA_UNKNOWN};
	if (location.reason == RESOLVED && module)
		location.reason =
			module->area == AREA_MANAGED ? UNRESOLVED_NO_IMAGE : UNRESOLVED_NO_SYMBOL;
	else if (location.reason == RESOLVED)
		location.reason = UNRESOLVED_UNKNOWN_CODE;
	else if (location.reason == UNRESOLVED_RUNTIME_STUB)
		location.area = AREA_RUNTIME;
	else if (location.reason == UNRESOLVED_UNKNOWN_CODE)
		location.area = AREA_UNKNOWN;
	return location;
}

static void fill_locations(struct trace *trace, const struct process *process)
{
	vec_each(method, &process->methods) {
		bool named = (*method)->name.method;
		method_each_version(version, *method) {
			trace->locations.items[version->location] = (struct location){
				named ? version : NULL, (*method)->module,
				named ? RESOLVED : UNRESOLVED_NAMELESS, area_of_version(version)};
			trace->method_of[version->location] = named ? (*method)->index : ID_NONE;
		}
	}
	vec_each(mapping, &process->mappings)
		trace->locations.items[(*mapping)->location] = location_of_mapping(*mapping);
}

// They have named what they can. Only their machine code is still of use.
static void drop_symbols(struct process *process)
{
	vec_each(symbol, &process->symbols) {
		if (symbol->code)
			return;
	}
	vec_free(&process->symbols);
}

struct clrtrace_error *trace_seal(struct trace *trace)
{
	vec_each(process, &trace->processes)
		TRY(order_methods(trace, WRITABLE(*process)));
	TRY_ALLOC(trace->method_of = new_array(trace->locations.count, sizeof(*trace->method_of)));
	for (size_t i = 0; i < trace->locations.count; i++)
		trace->method_of[i] = ID_NONE;
	vec_each(item, &trace->processes) {
		struct process *process = WRITABLE(*item);
		TRY(process_refresh(process));
		TRY(mark_unread_single_files(process));
		fill_locations(trace, process);
		drop_symbols(process);
	}
	return NULL;
}
