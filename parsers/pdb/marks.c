
#include "base/sort.h"
#include "parsers/pdb/streams.h"

// ---- Sections ----
// Where the sections that a PDB's symbols refer to lie in their image.

struct pdb_section {
	uint32_t rva, size; // their sum fits
	bool holds_code;    // false if unknown
};

typedef VEC(struct pdb_section) section_list;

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

static struct clrtrace_error *sections_read(const struct msf *msf, const struct dbi *dbi,
					    uint32_t image_size, section_list *sections)
{
	bool has_headers = dbi->section_headers.size > 0;
	SCOPED(loaded_bytes_deinit) struct loaded_bytes table = {0};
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

// ---- Marks ----

#define CONTRIBUTIONS_V2 (0xeffe0000U + 20140516)

enum {
	S_PUB32 = 0x110e,
	S_LPROC32 = 0x110f,
	S_GPROC32 = 0x1110,
	PUBLIC_CODE = 0x1 | 0x2,
	PUBLIC_IL = 0x8,
	PUBLIC_INDEX_HEADER_BYTES = 28,
	CONTRIBUTION_BYTES = 28,
};

struct mark_reader {
	const struct msf *msf;
	section_list sections;
	VEC(struct keyed) found; // by address; of several at one, the first to be added wins
};

static void reader_deinit(struct mark_reader *reader)
{
	vec_free(&reader->sections);
	vec_free(&reader->found);
}

// Sections count from 1. NULL if there is no such place.
static const struct pdb_section *section_of(const struct mark_reader *reader, size_t number,
					    uint64_t offset)
{
	if (number == 0 || number > reader->sections.count)
		return NULL;
	const struct pdb_section *section = &reader->sections.items[number - 1];
	return offset < section->size ? section : NULL;
}

// Reads one record of any kind.
static struct clrtrace_error *mark_symbol(struct mark_reader *reader, struct cursor *symbols)
{
	struct cursor c = cursor_take(symbols, cursor_u16(symbols));
	if (cursor_failed(&c))
		return msf_damaged(reader->msf, "a symbol record");
	if (cursor_u16(&c) != S_PUB32)
		return NULL;
	uint32_t flags = cursor_u32(&c), offset = cursor_u32(&c);
	const struct pdb_section *section = section_of(reader, cursor_u16(&c), offset);
	uint32_t name = (uint32_t)cursor_offset(&c);
	bool named = *cursor_string(&c);
	if (!section || flags & PUBLIC_IL)
		return NULL;
	// Labels in assembly code have no flags.
	bool code = flags & PUBLIC_CODE || section->holds_code;
	return vec_push(&reader->found,
			(struct keyed){section->rva + offset, named && code ? name : ID_NONE});
}

// The index lists the live symbols: incremental linking leaves stale ones among the records.
static struct clrtrace_error *load_index(const struct msf *msf, struct msf_range range,
					 struct loaded_bytes *index)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes header = {0};
	range.size = MIN(range.size, PUBLIC_INDEX_HEADER_BYTES);
	TRY(msf_load(msf, range, &header));
	range.offset =
		(uint64_t)PUBLIC_INDEX_HEADER_BYTES + cursor_u32(&header.cursor); // a hash table
	range.size = cursor_u32(&header.cursor);
	return msf_load(msf, range, index);
}

static struct clrtrace_error *mark_symbols(struct mark_reader *reader, const struct dbi *dbi,
					   struct cursor symbols)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes index = {0};
	TRY(load_index(reader->msf, dbi->public_index, &index));
	if (cursor_left(&index.cursor) == 0) {
		while (cursor_left(&symbols) > 0)
			TRY(mark_symbol(reader, &symbols));
		return NULL;
	}
	// No two records overlap, so between them they hold no more than there is.
	uint64_t bytes_read = 0;
	while (cursor_left(&index.cursor) > 0) {
		uint32_t offset = cursor_u32(&index.cursor);
		struct cursor record = cursor_from(&symbols, offset);
		TRY(mark_symbol(reader, &record));
		bytes_read += cursor_offset(&record) - offset;
		if (bytes_read > cursor_left(&symbols))
			return msf_damaged(reader->msf, "the index of public symbols");
	}
	return NULL;
}

static struct clrtrace_error *mark_ends(struct mark_reader *reader, const struct dbi *dbi)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes table = {0};
	TRY(msf_load(reader->msf, dbi->contributions, &table));
	size_t entry_size =
		CONTRIBUTION_BYTES + (cursor_u32(&table.cursor) == CONTRIBUTIONS_V2 ? 4 : 0);
	while (cursor_left(&table.cursor) >= entry_size) {
		struct cursor c = cursor_take(&table.cursor, entry_size);
		size_t number = cursor_u16(&c);
		cursor_skip(&c, 2);
		uint64_t start = cursor_u32(&c), end = start + cursor_u32(&c);
		const struct pdb_section *section = section_of(reader, number, end);
		if (section && end > start)
			TRY(vec_push(&reader->found, (struct keyed){section->rva + end, ID_NONE}));
	}
	vec_each(section, &reader->sections)
		TRY(vec_push(&reader->found,
			     (struct keyed){section->rva + section->size, ID_NONE}));
	return NULL;
}

