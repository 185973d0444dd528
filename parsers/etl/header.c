
#include "parsers/common.h"
#include "parsers/etl/record.h"

enum {
	BUFFER_WIDE_PROCESSOR = 0x20,
	BUFFER_TYPE_HEADER = 4,
	MODE_CIRCULAR = 0x2,
	MODE_IN_MEMORY = 0x400,
	MODE_COMPRESSED = 0x04000000,
	TIME_ZONE_BYTES = 176,

	CLOCK_SYSTEM_TIME = 2,
	CLOCK_CPU_CYCLES = 3,
	FILETIME_FREQUENCY = 10000000,
};

#define FILETIME_OF_1970 UINT64_C(116444736000000000)

struct buffer_header buffer_header_read(struct cursor *c)
{
	struct buffer_header header = {.size = cursor_u32(c)};
	cursor_skip(c, 36);
	header.processor = cursor_u16(c);
	cursor_skip(c, 2);
	header.state = cursor_u32(c);
	header.filled = cursor_u32(c);
	header.flags = cursor_u16(c);
	header.type = cursor_u16(c);
	cursor_skip(c, 16);
	if (!(header.flags & BUFFER_WIDE_PROCESSOR))
		header.processor &= UINT8_MAX;
	return header;
}

bool etl_recognizes(struct cursor head, const char *name)
{
	(void)name;
	struct buffer_header buffer = buffer_header_read(&head);
	cursor_skip(&head, 2);
	bool system_record =
		cursor_accept(&head, "\x01\xc0", 2) || cursor_accept(&head, "\x02\xc0", 2);
	cursor_skip(&head, 2);
	return buffer.type == BUFFER_TYPE_HEADER && system_record &&
	       cursor_accept(&head, "\0\0", 2);
}

static int64_t wall_ns(uint64_t filetime)
{
	return filetime < FILETIME_OF_1970
		       ? TIME_UNKNOWN
		       : ticks_to_ns(filetime - FILETIME_OF_1970, FILETIME_FREQUENCY);
}

// The first buffer's state holds the number that Windows gives to the compression format.
static const char *foreign_compression(uint32_t state)
{
	return state == 2 ? "LZNT1" : state == 4 ? "XPRESS Huffman" : NULL;
}

// TRACE_LOGFILE_HEADER.
static void read_fields(struct cursor *c, unsigned pointer_size, struct file_header *header)
{
	header->buffer_size = cursor_u32(c);
	cursor_skip(c, 12); // versions, processors
	int64_t end_wall_ns = wall_ns(cursor_u64(c));
	cursor_skip(c, 8); // timer resolution, largest file
	uint32_t mode = cursor_u32(c);
	header->buffers_written = cursor_u32(c);
	cursor_skip(c, 4);
	header->pointer_size = cursor_u32(c) == 4 ? 4 : 8;
	header->events_lost = cursor_u32(c);
	uint64_t megahertz = cursor_u32(c);
	cursor_skip(c, 2 * pointer_size + TIME_ZONE_BYTES + 8); // two names, the zone, boot time
	header->frequency = cursor_u64(c);
	header->start_wall_ns = wall_ns(cursor_u64(c));
	header->clock_type = cursor_u32(c);
	header->buffers_lost = cursor_u32(c);

	if (mode & (MODE_CIRCULAR | MODE_IN_MEMORY)) // overwritten buffers were counted too
		header->buffers_written = 0;
	if (!(mode & MODE_COMPRESSED)) // the state then means something else
		header->foreign_compression = NULL;
	bool finished =
		header->start_wall_ns != TIME_UNKNOWN && end_wall_ns >= header->start_wall_ns;
	header->duration_ns = finished ? end_wall_ns - header->start_wall_ns : TIME_UNKNOWN;
	if (header->clock_type == CLOCK_SYSTEM_TIME)
		header->frequency = FILETIME_FREQUENCY;
	else if (header->clock_type == CLOCK_CPU_CYCLES)
		header->frequency = megahertz * 1000000;
}

struct clrtrace_error *file_header_read(const char *name, struct cursor head,
					struct file_header *header)
{
	struct buffer_header buffer = buffer_header_read(&head);
	*header = (struct file_header){.foreign_compression = foreign_compression(buffer.state)};
	struct record record;
	bool whole = !record_read(&head, &record);
	if (whole)
		read_fields(&record.payload, record.pointer_size, header);
	if (!whole || cursor_failed(&record.payload))
		return error_at(CLRTRACE_ERROR_INPUT, name, BUFFER_HEADER_BYTES,
				"the ETL file header is cut short");
	if (header->frequency == 0)
		return error_at(CLRTRACE_ERROR_INPUT, name, BUFFER_HEADER_BYTES,
				"the ETL file header gives its clock no frequency");
	if (buffer.filled <= MIN(buffer.size, LIMIT_ETL_BUFFER_BYTES))
		header->buffer_size = MAX(header->buffer_size, buffer.filled);
	if (header->buffer_size > LIMIT_ETL_BUFFER_BYTES)
		return error_at(CLRTRACE_ERROR_LIMIT, name, BUFFER_HEADER_BYTES,
				"buffers of %" PRIu32 " bytes are past the limit of %d MiB",
				header->buffer_size, LIMIT_ETL_BUFFER_BYTES >> 20);

	// Nanoseconds since 1601 would not fit.
	if (header->clock_type == CLOCK_SYSTEM_TIME && record.ticks >= FILETIME_OF_1970)
		header->epoch_ticks = FILETIME_OF_1970;
	// Nor would a counter that began far from 0.
	if (file_time_ns(header, record.ticks) > TIME_MAX / 4 * 3)
		header->epoch_ticks = record.ticks - record.ticks / 1024;
	header->start_ticks = record.ticks;
	header->start_ns = file_time_ns(header, record.ticks);
	return NULL;
}

void file_header_align(struct file_header *header, const struct file_header *first)
{
	if (header->clock_type == first->clock_type) {
		header->epoch_ticks = first->epoch_ticks;
		header->start_ns = file_time_ns(header, header->start_ticks);
		return;
	}
	if (header->start_wall_ns == TIME_UNKNOWN || first->start_wall_ns == TIME_UNKNOWN)
		return;
	int64_t start_ns =
		time_clamp(first->start_ns + (header->start_wall_ns - first->start_wall_ns));
	header->shift_ns = time_clamp(start_ns - header->start_ns);
	header->start_ns = start_ns;
}

// The header's end is no bound: merging adds a rundown that ran later. Nor is its start, in a log
// that was kept in memory.
bool file_time_plausible(const struct file_header *header, int64_t time_ns)
{
	int64_t since_start_ns = time_ns - header->start_ns;
	int64_t duration_ns =
		header->duration_ns == TIME_UNKNOWN ? 365 * DAY_NS : header->duration_ns;
	return since_start_ns >= -DAY_NS && since_start_ns <= duration_ns + DAY_NS;
}
