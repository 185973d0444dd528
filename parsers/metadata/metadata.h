// ECMA-335 metadata (partition II, 24): the tables and heaps of an assembly, of a ReadyToRun
// manifest or of a portable PDB. It is a view on bytes that the caller keeps.
//
// Rows count from 1. Once the view is made, no read fails: a row, string or blob that is not there
// gives 0, "" or a failed cursor.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

// A token is its table in the top byte, and its row.
enum metadata_table {
	TABLE_MODULE = 0x00,
	TABLE_TYPE_REF = 0x01,
	TABLE_TYPE_DEF = 0x02,
	TABLE_FIELD = 0x04,
	TABLE_METHOD_PTR = 0x05,
	TABLE_METHOD_DEF = 0x06,
	TABLE_PARAM = 0x08,
	TABLE_INTERFACE_IMPL = 0x09,
	TABLE_MEMBER_REF = 0x0a,
	TABLE_CUSTOM_ATTRIBUTE = 0x0c,
	TABLE_DECL_SECURITY = 0x0e,
	TABLE_STAND_ALONE_SIG = 0x11,
	TABLE_EVENT = 0x14,
	TABLE_PROPERTY = 0x17,
	TABLE_MODULE_REF = 0x1a,
	TABLE_TYPE_SPEC = 0x1b,
	TABLE_ASSEMBLY = 0x20,
	TABLE_ASSEMBLY_REF = 0x23,
	TABLE_FILE = 0x26,
	TABLE_EXPORTED_TYPE = 0x27,
	TABLE_MANIFEST_RESOURCE = 0x28,
	TABLE_NESTED_CLASS = 0x29,
	TABLE_GENERIC_PARAM = 0x2a,
	TABLE_METHOD_SPEC = 0x2b,
	TABLE_GENERIC_PARAM_CONSTRAINT = 0x2c,
	// Portable PDBs.
	TABLE_DOCUMENT = 0x30,
	TABLE_METHOD_DEBUG_INFORMATION = 0x31,
	TABLE_LOCAL_SCOPE = 0x32,
	TABLE_LOCAL_VARIABLE = 0x33,
	TABLE_LOCAL_CONSTANT = 0x34,
	TABLE_IMPORT_SCOPE = 0x35,
	TABLE_CUSTOM_DEBUG_INFORMATION = 0x37,
	METADATA_TABLES = 0x38
};

// The columns that are read, by their place in the row. Add others as they are needed.
enum metadata_column {
	MODULE_MVID = 2,
	TYPE_REF_SCOPE = 0,
	TYPE_DEF_FLAGS = 0,
	TYPE_NAME = 1, // of a TypeRef or a TypeDef
	TYPE_NAMESPACE = 2,
	TYPE_DEF_METHODS = 5,
	METHOD_DEF_RVA = 0,
	METHOD_DEF_IMPL_FLAGS = 1,
	METHOD_DEF_FLAGS = 2,
	METHOD_DEF_NAME = 3,
	METHOD_DEF_SIGNATURE = 4,
	MEMBER_REF_PARENT = 0,
	MEMBER_REF_NAME = 1,
	MEMBER_REF_SIGNATURE = 2,
	ATTRIBUTE_PARENT = 0,
	ATTRIBUTE_CONSTRUCTOR = 1,
	ATTRIBUTE_VALUE = 2,
	STAND_ALONE_SIGNATURE = 0,
	MODULE_REF_NAME = 0,
	TYPE_SPEC_SIGNATURE = 0,
	ASSEMBLY_NAME = 7,
	ASSEMBLY_REF_NAME = 6,
	NESTED_CLASS_NESTED = 0,
	NESTED_CLASS_ENCLOSING = 1,
	METHOD_SPEC_METHOD = 0,
	DOCUMENT_NAME = 0,
	METHOD_DEBUG_DOCUMENT = 0,
	METHOD_DEBUG_SEQUENCE_POINTS = 1,
	METADATA_COLUMNS_MAX = 9
};

struct metadata_rows {
	struct cursor bytes;
	uint32_t count;
	uint8_t row_size;
	uint8_t column_offsets[METADATA_COLUMNS_MAX + 1];
};

struct metadata {
	struct cursor strings, blobs, guids;
	struct cursor pdb; // a portable PDB's own stream, which starts with its 20-byte id
	struct metadata_rows tables[METADATA_TABLES];
};

// `root` starts with "BSJB". `file` is the name for errors.
MUST_USE struct clrtrace_error *metadata_init(struct metadata *metadata, struct cursor root,
					      const char *file);

// A number, a heap offset or a row. A coded index comes as a token.
uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
		       enum metadata_column column);

// What a cell points to. Strings need not be UTF-8.
const char *metadata_string(const struct metadata *metadata, enum metadata_table table,
			    uint32_t row, enum metadata_column column);
struct cursor metadata_blob(const struct metadata *metadata, enum metadata_table table,
			    uint32_t row, enum metadata_column column);
struct guid metadata_guid(const struct metadata *metadata, enum metadata_table table, uint32_t row,
			  enum metadata_column column);

struct cursor metadata_blob_at(const struct metadata *metadata, uint32_t offset);

// The last row whose cell is not above `value`, or 0. The column must ascend.
uint32_t metadata_search(const struct metadata *metadata, enum metadata_table table,
			 enum metadata_column column, uint32_t value);

static inline bool metadata_has_row(const struct metadata *metadata, enum metadata_table table,
				    uint32_t row)
{
	return table < METADATA_TABLES && row && row <= metadata->tables[table].count;
}

static inline uint32_t token_make(enum metadata_table table, uint32_t row)
{
	return (uint32_t)table << 24 | row;
}

static inline enum metadata_table token_table(uint32_t token)
{
	return (enum metadata_table)(token >> 24);
}

static inline uint32_t token_row(uint32_t token)
{
	return token & 0xffffff;
}

// The compressed unsigned integer of signatures and blobs (II.23.2).
uint32_t cursor_compressed(struct cursor *c);
