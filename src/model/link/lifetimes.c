// Decides when each body's addresses were its own.
//
// A body is live from its load. One known only from a rundown or from its unload is live from the
// last earlier unload at its addresses, or from the start. It stays live until it or its module is
// unloaded, unless that is just the process listing all that it has as it exits.
#include "base/sort.h"
#include "model/link/store.h"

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

static void settle_ends(struct process *process, int64_t exit_ns)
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
		}
	}
}

// The last unload at each address so far: a segment tree over the cuts between the freed bodies.
struct unloads {
	VEC(uint64_t) cuts;
	size_t leaf_count;
	struct node {
		int64_t all_ns, any_ns; // the last unload over all of the node, and over any of it
	} * nodes;
};

static void unloads_deinit(struct unloads *unloads)
{
	vec_free(&unloads->cuts);
	free(unloads->nodes);
}

static int64_t touch_node(struct node *node, bool covered, int64_t unload_ns)
{
	int64_t before_ns = covered ? node->any_ns : node->all_ns;
	node->any_ns = MAX(node->any_ns, unload_ns);
	if (covered)
		node->all_ns = MAX(node->all_ns, unload_ns);
	return before_ns;
}

// Returns the last unload at the body's addresses, and then records `unload_ns` there.
static int64_t unloads_exchange(struct unloads *unloads, const struct version *version,
				int64_t unload_ns)
{
	uint64_t start = version->address, end = add_saturating(start, version->size);
	size_t low = vec_partition(&unloads->cuts, cut, *cut <= start);
	size_t high = vec_partition(&unloads->cuts, cut, *cut < end);
	low += unloads->leaf_count;
	high += unloads->leaf_count + 1;

	int64_t last_ns = TIME_DAWN;
	for (size_t a = low / 2, b = (high - 1) / 2; b; a /= 2, b /= 2) {
		last_ns = MAX(last_ns, MAX(unloads->nodes[a].all_ns, unloads->nodes[b].all_ns));
	}
	for (size_t a = low, b = high; a < b; a = (a + 1) / 2, b /= 2) {
		int64_t left_ns =
			a % 2 ? touch_node(&unloads->nodes[a], true, unload_ns) : TIME_DAWN;
		int64_t right_ns =
			b % 2 ? touch_node(&unloads->nodes[b - 1], true, unload_ns) : TIME_DAWN;
		last_ns = MAX(last_ns, MAX(left_ns, right_ns));
	}
	for (size_t a = low / 2, b = (high - 1) / 2; b; a /= 2, b /= 2) {
		touch_node(&unloads->nodes[a], false, unload_ns);
		touch_node(&unloads->nodes[b], false, unload_ns);
	}
	return last_ns;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Leaf i lies between cuts i - 1 and i.
static struct clrtrace_error *unloads_plant(struct unloads *unloads)
{
	vec_sort(&unloads->cuts, compare_addresses);
	for (unloads->leaf_count = 1; unloads->leaf_count <= unloads->cuts.count;)
		unloads->leaf_count *= 2;
	unloads->nodes = new_array(2 * unloads->leaf_count, sizeof(*unloads->nodes));
	TRY_ALLOC(unloads->nodes);
	for (size_t i = 0; i < 2 * unloads->leaf_count; i++)
		unloads->nodes[i] = (struct node){TIME_DAWN, TIME_DAWN};
	return NULL;
}

static struct clrtrace_error *settle_starts(const struct trace *trace,
					    const struct process *process, int64_t exit_ns)
{
	SCOPED(unloads_deinit) struct unloads unloads = {0};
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
			TRY(vec_push(&unloads.cuts, version->address));
			TRY(vec_push(&unloads.cuts,
				     add_saturating(version->address, version->size)));
		}
	}
	if (!unloads.cuts.count)
		return NULL;
	TRY(unloads_plant(&unloads));
	TRY(sort_keyed(order.items, order.count));
	vec_each(item, &order) {
		struct version *version = WRITABLE(trace->locations.items[item->index].version);
		int64_t time_ns = freed_ns(version, exit_ns);
		int64_t last_ns = unloads_exchange(&unloads, version,
						   time_ns == TIME_NEVER ? TIME_DAWN : time_ns);
		if (version->load_ns == TIME_UNKNOWN)
			version->live.from_ns = MAX(version->live.from_ns, last_ns);
	}
	return NULL;
}

struct clrtrace_error *link_lifetimes(struct facts *facts)
{

	vec_each(process, &facts->trace->processes) {
		int64_t exit_ns = find_exit(*process);
		settle_ends(WRITABLE(*process), exit_ns);
		TRY(settle_starts(facts->trace, *process, exit_ns));
		TRY(doubt_unwatched_code(facts->trace, *process, exit_ns));
	}
	return NULL;
}
