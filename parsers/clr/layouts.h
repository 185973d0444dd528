// The payload layouts of the events that the decoder knows, and the facts that each one gives.
#pragma once

#include "parsers/clr/clr.h"
#include "parsers/fields.h"

enum clr_field_type {
	CLR_U8,
	CLR_U16,
	CLR_U32,
	CLR_U64,
	CLR_HEX32,
	CLR_HEX64,
	CLR_BOOLEAN, // four bytes
	CLR_STRING,  // UTF-16, ending in a zero unit
	// A text with only ClrInstanceID behind it: UTF-16, or ANSI in an event's older form. LTTng
	// has given both forms one name.
	CLR_REASON,
	CLR_GUID,
	CLR_IL_MAP, // a u16 count, then that many u32 IL offsets, then as many native ones
	CLR_COUNT,  // a u32, of the items or bytes that follow
	// It comes last, and the rest of the layout is one item. An item that is a bare value has
	// the name "".
	CLR_LIST,
	// These are only in events that give no fact.
	CLR_DOUBLE,
	CLR_POINTER,
	CLR_SIZE, // as wide as a pointer
	CLR_BYTES,
};

struct clr_field {
	const char *name; // the manifest's; NULL ends a layout
	enum clr_field_type type;
	uint8_t since; // the first version of the event that has it
	bool unused;   // listed, but no fact needs it
};

enum {
	CLR_FIELDS_MAX = 20
};

// A decoded payload. Fields that its version lacks are zero, and their texts NULL.
struct clr_payload {
	const char *name; // of the event
	const char *file; // with `offset`, where it lies
	uint64_t offset;
	struct facts *facts;
	struct origin at;
	int detail; // the event type's
	struct event_field fields[CLR_FIELDS_MAX];
	struct cursor il_offsets, native_offsets;
	struct cursor list; // from a CLR_LIST on, unread
};

// Counts a loss for a payload that ends where `c` failed.
void clr_lose_payload(const struct clr_payload *payload, const struct cursor *c);

// Without a stated version, a field that a later one added is read whenever bytes are left.
static inline bool clr_has_field(const struct clr_field *spec, int version, const struct cursor *c)
{
	return spec->since <= MAX(version, 0) || (version < 0 && cursor_left(c));
}

// For a CLR_REASON. In UTF-16 some zero byte comes earlier than three from the end.
static inline bool clr_reason_is_ansi(const struct cursor *c)
{
	size_t left = cursor_left(c);
	return left >= 3 && strnlen((const char *)c->at, left) == left - 3;
}

// For the types from CLR_U8 to CLR_BOOLEAN, and CLR_COUNT.
void clr_read_integer(const struct clr_field *spec, struct cursor *c, struct event_field *field);

// Sets the event's `fields`, which `listed` holds until the next call. A payload that is too short
// has none.
MUST_USE struct clrtrace_error *clr_list_fields(struct fields *listed,
						const struct clr_field *layout,
						struct cursor payload, struct event *event);

// Who needs an event. It is not decoded for anybody else.
enum clr_use {
	CLR_FOR_ALL,
	CLR_FOR_STARTUP,
	CLR_FOR_LISTING,
};

struct clr_event_type {
	enum clr_provider provider;
	uint32_t id;
	const char *name;
	const struct clr_field *layout;
	void (*emit)(const struct clr_payload *payload); // or NULL
	int detail;
	enum clr_use use;
	bool keeps_payload; // as in struct event
};

extern const struct clr_event_type clr_listed_types[]; // the last has no name

// Each `emit` stands beside its layout, so that it can name the fields by position.
extern const struct clr_field clr_method_layout[], clr_verbose_method_layout[],
	clr_jitting_layout[], clr_entry_point_layout[], clr_inlining_layout[], clr_refusal_layout[],
	clr_il_map_layout[];
void clr_emit_method(const struct clr_payload *payload);	 // detail: enum event_kind
void clr_emit_verbose_method(const struct clr_payload *payload); // the same
void clr_emit_jitting(const struct clr_payload *payload);
void clr_emit_entry_point(const struct clr_payload *payload);
void clr_emit_inlining(const struct clr_payload *payload); // detail: whether it failed
void clr_emit_il_map(const struct clr_payload *payload);   // detail: whether it comes first

extern const struct clr_field clr_lookup_start_layout[], clr_type_load_start_layout[],
	clr_type_load_stop_layout[], clr_assembly_load_start_layout[],
	clr_assembly_load_stop_layout[], clr_il_stub_layout[];
void clr_emit_start(const struct clr_payload *payload); // detail: enum interval_kind
void clr_emit_type_load_stop(const struct clr_payload *payload);
void clr_emit_assembly_load(const struct clr_payload *payload); // detail: whether it is the stop
void clr_emit_il_stub(const struct clr_payload *payload);

extern const struct clr_field clr_bulk_type_layout[], clr_method_details_layout[];
void clr_emit_bulk_type(const struct clr_payload *payload);
void clr_emit_method_details(const struct clr_payload *payload);

extern const struct clr_field clr_module_layout[], clr_assembly_layout[], clr_runtime_layout[],
	clr_process_layout[];
void clr_emit_module(const struct clr_payload *payload); // detail: enum event_kind
void clr_emit_assembly(const struct clr_payload *payload);
void clr_emit_runtime(const struct clr_payload *payload); // detail: whether it is at start-up
void clr_emit_process(const struct clr_payload *payload);
