#include "parsers/etl/record.h"

#include "base/limits.h"
#include "parsers/common.h"
#include "parsers/etl/xpress.h"

enum {
	BUFFER_TYPES = 8,
	BUFFER_FLAGS = 0xff,
	SCAN_BYTES = 64 * 1024,
	XPRESS_TAIL_BYTES = 4 + 7, // a last flag word, and padding
};

void buffers_deinit(struct buffers *buffers)
{
	free(TAKE(buffers->expanded));
}

static bool fits(const struct buffer_header *header, uint32_t most)
{
	if (header->filled < BUFFER_HEADER_BYTES || header->filled > most)
		return false;
	if (header->flags & BUFFER_COMPRESSED) // at worst, one flag bit is added to each byte
		return header->size >= BUFFER_HEADER_BYTES && header->size <= most + most / 8;
	return header->size >= header->filled && header->size <= most;
}

// The file header's size is nominal. A buffer may be larger if both of its own sizes say so: one
// that is damaged must not swallow the buffers after it.
static bool plausible(const struct buffers *buffers, const struct buffer_header *header)
{
	uint32_t nominal = buffers->header->buffer_size;
	if (header->filled <= nominal || header->filled > LIMIT_ETL_BUFFER_BYTES)
		return fits(header, nominal);
	return fits(header, header->filled + nominal);
}

// Stricter, as record bytes may look plausible: it also wants a first record, whose bytes come
// after a flag word if compressed. Its marker has the top bit set.
static bool starts_buffer(const struct buffers *buffers, struct cursor c)
{
	struct buffer_header header = buffer_header_read(&c);
	if (!fits(&header, buffers->header->buffer_size) || header.type >= BUFFER_TYPES ||
	    header.flags > BUFFER_FLAGS)
		return false;
	if (header.flags & BUFFER_COMPRESSED)
		cursor_skip(&c, 4);
	else if (header.size % 8 != 0)
		return false;
	return (cursor_u32(&c) >> 24 & ~0x50U) == 0x80;
}

// Moves to the next buffer or to the end. Returns whether all that it passed over was zero.
static bool search(struct buffers *buffers)
{
	const size_t needed = BUFFER_HEADER_BYTES + 8;
	bool blank = true;
	for (bool done = false; !done;) {
		struct cursor window = stream_peek(buffers->stream, SCAN_BYTES);
		size_t size = cursor_left(&window);
		bool last = size < SCAN_BYTES;
		while (!done && cursor_left(&window) > (last ? 0 : needed)) {
			done = starts_buffer(buffers, window);
			if (!done)
				blank &= cursor_u8(&window) == 0;
		}
		stream_skip(buffers->stream, size - cursor_left(&window));
		done |= last;
	}
	return blank;
}

// The size of a bad buffer cannot be trusted, so the next one is found by scanning for a plausible
// header.
static void pass_over(struct buffers *buffers, const char *cause)
{
	struct stream *stream = buffers->stream;
	uint64_t offset = stream_offset(stream);
	struct cursor first = stream_take(stream, 1);
	bool blank = cursor_u8(&first) == 0;
	blank &= search(buffers);
	if (blank && stream_at_end(stream)) // room that was set aside and never used
		return;
	buffers->damaged = true;
	buffers->damages++;
	facts_loss(buffers->facts, LOSS_BAD_BLOCK, 1, stream->name, offset,
		   "%s; %" PRIu64 " bytes were skipped", cause, stream_offset(stream) - offset);
}

static void emit_cut(struct buffers *buffers)
{
	buffers->cut = true;
	facts_loss(buffers->facts, LOSS_TRUNCATED, 1, buffers->stream->name,
		   stream_offset(buffers->stream), "the file ends inside a buffer");
}

// A session that never stopped has no totals, but its buffers are flagged.
static void emit_dropped(const struct buffers *buffers, enum loss kind, uint32_t total,
			 uint64_t flagged)
{
	const char *name = buffers->stream->name;
	int64_t duration_ns = buffers->header->duration_ns;
	if (duration_ns != TIME_UNKNOWN && !lost_count_is_plausible(total, duration_ns)) {
		facts_loss(buffers->facts, LOSS_BAD_COUNT, 1, name, BUFFER_HEADER_BYTES,
			   "the file header claims a loss of %" PRIu32, total);
		total = 0;
	}
	facts_loss(buffers->facts, kind, total ? total : flagged, name, OFFSET_NONE, "%s",
		   total ? "the file header says so" : "at least: buffers are flagged so");
}

static void emit_losses(const struct buffers *buffers)
{
	const struct file_header *header = buffers->header;
	const char *name = buffers->stream->name;
	if (buffers->count < header->buffers_written && !buffers->cut && !buffers->damaged)
		facts_loss(buffers->facts, LOSS_TRUNCATED, 1, name, stream_offset(buffers->stream),
			   "the file ends after %" PRIu64 " of its %" PRIu32 " buffers",
			   buffers->count, header->buffers_written);

	emit_dropped(buffers, LOSS_EVENTS_DROPPED, header->events_lost, buffers->after_lost_events);
	emit_dropped(buffers, LOSS_BUFFERS_DROPPED, header->buffers_lost,
		     buffers->after_lost_buffers);
}

