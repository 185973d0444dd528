// Samples, their intervals, and the records that stacks come in.
#include "parsers/etl/dispatch.h"

enum {
	SAMPLE_IN_DPC_OR_ISR = 0x1 | 0x2
};

static struct raw_sample read_sample(struct machine *machine, struct record *record)
{
	struct cursor *c = &record->payload;
	uint64_t address =
		field_pointer(&machine->fields, "InstructionPointer", c, record->pointer_size);
	uint32_t tid = field_u32(&machine->fields, "ThreadID", c);
	record->at.tid = tid;
	return (struct raw_sample){
		.taken = {record->at.time_ns, join_thread(tid, machine->processor), PID_UNKNOWN},
		.address = address,
	};
}

struct clrtrace_error *decode_timer_sample(struct machine *machine, struct record *record)
{
	struct cursor *c = &record->payload;
	struct raw_sample sample = read_sample(machine, record);
	sample.sampler = SAMPLER_ETW_TIMER;
	field_number(&machine->fields, "Count", FIELD_UNSIGNED, cursor_u16(c));
	sample.in_dpc = field_number(&machine->fields, "Flags", FIELD_HEX, cursor_u8(c)) &
			SAMPLE_IN_DPC_OR_ISR;
	return cursor_failed(c) ? NULL : sampling_add(&machine->sampling, &sample);
}

struct clrtrace_error *decode_counter_sample(struct machine *machine, struct record *record)
{
	struct raw_sample sample = read_sample(machine, record);
	sample.sampler = SAMPLER_ETW_PMC;
	sample.number = cursor_u16(&record->payload);
	field_number(&machine->fields, "ProfileSource", FIELD_UNSIGNED, sample.number);
	return cursor_failed(&record->payload) ? NULL : sampling_add(&machine->sampling, &sample);
}

struct clrtrace_error *decode_interval(struct machine *machine, struct record *record)
{
	struct fields *fields = &machine->fields;
	struct cursor *c = &record->payload;
	uint32_t number = field_u32(fields, "SampleSource", c);
	uint32_t interval = field_u32(fields, "NewInterval", c);
	field_u32(fields, "OldInterval", c);
	const char *name = cursor_left(c) > 0 ? field_wide_string(fields, "SourceName", c) : "";
	if (cursor_failed(c))
		return NULL;
	// What the end of a collection states serves only if nothing else was stated.
	int64_t time_ns = machine->life == LIFE_ENDED ? TIME_MAX : record->at.time_ns;
	return sampling_set_interval(&machine->sampling, time_ns, number, interval, name);
}

static struct stack_owner read_owner(struct machine *machine, struct record *record)
{
	struct fields *fields = &machine->fields;
	struct cursor *c = &record->payload;
	uint64_t ticks = field_number(fields, "EventTimeStamp", FIELD_UNSIGNED, cursor_u64(c));
	uint32_t pid = field_u32(fields, "ProcessID", c), tid = field_u32(fields, "ThreadID", c);
	record->at.pid = pid;
	record->at.tid = tid;
	facts_fail(machine->facts, threads_note_hint(&machine->threads, record->at));
	return (struct stack_owner){file_time_ns(&machine->header, ticks),
				    join_thread(tid, machine->processor), pid};
}

// The rest of the payload. `*part` stays as it is if that holds no frame.
static struct clrtrace_error *read_frames(struct machine *machine, struct record *record,
					  union part *part)
{
	record->frames = record->payload;
	if (cursor_left(&record->frames) < record->pointer_size)
		return NULL;
	return parts_add(&machine->sampling.join.parts, record->frames, record->pointer_size, part);
}

struct clrtrace_error *decode_stack(struct machine *machine, struct record *record)
{
	struct stack_owner owner = read_owner(machine, record);
	union part part = {.bits = 0};
	TRY(read_frames(machine, record, &part));
	return part.bits ? join_add_part(&machine->sampling.join, owner, record->at.time_ns, part)
			 : NULL;
}

static struct clrtrace_error *read_key_use(struct machine *machine, struct record *record,
					   bool user)
{
	struct cursor *c = &record->payload;
	struct stack_owner owner = read_owner(machine, record);
	uint64_t key = field_pointer(&machine->fields, "StackKey", c, record->pointer_size);
	return cursor_failed(c)
		       ? NULL
		       : keys_use(&machine->sampling.keys, record->at.time_ns, key, user, owner);
}

struct clrtrace_error *decode_kernel_key(struct machine *machine, struct record *record)
{
	return read_key_use(machine, record, false);
}

struct clrtrace_error *decode_user_key(struct machine *machine, struct record *record)
{
	return read_key_use(machine, record, true);
}

struct clrtrace_error *decode_key_definition(struct machine *machine, struct record *record)
{
	struct keys *keys = &machine->sampling.keys;
	uint64_t key =
		field_pointer(&machine->fields, "StackKey", &record->payload, record->pointer_size);
	union part part = {.bits = 0};
	TRY(read_frames(machine, record, &part));
	keys->run_down |= machine->life == LIFE_SEEN;
	return part.bits ? keys_define(keys, record->at.time_ns, key, part) : NULL;
}
