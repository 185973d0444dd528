// A PDB's table of contents: its identity, and where its DBI stream says that each table is.
#pragma once

#include "parsers/pdb/msf.h"

struct dbi {
	struct guid guid;
	uint32_t age;
	bool x86;
	struct msf_range symbols;      // the records of public and global symbols
	struct msf_range public_index; // which of them are public, by address
	struct msf_range modules; // the object files, each with the stream of its private symbols
	struct msf_range contributions;	  // what each object file put into each section
	struct msf_range section_map;	  // sizes only
	struct msf_range section_headers; // those that symbols refer to
	struct msf_range to_original;	  // OMAP: where rearranged code was when it was linked
};

MUST_USE struct clrtrace_error *dbi_read(const struct msf *msf, struct dbi *dbi);
