// Events about methods and their code.
#include "parsers/clr/layouts.h"

enum {
	METHOD_DYNAMIC = 0x1,
	METHOD_GENERIC = 0x2,
	METHOD_SHARED_GENERIC = 0x4,
	METHOD_JITTED = 0x8,
	METHOD_HELPER = 0x10,
	METHOD_REJECTED_BY_PROFILER = 0x20,
	METHOD_REJECTED_BY_RUNTIME = 0x40,
	METHOD_TIER_SHIFT = 7,
	METHOD_EXTENT_SHIFT = 28,
};

// clang-format off
#define METHOD_FIELDS \
	{"MethodID", CLR_HEX64, 0, false}, {"ModuleID", CLR_HEX64, 0, false}, \
	{"MethodStartAddress", CLR_HEX64, 0, false}, {"MethodSize", CLR_U32, 0, false}, \
	{"MethodToken", CLR_HEX32, 0, false}, {"MethodFlags", CLR_HEX32, 0, false}
#define NAME_FIELDS(prefix, signature, unused) \
	{prefix "Namespace", CLR_STRING, 0, unused}, {prefix "Name", CLR_STRING, 0, unused}, \
	{prefix signature, CLR_STRING, 0, unused}
// clang-format on

enum {
	ID,
	MODULE,
	START,
	SIZE,
	TOKEN,
	FLAGS,
	NAMES,
	PLAIN_REJIT_ID = 7,
	VERBOSE_REJIT_ID = 10
};

const struct clr_field clr_method_layout[] = {
	METHOD_FIELDS,
	{"ClrInstanceID", CLR_U16, 1, true},
	{"ReJITID", CLR_U64, 2, false},
	{0},
};

const struct clr_field clr_verbose_method_layout[] = {
	METHOD_FIELDS,
	NAME_FIELDS("Method", "Signature", false),
	{"ClrInstanceID", CLR_U16, 1, true},
	{"ReJITID", CLR_U64, 2, false},
	{0},
};

static struct method_name name_at(const struct event_field *fields)
{
	return (struct method_name){fields[0].text, fields[1].text, fields[2].text};
}

static enum tier tier_of(uint64_t flags)
{
	static const enum tier jitted[] = {
		TIER_JIT, TIER_MIN_OPTS, TIER_FULL_OPTS,      TIER_0,
		TIER_1,	  TIER_1_OSR,	 TIER_0_INSTRUMENTED, TIER_1_INSTRUMENTED,
	};
	if (flags & METHOD_HELPER)
		return TIER_STUB;
	// Precompiled code carries the tier bits of FullOpts, so the jitted flag decides first. The
	// linker makes it NGen in a module that is not ReadyToRun.
	if (!(flags & (METHOD_JITTED | METHOD_DYNAMIC)))
		return TIER_READY_TO_RUN;
	return jitted[(flags >> METHOD_TIER_SHIFT) % COUNT_OF(jitted)];
}

static enum rejection rejection_of(uint64_t flags)
{
	if (flags & METHOD_REJECTED_BY_PROFILER)
		return REJECTED_BY_PROFILER;
	return flags & METHOD_REJECTED_BY_RUNTIME ? REJECTED_BY_RUNTIME : NOT_REJECTED;
}

static void emit_code(const struct clr_payload *payload, struct method_name name, uint64_t rejit_id)
{
	const struct event_field *fields = payload->fields;
	uint64_t flags = fields[FLAGS].number;
	// Zeros are well-formed, and would pass for precompiled code.
	bool zeroed = !flags && same_text(name.type, "") && same_text(name.method, "");
	if (!fields[START].number || zeroed) {
		if (payload->detail == EVENT_UNLOAD)
			return;
		facts_gap(payload->facts, gap_at(GAP_EVENTS, payload->at));
		facts_loss(payload->facts, LOSS_BAD_EVENT, 1, payload->file, payload->offset,
			   "a method has no %s", zeroed ? "name and no flags" : "address");
		return;
	}
	// A JIT helper has no type and no signature, for which the runtime writes "NULL".
	if (flags & METHOD_HELPER && same_text(name.type, "NULL"))
		name = (struct method_name){.method = name.method};
	facts_code(payload->facts,
		   &(struct code_fact){
			   .at = payload->at,
			   .kind = (enum event_kind)payload->detail,
			   .tier = tier_of(flags),
			   .method_id = fields[ID].number,
			   .module_id = fields[MODULE].number,
			   .rejit_id = rejit_id,
			   .start = fields[START].number,
			   .size = (uint32_t)fields[SIZE].number,
			   .token = (uint32_t)fields[TOKEN].number,
			   .dynamic = flags & METHOD_DYNAMIC,
			   .generic = flags & (METHOD_GENERIC | METHOD_SHARED_GENERIC),
			   .shared = flags & METHOD_SHARED_GENERIC,
			   .cold = flags >> METHOD_EXTENT_SHIFT,
			   .rejection = rejection_of(flags),
			   .name = name,
		   });
}

