#include "parsers/pdb/portable_pdb.h"

#include "base/limits.h"

#include <zlib.h>

enum {
	LINE_END = 0x20000000, // lines lie below it
	HIDDEN_LINE = 0xfeefee,
	DOCUMENT_NAME_BYTES = 32 * 1024,
	DEFLATE_BEST_RATIO = 1032,
};

static struct clrtrace_error *damaged(const char *name, const struct cursor *at, const char *what)
{
	return error_at(CLRTRACE_ERROR_INPUT, name, cursor_offset(at), "%s is damaged", what);
}

static struct clrtrace_error *check_size(const char *name, uint64_t size)
{
	if (size <= LIMIT_BLOCK_BYTES)
		return NULL;
	return error_new(CLRTRACE_ERROR_LIMIT,
			 "%s: a PDB of %" PRIu64 " bytes is past the limit of %d", name, size,
			 LIMIT_BLOCK_BYTES);
}

// Takes over `*bytes` unless there is no memory.
static struct clrtrace_error *adopt(const char *name, uint8_t **bytes, size_t size,
				    struct portable_pdb **result)
{
	AUTO(portable_pdb_close)
	struct portable_pdb *pdb = calloc(1, sizeof(*pdb) + strlen(name) + 1);
	TRY_ALLOC(pdb);
	memcpy(pdb->name, name, strlen(name) + 1);
	pdb->bytes = TAKE(*bytes);
	pdb->size = size;
	TRY(metadata_init(&pdb->metadata, cursor_over(pdb->bytes, size, 0), name));
	struct cursor id = pdb->metadata.pdb;
	pdb->guid = cursor_guid(&id);
	if (cursor_failed(&id))
		return damaged(name, &id, "the PDB's id");
	*result = TAKE(pdb);
	return NULL;
}

struct clrtrace_error *portable_pdb_open(const struct file *file, struct portable_pdb **pdb)
{
	char magic[4] = {0};
	TRY(file_read(file, 0, magic, MIN(file->size, sizeof(magic))));
	if (memcmp(magic, "BSJB", sizeof(magic)) != 0)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "%s is not a portable PDB",
				 file->name);
	TRY(check_size(file->name, file->size));
	AUTO(free) uint8_t *bytes = NULL;
	TRY(file_load(file, 0, file->size, &bytes));
	return adopt(file->name, &bytes, file->size, pdb);
}

static struct clrtrace_error *inflate_whole(const char *name, struct cursor packed, uint8_t *bytes,
					    uint32_t size)
{
	z_stream stream = {.next_in = (Bytef *)packed.at, .avail_in = (uInt)cursor_left(&packed)};
	if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
		return error_no_memory();
	stream.next_out = bytes;
	stream.avail_out = size;
	int status = inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	if (status == Z_MEM_ERROR)
		return error_no_memory();
	if (status != Z_STREAM_END || stream.avail_out)
		return damaged(name, &packed, "the embedded PDB");
	return NULL;
}

static struct clrtrace_error *unpack(const struct file *file, const struct pe_debug_entry *entry,
				     struct portable_pdb **pdb)
{
	TRY(check_size(file->name, entry->size));
	AUTO(free) uint8_t *packed = NULL;
	TRY(file_load(file, entry->file_offset, entry->size, &packed));
	struct cursor c = cursor_over(packed, entry->size, entry->file_offset);
	bool known = cursor_accept(&c, "MPDB", 4);
	uint32_t size = cursor_u32(&c);
	if (!known || cursor_failed(&c) || size / DEFLATE_BEST_RATIO > cursor_left(&c))
		return damaged(file->name, &c, "the embedded PDB");
	TRY(check_size(file->name, size));
	AUTO(free) uint8_t *bytes = new_array(size, 1);
	TRY_ALLOC(bytes);
	TRY(inflate_whole(file->name, c, bytes, size));
	return adopt(file->name, &bytes, size, pdb);
}

