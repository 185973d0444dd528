#include "parsers/pdb/streams.h"

enum {
	SECTION_HEADER_BYTES = 40,
	SECTION_EXECUTES = 0x20000000,
	MAP_ENTRY_BYTES = 20,
	MAP_EXECUTES = 0x4,
	MAP_ABSOLUTE = 0x200, // the entry is for constants, and is no section
	ALIGNMENT_MIN = 0x1000,
	ALIGNMENT_MAX = 0x10000,
};

static struct clrtrace_error *read_headers(struct cursor c, section_list *sections)
{
	while (cursor_left(&c) >= SECTION_HEADER_BYTES) {
		cursor_skip(&c, 8); // name
		uint32_t size = cursor_u32(&c), rva = cursor_u32(&c);
		cursor_skip(&c, 20);
		TRY(vec_push(sections, (struct pdb_section){rva, MIN(size, UINT32_MAX - rva),
							    cursor_u32(&c) & SECTION_EXECUTES}));
	}
	return NULL;
}

static struct clrtrace_error *read_sizes(struct cursor c, section_list *sections)
{
	cursor_skip(&c, 4); // counts
	while (cursor_left(&c) >= MAP_ENTRY_BYTES) {
		unsigned flags = cursor_u16(&c);
		cursor_skip(&c, 14);
		uint32_t size = cursor_u32(&c);
		if (!(flags & MAP_ABSOLUTE))
			TRY(vec_push(sections,
				     (struct pdb_section){.size = size,
							  .holds_code = flags & MAP_EXECUTES}));
	}
	return NULL;
}

// Puts the sections end to end after the image's headers, and returns where the last one ends.
static uint64_t lay_out(section_list *sections, uint32_t alignment)
{
	uint64_t rva = alignment;
	vec_each(section, sections) {
		section->rva = (uint32_t)rva;
		rva += ((uint64_t)section->size + alignment - 1) / alignment * alignment;
	}
	return rva;
}

struct clrtrace_error *sections_read(const struct msf *msf, const struct dbi *dbi,
				     uint32_t image_size, section_list *sections)
{
	bool has_headers = dbi->section_headers.size > 0;
	SCOPED(msf_bytes_deinit) struct msf_bytes table = {0};
	TRY(msf_load(msf, has_headers ? dbi->section_headers : dbi->section_map, &table));
	if (has_headers)
		return read_headers(table.cursor, sections);

	// The PDBs of precompiled images give only sizes. A layout that fills the image is the one.
	TRY(read_sizes(table.cursor, sections));
	for (uint32_t alignment = ALIGNMENT_MIN; alignment <= ALIGNMENT_MAX; alignment *= 2) {
		if (lay_out(sections, alignment) == image_size)
			return NULL;
	}
	return error_new(
		CLRTRACE_ERROR_INPUT,
		"%s: it has no section addresses, and the sizes do not add up to the image's",
		msf->file->name);
}
