#include "parsers/ctf/traces.h"

#include "base/hash.h"

enum {
	HEADER_BYTES = 80 // at most, up to the end of `events_discarded`
};

// No tracer writes this many events or packets.
#define IMPOSSIBLE_COUNT (UINT64_C(1) << 44)

struct packet_header {
	uint64_t buffer; // identifies the ring buffer that it came from
	uint64_t size;
	struct span time;
	uint64_t sequence_number, discarded; // both count from the start of the session
};

// One ring buffer. Its packets lie in several files if these were rotated.
struct buffer_tally {
	const char *file;
	uint64_t packets_seen, packets_written, discarded;
	int64_t until_ns; // the end of its packets so far
	bool damaged;	  // which would also explain missing packets
};

struct packet_search {
	struct facts *facts;
	struct idmap by_buffer;
	struct idmap seen; // packets, by buffer, number and time
	VEC(struct buffer_tally) tallies;
};

static void search_deinit(struct packet_search *search)
{
	idmap_deinit(&search->by_buffer);
	idmap_deinit(&search->seen);
	vec_free(&search->tallies);
}

static bool parse_header(struct cursor c, const struct ctf_metadata *metadata,
			 struct packet_header *header)
{
	const uint8_t *start = c.at;
	if (cursor_u32(&c) != CTF_STREAM_MAGIC)
		return false;
	// The trace's UUID, the channel, and the processor.
	struct cursor identity = cursor_take(&c, metadata->has_instance_id ? 28 : 20);
	uint64_t begin = cursor_u64(&c), end = cursor_u64(&c);
	uint64_t content_bits = cursor_u64(&c), packet_bits = cursor_u64(&c);
	header->sequence_number = metadata->has_sequence_number ? cursor_u64(&c) : 0;
	header->discarded = cursor_pointer(&c, metadata->long_size);

	header->buffer = hash_bytes(identity.at, cursor_left(&identity));
	header->size = packet_bits / 8;
	header->time.from_ns = ticks_to_ns(begin, metadata->frequency);
	// A packet that lttng-crash rescued has no end.
	header->time.until_ns = end ? ticks_to_ns(end, metadata->frequency) + 1 : TIME_NEVER;
	return !cursor_failed(&c) && packet_bits % 8 == 0 && content_bits <= packet_bits &&
	       content_bits / 8 >= (uint64_t)(c.at - start) &&
	       header->time.from_ns < MIN(header->time.until_ns, TIME_MAX);
}

// A thread moves between processors, so a gap of one buffer is a gap of all threads.
static void emit_gap(struct facts *facts, int64_t from_ns, int64_t until_ns)
{
	facts_gap(facts, gap_in_all(GAP_EVENTS, (struct span){from_ns, until_ns}));
}

static struct clrtrace_error *tally_packet(struct packet_search *search,
					   const struct packet_header *header, const char *file,
					   bool after_damage)
{
	uint32_t id = idmap_get(&search->by_buffer, header->buffer);
	if (id >= search->tallies.count) {
		id = (uint32_t)search->tallies.count;
		TRY(vec_push(&search->tallies,
			     (struct buffer_tally){.file = file, .until_ns = TIME_DAWN}));
		TRY(idmap_put(&search->by_buffer, header->buffer, id));
	}
	struct buffer_tally *tally = &search->tallies.items[id];
	// The count of discarded events is taken as a packet is closed.
	if (header->discarded > tally->discarded)
		emit_gap(search->facts, tally->until_ns, header->time.until_ns);
	else if (after_damage || header->sequence_number > tally->packets_written)
		emit_gap(search->facts, tally->until_ns, header->time.from_ns);
	tally->until_ns = MAX(tally->until_ns, header->time.until_ns);
	tally->packets_seen++;
	tally->packets_written =
		MAX(tally->packets_written, add_saturating(header->sequence_number, 1));
	tally->discarded = MAX(tally->discarded, header->discarded);
	tally->damaged |= after_damage;
	return NULL;
}

