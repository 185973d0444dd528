#include "parsers/nettrace/types.h"

#include <time.h>

enum {
	// Arrays of empty objects take no bytes, so the payload's size alone bounds nothing.
	FREE_FIELDS = 256,
	FIELDS_PER_BYTE = 4,
};

struct field_decoder {
	struct fields *fields;
	struct payload_rules rules;
	struct cursor payload; // all of it
	size_t most_fields;
};

// Arrays of a fixed size are filled up with zeros.
static void add_utf8(struct fields *fields, const char *name, struct cursor bytes)
{
	const char *text = (const char *)bytes.at;
	text_cut(&fields->scratch, 0);
	text_add_repaired(&fields->scratch, text, strnlen(text, cursor_left(&bytes)));
	field_scratch(fields, name);
}

// EventSource writes a FILETIME, whatever the specification says.
static void add_date(struct fields *fields, const char *name, uint64_t file_time)
{
	const uint64_t ticks_per_second = 10000000, seconds_to_1970 = 11644473600;
	time_t seconds = (time_t)(file_time / ticks_per_second - seconds_to_1970);
	struct tm date;
	char text[32] = "";
	if (gmtime_r(&seconds, &date))
		strftime(text, sizeof(text), "%FT%T", &date);
	text_cut(&fields->scratch, 0);
	text_printf(&fields->scratch, "%s.%07" PRIu64 "Z", text, file_time % ticks_per_second);
	field_scratch(fields, name);
}

static void add_scalar(struct field_decoder *d, const char *name, uint32_t code, struct cursor *c)
{
	static const struct integer_type integers[] = {
		[TYPE_INT8] = {1, FIELD_SIGNED},  [TYPE_UINT8] = {1, FIELD_UNSIGNED},
		[TYPE_INT16] = {2, FIELD_SIGNED}, [TYPE_UINT16] = {2, FIELD_UNSIGNED},
		[TYPE_INT32] = {4, FIELD_SIGNED}, [TYPE_UINT32] = {4, FIELD_UNSIGNED},
		[TYPE_INT64] = {8, FIELD_SIGNED}, [TYPE_UINT64] = {8, FIELD_UNSIGNED},
	};
	struct fields *fields = d->fields;
	if (code < COUNT_OF(integers) && integers[code].size) {
		field_number(fields, name, integers[code].kind, cursor_integer(c, integers[code]));
	} else if (code == TYPE_BOOLEAN8 || code == TYPE_BOOLEAN32) {
		field_number(fields, name, FIELD_BOOLEAN,
			     (code == TYPE_BOOLEAN8 ? cursor_u8(c) : cursor_u32(c)) != 0);
	} else if (code == TYPE_VARINT) {
		uint64_t zigzag = cursor_varint(c);
		field_number(fields, name, FIELD_SIGNED, (zigzag >> 1) ^ -(zigzag & 1));
	} else if (code == TYPE_VARUINT) {
		field_number(fields, name, FIELD_UNSIGNED, cursor_varint(c));
	} else if (code == TYPE_FLOAT || code == TYPE_DOUBLE) {
		field_real(fields, name, c, code == TYPE_FLOAT ? 4 : 8);
	} else if (code == TYPE_DATE_TIME) {
		add_date(fields, name, cursor_u64(c));
	} else if (code == TYPE_GUID) {
		field_guid(fields, name, c);
	} else if (code == TYPE_UTF16_UNIT || code == TYPE_UTF16_STRING) {
		field_utf16(fields, name,
			    code == TYPE_UTF16_UNIT ? cursor_take(c, 2) : cursor_utf16(c));
	} else if (code == TYPE_UTF8_UNIT) {
		add_utf8(fields, name,
			 d->rules.bare_strings ? nettrace_sized(c) : cursor_take(c, 1));
	} else {
		cursor_fail(c);
	}
}

static void add_field(struct field_decoder *d, const struct schema_field *field, struct cursor *c);

static void add_fields(struct field_decoder *d, const struct schema_field *field, struct cursor *c)
{
	for (; field && !cursor_failed(c); field = field->next)
		add_field(d, field, c);
}

#define UNTIL_THE_END SIZE_MAX

static void add_array(struct field_decoder *d, const struct schema_field *array, size_t count,
		      struct cursor *c)
{
	bool all = count == UNTIL_THE_END;
	if (array->inner->code == TYPE_UTF8_UNIT) {
		add_utf8(d->fields, array->name, cursor_take(c, all ? cursor_left(c) : count));
	} else if (array->inner->code == TYPE_UTF16_UNIT) {
		field_utf16(d->fields, array->name,
			    cursor_take(c, all ? cursor_left(c) : 2 * count));
	} else {
		field_number(d->fields, array->name, FIELD_LIST, 0);
		for (size_t i = 0; (all ? cursor_left(c) > 0 : i < count) && !cursor_failed(c); i++)
			add_field(d, array->inner, c);
		field_number(d->fields, NULL, FIELD_END, 0);
	}
}

// Linux's tracepoints keep the elements apart from the fields, which hold a size and a position.
static void add_located_array(struct field_decoder *d, const struct schema_field *array,
			      struct cursor *c)
{
	uint16_t position = cursor_u16(c), size = cursor_u16(c);
	struct cursor elements =
		cursor_slice(array->code == TYPE_RELATIVE_ARRAY ? c : &d->payload, position, size);
	add_array(d, array, UNTIL_THE_END, &elements);
	if (cursor_failed(&elements))
		cursor_fail(c);
}

static void add_field(struct field_decoder *d, const struct schema_field *field, struct cursor *c)
{
	if (d->fields->items.count > d->most_fields || d->fields->error)
		cursor_fail(c);
	if (field->code == TYPE_OBJECT) {
		field_number(d->fields, field->name, FIELD_OBJECT, 0);
		add_fields(d, field->inner, c);
		field_number(d->fields, NULL, FIELD_END, 0);
	} else if (field->code == TYPE_ARRAY || field->code == TYPE_FIXED_ARRAY) {
		add_array(d, field, field->code == TYPE_ARRAY ? cursor_u16(c) : field->length, c);
	} else if (field->code == TYPE_RELATIVE_ARRAY || field->code == TYPE_ABSOLUTE_ARRAY) {
		add_located_array(d, field, c);
	} else {
		add_scalar(d, field->name, field->code, c);
	}
}

struct clrtrace_error *payload_fields_decode(struct fields *fields,
					     const struct schema_field *first,
					     struct payload_rules rules, struct cursor payload)
{
	fields->items.count = 0;
	fields_drop_texts(fields);
	// EventSource.Write() wraps all fields in one object without a name.
	if (first && first->code == TYPE_OBJECT && !*first->name && !first->next)
		first = first->inner;
	struct field_decoder d = {fields, rules, payload,
				  FREE_FIELDS + FIELDS_PER_BYTE * cursor_left(&payload)};
	add_fields(&d, first, &payload);
	if (fields->error || cursor_failed(&payload) || (cursor_left(&payload) && !rules.may_trail))
		fields->items.count = 0;
	return TAKE(fields->error);
}
