#include "parsers/pe/pe.h"

enum {
	DOS_PE_OFFSET = 0x3c,
	COFF_HEADER_SIZE = 24,
	SECTION_HEADER_SIZE = 40,
	DEBUG_ENTRY_SIZE = 28,
	MAGIC_PE32 = 0x10b,
	MAGIC_PE32_PLUS = 0x20b,
	SECTION_EXECUTES = 0x20000000,
	PORTABLE_PDB_MINOR = 0x504d,
	// Windows loads no more sections than this. The other limits are ours.
	SECTIONS_MAX = 96,
	DEBUG_ENTRIES_MAX = 64,
	CODEVIEW_BYTES_MAX = 4096,
	EXPORT_NAME_MAX = 256,
	CHECKSUM_CHUNK_BYTES = 64 * 1024,
};

struct clrtrace_error *pe_damaged(const struct pe *pe, const struct cursor *at, const char *what)
{
	return error_at(CLRTRACE_ERROR_INPUT, pe->file->name, cursor_offset(at), "%s is damaged",
			what);
}

const struct pe_section *pe_section_at(const struct pe *pe, uint32_t rva)
{
	for (size_t i = 0; i < pe->sections.count; i++) {
		if (pe_range_holds(pe->sections.items[i].memory, rva))
			return &pe->sections.items[i];
	}
	return NULL;
}

// How many bytes the file stores from `rva` to the end of its section, and where.
static uint32_t locate(const struct pe *pe, uint32_t rva, uint64_t *offset)
{
	const struct pe_section *section = pe_section_at(pe, rva);
	*offset = 0;
	if (!section)
		return 0;
	uint32_t into = rva - section->memory.rva;
	*offset = (uint64_t)section->file_offset + into;
	return into < section->file_size ? section->file_size - into : 0;
}

struct clrtrace_error *pe_load(const struct pe *pe, struct pe_range range, const char *what,
			       struct loaded_bytes *bytes)
{
	uint64_t offset;
	if (locate(pe, range.rva, &offset) < range.size)
		return error_new(CLRTRACE_ERROR_INPUT,
				 "%s: at RVA 0x%" PRIx32 ": %s lies outside the file's sections",
				 pe->file->name, range.rva, what);
	return load_bytes(pe->file, offset, range.size, bytes);
}

struct clrtrace_error *pe_peek(const struct pe *pe, uint32_t rva, void *buffer, size_t size,
			       struct cursor *bytes)
{
	uint64_t offset;
	size_t stored = locate(pe, rva, &offset);
	size = MIN(size, stored);
	*bytes = cursor_over(buffer, size, offset);
	return size ? file_read(pe->file, offset, buffer, size) : NULL;
}

static struct clrtrace_error *read_optional_header(struct pe *pe, struct cursor header)
{
	struct cursor c = header;
	uint16_t magic = cursor_u16(&c);
	c = cursor_from(&header, 28);
	pe->preferred_base = magic == MAGIC_PE32 ? cursor_u32(&c) : 0;
	c = cursor_from(&header, 56);
	pe->image_size = cursor_u32(&c);
	c = cursor_from(&header, 64);
	pe->checksum_offset = cursor_offset(&c);
	pe->checksum = cursor_u32(&c);
	c = cursor_from(&header, magic == MAGIC_PE32 ? 92 : 108);
	uint32_t count = cursor_u32(&c);
	for (uint32_t i = 0; i < MIN(count, PE_DIRECTORIES); i++)
		pe->directories[i] = cursor_pe_range(&c);
	if (cursor_failed(&c) || (magic != MAGIC_PE32 && magic != MAGIC_PE32_PLUS))
		return pe_damaged(pe, &header, "the PE optional header");
	return NULL;
}

