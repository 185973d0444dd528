
#include "parsers/metadata/schema.h"

// The flags in the header of the table stream.
enum {
	WIDE_STRINGS = 0x01,
	WIDE_GUIDS = 0x02,
	WIDE_BLOBS = 0x04,
	EXTRA_WORD = 0x40,
};

enum {
	ROWS_MAX = 0xffffff,
	PDB_ID_AND_ENTRY_POINT_SIZE = 24,
};

// What decides the width of columns.
struct widths {
	uint8_t flags;
	bool all_wide; // the stream "#JTD" is there
	uint32_t rows[METADATA_TABLES];
};

uint32_t cursor_compressed(struct cursor *c)
{
	uint32_t value = cursor_u8(c);
	if (value < 0x80)
		return value;
	if (value >= 0xe0)
		cursor_fail(c);
	unsigned more = value < 0xc0 ? 1 : 3;
	for (value &= 0x3f; more; more--)
		value = value << 8 | cursor_u8(c);
	return cursor_failed(c) ? 0 : value;
}

static unsigned tag_bits(const struct schema_list *coded)
{
	return 32 - (unsigned)__builtin_clz(coded->count - 1);
}

static bool is_wide(const struct widths *widths, unsigned kind)
{
	switch (kind) {
	case COLUMN_U16:
		return false;
	case COLUMN_U32:
		return true;
	case COLUMN_STRING:
		return widths->flags & WIDE_STRINGS;
	case COLUMN_GUID:
		return widths->flags & WIDE_GUIDS;
	case COLUMN_BLOB:
		return widths->flags & WIDE_BLOBS;
	default:
		break;
	}
	if (kind < METADATA_TABLES)
		return widths->all_wide || widths->rows[kind] > UINT16_MAX;
	const struct schema_list *coded = &coded_tables[kind];
	uint32_t most = 0;
	for (unsigned i = 0; i < coded->count; i++)
		most = MAX(most, widths->rows[coded->items[i]]);
	return widths->all_wide || most >> (16 - tag_bits(coded));
}

// One count for each bit of `present`.
static void read_row_counts(struct cursor *c, uint64_t present, uint32_t rows[METADATA_TABLES])
{
	for (unsigned table = 0; table < 64; table++) {
		if (!(present >> table & 1))
			continue;
		uint32_t count = cursor_u32(c);
		if (table < METADATA_TABLES && table_columns[table].count && count <= ROWS_MAX)
			rows[table] = count;
		else
			cursor_fail(c);
	}
}

static void lay_out(struct metadata_rows *rows, const struct schema_list *columns,
		    const struct widths *widths)
{
	for (unsigned i = 0; i < columns->count; i++) {
		unsigned width = is_wide(widths, columns->items[i]) ? 4 : 2;
		rows->row_size = (uint8_t)(rows->row_size + width);
		rows->column_offsets[i + 1] = rows->row_size;
	}
}

static void read_tables(struct metadata *metadata, struct widths *widths, struct cursor *c)
{
	// A portable PDB points into the tables of its assembly, and repeats their sizes.
	if (cursor_left(&metadata->pdb)) {
		struct cursor pdb = cursor_from(&metadata->pdb, PDB_ID_AND_ENTRY_POINT_SIZE);
		read_row_counts(&pdb, cursor_u64(&pdb), widths->rows);
	}
	cursor_skip(c, 6);
	widths->flags = cursor_u8(c);
	cursor_skip(c, 1);
	uint64_t present = cursor_u64(c);
	cursor_skip(c, 8);
	read_row_counts(c, present, widths->rows);
	if (widths->flags & EXTRA_WORD)
		cursor_skip(c, 4);
	for (unsigned table = 0; table < METADATA_TABLES; table++) {
		struct metadata_rows *rows = &metadata->tables[table];
		rows->count = present >> table & 1 ? widths->rows[table] : 0;
		lay_out(rows, &table_columns[table], widths);
		rows->bytes = cursor_take(c, (uint64_t)rows->count * rows->row_size);
	}
}

