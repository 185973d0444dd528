#include "parsers/nettrace/types.h"

#include "base/text.h"

struct schema_reader {
	enum schema_layout layout;
	struct arena *arena;
};

const char *schema_text(struct arena *arena, struct cursor bytes, bool utf16)
{
	SCOPED(text_deinit) struct text text = {0};
	if (utf16)
		text_add_utf16(&text, bytes);
	else
		text_add_repaired(&text, (const char *)bytes.at, cursor_left(&bytes));
	return text.failed ? NULL : arena_string(arena, text_string(&text));
}

static struct clrtrace_error *read_fields(const struct schema_reader *reader, struct cursor *c,
					  unsigned depth, const struct schema_field **first);

static struct clrtrace_error *read_type(const struct schema_reader *reader, struct cursor *c,
					unsigned depth, struct schema_field *field)
{
	if (depth > LIMIT_NETTRACE_FIELD_DEPTH)
		cursor_fail(c);
	field->code = reader->layout == SCHEMA_COMPACT ? cursor_u8(c) : cursor_u32(c);
	if (field->code == TYPE_OBJECT)
		return read_fields(reader, c, depth + 1, &field->inner);
	if (field->code != TYPE_ARRAY && field->code != TYPE_FIXED_ARRAY &&
	    field->code != TYPE_RELATIVE_ARRAY && field->code != TYPE_ABSOLUTE_ARRAY)
		return NULL;
	if (reader->layout == SCHEMA_TYPE_FIRST)
		cursor_fail(c);
	struct schema_field *element = arena_new(reader->arena, struct schema_field);
	TRY_ALLOC(element);
	field->inner = element;
	TRY(read_type(reader, c, depth + 1, element));
	if (field->code == TYPE_FIXED_ARRAY)
		field->length = cursor_u16(c);
	return NULL;
}

static struct clrtrace_error *read_field(const struct schema_reader *reader, struct cursor *c,
					 unsigned depth, struct schema_field *field)
{
	bool compact = reader->layout == SCHEMA_COMPACT;
	struct cursor name;
	if (reader->layout == SCHEMA_TYPE_FIRST) {
		TRY(read_type(reader, c, depth, field));
		name = cursor_utf16(c);
	} else {
		// The size of version 5 counts its own four bytes.
		struct cursor row = compact ? nettrace_sized(c) : cursor_take(c, cursor_u32(c) - 4);
		name = compact ? nettrace_string(&row) : cursor_utf16(&row);
		TRY(read_type(reader, &row, depth, field));
		if (cursor_failed(&row))
			cursor_fail(c);
	}
	field->name = schema_text(reader->arena, name, !compact);
	TRY_ALLOC(field->name);
	return NULL;
}

static struct clrtrace_error *read_fields(const struct schema_reader *reader, struct cursor *c,
					  unsigned depth, const struct schema_field **first)
{
	*first = NULL;
	uint32_t count = reader->layout == SCHEMA_COMPACT ? cursor_u16(c) : cursor_u32(c);
	for (const struct schema_field **link = first; count && !cursor_failed(c); count--) {
		struct schema_field *field = arena_new(reader->arena, struct schema_field);
		TRY_ALLOC(field);
		TRY(read_field(reader, c, depth, field));
		*link = field;
		link = &field->next;
	}
	return NULL;
}

struct clrtrace_error *schema_read(struct cursor *c, enum schema_layout layout, struct arena *arena,
				   const struct schema_field **first)
{
	TRY(read_fields(&(struct schema_reader){layout, arena}, c, 0, first));
	if (cursor_failed(c))
		*first = NULL;
	return NULL;
}
