// Cuts an image into pieces by what its PDB says. A public symbol has an address but no length, so
// a piece runs from its mark to the next. Marks without a name keep a symbol from claiming the
// private code after it: the ends of sections and of what each object file contributed, and the
// start of every function in a PDB that still has its private symbols.
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "parsers/pdb/dbi.h"

struct mark {
	uint32_t rva;
	uint32_t name; // its offset in the symbol records, or ID_NONE
};

// Ascending, no two at one address, and the last without a name.
typedef VEC(struct mark) mark_list;

// `symbols` is the content of `dbi->symbols`. `image_size` is that of the mapped image.
MUST_USE struct clrtrace_error *marks_read(const struct msf *msf, const struct dbi *dbi,
					   struct cursor symbols, uint32_t image_size,
					   mark_list *marks);

// How many marks lie at or before `rva`.
size_t marks_up_to(const mark_list *marks, uint32_t rva);
