
#include "base/limits.h"
#include "parsers/nettrace/file.h"

enum {
	// Enough to tell whether a block begins here: a type, a size and padding.
	PROBE_BYTES = OBJECT_TYPE_BYTES + 8,
	SCAN_BYTES = 64 * 1024,
	WORD_BYTES = 4,
};

static bool is_plain(const struct nettrace_blocks *blocks)
{
	return blocks->file->version >= NETTRACE_PLAIN_VERSION;
}

// Blocks of version 6 have no mark, but a sequence point is regular enough to be known, and nothing
// after it depends on the stacks before it.
static bool begins_sequence_point(const struct nettrace_file *file, struct cursor c)
{
	uint32_t word = cursor_u32(&c), size = block_word_size(word);
	if (block_word_kind(word) != BLOCK_SEQUENCE_POINT)
		return false;
	uint64_t ticks = cursor_u64(&c);
	uint64_t flags = cursor_u32(&c), threads = cursor_u32(&c);
	return !cursor_failed(&c) && nettrace_may_hold(file, ticks) && flags <= 3 &&
	       size >= 16 + 2 * threads && size <= 16 + 15 * threads;
}

// The index of the first block among the first `count` bytes, or `count`.
static size_t find_block(const struct nettrace_blocks *blocks, struct cursor bytes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct cursor c = cursor_from(&bytes, i);
		struct object_type type;
		if (is_plain(blocks) ? begins_sequence_point(blocks->file, c)
				     : object_type_read(&c, &type))
			return i;
	}
	return count;
}

static bool skip_to_block(struct nettrace_blocks *blocks)
{
	for (;;) {
		struct cursor window = stream_peek(blocks->stream, SCAN_BYTES + PROBE_BYTES);
		size_t count = MIN(cursor_left(&window), SCAN_BYTES);
		size_t found = find_block(blocks, window, count);
		stream_skip(blocks->stream, found);
		if (found < count || !count)
			return count != 0;
	}
}

static struct nettrace_block end(struct nettrace_blocks *blocks)
{
	blocks->ended = true;
	return (struct nettrace_block){.kind = BLOCK_END};
}

static struct nettrace_block gap(struct nettrace_blocks *blocks, const char *cause)
{
	uint64_t offset = stream_offset(blocks->stream);
	if (++blocks->gaps > LIMIT_NETTRACE_GAPS) {
		NETTRACE_LOSS(blocks->file, LOSS_TRUNCATED, offset,
			      "reading stopped at the limit of %d damaged places",
			      LIMIT_NETTRACE_GAPS);
		blocks->cut = true;
		return end(blocks);
	}
	stream_skip(blocks->stream, 1);
	blocks->ended = !skip_to_block(blocks);
	NETTRACE_LOSS(blocks->file, LOSS_BAD_BLOCK, offset, "%s; %" PRIu64 " bytes were skipped",
		      cause, stream_offset(blocks->stream) - offset);
	return (struct nettrace_block){.kind = BLOCK_GAP};
}

// `rest` is what there is of a block that runs past the end of the file.
static struct nettrace_block cut(struct nettrace_blocks *blocks, enum block_kind kind,
				 struct cursor rest)
{
	if (find_block(blocks, rest, cursor_left(&rest)) < cursor_left(&rest))
		return gap(blocks, "a block has an impossible size");
	uint64_t size = cursor_offset(&rest) + cursor_left(&rest);
	NETTRACE_LOSS(blocks->file, LOSS_TRUNCATED, size, "the trace ends %s",
		      size == stream_offset(blocks->stream) ? "without its end mark"
							    : "inside a block");
	blocks->ended = blocks->cut = true;
	return (struct nettrace_block){kind, rest, true};
}

// Ids and times of a trace that was appended to this one would be taken for its own.
static struct nettrace_block second_trace(struct nettrace_blocks *blocks)
{
	NETTRACE_LOSS(blocks->file, LOSS_BAD_FILE, stream_offset(blocks->stream),
		      "another trace follows in the same file, and was not read");
	return end(blocks);
}

