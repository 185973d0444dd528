#include "symbolize/native/pdb_methods.h"

#include "base/hash.h"
#include "parsers/pdb/managed_name.h"
#include "parsers/pdb/undecorate.h"
#include "symbolize/native/symbol_methods.h"

void pdb_methods_deinit(struct pdb_methods *methods)
{
	idmap_deinit(&methods->added);
	idmap_deinit(&methods->by_symbol);
	idmap_deinit(&methods->by_token);
	vec_free(&methods->earlier);
	text_deinit(&methods->name);
}

// The type's name tells its instantiations apart, which share a token.
static uint64_t token_key(const struct module *module, uint32_t token, const char *type)
{
	return hash_bytes_wide(type, strlen(type), idmap_pair(module->index, token)).low;
}

// Brings the index up to the process's last method.
static struct clrtrace_error *index_tokens(struct pdb_methods *methods)
{
	for (uint32_t i = (uint32_t)methods->earlier.count; i < methods->process->methods.count;
	     i++) {
		const struct method *method = methods->process->methods.items[i];
		TRY(vec_push(&methods->earlier, ID_NONE));
		if (!method->method_id || !method->module || !method->name.type)
			continue;
		uint64_t key = token_key(method->module, method->token, method->name.type);
		methods->earlier.items[i] = idmap_get(&methods->by_token, key);
		TRY(idmap_put(&methods->by_token, key, i));
	}
	return NULL;
}

static struct clrtrace_error *add_method(struct pdb_methods *methods, const struct method *draft,
					 uint32_t *position)
{
	struct method *method;
	*position = (uint32_t)methods->process->methods.count;
	return process_add_method(methods->trace, methods->process, draft, &method);
}

// Marks the methods from `position` back that lack their first body. Returns whether there is one.
static bool mark_unpaired(const struct pdb_methods *methods, uint32_t position)
{
	bool any = false;
	for (; position != ID_NONE; position = methods->earlier.items[position]) {
		struct method *method = methods->process->methods.items[position];
		if (method->unpaired)
			return true; // and so are those before it
		if (!method_has_first_body(method))
			any = method->unpaired = true;
	}
	return any;
}

// Precompiled code is the first version of a method that the JIT compiled again.
static struct clrtrace_error *find_managed(struct pdb_methods *methods, struct module *module,
					   const char *symbol, uint32_t *position)
{
	AUTO(free) char *room = malloc(strlen(symbol) + 2);
	TRY_ALLOC(room);
	struct managed_name name = managed_name_split(symbol, room);
	TRY(index_tokens(methods));
	*position = name.token && name.type ? idmap_get(&methods->by_token,
							token_key(module, name.token, name.type))
					    : ID_NONE;
	// Events do not give a method's own type arguments.
	if (*position != ID_NONE && methods->earlier.items[*position] == ID_NONE &&
	    !name.type_arguments)
		return NULL;
	return add_method(methods,
			  &(struct method){.name = {name.type, name.method, name.signature},
					   .type_arguments = name.type_arguments,
					   .module = module,
					   .token = name.token,
					   .unpaired = mark_unpaired(methods, *position)},
			  position);
}

static struct clrtrace_error *add_native(struct pdb_methods *methods, struct module *module,
					 const char *symbol, bool x86, uint32_t *position)
{
	text_cut(&methods->name, 0);
	undecorate(symbol, x86, &methods->name);
	TRY(text_check(&methods->name));
	return add_method(
		methods,
		&(struct method){.name.method = text_string(&methods->name), .module = module},
		position);
}

static enum tier tier_of(const struct module *module, const struct pdb_entry *entry)
{
	if (!entry->precompiled)
		return TIER_NATIVE;
	bool ngen = ends_with_nocase(module->path, ".ni.dll") ||
		    ends_with_nocase(module->path, ".ni.exe");
	return ngen && !module->ready_to_run ? TIER_NGEN : TIER_READY_TO_RUN;
}

static struct version draft_version(const struct mapping *mapping, const struct pdb_entry *entry,
				    const struct pdb_symbol *symbol)
{
	struct version draft = version_draft(tier_of(mapping->module, entry), EVIDENCE_SYMBOLS);
	draft.address = mapping->start + symbol->hot.rva;
	draft.size = symbol->hot.size;
	draft.cold_address = symbol->cold.size ? mapping->start + symbol->cold.rva : 0;
	draft.cold_size = symbol->cold.size;
	draft.live = mapping->live;
	return draft;
}

// The runtime may have told of the very body, without its size.
static bool completes(struct process *process, struct method *method, const struct version *draft)
{
	method_each_version(version, method) {
		if (version->address != draft->address || version->size)
			continue;
		version->size = draft->size;
		version->cold_address = draft->cold_address;
		version->cold_size = draft->cold_size;
		return process->code_changed = true;
	}
	return false;
}

struct clrtrace_error *pdb_methods_add(struct pdb_methods *methods, const struct mapping *mapping,
				       const struct pdb_entry *entry,
				       const struct pdb_symbol *symbol)
{
	uint64_t piece = idmap_pair(mapping->location, symbol->hot.rva);
	if (idmap_get(&methods->added, piece) != ID_NONE)
		return NULL;
	TRY(idmap_put(&methods->added, piece, 0));

	struct module *module = mapping->module;
	uint64_t key = idmap_pair(module->index, symbol->id);
	uint32_t position = idmap_get(&methods->by_symbol, key);
	if (position == ID_NONE) {
		TRY(entry->precompiled ? find_managed(methods, module, symbol->name, &position)
				       : add_native(methods, module, symbol->name,
						    pdb_is_x86(entry->pdb), &position));
		TRY(idmap_put(&methods->by_symbol, key, position));
	}
	struct method *method = methods->process->methods.items[position];
	struct version draft = draft_version(mapping, entry, symbol);
	if (method->method_id && completes(methods->process, method, &draft))
		return NULL;
	return method_add_version(methods->trace, methods->process, method, &draft, NULL);
}
