// From the records of a perf.data to facts.
#include "base/hash.h"
#include "parsers/common.h"
#include "parsers/perf/data.h"
#include "parsers/perf/session.h"

// Entries of a call chain from here up are no addresses: they say whose frames follow.
#define CHAIN_FIRST_MARK ((uint64_t)-4095)
#define CHAIN_KERNEL ((uint64_t)-128)
#define CHAIN_USER ((uint64_t)-512)
#define CHAIN_USER_DEFERRED ((uint64_t)-640) // to a record of their own

struct data_reader {
	struct perf_session *session;
	struct facts *facts;
	struct data_header header;
	struct sample_extent extent;
	struct span times; // of all records; `until_ns` is the last
	struct time_watch watch;
	struct data_gaps gaps;
	bool injected;
	struct fields fields;
	struct idmap counters; // by event index
	frame_list frames;
	VEC(uint64_t) last_counts;
	struct idmap last_count_by_id;
	// The events that the current record is a sample of.
	VEC(struct event_share {
		const struct perf_event *event;
		uint64_t weight;
	}) shares;
	uint64_t counts[RECORD_TYPE_LIMIT];
	uint64_t lost_records, lost_samples;
	bool chains_cut; // by a recording that leaves user frames out of the chain
};

static void reader_deinit(struct data_reader *reader)
{
	data_header_deinit(&reader->header);
	idmap_deinit(&reader->counters);
	vec_free(&reader->frames);
	data_gaps_deinit(&reader->gaps);
	vec_free(&reader->last_counts);
	idmap_deinit(&reader->last_count_by_id);
	vec_free(&reader->shares);
	fields_deinit(&reader->fields);
}

static void note_time(struct data_reader *reader, int64_t time_ns)
{
	if (time_ns == TIME_UNKNOWN)
		return;
	reader->times.from_ns = MIN(reader->times.from_ns, time_ns);
	reader->times.until_ns = MAX(reader->times.until_ns, time_ns);
}

static int64_t take_time(struct data_reader *reader, const struct perf_record *record,
			 int64_t time_ns)
{
	time_ns = time_watch_check(&reader->watch, reader->facts, record->file,
				   cursor_offset(&record->body), time_ns);
	note_time(reader, time_ns);
	return time_ns;
}

static struct clrtrace_error *bad_record(struct data_reader *reader,
					 const struct perf_record *record)
{
	if (record->type == RECORD_SAMPLE)
		data_gaps_lost(&reader->gaps, ID_NONE, TIME_UNKNOWN);
	facts_loss(reader->facts, LOSS_BAD_EVENT, 1, record->file, cursor_offset(&record->body),
		   "a perf record of type %" PRIu32 " is damaged", record->type);
	return NULL;
}

static struct clrtrace_error *counter_of(struct data_reader *reader, const struct perf_event *event,
					 counter_id *counter)
{
	uint64_t index = (uint64_t)(event - reader->header.events.items);
	*counter = idmap_get(&reader->counters, index);
	if (*counter != ID_NONE)
		return NULL;
	if (!event->monotonic)
		TRY(session_off_clock(reader->session, reader->header.file->name));
	struct perf_sampling sampling = {
		.frequency = event->by_frequency ? event->period : 0,
		.period = event->by_frequency ? 0 : event->period,
		.depth_limit = event->depth_limit,
		.frame_pointers =
			(event->sample_fields & SAMPLE_CALLCHAIN) && !event->lacks_user_chain,
		.weighted = !event->by_frequency ||
			    (event->sample_fields & (SAMPLE_PERIOD | SAMPLE_READ)),
	};
	*counter = perf_counter(reader->facts, event->name, &sampling);
	reader->chains_cut |= event->lacks_user_chain;
	TRY(facts_check(reader->facts));
	return idmap_put(&reader->counters, index, *counter);
}