static void emit_dropped(struct facts *facts, const struct buffer_tally *tally)
{
	if (tally->discarded >= IMPOSSIBLE_COUNT || tally->packets_written >= IMPOSSIBLE_COUNT) {
		facts_loss(facts, LOSS_BAD_COUNT, 1, tally->file, OFFSET_NONE,
			   "a packet's counters are too large to be true");
		return;
	}
	if (tally->discarded)
		facts_loss(facts, LOSS_EVENTS_DROPPED, tally->discarded, tally->file, OFFSET_NONE,
			   "LTTng discarded events, as its buffers were full");
	if (tally->packets_written > tally->packets_seen && !tally->damaged)
		facts_loss(facts, LOSS_BUFFERS_DROPPED,
			   tally->packets_written - tally->packets_seen, tally->file, OFFSET_NONE,
			   "the packets' sequence numbers have gaps");
}

// Snapshots of one session overlap, so a packet can come twice. Only its number shows that.
static struct clrtrace_error *add_packet(struct packet_search *search, struct ctf_trace *trace,
					 struct ctf_packet packet, struct packet_header header,
					 bool after_damage)
{
	// Without an instance id, only the file tells one processor's buffer from another's.
	if (!trace->metadata.has_instance_id)
		header.buffer ^= (uintptr_t)packet.stream;
	if (trace->metadata.has_sequence_number) {
		const uint64_t parts[] = {header.buffer, header.sequence_number,
					  (uint64_t)header.time.from_ns,
					  (uint64_t)header.time.until_ns};
		uint64_t key = hash_bytes(parts, sizeof(parts));
		if (idmap_get(&search->seen, key) != ID_NONE)
			return NULL;
		TRY(idmap_put(&search->seen, key, 0));
	}
	TRY(tally_packet(search, &header, packet.stream->name, after_damage));
	return vec_push(&trace->packets, packet);
}

// Reads the stream front to back. After a bad header it looks for the next good one at every byte.
static struct clrtrace_error *search_bytes(struct packet_search *search, struct ctf_trace *trace,
					   const struct ctf_stream *stream, struct stream *bytes)
{
	uint64_t good_until = 0;
	int64_t good_until_ns = TIME_DAWN;
	bool cut = false; // the bytes after `good_until` look like the start of a packet
	for (uint64_t at = 0, step = 0; at < stream->size && !stream_at_end(bytes); at += step) {
		struct packet_header header = {0};
		bool valid =
			parse_header(stream_peek(bytes, HEADER_BYTES), &trace->metadata, &header);
		if (at == good_until)
			cut = valid || stream->size - at < HEADER_BYTES;
		bool whole = valid && header.size <= stream->size - at;
		step = stream_skip(bytes, whole ? header.size : 1);
		if (!whole)
			continue;
		if (at > good_until)
			facts_loss(search->facts, LOSS_BAD_BLOCK, 1, stream->name, good_until,
				   "%" PRIu64 " bytes are no CTF packet", at - good_until);
		TRY(add_packet(search, trace,
			       (struct ctf_packet){stream, at, header.size, header.time}, header,
			       at > good_until));
		good_until = at + header.size;
		good_until_ns = header.time.until_ns;
	}
	if (good_until < stream->size) {
		emit_gap(search->facts, good_until_ns, TIME_NEVER);
		facts_loss(search->facts, cut ? LOSS_TRUNCATED : LOSS_BAD_BLOCK, 1, stream->name,
			   good_until, "the last %" PRIu64 " bytes are no whole CTF packet",
			   stream->size - good_until);
	}
	return TAKE(bytes->error);
}

static struct clrtrace_error *search_stream(struct packet_search *search,
					    const struct ctf_traces *traces,
					    struct ctf_trace *trace,
					    const struct ctf_stream *stream)
{
	if (!trace->metadata.lttng_packets)
		return vec_push(&trace->packets,
				(struct ctf_packet){stream, 0, stream->size, SPAN_ALWAYS});
	AUTO(file_close) struct file *opened = NULL;
	struct file_range range = {.offset = stream->offset, .size = stream->size};
	TRY(ctf_stream_open(traces, stream, &range.file, &opened));
	SCOPED(stream_deinit) struct stream bytes = stream_from_file(&range);
	return search_bytes(search, trace, stream, &bytes);
}

struct clrtrace_error *ctf_find_packets(struct ctf_traces *traces, struct facts *facts)
{
	SCOPED(search_deinit) struct packet_search search = {.facts = facts};
	vec_each(trace, &traces->by_folder) {
		if (!trace->metadata_name)
			continue;
		vec_each(stream, &trace->streams)
			TRY(search_stream(&search, traces, trace, stream));
	}
	vec_each(tally, &search.tallies)
		emit_dropped(facts, tally);
	return NULL;
}
