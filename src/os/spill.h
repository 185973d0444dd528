// An append-only run of bytes whose memory is bounded: all but the newest go to an unlinked
// temporary file. Small runs never touch the disk. All zero is an empty spill.
#pragma once

#include "os/file.h"

// The most that one call appends or reads. Buffers of this size leave the processor's cache to
// others.
enum {
	SPILL_PIECE_MAX = 64 * 1024
};

struct spill {
	struct file *file; // the oldest bytes
	uint8_t *tail;	   // the rest
	size_t tail_size, tail_capacity;
};

void spill_deinit(struct spill *spill);

static inline uint64_t spill_size(const struct spill *spill)
{
	return (spill->file ? spill->file->size : 0) + spill->tail_size;
}

// For an empty spill that is known to grow large: it then never takes the memory of a small one.
MUST_USE struct clrtrace_error *spill_start_on_disk(struct spill *spill);

MUST_USE struct clrtrace_error *spill_make_room(struct spill *spill, size_t size);

MUST_USE static inline struct clrtrace_error *spill_append(struct spill *spill, const void *bytes,
							   size_t size)
{
	if (UNLIKELY(size >= spill->tail_capacity - spill->tail_size))
		TRY(spill_make_room(spill, size));
	memcpy(spill->tail + spill->tail_size, bytes, size);
	spill->tail_size += size;
	return NULL;
}

// A window on a spill, which must not grow meanwhile. Start one as `{.spill = &spill}`.
// It reads ahead as long as the offsets asked for go forward in small steps.
struct spill_reader {
	const struct spill *spill;
	uint8_t *window;
	uint64_t window_offset;
	size_t window_size;
};

void spill_reader_deinit(struct spill_reader *reader);

// Lends `size` bytes, which must have been appended, until the next call. They are as aligned as
// `offset` is, if every piece appended and read has a multiple of that size.
MUST_USE struct clrtrace_error *spill_read(struct spill_reader *reader, uint64_t offset,
					   size_t size, const void **bytes);
