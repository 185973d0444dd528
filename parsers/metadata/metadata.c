
#include "parsers/metadata/metadata.h"

// ---- The columns of each table ----
// ECMA-335 II.22 and II.24.2.6, and the Portable PDB specification from table 0x30 on.

// A column below METADATA_TABLES is a row of that table.
enum metadata_column_kind {
	COLUMN_U16 = METADATA_TABLES,
	COLUMN_U32,
	COLUMN_STRING,
	COLUMN_GUID,
	COLUMN_BLOB,
	// A coded index is a row shifted left, and a tag that picks one of several tables.
	CODED_FIRST,
	CODED_TYPE_DEF_OR_REF = CODED_FIRST,
	CODED_HAS_CONSTANT,
	CODED_HAS_CUSTOM_ATTRIBUTE,
	CODED_HAS_FIELD_MARSHAL,
	CODED_HAS_DECL_SECURITY,
	CODED_MEMBER_REF_PARENT,
	CODED_HAS_SEMANTICS,
	CODED_METHOD_DEF_OR_REF,
	CODED_MEMBER_FORWARDED,
	CODED_IMPLEMENTATION,
	CODED_CUSTOM_ATTRIBUTE_TYPE,
	CODED_RESOLUTION_SCOPE,
	CODED_TYPE_OR_METHOD_DEF,
	CODED_HAS_CUSTOM_DEBUG_INFORMATION,
	CODED_END
};

struct schema_list {
	const uint8_t *items;
	unsigned count;
};

#define LIST(...) \
	{ \
		(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}) \
	}

#define U16 COLUMN_U16
#define U32 COLUMN_U32
#define STRING COLUMN_STRING
#define GUID COLUMN_GUID
#define BLOB COLUMN_BLOB

// The kinds of each table's columns. A table with none is not defined.
static const struct schema_list table_columns[METADATA_TABLES] = {
	[TABLE_MODULE] = LIST(U16, STRING, GUID, GUID, GUID),
	[TABLE_TYPE_REF] = LIST(CODED_RESOLUTION_SCOPE, STRING, STRING),
	[TABLE_TYPE_DEF] =
		LIST(U32, STRING, STRING, CODED_TYPE_DEF_OR_REF, TABLE_FIELD, TABLE_METHOD_DEF),
	[0x03] = LIST(TABLE_FIELD), // FieldPtr
	[TABLE_FIELD] = LIST(U16, STRING, BLOB),
	[TABLE_METHOD_PTR] = LIST(TABLE_METHOD_DEF),
	[TABLE_METHOD_DEF] = LIST(U32, U16, U16, STRING, BLOB, TABLE_PARAM),
	[0x07] = LIST(TABLE_PARAM), // ParamPtr
	[TABLE_PARAM] = LIST(U16, U16, STRING),
	[TABLE_INTERFACE_IMPL] = LIST(TABLE_TYPE_DEF, CODED_TYPE_DEF_OR_REF),
	[TABLE_MEMBER_REF] = LIST(CODED_MEMBER_REF_PARENT, STRING, BLOB),
	[0x0b] = LIST(U16, CODED_HAS_CONSTANT, BLOB), // Constant
	[TABLE_CUSTOM_ATTRIBUTE] =
		LIST(CODED_HAS_CUSTOM_ATTRIBUTE, CODED_CUSTOM_ATTRIBUTE_TYPE, BLOB),
	[0x0d] = LIST(CODED_HAS_FIELD_MARSHAL, BLOB), // FieldMarshal
	[TABLE_DECL_SECURITY] = LIST(U16, CODED_HAS_DECL_SECURITY, BLOB),
	[0x0f] = LIST(U16, U32, TABLE_TYPE_DEF), // ClassLayout
	[0x10] = LIST(U32, TABLE_FIELD),	 // FieldLayout
	[TABLE_STAND_ALONE_SIG] = LIST(BLOB),
	[0x12] = LIST(TABLE_TYPE_DEF, TABLE_EVENT), // EventMap
	[0x13] = LIST(TABLE_EVENT),		    // EventPtr
	[TABLE_EVENT] = LIST(U16, STRING, CODED_TYPE_DEF_OR_REF),
	[0x15] = LIST(TABLE_TYPE_DEF, TABLE_PROPERTY), // PropertyMap
	[0x16] = LIST(TABLE_PROPERTY),		       // PropertyPtr
	[TABLE_PROPERTY] = LIST(U16, STRING, BLOB),
	[0x18] = LIST(U16, TABLE_METHOD_DEF, CODED_HAS_SEMANTICS), // MethodSemantics
	[0x19] = LIST(TABLE_TYPE_DEF, CODED_METHOD_DEF_OR_REF,
		      CODED_METHOD_DEF_OR_REF), // MethodImpl
	[TABLE_MODULE_REF] = LIST(STRING),
	[TABLE_TYPE_SPEC] = LIST(BLOB),
	[0x1c] = LIST(U16, CODED_MEMBER_FORWARDED, STRING, TABLE_MODULE_REF), // ImplMap
	[0x1d] = LIST(U32, TABLE_FIELD),				      // FieldRVA
	[0x1e] = LIST(U32, U32),					      // EncLog
	[0x1f] = LIST(U32),						      // EncMap
	[TABLE_ASSEMBLY] = LIST(U32, U16, U16, U16, U16, U32, BLOB, STRING, STRING),
	[0x21] = LIST(U32),	      // AssemblyProcessor
	[0x22] = LIST(U32, U32, U32), // AssemblyOS
	[TABLE_ASSEMBLY_REF] = LIST(U16, U16, U16, U16, U32, BLOB, STRING, STRING, BLOB),
	[0x24] = LIST(U32, TABLE_ASSEMBLY_REF),		  // AssemblyRefProcessor
	[0x25] = LIST(U32, U32, U32, TABLE_ASSEMBLY_REF), // AssemblyRefOS
	[TABLE_FILE] = LIST(U32, STRING, BLOB),
	[TABLE_EXPORTED_TYPE] = LIST(U32, U32, STRING, STRING, CODED_IMPLEMENTATION),
	[TABLE_MANIFEST_RESOURCE] = LIST(U32, U32, STRING, CODED_IMPLEMENTATION),
	[TABLE_NESTED_CLASS] = LIST(TABLE_TYPE_DEF, TABLE_TYPE_DEF),
	[TABLE_GENERIC_PARAM] = LIST(U16, U16, CODED_TYPE_OR_METHOD_DEF, STRING),
	[TABLE_METHOD_SPEC] = LIST(CODED_METHOD_DEF_OR_REF, BLOB),
	[TABLE_GENERIC_PARAM_CONSTRAINT] = LIST(TABLE_GENERIC_PARAM, CODED_TYPE_DEF_OR_REF),
	[TABLE_DOCUMENT] = LIST(BLOB, GUID, BLOB, GUID),
	[TABLE_METHOD_DEBUG_INFORMATION] = LIST(TABLE_DOCUMENT, BLOB),
	[TABLE_LOCAL_SCOPE] = LIST(TABLE_METHOD_DEF, TABLE_IMPORT_SCOPE, TABLE_LOCAL_VARIABLE,
				   TABLE_LOCAL_CONSTANT, U32, U32),
	[TABLE_LOCAL_VARIABLE] = LIST(U16, U16, STRING),
	[TABLE_LOCAL_CONSTANT] = LIST(STRING, BLOB),
	[TABLE_IMPORT_SCOPE] = LIST(TABLE_IMPORT_SCOPE, BLOB),
	[0x36] = LIST(TABLE_METHOD_DEF, TABLE_METHOD_DEF), // StateMachineMethod
	[TABLE_CUSTOM_DEBUG_INFORMATION] = LIST(CODED_HAS_CUSTOM_DEBUG_INFORMATION, GUID, BLOB),
};

