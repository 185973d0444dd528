#include "parsers/nettrace/types.h"

#include <time.h>

enum {
	// Arrays of empty objects take no bytes, so the payload's size alone bounds nothing.
	FREE_FIELDS = 256,
	FIELDS_PER_BYTE = 4,
};

struct field_decoder {
	struct payload_fields *fields;
	struct payload_rules rules;
	struct cursor payload; // all of it
	size_t most_fields;
};

void payload_fields_deinit(struct payload_fields *fields)
{
	vec_free(&fields->list);
	arena_deinit(&fields->texts);
}

static struct clrtrace_error *add(struct field_decoder *d, const char *name, enum field_kind kind,
				  uint64_t number)
{
	return vec_push(&d->fields->list, (struct event_field){name, kind, {.number = number}});
}

static struct clrtrace_error *add_real(struct field_decoder *d, const char *name, double real)
{
	return vec_push(&d->fields->list, (struct event_field){name, FIELD_REAL, {.real = real}});
}

static struct clrtrace_error *add_text(struct field_decoder *d, const char *name, const char *text)
{
	TRY_ALLOC(text);
	return vec_push(&d->fields->list, (struct event_field){name, FIELD_TEXT, {.text = text}});
}

static struct clrtrace_error *add_units(struct field_decoder *d, const char *name,
					struct cursor units, bool utf16)
{
	// Arrays of a fixed size are filled up with zeros.
	const uint8_t *zero = utf16 ? NULL : memchr(units.at, 0, cursor_left(&units));
	if (zero)
		units = cursor_slice(&units, 0, (size_t)(zero - units.at));
	return add_text(d, name, schema_text(&d->fields->texts, units, utf16));
}

// EventSource writes a FILETIME, whatever the specification says.
static struct clrtrace_error *add_date(struct field_decoder *d, const char *name,
				       uint64_t file_time)
{
	const uint64_t ticks_per_second = 10000000, seconds_to_1970 = 11644473600;
	time_t seconds = (time_t)(file_time / ticks_per_second - seconds_to_1970);
	struct tm date;
	char text[32] = "";
	if (gmtime_r(&seconds, &date))
		strftime(text, sizeof(text), "%FT%T", &date);
	return add_text(d, name,
			arena_printf(&d->fields->texts, "%s.%07" PRIu64 "Z", text,
				     file_time % ticks_per_second));
}

static uint64_t unzigzag(uint64_t value)
{
	return (value >> 1) ^ -(value & 1);
}

static struct clrtrace_error *add_scalar(struct field_decoder *d, const char *name, uint32_t code,
					 struct cursor *c)
{
	switch (code) {
	case TYPE_BOOLEAN8:
		return add(d, name, FIELD_BOOLEAN, cursor_u8(c) != 0);
	case TYPE_BOOLEAN32:
		return add(d, name, FIELD_BOOLEAN, cursor_u32(c) != 0);
	case TYPE_INT8:
		return add(d, name, FIELD_SIGNED, (uint64_t)(int8_t)cursor_u8(c));
	case TYPE_INT16:
		return add(d, name, FIELD_SIGNED, (uint64_t)(int16_t)cursor_u16(c));
	case TYPE_INT32:
		return add(d, name, FIELD_SIGNED, (uint64_t)(int32_t)cursor_u32(c));
	case TYPE_INT64:
		return add(d, name, FIELD_SIGNED, cursor_u64(c));
	case TYPE_VARINT:
		return add(d, name, FIELD_SIGNED, unzigzag(cursor_varint(c)));
	case TYPE_UINT8:
		return add(d, name, FIELD_UNSIGNED, cursor_u8(c));
	case TYPE_UINT16:
		return add(d, name, FIELD_UNSIGNED, cursor_u16(c));
	case TYPE_UINT32:
		return add(d, name, FIELD_UNSIGNED, cursor_u32(c));
	case TYPE_UINT64:
		return add(d, name, FIELD_UNSIGNED, cursor_u64(c));
	case TYPE_VARUINT:
		return add(d, name, FIELD_UNSIGNED, cursor_varint(c));
	case TYPE_FLOAT:
	case TYPE_DOUBLE:
		return add_real(d, name, cursor_real(c, code == TYPE_FLOAT ? 4 : 8));
	case TYPE_DATE_TIME:
		return add_date(d, name, cursor_u64(c));
	case TYPE_GUID:
		return vec_push(&d->fields->list,
				(struct event_field){name, FIELD_GUID, {.guid = cursor_guid(c)}});
	case TYPE_UTF16_UNIT:
		return add_units(d, name, cursor_take(c, 2), true);
	case TYPE_UTF16_STRING:
		return add_units(d, name, cursor_utf16(c), true);
	case TYPE_UTF8_UNIT:
		return add_units(d, name,
				 d->rules.bare_strings ? nettrace_sized(c) : cursor_take(c, 1),
				 false);
	default:
		cursor_fail(c);
		return NULL;
	}
}

