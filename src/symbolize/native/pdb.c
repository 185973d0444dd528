// Names the sampled addresses in Windows images from the public symbols of their PDBs.
#include "symbolize/native/pdb_cache.h"
#include "symbolize/native/pdb_methods.h"

enum {
	MODULES_LISTED = 5
};

// A module with samples that nothing else has named.
struct needy {
	struct module *module;
	const struct pdb_entry *entry;
	size_t nameless_leaves; // distinct addresses
};

struct naming {
	struct pdb_cache *cache;
	struct pdb_methods methods;
	VEC(struct needy) modules;
	struct idmap by_module;
};

static void naming_deinit(struct naming *naming)
{
	pdb_methods_deinit(&naming->methods);
	vec_free(&naming->modules);
	idmap_deinit(&naming->by_module);
}

static struct clrtrace_error *add_needy(struct naming *naming, struct module *module)
{
	struct needy added = {.module = module};
	TRY(pdb_cache_find(naming->cache, naming->methods.process, module, &added.entry));
	TRY(idmap_put(&naming->by_module, module->index, (uint32_t)naming->modules.count));
	return vec_push(&naming->modules, added);
}

static struct clrtrace_error *name_in(struct naming *naming, const struct mapping *mapping,
				      const struct observed_address *observed)
{
	// What a ReadyToRun image itself leaves unnamed is no method.
	struct module *module = mapping->module;
	if (!mapping->whole_image || !module || !module->path || module->image.file)
		return NULL;
	if (idmap_get(&naming->by_module, module->index) == ID_NONE)
		TRY(add_needy(naming, module));
	struct needy *needy = &naming->modules.items[idmap_get(&naming->by_module, module->index)];
	const struct pdb_entry *entry = needy->entry;
	needy->nameless_leaves += !entry->pdb && observed->sampled_leaf;
	uint64_t rva = observed->address - mapping->start;
	struct pdb_symbol symbol;
	if (!entry->pdb || rva > UINT32_MAX || !pdb_find(entry->pdb, (uint32_t)rva, &symbol))
		return NULL;
	return pdb_methods_add(&naming->methods, mapping, entry, &symbol);
}

// Several images may have held the address between its first sighting and its last.
static struct clrtrace_error *name_observed(struct naming *naming,
					    const struct observed_address *observed)
{
	const struct process *process = naming->methods.process;
	for (int64_t time_ns = observed->first_ns; time_ns <= observed->last_ns;) {
		struct span stable = SPAN_ALWAYS;
		uint32_t index =
			code_map_find(&process->mapped, observed->address, time_ns, &stable);
		if (index != ID_NONE &&
		    code_map_find(&process->code, observed->address, time_ns, &stable) == ID_NONE)
			TRY(name_in(naming, process->mappings.items[index], observed));
		TRY(interrupt_check());
		time_ns = stable.until_ns;
	}
	return NULL;
}

static int most_nameless_first(const void *first, const void *second)
{
	const struct needy *a = first, *b = second;
	ORDER_BY(b->nameless_leaves, a->nameless_leaves);
	return COMPARE(a->module->index, b->module->index);
}

// A ReadyToRun module needs its image, and has a finding that says so.
static bool lacks_pdb(const struct needy *needy, bool managed)
{
	const struct module *module = needy->module;
	return needy->nameless_leaves && !module->described &&
	       (module->area == AREA_MANAGED) == managed;
}

static struct clrtrace_error *emit_missing(struct naming *naming, bool managed)
{
	SCOPED(text_deinit) struct text message = {0};
	size_t count = 0;
	bool identified = false;
	vec_each(needy, &naming->modules) {
		if (!lacks_pdb(needy, managed))
			continue;
		identified |= needy->entry->identified;
		if (++count <= MODULES_LISTED)
			text_printf(&message, "%s %s", count > 1 ? "," : "", needy->module->name);
	}
	if (count > MODULES_LISTED)
		text_printf(&message, " and %zu more", count - MODULES_LISTED);
	TRY(text_check(&message));
	struct trace *trace = naming->methods.trace;
	uint32_t pid = naming->methods.process->pid;
	if (!count)
		return NULL;
	if (managed)
		return identified
			       ? trace_raise(trace, pid, FINDING(NGEN_PDB_MISSING, message.bytes))
			       : trace_raise(trace, pid, FINDING(NGEN_PDB_UNKNOWN, message.bytes));
	return identified ? trace_raise(trace, pid, FINDING(NATIVE_PDB_MISSING, message.bytes))
			  : trace_raise(trace, pid, FINDING(NATIVE_PDB_UNKNOWN, message.bytes));
}

static struct clrtrace_error *name_process(struct pdb_cache *cache, struct process *process)
{
	struct symbolizer *symbolizer = cache->symbolizer;
	SCOPED(naming_deinit)
	struct naming naming = {cache, .methods = {.trace = symbolizer->trace, .process = process}};
	vec_each(observed, &symbolizer->survey.by_process[process->index]) {
		if (observed->sampled)
			TRY(name_observed(&naming, observed));
	}
	// Every process of the machine is there, and few are of interest.
	if (!process->runtime.present)
		return NULL;
	vec_sort(&naming.modules, most_nameless_first);
	TRY(emit_missing(&naming, true));
	return emit_missing(&naming, false);
}

struct clrtrace_error *symbolize_pdb(struct symbolizer *symbolizer)
{
	AUTO(symbol_server_destroy) struct symbol_server *server = NULL;
	TRY(symbol_server_create(symbolizer, &server));
	if (!symbolizer->finder || !symbolizer->trace->format->windows)
		return NULL;
	SCOPED(pdb_cache_deinit) struct pdb_cache cache = {symbolizer, .server = server};
	vec_each(process, &symbolizer->trace->processes)
		TRY(name_process(&cache, *process));
	return NULL;
}
