// Events about types, and about the instantiations of methods.
#include "parsers/clr/layouts.h"

const struct clr_field clr_bulk_type_layout[] = {
	{"Count", CLR_COUNT, 0, false},
	{"ClrInstanceID", CLR_U16, 0, true},
	{"Values", CLR_LIST, 0, false},
	{"TypeID", CLR_HEX64, 0, false},
	{"ModuleID", CLR_HEX64, 0, false},
	{"TypeNameID", CLR_HEX32, 0, false},
	{"Flags", CLR_HEX32, 0, true},
	{"CorElementType", CLR_U8, 0, false},
	{"Name", CLR_STRING, 0, false},
	{"TypeParameterCount", CLR_COUNT, 0, false},
	{"TypeParameters", CLR_LIST, 0, false},
	{"", CLR_HEX64, 0, false},
	{0},
};

static struct type_ids read_type_ids(struct cursor *c, uint32_t count)
{
	return (struct type_ids){cursor_take(c, (uint64_t)count * sizeof(uint64_t)).at, count};
}

void clr_emit_bulk_type(const struct clr_payload *payload)
{
	SCOPED(text_deinit) struct text name = {0};
	struct cursor c = payload->list;
	for (uint64_t i = 0; i < payload->fields[0].number; i++) {
		struct type_fact type = {.at = payload->at};
		type.type_id = cursor_u64(&c);
		type.module_id = cursor_u64(&c);
		type.token = cursor_u32(&c);
		cursor_skip(&c, sizeof(uint32_t));
		type.element = cursor_u8(&c);
		text_cut(&name, 0);
		text_add_utf16(&name, cursor_utf16(&c));
		type.name = text_string(&name);
		type.arguments = read_type_ids(&c, cursor_u32(&c));
		if (cursor_failed(&c)) {
			clr_lose_payload(payload, &c);
			return;
		}
		facts_fail(payload->facts, text_check(&name));
		facts_type(payload->facts, &type);
	}
}

const struct clr_field clr_method_details_layout[] = {
	{"MethodID", CLR_HEX64, 0, false},
	{"TypeID", CLR_HEX64, 0, false},
	{"MethodToken", CLR_HEX32, 0, false},
	{"TypeParameterCount", CLR_COUNT, 0, false},
	{"LoaderModuleID", CLR_HEX64, 0, true},
	{"TypeParameters", CLR_LIST, 0, false},
	{"", CLR_HEX64, 0, false},
	{0},
};

void clr_emit_method_details(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	struct cursor c = payload->list;
	struct instantiation_fact method = {
		.at = payload->at,
		.method_id = fields[0].number,
		.type_id = fields[1].number,
		.token = (uint32_t)fields[2].number,
		.arguments = read_type_ids(&c, (uint32_t)fields[3].number),
	};
	if (cursor_failed(&c))
		clr_lose_payload(payload, &c);
	else
		facts_instantiation(payload->facts, &method);
}