static struct clrtrace_error *add_field(struct field_decoder *d, const struct schema_field *field,
					struct cursor *c);

static struct clrtrace_error *add_fields(struct field_decoder *d, const struct schema_field *field,
					 struct cursor *c)
{
	for (; field && !cursor_failed(c); field = field->next)
		TRY(add_field(d, field, c));
	return NULL;
}

#define UNTIL_THE_END SIZE_MAX

static struct clrtrace_error *add_array(struct field_decoder *d, const struct schema_field *array,
					size_t count, struct cursor *c)
{
	uint32_t code = array->inner->code;
	if (code == TYPE_UTF8_UNIT || code == TYPE_UTF16_UNIT) {
		bool utf16 = code == TYPE_UTF16_UNIT;
		size_t size = count == UNTIL_THE_END ? cursor_left(c) : count << utf16;
		return add_units(d, array->name, cursor_take(c, size), utf16);
	}
	TRY(add(d, array->name, FIELD_LIST, 0));
	for (size_t i = 0; count == UNTIL_THE_END ? cursor_left(c) > 0 : i < count; i++) {
		if (cursor_failed(c))
			break;
		TRY(add_field(d, array->inner, c));
	}
	return add(d, NULL, FIELD_END, 0);
}

// Linux's tracepoints keep the elements apart from the fields, which hold a size and a position.
static struct clrtrace_error *add_located_array(struct field_decoder *d,
						const struct schema_field *array, struct cursor *c)
{
	uint16_t position = cursor_u16(c), size = cursor_u16(c);
	struct cursor elements =
		cursor_slice(array->code == TYPE_RELATIVE_ARRAY ? c : &d->payload, position, size);
	TRY(add_array(d, array, UNTIL_THE_END, &elements));
	if (cursor_failed(&elements))
		cursor_fail(c);
	return NULL;
}

static struct clrtrace_error *add_field(struct field_decoder *d, const struct schema_field *field,
					struct cursor *c)
{
	if (d->fields->list.count > d->most_fields)
		cursor_fail(c);
	switch (field->code) {
	case TYPE_OBJECT:
		TRY(add(d, field->name, FIELD_OBJECT, 0));
		TRY(add_fields(d, field->inner, c));
		return add(d, NULL, FIELD_END, 0);
	case TYPE_ARRAY:
		return add_array(d, field, cursor_u16(c), c);
	case TYPE_FIXED_ARRAY:
		return add_array(d, field, field->length, c);
	case TYPE_RELATIVE_ARRAY:
	case TYPE_ABSOLUTE_ARRAY:
		return add_located_array(d, field, c);
	default:
		return add_scalar(d, field->name, field->code, c);
	}
}

struct clrtrace_error *payload_fields_decode(struct payload_fields *fields,
					     const struct schema_field *first,
					     struct payload_rules rules, struct cursor payload)
{
	fields->list.count = 0;
	arena_deinit(&fields->texts);
	// EventSource.Write() wraps all fields in one object without a name.
	if (first && first->code == TYPE_OBJECT && !*first->name && !first->next)
		first = first->inner;
	struct field_decoder d = {fields, rules, payload,
				  FREE_FIELDS + FIELDS_PER_BYTE * cursor_left(&payload)};
	TRY(add_fields(&d, first, &payload));
	if (cursor_failed(&payload) || (cursor_left(&payload) && !rules.may_trail))
		fields->list.count = 0;
	return NULL;
}
