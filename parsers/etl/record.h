// The layout of an ETL file: its header, its buffers and their records.
#pragma once

#include "base/clock.h"
#include "base/cursor.h"
#include "base/error.h"
#include "model/event.h"
#include "model/facts.h"
#include "parsers/fields.h"
#include "parsers/input/stream.h"

// ---- header.c ----
// The headers of a file and of its buffers, and the file's clock.

enum {
	BUFFER_HEADER_BYTES = 72,
	LIMIT_ETL_BUFFER_BYTES = 64 * 1024 * 1024, // Windows allows 16 MiB

	BUFFER_EVENTS_LOST = 0x02,
	BUFFER_BUFFER_LOST = 0x04,
	BUFFER_COMPRESSED = 0x40,
};

struct buffer_header {
	uint32_t size;	 // in the file
	uint32_t filled; // once expanded. Both include this header.
	uint32_t state;
	uint16_t processor, flags, type;
};

struct buffer_header buffer_header_read(struct cursor *c);

struct file_header {
	uint32_t buffer_size;	  // nominal
	uint32_t buffers_written; // 0 if the file cannot be held to a number
	uint32_t events_lost, buffers_lost;
	unsigned pointer_size;		 // the kernel's
	const char *foreign_compression; // the name of a method other than XPRESS, or NULL
	uint32_t clock_type;
	uint64_t frequency;   // ticks a second
	uint64_t epoch_ticks; // where our times are 0, but for `shift_ns`
	uint64_t start_ticks;
	int64_t shift_ns;
	int64_t start_ns, start_wall_ns; // the latter since 1970, or TIME_UNKNOWN
	int64_t duration_ns;		 // or TIME_UNKNOWN; records may run on past it
};

// An ETL file has no magic number: it starts with a header buffer that holds a header record.
bool etl_recognizes(struct cursor head, const char *name);

// `head` is the start of the file.
MUST_USE struct clrtrace_error *file_header_read(const char *name, struct cursor head,
						 struct file_header *header);

// Files with one kind of clock share their ticks. If `header` has another kind than `first`, this
// moves its times so that the two agree by the wall clock.
void file_header_align(struct file_header *header, const struct file_header *first);

static inline int64_t file_time_ns(const struct file_header *header, uint64_t ticks)
{
	ticks -= MIN(ticks, header->epoch_ticks);
	return time_clamp(ticks_to_ns(ticks, header->frequency) + header->shift_ns);
}

// Whether a record of this file can have that time.
bool file_time_plausible(const struct file_header *header, int64_t time_ns);

// ---- buffers.c ----
// The chain of buffers that an ETL file is, read front to back. Each holds records of one
// processor and stands alone, so a bad one is a loss and the search goes on for the next.

// Start one with the first three, which are borrowed.
struct buffers {
	struct stream *stream;
	const struct file_header *header;
	struct facts *facts;

	uint8_t *expanded;
	size_t expanded_size;
	size_t step;	     // to the next buffer
	uint64_t work_bytes; // looked at or expanded, good or bad
	uint64_t count, after_lost_events, after_lost_buffers;
	uint64_t damages; // places that were passed over
	bool damaged, cut;
};

void buffers_deinit(struct buffers *buffers);

struct buffer {
	struct cursor records; // lent until the next buffer
	uint64_t offset;
	uint16_t processor;
	bool compressed; // so the offsets of `records` are none in the file
	bool cut;	 // its last record may be partial; the loss is emitted already
	bool flagged;	 // the session lost events or buffers about then
	bool damaged;	 // its last records could not be read
};

// `*found` is false at the end of the file, when all that the file lacks has been emitted as
// losses.
MUST_USE struct clrtrace_error *buffers_next(struct buffers *buffers, struct buffer *buffer,
					     bool *found);

// ---- gaps.c ----
// When a file lost records. A processor's buffers come in time order, so a loss lies between two of
// them. The totals in the file's header have no time.

struct processor_progress {
	int64_t last_ns;  // of its records so far, or TIME_DAWN
	uint64_t damages; // of the file, before its last buffer
	bool flagged;	  // that buffer was
};

// Start one with `facts`.
struct etl_gaps {
	struct facts *facts;
	VEC(struct processor_progress) processors;
	uint64_t damages; // inside buffers
};

void etl_gaps_deinit(struct etl_gaps *gaps);

// `times` are those of the buffer's earliest and latest record.
MUST_USE struct clrtrace_error *etl_gaps_add(struct etl_gaps *gaps, const struct buffers *buffers,
					     const struct buffer *buffer, struct span times);
void etl_gaps_finish(const struct etl_gaps *gaps, const struct buffers *buffers);

// ---- record.c ----
// One record of a buffer, whichever of the six kinds of header it has.

// How a record states its type.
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

// ---- tracelogging.c ----
// TraceLogging events describe themselves: their items name the provider, the event and its fields.

// Borrowed from the record, or NULL.
const char *tracelogging_provider(const struct record *record);

// Returns the event's name, borrowed from the record, or NULL. Adds the fields of its payload, or
// none if they cannot all be read.
const char *tracelogging_decode(const struct record *record, struct fields *fields);
