// One record of a buffer, whichever of the six kinds of header it has.
#pragma once

#include "base/cursor.h"
#include "model/event.h"

// How a record tells its type.
enum record_family {
	RECORD_KERNEL,	// by group and opcode: SYSTEM, COMPACT and PERFINFO headers
	RECORD_CLASSIC, // by class GUID and opcode: FULL and INSTANCE headers
	RECORD_EVENT,	// by provider GUID and id: manifest and TraceLogging events
	RECORD_MESSAGE, // by GUID and number: WPP
};

#define KERNEL_ID(group, opcode) ((group) << 8 | (opcode))

// Its cursors are borrowed from the buffer.
struct record {
	enum record_family family;
	struct guid guid;
	uint16_t id; // KERNEL_ID(), an opcode, an id or a number
	int version; // or -1
	// The writer's: 4 for a 32-bit process, whatever the kernel.
	unsigned pointer_size;
	uint64_t ticks; // 0 if it has no time
	// The header's ids. Reading leaves the time unknown, as that needs the file's clock.
	struct origin at;
	struct cursor payload;

	// The items of an event. Each is empty if absent.
	struct cursor schema, traits, frames;
	unsigned frame_size;
};

// Whether `records` has run out, or holds only padding.
bool records_ended(struct cursor records);

// Reads one record and steps to the next. If it cannot, returns why and does not move: nothing
// after that point can be found. If only its items are bad, its payload is a failed cursor.
const char *record_read(struct cursor *records, struct record *record);