void clr_emit_method(const struct clr_payload *payload)
{
	emit_code(payload, (struct method_name){0}, payload->fields[PLAIN_REJIT_ID].number);
}

void clr_emit_verbose_method(const struct clr_payload *payload)
{
	emit_code(payload, name_at(&payload->fields[NAMES]),
		  payload->fields[VERBOSE_REJIT_ID].number);
}

const struct clr_field clr_jitting_layout[] = {
	{"MethodID", CLR_HEX64, 0, false},
	{"ModuleID", CLR_HEX64, 0, true},
	{"MethodToken", CLR_HEX32, 0, true},
	{"MethodILSize", CLR_U32, 0, false},
	NAME_FIELDS("Method", "Signature", true),
	{"ClrInstanceID", CLR_U16, 1, true},
	{0},
};

void clr_emit_jitting(const struct clr_payload *payload)
{
	facts_compile_began(payload->facts, payload->at, payload->fields[0].number,
			    (uint32_t)payload->fields[3].number);
}

const struct clr_field clr_entry_point_layout[] = {
	{"MethodID", CLR_HEX64, 0, false},
	NAME_FIELDS("Method", "Signature", false),
	{"EntryPoint", CLR_HEX64, 0, false},
	{"ClrInstanceID", CLR_U16, 0, true},
	{0},
};

// An entry point of 0 says that there was no precompiled code to use.
void clr_emit_entry_point(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	facts_interval(payload->facts, &(struct interval_fact){.at = payload->at,
							       .kind = INTERVAL_LOOKUP,
							       .stop = true,
							       .succeeded = fields[4].number,
							       .id = fields[0].number});
	if (!fields[4].number)
		return;
	facts_code(payload->facts, &(struct code_fact){
					   .at = payload->at,
					   .kind = EVENT_ENTRY_POINT,
					   .tier = TIER_READY_TO_RUN,
					   .method_id = fields[0].number,
					   .start = fields[4].number,
					   .name = name_at(&fields[1]),
				   });
}

const struct clr_field clr_inlining_layout[] = {
	NAME_FIELDS("MethodBeingCompiled", "NameSignature", false),
	NAME_FIELDS("Inliner", "NameSignature", false),
	NAME_FIELDS("Inlinee", "NameSignature", false),
	{"ClrInstanceID", CLR_U16, 0, true},
	{0},
};

const struct clr_field clr_refusal_layout[] = {
	NAME_FIELDS("MethodBeingCompiled", "NameSignature", false),
	NAME_FIELDS("Inliner", "NameSignature", false),
	NAME_FIELDS("Inlinee", "NameSignature", false),
	{"FailAlways", CLR_BOOLEAN, 0, true},
	{"FailReason", CLR_REASON, 0, false},
	{"ClrInstanceID", CLR_U16, 0, true},
	{0},
};

void clr_emit_inlining(const struct clr_payload *payload)
{
	const struct event_field *fields = payload->fields;
	struct method_name compiled = name_at(&fields[0]);
	struct inlining inlining = {.inliner = name_at(&fields[3]),
				    .inlinee = name_at(&fields[6]),
				    .refusal = payload->detail ? fields[10].text : NULL};
	inlining.nested = !same_method_name(&compiled, &inlining.inliner);
	facts_inlining(payload->facts, payload->at, &inlining);
}

const struct clr_field clr_il_map_layout[] = {
	{"MethodID", CLR_HEX64, 0, false},   {"ReJITID", CLR_U64, 0, true},
	{"MethodExtent", CLR_U8, 0, true},   {"CountOfMapEntries", CLR_IL_MAP, 0, false},
	{"ClrInstanceID", CLR_U16, 0, true}, {0},
};

void clr_emit_il_map(const struct clr_payload *payload)
{
	if (!facts_want_il_maps(payload->facts))
		return;
	size_t count = (size_t)payload->fields[3].number;
	AUTO(free) struct il_mapping *entries = new_array(count, sizeof(*entries));
	if (!entries) {
		facts_fail(payload->facts, error_no_memory());
		return;
	}
	struct cursor il = payload->il_offsets, native = payload->native_offsets;
	for (size_t i = 0; i < count; i++)
		entries[i] = (struct il_mapping){cursor_u32(&native), (int32_t)cursor_u32(&il)};
	facts_il_map(payload->facts, payload->at, payload->fields[0].number, payload->detail,
		     entries, count);
}
