// Reads a payload by its layout. Later versions of an event only add fields, so bytes that are left
// over are no fault.
#include "parsers/clr/layouts.h"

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

void clr_read_integer(const struct clr_field *spec, struct cursor *c, struct event_field *field)
{
	field->name = spec->name;
	field->kind = FIELD_UNSIGNED;
	if (spec->type == CLR_HEX32 || spec->type == CLR_HEX64)
		field->kind = FIELD_HEX;
	else if (spec->type == CLR_BOOLEAN)
		field->kind = FIELD_BOOLEAN;
	if (spec->type == CLR_U8)
		field->number = cursor_u8(c);
	else if (spec->type == CLR_U16)
		field->number = cursor_u16(c);
	else if (spec->type == CLR_U64 || spec->type == CLR_HEX64)
		field->number = cursor_u64(c);
	else
		field->number = cursor_u32(c);
}

static void read_field(struct clr_decoder *decoder, const struct clr_field *spec, size_t position,
		       struct cursor *c)
{
	struct clr_payload *payload = &decoder->payload;
	struct event_field *field = &payload->fields[position];
	field->name = spec->name;
	switch (spec->type) {
	case CLR_STRING:
	case CLR_REASON:
		field->kind = FIELD_TEXT;
		field->text = spec->type == CLR_REASON && clr_reason_is_ansi(c)
				      ? cursor_string(c)
				      : read_string(decoder, &decoder->strings[position], c,
						    !spec->unused);
		break;
	case CLR_GUID:
		field->kind = FIELD_GUID;
		field->guid = cursor_guid(c);
		break;
	case CLR_IL_MAP:
		field->kind = FIELD_UNSIGNED;
		field->number = cursor_u16(c);
		payload->il_offsets = cursor_take(c, field->number * 4);
		payload->native_offsets = cursor_take(c, field->number * 4);
		break;
	default:
		clr_read_integer(spec, c, field);
	}
}

void clr_lose_payload(const struct clr_payload *payload, const struct cursor *c)
{
	facts_loss(payload->facts, LOSS_BAD_EVENT, 1, payload->file, cursor_offset(c),
		   "the payload of %s is too short", payload->name);
	facts_gap(payload->facts, gap_at(GAP_EVENTS, payload->at));
}

static void emit_facts(struct clr_decoder *decoder, const struct clr_event_type *type, int version,
		       struct cursor c)
{
	struct clr_payload *payload = &decoder->payload;
	payload->name = type->name;
	payload->detail = type->detail;
	payload->offset = cursor_offset(&c);
	size_t count = 0;
	for (const struct clr_field *spec = type->layout; spec->name && spec->type != CLR_LIST;
	     spec++, count++) {
		if (clr_has_field(spec, version, &c))
			read_field(decoder, spec, count, &c);
		else
			payload->fields[count] = (struct event_field){.guid = {{0}}};
	}
	payload->fields[count].name = NULL;
	payload->list = c;
	if (cursor_failed(&c))
		clr_lose_payload(payload, &c);
	else
		type->emit(payload);
}

bool clr_event_gives_facts(const struct clr_event_type *type)
{
	return type && type->use != CLR_FOR_LISTING;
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
	decoder->payload.at = event->at;
	if (gives_facts(type, facts))
		emit_facts(decoder, type, event->version, payload);
	if (facts_listing(facts))
		facts_fail(facts, clr_list_fields(&decoder->listed, type->layout, payload, event));
}
