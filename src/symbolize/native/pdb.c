// Names the sampled addresses in Windows images from the public symbols of their PDBs.
#include "base/hash.h"
#include "parsers/pdb/managed_name.h"
#include "parsers/pdb/undecorate.h"
#include "symbolize/native/pdb_cache.h"
#include "symbolize/native/symbol_methods.h"
#include "symbolize/unresolved.h"

#include <limits.h>

enum {
	MODULES_LISTED = 5
};

// The modules that have samples and no PDB.
struct missing_pdbs {
	struct module_tally modules;
	bool identified; // the PDB of one of them is known
};

struct pdb_symbolizer {
	struct trace *trace;
	const struct process *process;
	struct pdb_cache *cache;
	// Sorted addresses come in runs of one module.
	const struct module *module;
	struct pdb_entry entry;

	struct method_index by_token; // the methods that events reported
	struct idmap by_symbol;	      // by module and symbol, to the location of a version
	struct idmap added;	      // by mapping and address
	struct missing_pdbs ngen, native;
};

static void pdb_symbolizer_deinit(struct pdb_symbolizer *state)
{
	method_index_deinit(&state->by_token);
	idmap_deinit(&state->by_symbol);
	idmap_deinit(&state->added);
	module_tally_deinit(&state->ngen.modules);
	module_tally_deinit(&state->native.modules);
}

// The type's name tells its instantiations apart, which share a token.
static uint64_t token_key(const struct module *module, uint32_t token, const char *type)
{
	return hash_bytes_wide(type, strlen(type), idmap_pair(module->index, token)).low;
}

// Precompiled code is the first version of a method that the JIT compiled again. `context` says
// whether the token leaves no choice.
static enum ownership test_owner(const void *context, const struct method *method)
{
	if (*(const bool *)context)
		return OWNER_IF_ALONE;
	return method->unpaired || !method_has_first_body(method) ? OWNER_POSSIBLE
								  : OWNER_IMPOSSIBLE;
}

static struct clrtrace_error *join_managed(struct pdb_symbolizer *state, const char *symbol,
					   const struct method **method)
{
	AUTO(free) char *room = malloc(strlen(symbol) + 2);
	TRY_ALLOC(room);
	struct managed_name name = managed_name_split(symbol, room);
	const struct method_index *index = &state->by_token;
	uint32_t first = name.token && name.type
				 ? idmap_get(&index->first_by_key,
					     token_key(state->module, name.token, name.type))
				 : ID_NONE;
	// .NET Framework's events do not give a method's own type arguments.
	bool unique = first != ID_NONE && index->namesakes.items[first].next == ID_NONE &&
		      !name.type_arguments;
	struct join_query query = {index, first, UINT32_MAX, test_owner, &unique};
	struct method draft = {.name = {name.type, name.method, name.signature},
			       .type_arguments = name.type_arguments,
			       .module = state->module,
			       .token = name.token};
	return join_by_name(state->trace, state->process, &query, &draft, method);
}

static struct clrtrace_error *add_native(struct pdb_symbolizer *state, const char *symbol,
					 const struct method **method)
{
	SCOPED(text_deinit) struct text name = {0};
	undecorate(symbol, pdb_is_x86(state->entry.pdb), &name);
	TRY(text_check(&name));
	struct method draft = {.name.method = text_string(&name), .module = state->module};
	return process_add_method(state->trace, state->process, &draft, method);
}

static enum tier tier_of(const struct module *module, const struct pdb_entry *entry)
{
	if (!entry->precompiled)
		return TIER_NATIVE;
	return is_ngen_path(module->path) && !module->ready_to_run ? TIER_NGEN : TIER_READY_TO_RUN;
}

// An event may have reported the very body, without its size.
static const struct version *find_sizeless(const struct method *method, uint64_t address)
{
	method_each_version(version, method) {
		if (version->address == address && !version->size)
			return version;
	}
	return NULL;
}

