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

// Code that was there before the trace began comes first, by address.
static struct clrtrace_error *order_methods(struct process *process)
{
	size_t count = 0;
	AUTO(free) struct keyed *order = new_array(process->methods.count, sizeof(*order));
	AUTO(free)
	const struct method **sorted = new_array(process->methods.count, sizeof(*sorted));
	TRY_ALLOC(order && sorted);
	for (uint32_t i = 0; i < process->methods.count; i++) {
		const struct method *method = process->methods.items[i];
		if (method->versions)
			order[count++] = (struct keyed){method->last_version->address, i};
	}
	TRY(sort_keyed(order, count));
	for (size_t i = 0; i < count; i++) {
		const struct version *version = process->methods.items[order[i].index]->versions;
		while (version->load_ns == TIME_UNKNOWN && version->next)
			version = version->next;
		order[i].key = signed_key(version->load_ns);
	}
	TRY(sort_keyed(order, count));
	for (size_t i = 0; i < count; i++)
		sorted[i] = process->methods.items[order[i].index];
	free(process->methods.items);
	process->methods.items = TAKE(sorted);
	process->methods.count = process->methods.capacity = count;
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
		method_each_version(version, *method)
			trace->locations.items[version->location] = (struct location){
				named ? version : NULL, (*method)->module,
				named ? RESOLVED : UNRESOLVED_NAMELESS, area_of_version(version)};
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
	AUTO_VEC version_list scratch = {0};
	vec_each(item, &trace->processes) {
		struct process *process = WRITABLE(*item);
		vec_each(method, &process->methods) {
			if ((*method)->versions)
				TRY(order_versions(trace, process, WRITABLE(*method), &scratch));
		}
		TRY(order_methods(process));
		TRY(process_refresh(process));
		TRY(mark_unread_single_files(process));
		fill_locations(trace, process);
		drop_symbols(process);
	}
	return NULL;
}
