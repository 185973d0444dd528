// Turns the rows of event blocks into facts. Every event of a trace passes through here, so an
// event that nobody wants costs no call.
#include "parsers/nettrace/reader.h"

// ---- Rows ----
// One event as it lies in a block, in each of the layouts that versions 3 to 6 have. A row that
// cannot be read fails the cursor.

struct nettrace_row {
	uint32_t type_id, number, stack_id, labels_id, payload_size;
	uint64_t thread;	 // that the event is about; from version 6 an index, and no id
	uint64_t capture_thread; // that wrote and numbered it
	uint64_t ticks;
	bool sorted; // no later row of the file is older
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
	ROW_IS_SORTED = 0x40,
	ROW_HAS_SIZE = 0x80,
};

// `row` is the row before, or all zero at the start of a block.
ALWAYS_INLINE void row_read_compressed(struct nettrace_row *row, struct cursor *c, bool has_labels)
{
	uint8_t flags = cursor_u8(c);
	row->sorted = flags & ROW_IS_SORTED;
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

enum {
	ACTIVITY_IDS_BYTES = 2 * sizeof(struct guid)
};

static struct nettrace_row row_read_uncompressed(struct cursor *c, bool has_labels)
{
	// Writers disagree on whether the size counts the padding, so the payload's size decides.
	cursor_skip(c, 4);
	uint32_t word = cursor_u32(c);
	struct nettrace_row row = {.type_id = word & INT32_MAX, .sorted = word >> 31};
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

// Version 3 numbers nothing, and has each stack in its row.
static struct nettrace_row row_read_netperf(struct cursor *c, struct cursor *frames)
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

// ---- Events ----

enum {
	BLOCK_IS_COMPRESSED = 0x1,
	SAMPLE_EXTERNAL = 1,
	SAMPLE_MANAGED = 2,
	EVENTPIPE_DEPTH_LIMIT = 100,
};

// The times that the events of one block may have, both included.
struct tick_range {
	uint64_t first, last;
};

struct rows_header {
	bool compressed;
	struct tick_range range;
};

// A row with its ids looked up.
struct resolved_row {
	const struct event_type *type;
	struct origin at;
	stack_id stack;
	int version;
	struct cursor payload;
	struct cursor frames; // only while events are listed
};

static struct tick_range whole_trace(const struct nettrace_file *file)
{
	return (struct tick_range){file->earliest_ticks, file->latest_ticks};
}

static struct rows_header read_rows_header(const struct nettrace_file *file, struct cursor *c)
{
	struct cursor header = cursor_take(c, cursor_u16(c) - 2u);
	bool compressed = cursor_u16(&header) & BLOCK_IS_COMPRESSED;
	uint64_t first = cursor_u64(&header), last = cursor_u64(&header);
	if (cursor_failed(&header))
		cursor_fail(c);
	struct tick_range range = {MAX(first, file->earliest_ticks), MIN(last, file->latest_ticks)};
	bool stated = last && range.first <= range.last;
	return (struct rows_header){compressed, stated ? range : whole_trace(file)};
}

// An event with an impossible time is kept, at the nearest plausible time.
ALWAYS_INLINE uint64_t checked_ticks(struct nettrace_reader *reader, struct tick_range range,
				     uint64_t ticks, uint64_t offset)
{
	if (UNLIKELY(ticks - range.first > range.last - range.first)) {
		NETTRACE_LOSS(&reader->file, LOSS_BAD_TIME, offset,
			      "an event is stamped %" PRIu64 ", outside %" PRIu64 " to %" PRIu64,
			      ticks, range.first, range.last);
		ticks = MAX(range.first, MIN(reader->last_ticks, range.last));
	}
	reader->last_ticks = MAX(reader->last_ticks, ticks);
	return ticks;
}

static void add_sampler(struct nettrace_reader *reader)
{
	struct counter_fact description = {
		.name = "eventpipe",
		.interval_ms = ns_to_ms((int64_t)reader->file.sample_interval_ns),
		.depth_limit = EVENTPIPE_DEPTH_LIMIT,
		.measures_cpu = true,
	};
	reader->sampler = facts_counter(reader->file.facts, SAMPLER_EVENTPIPE, 0);
	facts_describe_counter(reader->file.facts, reader->sampler, &description);
	reader->has_sampler = true;
}

// The sampler writes each sample on behalf of the thread that it is about.
static void note_sampler_thread(struct nettrace_reader *reader, struct origin at, uint64_t writer)
{
	if (!writer || writer == at.tid)
		return;
	reader->sampler_thread = at.tid = writer;
	facts_marker(reader->file.facts, &(struct marker){.at = at, .kind = MARKER_SAMPLER_THREAD});
}

ALWAYS_INLINE void emit_sample(struct nettrace_reader *reader, struct origin at, stack_id stack,
			       struct cursor payload)
{
	uint32_t kind = cursor_u32(&payload);
	if (UNLIKELY(kind != SAMPLE_EXTERNAL && kind != SAMPLE_MANAGED)) {
		NETTRACE_LOSS(&reader->file, LOSS_BAD_EVENT, cursor_offset(&payload),
			      "a sample is of the unknown kind %" PRIu32, kind);
		facts_gap(reader->file.facts, gap_at(GAP_EVENTPIPE_SAMPLES, at));
		return;
	}
	if (UNLIKELY(!reader->has_sampler))
		add_sampler(reader);
	facts_sample(reader->file.facts,
		     &(struct sample_fact){.at = at,
					   .counter = reader->sampler,
					   .stack = stack,
					   .external = kind == SAMPLE_EXTERNAL});
}

// The sampler's metadata describes nothing.
static const struct schema_field SAMPLE_FIELDS = {.name = "Type", .code = TYPE_UINT32};

static void list_event(struct nettrace_reader *reader, const struct resolved_row *row,
		       struct event *event)
{
	const struct event_type *type = row->type;
	bool sample = type->role == ROLE_SAMPLE;
	if (!event->name || (event->keeps_payload && type->name && *type->name))
		event->name = sample ? "ThreadSample" : type->name;
	if (!event->field_count || (event->keeps_payload && type->fields)) {
		event->keeps_payload = false;
		facts_fail(reader->file.facts,
			   payload_fields_decode(&reader->fields,
						 sample ? &SAMPLE_FIELDS : type->fields,
						 type->rules, row->payload));
		event->fields = reader->fields.items.items;
		event->field_count = reader->fields.items.count;
	}
	event->key = type->key;
	event->payload = row->payload.at;
	event->payload_size = cursor_left(&row->payload);
	if (type->role != ROLE_UNIVERSAL)
		event->stack_kind = sample ? STACK_OF_RUNTIME_SAMPLE : STACK_OF_EVENT;
	event->frames = row->frames.at;
	event->pointer_size = reader->file.pointer_size;
	event->depth = cursor_left(&row->frames) / event->pointer_size;
	facts_list_event(reader->file.facts, event);
}

static void emit_universal(struct nettrace_reader *reader, const struct resolved_row *row)
{
	reader->drops.universal = true;
	struct universal_event event = {row->at, row->stack, row->payload};
	facts_fail(reader->file.facts, row->type->decode_universal(&reader->universal, &event));
	if (cursor_failed(&event.payload))
		NETTRACE_LOSS(&reader->file, LOSS_BAD_EVENT, cursor_offset(&event.payload),
			      "a %s event is cut short", row->type->name);
}

static void emit_other(struct nettrace_reader *reader, const struct resolved_row *row,
		       struct event *event)
{
	const struct clr_event_type *type = row->type->runtime_event;
	if (clr_event_is_wanted(type, reader->file.facts))
		clr_decode(reader->decoder, type, reader->file.name, row->payload, event);
	if (row->stack != STACK_NONE)
		facts_event_stack(reader->file.facts, row->at, row->stack);
}

static void emit_event(struct nettrace_reader *reader, const struct resolved_row *row)
{
	struct event event = {.at = row->at,
			      .version = row->version,
			      .payload_pointer_size = reader->file.pointer_size};
	if (row->type->role == ROLE_SAMPLE)
		emit_sample(reader, row->at, row->stack, row->payload);
	else if (row->type->role == ROLE_UNIVERSAL)
		emit_universal(reader, row);
	else
		emit_other(reader, row, &event);
	if (reader->fields.listing)
		list_event(reader, row, &event);
}

// Counts the event. NULL if its type is not defined.
ALWAYS_INLINE const struct event_type *counted_type(struct nettrace_reader *reader, uint32_t id,
						    uint64_t offset)
{
	struct event_type *type = event_types_get(&reader->types, id);
	if (UNLIKELY(!type))
		NETTRACE_LOSS(&reader->file, LOSS_UNDEFINED_EVENT, offset, "type %" PRIu32, id);
	else
		type->count++;
	return type;
}

ALWAYS_INLINE stack_id defined_stack(struct nettrace_reader *reader, uint32_t id, uint64_t offset)
{
	stack_id stack = id_table_get(&reader->stacks.interned, id);
	if (stack != ID_NONE)
		return stack;
	if (id)
		NETTRACE_LOSS(&reader->file, LOSS_UNDEFINED_STACK, offset, "stack %" PRIu32, id);
	return STACK_NONE;
}

// Looks up what version 6 keeps in tables. False if the event's thread is not defined.
static bool resolve_indexes(struct nettrace_reader *reader, uint32_t labels_id,
			    struct resolved_row *row)
{
	uint64_t index = row->at.tid;
	if (!nettrace_threads_locate(&reader->threads, reader->file.facts, index, &row->at)) {
		NETTRACE_LOSS(&reader->file, LOSS_UNDEFINED_THREAD, cursor_offset(&row->payload),
			      "thread index %" PRIu64, index);
		return false;
	}
	uint32_t version = id_table_get(&reader->label_versions, labels_id);
	if (version != ID_NONE)
		row->version = (int)version;
	return true;
}

// For an event of which only the time is known.
static void lose_row(struct nettrace_reader *reader, uint64_t ticks)
{
	int64_t time_ns = nettrace_time(&reader->file, ticks);
	facts_gap(reader->file.facts, gap_in_all(GAP_EVERYTHING, (struct span){time_ns, time_ns}));
}

ALWAYS_INLINE void take_row(struct nettrace_reader *reader, const struct nettrace_row *row,
			    struct tick_range range, bool indexed)
{
	const struct nettrace_file *file = &reader->file;
	uint64_t offset = cursor_offset(&row->payload);
	uint64_t ticks = checked_ticks(reader, range, row->ticks, offset);
	if (!drops_follows(&reader->drops, row->capture_thread, row->number, ticks))
		drops_event(reader, (struct sequence_mark){row->capture_thread, row->number, ticks,
							   offset});
	const struct event_type *type = counted_type(reader, row->type_id, offset);
	if (row->sorted)
		reader->drops.sorted_ticks = ticks;
	if (!type) {
		lose_row(reader, ticks);
		return;
	}
	if (type->role == ROLE_SAMPLE)
		drops_sample(&reader->drops, file->facts, row->capture_thread);
	stack_id stack = defined_stack(reader, row->stack_id, offset);
	if (type->role == ROLE_NONE && stack == STACK_NONE && !reader->fields.listing)
		return;
	struct origin at = {nettrace_time(file, ticks), file->pid, row->thread};
	if (type->role == ROLE_SAMPLE && !indexed && !reader->fields.listing) {
		if (UNLIKELY(row->capture_thread != reader->sampler_thread))
			note_sampler_thread(reader, at, row->capture_thread);
		emit_sample(reader, at, stack, row->payload);
		return;
	}
	struct resolved_row resolved = {type, at, stack, type->version, row->payload, {0}};
	if (reader->fields.listing)
		resolved.frames = nettrace_stacks_frames(&reader->stacks, row->stack_id);
	if (!indexed || resolve_indexes(reader, row->labels_id, &resolved))
		emit_event(reader, &resolved);
	else
		lose_row(reader, ticks);
}

// Returns the cursor, so that the loop can keep it in registers.
static struct cursor read_compressed_rows(struct nettrace_reader *reader, struct cursor c,
					  struct tick_range range, bool indexed)
{
	for (struct nettrace_row row = {0}; cursor_left(&c);) {
		row_read_compressed(&row, &c, indexed);
		if (!cursor_failed(&c))
			take_row(reader, &row, range, indexed);
	}
	return c;
}

static void read_uncompressed_rows(struct nettrace_reader *reader, struct cursor *c,
				   struct tick_range range, bool indexed)
{
	while (cursor_left(c)) {
		struct nettrace_row row = row_read_uncompressed(c, indexed);
		if (!cursor_failed(c))
			take_row(reader, &row, range, indexed);
	}
}

static void take_netperf_row(struct nettrace_reader *reader, const struct nettrace_row *row,
			     struct cursor frames)
{
	const struct nettrace_file *file = &reader->file;
	uint64_t offset = cursor_offset(&row->payload);
	const struct event_type *type = counted_type(reader, row->type_id, offset);
	if (!type) {
		lose_row(reader, row->ticks);
		return;
	}
	uint64_t ticks = checked_ticks(reader, whole_trace(file), row->ticks, offset);
	struct origin at = {nettrace_time(file, ticks), file->pid, row->thread};
	emit_event(reader, &(struct resolved_row){type, at, nettrace_intern(file, frames),
						  type->version, row->payload, frames});
}

// Version 3 has its metadata among the events, as those of type 0.
static struct clrtrace_error *read_netperf_rows(struct nettrace_reader *reader, struct cursor *c)
{
	while (cursor_left(c)) {
		struct cursor frames;
		struct nettrace_row row = row_read_netperf(c, &frames);
		if (cursor_failed(c))
			break;
		if (row.type_id)
			take_netperf_row(reader, &row, frames);
		else
			TRY(event_types_define(&reader->types, &reader->file, row.payload));
	}
	return NULL;
}

struct clrtrace_error *nettrace_read_events(struct nettrace_reader *reader, struct cursor *block)
{
	if (reader->file.version == NETPERF_VERSION)
		return read_netperf_rows(reader, block);
	bool indexed = reader->file.version >= NETTRACE_PLAIN_VERSION;
	struct rows_header header = read_rows_header(&reader->file, block);
	if (header.compressed)
		*block = read_compressed_rows(reader, *block, header.range, indexed);
	else
		read_uncompressed_rows(reader, block, header.range, indexed);
	return NULL;
}

struct clrtrace_error *nettrace_read_metadata(struct nettrace_reader *reader, struct cursor *block)
{
	// Before version 6 a definition is the payload of an event.
	bool in_events = reader->file.version < NETTRACE_PLAIN_VERSION;
	bool compressed = in_events && read_rows_header(&reader->file, block).compressed;
	if (!in_events)
		nettrace_sized(block); // a header for later versions
	for (struct nettrace_row row = {0}; cursor_left(block);) {
		if (compressed)
			row_read_compressed(&row, block, false);
		else if (in_events)
			row = row_read_uncompressed(block, false);
		else
			row.payload = nettrace_sized(block);
		if (!cursor_failed(block))
			TRY(event_types_define(&reader->types, &reader->file, row.payload));
	}
	return NULL;
}
