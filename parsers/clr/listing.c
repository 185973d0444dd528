// Reads every field of a payload, for `clrtrace events`.
#include "parsers/clr/layouts.h"

struct payload_lister {
	struct fields *listed;
	struct cursor c;
	int version;
	unsigned pointer_size;
	uint64_t count; // the last CLR_COUNT
};

static void list_offsets(struct payload_lister *lister, const char *name, uint64_t count)
{
	field_number(lister->listed, name, FIELD_LIST, 0);
	for (struct cursor c = cursor_take(&lister->c, count * 4); cursor_left(&c);)
		field_number(lister->listed, NULL, FIELD_SIGNED, (uint64_t)(int32_t)cursor_u32(&c));
	field_number(lister->listed, NULL, FIELD_END, 0);
}

static void list_bytes(struct payload_lister *lister, const char *name)
{
	text_cut(&lister->listed->scratch, 0);
	for (struct cursor c = cursor_take(&lister->c, lister->count); cursor_left(&c);)
		text_printf(&lister->listed->scratch, "%02x", cursor_u8(&c));
	field_scratch(lister->listed, name);
}

static void list_layout(struct payload_lister *lister, const struct clr_field *layout);

static void list_items(struct payload_lister *lister, const struct clr_field *list)
{
	bool named = *list[1].name;
	field_number(lister->listed, list->name, FIELD_LIST, 0);
	for (uint64_t left = lister->count; left && !cursor_failed(&lister->c); left--) {
		if (named)
			field_number(lister->listed, NULL, FIELD_OBJECT, 0);
		list_layout(lister, list + 1);
		if (named)
			field_number(lister->listed, NULL, FIELD_END, 0);
	}
	field_number(lister->listed, NULL, FIELD_END, 0);
}

static void list_field(struct payload_lister *lister, const struct clr_field *spec)
{
	struct fields *listed = lister->listed;
	struct cursor *c = &lister->c;
	switch (spec->type) {
	case CLR_STRING:
		field_wide_string(listed, spec->name, c);
		break;
	case CLR_REASON:
		if (clr_reason_is_ansi(c))
			field_text(listed, spec->name, cursor_string(c));
		else
			field_wide_string(listed, spec->name, c);
		break;
	case CLR_GUID:
		field_guid(listed, spec->name, c);
		break;
	case CLR_DOUBLE:
		field_real(listed, spec->name, c, sizeof(double));
		break;
	case CLR_POINTER:
	case CLR_SIZE:
		field_number(listed, spec->name,
			     spec->type == CLR_SIZE ? FIELD_UNSIGNED : FIELD_HEX,
			     cursor_pointer(c, lister->pointer_size));
		break;
	case CLR_COUNT:
		lister->count = field_u32(listed, spec->name, c);
		break;
	case CLR_BYTES:
		list_bytes(lister, spec->name);
		break;
	case CLR_LIST:
		list_items(lister, spec);
		break;
	case CLR_IL_MAP:
		lister->count = field_number(listed, spec->name, FIELD_UNSIGNED, cursor_u16(c));
		list_offsets(lister, "ILOffsets", lister->count);
		list_offsets(lister, "NativeOffsets", lister->count);
		break;
	default: {
		struct event_field field = {0};
		clr_read_integer(spec, c, &field);
		fields_keep(listed, field);
	}
	}
}

static void list_layout(struct payload_lister *lister, const struct clr_field *layout)
{
	for (const struct clr_field *spec = layout; spec->name; spec++) {
		if (clr_has_field(spec, lister->version, &lister->c))
			list_field(lister, spec);
		if (spec->type == CLR_LIST)
			return;
	}
}

struct clrtrace_error *clr_list_fields(struct fields *listed, const struct clr_field *layout,
				       struct cursor payload, struct event *event)
{
	listed->items.count = 0;
	fields_drop_texts(listed);
	struct payload_lister lister = {listed, payload, event->version,
					event->payload_pointer_size, 0};
	list_layout(&lister, layout);
	TRY(TAKE(listed->error));
	event->fields = listed->items.items;
	event->field_count = cursor_failed(&lister.c) ? 0 : listed->items.count;
	return NULL;
}
