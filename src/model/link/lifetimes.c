// Decides when each body's addresses were its own.
//
// A body is live from its load. One known only from a rundown or from its unload is live from the
// last earlier unload at its addresses, or from the start. It stays live until it or its module is
// unloaded, unless that is just the process listing all that it has as it exits.
#include "base/sort.h"
#include "model/gaps.h"
#include "model/link/store.h"
#include "model/startup.h"

// When the body was really freed, or TIME_NEVER. From `exit_ns` on, unloads free nothing.
static int64_t freed_ns(const struct version *version, int64_t exit_ns)
{
	return version->unload_ns == TIME_UNKNOWN || version->unload_ns >= exit_ns
		       ? TIME_NEVER
		       : version->unload_ns;
}

// The unload of something that cannot be unloaded, with no module loaded after it, marks the exit.
static int64_t find_exit(const struct process *process)
{
	int64_t last_load_ns = TIME_DAWN, exit_ns = TIME_NEVER;
	vec_each(module, &process->modules) {
		if ((*module)->load_seen)
			last_load_ns = MAX(last_load_ns, (*module)->live.from_ns);
	}
	vec_each(item, &process->modules) {
		const struct module *module = *item;
		if (module->collectible == MAYBE_NO && module->live.until_ns > last_load_ns)
			exit_ns = MIN(exit_ns, module->live.until_ns);
	}
	vec_each(item, &process->methods) {
		const struct method *method = *item;
		// An instantiation over a collectible type goes with that type.
		if (method->dynamic || method->generic || !method->module ||
		    method->module->collectible != MAYBE_NO)
			continue;
		method_each_version(version, method) {
			if (version->unload_ns > last_load_ns)
				exit_ns = MIN(exit_ns, version->unload_ns);
		}
	}
	return exit_ns;
}

// The runtime's IL stubs are dynamic methods too, but last as long as their module.
static bool is_collected(const struct method *method)
{
	return method->dynamic && !method_is_il_stub(method);
}

static bool is_collectible(const struct method *method)
{
	return method->module && method->module->collectible == MAYBE_YES;
}

// The bodies of a process that were freed, or may have been.
struct freeable {
	VEC(struct version *) bodies;
	bool any_freed;
	int64_t last_change_ns; // the last load or unload of any body
};

static void freeable_deinit(struct freeable *freeable)
{
	vec_free(&freeable->bodies);
}

static struct clrtrace_error *note_if_freeable(struct freeable *freeable, struct version *version,
					       int64_t exit_ns)
{
	bool freed = freed_ns(version, exit_ns) != TIME_NEVER;
	freeable->any_freed |= freed;
	freeable->last_change_ns =
		MAX(freeable->last_change_ns, MAX(version->load_ns, version->unload_ns));
	if (freed || is_collected(version->method) || is_collectible(version->method))
		TRY(vec_push(&freeable->bodies, version));
	return NULL;
}

static struct clrtrace_error *set_ends(struct process *process, int64_t exit_ns,
				       struct freeable *freeable)
{
	vec_each(module, &process->modules) {
		if ((*module)->live.until_ns >= exit_ns)
			WRITABLE(*module)->live.until_ns = TIME_NEVER;
	}
	vec_each(method, &process->methods) {
		const struct module *module = (*method)->module;
		method_each_version(item, *method) {
			struct version *version = WRITABLE(item);
			if (version->evidence == EVIDENCE_EVENT)
				version->live.from_ns = version->load_ns;
			if (version->unload_ns >= exit_ns) {
				version->live.until_ns = TIME_NEVER;
				process->coverage.exit_unloads = true;
			}
			if (module && !version->in_rundown &&
			    module->live.until_ns < version->live.until_ns &&
			    module->live.until_ns > version->live.from_ns)
				version->unload_ns = version->live.until_ns = module->live.until_ns;
			// No code is older than its module.
			if (module && version->live.from_ns == TIME_DAWN &&
			    module->collectible != MAYBE_NO)
				version->live.from_ns = module->live.from_ns;
			TRY(note_if_freeable(freeable, version, exit_ns));
		}
	}
	return NULL;
}

// The last unload at each address so far: a segment tree over the cuts between the freed bodies.
// Leaf i lies between cuts i - 1 and i, and node 1 is the root.
struct unload_node {
	int64_t all_ns, any_ns; // the last unload over all of the node, and over any of it
};

