// The Windows PDBs of a trace. Each is searched for once, however many processes map its image.
#pragma once

#include "parsers/pdb/pdb.h"
#include "symbolize/search/symbol_server.h"

struct pdb_entry {
	struct pdb *pdb;  // NULL if none was found
	bool precompiled; // it is the PDB of NGEN or ReadyToRun code
	bool identified;  // the trace, or the image, says which PDB it is
};

// Start one with `symbolizer`, and `server` if there is one. Both are borrowed.
struct pdb_cache {
	struct symbolizer *symbolizer;
	struct symbol_server *server;
	VEC(struct pdb_entry) entries;
	struct idmap by_identity;
};

void pdb_cache_deinit(struct pdb_cache *cache);

// The entry for the image of `module`. Its PDB lives as long as the cache.
MUST_USE struct clrtrace_error *pdb_cache_find(struct pdb_cache *cache,
					       const struct process *process,
					       const struct module *module,
					       struct pdb_entry *entry);
