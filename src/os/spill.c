#include "os/spill.h"

#include "base/vec.h"

enum {
	MEMORY_MAX = 2 * 1024 * 1024,	// before the first write to disk
	TAIL_MAX = 2 * SPILL_PIECE_MAX, // after it
};

void spill_deinit(struct spill *spill)
{
	file_close(spill->file);
	free(spill->tail);
	*spill = (struct spill){0};
}

struct clrtrace_error *spill_start_on_disk(struct spill *spill)
{
	return file_create_temporary("a temporary file", &spill->file);
}

struct clrtrace_error *spill_make_room(struct spill *spill, size_t size)
{
	if (spill->tail_capacity < (spill->file ? TAIL_MAX : MEMORY_MAX))
		return vec_grow(&spill->tail, &spill->tail_capacity, spill->tail_size,
				MAX(size + 1, 4096), 1);
	if (!spill->file)
		TRY(spill_start_on_disk(spill));
	TRY(file_append(spill->file, spill->tail, spill->tail_size));
	spill->tail_size = 0;
	if (spill->tail_capacity > TAIL_MAX) {
		uint8_t *smaller = realloc(spill->tail, TAIL_MAX);
		TRY_ALLOC(smaller);
		spill->tail = smaller;
		spill->tail_capacity = TAIL_MAX;
	}
	return NULL;
}

void spill_reader_deinit(struct spill_reader *reader)
{
	free(TAKE(reader->window));
	reader->window_size = 0;
}

static struct clrtrace_error *move_window(struct spill_reader *reader, uint64_t offset, size_t size)
{
	const struct spill *spill = reader->spill;
	if (!reader->window)
		reader->window = malloc(SPILL_PIECE_MAX);
	TRY_ALLOC(reader->window);

	// Each step forward doubles the read-ahead, and a jump resets it.
	bool forward = offset - reader->window_offset <= 2 * reader->window_size;
	size_t wanted = MAX(size, forward ? MIN(2 * reader->window_size, SPILL_PIECE_MAX) : 0);
	size_t from_file = (size_t)MIN(wanted, spill->file->size - offset);
	reader->window_size = 0;
	TRY(file_read(spill->file, offset, reader->window, from_file));
	if (from_file < size)
		memcpy(reader->window + from_file, spill->tail, size - from_file);
	reader->window_offset = offset;
	reader->window_size = MAX(from_file, size);
	return NULL;
}

struct clrtrace_error *spill_read(struct spill_reader *reader, uint64_t offset, size_t size,
				  const void **bytes)
{
	const struct spill *spill = reader->spill;
	uint64_t on_disk = spill->file ? spill->file->size : 0;
	if (!spill->file || offset >= on_disk) {
		*bytes = spill->tail ? spill->tail + (offset - on_disk) : (const void *)"";
		return NULL;
	}
	if (!reader->window || offset < reader->window_offset ||
	    offset + size > reader->window_offset + reader->window_size)
		TRY(move_window(reader, offset, size));
	*bytes = reader->window + (offset - reader->window_offset);
	return NULL;
}
