#include "parsers/fields.h"

void fields_deinit(struct fields *fields)
{
	vec_free(&fields->items);
	arena_deinit(&fields->texts);
	text_deinit(&fields->scratch);
	clrtrace_error_free(TAKE(fields->error));
}

void fields_drop_texts(struct fields *fields)
{
	arena_deinit(&fields->texts);
}

void fields_keep(struct fields *fields, struct event_field field)
{
	if (fields->listing)
		error_keep(&fields->error, vec_push(&fields->items, field));
}

uint64_t cursor_integer(struct cursor *c, struct integer_type type)
{
	uint64_t value = 0, sign = UINT64_C(1) << (8 * type.size - 1);
	cursor_copy(c, &value, type.size);
	return type.kind == FIELD_SIGNED ? (le64toh(value) ^ sign) - sign : le64toh(value);
}

void field_real(struct fields *fields, const char *name, struct cursor *c, unsigned size)
{
	fields_keep(fields, (struct event_field){name, FIELD_REAL, .real = cursor_real(c, size)});
}

struct guid field_guid(struct fields *fields, const char *name, struct cursor *c)
{
	struct guid guid = cursor_guid(c);
	fields_keep(fields, (struct event_field){name, FIELD_GUID, .guid = guid});
	return guid;
}

const char *field_bytes(struct fields *fields, const char *name, struct cursor bytes)
{
	const char *text = arena_copy(&fields->texts, bytes.at, cursor_left(&bytes));
	if (!text) {
		error_keep(&fields->error, error_no_memory());
		return "";
	}
	return field_text(fields, name, text);
}

const char *field_scratch(struct fields *fields, const char *name)
{
	const struct text *scratch = &fields->scratch;
	error_keep(&fields->error, text_check(scratch));
	return field_bytes(fields, name, cursor_over(scratch->bytes, scratch->size, 0));
}

const char *field_utf16(struct fields *fields, const char *name, struct cursor units)
{
	text_cut(&fields->scratch, 0);
	text_add_utf16(&fields->scratch, units);
	return field_scratch(fields, name);
}

const char *field_text(struct fields *fields, const char *name, const char *text)
{
	fields_keep(fields, (struct event_field){name, FIELD_TEXT, .text = text});
	return text;
}

const char *field_wide_string(struct fields *fields, const char *name, struct cursor *c)
{
	return field_utf16(fields, name, cursor_utf16(c));
}
