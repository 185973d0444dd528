// Events about the work that the runtime does before a method can run.
#include "parsers/clr/layouts.h"

const struct clr_field clr_lookup_start_layout[] = {
	{"MethodID", CLR_HEX64, 0, false},
	{"ClrInstanceID", CLR_U16, 0, true},
	{0},
};

const struct clr_field clr_type_load_start_layout[] = {
	{"TypeLoadStartID", CLR_U32, 0, false},
	{"ClrInstanceID", CLR_U16, 0, true},
	{0},
};

void clr_emit_start(const struct clr_payload *payload)
{
	facts_interval(payload->facts,
		       &(struct interval_fact){.at = payload->at,
					       .kind = (enum interval_kind)payload->detail,
					       .id = payload->fields[0].number});
}

const struct clr_field clr_type_load_stop_layout[] = {
	{"TypeLoadStartID", CLR_U32, 0, false}, {"ClrInstanceID", CLR_U16, 0, true},
	{"LoadLevel", CLR_U16, 0, true},	{"TypeID", CLR_HEX64, 0, false},
	{"TypeName", CLR_STRING, 0, false},	{0},
};

void clr_emit_type_load_stop(const struct clr_payload *payload)
{
	facts_type_loaded(payload->facts, payload->at, payload->fields[3].number,
			  payload->fields[4].text);
	facts_interval(payload->facts, &(struct interval_fact){.at = payload->at,
							       .kind = INTERVAL_TYPE_LOAD,
							       .stop = true,
							       .succeeded = true,
							       .id = payload->fields[0].number,
							       .name = payload->fields[4].text});
}

// clang-format off
#define ASSEMBLY_LOAD_FIELDS \
	{"ClrInstanceID", CLR_U16, 0, true}, {"AssemblyName", CLR_STRING, 0, false}, \
	{"AssemblyPath", CLR_STRING, 0, true}, {"RequestingAssembly", CLR_STRING, 0, true}, \
	{"AssemblyLoadContext", CLR_STRING, 0, true}, \
	{"RequestingAssemblyLoadContext", CLR_STRING, 0, true}
// clang-format on

const struct clr_field clr_assembly_load_start_layout[] = {ASSEMBLY_LOAD_FIELDS, {0}};

const struct clr_field clr_assembly_load_stop_layout[] = {
	ASSEMBLY_LOAD_FIELDS,
	{"Success", CLR_BOOLEAN, 0, false},
	{"ResultAssemblyName", CLR_STRING, 0, true},
	{"ResultAssemblyPath", CLR_STRING, 0, false},
	{"Cached", CLR_BOOLEAN, 0, true},
	{0},
};

void clr_emit_assembly_load(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	bool stop = payload->detail;
	facts_interval(payload->facts,
		       &(struct interval_fact){.at = payload->at,
					       .kind = INTERVAL_ASSEMBLY_LOAD,
					       .stop = stop,
					       .succeeded = stop && fields[6].number,
					       .name = fields[1].text,
					       .path = stop ? fields[8].text : NULL});
}

const struct clr_field clr_il_stub_layout[] = {
	{"ClrInstanceID", CLR_U16, 0, true},
	{"ModuleID", CLR_HEX64, 0, false},
	{"StubMethodID", CLR_HEX64, 0, false},
	{"StubFlags", CLR_HEX32, 0, false},
	{"ManagedInteropMethodToken", CLR_HEX32, 0, false},
	{"ManagedInteropMethodNamespace", CLR_STRING, 0, false},
	{"ManagedInteropMethodName", CLR_STRING, 0, false},
	{"ManagedInteropMethodSignature", CLR_STRING, 0, false},
	{"NativeMethodSignature", CLR_STRING, 0, true},
	{"StubMethodSignature", CLR_STRING, 0, true},
	{"StubMethodILCode", CLR_STRING, 0, true},
	{0},
};

void clr_emit_il_stub(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	facts_il_stub(
		payload->facts, payload->at, fields[2].number,
		&(struct il_stub){.flags = (uint32_t)fields[3].number,
				  .token = (uint32_t)fields[4].number,
				  .module_id = fields[1].number,
				  .target = {fields[5].text, fields[6].text, fields[7].text}});
}
