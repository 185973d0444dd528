// One event as it lies in a block, in each of the layouts that versions 3 to 6 have. A row that
// cannot be read fails the cursor.
#pragma once

#include "parsers/nettrace/stacks.h"

struct row {
	uint32_t type_id, number, stack_id, labels_id, payload_size;
	uint64_t thread;	 // that the event is about; from version 6 an index, and no id
	uint64_t capture_thread; // that wrote and numbered it
	uint64_t ticks;
	struct cursor payload;
};

// The first byte of a compressed row says which fields differ from the row before.
enum {
	ROW_HAS_TYPE = 0x1,
	ROW_HAS_CAPTURE = 0x2,
	ROW_HAS_THREAD = 0x4,
	ROW_HAS_STACK = 0x8,
	ROW_HAS_ACTIVITY = 0x10, // from version 6: labels
	ROW_HAS_RELATED_ACTIVITY = 0x20,
	ROW_HAS_SIZE = 0x80,
};

// `row` is the row before, or all zero at the start of a block.
ALWAYS_INLINE void row_read_compressed(struct row *row, struct cursor *c, bool has_labels)
{
	uint8_t flags = cursor_u8(c);
	if (flags & ROW_HAS_TYPE)
		row->type_id = (uint32_t)cursor_varint(c);
	if (flags & ROW_HAS_CAPTURE) {
		row->number += (uint32_t)cursor_varint(c);
		row->capture_thread = cursor_varint(c);
		cursor_varint(c); // processor
	}
	row->number++;
	if (flags & ROW_HAS_THREAD)
		row->thread = cursor_varint(c);
	if (flags & ROW_HAS_STACK)
		row->stack_id = (uint32_t)cursor_varint(c);
	row->ticks += cursor_varint(c);
	if (flags & ROW_HAS_ACTIVITY) {
		if (has_labels)
			row->labels_id = (uint32_t)cursor_varint(c);
		else
			cursor_guid(c);
	}
	if (flags & ROW_HAS_RELATED_ACTIVITY && !has_labels)
		cursor_guid(c);
	if (flags & ROW_HAS_SIZE)
		row->payload_size = (uint32_t)cursor_varint(c);
	row->payload = cursor_take(c, row->payload_size);
}

struct row row_read_uncompressed(struct cursor *c, bool has_labels);

// Version 3 numbers nothing, and has each stack in its row.
struct row row_read_netperf(struct cursor *c, struct cursor *frames);
