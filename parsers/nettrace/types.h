// Event types. Metadata defines each under an id, and what the reader does with its events is
// settled then, once.
#pragma once

#include "base/error.h"
#include "parsers/clr/clr.h"
#include "parsers/fields.h"
#include "parsers/nettrace/universal.h"

// The fields of an event type, as its metadata describes them. Only a listing of events needs them.

// System.TypeCode, with the additions of versions 5 and 6.
enum type_code {
	TYPE_OBJECT = 1,
	TYPE_BOOLEAN32 = 3,
	TYPE_UTF16_UNIT = 4,
	TYPE_INT8 = 5,
	TYPE_UINT8 = 6,
	TYPE_INT16 = 7,
	TYPE_UINT16 = 8,
	TYPE_INT32 = 9,
	TYPE_UINT32 = 10,
	TYPE_INT64 = 11,
	TYPE_UINT64 = 12,
	TYPE_FLOAT = 13,
	TYPE_DOUBLE = 14,
	TYPE_DATE_TIME = 16,
	TYPE_GUID = 17,
	TYPE_UTF16_STRING = 18,
	TYPE_ARRAY = 19,
	TYPE_VARINT = 20,
	TYPE_VARUINT = 21,
	TYPE_FIXED_ARRAY = 22,
	TYPE_UTF8_UNIT = 23,
	TYPE_RELATIVE_ARRAY = 24,
	TYPE_ABSOLUTE_ARRAY = 25,
	TYPE_BOOLEAN8 = 26,
};

struct schema_field {
	const char *name;
	uint32_t code;
	uint16_t length;		  // of a fixed array
	const struct schema_field *inner; // an object's first field, or an array's element
	const struct schema_field *next;
};

// ---- fields.c ----
// Decodes a self-describing payload by its schema, for a listing of events.

struct payload_rules {
	bool may_trail;	   // the schema may leave out the last fields
	bool bare_strings; // a lone UTF-8 unit stands for a counted string
};

// Replaces the list. It is left empty if the payload does not fit the schema, since the values
// would then be wrong.
MUST_USE struct clrtrace_error *payload_fields_decode(struct fields *fields,
						      const struct schema_field *first,
						      struct payload_rules rules,
						      struct cursor payload);

// ---- types.c ----

enum event_role {
	ROLE_NONE,
	ROLE_SAMPLE,  // of EventPipe's sampler
	ROLE_RUNTIME, // for parsers/clr
	ROLE_UNIVERSAL,
};

struct event_type {
	enum event_role role;
	uint64_t count;
	const struct clr_event_type *runtime_event;
	universal_decoder *decode_universal;
	const char *key;
	const char *name; // or NULL
	int version;	  // or -1
	const struct schema_field *fields;
	struct payload_rules rules;
};

enum {
	LIMIT_NETTRACE_EVENT_TYPES = 1 << 20
};

// All zero is empty.
struct event_types {
	VEC(struct event_type) list;
	struct id_table by_id;
	struct arena arena;
};

void event_types_deinit(struct event_types *types);

// Defines one type from its metadata. Metadata that is damaged is counted as a loss.
MUST_USE struct clrtrace_error *
event_types_define(struct event_types *types, const struct nettrace_file *file, struct cursor row);

// Emits how many events each type had, and forgets all types.
void event_types_flush(struct event_types *types, struct facts *facts);

// NULL if the id is not defined. Lent until the types change.
static inline struct event_type *event_types_get(const struct event_types *types, uint32_t id)
{
	uint32_t index = id_table_get(&types->by_id, id);
	return index == ID_NONE ? NULL : &types->list.items[index];
}
