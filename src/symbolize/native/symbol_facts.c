// Adds the bodies that jitdumps and perf maps list, unless the runtime's events have them already.
#include "base/hash.h"
#include "parsers/elf/symbol_table.h"
#include "symbolize/native/symbol_methods.h"
#include "symbolize/symbolize.h"

struct body_merge {
	struct symbol_methods methods;
	struct symbol_name name;
	struct idmap by_start, by_body; // to locations; the latter also by the method's name
	bool *recurs;			// by symbol
	size_t recurring;
};

static void body_merge_deinit(struct body_merge *merge)
{
	symbol_methods_deinit(&merge->methods);
	symbol_name_deinit(&merge->name);
	idmap_deinit(&merge->by_start);
	idmap_deinit(&merge->by_body);
	free(merge->recurs);
}

static const struct module *home_of(const struct process *process, const struct symbol_fact *symbol)
{
	int64_t time_ns = symbol->time_ns == TIME_UNKNOWN ? TIME_MAX : symbol->time_ns;
	return managed_home(process_mapping_at(process, symbol->start, time_ns));
}

bool symbol_is_loaded_body(const struct process *process, const struct symbol_fact *symbol,
			   struct symbol_name *name)
{
	if (symbol->partial || !symbol->size || symbol->size > UINT32_MAX ||
	    !symbol_name_from_runtime(name, symbol->name, false) || name->tier == TIER_STUB)
		return false;
	if (name->tier == TIER_JIT && home_of(process, symbol))
		name->tier = TIER_READY_TO_RUN;
	return symbol->evidence != EVIDENCE_SYMBOLS || !tier_is_precompiled(name->tier);
}

static uint64_t body_key(uint64_t start, const char *pooled_method)
{
	const uint64_t parts[] = {start, pooled_method ? pool_id(pooled_method) : ID_NONE};
	return hash_bytes(parts, sizeof(parts));
}

static struct clrtrace_error *index_version(struct body_merge *merge, const struct version *version)
{
	if (!version->address)
		return NULL;
	if (tier_is_precompiled(version->tier) || !version->method->name.method)
		TRY(idmap_put(&merge->by_start, version->address, version->location));
	return idmap_put(&merge->by_body, body_key(version->address, version->method->name.method),
			 version->location);
}

// The version that the symbol lists again, or NULL.
static const struct version *find_known(const struct body_merge *merge,
					const struct symbol_fact *symbol,
					const struct method_name *pooled)
{
	uint32_t location = idmap_get(&merge->by_body, body_key(symbol->start, pooled->method));
	if (location == ID_NONE)
		location = idmap_get(&merge->by_start, symbol->start);
	if (location == ID_NONE)
		return NULL;
	const struct version *version = merge->methods.trace->locations.items[location].version;
	// A jitdump lists a body once, so its second entry is a new occupant of the address.
	bool claimed = symbol->time_ns != TIME_UNKNOWN && version->load_ns != TIME_UNKNOWN &&
		       version->evidence != EVIDENCE_EVENT && !tier_is_precompiled(version->tier);
	bool other =
		!version->method->name.method && version->size && version->size != symbol->size;
	return claimed || other ? NULL : version;
}

static struct clrtrace_error *merge_symbol(struct body_merge *merge,
					   const struct symbol_fact *symbol, bool recurs)
{
	struct trace *trace = merge->methods.trace;
	const struct process *process = merge->methods.process;
	struct method named = {0};
	TRY(symbol_name_pool(trace, &merge->name, &named.name));
	struct version draft = version_draft(merge->name.tier, symbol->evidence);
	draft.address = symbol->start;
	draft.size = (uint32_t)symbol->size;
	draft.load_ns = symbol->time_ns;
	const struct version *known = find_known(merge, symbol, &named.name);
	if (known) {
		version_complete(process, known, &draft);
		if (known->method->name.method)
			return NULL;
		TRY(method_complete(trace, known->method, &named));
		return index_version(merge, known);
	}
	if (!tier_is_precompiled(draft.tier))
		draft.live.from_ns = symbol->time_ns;
	else if (process_version_at(trace, process, symbol->start, TIME_MAX))
		return NULL;
	if (recurs)
		draft.live = (struct span){0, 0};
	merge->recurring += recurs;
	size_t locations = trace->locations.count;
	TRY(symbol_methods_add_body(&merge->methods, &merge->name, home_of(process, symbol),
				    &draft));
	return locations == trace->locations.count
		       ? NULL
		       : index_version(merge, trace->locations.items[locations].version);
}