static struct clrtrace_error *add_symbol(struct pdb_symbolizer *state,
					 const struct mapping *mapping,
					 const struct pdb_symbol *symbol)
{
	uint64_t piece = idmap_pair(mapping->location, symbol->hot.rva);
	if (idmap_get(&state->added, piece) != ID_NONE)
		return NULL;
	TRY(idmap_put(&state->added, piece, 0));

	uint64_t key = idmap_pair(state->module->index, symbol->id);
	location_id known = idmap_get(&state->by_symbol, key);
	const struct method *method;
	if (known != ID_NONE)
		method = state->trace->locations.items[known].version->method;
	else
		TRY((state->entry.precompiled ? join_managed : add_native)(state, symbol->name,
									   &method));

	struct version draft =
		version_draft(tier_of(state->module, &state->entry), EVIDENCE_SYMBOLS);
	draft.address = mapping->start + symbol->hot.rva;
	draft.size = symbol->hot.size;
	draft.cold_address = symbol->cold.size ? mapping->start + symbol->cold.rva : 0;
	draft.cold_size = symbol->cold.size;
	draft.live = mapping->live;
	const struct version *version =
		method->method_id ? find_sizeless(method, draft.address) : NULL;
	if (version)
		version_set_extent(state->process, version, &draft);
	else
		TRY(method_add_version(state->trace, state->process, method, &draft, &version));
	return idmap_put(&state->by_symbol, key, version->location);
}

static struct clrtrace_error *name_address(void *context, const struct unresolved_span *span)
{
	struct pdb_symbolizer *state = context;
	const struct mapping *mapping = span->mapping;
	const struct module *module = mapping ? mapping->module : NULL;
	// What a ReadyToRun image itself leaves unnamed is no method.
	if (!module || !mapping->whole_image || !module->path || module->image.file)
		return NULL;
	if (module != state->module)
		TRY(pdb_cache_find(state->cache, state->process, module, &state->entry));
	state->module = module;
	if (!state->entry.pdb) {
		// A ReadyToRun module needs its image, and has a finding that says so.
		if (!span->observed->sampled_leaf || module->described)
			return NULL;
		struct missing_pdbs *missing =
			module->area == AREA_MANAGED ? &state->ngen : &state->native;
		missing->identified |= state->entry.identified;
		return module_tally_add(&missing->modules, module);
	}
	uint64_t rva = span->observed->address - mapping->start;
	struct pdb_symbol symbol;
	if (rva > UINT32_MAX || !pdb_find(state->entry.pdb, (uint32_t)rva, &symbol))
		return NULL;
	return add_symbol(state, mapping, &symbol);
}

static struct clrtrace_error *raise_missing(struct pdb_symbolizer *state, bool managed)
{
	struct missing_pdbs *missing = managed ? &state->ngen : &state->native;
	SCOPED(text_deinit) struct text names = {0};
	text_add_modules(&names, &missing->modules, 1, MODULES_LISTED);
	TRY(text_check(&names));
	if (!names.size)
		return NULL;
	struct trace *trace = state->trace;
	uint32_t pid = state->process->pid;
	if (managed)
		return missing->identified
			       ? trace_raise(trace, pid, FINDING(NGEN_PDB_MISSING, names.bytes))
			       : trace_raise(trace, pid, FINDING(NGEN_PDB_UNKNOWN, names.bytes));
	return missing->identified
		       ? trace_raise(trace, pid, FINDING(NATIVE_PDB_MISSING, names.bytes))
		       : trace_raise(trace, pid, FINDING(NATIVE_PDB_UNKNOWN, names.bytes));
}

static struct clrtrace_error *name_process(struct pdb_cache *cache, const struct process *process)
{
	SCOPED(pdb_symbolizer_deinit)
	struct pdb_symbolizer state = {cache->symbolizer->trace, process, .cache = cache};
	vec_each(item, &process->methods) {
		const struct method *method = *item;
		if (method->method_id && method->module && method->name.type)
			TRY(method_index_add(
				&state.by_token,
				token_key(method->module, method->token, method->name.type),
				method));
	}
	TRY(visit_unresolved(cache->symbolizer, process, UINT_MAX, name_address, &state));
	// Every process of the machine is there, and few are of interest.
	if (!process->runtime.present)
		return NULL;
	TRY(raise_missing(&state, true));
	return raise_missing(&state, false);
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
