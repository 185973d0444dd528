// Names what is still unresolved from the symbols that came with the trace: native code, stubs, the
// maps of precompiled images, and the names that perf script printed.
#include "base/hash.h"
#include "parsers/elf/symbol_table.h"
#include "symbolize/native/symbol_methods.h"
#include "symbolize/unresolved.h"

enum {
	// Addresses that perf gave one name are taken as one function, unless this far apart.
	WIDEST_GAP = 65536,
	FILES_TRIED = 64, // that held one address, one after another
	MODULES_LISTED = 3,
	// A file with all its symbols still has a few addresses outside them, in its PLT.
	FEWEST_ADDRESSES = 8,
};

// The symbols of a process, or of the kernel. A tag is an index into the owner's facts.
struct symbol_tables {
	const struct process *owner;
	symbol_table whole, partial;
};

struct remaining_symbolizer {
	struct symbol_methods methods;
	struct symbol_name name;
	struct symbol_tables own;
	const struct symbol_tables *kernel;
	// By symbol and load: its version's location, or LOCATION_UNKNOWN if it joined another.
	struct idmap added;
	const struct module *aot_module; // that holds a NativeAOT program, or NULL
	struct cursor aot_program;
};

static void symbol_tables_deinit(struct symbol_tables *tables)
{
	vec_free(&tables->whole);
	vec_free(&tables->partial);
}

static void remaining_symbolizer_deinit(struct remaining_symbolizer *state)
{
	symbol_methods_deinit(&state->methods);
	symbol_name_deinit(&state->name);
	symbol_tables_deinit(&state->own);
	idmap_deinit(&state->added);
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

static struct clrtrace_error *symbol_tables_init(struct symbol_tables *tables,
						 const struct process *owner)
{
	SCOPED(symbol_name_deinit) struct symbol_name name = {0};
	tables->owner = owner;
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
		symbol_table *table = fact->partial ? &tables->partial : &tables->whole;
		TRY(vec_push(table, (struct symbol){fact->start, size, fact->name, ~size, i}));
	}
	symbol_table_sort(&tables->whole);
	join_partial(&tables->partial);
	return symbol_name_check(&name);
}

static void find_nativeaot(struct remaining_symbolizer *state)
{
	const struct process *process = state->methods.process;
	vec_each(fact, &process->symbols) {
		struct cursor program = nativeaot_program(fact->name);
		const struct mapping *mapping =
			cursor_left(&program) ? process_mapping_at(process, fact->start, TIME_MAX)
					      : NULL;
		if (mapping) {
			state->aot_module = mapping->module;
			state->aot_program = program;
		}
	}
}

// Without its file, only the form of the name tells a NativeAOT method from the runtime's own code.
static void parse_native_name(struct remaining_symbolizer *state, const char *symbol,
			      const struct module *module)
{
	if (starts_with(symbol, "S_P_CoreLib_") ||
	    (module && module == state->aot_module && *symbol != '_' && strstr(symbol, "__")))
		symbol_name_from_nativeaot(&state->name, symbol, state->aot_program);
	else
		symbol_name_from_native(&state->name, symbol);
}

// A file's symbol that has a time names only the file that was mapped there at that time.
static bool is_of_a_file(const struct symbol_fact *fact)
{
	return fact->evidence == EVIDENCE_SYMBOLS && fact->time_ns != TIME_UNKNOWN &&
	       fact->pid != PID_KERNEL;
}

static const struct symbol *find(const struct symbol_tables *tables, const symbol_table *table,
				 const struct unresolved_span *span)
{
	uint64_t address = span->observed->address;
	const struct symbol *symbol = symbol_table_find(table, address);
	for (unsigned tried = 0; symbol && tried < FILES_TRIED; tried++) {
		const struct symbol_fact *fact = &tables->owner->symbols.items[symbol->tag];
		const struct mapping *home =
			process_mapping_at(tables->owner, address, fact->time_ns);
		if (!is_of_a_file(fact) || home == span->mapping ||
		    (home && span->mapping && home->module == span->mapping->module))
			return symbol;
		symbol = symbol_table_next(table, address, symbol);
	}
	return NULL;
}

