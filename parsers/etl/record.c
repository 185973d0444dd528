#include "parsers/etl/record.h"

#include "model/terms.h"

enum {
	RECORD_ALIGNMENT = 8,
	PADDING = 0xff,
	MARKER_TRACE = 0xc0,
	MARKER_MESSAGE = 0x90,

	EVENT_HAS_ITEMS = 0x01,
	ITEM_HEAD_BYTES = 8,
	ITEM_STACK_32 = 5,
	ITEM_STACK_64 = 6,
	ITEM_SCHEMA = 11,
	ITEM_TRAITS = 12,

	MESSAGE_SEQUENCE = 0x01,
	MESSAGE_GUID = 0x02,
	MESSAGE_COMPONENT = 0x04,
	MESSAGE_TIME = 0x08 | 0x10,
	MESSAGE_IDS = 0x20,
	MESSAGE_32_BIT = 0x40,
};

enum record_header {
	HEADER_NONE,
	HEADER_SYSTEM,
	HEADER_COMPACT,
	HEADER_PERFINFO,
	HEADER_FULL,
	HEADER_INSTANCE,
	HEADER_EVENT,
	HEADER_MESSAGE,
};

struct record_marker {
	enum record_header header;
	unsigned pointer_size;
};

// By the record's third byte.
static const struct record_marker kinds[UINT8_MAX + 1] = {
	[0x01] = {HEADER_SYSTEM, 4},   [0x02] = {HEADER_SYSTEM, 8},   [0x03] = {HEADER_COMPACT, 4},
	[0x04] = {HEADER_COMPACT, 8},  [0x10] = {HEADER_PERFINFO, 4}, [0x11] = {HEADER_PERFINFO, 8},
	[0x0a] = {HEADER_FULL, 4},     [0x14] = {HEADER_FULL, 8},     [0x0b] = {HEADER_INSTANCE, 4},
	[0x15] = {HEADER_INSTANCE, 8}, [0x12] = {HEADER_EVENT, 4},    [0x13] = {HEADER_EVENT, 8},
};

static void read_ids(struct cursor *c, struct record *record)
{
	record->at.tid = cursor_u32(c);
	record->at.pid = cursor_u32(c);
}

static void read_kernel_header(struct cursor *c, enum record_header header, struct record *record)
{
	record->family = RECORD_KERNEL;
	record->version = cursor_u8(c);
	unsigned extras = cursor_u8(c);
	cursor_skip(c, 4);
	record->id = cursor_u16(c);
	if (header != HEADER_PERFINFO)
		read_ids(c, record);
	record->ticks = cursor_u64(c);
	if (header == HEADER_SYSTEM)
		cursor_skip(c, 8); // processor time
	// Up to seven counter values and a PEBS index may come before the payload.
	cursor_skip(c, sizeof(uint64_t) * ((extras & 7) + (extras >> 7)));
}

static void read_classic_header(struct cursor *c, enum record_header header, struct record *record)
{
	record->family = RECORD_CLASSIC;
	cursor_skip(c, 4);
	record->id = cursor_u8(c);
	cursor_skip(c, 1); // level
	record->version = cursor_u16(c);
	read_ids(c, record);
	record->ticks = cursor_u64(c);
	record->guid = cursor_guid(c);
	cursor_skip(c, header == HEADER_INSTANCE ? 32 : 8);
}

static void read_items(struct cursor *c, struct record *record)
{
	for (bool more = true; more;) {
		unsigned item_size = cursor_u16(c), type = cursor_u16(c);
		more = cursor_u16(c) & 1;
		unsigned data_size = cursor_u16(c);
		struct cursor data = cursor_slice(c, 0, data_size);
		if (item_size < ITEM_HEAD_BYTES + data_size)
			cursor_fail(c);
		cursor_skip(c, item_size - ITEM_HEAD_BYTES);
		if (type == ITEM_SCHEMA) {
			record->schema = data;
		} else if (type == ITEM_TRAITS) {
			record->traits = data;
		} else if (type == ITEM_STACK_32 || type == ITEM_STACK_64) {
			record->frames =
				cursor_from(&data, 8); // after the id that pairs two halves
			record->frame_size = type == ITEM_STACK_32 ? 4 : 8;
		}
	}
}

