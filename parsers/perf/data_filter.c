#include "parsers/perf/data_filter.h"

#include "parsers/perf/data.h"

// Places in the file's header.
enum {
	EVENTS_OFFSET_AT = 24,
	RECORDS_SIZE_AT = 48,
	FEATURE_BITS_AT = 72,
	FEATURE_WORDS = 4,
	RECORD_HEADER_BYTES = 8,
};

struct data_filter {
	struct data_header *header;
	const struct idmap *pids;
	struct out *out; // NULL while measuring
	uint64_t size, samples;
};

static void write_number(struct out *out, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		out_char(out, (char)(value >> (8 * i)));
}

// PID_UNKNOWN for a record that concerns all processes, as the kernel's mapping does.
static uint32_t pid_of(const struct data_header *header, const struct perf_record *record)
{
	struct cursor body = record->body;
	const struct perf_event *event;
	struct perf_sample sample;
	switch (record->type) {
	case RECORD_SAMPLE:
		event = record_event(header, record);
		return event && decode_sample(event, record, &sample) ? sample.at.pid : PID_UNKNOWN;
	case RECORD_FORK:
		// It is the parent's doing, and would bring back one that is left out.
		cursor_skip(&body, sizeof(uint32_t));
		return cursor_u32(&body);
	case RECORD_MMAP:
	case RECORD_MMAP2:
	case RECORD_COMM:
	case RECORD_EXIT:
		return cursor_u32(&body);
	default:
		return PID_UNKNOWN;
	}
}

static struct clrtrace_error *filter_record(void *context, const struct perf_record *record)
{
	struct data_filter *filter = context;
	uint32_t pid = pid_of(filter->header, record);
	if (pid != PID_UNKNOWN && idmap_get(filter->pids, pid) == ID_NONE)
		return NULL;
	size_t size = cursor_left(&record->body);
	filter->size += RECORD_HEADER_BYTES + size;
	filter->samples += record->type == RECORD_SAMPLE;
	if (filter->out) {
		write_number(filter->out, record->type, sizeof(record->type));
		write_number(filter->out, record->misc, sizeof(record->misc));
		write_number(filter->out, RECORD_HEADER_BYTES + size, sizeof(uint16_t));
		out_write(filter->out, record->body.at, size);
	}
	return NULL;
}

// A table of each feature's offset and size follows the records, and the features follow that.
static struct clrtrace_error *copy_features(const struct data_filter *filter, struct cursor bits)
{
	const struct data_header *header = filter->header;
	uint64_t start = header->records_offset + header->records_size;
	AUTO(free) uint8_t *bytes = NULL;
	TRY(file_load(header->file, start, header->file->size - start, &bytes));
	struct cursor c = cursor_over(bytes, header->file->size - start, 0);
	for (int word = 0; word < FEATURE_WORDS; word++) {
		for (int left = __builtin_popcountll(cursor_u64(&bits)); left; left--) {
			write_number(filter->out,
				     cursor_u64(&c) - header->records_size + filter->size,
				     sizeof(uint64_t));
			write_number(filter->out, cursor_u64(&c), sizeof(uint64_t));
		}
	}
	out_write(filter->out, c.at, cursor_left(&c));
	return NULL;
}

struct clrtrace_error *perf_data_filter(const struct file *file, const struct idmap *pids,
					struct out *out, uint64_t *samples)
{
	SCOPED(pool_deinit) struct pool strings = {0};
	SCOPED(data_header_deinit) struct data_header header = {0};
	TRY(data_header_init(&header, file, &strings));
	if (header.pipe || header.unfinished || header.split || header.damage ||
	    header.records_offset < FEATURE_BITS_AT + FEATURE_WORDS * sizeof(uint64_t))
		return NULL;
	AUTO(free) uint8_t *head = NULL;
	TRY(file_load(file, 0, header.records_offset, &head));
	struct cursor events = cursor_over(head + EVENTS_OFFSET_AT, sizeof(uint64_t), 0);
	struct data_filter filter = {.header = &header, .pids = pids};
	struct record_scan scan = {.header = &header, .visit = filter_record, .context = &filter};
	TRY(records_scan(&scan));
	if (!filter.samples || cursor_u64(&events) > header.records_offset)
		return NULL;

	size_t rest = RECORDS_SIZE_AT + sizeof(uint64_t);
	out_write(out, head, RECORDS_SIZE_AT);
	write_number(out, filter.size, sizeof(uint64_t));
	out_write(out, head + rest, header.records_offset - rest);
	filter = (struct data_filter){.header = &header, .pids = pids, .out = out};
	TRY(records_scan(&scan));
	*samples = filter.samples;
	return copy_features(
		&filter, cursor_over(head + FEATURE_BITS_AT, FEATURE_WORDS * sizeof(uint64_t), 0));
}
