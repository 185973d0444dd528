// One record with its decoded fields, as `clrtrace events` lists it. All of it is borrowed, and
// lives only for the call that it is passed to.
#pragma once

#include "base/common.h"

// When, and on which thread.
struct origin {
	int64_t time_ns;
	uint32_t pid;
	uint64_t tid;
};

#define TID_UNKNOWN UINT64_MAX

enum field_kind {
	FIELD_UNSIGNED,
	FIELD_SIGNED,
	FIELD_HEX, // an address, an id or flags
	FIELD_REAL,
	FIELD_BOOLEAN,
	FIELD_TEXT, // need not be valid UTF-8
	FIELD_GUID,
	// A group holds the fields up to its FIELD_END. In a list their names are ignored.
	FIELD_OBJECT,
	FIELD_LIST,
	FIELD_END,
};

struct event_field {
	const char *name;
	enum field_kind kind;
	union {
		uint64_t number; // signed values in two's complement
		double real;
		const char *text;
		struct guid guid;
	};
};

enum stack_kind {
	STACK_OF_SYSTEM_SAMPLE,
	// These two go by the pid that the process knows as its own.
	STACK_OF_RUNTIME_SAMPLE,
	STACK_OF_EVENT, // its top frame is a return address too
};

struct event {
	struct origin at; // its parts may be TIME_UNKNOWN, PID_UNKNOWN and TID_UNKNOWN
	const char *key;  // as it is counted
	const char *name; // or NULL
	int version;	  // or -1
	const struct event_field *fields;
	size_t field_count;
	const void *payload; // listed in hex when there are no fields, or with `keeps_payload`
	size_t payload_size;
	unsigned payload_pointer_size;
	// Release 1.0.0 did not decode it. So its payload is still listed, unless the container
	// describes its fields: then those are.
	bool keeps_payload;
	const void *frames; // as for facts_stack()
	size_t depth;
	enum stack_kind stack_kind;
	unsigned pointer_size;
};