static struct clrtrace_error *read_sections(struct pe *pe, struct cursor c)
{
	while (cursor_left(&c)) {
		struct pe_section section;
		cursor_skip(&c, 8);
		section.memory.size = cursor_u32(&c);
		section.memory.rva = cursor_u32(&c);
		section.file_size = cursor_u32(&c);
		section.file_offset = cursor_u32(&c);
		cursor_skip(&c, 12);
		section.executable = cursor_u32(&c) & SECTION_EXECUTES;
		if (!section.memory.size)
			section.memory.size = section.file_size;
		TRY(vec_push(&pe->sections, section));
	}
	return NULL;
}

static struct clrtrace_error *read_headers(struct pe *pe)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	struct cursor *c = &bytes.cursor;
	TRY(load_bytes(pe->file, 0, (uint32_t)MIN(pe->file->size, DOS_PE_OFFSET + 4), &bytes));
	if (!cursor_accept(c, "MZ", 2))
		return error_new(CLRTRACE_ERROR_INPUT, "%s: not a PE file", pe->file->name);
	cursor_skip(c, DOS_PE_OFFSET - 2);
	uint64_t offset = cursor_u32(c);

	TRY(load_bytes(pe->file, offset, COFF_HEADER_SIZE, &bytes));
	bool is_pe = cursor_accept(c, "PE\0\0", 4);
	pe->machine = cursor_u16(c);
	uint32_t section_count = cursor_u16(c);
	pe->timestamp = cursor_u32(c);
	cursor_skip(c, 8);
	uint32_t optional_size = cursor_u16(c);
	if (!is_pe || section_count > SECTIONS_MAX)
		return pe_damaged(pe, c, "the PE header");

	TRY(load_bytes(pe->file, offset + COFF_HEADER_SIZE,
		       optional_size + section_count * SECTION_HEADER_SIZE, &bytes));
	TRY(read_optional_header(pe, cursor_take(c, optional_size)));
	return read_sections(pe, *c);
}

static struct clrtrace_error *read_codeview(struct pe *pe, const struct pe_debug_entry *entry,
					    bool portable)
{
	SCOPED(loaded_bytes_deinit) struct loaded_bytes bytes = {0};
	struct cursor *c = &bytes.cursor;
	TRY(load_bytes(pe->file, entry->file_offset, MIN(entry->size, CODEVIEW_BYTES_MAX), &bytes));
	if (!cursor_accept(c, "RSDS", 4))
		return NULL;
	struct pe_pdb pdb = {.portable = portable};
	pdb.guid = cursor_guid(c);
	pdb.age = cursor_u32(c);
	if (cursor_failed(c))
		return NULL;
	TRY(vec_reserve(&pe->pdbs, 1));
	pdb.path = strndup((const char *)c->at, cursor_left(c));
	TRY_ALLOC(pdb.path);
	return vec_push(&pe->pdbs, pdb);
}

static struct clrtrace_error *read_debug_directory(struct pe *pe)
{
	uint8_t buffer[DEBUG_ENTRIES_MAX * DEBUG_ENTRY_SIZE];
	struct pe_range directory = pe->directories[PE_DEBUG];
	struct cursor c;
	TRY(pe_peek(pe, directory.rva, buffer, MIN(directory.size, sizeof(buffer)), &c));
	while (cursor_left(&c) >= DEBUG_ENTRY_SIZE) {
		struct pe_debug_entry entry;
		cursor_skip(&c, 10);
		uint16_t minor_version = cursor_u16(&c);
		entry.type = cursor_u32(&c);
		entry.size = cursor_u32(&c);
		cursor_skip(&c, 4);
		entry.file_offset = cursor_u32(&c);
		TRY(vec_push(&pe->debug_entries, entry));
		if (entry.type == PE_DEBUG_CODEVIEW)
			TRY(read_codeview(pe, &entry, minor_version == PORTABLE_PDB_MINOR));
	}
	return NULL;
}

