// The public symbols of a Windows PDB, of a native image or a precompiled one, by address.
#pragma once

#include "os/file.h"

struct pdb;

// Reads the symbols if `file` is the PDB with that GUID and age. If it is another, `*pdb` stays
// NULL. If it is no Windows PDB, the error is CLRTRACE_ERROR_UNSUPPORTED. `image_size` is that of
// the mapped image. The file is not needed afterwards.
MUST_USE struct clrtrace_error *pdb_open(const struct file *file, const struct guid *guid,
					 uint32_t age, uint32_t image_size, struct pdb **pdb);
void pdb_close(struct pdb *pdb);
DEFINE_AUTO(pdb_close, struct pdb)

// Whether its C names have the prefixes and suffixes of x86's calling conventions.
bool pdb_is_x86(const struct pdb *pdb);

struct pdb_piece {
	uint32_t rva, size;
};

struct pdb_symbol {
	const char *name;	    // as stored, but for "[COLD] ". It lives as long as the PDB.
	uint32_t id;		    // is the same for all pieces of one function
	struct pdb_piece hot, cold; // one holds the address; `cold` may be empty
};

bool pdb_find(const struct pdb *pdb, uint32_t rva, struct pdb_symbol *symbol);
