// Windows ETW traces. Each file is read once, front to back. Images and samples wait for the last
// file of the recording, as their identities and their stacks may be anywhere in it.
#include "parsers/etl/dispatch.h"
#include "parsers/format.h"

// PerfView writes its rundown to a file of its own, well after the main one has ended.
static const struct format_traits traits = {"etl", RECORDER_ETW, .windows = true,
					    .split_within_ns = INT64_C(600) * 1000000000};

struct etl_file {
	const char *name;
	struct etl_reader *reader;
	int64_t last_ns; // of the last record with a good time
	int64_t end_ns;
};

static void destroy(void *state)
{
	struct etl_reader *reader = state;
	fields_deinit(&reader->fields);
	images_deinit(&reader->images);
	sampling_deinit(&reader->sampling);
	threads_deinit(&reader->threads);
	vec_free(&reader->types);
	idmap_deinit(&reader->type_by_hash);
	arena_deinit(&reader->type_keys);
	clr_decoder_destroy(reader->clr);
	free(reader);
}

// A record without a time, or with a wild one, takes that of the record before it.
static int64_t time_of(struct etl_file *file, const struct record *record)
{
	if (record->ticks == 0)
		return file->last_ns;
	int64_t time_ns = file_time_ns(&file->reader->header, record->ticks);
	if (file_time_plausible(&file->reader->header, time_ns))
		file->last_ns = time_ns;
	else if (record->family != RECORD_MESSAGE) // nothing rests on a message's time
		facts_loss(file->reader->facts, LOSS_BAD_TIME, 1, file->name,
			   cursor_offset(&record->payload),
			   "a record's time is more than a day from the session");
	file->end_ns = MAX(file->end_ns, file->last_ns);
	return file->last_ns;
}

static struct clrtrace_error *read_records(struct etl_file *file, struct buffer *buffer,
					   struct span *times)
{
	struct etl_reader *reader = file->reader;
	reader->processor = buffer->processor;
	fields_drop_texts(&reader->fields);
	while (!records_ended(buffer->records)) {
		struct record record;
		const char *fault = record_read(&buffer->records, &record);
		if (fault) {
			buffer->damaged = !buffer->cut;
			if (!buffer->cut)
				facts_loss(reader->facts, LOSS_BAD_BLOCK, 1, file->name,
					   buffer->compressed ? buffer->offset
							      : cursor_offset(&buffer->records),
					   "%s; the last %zu bytes of the buffer were skipped",
					   fault, cursor_left(&buffer->records));
			break;
		}
		if (buffer->compressed) // messages can point no closer than the buffer
			record.payload.end_offset = buffer->offset + cursor_left(&record.payload);
		record.at.time_ns = time_of(file, &record);
		times->from_ns = MIN(times->from_ns, record.at.time_ns);
		times->until_ns = MAX(times->until_ns, record.at.time_ns);
		TRY(dispatch(file->reader, file->name, &record));
	}
	return NULL;
}

static struct clrtrace_error *read_buffers(struct etl_file *file, struct stream *stream)
{
	struct etl_reader *reader = file->reader;
	SCOPED(buffers_deinit)
	struct buffers buffers = {
		.stream = stream, .header = &reader->header, .facts = reader->facts};
	SCOPED(etl_gaps_deinit) struct etl_gaps gaps = {.facts = reader->facts};
	for (;;) {
		struct buffer buffer;
		bool found;
		TRY(buffers_next(&buffers, &buffer, &found));
		if (!found)
			break;
		struct span times = {TIME_NEVER, TIME_DAWN};
		TRY(read_records(file, &buffer, &times));
		TRY(etl_gaps_add(&gaps, &buffers, &buffer, times));
	}
	etl_gaps_finish(&gaps, &buffers);
	return NULL;
}

static void emit_part(const struct etl_file *file, const struct etl_reader *reader)
{
	const struct file_header *header = &reader->header;
	int64_t wall_ns = header->start_wall_ns;
	facts_part(reader->facts,
		   &(struct part_fact){
			   .name = file->name,
			   .format = &traits,
			   .pointer_size = header->pointer_size,
			   .start_ns = header->start_ns,
			   .end_ns = file->end_ns,
			   .start_unix_ms = wall_ns == TIME_UNKNOWN ? wall_ns : wall_ns / 1000000,
			   .arch = reader->arch,
		   });
}

static struct clrtrace_error *read_file(struct reading *reading, struct stream *stream)
{
	struct file_header header;
	TRY(file_header_read(stream->name, stream_peek(stream, BUFFER_HEADER_BYTES + UINT16_MAX),
			     &header));
	struct etl_reader *reader = reading->state;
	if (!reader) {
		reading->state = reader = calloc(1, sizeof(*reader));
		TRY_ALLOC(reader);
		reader->facts = reading->facts;
		reader->fields.listing = facts_listing(reading->facts);
		reader->first_header = header;
		TRY(clr_decoder_create(reading->facts, &reader->clr));
	}
	file_header_align(&header, &reader->first_header);
	struct etl_file file = {stream->name, reader, header.start_ns, header.start_ns};

	reader->header = header;
	facts_list_start(reading->facts, header.start_ns);
	struct clrtrace_error *error = read_buffers(&file, stream);
	sampling_end_file(&reader->sampling);
	if (!error)
		emit_part(&file, reader);
	return error;
}

static struct clrtrace_error *finish(struct reading *reading)
{
	return dispatch_finish(reading->state);
}

const struct format etl_format = {
	.recognizes = etl_recognizes,
	.read = read_file,
	.finish = finish,
	.destroy = destroy,
};