static void read_streams(struct metadata *metadata, struct widths *widths, struct cursor *c,
			 struct cursor *tables)
{
	const struct cursor root = *c;
	if (!cursor_accept(c, "BSJB", 4))
		cursor_fail(c);
	cursor_skip(c, 8);
	cursor_skip(c, cursor_u32(c)); // the version
	cursor_skip(c, 2);
	for (unsigned count = cursor_u16(c); count && !cursor_failed(c); count--) {
		uint32_t offset = cursor_u32(c), size = cursor_u32(c);
		struct cursor stream = cursor_slice(&root, offset, size);
		const char *name = cursor_string(c);
		cursor_skip(c, 3 - strlen(name) % 4);
		if (cursor_failed(&stream))
			cursor_fail(c);
		else if (strcmp(name, "#~") == 0 || strcmp(name, "#-") == 0)
			*tables = stream;
		else if (strcmp(name, "#Strings") == 0)
			metadata->strings = stream;
		else if (strcmp(name, "#Blob") == 0)
			metadata->blobs = stream;
		else if (strcmp(name, "#GUID") == 0)
			metadata->guids = stream;
		else if (strcmp(name, "#Pdb") == 0)
			metadata->pdb = stream;
		else if (strcmp(name, "#JTD") == 0)
			widths->all_wide = true;
	}
}

struct clrtrace_error *metadata_init(struct metadata *metadata, struct cursor root,
				     const char *file)
{
	struct cursor tables = cursor_slice(&root, 0, 0);
	struct widths widths = {0};
	*metadata = (struct metadata){
		.strings = tables, .blobs = tables, .guids = tables, .pdb = tables};
	read_streams(metadata, &widths, &root, &tables);
	if (cursor_failed(&root))
		return error_at(CLRTRACE_ERROR_INPUT, file, cursor_offset(&root),
				"the metadata header is damaged");
	read_tables(metadata, &widths, &tables);
	if (cursor_failed(&tables))
		return error_at(CLRTRACE_ERROR_INPUT, file, cursor_offset(&tables),
				"the metadata tables are damaged");
	return NULL;
}

uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
		       enum metadata_column column)
{
	if (!metadata_has_row(metadata, table, row) || column >= table_columns[table].count)
		return 0;
	const struct metadata_rows *rows = &metadata->tables[table];
	const uint8_t *offset = &rows->column_offsets[column];
	struct cursor c = cursor_from(&rows->bytes, (uint64_t)(row - 1) * rows->row_size + *offset);
	uint32_t value = offset[1] - offset[0] == 4 ? cursor_u32(&c) : cursor_u16(&c);
	unsigned kind = table_columns[table].items[column];
	if (kind < CODED_FIRST)
		return value;
	const struct schema_list *coded = &coded_tables[kind];
	unsigned bits = tag_bits(coded), tag = value & ((1U << bits) - 1);
	if (tag >= coded->count || value >> bits > ROWS_MAX)
		return 0;
	return token_make(coded->items[tag], value >> bits);
}

const char *metadata_string(const struct metadata *metadata, enum metadata_table table,
			    uint32_t row, enum metadata_column column)
{
	struct cursor c =
		cursor_from(&metadata->strings, metadata_cell(metadata, table, row, column));
	return cursor_string(&c);
}

struct cursor metadata_blob_at(const struct metadata *metadata, uint32_t offset)
{
	struct cursor c = cursor_from(&metadata->blobs, offset);
	uint32_t size = cursor_compressed(&c);
	return cursor_take(&c, size);
}

struct cursor metadata_blob(const struct metadata *metadata, enum metadata_table table,
			    uint32_t row, enum metadata_column column)
{
	return metadata_blob_at(metadata, metadata_cell(metadata, table, row, column));
}

struct guid metadata_guid(const struct metadata *metadata, enum metadata_table table, uint32_t row,
			  enum metadata_column column)
{
	// GUIDs count from 1, so 0 wraps around and fails.
	uint32_t index = metadata_cell(metadata, table, row, column) - 1;
	struct cursor c = cursor_from(&metadata->guids, (uint64_t)index * sizeof(struct guid));
	return cursor_guid(&c);
}

uint32_t metadata_search(const struct metadata *metadata, enum metadata_table table,
			 enum metadata_column column, uint32_t value)
{
	uint32_t low = 0, high = metadata->tables[table].count;
	while (low < high) {
		uint32_t middle = high - (high - low) / 2;
		if (metadata_cell(metadata, table, middle, column) <= value)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}
