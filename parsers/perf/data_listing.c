
#include "parsers/perf/data.h"

#include <stdio.h>

#define KEY_FORMAT "perf/%" PRIu32
#define KEY_BYTES sizeof("perf/4294967295")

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

static void describe_sample(struct event *listed, struct fields *fields,
			    const struct perf_event *event, const struct perf_record *record)
{
	struct perf_sample sample;
	if (!event || !decode_sample(event, record, &sample))
		return;
	listed->at = sample.at;
	listed->frames = sample.chain.at;
	listed->depth = cursor_left(&sample.chain) / sizeof(uint64_t);
	field_text(fields, "event", event->name);
	field_number(fields, "ip", FIELD_HEX, sample.ip);
	field_number(fields, "period", FIELD_UNSIGNED, sample.period);
}

static void describe_mmap(struct event *listed, struct fields *fields,
			  const struct perf_record *record)
{
	struct perf_mapping mmap;
	if (!decode_mmap(record, &mmap))
		return;
	listed->at.pid = mmap.pid == PID_KERNEL ? PID_UNKNOWN : mmap.pid;
	field_number(fields, "start", FIELD_HEX, mmap.start);
	field_number(fields, "size", FIELD_UNSIGNED, mmap.size);
	field_number(fields, "file_offset", FIELD_HEX, mmap.file_offset);
	field_text(fields, "path", mmap.path);
}

static void describe_task(struct event *listed, struct fields *fields,
			  const struct perf_record *record)
{
	struct perf_task task;
	if (!decode_task(record, &task))
		return;
	listed->at.pid = task.pid;
	listed->at.tid = task.tid;
	if (record->type == RECORD_COMM) {
		field_text(fields, "name", task.name);
		field_number(fields, "exec", FIELD_BOOLEAN, task.exec);
	} else {
		field_number(fields, "parent_pid", FIELD_UNSIGNED, task.parent_pid);
	}
}

void record_list(struct facts *facts, struct fields *fields, const struct data_header *header,
		 const struct perf_record *record)
{
	const uint32_t type = record->type;
	char key[KEY_BYTES];
	snprintf(key, sizeof(key), KEY_FORMAT, type);
	struct event listed = {
		.at = {TIME_UNKNOWN, PID_UNKNOWN, TID_UNKNOWN},
		.key = key,
		.name = type_name(type),
		.version = -1,
		.payload = record->body.at,
		.payload_size = cursor_left(&record->body),
		.pointer_size = sizeof(uint64_t),
	};
	const struct perf_event *event = record_event(header, record);
	if (type != RECORD_SAMPLE && type < RECORD_HEADER_ATTR)
		listed.at.time_ns = record_time(event, record);
	uint64_t lost;
	if (type == RECORD_SAMPLE)
		describe_sample(&listed, fields, event, record);
	else if (type == RECORD_MMAP || type == RECORD_MMAP2)
		describe_mmap(&listed, fields, record);
	else if (type == RECORD_COMM || type == RECORD_FORK || type == RECORD_EXIT)
		describe_task(&listed, fields, record);
	else if ((type == RECORD_LOST || type == RECORD_LOST_SAMPLES) && decode_lost(record, &lost))
		field_number(fields, "lost", FIELD_UNSIGNED, lost);
	listed.fields = fields->items.items;
	listed.field_count = fields->items.count;
	if (!fields->error)
		facts_list_event(facts, &listed);
	facts_fail(facts, TAKE(fields->error));
	fields->items.count = 0;
}

void records_count(struct facts *facts, const uint64_t counts[RECORD_TYPE_LIMIT])
{
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
		char key[KEY_BYTES];
		snprintf(key, sizeof(key), KEY_FORMAT, type);
		if (counts[type])
			facts_count_events(facts, key, counts[type]);
	}
}