static struct clrtrace_error *charge(struct buffers *buffers, const struct buffer_header *header)
{
	uint64_t offset = stream_offset(buffers->stream);
	buffers->work_bytes += MAX(header->size, header->filled);
	if (buffers->work_bytes <= LIMIT_EXPANSION_FREE_BYTES ||
	    buffers->work_bytes / LIMIT_EXPANSION_RATIO <= offset)
		return NULL;
	return error_at(CLRTRACE_ERROR_LIMIT, buffers->stream->name, offset,
			"its buffers expand past the limit of %d times their size",
			LIMIT_EXPANSION_RATIO);
}

// Replaces the buffer's bytes by what they expand to. `*good` is false if they do not.
static struct clrtrace_error *expand(struct buffers *buffers, size_t size, struct buffer *buffer,
				     bool *good)
{
	const char *foreign = buffers->header->foreign_compression;
	if (foreign)
		return error_at(CLRTRACE_ERROR_UNSUPPORTED, buffers->stream->name, buffer->offset,
				"its buffers are compressed with %s, and only plain XPRESS is read",
				foreign);
	if (size >= buffers->expanded_size) {
		free(buffers->expanded);
		buffers->expanded_size = MAX(size + 1, buffers->header->buffer_size);
		TRY_ALLOC(buffers->expanded = malloc(buffers->expanded_size));
	}
	struct cursor input = buffer->records;
	size_t made = xpress_expand(&input, buffers->expanded, size);
	*good = made == size ? cursor_left(&input) <= XPRESS_TAIL_BYTES
			     : buffer->cut && cursor_failed(&input);
	buffer->records = cursor_over(buffers->expanded, made, buffer->offset);
	return NULL;
}

static struct clrtrace_error *open_buffer(struct buffers *buffers,
					  const struct buffer_header *header, struct buffer *buffer,
					  bool *good)
{
	TRY(charge(buffers, header));
	struct cursor bytes = stream_peek(buffers->stream, header->size);
	*buffer = (struct buffer){
		.records = cursor_from(&bytes, BUFFER_HEADER_BYTES),
		.offset = stream_offset(buffers->stream),
		.processor = header->processor,
		.compressed = header->flags & BUFFER_COMPRESSED,
		.flagged = header->flags & (BUFFER_EVENTS_LOST | BUFFER_BUFFER_LOST),
		.cut = cursor_left(&bytes) < header->size,
	};
	size_t size = header->filled - BUFFER_HEADER_BYTES;
	if (buffer->compressed)
		return expand(buffers, size, buffer, good);
	buffer->records = cursor_take(&buffer->records, MIN(size, cursor_left(&buffer->records)));
	*good = true;
	return NULL;
}

// Where buffers are not padded to one size, a size that is too large still looks plausible. The
// next buffer then lies where the padding should.
static void check_padding(struct buffers *buffers, struct buffer_header *header,
			  struct buffer *buffer)
{
	uint32_t end = (header->filled + 7) / 8 * 8;
	struct cursor bytes = stream_peek(buffers->stream, header->size);
	if (buffer->compressed || !starts_buffer(buffers, cursor_from(&bytes, end)))
		return;
	buffers->damaged = true;
	facts_loss(buffers->facts, LOSS_BAD_BLOCK, 1, buffers->stream->name, buffer->offset,
		   "a buffer's size runs into the next one");
	header->size = end;
	buffer->cut = false;
}

static struct clrtrace_error *try_buffer(struct buffers *buffers, struct buffer *buffer,
					 bool *found)
{
	struct cursor head = stream_peek(buffers->stream, BUFFER_HEADER_BYTES);
	struct buffer_header header = buffer_header_read(&head);
	if (cursor_failed(&head)) {
		emit_cut(buffers);
		stream_skip(buffers->stream, BUFFER_HEADER_BYTES);
		return NULL;
	}
	if (!plausible(buffers, &header)) {
		pass_over(buffers, "a buffer has impossible sizes");
		return NULL;
	}
	TRY(open_buffer(buffers, &header, buffer, found));
	if (!*found) {
		pass_over(buffers, "a compressed buffer does not expand to its stated size");
		return NULL;
	}
	check_padding(buffers, &header, buffer);
	if (buffer->cut)
		emit_cut(buffers);
	buffers->step = header.size;
	buffers->count++;
	buffers->after_lost_events += (header.flags & BUFFER_EVENTS_LOST) != 0;
	buffers->after_lost_buffers += (header.flags & BUFFER_BUFFER_LOST) != 0;
	return NULL;
}

struct clrtrace_error *buffers_next(struct buffers *buffers, struct buffer *buffer, bool *found)
{
	stream_skip(buffers->stream, buffers->step);
	buffers->step = 0;
	*found = false;
	while (!*found && !stream_at_end(buffers->stream)) {
		TRY(facts_check(buffers->facts));
		TRY(try_buffer(buffers, buffer, found));
	}
	if (!*found)
		emit_losses(buffers);
	return NULL;
}