// The leaf is the sample's own address, which precise events know better than the chain does.
static struct clrtrace_error *gather_frames(struct data_reader *reader,
					    const struct perf_sample *sample)
{
	frame_list *frames = &reader->frames;
	struct cursor chain = sample->chain;
	frames->count = 0;
	if (sample->in_guest)
		return NULL;
	TRY(vec_reserve(frames, cursor_left(&chain) / sizeof(uint64_t) + 1));
	if (sample->ip)
		frames->items[frames->count++] =
			htole64(sample->in_kernel ? widen_kernel_address(sample->ip) : sample->ip);

	uint64_t mark = sample->in_kernel ? CHAIN_KERNEL : CHAIN_USER;
	for (bool first = true; cursor_left(&chain);) {
		uint64_t entry = cursor_u64(&chain);
		if (entry >= CHAIN_FIRST_MARK) {
			mark = entry;
			reader->chains_cut |= mark == CHAIN_USER_DEFERRED;
			continue;
		}
		if (mark != CHAIN_KERNEL && mark != CHAIN_USER)
			continue;
		// Unless the kernel's part was left out, the chain repeats the leaf.
		bool is_leaf = first && sample->ip && (mark == CHAIN_KERNEL) == sample->in_kernel;
		if (mark == CHAIN_KERNEL)
			entry = widen_kernel_address(entry);
		if (!is_leaf)
			frames->items[frames->count++] = htole64(entry);
		first = false;
	}
	return NULL;
}

// A record that has counts is a sample of each event whose count has grown, and weighs that growth.
static struct clrtrace_error *find_shares(struct data_reader *reader,
					  const struct perf_event *event,
					  const struct perf_sample *sample)
{
	reader->shares.count = 0;
	struct cursor counts = sample->counts;
	if (!cursor_left(&counts))
		return vec_push(&reader->shares, (struct event_share){event, sample->period});
	for (struct perf_count count; decode_count(event, &counts, &count);) {
		uint32_t member = idmap_get(&reader->header.event_by_id, count.id);
		if (member == ID_NONE)
			continue;
		const uint64_t parts[] = {count.id, event->inherited ? sample->at.tid : 0};
		uint64_t key = hash_bytes(parts, sizeof(parts));
		uint32_t index = idmap_get(&reader->last_count_by_id, key);
		if (index == ID_NONE) {
			index = (uint32_t)reader->last_counts.count;
			TRY(vec_push(&reader->last_counts, 0));
			TRY(idmap_put(&reader->last_count_by_id, key, index));
		}
		uint64_t *last = &reader->last_counts.items[index];
		if (count.value > *last)
			TRY(vec_push(&reader->shares,
				     (struct event_share){&reader->header.events.items[member],
							  count.value - *last}));
		*last = count.value;
	}
	return NULL;
}

static struct clrtrace_error *emit_sample(struct data_reader *reader,
					  const struct perf_record *record)
{
	const struct perf_event *event = record_event(&reader->header, record);
	if (!event) {
		facts_loss(reader->facts, LOSS_UNDEFINED_EVENT, 1, record->file,
			   cursor_offset(&record->body),
			   "the header does not list a sample's event");
		data_gaps_lost(&reader->gaps, ID_NONE, TIME_UNKNOWN);
		return NULL;
	}
	struct perf_sample sample;
	if (!decode_sample(event, record, &sample))
		return bad_record(reader, record);
	struct sample_fact fact = {.at = sample.at};
	TRY(find_shares(reader, event, &sample));
	TRY(gather_frames(reader, &sample));
	if (event->sample_fields & SAMPLE_TIME)
		fact.at.time_ns = take_time(reader, record, sample.at.time_ns);
	else
		note_time(reader, sample.at.time_ns);
	TRY(data_gaps_sample(&reader->gaps, sample.processor, fact.at.time_ns));
	vec_each(share, &reader->shares) {
		fact.weight = share->weight;
		TRY(counter_of(reader, share->event, &fact.counter));
		perf_emit_sample(reader->facts, fact, &reader->frames);
	}
	return NULL;
}

static struct clrtrace_error *keep_mapping(struct data_reader *reader,
					   const struct perf_record *record,
					   struct perf_mapping mapping, int64_t time_ns)
{
	if (!maps_code(record) || !mapping.size)
		return NULL;
	mapping.time_ns = time_ns;
	return session_add_mapping(reader->session, mapping, strlen(mapping.path));
}

