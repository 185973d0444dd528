// Where the sections that a PDB's symbols refer to lie in their image.
#pragma once

#include "base/vec.h"
#include "parsers/pdb/dbi.h"

struct section {
	uint32_t rva, size; // their sum fits
	bool holds_code;    // false if unknown
};

typedef VEC(struct section) section_list;

MUST_USE struct clrtrace_error *sections_read(const struct msf *msf, const struct dbi *dbi,
					      uint32_t image_size, section_list *sections);