struct unload_query {
	struct unload_node *nodes;
	size_t first, last; // leaves
	int64_t unload_ns;
};

// Returns the last unload at the query's leaves below `index`, and then records its own there.
static int64_t exchange_unload(const struct unload_query *query, size_t index, size_t first,
			       size_t last)
{
	if (last < query->first || query->last < first)
		return TIME_DAWN;
	struct unload_node *node = &query->nodes[index], before = *node;
	node->any_ns = MAX(node->any_ns, query->unload_ns);
	if (query->first <= first && last <= query->last) {
		node->all_ns = MAX(node->all_ns, query->unload_ns);
		return before.any_ns;
	}
	size_t middle = (first + last) / 2;
	int64_t left_ns = exchange_unload(query, 2 * index, first, middle);
	int64_t right_ns = exchange_unload(query, 2 * index + 1, middle + 1, last);
	return MAX(before.all_ns, MAX(left_ns, right_ns));
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct clrtrace_error *set_starts(const struct trace *trace, const struct process *process,
					 int64_t exit_ns)
{
	AUTO_VEC VEC(uint64_t) cuts = {0};
	AUTO_VEC VEC(struct keyed) order = {0};
	vec_each(method, &process->methods) {
		method_each_version(version, *method) {
			int64_t time_ns = freed_ns(version, exit_ns);
			if (!version->size || tier_is_precompiled(version->tier) ||
			    (time_ns == TIME_NEVER && version->load_ns != TIME_UNKNOWN))
				continue;
			TRY(vec_push(&order,
				     (struct keyed){signed_key(time_ns), version->location}));
			if (time_ns == TIME_NEVER)
				continue;
			TRY(vec_push(&cuts, version->address));
			TRY(vec_push(&cuts, add_saturating(version->address, version->size)));
		}
	}
	if (!cuts.count)
		return NULL;
	vec_sort(&cuts, compare_addresses);
	size_t node_count = 4 * (cuts.count + 1);
	AUTO(free) struct unload_node *nodes = new_array(node_count, sizeof(*nodes));
	TRY_ALLOC(nodes);
	for (size_t i = 0; i < node_count; i++)
		nodes[i] = (struct unload_node){TIME_DAWN, TIME_DAWN};
	TRY(sort_keyed(order.items, order.count));
	vec_each(item, &order) {
		struct version *version = WRITABLE(trace->locations.items[item->index].version);
		int64_t time_ns = freed_ns(version, exit_ns);
		uint64_t start = version->address, end = add_saturating(start, version->size);
		struct unload_query query = {nodes, vec_partition(&cuts, cut, *cut <= start),
					     vec_partition(&cuts, cut, *cut < end),
					     time_ns == TIME_NEVER ? TIME_DAWN : time_ns};
		int64_t last_ns = exchange_unload(&query, 1, 0, cuts.count);
		if (version->load_ns == TIME_UNKNOWN)
			version->live.from_ns = MAX(version->live.from_ns, last_ns);
	}
	return NULL;
}

// The time in which the events would have shown a change in the process's code.
static struct span traced_span(const struct trace *trace, const struct process *process,
			       int64_t exit_ns, int64_t last_change_ns)
{
	struct span span = {TIME_NEVER, TIME_DAWN};
	vec_each(part, &trace->parts) {
		if (!part->format->samples_only)
			span = (struct span){MIN(span.from_ns, part->start_ns),
					     MAX(span.until_ns, part->end_ns)};
	}
	int64_t rundown_ns = rundown_end_ns(process);
	if (exit_ns != TIME_NEVER)
		span.until_ns = TIME_NEVER;
	else if (rundown_ns != TIME_UNKNOWN)
		span.until_ns = rundown_ns;
	else if (trace->losses[LOSS_TRUNCATED].count)
		span.until_ns = last_change_ns;
	return span;
}

static int compare_by_address(const void *first, const void *second)
{
	const struct version *a = *(struct version *const *)first;
	const struct version *b = *(struct version *const *)second;
	ORDER_BY(a->address, b->address);
	return COMPARE(a->location, b->location);
}

static void keep_within(struct version *version, struct span span, enum withheld cause)
{
	if (span.from_ns <= version->live.from_ns && version->live.until_ns <= span.until_ns)
		return;
	version->live = span_overlap(version->live, span);
	version->withheld = version->withheld ? version->withheld : cause;
}

// Without unload events a body is known to be there only between two rundowns that list it, or for
// as long as its collectible module is.
static void trim_to_rundowns(struct version *version)
{
	const struct method *method = version->method;
	if (version->in_rundown && (is_collected(method) || !method->module->load_seen))
		keep_within(version, version->listed, WITHHELD_NO_UNLOADS);
}

// The load or the unload that a body lacks may lie in a gap, with whole other bodies.
static void trim_to_gaps(const struct process *process, struct version *version,
			 bool may_have_ended)
{
	if (version->load_ns == TIME_UNKNOWN) {
		int64_t seen_ns =
			version->in_rundown ? version->listed.from_ns : version->unload_ns;
		keep_within(version,
			    (struct span){gapless_span(process, seen_ns).from_ns, TIME_NEVER},
			    WITHHELD_BY_GAP);
	}
	if (version->unload_ns == TIME_UNKNOWN && may_have_ended) {
		int64_t seen_ns =
			version->in_rundown ? version->listed.until_ns - 1 : version->load_ns;
		keep_within(version,
			    (struct span){TIME_DAWN, gapless_span(process, seen_ns).until_ns},
			    WITHHELD_BY_GAP);
	}
}

// An address may have held any number of other bodies while no event could show it: all along if
// unloads were not recorded, in gaps, and before and after the runtime's events if perf sampled
// then. This takes such times away from the bodies that can be freed.
static struct clrtrace_error *trim_to_traced(struct trace *trace, struct process *process,
					     int64_t exit_ns, struct freeable *freeable,
					     bool unloads_recorded)
{
	struct span traced =
		freeable->any_freed && find_part(trace, true)
			? traced_span(trace, process, exit_ns, freeable->last_change_ns)
			: SPAN_ALWAYS;
	// A body that has no end was freed unseen if another has its address, or if the list of
	// code at the end lacks it. A cut may have taken either sign.
	bool end_in_doubt = rundown_end_ns(process) != TIME_UNKNOWN || exit_ns != TIME_NEVER ||
			    !trace_is_complete(trace);
	uint64_t reached = 0;
	if (process->gaps)
		vec_sort(&freeable->bodies, compare_by_address);
	vec_each(body, &freeable->bodies) {
		uint64_t end = add_saturating((*body)->address, (*body)->size);
		bool shared = (*body)->address < reached ||
			      (body != vec_last(&freeable->bodies) && body[1]->address < end);
		reached = MAX(reached, end);
		if (!unloads_recorded &&
		    (is_collected((*body)->method) || is_collectible((*body)->method)))
			trim_to_rundowns(*body);
		trim_to_gaps(process, *body, shared || end_in_doubt);
		keep_within(*body, traced, WITHHELD_UNTRACED);
		location_id *location = &process->withheld[(*body)->withheld];
		if (!(*body)->withheld || *location)
			continue;
		*location = (location_id)trace->locations.count;
		TRY(vec_push(&trace->locations, (struct location){.reason = UNRESOLVED_UNKNOWN_CODE,
								  .area = AREA_UNKNOWN}));
	}
	return NULL;
}

// The same keyword and level bring loads and unloads.
static bool shows_unloads_recorded(const struct version *version)
{
	return version->evidence == EVIDENCE_EVENT && tier_is_jitted(version->tier);
}

struct clrtrace_error *link_lifetimes(struct facts *facts)
{
	bool unloads_recorded = false;
	vec_each(process, &facts->trace->processes)
		unloads_recorded |= process_has_version(*process, shows_unloads_recorded);
	vec_each(process, &facts->trace->processes) {
		int64_t exit_ns = find_exit(*process);
		SCOPED(freeable_deinit) struct freeable freeable = {.last_change_ns = TIME_DAWN};
		TRY(set_ends(WRITABLE(*process), exit_ns, &freeable));
		if (freeable.any_freed)
			TRY(set_starts(facts->trace, *process, exit_ns));
		TRY(trim_to_traced(facts->trace, WRITABLE(*process), exit_ns, &freeable,
				   unloads_recorded));
	}
	return NULL;
}
