// A portable PDB: which source line each stretch of a method's IL came from. It is a file of its
// own, or is deflated inside its assembly. The layout is that of "PortablePdb-Metadata.md" in
// dotnet/runtime.
#pragma once

#include "base/text.h"
#include "parsers/metadata/metadata.h"
#include "parsers/pe/pe.h"

struct portable_pdb {
	uint8_t *bytes;
	size_t size;
	struct metadata metadata;
	struct guid guid; // as in its assembly's CodeView record
	char name[];
};

// Any other kind of file, such as a Windows PDB, is CLRTRACE_ERROR_UNSUPPORTED.
MUST_USE struct clrtrace_error *portable_pdb_open(const struct file *file,
						  struct portable_pdb **pdb);

// `*pdb` is left alone if the assembly holds none.
MUST_USE struct clrtrace_error *portable_pdb_open_embedded(const struct pe *pe,
							   struct portable_pdb **pdb);

void portable_pdb_close(struct portable_pdb *pdb);
DEFINE_AUTO(portable_pdb_close, struct portable_pdb)

// It holds from its offset to that of the next.
struct sequence_point {
	uint32_t il_offset;
	uint32_t document;
	uint32_t line; // where the statement starts; 0 for code that the compiler added
};

typedef VEC(struct sequence_point) sequence_point_list;

// Adds the points of a method, by offset. There are none for a token that the PDB lacks.
MUST_USE struct clrtrace_error *portable_pdb_points(const struct portable_pdb *pdb, uint32_t token,
						    sequence_point_list *points);

// Adds the path of a source file, which need not be UTF-8.
MUST_USE struct clrtrace_error *portable_pdb_document(const struct portable_pdb *pdb,
						      uint32_t document, struct text *path);
