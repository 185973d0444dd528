// Reads a payload by its layout. Later versions of an event only add fields, so bytes that are left
// over are no fault.
#include "parsers/clr/layouts.h"
#include "parsers/fields.h"

struct clr_decoder {
	struct clr_payload payload;
	struct text strings[CLR_FIELDS_MAX];
	struct fields listed;
};

struct clrtrace_error *clr_decoder_create(struct facts *facts, struct clr_decoder **decoder)
{
	*decoder = calloc(1, sizeof(**decoder));
	TRY_ALLOC(*decoder);
	(*decoder)->payload.facts = facts;
	(*decoder)->listed.listing = true;
	return NULL;
}

void clr_decoder_destroy(struct clr_decoder *decoder)
{
	if (!decoder)
		return;
	for (size_t i = 0; i < CLR_FIELDS_MAX; i++)
		text_deinit(&decoder->strings[i]);
	fields_deinit(&decoder->listed);
	free(decoder);
}

static const char *read_string(struct clr_decoder *decoder, struct text *text, struct cursor *c,
			       bool wanted)
{
	struct cursor units = cursor_utf16(c);
	if (!wanted)
		return NULL;
	text_cut(text, 0);
	text_add_utf16(text, units);
	if (text->failed)
		facts_fail(decoder->payload.facts, error_no_memory());
	return text_string(text);
}

static void read_field(struct clr_decoder *decoder, const struct clr_field *spec, size_t position,
		       struct cursor *c)
{
	struct clr_payload *payload = &decoder->payload;
	struct event_field *field = &payload->fields[position];
	field->name = spec->name;
	field->kind =
		spec->type == CLR_HEX32 || spec->type == CLR_HEX64 ? FIELD_HEX : FIELD_UNSIGNED;
	switch (spec->type) {
	case CLR_U8:
		field->number = cursor_u8(c);
		break;
	case CLR_U16:
		field->number = cursor_u16(c);
		break;
	case CLR_U32:
	case CLR_HEX32:
		field->number = cursor_u32(c);
		break;
	case CLR_U64:
	case CLR_HEX64:
		field->number = cursor_u64(c);
		break;
	case CLR_BOOLEAN:
		field->kind = FIELD_BOOLEAN;
		field->number = cursor_u32(c);
		break;
	case CLR_STRING:
		field->kind = FIELD_TEXT;
		field->text = read_string(decoder, &decoder->strings[position], c,
					  !spec->unused || facts_listing(payload->facts));
		break;
	case CLR_GUID:
		field->kind = FIELD_GUID;
		field->guid = cursor_guid(c);
		break;
	case CLR_IL_MAP:
		field->number = cursor_u16(c);
		payload->il_offsets = cursor_take(c, field->number * 4);
		payload->native_offsets = cursor_take(c, field->number * 4);
		break;
	}
}

// Returns how many fields the layout has. Without a stated version, a field that a later one added
// is read whenever bytes are left.
static size_t read_fields(struct clr_decoder *decoder, const struct clr_field *layout, int version,
			  struct cursor *c)
{
	size_t count = 0;
	for (const struct clr_field *spec = layout; spec->name; spec++, count++) {
		if (spec->since <= MAX(version, 0) || (version < 0 && cursor_left(c)))
			read_field(decoder, spec, count, c);
		else
			decoder->payload.fields[count] = (struct event_field){.guid = {{0}}};
	}
	decoder->payload.fields[count].name = NULL;
	return count;
}

static void list_offsets(struct fields *listed, const char *name, struct cursor offsets)
{
	field_number(listed, name, FIELD_LIST, 0);
	while (cursor_left(&offsets))
		field_number(listed, NULL, FIELD_SIGNED, (uint64_t)(int32_t)cursor_u32(&offsets));
	field_number(listed, NULL, FIELD_END, 0);
}

static struct clrtrace_error *list_fields(struct clr_decoder *decoder,
					  const struct clr_field *layout, size_t count,
					  struct event *event)
{
	const struct clr_payload *payload = &decoder->payload;
	decoder->listed.items.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (payload->fields[i].name)
			fields_keep(&decoder->listed, payload->fields[i]);
		if (layout[i].type == CLR_IL_MAP) {
			list_offsets(&decoder->listed, "ILOffsets", payload->il_offsets);
			list_offsets(&decoder->listed, "NativeOffsets", payload->native_offsets);
		}
	}
	TRY(TAKE(decoder->listed.error));
	event->fields = decoder->listed.items.items;
	event->field_count = decoder->listed.items.count;
	return NULL;
}

static bool gives_facts(const struct clr_event_type *type, const struct facts *facts)
{
	return type->use == CLR_FOR_ALL ||
	       (type->use == CLR_FOR_STARTUP && facts_want_startup(facts));
}

bool clr_event_is_wanted(const struct clr_event_type *type, const struct facts *facts)
{
	return type && (gives_facts(type, facts) || facts_listing(facts));
}

void clr_decode(struct clr_decoder *decoder, const struct clr_event_type *type, const char *file,
		struct cursor payload, struct event *event)
{
	struct facts *facts = decoder->payload.facts;
	event->name = type->name;
	event->fields = NULL;
	event->field_count = 0;
	event->keeps_payload = type->keeps_payload;
	decoder->payload.file = file;
	decoder->payload.offset = cursor_offset(&payload);
	size_t count = read_fields(decoder, type->layout, event->version, &payload);
	if (cursor_failed(&payload)) {
		if (!gives_facts(type, facts))
			return;
		facts_loss(facts, LOSS_BAD_EVENT, 1, file, cursor_offset(&payload),
			   "the payload of %s is too short", type->name);
		facts_gap(facts, gap_at(GAP_EVENTS, event->at));
		return;
	}
	decoder->payload.at = event->at;
	decoder->payload.detail = type->detail;
	if (type->emit && gives_facts(type, facts))
		type->emit(&decoder->payload);
	if (facts_listing(facts))
		facts_fail(facts, list_fields(decoder, type->layout, count, event));
}
