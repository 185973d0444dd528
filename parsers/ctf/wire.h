// What the process that runs libbabeltrace2 sends its parent through a pipe. Each record is a u32
// size, a u8 kind and a body. Numbers are little-endian, and strings end in a zero byte.
// The parent trusts none of it, as the child has handled hostile input.
#pragma once

#include "base/text.h"

enum wire_record {
	WIRE_PACKET,	  // u32 file: its next packet begins
	WIRE_CLASS,	  // str name: of the next class of events, counting from 0
	WIRE_EVENT,	  // u32 class, u64 ticks, u64 pid, u64 tid, str thread name; then fields
	WIRE_DISCARDED,	  // u64 events
	WIRE_DONE,	  // the last record is one of these three
	WIRE_FAILED,	  // str cause
	WIRE_UNAVAILABLE, // str why libbabeltrace2 could not be loaded
};

#define WIRE_UNKNOWN UINT64_MAX // for ticks, pid and tid

// A field is a u8 `enum field_kind` and a name. A number adds its u8 width in bytes and a u64, and
// a text its string. One more kind stands for the byte array that holds a whole packed payload.
enum {
	WIRE_FIELD_PACKED = 0xff, // u32 size and the bytes
	WIRE_MAX_DEPTH = 32
};

// Adds the low `size` bytes of `value`.
static inline void wire_add_number(struct text *to, uint64_t value, size_t size)
{
	uint64_t little = htole64(value);
	text_add_bytes(to, &little, size);
}

static inline void wire_add_string(struct text *to, const char *string)
{
	text_add_bytes(to, string, strlen(string) + 1);
}
