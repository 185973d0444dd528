#include "parsers/nettrace/reader.h"

#include "parsers/format.h"

enum {
	FLUSH_THREADS = 0x1,
	FLUSH_TYPES = 0x2,
};

static void reader_deinit(struct nettrace_reader *reader)
{
	event_types_deinit(&reader->types);
	nettrace_stacks_deinit(&reader->stacks);
	nettrace_threads_deinit(&reader->threads);
	id_table_deinit(&reader->label_versions);
	drops_deinit(&reader->drops);
	clr_decoder_destroy(reader->decoder);
	universal_deinit(&reader->universal);
	fields_deinit(&reader->fields);
}

// Ends the life of the ids that a sequence point with these flags ends.
static void flush(struct nettrace_reader *reader, uint32_t flags)
{
	nettrace_stacks_clear(&reader->stacks);
	id_table_clear(&reader->label_versions);
	if (flags & FLUSH_THREADS) {
		nettrace_threads_clear(&reader->threads);
		drops_forget_threads(&reader->drops);
	}
	if (flags & FLUSH_TYPES)
		event_types_flush(&reader->types, reader->file.facts);
}

// Reads one thread and its last number.
static void read_checkpoint(struct nettrace_reader *reader, struct cursor *c, uint64_t ticks)
{
	bool compact = reader->file.version >= NETTRACE_PLAIN_VERSION;
	struct sequence_mark mark = {.ticks = ticks, .offset = cursor_offset(c)};
	mark.thread = compact ? cursor_varint(c) : cursor_u64(c);
	mark.number = compact ? (uint32_t)cursor_varint(c) : cursor_u32(c);
	if (!cursor_failed(c))
		drops_checkpoint(reader, mark);
}

static void read_sequence_point(struct nettrace_reader *reader, struct cursor *c)
{
	const struct nettrace_file *file = &reader->file;
	uint64_t offset = cursor_offset(c), ticks = cursor_u64(c);
	uint32_t flags = file->version >= NETTRACE_PLAIN_VERSION ? cursor_u32(c) : 0;
	if (!nettrace_may_hold(file, ticks))
		ticks = reader->last_ticks;
	if (reader->last_ticks > ticks + file->ticks_per_second)
		NETTRACE_LOSS(file, LOSS_BAD_TIME, offset,
			      "an event is later than the sequence point that follows it");
	for (uint32_t threads = cursor_u32(c); threads && !cursor_failed(c); threads--)
		read_checkpoint(reader, c, ticks);
	drops_sequence_point(reader, ticks);
	reader->flush_flags |= flags;
	flush(reader, flags);
}

static struct clrtrace_error *read_block(struct nettrace_reader *reader,
					 struct nettrace_block *block)
{
	struct cursor *c = &block->bytes;
	switch (block->kind) {
	case BLOCK_EVENTS:
		return nettrace_read_events(reader, c);
	case BLOCK_METADATA:
		return nettrace_read_metadata(reader, c);
	case BLOCK_STACKS:
		return block->cut ? NULL : nettrace_stacks_read(&reader->stacks, &reader->file, *c);
	case BLOCK_THREADS:
		return nettrace_threads_read(&reader->threads, &reader->file, c);
	case BLOCK_LABELS:
		return nettrace_labels_read(&reader->label_versions, c);
	case BLOCK_SEQUENCE_POINT:
		read_sequence_point(reader, c);
		return NULL;
	case BLOCK_REMOVED_THREADS:
		while (cursor_left(c))
			read_checkpoint(reader, c, reader->last_ticks);
		return NULL;
	case BLOCK_GAP: // it may have held a sequence point
		flush(reader, reader->flush_flags);
		drops_damage(reader);
		return NULL;
	default:
		return NULL;
	}
}

static struct clrtrace_error *read_blocks(struct nettrace_reader *reader, struct stream *stream)
{
	struct nettrace_blocks blocks = {.file = &reader->file, .stream = stream};
	for (struct nettrace_block block; (block = blocks_next(&blocks)).kind != BLOCK_END;) {
		TRY(read_block(reader, &block));
		if (cursor_failed(&block.bytes) && !block.cut) {
			NETTRACE_LOSS(&reader->file, LOSS_BAD_BLOCK, cursor_offset(&block.bytes),
				      "the rest of a block cannot be read");
			drops_damage(reader);
		}
		TRY(facts_check(reader->file.facts));
	}
	drops_finish(reader, blocks.cut);
	return NULL;
}

static void emit_part(const struct nettrace_reader *reader)
{
	const struct nettrace_file *file = &reader->file;
	static const struct format_traits netperf = {.name = "netperf"},
					  nettrace = {.name = "nettrace",
						      .ends_with_session = true};
	struct part_fact part = {
		.name = file->name,
		.format = file->version == NETPERF_VERSION ? &netperf : &nettrace,
		.format_version = file->version,
		.pointer_size = file->pointer_size,
		.start_ns = nettrace_time(file, file->start_ticks),
		.end_ns = nettrace_time(file, reader->last_ticks),
		.start_unix_ms = file->start_unix_ms,
		.runtime_pid = file->version < NETTRACE_PLAIN_VERSION && file->pid != PID_UNKNOWN
				       ? file->pid
				       : 0,
	};
	if (file->pid != PID_UNKNOWN)
		facts_process(file->facts, &(struct process_fact){.life = LIFE_SEEN,
								  .time_ns = part.start_ns,
								  .pid = file->pid});
	if (reader->drops.universal)
		facts_recorder(file->facts, RECORDER_COLLECT_LINUX);
	facts_part(file->facts, &part);
}

static struct clrtrace_error *read_file(struct reading *reading, struct stream *stream)
{
	struct facts *facts = reading->facts;
	SCOPED(reader_deinit)
	struct nettrace_reader reader = {
		.file = {.facts = facts, .name = stream->name},
		.universal.file = &reader.file,
		.fields.listing = facts_listing(facts),
	};
	TRY(nettrace_header_read(&reader.file, stream));
	TRY(clr_decoder_create(facts, &reader.decoder));
	reader.last_ticks = reader.file.start_ticks;
	if (reader.fields.listing)
		facts_list_start(facts, nettrace_time(&reader.file, reader.file.start_ticks));
	TRY(read_blocks(&reader, stream));
	universal_finish(&reader.universal);
	event_types_flush(&reader.types, facts);
	emit_part(&reader);
	return facts_check(facts);
}

const struct format nettrace_format = {.recognizes = nettrace_recognizes, .read = read_file};
