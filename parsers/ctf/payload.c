#include "parsers/ctf/events.h"

#include "parsers/ctf/wire.h"

void ctf_payload_deinit(struct ctf_payload *payload)
{
	vec_free(&payload->fields);
	text_deinit(&payload->packed);
}

void ctf_pack_string(struct text *packed, const char *text)
{
	uint16_t units[128];
	size_t count = 0;
	for (const char *end = text + strlen(text); text < end;) {
		uint32_t character = (uint8_t)*text;
		text += character < 0x80 ? 1 : utf8_next(text, (size_t)(end - text), &character);
		if (character > 0xffff) {
			units[count++] =
				htole16((uint16_t)(0xd800 + ((character - 0x10000) >> 10)));
			character = 0xdc00 + (character & 0x3ff);
		}
		units[count++] = htole16((uint16_t)character);
		if (count + 2 > COUNT_OF(units)) {
			text_add_bytes(packed, units, count * sizeof(*units));
			count = 0;
		}
	}
	units[count++] = 0;
	text_add_bytes(packed, units, count * sizeof(*units));
}

static void read_number(struct ctf_payload *payload, struct cursor *wire, struct event_field *field)
{
	uint8_t width = cursor_u8(wire);
	field->number = cursor_u64(wire);
	if (field->kind == FIELD_REAL && width == sizeof(float)) {
		union {
			float real;
			uint32_t bits;
		} single = {(float)field->real};
		wire_add_number(&payload->packed, single.bits, width);
	} else {
		wire_add_number(&payload->packed, field->number, MIN(width, sizeof(field->number)));
	}
}

// Returns the depth of groups after the field.
static int read_value(struct ctf_payload *payload, struct cursor *wire, struct event_field *field,
		      int depth)
{
	switch (field->kind) {
	case FIELD_UNSIGNED:
	case FIELD_SIGNED:
	case FIELD_HEX:
	case FIELD_REAL:
		read_number(payload, wire, field);
		return depth;
	case FIELD_TEXT:
		field->text = cursor_string(wire);
		ctf_pack_string(&payload->packed, field->text);
		return depth;
	case FIELD_OBJECT:
	case FIELD_LIST:
		return depth + 1;
	case FIELD_END:
		return depth - 1;
	default:
		return -1;
	}
}

struct clrtrace_error *ctf_payload_read(struct ctf_payload *payload, struct cursor *wire)
{
	payload->fields.count = 0;
	text_cut(&payload->packed, 0);
	int depth = 0;
	while (cursor_left(wire) && depth >= 0 && depth <= WIRE_MAX_DEPTH) {
		uint8_t kind = cursor_u8(wire);
		struct event_field field = {.name = cursor_string(wire), .kind = kind};
		if (kind == WIRE_FIELD_PACKED) {
			struct cursor bytes = cursor_take(wire, cursor_u32(wire));
			text_add_bytes(&payload->packed, bytes.at, cursor_left(&bytes));
		} else {
			depth = read_value(payload, wire, &field, depth);
			TRY(vec_push(&payload->fields, field));
		}
	}
	if (depth)
		cursor_fail(wire);
	return text_check(&payload->packed);
}

const struct event_field *ctf_payload_field(const struct ctf_payload *payload, const char *name,
					    enum field_kind kind)
{
	vec_each(field, &payload->fields)
		if (field->kind == kind && same_text(field->name, name))
			return field;
	return NULL;
}
