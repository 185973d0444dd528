// Names what is still unnamed from the symbols that came with the trace: native code, stubs, the
// maps of precompiled images, and the names that perf script printed.
#include "base/hash.h"
#include "parsers/elf/symbol_table.h"
#include "symbolize/native/missing_symbols.h"
#include "symbolize/native/symbol_facts.h"
#include "symbolize/unresolved.h"

enum {
	// Addresses that perf gave one name are taken as one function, unless this far apart.
	WIDEST_GAP = 65536,
	FILES_TRIED = 64, // that held one address in turn
};

// The symbols of a process, or of the kernel. A tag is an index into the owner's facts.
struct shelved {
	const struct process *owner;
	symbol_table whole, partial;
};

struct naming {
	struct symbol_methods methods;
	struct symbol_name name;
	struct shelved own;
	const struct shelved *kernel;
	// By symbol and load: its version's place, or LOCATION_UNKNOWN if it joined another.
	struct idmap added;
	const struct module *aot_module; // that holds a NativeAOT program, or NULL
	struct cursor aot_program;
};

static void shelved_deinit(struct shelved *shelved)
{
	vec_free(&shelved->whole);
	vec_free(&shelved->partial);
}

static void naming_deinit(struct naming *naming)
{
	symbol_methods_deinit(&naming->methods);
	symbol_name_deinit(&naming->name);
	shelved_deinit(&naming->own);
	idmap_deinit(&naming->added);
}

// Joins neighbours of one name, and drops an address that has had two.
static void join_partial(symbol_table *table)
{
	symbol_table_sort(table);
	size_t kept = 0;
	for (size_t i = 0, next; i < table->count; i = next) {
		struct symbol symbol = table->items[i];
		for (next = i + 1; next < table->count && table->items[next].start == symbol.start;
		     next++)
			symbol.size = table->items[next].name == symbol.name ? symbol.size : 0;
		struct symbol *last = kept ? &table->items[kept - 1] : NULL;
		if (last && last->size && symbol.size && last->name == symbol.name &&
		    symbol.start - last->start < last->size + WIDEST_GAP)
			last->size = MAX(last->size, symbol.start - last->start + symbol.size);
		else
			table->items[kept++] = symbol;
	}
	table->count = kept;
}

static struct clrtrace_error *shelve(struct shelved *shelved, const struct process *owner)
{
	SCOPED(symbol_name_deinit) struct symbol_name name = {0};
	shelved->owner = owner;
	// Where perf read the perf map that we have, it adds only its guesses at reused addresses.
	bool has_map = false;
	vec_each(fact, &owner->symbols)
		has_map |= fact->evidence == EVIDENCE_PERF_MAP && !fact->partial;
	for (uint32_t i = 0; i < owner->symbols.count; i++) {
		const struct symbol_fact *fact = &owner->symbols.items[i];
		if (!fact->size ||
		    (has_map && fact->partial && fact->evidence == EVIDENCE_PERF_MAP) ||
		    symbol_is_loaded_body(owner, fact, &name))
			continue;
		// Of two that start together the shorter wins, as a stub does over its block.
		uint32_t size = (uint32_t)MIN(fact->size, UINT32_MAX);
		symbol_table *table = fact->partial ? &shelved->partial : &shelved->whole;
		TRY(vec_push(table, (struct symbol){fact->start, size, fact->name, ~size, i}));
	}
	symbol_table_sort(&shelved->whole);
	join_partial(&shelved->partial);
	return symbol_name_check(&name);
}

static void find_nativeaot(struct naming *naming)
{
	const struct process *process = naming->methods.process;
	vec_each(fact, &process->symbols) {
		struct cursor program = nativeaot_program(fact->name);
		const struct mapping *mapping =
			cursor_left(&program) ? process_mapping_at(process, fact->start, TIME_MAX)
					      : NULL;
		if (mapping) {
			naming->aot_module = mapping->module;
			naming->aot_program = program;
		}
	}
}

// Without its file, only the form of the name tells a NativeAOT method from the runtime's own code.
static void spell_native(struct naming *naming, const char *symbol, const struct module *module)
{
	if (starts_with(symbol, "S_P_CoreLib_") ||
	    (module && module == naming->aot_module && *symbol != '_' && strstr(symbol, "__")))
		symbol_name_from_nativeaot(&naming->name, symbol, naming->aot_program);
	else
		symbol_name_from_native(&naming->name, symbol);
}

