// The columns of each metadata table. Private to metadata.c.
#pragma once

#include "parsers/metadata/metadata.h"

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

// The kinds of each table's columns. A table with none is not defined.
extern const struct schema_list table_columns[METADATA_TABLES];

// The tables of each coded index, by tag. Indexed by its column kind.
extern const struct schema_list coded_tables[CODED_END];