static void emit_task(struct data_reader *reader, uint32_t type, const struct perf_task *task,
		      int64_t time_ns)
{
	if (task->pid == 0 || task->pid == PID_UNKNOWN || task->tid == PID_UNKNOWN)
		return;
	enum life life = LIFE_SEEN;
	if (time_ns != TIME_UNKNOWN && type != RECORD_COMM)
		life = type == RECORD_FORK ? LIFE_BEGAN : LIFE_ENDED;
	if (task->pid == task->tid) {
		bool forked = life == LIFE_BEGAN && task->parent_pid != PID_UNKNOWN;
		struct process_fact process = {
			.life = life,
			.time_ns = time_ns,
			.pid = task->pid,
			.forked_from = forked ? task->parent_pid : 0,
			.exec = task->exec && time_ns != TIME_UNKNOWN,
			.name = task->name,
		};
		facts_process(reader->facts, &process);
	}
	facts_thread(reader->facts,
		     &(struct thread_fact){life, {time_ns, task->pid, task->tid}, task->name});
}

// Everything but samples.
static struct clrtrace_error *emit_side_band(struct data_reader *reader,
					     const struct perf_record *record)
{
	const struct perf_event *event = record_event(&reader->header, record);
	int64_t time_ns = record_time(event, record);
	struct perf_mapping mmap;
	struct perf_task task;
	uint64_t lost, *total = &reader->lost_samples;
	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		if (!decode_mmap(record, &mmap))
			return bad_record(reader, record);
		return keep_mapping(reader, record, mmap, take_time(reader, record, time_ns));
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
		if (!decode_task(record, &task))
			return bad_record(reader, record);
		emit_task(reader, record->type, &task, take_time(reader, record, time_ns));
		return NULL;
	case RECORD_LOST:
		total = &reader->lost_records;
		data_gaps_lost(&reader->gaps, record_processor(event, record), time_ns);
		// fall through
	case RECORD_LOST_SAMPLES:
		if (!decode_lost(record, &lost))
			return bad_record(reader, record);
		*total = add_saturating(*total, lost);
		return NULL;
	case RECORD_FINISHED_INIT:
	case RECORD_FINISHED_ROUND:
		data_gaps_round(&reader->gaps);
		return NULL;
	default:
		return NULL;
	}
}

static struct clrtrace_error *emit_record(void *context, const struct perf_record *record)
{
	struct data_reader *reader = context;
	reader->counts[record->type]++;
	if (reader->fields.listing)
		record_list(reader->facts, &reader->fields, &reader->header, record);
	return record->type == RECORD_SAMPLE ? emit_sample(reader, record)
					     : emit_side_band(reader, record);
}

static struct clrtrace_error *scan_source(struct data_reader *reader,
					  const struct perf_source *source,
					  const struct record_scan *scan)
{
	struct perf_session *session = reader->session;
	TRY(data_header_init(&reader->header, source->file, &session->strings));
	TRY(records_scan(scan));
	if (reader->header.split) {
		vec_each(piece, &session->pieces)
			TRY(records_scan_piece(scan, *piece));
	}
	return NULL;
}

// Build ids follow the records in a pipe, so mappings wait until all is read.
static void emit_mappings(struct data_reader *reader, size_t first)
{
	mapping_list *mappings = &reader->session->mappings;
	for (size_t i = first; i < mappings->count; i++) {
		struct perf_mapping *mapping = &mappings->items[i];
		if (!mapping->identity.build_id_size)
			data_header_identify(&reader->header, mapping->path, &mapping->identity);
		mapping_emit(reader->facts, mapping);
	}
}

static void emit_losses(struct data_reader *reader)
{
	const struct data_header *header = &reader->header;
	const char *name = header->file->name;
	// At its end perf sums up, as lost samples, what the kernel has already reported as lost
	// records.
	uint64_t lost = MAX(reader->lost_records, reader->lost_samples);
	int64_t elapsed_ns =
		reader->watch.started ? reader->times.until_ns - reader->times.from_ns : DAY_NS;
	if (!lost_count_is_plausible(lost, elapsed_ns))
		facts_loss(reader->facts, LOSS_BAD_COUNT, 1, name, OFFSET_NONE,
			   "it claims %" PRIu64 " lost records", lost);
	else
		facts_loss(reader->facts, LOSS_RECORDS_DROPPED, lost, name, OFFSET_NONE,
			   "perf's buffer was full");
	if (reader->lost_samples > reader->lost_records)
		data_gaps_lost(&reader->gaps, ID_NONE, TIME_UNKNOWN);
	if (header->damage)
		facts_loss(reader->facts, LOSS_BAD_BLOCK, 1, name, header->damage_offset, "%s",
			   header->damage);
	if (header->split && !reader->session->pieces.count)
		facts_loss(reader->facts, LOSS_BAD_FILE, 1, name, OFFSET_NONE,
			   "its samples are in the files data.N beside it; give the whole folder");
	if (reader->chains_cut)
		facts_raise(reader->facts, FINDING(STACKS_NOT_UNWOUND, name));
}