// `rest` is what follows the end mark.
static struct nettrace_block end_mark(struct nettrace_blocks *blocks, struct cursor rest)
{
	if (!cursor_left(&rest))
		return end(blocks);
	if (cursor_accept(&rest, NETTRACE_MAGIC, strlen(NETTRACE_MAGIC)))
		return second_trace(blocks);
	return gap(blocks, "bytes follow the end mark");
}

static enum block_kind object_kind(const struct object_type *type)
{
	static const char *const names[] = {
		[BLOCK_TRACE] = "Trace",
		[BLOCK_EVENTS] = "EventBlock",
		[BLOCK_METADATA] = "MetadataBlock",
		[BLOCK_SEQUENCE_POINT] = "SPBlock",
		[BLOCK_STACKS] = "StackBlock",
	};
	for (enum block_kind kind = BLOCK_TRACE; kind < COUNT_OF(names); kind++) {
		if (object_is(type, names[kind]))
			return kind;
	}
	return BLOCK_UNKNOWN;
}

static struct nettrace_block object_body(struct nettrace_blocks *blocks, enum block_kind kind,
					 size_t head_size, size_t size)
{
	size_t total = head_size + size + 1;
	if (size >= LIMIT_BLOCK_BYTES - PROBE_BYTES)
		return gap(blocks, "a block is larger than the limit of 256 MiB");
	struct cursor c = stream_peek(blocks->stream, total);
	cursor_skip(&c, head_size);
	if (cursor_left(&c) <= size)
		return cut(blocks, kind, c);
	cursor_skip(&c, size);
	if (cursor_u8(&c) != TAG_END_OBJECT)
		return gap(blocks, "a block does not end where its size says");
	c = stream_take(blocks->stream, total);
	return (struct nettrace_block){kind, cursor_slice(&c, head_size, size), false};
}

static struct nettrace_block next_object(struct nettrace_blocks *blocks)
{
	struct cursor head = stream_peek(blocks->stream, PROBE_BYTES), c = head;
	if (cursor_accept(&c, &(uint8_t){TAG_NULL}, 1))
		return end_mark(blocks, c);
	struct object_type type;
	if (!object_type_read(&c, &type))
		return cursor_failed(&c) ? cut(blocks, BLOCK_END, head)
					 : gap(blocks, "no block begins here");
	enum block_kind kind = object_kind(&type);
	if (kind == BLOCK_TRACE)
		return second_trace(blocks);
	uint32_t size = cursor_u32(&c);
	cursor_skip(&c, -cursor_offset(&c) % 4);
	if (cursor_failed(&c))
		return cut(blocks, BLOCK_END, cursor_from(&head, 1));
	return object_body(blocks, kind, cursor_left(&head) - cursor_left(&c), size);
}

static struct nettrace_block next_plain_block(struct nettrace_blocks *blocks)
{
	struct cursor head = stream_peek(blocks->stream, PROBE_BYTES), c = head;
	uint32_t word = cursor_u32(&c), size = block_word_size(word);
	if (cursor_failed(&c))
		return cut(blocks, BLOCK_END, head);
	enum block_kind kind = MIN(block_word_kind(word), BLOCK_UNKNOWN);
	c = stream_peek(blocks->stream, WORD_BYTES + size + PROBE_BYTES);
	cursor_skip(&c, WORD_BYTES);
	if (cursor_left(&c) < size)
		return cut(blocks, kind, c);
	cursor_skip(&c, size);
	if (kind == BLOCK_END)
		return end_mark(blocks, c);
	// Any four bytes pass for the head of an unknown block, so the next head must confirm it.
	bool next_is_known = block_word_kind(cursor_u32(&c)) < BLOCK_UNKNOWN;
	if (kind == BLOCK_TRACE ||
	    (kind == BLOCK_UNKNOWN && !next_is_known && !blocks->file->minor_version))
		return gap(blocks, "no block begins here");
	c = stream_take(blocks->stream, WORD_BYTES + size);
	return (struct nettrace_block){kind, cursor_from(&c, WORD_BYTES), false};
}

struct nettrace_block blocks_next(struct nettrace_blocks *blocks)
{
	if (blocks->ended)
		return end(blocks);
	return is_plain(blocks) ? next_plain_block(blocks) : next_object(blocks);
}