// Returns whether items follow.
static bool read_event_header(struct cursor *c, struct record *record)
{
	record->family = RECORD_EVENT;
	cursor_skip(c, 4);
	unsigned flags = cursor_u16(c);
	cursor_skip(c, 2);
	read_ids(c, record);
	record->ticks = cursor_u64(c);
	record->guid = cursor_guid(c);
	record->id = cursor_u16(c);
	record->version = cursor_u8(c);
	cursor_skip(c, 37); // channel, level, opcode, task, keywords, processor time, activity
	return flags & EVENT_HAS_ITEMS;
}

static void read_message_options(struct cursor *c, unsigned options, struct record *record)
{
	record->pointer_size = options & MESSAGE_32_BIT ? 4 : 8;
	if (options & MESSAGE_SEQUENCE)
		cursor_skip(c, 4);
	if (options & MESSAGE_COMPONENT)
		cursor_skip(c, 4);
	else if (options & MESSAGE_GUID)
		record->guid = cursor_guid(c);
	if (options & MESSAGE_TIME)
		record->ticks = cursor_u64(c);
	if (options & MESSAGE_IDS)
		read_ids(c, record);
}

// Field by field: zeroing the whole struct showed in profiles.
static void reset(struct record *record, unsigned pointer_size)
{
	record->guid = (struct guid){{0}};
	record->pointer_size = pointer_size;
	record->ticks = 0;
	record->at = (struct origin){TIME_UNKNOWN, PID_UNKNOWN, TID_UNKNOWN};
	record->schema = record->traits = record->frames = cursor_over(NULL, 0, 0);
	record->frame_size = pointer_size;
}

// Only a message's size is needed to go on, so options that do not fit are left in its payload.
static void read_message_header(struct cursor *c, struct record *record)
{
	cursor_skip(c, 4);
	uint16_t id = cursor_u16(c);
	unsigned options = cursor_u16(c);
	struct cursor rest = *c;
	read_message_options(&rest, options, record);
	if (cursor_failed(&rest))
		reset(record, record->pointer_size);
	else
		*c = rest;
	record->family = RECORD_MESSAGE;
	record->version = -1;
	record->id = id;
}

bool records_ended(struct cursor records)
{
	while (cursor_left(&records)) {
		if (cursor_u8(&records) != PADDING)
			return false;
	}
	return true;
}

const char *record_read(struct cursor *records, struct record *record)
{
	struct cursor head = *records;
	unsigned first_word = cursor_u16(&head);
	struct record_marker kind = kinds[cursor_u8(&head)];
	unsigned marker = cursor_u8(&head), third_word = cursor_u16(&head);
	if (marker == MARKER_MESSAGE)
		kind = (struct record_marker){HEADER_MESSAGE, 8};
	else if (marker != MARKER_TRACE || kind.header == HEADER_NONE)
		return "a record of no known kind";

	bool kernel = kind.header <= HEADER_PERFINFO, has_items = false;
	size_t size = kernel ? third_word : first_word;
	struct cursor body = cursor_slice(records, 0, size);
	if (cursor_failed(&body))
		return "a record runs past the end of its buffer";

	reset(record, kind.pointer_size);
	if (kernel)
		read_kernel_header(&body, kind.header, record);
	else if (kind.header == HEADER_EVENT)
		has_items = read_event_header(&body, record);
	else if (kind.header == HEADER_MESSAGE)
		read_message_header(&body, record);
	else
		read_classic_header(&body, kind.header, record);
	if (cursor_failed(&body))
		return "a record is shorter than its header";
	if (has_items)
		read_items(&body, record);
	record->payload = body;

	// The last record's padding may lie past the filled length.
	size_t padded = (size + RECORD_ALIGNMENT - 1) / RECORD_ALIGNMENT * RECORD_ALIGNMENT;
	cursor_skip(records, MIN(padded, cursor_left(records)));
	return NULL;
}
