
#include "parsers/perf/data.h"

#include <stdio.h>

struct listed_record {
	struct event event;
	struct event_field fields[4];
};

struct record_key {
	char text[sizeof("perf/4294967295")];
};

static struct record_key key_of(uint32_t type)
{
	struct record_key key;
	snprintf(key.text, sizeof(key.text), "perf/%" PRIu32, type);
	return key;
}

// The names of linux/perf_event.h, without PERF_RECORD_.
static const char *type_name(uint32_t type)
{
	static const char *const names[] = {
		NULL,	    "MMAP",	  "LOST",	  "COMM",	  "EXIT",
		"THROTTLE", "UNTHROTTLE", "FORK",	  "READ",	  "SAMPLE",
		"MMAP2",    "AUX",	  "ITRACE_START", "LOST_SAMPLES", "SWITCH",
	};
	return type < COUNT_OF(names) ? names[type] : NULL;
}

static void add_number(struct listed_record *listed, const char *name, enum field_kind kind,
		       uint64_t number)
{
	listed->fields[listed->event.field_count++] =
		(struct event_field){name, kind, .number = number};
}

static void add_text(struct listed_record *listed, const char *name, const char *text)
{
	listed->fields[listed->event.field_count++] =
		(struct event_field){name, FIELD_TEXT, .text = text};
}

static void describe_sample(struct listed_record *listed, const struct perf_event *event,
			    const struct perf_record *record)
{
	struct perf_sample sample;
	if (!event || !decode_sample(event, record, &sample))
		return;
	listed->event.at = sample.at;
	listed->event.frames = sample.chain.at;
	listed->event.depth = cursor_left(&sample.chain) / sizeof(uint64_t);
	add_text(listed, "event", event->name);
	add_number(listed, "ip", FIELD_HEX, sample.ip);
	add_number(listed, "period", FIELD_UNSIGNED, sample.period);
}

static void describe_mmap(struct listed_record *listed, const struct perf_record *record)
{
	struct perf_mapping mmap;
	if (!decode_mmap(record, &mmap))
		return;
	listed->event.at.pid = mmap.pid == PID_KERNEL ? PID_UNKNOWN : mmap.pid;
	add_number(listed, "start", FIELD_HEX, mmap.start);
	add_number(listed, "size", FIELD_UNSIGNED, mmap.size);
	add_number(listed, "file_offset", FIELD_HEX, mmap.file_offset);
	add_text(listed, "path", mmap.path);
}

static void describe_task(struct listed_record *listed, const struct perf_record *record)
{
	struct perf_task task;
	if (!decode_task(record, &task))
		return;
	listed->event.at.pid = task.pid;
	listed->event.at.tid = task.tid;
	if (record->type == RECORD_COMM) {
		add_text(listed, "name", task.name);
		add_number(listed, "exec", FIELD_BOOLEAN, task.exec);
	} else {
		add_number(listed, "parent_pid", FIELD_UNSIGNED, task.parent_pid);
	}
}

static void describe(struct listed_record *listed, const struct perf_event *event,
		     const struct perf_record *record)
{
	uint64_t lost;
	switch (record->type) {
	case RECORD_SAMPLE:
		describe_sample(listed, event, record);
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		describe_mmap(listed, record);
		break;
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
		describe_task(listed, record);
		break;
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		if (decode_lost(record, &lost))
			add_number(listed, "lost", FIELD_UNSIGNED, lost);
		break;
	default:
		break;
	}
}

void record_list(struct facts *facts, const struct data_header *header,
		 const struct perf_record *record)
{
	struct record_key key = key_of(record->type);
	struct listed_record listed;
	listed.event = (struct event){
		.at = {TIME_UNKNOWN, PID_UNKNOWN, TID_UNKNOWN},
		.key = key.text,
		.name = type_name(record->type),
		.version = -1,
		.fields = listed.fields,
		.payload = record->body.at,
		.payload_size = cursor_left(&record->body),
		.pointer_size = sizeof(uint64_t),
	};
	const struct perf_event *event = record_event(header, record);
	if (record->type != RECORD_SAMPLE && record->type < RECORD_HEADER_ATTR)
		listed.event.at.time_ns = record_time(event, record);
	describe(&listed, event, record);
	facts_list_event(facts, &listed.event);
}

void records_count(struct facts *facts, const uint64_t counts[RECORD_TYPE_LIMIT])
{
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
		struct record_key key = key_of(type);
		if (counts[type])
			facts_count_events(facts, key.text, counts[type]);
	}
}