struct clrtrace_error *portable_pdb_open_embedded(const struct pe *pe, struct portable_pdb **pdb)
{
	vec_each(entry, &pe->debug_entries) {
		if (entry->type == PE_DEBUG_EMBEDDED_PDB)
			return unpack(pe->file, entry, pdb);
	}
	return NULL;
}

void portable_pdb_close(struct portable_pdb *pdb)
{
	if (pdb)
		free(pdb->bytes);
	free(pdb);
}

// The sign is rotated into bit 0, so its worth depends on the width (ECMA-335 II.23.2).
static int64_t cursor_compressed_signed(struct cursor *c)
{
	size_t before = cursor_left(c);
	uint32_t value = cursor_compressed(c);
	size_t width = before - cursor_left(c);
	int64_t half = width == 1 ? 1 << 6 : width == 2 ? 1 << 13 : 1 << 28;
	return (int64_t)(value >> 1) - (value & 1 ? half : 0);
}

// Reads what follows a point's offset. `*line` is that of the last point that had one, or -1.
static uint32_t read_line(struct cursor *c, int64_t *line)
{
	uint32_t lines = cursor_compressed(c), columns = cursor_compressed(c);
	if (!lines && !columns)
		return 0;
	*line = *line < 0 ? cursor_compressed(c) : *line + cursor_compressed_signed(c);
	cursor_compressed(c); // the column
	if (*line < 0 || *line >= LINE_END)
		cursor_fail(c);
	return *line == HIDDEN_LINE ? 0 : (uint32_t)*line;
}

struct clrtrace_error *portable_pdb_points(const struct portable_pdb *pdb, uint32_t token,
					   sequence_point_list *points)
{
	const struct metadata *metadata = &pdb->metadata;
	const enum metadata_table table = TABLE_METHOD_DEBUG_INFORMATION;
	uint32_t row = token_row(token);
	if (token_table(token) != TABLE_METHOD_DEF ||
	    !metadata_cell(metadata, table, row, METHOD_DEBUG_SEQUENCE_POINTS))
		return NULL;
	struct cursor c = metadata_blob(metadata, table, row, METHOD_DEBUG_SEQUENCE_POINTS);
	cursor_compressed(&c); // the signature of its locals
	uint32_t document = metadata_cell(metadata, table, row, METHOD_DEBUG_DOCUMENT);
	if (!document)
		document = cursor_compressed(&c);
	uint64_t offset = 0;
	int64_t last_line = -1;
	for (bool first = true; cursor_left(&c); first = false) {
		uint32_t step = cursor_compressed(&c);
		if (!step && !first) {
			document = cursor_compressed(&c);
			continue;
		}
		offset += step;
		uint32_t line = read_line(&c, &last_line);
		if (offset > INT32_MAX || !metadata_has_row(metadata, TABLE_DOCUMENT, document))
			cursor_fail(&c);
		TRY(vec_push(points, (struct sequence_point){(uint32_t)offset, document, line}));
	}
	return cursor_failed(&c) ? damaged(pdb->name, &c, "a list of sequence points") : NULL;
}

struct clrtrace_error *portable_pdb_document(const struct portable_pdb *pdb, uint32_t document,
					     struct text *path)
{
	struct cursor c = metadata_blob(&pdb->metadata, TABLE_DOCUMENT, document, DOCUMENT_NAME);
	char separator = (char)cursor_u8(&c);
	size_t size = 0;
	for (bool first = true; cursor_left(&c); first = false) {
		struct cursor part = metadata_blob_at(&pdb->metadata, cursor_compressed(&c));
		size += cursor_left(&part) + 1;
		if (cursor_failed(&part) || size > DOCUMENT_NAME_BYTES) {
			cursor_fail(&c);
			break;
		}
		if (separator && !first)
			text_add_char(path, separator);
		text_add_bytes(path, part.at, cursor_left(&part));
	}
	return cursor_failed(&c) ? damaged(pdb->name, &c, "a source file's name")
				 : text_check(path);
}