// Marks the symbols without times that share an address with another.
static struct clrtrace_error *find_recurring(struct body_merge *merge)
{
	const struct process *process = merge->methods.process;
	TRY_ALLOC(merge->recurs = new_array(process->symbols.count, sizeof(bool)));
	AUTO_VEC symbol_table timeless = {0};
	for (uint32_t i = 0; i < process->symbols.count; i++) {
		const struct symbol_fact *fact = &process->symbols.items[i];
		if (fact->time_ns == TIME_UNKNOWN &&
		    symbol_is_loaded_body(process, fact, &merge->name))
			TRY(vec_push(&timeless, (struct symbol){fact->start, fact->size, fact->name,
								.tag = i}));
	}
	symbol_table_sort(&timeless);
	const struct symbol *furthest = NULL;
	vec_each(symbol, &timeless) {
		if (furthest && symbol->start - furthest->start < furthest->size) {
			bool same =
				symbol->start == furthest->start && symbol->name == furthest->name;
			merge->recurs[furthest->tag] |= !same;
			merge->recurs[symbol->tag] = merge->recurs[furthest->tag];
		}
		if (!furthest || add_saturating(symbol->start, symbol->size) >
					 add_saturating(furthest->start, furthest->size))
			furthest = symbol;
	}
	return NULL;
}

// Instrumented and replaced code is never a method's first. A perf map omits precompiled code,
// from which alone the runtime makes Tier1Instrumented code.
static struct clrtrace_error *mark_unseen_starts(struct body_merge *merge, size_t first_method)
{
	const struct process *process = merge->methods.process;
	for (size_t i = first_method; i < process->methods.count; i++) {
		const struct method *method = process->methods.items[i];
		bool precompiled = method->versions->tier == TIER_1_INSTRUMENTED;
		struct version unseen = version_draft(precompiled ? TIER_READY_TO_RUN : TIER_UNSEEN,
						      EVIDENCE_IMPLIED);
		if (!method_has_first_body(method) && method->versions->tier != TIER_1)
			TRY(method_add_version(merge->methods.trace, process, method, &unseen,
					       NULL));
	}
	return NULL;
}

static struct clrtrace_error *merge_process(struct trace *trace, const struct process *process)
{
	SCOPED(body_merge_deinit)
	struct body_merge merge = {.methods = {.trace = trace, .process = process}};
	size_t first_method = process->methods.count;
	vec_each(method, &process->methods) {
		method_each_version(version, *method)
			TRY(index_version(&merge, version));
	}
	TRY(find_recurring(&merge));
	// The jitdump goes first: it has times, and precompiled code.
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < process->symbols.count; i++) {
			const struct symbol_fact *symbol = &process->symbols.items[i];
			if ((symbol->evidence == EVIDENCE_JITDUMP) == !pass &&
			    symbol_is_loaded_body(process, symbol, &merge.name))
				TRY(merge_symbol(&merge, symbol, merge.recurs[i]));
			TRY(interrupt_check());
		}
	}
	TRY(symbol_name_check(&merge.name));
	TRY(mark_unseen_starts(&merge, first_method));
	return merge.recurring
		       ? trace_raise(trace, process->pid, FINDING(ADDRESS_REUSED, merge.recurring))
		       : NULL;
}

struct clrtrace_error *symbolize_from_symbol_facts(struct symbolizer *symbolizer)
{
	vec_each(process, &symbolizer->trace->processes) {
		if ((*process)->symbols.count)
			TRY(merge_process(symbolizer->trace, *process));
	}
	return NULL;
}
