#include "parsers/etl/record.h"

enum {
	MORE_FOLLOWS = 0x80,
	TYPE_BITS = 0x1f,
	SHAPE_BITS = 0x60,
	SHAPE_FIXED_ARRAY = 0x20,
	SHAPE_COUNTED_ARRAY = 0x40,
	SHAPE_CUSTOM = 0x60,
	FORMAT_BOOLEAN = 3,

	NESTING_MAX = 32,
	STEPS_MAX = 1 << 17, // above a record's size, so only empty structs and arrays run out
};

enum tracelogging_type {
	TYPE_UTF16 = 1,
	TYPE_STRING,
	TYPE_I8,
	TYPE_U8,
	TYPE_I16,
	TYPE_U16,
	TYPE_I32,
	TYPE_U32,
	TYPE_I64,
	TYPE_U64,
	TYPE_FLOAT,
	TYPE_DOUBLE,
	TYPE_BOOL32,
	TYPE_BINARY,
	TYPE_GUID,
	TYPE_POINTER,
	TYPE_FILETIME,
	TYPE_SYSTEMTIME,
	TYPE_SID,
	TYPE_HEX32,
	TYPE_HEX64,
	TYPE_COUNTED_UTF16,
	TYPE_COUNTED_STRING,
	TYPE_STRUCT,
	TYPE_COUNTED_BINARY,
};

static const struct integer_type integer_types[TYPE_BITS + 1] = {
	[TYPE_I8] = {1, FIELD_SIGNED},	    [TYPE_U8] = {1, FIELD_UNSIGNED},
	[TYPE_I16] = {2, FIELD_SIGNED},	    [TYPE_U16] = {2, FIELD_UNSIGNED},
	[TYPE_I32] = {4, FIELD_SIGNED},	    [TYPE_U32] = {4, FIELD_UNSIGNED},
	[TYPE_I64] = {8, FIELD_SIGNED},	    [TYPE_U64] = {8, FIELD_UNSIGNED},
	[TYPE_HEX32] = {4, FIELD_HEX},	    [TYPE_HEX64] = {8, FIELD_HEX},
	[TYPE_BOOL32] = {4, FIELD_BOOLEAN}, [TYPE_FILETIME] = {8, FIELD_UNSIGNED},
};

struct tracelogging_field {
	const char *name;
	enum tracelogging_type type;
	unsigned shape;
	unsigned format; // of a struct, how many members follow it in the schema
	unsigned count;	 // of a fixed array
};

struct tracelogging_decoder {
	struct fields *fields;
	struct cursor payload; // fails at anything that cannot be read
	unsigned pointer_size;
	unsigned steps;
};

static void skip_tags(struct cursor *schema)
{
	while (cursor_u8(schema) & MORE_FOLLOWS)
		continue;
}

static bool take_step(struct tracelogging_decoder *decoder)
{
	if (++decoder->steps > STEPS_MAX)
		cursor_fail(&decoder->payload);
	return !cursor_failed(&decoder->payload);
}

static struct tracelogging_field read_description(struct tracelogging_decoder *decoder,
						  struct cursor *schema)
{
	struct tracelogging_field field = {.name = cursor_string(schema)};
	unsigned type = cursor_u8(schema), format = type & MORE_FOLLOWS ? cursor_u8(schema) : 0;
	if (format & MORE_FOLLOWS)
		skip_tags(schema);
	field.type = type & TYPE_BITS;
	field.shape = type & SHAPE_BITS;
	field.format = format % MORE_FOLLOWS;
	if (field.shape == SHAPE_FIXED_ARRAY)
		field.count = cursor_u16(schema);
	if (field.shape == SHAPE_CUSTOM) {
		cursor_skip(schema, cursor_u16(schema));
		field = (struct tracelogging_field){field.name, .type = TYPE_BINARY};
	}
	if (cursor_failed(schema))
		cursor_fail(&decoder->payload);
	return field;
}

static unsigned member_count(const struct tracelogging_field *field)
{
	return field->type == TYPE_STRUCT ? field->format : 0;
}

static struct cursor counted(struct cursor *c)
{
	return cursor_take(c, cursor_u16(c));
}

static void add_integer(struct tracelogging_decoder *decoder,
			const struct tracelogging_field *field)
{
	struct integer_type type = integer_types[field->type];
	if (field->type == TYPE_POINTER)
		type = (struct integer_type){decoder->pointer_size, FIELD_HEX};
	if (type.size == 0) {
		cursor_fail(&decoder->payload);
		return;
	}
	uint64_t value = cursor_integer(&decoder->payload, type);
	field_number(decoder->fields, field->name,
		     field->format == FORMAT_BOOLEAN ? FIELD_BOOLEAN : type.kind, value);
}

