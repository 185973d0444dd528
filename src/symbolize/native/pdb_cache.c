#include "symbolize/native/pdb_cache.h"

#include "base/hash.h"
#include "parsers/pe/pe.h"

#include <strings.h>

struct native_pdb_search {
	struct trace *trace;
	const struct module *module;
	struct pdb_identity wanted;
	struct pdb *found;
	struct clrtrace_error *mismatch; // of the first candidate
};

static void search_deinit(struct native_pdb_search *search)
{
	pdb_close(search->found);
	clrtrace_error_free(search->mismatch);
}

void pdb_cache_deinit(struct pdb_cache *cache)
{
	vec_each(entry, &cache->entries)
		pdb_close(entry->pdb);
	vec_free(&cache->entries);
	idmap_deinit(&cache->by_identity);
}

static struct clrtrace_error *try_pdb(void *context, struct file **file)
{
	struct native_pdb_search *search = context;
	struct clrtrace_error *error = pdb_open(*file, &search->wanted.guid, search->wanted.age,
						search->module->identity.pe_size, &search->found);
	if (search->found) {
		file_close(TAKE(*file));
		return NULL;
	}
	if (!error)
		error = error_new(CLRTRACE_ERROR_INPUT, "%s: it is of another build",
				  (*file)->name);
	if (error_is_fatal(error))
		return error;
	error_keep(&search->mismatch, error);
	return NULL;
}

static struct clrtrace_error *try_image(void *context, struct file **file)
{
	struct native_pdb_search *search = context;
	const struct file_identity *identity = &search->module->identity;
	AUTO(pe_close) struct pe *pe = NULL;
	TRY(pe_open(*file, &pe));
	if (pe->timestamp != identity->pe_timestamp || pe->image_size != identity->pe_size)
		return NULL;
	vec_each(pdb, &pe->pdbs) {
		if (pdb->portable || guid_known(&search->wanted.guid))
			continue;
		search->wanted = (struct pdb_identity){pdb->guid, pdb->age, pdb->path};
		TRY(trace_intern(search->trace, &search->wanted.path));
	}
	pe_close(TAKE(pe));
	file_close(TAKE(*file));
	return NULL;
}

// Only a merged trace names PDBs. In another, the image does, if that very build can be had.
static struct clrtrace_error *ask_image(struct pdb_cache *cache, const struct process *process,
					struct native_pdb_search *search)
{
	const struct module *module = search->module;
	if (!module->identity.pe_timestamp)
		return NULL;
	TRY(finder_search(cache->symbolizer->finder, process, module->path, try_image, search));
	if (guid_known(&search->wanted.guid))
		return NULL;
	return symbol_server_search_image(cache->server, module->path, &module->identity, try_image,
					  search);
}

static struct clrtrace_error *raise_mismatch(const struct native_pdb_search *search)
{
	SCOPED(text_deinit) struct text guid = {0};
	text_add_guid(&guid, &search->wanted.guid);
	TRY(text_check(&guid));
	return trace_raise(search->trace, PID_UNKNOWN,
			   FINDING(PDB_MISMATCH, search->module->name, search->mismatch->message,
				   guid.bytes, search->wanted.age));
}

static struct clrtrace_error *fill(struct pdb_cache *cache, const struct process *process,
				   struct native_pdb_search *search, struct pdb_entry *entry)
{
	if (!guid_known(&search->wanted.guid))
		TRY(ask_image(cache, process, search));
	const char *path = search->wanted.path;
	if (!guid_known(&search->wanted.guid) || !path)
		return NULL;
	entry->identified = true;
	entry->precompiled = ends_with_nocase(path, ".ni.pdb");
	// No process is given, as the .NET installs of this machine hold no Windows PDBs.
	TRY(finder_search(cache->symbolizer->finder, NULL, path_base(path), try_pdb, search));
	if (!search->found)
		TRY(symbol_server_search_pdb(cache->server, &search->wanted, try_pdb, search));
	entry->pdb = TAKE(search->found);
	return !entry->pdb && search->mismatch ? raise_mismatch(search) : NULL;
}

// The runtime reports the PDB of an NGEN image with the module of the IL file. It must not be taken
// for that file's own, and it serves the NGEN image where merging did not.
static struct pdb_identity stated_pdb(const struct process *process, const struct module *module)
{
	if (module->native_path &&
	    strcasecmp(path_base(module->native_path), path_base(module->path)) != 0)
		return (struct pdb_identity){0};
	struct pdb_identity stated = module->identity.native_pdb;
	if (guid_known(&stated.guid) || module->area != AREA_MANAGED)
		return stated;
	vec_each(item, &process->modules) {
		const struct module *il = *item;
		if (!il->native_path ||
		    strcasecmp(path_base(il->native_path), path_base(module->path)) != 0)
			continue;
		if (guid_known(&stated.guid) &&
		    !guid_equal(&stated.guid, &il->identity.native_pdb.guid))
			return (struct pdb_identity){0};
		stated = il->identity.native_pdb;
	}
	return stated;
}

struct clrtrace_error *pdb_cache_find(struct pdb_cache *cache, const struct process *process,
				      const struct module *module, struct pdb_entry *entry)
{
	SCOPED(search_deinit)
	struct native_pdb_search search = {cache->symbolizer->trace, module,
					   .wanted = stated_pdb(process, module)};
	bool stated = guid_known(&search.wanted.guid);
	uint64_t parts[] = {hash_bytes(&search.wanted.guid, sizeof(search.wanted.guid)),
			    module->identity.pe_size,
			    stated ? search.wanted.age : module->identity.pe_timestamp,
			    stated ? 0 : pool_id(module->path)};
	uint64_t key = hash_bytes(parts, sizeof(parts));
	uint32_t index = idmap_get(&cache->by_identity, key);
	if (index == ID_NONE) {
		index = (uint32_t)cache->entries.count;
		TRY(vec_push(&cache->entries, (struct pdb_entry){0}));
		TRY(idmap_put(&cache->by_identity, key, index));
		TRY(fill(cache, process, &search, vec_last(&cache->entries)));
	}
	*entry = cache->entries.items[index];
	return NULL;
}
