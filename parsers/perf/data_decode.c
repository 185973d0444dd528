#include "parsers/perf/data.h"

enum misc {
	MISC_MODE_MASK = 7,
	MISC_KERNEL = 1,
	MISC_GUEST_KERNEL = 4,
	MISC_GUEST_USER = 5,
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_LOST_BY_FILTER = 1 << 15,
};

enum read_format {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
};

// The size of those of the 64-bit fields in `mask` that are `present`.
static uint64_t size_of_fields(uint64_t present, uint64_t mask)
{
	uint64_t bytes = 0;
	for (uint64_t left = present & mask; left; left &= left - 1)
		bytes += sizeof(uint64_t);
	return bytes;
}

// The field that starts `back` bytes before the end, or 0.
static uint64_t field_from_end(const struct cursor *body, uint64_t back)
{
	struct cursor c = cursor_from(body, cursor_left(body) - back);
	return cursor_u64(&c);
}

// perf sees to it that the id has one position in the records of all events.
static uint64_t record_id(uint64_t fields, const struct perf_record *record)
{
	if (record->type != RECORD_SAMPLE) {
		uint64_t after = fields & SAMPLE_IDENTIFIER ? 0 : SAMPLE_STREAM_ID | SAMPLE_CPU;
		return field_from_end(&record->body,
				      size_of_fields(fields, after) + sizeof(uint64_t));
	}
	uint64_t before =
		fields & SAMPLE_IDENTIFIER ? 0 : SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR;
	struct cursor c = cursor_from(&record->body, size_of_fields(fields, before));
	return cursor_u64(&c);
}

const struct perf_event *record_event(const struct data_header *header,
				      const struct perf_record *record)
{
	const struct perf_event *first = header->events.items;
	if (header->events.count <= 1 || !(first->sample_fields & (SAMPLE_ID | SAMPLE_IDENTIFIER)))
		return first;
	uint32_t index = idmap_get(&header->event_by_id, record_id(first->sample_fields, record));
	if (index != ID_NONE)
		return &first[index];
	return record->type == RECORD_SAMPLE ? NULL : first;
}

int64_t record_time(const struct perf_event *event, const struct perf_record *record)
{
	if (!event || !event->has_trailer || !(event->sample_fields & SAMPLE_TIME))
		return TIME_UNKNOWN;
	uint64_t from_time =
		SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER;
	uint64_t time =
		field_from_end(&record->body, size_of_fields(event->sample_fields, from_time));
	return time && time <= TIME_MAX ? (int64_t)time : TIME_UNKNOWN;
}

uint32_t record_processor(const struct perf_event *event, const struct perf_record *record)
{
	if (!event || !event->has_trailer || !(event->sample_fields & SAMPLE_CPU))
		return ID_NONE;
	return (uint32_t)field_from_end(
		&record->body,
		size_of_fields(event->sample_fields, SAMPLE_CPU | SAMPLE_IDENTIFIER));
}

#define READ_TIMES (READ_TIME_ENABLED | READ_TIME_RUNNING)

// A group has its times first, and a single event has them after its value.
static struct cursor take_counts(struct cursor *c, uint64_t format)
{
	bool group = format & READ_GROUP;
	uint64_t count = group ? cursor_u64(c) : 1, times = size_of_fields(format, READ_TIMES);
	uint64_t size = sizeof(uint64_t) + size_of_fields(format, READ_ID | READ_LOST);
	cursor_skip(c, group ? times : 0);
	cursor_holds(c, count, size);
	struct cursor counts = cursor_take(c, count * size + (group ? 0 : times));
	return format & READ_ID ? counts : cursor_over(NULL, 0, 0);
}

bool decode_count(const struct perf_event *event, struct cursor *counts, struct perf_count *count)
{
	if (!cursor_left(counts))
		return false;
	count->value = cursor_u64(counts);
	if (!(event->read_format & READ_GROUP))
		cursor_skip(counts, size_of_fields(event->read_format, READ_TIMES));
	count->id = cursor_u64(counts);
	cursor_skip(counts, size_of_fields(event->read_format, READ_LOST));
	return !cursor_failed(counts);
}

static bool from_guest(const struct perf_record *record)
{
	unsigned mode = record->misc & MISC_MODE_MASK;
	return mode == MISC_GUEST_KERNEL || mode == MISC_GUEST_USER;
}

// A task that has nearly exited has the id -1.
static uint32_t read_pid(struct cursor *c)
{
	uint32_t pid = cursor_u32(c);
	return pid > INT32_MAX ? PID_UNKNOWN : pid;
}

