// Windows ETW traces. Each file is read once, front to back. Images and samples wait for the last
// file of the recording, as their identities and their stacks may be anywhere in it.
#include "parsers/etl/dispatch.h"
#include "parsers/format.h"

// PerfView writes its rundown to a file of its own, well after the main one has ended.
static const struct format_traits traits = {"etl", RECORDER_ETW, .windows = true,
					    .split_within_ns = INT64_C(600) * 1000000000};

struct etl_recording {
	struct dispatcher dispatcher;
	struct file_header first_header;
};

struct etl_file {
	const char *name;
	struct dispatcher *dispatcher;
	struct file_header header;
	int64_t last_ns; // of the last record with a good time
	int64_t end_ns;
};

static void destroy(void *state)
{
	struct etl_recording *recording = state;
	dispatcher_deinit(&recording->dispatcher);
	free(recording);
}

// A record without a time, or with a wild one, takes that of the record before it.
static int64_t time_of(struct etl_file *file, const struct record *record)
{
	if (record->ticks == 0)
		return file->last_ns;
	int64_t time_ns = file_time_ns(&file->header, record->ticks);
	if (file_time_plausible(&file->header, time_ns))
		file->last_ns = time_ns;
	else if (record->family != RECORD_MESSAGE) // nothing rests on a message's time
		facts_loss(file->dispatcher->machine.facts, LOSS_BAD_TIME, 1, file->name,
			   cursor_offset(&record->payload),
			   "a record's time is more than a day from the session");
	file->end_ns = MAX(file->end_ns, file->last_ns);
	return file->last_ns;
}

static struct clrtrace_error *read_records(struct etl_file *file, struct buffer *buffer)
{
	struct machine *machine = &file->dispatcher->machine;
	machine->processor = buffer->processor;
	fields_drop_texts(&machine->fields);
	while (!records_ended(buffer->records)) {
		struct record record;
		const char *fault = record_read(&buffer->records, &record);
		if (fault) {
			if (!buffer->cut)
				facts_loss(machine->facts, LOSS_BAD_BLOCK, 1, file->name,
					   buffer->compressed ? buffer->offset
							      : cursor_offset(&buffer->records),
					   "%s; the last %zu bytes of the buffer were skipped",
					   fault, cursor_left(&buffer->records));
			break;
		}
		if (buffer->compressed) // messages can point no closer than the buffer
			record.payload.end_offset = buffer->offset + cursor_left(&record.payload);
		record.at.time_ns = time_of(file, &record);
		TRY(dispatch(file->dispatcher, file->name, &record));
	}
	return NULL;
}

static struct clrtrace_error *read_buffers(struct etl_file *file, struct stream *stream)
{
	struct machine *machine = &file->dispatcher->machine;
	SCOPED(buffers_deinit)
	struct buffers buffers = {
		.stream = stream, .header = &file->header, .facts = machine->facts};
	for (;;) {
		struct buffer buffer;
		bool found;
		TRY(buffers_next(&buffers, &buffer, &found));
		if (!found)
			return NULL;
		TRY(read_records(file, &buffer));
	}
}

static void emit_part(const struct etl_file *file, const struct machine *machine)
{
	const struct file_header *header = &file->header;
	int64_t wall_ns = header->start_wall_ns;
	facts_part(machine->facts,
		   &(struct part_fact){
			   .name = file->name,
			   .format = &traits,
			   .pointer_size = header->pointer_size,
			   .start_ns = header->start_ns,
			   .end_ns = file->end_ns,
			   .start_unix_ms = wall_ns == TIME_UNKNOWN ? wall_ns : wall_ns / 1000000,
			   .arch = machine->arch,
		   });
}

static struct clrtrace_error *read_file(struct reading *reading, struct stream *stream)
{
	struct etl_file file = {.name = stream->name};
	TRY(file_header_read(file.name, stream_peek(stream, BUFFER_HEADER_BYTES + UINT16_MAX),
			     &file.header));
	struct etl_recording *recording = reading->state;
	if (!recording) {
		reading->state = recording = calloc(1, sizeof(*recording));
		TRY_ALLOC(recording);
		recording->first_header = file.header;
		TRY(dispatcher_init(&recording->dispatcher, reading->facts));
	}
	file_header_align(&file.header, &recording->first_header);
	file.dispatcher = &recording->dispatcher;
	file.last_ns = file.end_ns = file.header.start_ns;

	struct machine *machine = &file.dispatcher->machine;
	machine->header = file.header;
	facts_list_start(reading->facts, file.header.start_ns);
	struct clrtrace_error *error = read_buffers(&file, stream);
	sampling_end_file(&machine->sampling);
	if (!error)
		emit_part(&file, machine);
	return error;
}

static struct clrtrace_error *finish(struct reading *reading)
{
	struct etl_recording *recording = reading->state;
	return dispatcher_finish(&recording->dispatcher);
}

const struct format etl_format = {
	.recognizes = etl_recognizes,
	.read = read_file,
	.finish = finish,
	.destroy = destroy,
};