struct clrtrace_error *pe_open(const struct file *file, struct pe **pe)
{
	AUTO(pe_close) struct pe *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	opened->file = file;
	TRY(read_headers(opened));
	TRY(read_debug_directory(opened));
	*pe = TAKE(opened);
	return NULL;
}

void pe_close(struct pe *pe)
{
	if (!pe)
		return;
	vec_each(pdb, &pe->pdbs)
		free(pdb->path);
	vec_free(&pe->pdbs);
	vec_free(&pe->debug_entries);
	vec_free(&pe->sections);
	free(pe);
}

// The checksum is the file's size plus the sum of its 16-bit words, with each carry added back in.
// That is a sum modulo 0xffff, to which wider words add the same.
struct clrtrace_error *pe_verify(const struct pe *pe)
{
	AUTO(free) uint8_t *buffer = malloc(CHECKSUM_CHUNK_BYTES);
	TRY_ALLOC(buffer);
	uint64_t sum = 0;
	for (uint64_t done = 0; done < pe->file->size; done += CHECKSUM_CHUNK_BYTES) {
		size_t size = (size_t)MIN(pe->file->size - done, CHECKSUM_CHUNK_BYTES);
		TRY(file_read(pe->file, done, buffer, size));
		memset(buffer + size, 0, CHECKSUM_CHUNK_BYTES - size);
		for (uint64_t at = pe->checksum_offset; at < pe->checksum_offset + 4; at++) {
			if (at - done < size)
				buffer[at - done] = 0;
		}
		// A fixed count lets the compiler add several words at once.
		for (size_t at = 0; at < CHECKSUM_CHUNK_BYTES; at += sizeof(uint32_t)) {
			uint32_t word;
			memcpy(&word, buffer + at, sizeof(word));
			sum += le32toh(word);
		}
		sum %= UINT16_MAX;
		TRY(interrupt_check());
	}
	if ((uint32_t)((sum ? sum : UINT16_MAX) + pe->file->size) != pe->checksum)
		return error_at(CLRTRACE_ERROR_INPUT, pe->file->name, pe->checksum_offset,
				"the file's bytes do not match its checksum");
	return NULL;
}

bool pe_has_pdb(const struct pe *pe, const struct guid *guid, uint32_t age)
{
	for (size_t i = 0; i < pe->pdbs.count; i++) {
		const struct pe_pdb *pdb = &pe->pdbs.items[i];
		if (guid_known(guid) && guid_equal(&pdb->guid, guid) && pdb->age == age)
			return true;
	}
	return false;
}

// Item `index` of the table at `rva`, whose items have `size` bytes. 0 if it is not in the file.
static struct clrtrace_error *read_item(const struct pe *pe, uint32_t rva, uint32_t index,
					uint32_t size, uint32_t *item)
{
	uint8_t buffer[4];
	struct cursor c;
	TRY(pe_peek(pe, rva + index * size, buffer, size, &c));
	*item = size == 2 ? cursor_u16(&c) : cursor_u32(&c);
	return NULL;
}

struct clrtrace_error *pe_find_export(const struct pe *pe, const char *name, uint32_t *rva)
{
	uint8_t buffer[EXPORT_NAME_MAX];
	struct cursor c;
	TRY(pe_peek(pe, pe->directories[PE_EXPORTS].rva, buffer, 40, &c));
	cursor_skip(&c, 24);
	uint32_t low = 0, high = cursor_u32(&c);
	uint32_t addresses = cursor_u32(&c), names = cursor_u32(&c), ordinals = cursor_u32(&c);
	*rva = 0;
	// The names are sorted.
	while (low < high) {
		uint32_t middle = low + (high - low) / 2, item;
		TRY(read_item(pe, names, middle, 4, &item));
		TRY(pe_peek(pe, item, buffer, sizeof(buffer), &c));
		int order = strcmp(name, cursor_string(&c));
		if (order == 0) {
			TRY(read_item(pe, ordinals, middle, 2, &item));
			return read_item(pe, addresses, item, 4, rva);
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}
