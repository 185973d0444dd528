#include "parsers/r2r/image.h"

#include "base/text.h"

enum {
	// A heap holds the empty string once, and ends in padding.
	EMPTY_STRINGS_MAX = 8
};

// On failure, `c` is at the string that is wrong.
static bool strings_are_whole(struct cursor *c)
{
	for (size_t empty = 0; cursor_left(c) && empty <= EMPTY_STRINGS_MAX;) {
		struct cursor next = *c;
		const char *string = cursor_string(&next);
		if (cursor_failed(&next) || !utf8_valid(string, strlen(string)))
			return false;
		empty = *string ? 0 : empty + 1;
		*c = next;
	}
	return !cursor_left(c);
}

static bool all_have_names(const struct metadata *metadata, enum metadata_table table,
			   enum metadata_column column)
{
	for (uint32_t row = 1; metadata_has_row(metadata, table, row); row++) {
		uint32_t name = metadata_cell(metadata, table, row, column);
		if (!name || name >= cursor_left(&metadata->strings))
			return false;
	}
	return true;
}

// The columns that are searched by halving must ascend, and stay within the table they point into.
static bool ascends(const struct metadata *metadata, enum metadata_table table,
		    enum metadata_column column, enum metadata_table target)
{
	for (uint32_t row = 1, last = 1; metadata_has_row(metadata, table, row); row++) {
		uint32_t value = metadata_cell(metadata, table, row, column);
		if (value < last || value > metadata->tables[target].count + 1)
			return false;
		last = value;
	}
	return true;
}

static struct clrtrace_error *verify_metadata(const struct pe *pe, const struct metadata *metadata)
{
	const struct metadata_rows *tables = metadata->tables;
	struct cursor strings = metadata->strings;
	if (!strings_are_whole(&strings))
		return pe_damaged(pe, &strings, "the heap of names");
	if (!all_have_names(metadata, TABLE_METHOD_DEF, METHOD_DEF_NAME))
		return pe_damaged(pe, &tables[TABLE_METHOD_DEF].bytes, "the table of methods");
	if (!all_have_names(metadata, TABLE_TYPE_REF, TYPE_NAME))
		return pe_damaged(pe, &tables[TABLE_TYPE_REF].bytes,
				  "the table of type references");
	if (!all_have_names(metadata, TABLE_TYPE_DEF, TYPE_NAME) ||
	    !ascends(metadata, TABLE_TYPE_DEF, TYPE_DEF_METHODS, TABLE_METHOD_DEF))
		return pe_damaged(pe, &tables[TABLE_TYPE_DEF].bytes, "the table of types");
	if (!ascends(metadata, TABLE_NESTED_CLASS, NESTED_CLASS_NESTED, TABLE_TYPE_DEF))
		return pe_damaged(pe, &tables[TABLE_NESTED_CLASS].bytes,
				  "the table of nested types");
	return NULL;
}

struct clrtrace_error *image_verify(struct image *image)
{
	if (image->verified)
		return NULL;
	if (image->pe->checksum) {
		TRY(pe_verify(image->pe));
	} else if (image->kind != IMAGE_COMPOSITE && image->metadata_range.size) {
		const struct metadata *metadata;
		TRY(image_metadata(image, &metadata));
		TRY(verify_metadata(image->pe, metadata));
	}
	image->verified = true;
	return NULL;
}