// A file's symbol that has a time names only the file that was mapped there at that time.
static bool is_of_a_file(const struct symbol_fact *fact)
{
	return fact->evidence == EVIDENCE_SYMBOLS && fact->time_ns != TIME_UNKNOWN &&
	       fact->pid != PID_KERNEL;
}

static const struct symbol *find(const struct shelved *shelved, const symbol_table *table,
				 const struct unnamed *unnamed)
{
	uint64_t address = unnamed->observed->address;
	const struct symbol *symbol = symbol_table_find(table, address);
	for (unsigned tried = 0; symbol && tried < FILES_TRIED; tried++) {
		const struct symbol_fact *fact = &shelved->owner->symbols.items[symbol->tag];
		const struct mapping *home =
			process_mapping_at(shelved->owner, address, fact->time_ns);
		if (!is_of_a_file(fact) || home == unnamed->mapping ||
		    (home && unnamed->mapping && home->module == unnamed->mapping->module))
			return symbol;
		symbol = symbol_table_next(table, address, symbol);
	}
	return NULL;
}

static struct clrtrace_error *name_address(void *context, const struct unnamed *unnamed)
{
	struct naming *naming = context;
	uint64_t address = unnamed->observed->address;
	const struct shelved *shelved = is_kernel_address(address) ? naming->kernel : &naming->own;
	const struct symbol *symbol = find(shelved, &shelved->whole, unnamed);
	symbol = symbol ? symbol : find(shelved, &shelved->partial, unnamed);
	if (!symbol)
		return NULL;
	const struct symbol_fact *fact = &shelved->owner->symbols.items[symbol->tag];
	int64_t since_ns =
		is_of_a_file(fact) ? unnamed_since(naming->methods.process, unnamed) : TIME_DAWN;
	const uint64_t parts[] = {(uintptr_t)symbol, (uint64_t)since_ns};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	uint32_t location = idmap_get(&naming->added, key);
	struct trace *trace = naming->methods.trace;
	if (location != ID_NONE) {
		if (location != LOCATION_UNKNOWN)
			version_live_also(trace, location, unnamed->live);
		return NULL;
	}
	struct module *module = unnamed->mapping ? unnamed->mapping->module : NULL;
	if (!symbol_name_from_runtime(&naming->name, symbol->name, managed_home(unnamed->mapping)))
		spell_native(naming, symbol->name, module);
	// What an image itself leaves unnamed is no method, whatever a map of some build says.
	if (module && module->image.file && !fact->partial &&
	    naming->name.tier == TIER_READY_TO_RUN)
		return NULL;

	struct version draft = version_draft(naming->name.tier, fact->evidence);
	draft.address = symbol->start;
	draft.size = (uint32_t)MIN(symbol->size, UINT32_MAX);
	draft.made_up = fact->partial || (unnamed->mapping && unnamed->mapping->made_up);
	if (is_of_a_file(fact))
		draft.live = unnamed->live;
	location = (location_id)trace->locations.count;
	if (draft.tier == TIER_NATIVE || draft.tier == TIER_NATIVE_AOT || draft.tier == TIER_STUB)
		TRY(symbol_methods_add_single(&naming->methods, &naming->name, module, since_ns,
					      &draft));
	else
		TRY(symbol_methods_add_body(&naming->methods, &naming->name,
					    managed_home(unnamed->mapping), &draft));
	return idmap_put(&naming->added, key,
			 location < trace->locations.count ? location : LOCATION_UNKNOWN);
}

static struct clrtrace_error *name_process(struct symbolizer *symbolizer, struct process *process,
					   const struct shelved *kernel)
{
	if (!process->symbols.count && !kernel->owner->symbols.count)
		return NULL;
	SCOPED(naming_deinit)
	struct naming naming = {.methods = {.trace = symbolizer->trace, .process = process},
				.kernel = kernel};
	TRY(shelve(&naming.own, process));
	find_nativeaot(&naming);
	return each_unnamed(symbolizer, process, name_address, &naming);
}

struct clrtrace_error *symbolize_remaining(struct symbolizer *symbolizer)
{
	SCOPED(shelved_deinit) struct shelved kernel = {0};
	TRY(shelve(&kernel, &symbolizer->trace->kernel));
	vec_each(process, &symbolizer->trace->processes) {
		TRY(name_process(symbolizer, *process, &kernel));
		TRY(emit_missing_symbols(symbolizer, *process));
	}
	return NULL;
}