static struct clrtrace_error *name_address(void *context, const struct unresolved_span *span)
{
	struct remaining_symbolizer *state = context;
	uint64_t address = span->observed->address;
	const struct symbol_tables *tables =
		is_kernel_address(address) ? state->kernel : &state->own;
	const struct symbol *symbol = find(tables, &tables->whole, span);
	symbol = symbol ? symbol : find(tables, &tables->partial, span);
	if (!symbol)
		return NULL;
	const struct symbol_fact *fact = &tables->owner->symbols.items[symbol->tag];
	int64_t since_ns =
		is_of_a_file(fact) ? file_loaded_ns(state->methods.process, span) : TIME_DAWN;
	const uint64_t parts[] = {(uintptr_t)symbol, (uint64_t)since_ns};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	uint32_t location = idmap_get(&state->added, key);
	struct trace *trace = state->methods.trace;
	if (location != ID_NONE) {
		if (location != LOCATION_UNKNOWN)
			version_extend_life(trace->locations.items[location].version, span->live);
		return NULL;
	}
	const struct module *module = span->mapping ? span->mapping->module : NULL;
	if (!symbol_name_from_runtime(&state->name, symbol->name, managed_home(span->mapping)))
		parse_native_name(state, symbol->name, module);
	// What an image itself leaves unnamed is no method, whatever a map of some build says.
	if (module && module->image.file && !fact->partial && state->name.tier == TIER_READY_TO_RUN)
		return NULL;

	struct version draft = version_draft(state->name.tier, fact->evidence);
	draft.address = symbol->start;
	draft.size = (uint32_t)MIN(symbol->size, UINT32_MAX);
	draft.made_up = fact->partial || (span->mapping && span->mapping->made_up);
	if (is_of_a_file(fact))
		draft.live = span->live;
	location = (location_id)trace->locations.count;
	if (draft.tier == TIER_NATIVE || draft.tier == TIER_NATIVE_AOT || draft.tier == TIER_STUB)
		TRY(symbol_methods_add_single(&state->methods, &state->name, module, since_ns,
					      &draft));
	else
		TRY(symbol_methods_add_body(&state->methods, &state->name,
					    managed_home(span->mapping), &draft));
	return idmap_put(&state->added, key,
			 location < trace->locations.count ? location : LOCATION_UNKNOWN);
}

static struct clrtrace_error *name_process(struct symbolizer *symbolizer,
					   const struct process *process,
					   const struct symbol_tables *kernel)
{
	if (!process->symbols.count && !kernel->owner->symbols.count)
		return NULL;
	SCOPED(remaining_symbolizer_deinit)
	struct remaining_symbolizer state = {
		.methods = {.trace = symbolizer->trace, .process = process}, .kernel = kernel};
	TRY(symbol_tables_init(&state.own, process));
	find_nativeaot(&state);
	return visit_unresolved(symbolizer, process, SPANS_VISITED, name_address, &state);
}

static struct clrtrace_error *count_leaf(void *tally, const struct unresolved_span *span)
{
	const struct module *module = span->mapping ? span->mapping->module : NULL;
	bool elf = module && module->path && module->path[0] == '/' && module->area != AREA_MANAGED;
	return elf && span->observed->sampled_leaf ? module_tally_add(tally, module) : NULL;
}

// Raises a finding if samples of a .NET process lie in ELF files that no symbol table has named.
static struct clrtrace_error *raise_missing(struct symbolizer *symbolizer,
					    const struct process *process)
{
	if (!process->runtime.present || !process->mappings.count || !symbolizer->finder)
		return NULL;
	SCOPED(module_tally_deinit) struct module_tally tally = {0};
	SCOPED(text_deinit) struct text names = {0};
	TRY(process_refresh(process));
	TRY(visit_unresolved(symbolizer, process, SPANS_VISITED, count_leaf, &tally));
	text_add_modules(&names, &tally, FEWEST_ADDRESSES, MODULES_LISTED);
	TRY(text_check(&names));
	if (!names.size)
		return NULL;
	return trace_raise(symbolizer->trace, process->pid, FINDING(SYMBOLS_MISSING, names.bytes));
}

struct clrtrace_error *symbolize_remaining(struct symbolizer *symbolizer)
{
	SCOPED(symbol_tables_deinit) struct symbol_tables kernel = {0};
	TRY(symbol_tables_init(&kernel, &symbolizer->trace->kernel));
	vec_each(process, &symbolizer->trace->processes) {
		TRY(name_process(symbolizer, *process, &kernel));
		TRY(raise_missing(symbolizer, *process));
	}
	return NULL;
}
