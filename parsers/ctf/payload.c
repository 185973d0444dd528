#include "parsers/ctf/events.h"

#include "parsers/ctf/wire.h"

void ctf_payload_deinit(struct ctf_payload *payload)
{
	vec_free(&payload->fields);
	text_deinit(&payload->packed);
}

// Adds UTF-8 text as the runtime packs a string: UTF-16 and a zero unit.
static void ctf_pack_string(struct text *packed, const char *text)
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

// The first field of that name and kind, or NULL.
static const struct event_field *ctf_payload_field(const struct ctf_payload *payload,
						   const char *name, enum field_kind kind)
{
	vec_each(field, &payload->fields)
		if (field->kind == kind && same_text(field->name, name))
			return field;
	return NULL;
}

// ---- EventSource events ----
// LTTng knows no EventSource. The runtime wraps the events of all of them in its own
// DotNETRuntime:EventSource, with the arguments as text that is nearly JSON:
//	{\"benchmarkName\":\"Sum(a: \"x\")\"}	{\"totalOperations\":4096}

#define QUOTE "\\\""
#define NAME_KEY QUOTE "benchmarkName" QUOTE ":" QUOTE
#define NAME_END QUOTE "}"
#define OPERATIONS_KEY QUOTE "totalOperations" QUOTE ":"

static char unescape(char letter)
{
	static const char letters[] = "bfnrt";
	const char *found = strchr(letters, letter);
	if (found)
		return "\b\f\n\r\t"[found - letters];
	return letter;
}

// A quote inside the value looks like the one that closes it, but the name is the only argument.
static void pack_name(struct text *packed, const char *value)
{
	if (!ends_with_nocase(value, NAME_END))
		return;
	SCOPED(text_deinit) struct text name = {0};
	for (const char *end = value + strlen(value) - strlen(NAME_END); value < end; value++) {
		if (*value == '\\' && value + 1 < end)
			text_add_char(&name, unescape(*++value));
		else
			text_add_char(&name, *value);
	}
	ctf_pack_string(packed, text_string(&name));
	packed->failed |= name.failed;
}

// Old runtimes quote numbers too.
static void pack_operations(struct text *packed, const char *value)
{
	value += strspn(value, QUOTE);
	char *end = NULL;
	long long operations = strtoll(value, &end, 10);
	if (end > value)
		wire_add_number(packed, (uint64_t)operations, sizeof(int64_t));
}

const struct clr_event_type *ctf_unwrap_event_source(struct ctf_payload *payload)
{
	const struct event_field *source =
		ctf_payload_field(payload, "EventSourceName", FIELD_TEXT);
	if (!source || clr_provider_by_name(source->text) != CLR_PROVIDER_BENCHMARK)
		return NULL;
	const struct event_field *id = ctf_payload_field(payload, "EventID", FIELD_SIGNED);
	const struct event_field *arguments = ctf_payload_field(payload, "Payload", FIELD_TEXT);
	const struct clr_event_type *type =
		id && arguments ? clr_event_by_id(CLR_PROVIDER_BENCHMARK, (uint32_t)id->number)
				: NULL;
	if (!type)
		return NULL;

	text_cut(&payload->packed, 0);
	const char *name = strstr(arguments->text, NAME_KEY);
	const char *operations = strstr(arguments->text, OPERATIONS_KEY);
	if (name)
		pack_name(&payload->packed, name + strlen(NAME_KEY));
	else if (operations)
		pack_operations(&payload->packed, operations + strlen(OPERATIONS_KEY));
	return type;
}