static void emit_part(struct data_reader *reader)
{
	const struct data_header *header = &reader->header;
	bool timed = reader->times.from_ns <= reader->times.until_ns;
	bool narrow = same_text(header->arch, "x86") || same_text(header->arch, "arm");
	struct part_fact part = {
		.name = header->file->name,
		.format = &perf_traits,
		.format_version = 2,
		.pointer_size = narrow	       ? 4
				: header->arch ? 8
					       : 0,
		.start_ns = timed ? reader->times.from_ns : TIME_UNKNOWN,
		.end_ns = timed ? reader->times.until_ns : TIME_UNKNOWN,
		.start_unix_ms = TIME_UNKNOWN,
		.arch = header->arch,
	};
	if (timed && header->clock_unix_ms != TIME_UNKNOWN)
		part.start_unix_ms =
			header->clock_unix_ms + (part.start_ns - header->clock_ns) / 1000000;
	facts_part(reader->facts, &part);
}

static struct data_reader reader_for(struct perf_session *session)
{
	return (struct data_reader){.session = session,
				    .facts = session->facts,
				    .times = {TIME_NEVER, TIME_DAWN},
				    .gaps = {.facts = session->facts, .latest_ns = TIME_DAWN}};
}

struct clrtrace_error *data_emit(struct perf_session *session, const struct perf_source *source)
{
	SCOPED(reader_deinit) struct data_reader reader = reader_for(session);
	size_t first_mapping = session->mappings.count;
	reader.fields.listing = facts_listing(reader.facts);
	if (reader.fields.listing)
		facts_list_start(reader.facts, source->start_ns);
	TRY(scan_source(&reader, source,
			&(struct record_scan){&reader.header, session->reading, emit_record,
					      &reader, &reader.gaps}));
	if (!reader.header.events.count)
		return error_at(CLRTRACE_ERROR_INPUT, source->file->name, source->file->size,
				"the stream ends before perf describes its events");
	emit_mappings(&reader, first_mapping);
	records_count(reader.facts, reader.counts);
	emit_losses(&reader);
	emit_part(&reader);
	return facts_check(reader.facts);
}

// Of the mappings it keeps only the injected ones, which no other file of these samples has.
static struct clrtrace_error *measure_record(void *context, const struct perf_record *record)
{
	struct data_reader *reader = context;
	const struct perf_event *event = record_event(&reader->header, record);
	if (!event || record->type >= RECORD_HEADER_ATTR)
		return NULL;
	struct perf_sample sample;
	if (record->type == RECORD_SAMPLE) {
		if (decode_sample(event, record, &sample)) {
			TRY(find_shares(reader, event, &sample));
			for (size_t i = 0; i < reader->shares.count; i++)
				extent_add(&reader->extent, sample.at);
			note_time(reader, sample.at.time_ns);
		}
		return NULL;
	}
	int64_t time_ns = record_time(event, record);
	note_time(reader, time_ns);
	struct perf_mapping mmap;
	if (record->type != RECORD_MMAP2 || !decode_mmap(record, &mmap) ||
	    mapping_kind_of(mmap.path) != MAPPING_INJECTED)
		return NULL;
	reader->injected = true;
	return keep_mapping(reader, record, mmap, time_ns);
}

struct clrtrace_error *data_measure(struct perf_session *session, struct perf_source *source)
{
	SCOPED(reader_deinit) struct data_reader reader = reader_for(session);
	TRY(scan_source(
		&reader, source,
		&(struct record_scan){&reader.header, NULL, measure_record, &reader, NULL}));
	source->extent = reader.extent;
	source->injected = reader.injected;
	source->start_ns = reader.times.from_ns == TIME_NEVER ? 0 : reader.times.from_ns;
	return NULL;
}
