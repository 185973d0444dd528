// The inside of a Windows PDB: its container, and the tables that pdb.c builds its symbols from.
#pragma once

#include "base/cursor.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "parsers/common.h"

// ---- msf.c ----
// MSF 7, the container of a Windows PDB: numbered streams, each a list of blocks.

struct msf {
	const struct file *file;
	uint32_t block_size;
	uint32_t stream_count;
	struct msf_stream *streams;
	uint8_t *directory;
};

// `file` is borrowed. The error is CLRTRACE_ERROR_UNSUPPORTED if it is no MSF 7 file at all, such
// as a portable PDB. After an error too, `msf` needs msf_deinit().
MUST_USE struct clrtrace_error *msf_init(struct msf *msf, const struct file *file);
void msf_deinit(struct msf *msf);

// Part of a stream. It is empty if there is no such stream.
struct msf_range {
	uint32_t stream;
	uint64_t offset, size;
};

struct msf_range msf_whole(const struct msf *msf, uint32_t stream);

MUST_USE struct clrtrace_error *msf_load(const struct msf *msf, struct msf_range range,
					 struct loaded_bytes *bytes);

// "FILE: WHAT is damaged".
RETURNS_ERROR struct clrtrace_error *msf_damaged(const struct msf *msf, const char *what);

// ---- dbi.c ----
// A PDB's table of contents: its identity, and where its DBI stream says that each table is.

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

// ---- marks.c ----
// Cuts an image into pieces by what its PDB says. A public symbol has an address but no length, so
// a piece runs from its mark to the next. Marks without a name keep a symbol from claiming the
// private code after it: the ends of sections and of what each object file contributed, and the
// start of every function in a PDB that still has its private symbols.

struct pdb_mark {
	uint32_t rva;
	uint32_t name; // its offset in the symbol records, or ID_NONE
};

// Ascending, no two at one address, and the last without a name.
typedef VEC(struct pdb_mark) mark_list;

// `symbols` is the content of `dbi->symbols`. `image_size` is that of the mapped image.
MUST_USE struct clrtrace_error *marks_read(const struct msf *msf, const struct dbi *dbi,
					   struct cursor symbols, uint32_t image_size,
					   mark_list *marks);

// How many marks lie at or before `rva`.
size_t marks_up_to(const mark_list *marks, uint32_t rva);