static void print_system_time(struct cursor *c, struct text *text)
{
	unsigned words[8]; // the third is the day of the week
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = cursor_u16(c);
	text_printf(text, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", words[0], words[1], words[3],
		    words[4], words[5], words[6], words[7]);
}

static void print_sid(struct cursor *c, struct text *text)
{
	unsigned revision = cursor_u8(c), count = cursor_u8(c);
	uint64_t authority = 0;
	for (int i = 0; i < 6; i++)
		authority = authority << 8 | cursor_u8(c);
	text_printf(text, "S-%u-%" PRIu64, revision, authority);
	while (count-- > 0)
		text_printf(text, "-%" PRIu32, cursor_u32(c));
}

static void print_binary(struct cursor *c, struct text *text)
{
	for (struct cursor bytes = counted(c); cursor_left(&bytes) > 0;)
		text_printf(text, "%02x", cursor_u8(&bytes));
}

static void add_printed(struct tracelogging_decoder *decoder, const char *name,
			void (*print)(struct cursor *c, struct text *text))
{
	struct text *text = &decoder->fields->scratch;
	text_cut(text, 0);
	print(&decoder->payload, text);
	field_scratch(decoder->fields, name);
}

static void add_plain_value(struct tracelogging_decoder *decoder,
			    const struct tracelogging_field *field)
{
	struct fields *fields = decoder->fields;
	struct cursor *c = &decoder->payload;
	switch (field->type) {
	case TYPE_UTF16:
		field_wide_string(fields, field->name, c);
		break;
	case TYPE_STRING:
		field_text(fields, field->name, cursor_string(c));
		break;
	case TYPE_COUNTED_UTF16:
		field_utf16(fields, field->name, counted(c));
		break;
	case TYPE_COUNTED_STRING:
		field_bytes(fields, field->name, counted(c));
		break;
	case TYPE_GUID:
		field_guid(fields, field->name, c);
		break;
	case TYPE_FLOAT:
	case TYPE_DOUBLE:
		field_real(fields, field->name, c, field->type == TYPE_FLOAT ? 4 : 8);
		break;
	case TYPE_BINARY:
	case TYPE_COUNTED_BINARY:
		add_printed(decoder, field->name, print_binary);
		break;
	case TYPE_SYSTEMTIME:
		add_printed(decoder, field->name, print_system_time);
		break;
	case TYPE_SID:
		add_printed(decoder, field->name, print_sid);
		break;
	default:
		add_integer(decoder, field);
	}
}

static void add_field(struct tracelogging_decoder *decoder, struct cursor *schema,
		      unsigned nesting);

static void add_value(struct tracelogging_decoder *decoder, const struct tracelogging_field *field,
		      struct cursor members, unsigned nesting)
{
	if (field->type != TYPE_STRUCT) {
		add_plain_value(decoder, field);
		return;
	}
	if (nesting == NESTING_MAX)
		cursor_fail(&decoder->payload);
	field_number(decoder->fields, field->name, FIELD_OBJECT, 0);
	for (unsigned i = 0; i < member_count(field) && take_step(decoder); i++)
		add_field(decoder, &members, nesting + 1);
	field_number(decoder->fields, NULL, FIELD_END, 0);
}

static void add_field(struct tracelogging_decoder *decoder, struct cursor *schema, unsigned nesting)
{
	struct tracelogging_field field = read_description(decoder, schema);
	struct cursor members = *schema;
	for (unsigned left = member_count(&field); left > 0 && take_step(decoder); left--) {
		struct tracelogging_field member = read_description(decoder, schema);
		left += member_count(&member);
	}
	if (!field.shape) {
		add_value(decoder, &field, members, nesting);
		return;
	}
	if (field.shape == SHAPE_COUNTED_ARRAY)
		field.count = cursor_u16(&decoder->payload);
	field_number(decoder->fields, field.name, FIELD_LIST, 0);
	for (unsigned i = 0; i < field.count && take_step(decoder); i++)
		add_value(decoder, &field, members, nesting);
	field_number(decoder->fields, NULL, FIELD_END, 0);
}

static const char *read_name(struct cursor *c)
{
	const char *name = cursor_string(c);
	return *name ? name : NULL;
}

// Both items start with their own size.
const char *tracelogging_provider(const struct record *record)
{
	struct cursor traits = cursor_from(&record->traits, sizeof(uint16_t));
	return read_name(&traits);
}

const char *tracelogging_decode(const struct record *record, struct fields *fields)
{
	struct cursor schema = cursor_from(&record->schema, sizeof(uint16_t));
	skip_tags(&schema);
	const char *name = read_name(&schema);

	struct tracelogging_decoder decoder = {fields, record->payload, record->pointer_size, 0};
	while (cursor_left(&schema) > 0 && take_step(&decoder))
		add_field(&decoder, &schema, 0);
	if (cursor_failed(&decoder.payload))
		fields->items.count = 0;
	return name;
}