// Reads the private symbols of one object file.
static struct clrtrace_error *mark_functions(struct mark_reader *reader, struct msf_range range)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes symbols = {0};
	TRY(msf_load(reader->msf, range, &symbols));
	cursor_skip(&symbols.cursor, sizeof(uint32_t)); // a signature
	while (cursor_left(&symbols.cursor) > 0) {
		struct cursor c = cursor_take(&symbols.cursor, cursor_u16(&symbols.cursor));
		if (cursor_failed(&c))
			return msf_damaged(reader->msf, "a symbol record");
		uint16_t kind = cursor_u16(&c);
		cursor_skip(&c, 28); // links, lengths and the type
		uint32_t offset = cursor_u32(&c);
		const struct pdb_section *section = section_of(reader, cursor_u16(&c), offset);
		if (section && (kind == S_LPROC32 || kind == S_GPROC32))
			TRY(vec_push(&reader->found,
				     (struct keyed){section->rva + offset, ID_NONE}));
	}
	return interrupt_check();
}

static struct clrtrace_error *mark_starts(struct mark_reader *reader, const struct dbi *dbi)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes table = {0};
	TRY(msf_load(reader->msf, dbi->modules, &table));
	struct cursor *c = &table.cursor;
	// No two share a stream, so between them they hold no more than the file.
	for (uint64_t bytes_read = 0; cursor_left(c) > 0;) {
		cursor_skip(c, 4 + CONTRIBUTION_BYTES + 2);
		struct msf_range symbols = msf_whole(reader->msf, cursor_u16(c));
		uint32_t size = cursor_u32(c); // line numbers come after them
		symbols.size = MIN(symbols.size, size);
		cursor_skip(c, 24);
		cursor_string(c); // its name, and that of its library
		cursor_string(c);
		cursor_skip(c, MIN(-cursor_offset(c) % 4, cursor_left(c)));
		bytes_read += symbols.size;
		if (cursor_failed(c) || bytes_read > reader->msf->file->size)
			return msf_damaged(reader->msf, "the list of object files");
		TRY(mark_functions(reader, symbols));
	}
	return NULL;
}

// Adds a mark, unless it is not past the last one or would change nothing.
static struct clrtrace_error *append(mark_list *marks, uint64_t rva, uint32_t name)
{
	if (marks->count > 0 && (rva <= vec_last(marks)->rva || name == vec_last(marks)->name))
		return NULL;
	return vec_push(marks, (struct pdb_mark){(uint32_t)rva, name});
}

size_t marks_up_to(const mark_list *marks, uint32_t rva)
{
	return vec_partition(marks, mark, mark->rva <= rva);
}

// Marks [rva, end) of the image as the code that was linked at `from`; 0 is code that was added.
static struct clrtrace_error *mark_moved(const mark_list *linked, uint32_t rva, uint32_t end,
					 uint32_t from, mark_list *marks)
{
	size_t i = from ? marks_up_to(linked, from) : 0;
	TRY(append(marks, rva, i > 0 ? linked->items[i - 1].name : ID_NONE));
	for (; from && i < linked->count && linked->items[i].rva - from < end - rva; i++)
		TRY(append(marks, rva + (linked->items[i].rva - from), linked->items[i].name));
	return NULL;
}

// Windows' own binaries are rearranged after linking, which scatters a function over many pieces.
static struct clrtrace_error *rearrange(const struct msf *msf, const struct dbi *dbi,
					const mark_list *linked, mark_list *marks)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes table = {0};
	TRY(msf_load(msf, dbi->to_original, &table));
	struct cursor *c = &table.cursor;
	size_t marks_max = 2 * (linked->count + cursor_left(c) / 8);
	uint32_t rva = cursor_u32(c), from = cursor_u32(c);
	while (cursor_left(c) >= 8) {
		uint32_t end = cursor_u32(c);
		if (end < rva || marks->count > marks_max)
			return msf_damaged(msf, "the map of rearranged code");
		if (end > rva)
			TRY(mark_moved(linked, rva, end, from, marks));
		rva = end;
		from = cursor_u32(c);
	}
	return append(marks, rva, ID_NONE);
}

struct clrtrace_error *marks_read(const struct msf *msf, const struct dbi *dbi,
				  struct cursor symbols, uint32_t image_size, mark_list *marks)
{
	SCOPED(reader_deinit) struct mark_reader reader = {.msf = msf};
	TRY(sections_read(msf, dbi, image_size, &reader.sections));
	TRY(mark_symbols(&reader, dbi, symbols));
	TRY(mark_ends(&reader, dbi));
	TRY(mark_starts(&reader, dbi));
	TRY(sort_keyed(reader.found.items, reader.found.count));

	AUTO_VEC mark_list linked = {0};
	vec_each(found, &reader.found)
		TRY(append(dbi->to_original.size ? &linked : marks, found->key, found->index));
	return dbi->to_original.size ? rearrange(msf, dbi, &linked, marks) : NULL;
}
