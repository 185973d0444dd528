#include "parsers/nettrace/reader.h"

enum {
	ACTIVITY_IDS_BYTES = 2 * sizeof(struct guid)
};

struct nettrace_row row_read_uncompressed(struct cursor *c, bool has_labels)
{
	// Writers disagree on whether the size counts the padding, so the payload's size decides.
	cursor_skip(c, 4);
	struct nettrace_row row = {.type_id =
					   cursor_u32(c) & INT32_MAX}; // the top bit says "sorted"
	row.number = cursor_u32(c);
	row.thread = cursor_u64(c);
	row.capture_thread = cursor_u64(c);
	cursor_skip(c, 4); // processor
	row.stack_id = cursor_u32(c);
	row.ticks = cursor_u64(c);
	if (has_labels)
		row.labels_id = cursor_u32(c);
	else
		cursor_skip(c, ACTIVITY_IDS_BYTES);
	row.payload = cursor_take(c, cursor_u32(c));
	if (!has_labels)
		cursor_skip(c, MIN(-cursor_offset(c) % 4, cursor_left(c)));
	return row;
}

struct nettrace_row row_read_netperf(struct cursor *c, struct cursor *frames)
{
	struct cursor bytes = cursor_take(c, cursor_u32(c));
	struct nettrace_row row = {.type_id = cursor_u32(&bytes)};
	row.thread = cursor_u32(&bytes);
	row.ticks = cursor_u64(&bytes);
	cursor_skip(&bytes, ACTIVITY_IDS_BYTES);
	row.payload = cursor_take(&bytes, cursor_u32(&bytes));
	*frames = nettrace_frames(&bytes);
	if (cursor_failed(&bytes))
		cursor_fail(c);
	return row;
}
