// Turns the symbols of PDBs into the methods and versions of one process.
#pragma once

#include "symbolize/native/pdb_cache.h"

// Start one with the first two.
struct pdb_methods {
	struct trace *trace;
	struct process *process;

	struct idmap added;	// the pieces of code, by mapping and address
	struct idmap by_symbol; // positions in the process's methods
	struct idmap by_token;	// the same, for the last that the runtime told of
	VEC(uint32_t) earlier;	// by position: the method before it with that key, or ID_NONE
	struct text name;
};

void pdb_methods_deinit(struct pdb_methods *methods);

// Does nothing if the symbol's code was added before.
MUST_USE struct clrtrace_error *pdb_methods_add(struct pdb_methods *methods,
						const struct mapping *mapping,
						const struct pdb_entry *entry,
						const struct pdb_symbol *symbol);
