#include "parsers/metadata/signature.h"

enum {
	RANK_MAX = 32
};

const struct simple_type *element_simple_type(uint8_t element)
{
	static const struct simple_type types[] = {
		[0x01] = {"System.Void", "void"},
		[0x02] = {"System.Boolean", "bool"},
		[0x03] = {"System.Char", "wchar"},
		[0x04] = {"System.SByte", "int8"},
		[0x05] = {"System.Byte", "unsigned int8"},
		[0x06] = {"System.Int16", "int16"},
		[0x07] = {"System.UInt16", "unsigned int16"},
		[0x08] = {"System.Int32", "int32"},
		[0x09] = {"System.UInt32", "unsigned int32"},
		[0x0a] = {"System.Int64", "int64"},
		[0x0b] = {"System.UInt64", "unsigned int64"},
		[0x0c] = {"System.Single", "float32"},
		[0x0d] = {"System.Double", "float64"},
		[0x0e] = {"System.String", "class System.String"},
		[0x16] = {"System.TypedReference", "refany"},
		[0x18] = {"System.IntPtr", "int"},
		[0x19] = {"System.UIntPtr", "unsigned int"},
		[0x1c] = {"System.Object", "class System.Object"},
		[ELEMENT_CANON] = {"System.__Canon", "class System.__Canon"},
	};
	return element < COUNT_OF(types) && types[element].name ? &types[element] : NULL;
}

const char *element_suffix(uint8_t element)
{
	switch (element) {
	case ELEMENT_POINTER:
		return "*";
	case ELEMENT_BY_REF:
		return "&";
	case ELEMENT_VECTOR:
		return "[]";
	default:
		return NULL;
	}
}

uint32_t cursor_type_token(struct cursor *c)
{
	static const enum metadata_table tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF,
						     TABLE_TYPE_SPEC};
	uint32_t value = cursor_compressed(c), tag = value & 3, row = value >> 2;
	if (tag < COUNT_OF(tables) && row == token_row(row))
		return token_make(tables[tag], row);
	cursor_fail(c);
	return 0;
}

uint32_t cursor_array_shape(struct cursor *c)
{
	uint32_t rank = cursor_compressed(c);
	// A list of sizes, and one of lower bounds.
	for (unsigned list = 0; list < 2; list++) {
		for (uint32_t count = cursor_compressed(c); count && !cursor_failed(c); count--)
			cursor_compressed(c);
	}
	if (!rank || rank > RANK_MAX)
		cursor_fail(c);
	return cursor_failed(c) ? 1 : rank;
}