#define ATTRIBUTE_PARENTS \
	TABLE_METHOD_DEF, TABLE_FIELD, TABLE_TYPE_REF, TABLE_TYPE_DEF, TABLE_PARAM, \
		TABLE_INTERFACE_IMPL, TABLE_MEMBER_REF, TABLE_MODULE, TABLE_DECL_SECURITY, \
		TABLE_PROPERTY, TABLE_EVENT, TABLE_STAND_ALONE_SIG, TABLE_MODULE_REF, \
		TABLE_TYPE_SPEC, TABLE_ASSEMBLY, TABLE_ASSEMBLY_REF, TABLE_FILE, \
		TABLE_EXPORTED_TYPE, TABLE_MANIFEST_RESOURCE, TABLE_GENERIC_PARAM, \
		TABLE_GENERIC_PARAM_CONSTRAINT, TABLE_METHOD_SPEC

// For a tag that is not used: a table that never has rows.
#define UNUSED 0x2f

// The tables of each coded index, by tag. Indexed by its column kind.
static const struct schema_list coded_tables[CODED_END] = {
	[CODED_TYPE_DEF_OR_REF] = LIST(TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC),
	[CODED_HAS_CONSTANT] = LIST(TABLE_FIELD, TABLE_PARAM, TABLE_PROPERTY),
	[CODED_HAS_CUSTOM_ATTRIBUTE] = LIST(ATTRIBUTE_PARENTS),
	[CODED_HAS_FIELD_MARSHAL] = LIST(TABLE_FIELD, TABLE_PARAM),
	[CODED_HAS_DECL_SECURITY] = LIST(TABLE_TYPE_DEF, TABLE_METHOD_DEF, TABLE_ASSEMBLY),
	[CODED_MEMBER_REF_PARENT] = LIST(TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_MODULE_REF,
					 TABLE_METHOD_DEF, TABLE_TYPE_SPEC),
	[CODED_HAS_SEMANTICS] = LIST(TABLE_EVENT, TABLE_PROPERTY),
	[CODED_METHOD_DEF_OR_REF] = LIST(TABLE_METHOD_DEF, TABLE_MEMBER_REF),
	[CODED_MEMBER_FORWARDED] = LIST(TABLE_FIELD, TABLE_METHOD_DEF),
	[CODED_IMPLEMENTATION] = LIST(TABLE_FILE, TABLE_ASSEMBLY_REF, TABLE_EXPORTED_TYPE),
	[CODED_CUSTOM_ATTRIBUTE_TYPE] =
		LIST(UNUSED, UNUSED, TABLE_METHOD_DEF, TABLE_MEMBER_REF, UNUSED),
	[CODED_RESOLUTION_SCOPE] =
		LIST(TABLE_MODULE, TABLE_MODULE_REF, TABLE_ASSEMBLY_REF, TABLE_TYPE_REF),
	[CODED_TYPE_OR_METHOD_DEF] = LIST(TABLE_TYPE_DEF, TABLE_METHOD_DEF),
	[CODED_HAS_CUSTOM_DEBUG_INFORMATION] =
		LIST(ATTRIBUTE_PARENTS, TABLE_DOCUMENT, TABLE_LOCAL_SCOPE, TABLE_LOCAL_VARIABLE,
		     TABLE_LOCAL_CONSTANT, TABLE_IMPORT_SCOPE),
};

// ---- Reading ----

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