bool decode_sample(const struct perf_event *event, const struct perf_record *record,
		   struct perf_sample *sample)
{
	const uint64_t fields = event->sample_fields;
	struct cursor c = cursor_from(&record->body, size_of_fields(fields, SAMPLE_IDENTIFIER));
	sample->in_kernel = (record->misc & MISC_MODE_MASK) == MISC_KERNEL;
	sample->in_guest = from_guest(record);
	sample->ip = fields & SAMPLE_IP ? cursor_u64(&c) : 0;
	sample->at.pid = fields & SAMPLE_TID ? read_pid(&c) : PID_UNKNOWN;
	uint32_t tid = fields & SAMPLE_TID ? read_pid(&c) : PID_UNKNOWN;
	sample->at.tid = tid == PID_UNKNOWN ? TID_UNKNOWN : tid;
	uint64_t time = fields & SAMPLE_TIME ? cursor_u64(&c) : 0;
	sample->at.time_ns = (int64_t)time;
	cursor_skip(&c, size_of_fields(fields, SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID));
	sample->processor = fields & SAMPLE_CPU ? (uint32_t)cursor_u64(&c) : ID_NONE;
	if (fields & SAMPLE_PERIOD)
		sample->period = cursor_u64(&c);
	else
		sample->period = event->by_frequency ? 0 : event->period;
	sample->counts = fields & SAMPLE_READ ? take_counts(&c, event->read_format)
					      : cursor_over(NULL, 0, 0);
	uint64_t entries = fields & SAMPLE_CALLCHAIN ? cursor_u64(&c) : 0;
	cursor_holds(&c, entries, sizeof(uint64_t));
	sample->chain = cursor_take(&c, entries * sizeof(uint64_t));
	return !cursor_failed(&c) && time <= TIME_MAX;
}

static void read_mmap2_identity(struct cursor *c, uint16_t misc, struct file_identity *identity)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		uint8_t size = (uint8_t)cursor_u32(c);
		identity->build_id_size = MIN(size, PERF_BUILD_ID_BYTES);
		cursor_copy(c, identity->build_id, PERF_BUILD_ID_BYTES);
		return;
	}
	cursor_skip(c, 2 * sizeof(uint32_t)); // the device
	identity->inode = cursor_u64(c);
	cursor_skip(c, sizeof(uint64_t)); // the inode's generation
}

bool decode_mmap(const struct perf_record *record, struct perf_mapping *mmap)
{
	struct cursor c = record->body;
	*mmap = (struct perf_mapping){.pid = read_pid(&c)};
	cursor_skip(&c, sizeof(uint32_t)); // tid
	mmap->start = cursor_u64(&c);
	mmap->size = cursor_u64(&c);
	mmap->file_offset = cursor_u64(&c);
	if (record->type == RECORD_MMAP2) {
		read_mmap2_identity(&c, record->misc, &mmap->identity);
		cursor_skip(&c, 2 * sizeof(uint32_t)); // protection and flags
	}
	mmap->path = cursor_string(&c);
	if ((record->misc & MISC_MODE_MASK) == MISC_KERNEL) {
		mmap->pid = PID_KERNEL;
		// It is 0 when the kernel hides its addresses.
		mmap->start = mmap->start ? widen_kernel_address(mmap->start) : UINT64_C(1) << 63;
	}
	mmap->size = MIN(mmap->size, UINT64_MAX - mmap->start);
	return !cursor_failed(&c);
}

bool maps_code(const struct perf_record *record)
{
	return !(record->misc & MISC_MMAP_DATA) && !from_guest(record);
}

bool decode_task(const struct perf_record *record, struct perf_task *task)
{
	struct cursor c = record->body;
	*task = (struct perf_task){.pid = read_pid(&c)};
	if (record->type != RECORD_COMM)
		task->parent_pid = read_pid(&c);
	task->tid = read_pid(&c);
	if (record->type == RECORD_COMM) {
		task->name = cursor_string(&c);
		task->exec = record->misc & MISC_COMM_EXEC;
	}
	return !cursor_failed(&c);
}

bool decode_lost(const struct perf_record *record, uint64_t *count)
{
	struct cursor c = record->body;
	if (record->type == RECORD_LOST)
		cursor_skip(&c, sizeof(uint64_t)); // the event's id
	*count = cursor_u64(&c);
	if (record->misc & MISC_LOST_BY_FILTER)
		*count = 0;
	return !cursor_failed(&c);
}
