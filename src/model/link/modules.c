// Splits each of the runtime's module ids into lifetimes.
#include "model/link/store.h"

static int compare_modules(const void *first, const void *second)
{
	const struct module_fact *a = first, *b = second;
	ORDER_BY(a->at.pid, b->at.pid);
	ORDER_BY(a->module_id, b->module_id);
	ORDER_BY(a->at.time_ns, b->at.time_ns);
	ORDER_BY(a->kind != EVENT_UNLOAD, b->kind != EVENT_UNLOAD);
	ORDER_BY(a->kind, b->kind);
	return compare_text(a->path, b->path);
}

static int compare_assemblies(const void *first, const void *second)
{
	const struct assembly_fact *a = first, *b = second;
	ORDER_BY(a->at.pid, b->at.pid);
	ORDER_BY(a->assembly_id, b->assembly_id);
	ORDER_BY(a->at.time_ns, b->at.time_ns);
	return compare_text(a->full_name, b->full_name);
}

// Ids recur, and an assembly is reported just before or just after its module: take the nearest.
static const struct assembly_fact *assembly_of(const struct facts *facts,
					       const struct module_fact *module)
{
	struct assembly_fact key = {.at = module->at, .assembly_id = module->assembly_id};
	size_t after = vec_partition(&facts->assemblies, item, compare_assemblies(item, &key) < 0);
	const struct assembly_fact *best = NULL;
	for (size_t i = after ? after - 1 : 0; i <= after && i < facts->assemblies.count; i++) {
		const struct assembly_fact *near = &facts->assemblies.items[i];
		if (near->at.pid != key.at.pid || near->assembly_id != key.assembly_id)
			continue;
		if (!best || near->at.time_ns - key.at.time_ns < key.at.time_ns - best->at.time_ns)
			best = near;
	}
	return best;
}

static struct clrtrace_error *add_module(struct facts *facts, struct process *process,
					 const struct module_fact *fact, int64_t from_ns,
					 const struct module **module)
{
	const struct assembly_fact *assembly = assembly_of(facts, fact);
	struct module draft = {
		.path = fact->path,
		.native_path = fact->native_path,
		.assembly_name = assembly ? assembly->full_name : NULL,
		.module_id = fact->module_id,
		.area = AREA_MANAGED,
		.live = {fact->kind == EVENT_LOAD ? fact->at.time_ns : from_ns, TIME_NEVER},
		.load_seen = fact->kind == EVENT_LOAD,
		.identity = {.il_pdb = fact->il_pdb, .native_pdb = fact->native_pdb},
		.described = true,
		.ready_to_run = fact->ready_to_run,
		.dynamic = fact->dynamic,
		.collectible = assembly ? maybe_from(assembly->collectible) : MAYBE_UNKNOWN,
	};
	// A module that was loaded from bytes has no path, but its assembly has a name.
	if (!draft.path && draft.assembly_name) {
		draft.name = pool_add_bytes(&facts->trace->strings, draft.assembly_name,
					    strcspn(draft.assembly_name, ","));
		TRY_ALLOC(draft.name);
	}
	process->runtime.present = true;
	return process_add_module(facts->trace, process, &draft, module);
}

struct clrtrace_error *link_modules(struct facts *facts)
{
	vec_sort(&facts->assemblies, compare_assemblies);
	vec_sort(&facts->modules, compare_modules);
	const struct process *previous = NULL;
	const struct module *module = NULL;
	vec_each(fact, &facts->modules) {
		struct process *process = process_of(facts, fact->at);
		int64_t time_ns = fact->at.time_ns;
		bool same_id =
			module && process == previous && module->module_id == fact->module_id;
		bool loaded = fact->kind == EVENT_LOAD;
		if (!same_id || module->path != fact->path ||
		    (loaded && module->live.until_ns != TIME_NEVER)) {
			int64_t from_ns = TIME_DAWN;
			if (same_id)
				from_ns = WRITABLE(module)->live.until_ns =
					MIN(module->live.until_ns, time_ns);
			TRY(add_module(facts, process, fact, from_ns, &module));
		}
		// An exiting process unloads every module, and its rundown then lists them again.
		WRITABLE(module)->live.until_ns = fact->kind == EVENT_UNLOAD ? time_ns : TIME_NEVER;
		WRITABLE(module)->ready_to_run |= fact->ready_to_run;
		previous = process;
	}
	return NULL;
}

const struct module *runtime_module_at(const struct process *process, size_t count,
				       uint64_t module_id, int64_t time_ns)
{
	struct {
		const struct module **items;
		size_t count;
	} sorted = {process->modules.items, count};
	size_t begun =
		vec_partition(&sorted, item,
			      (*item)->module_id < module_id || ((*item)->module_id == module_id &&
								 (*item)->live.from_ns <= time_ns));
	for (size_t i = begun ? begun - 1 : 0; i <= begun && i < count; i++) {
		if (sorted.items[i]->module_id == module_id)
			return sorted.items[i];
	}
	return NULL;
}
