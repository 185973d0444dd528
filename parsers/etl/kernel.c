#include "parsers/etl/dispatch.h"

enum {
	GROUP_PROCESS = 0x03,
	GROUP_THREAD = 0x05,
	GROUP_PERF_INFO = 0x0f,
	GROUP_IMAGE = 0x14,
	GROUP_STACK = 0x18,
	// The types of record that share a decoder with another, but differ from it.
	THREAD_SET_NAME = KERNEL_ID(GROUP_THREAD, 72),
	USER_STACK_KEY = KERNEL_ID(GROUP_STACK, 38),
	IL_PDB_ID = 37,

	PROCESS_IS_32_BIT = 0x2,
	SAMPLE_IN_DPC_OR_ISR = 0x1 | 0x2,
};

// ---- Processes, threads and images ----
// A record's header names its writer, such as the parent of a new process, so the ids are taken
// from the payload.

// A TOKEN_USER and its SID, or one zero word for none.
static void skip_user(struct cursor *c, unsigned pointer_size)
{
	if (cursor_accept(c, "\0\0\0\0", 4))
		return;
	cursor_skip(c, 2 * pointer_size + 1);
	unsigned subauthorities = cursor_u8(c);
	cursor_skip(c, 6 + 4 * subauthorities);
}

static struct process_fact read_process(struct fields *fields, struct record *record)
{
	struct cursor *c = &record->payload;
	struct process_fact process = {.time_ns = record->at.time_ns};
	cursor_skip(c, record->pointer_size);
	process.pid = record->at.pid = field_u32(fields, "ProcessID", c);
	record->at.tid = TID_UNKNOWN;
	field_u32(fields, "ParentID", c);
	field_u32(fields, "SessionID", c);
	field_u32(fields, "ExitStatus", c);
	if (record->version >= 3)
		cursor_skip(c, record->pointer_size); // page directory
	if (record->version >= 4 && field_u32(fields, "Flags", c) & PROCESS_IS_32_BIT)
		process.arch = "x86";
	skip_user(c, record->pointer_size);
	process.name = field_text(fields, "ImageFileName", cursor_string(c));
	if (record->version >= 2)
		process.command_line = field_wide_string(fields, "CommandLine", c);
	return process;
}

static struct clrtrace_error *decode_process(struct etl_reader *reader, struct record *record)
{
	struct process_fact process = read_process(&reader->fields, record);
	process.life = reader->life;
	if (!cursor_failed(&record->payload))
		facts_process(reader->facts, &process);
	return NULL;
}

// It had exited, but a handle kept it. To emit it would give its id a new life.
static struct clrtrace_error *decode_dead_process(struct etl_reader *reader, struct record *record)
{
	read_process(&reader->fields, record);
	return NULL;
}

static struct clrtrace_error *decode_thread(struct etl_reader *reader, struct record *record)
{
	// Seven addresses, a service tag, and four bytes of priorities and flags.
	size_t bytes_before_name = record->id == THREAD_SET_NAME ? 0 : 7 * record->pointer_size + 8;
	struct cursor *c = &record->payload;
	record->at.pid = field_u32(&reader->fields, "ProcessID", c);
	record->at.tid = field_u32(&reader->fields, "ThreadID", c);
	struct thread_fact thread = {.life = reader->life, .at = record->at};
	struct cursor name = cursor_from(c, bytes_before_name);
	if (cursor_left(&name) > 0)
		thread.name = field_wide_string(&reader->fields, "ThreadName", &name);
	if (cursor_failed(c))
		return NULL;
	facts_thread(reader->facts, &thread);
	return threads_note_record(&reader->threads, thread.at.tid);
}

static struct clrtrace_error *decode_image(struct etl_reader *reader, struct record *record)
{
	struct fields *fields = &reader->fields;
	struct cursor *c = &record->payload;
	unsigned pointer_size = record->pointer_size;
	struct image_event image = {
		.key.ticks = record->ticks, .life = reader->life, .time_ns = record->at.time_ns};
	image.key.base = field_pointer(fields, "ImageBase", c, pointer_size);
	image.size =
		field_number(fields, "ImageSize", FIELD_UNSIGNED, cursor_pointer(c, pointer_size));
	image.key.pid = record->at.pid = field_u32(fields, "ProcessID", c);
	if (record->version >= 2) {
		field_u32(fields, "ImageChecksum", c);
		image.pe_timestamp = field_u32(fields, "TimeDateStamp", c);
		cursor_skip(c, 4 + pointer_size + 16); // signature, preferred base, reserved
	}
	image.path = field_wide_string(fields, "FileName", c);
	return cursor_failed(c) ? NULL : images_add(&reader->images, image);
}

// ---- Samples, their intervals, and the records that stacks come in ----

static struct raw_sample read_sample(struct etl_reader *reader, struct record *record)
{
	struct cursor *c = &record->payload;
	uint64_t address =
		field_pointer(&reader->fields, "InstructionPointer", c, record->pointer_size);
	uint32_t tid = field_u32(&reader->fields, "ThreadID", c);
	record->at.tid = tid;
	return (struct raw_sample){
		.taken = {record->at.time_ns, join_thread(tid, reader->processor), PID_UNKNOWN},
		.address = address,
	};
}

static struct clrtrace_error *decode_timer_sample(struct etl_reader *reader, struct record *record)
{
	struct cursor *c = &record->payload;
	struct raw_sample sample = read_sample(reader, record);
	sample.sampler = SAMPLER_ETW_TIMER;
	field_number(&reader->fields, "Count", FIELD_UNSIGNED, cursor_u16(c));
	sample.in_dpc = field_number(&reader->fields, "Flags", FIELD_HEX, cursor_u8(c)) &
			SAMPLE_IN_DPC_OR_ISR;
	return cursor_failed(c) ? NULL : sampling_add(&reader->sampling, &sample);
}

static struct clrtrace_error *decode_counter_sample(struct etl_reader *reader,
						    struct record *record)
{
	struct raw_sample sample = read_sample(reader, record);
	sample.sampler = SAMPLER_ETW_PMC;
	sample.number = cursor_u16(&record->payload);
	field_number(&reader->fields, "ProfileSource", FIELD_UNSIGNED, sample.number);
	return cursor_failed(&record->payload) ? NULL : sampling_add(&reader->sampling, &sample);
}

static struct clrtrace_error *decode_interval(struct etl_reader *reader, struct record *record)
{
	struct fields *fields = &reader->fields;
	struct cursor *c = &record->payload;
	uint32_t number = field_u32(fields, "SampleSource", c);
	uint32_t interval = field_u32(fields, "NewInterval", c);
	field_u32(fields, "OldInterval", c);
	const char *name = cursor_left(c) > 0 ? field_wide_string(fields, "SourceName", c) : "";
	if (cursor_failed(c))
		return NULL;
	// What the end of a collection states serves only if nothing else was stated.
	int64_t time_ns = reader->life == LIFE_ENDED ? TIME_MAX : record->at.time_ns;
	return sampling_set_interval(&reader->sampling, time_ns, number, interval, name);
}

static struct stack_owner read_owner(struct etl_reader *reader, struct record *record)
{
	struct fields *fields = &reader->fields;
	struct cursor *c = &record->payload;
	uint64_t ticks = field_number(fields, "EventTimeStamp", FIELD_UNSIGNED, cursor_u64(c));
	uint32_t pid = field_u32(fields, "ProcessID", c), tid = field_u32(fields, "ThreadID", c);
	record->at.pid = pid;
	record->at.tid = tid;
	facts_fail(reader->facts, threads_note_hint(&reader->threads, record->at));
	return (struct stack_owner){file_time_ns(&reader->header, ticks),
				    join_thread(tid, reader->processor), pid};
}

// The rest of the payload. `*part` stays as it is if that holds no frame.
static struct clrtrace_error *read_frames(struct etl_reader *reader, struct record *record,
					  union part *part)
{
	record->frames = record->payload;
	if (cursor_left(&record->frames) < record->pointer_size)
		return NULL;
	return parts_add(&reader->sampling.join.parts, record->frames, record->pointer_size, part);
}

static struct clrtrace_error *decode_stack(struct etl_reader *reader, struct record *record)
{
	struct stack_owner owner = read_owner(reader, record);
	union part part = {.bits = 0};
	TRY(read_frames(reader, record, &part));
	return part.bits ? join_add_part(&reader->sampling.join, owner, record->at.time_ns, part)
			 : NULL;
}

static struct clrtrace_error *decode_key_use(struct etl_reader *reader, struct record *record)
{
	bool user = record->id == USER_STACK_KEY;
	struct cursor *c = &record->payload;
	struct stack_owner owner = read_owner(reader, record);
	uint64_t key = field_pointer(&reader->fields, "StackKey", c, record->pointer_size);
	return cursor_failed(c)
		       ? NULL
		       : keys_use(&reader->sampling.keys, record->at.time_ns, key, user, owner);
}

static struct clrtrace_error *decode_key_definition(struct etl_reader *reader,
						    struct record *record)
{
	struct keys *keys = &reader->sampling.keys;
	uint64_t key =
		field_pointer(&reader->fields, "StackKey", &record->payload, record->pointer_size);
	union part part = {.bits = 0};
	TRY(read_frames(reader, record, &part));
	keys->run_down |= reader->life == LIFE_SEEN;
	return part.bits ? keys_define(keys, record->at.time_ns, key, part) : NULL;
}

// ---- What merging adds ----
// It comes from the disk of the machine that recorded. A record about an image has the
// time, the process and the base of the kernel's record of it.

static struct image_key read_key(struct fields *fields, struct record *record)
{
	uint64_t base = field_pointer(fields, "ImageBase", &record->payload, record->pointer_size);
	return (struct image_key){record->ticks, base, record->at.pid};
}

static struct clrtrace_error *decode_image_id(struct etl_reader *reader, struct record *record)
{
	struct fields *fields = &reader->fields;
	struct cursor *c = &record->payload;
	struct image_key key = read_key(fields, record);
	field_number(fields, "ImageSize", FIELD_UNSIGNED, cursor_pointer(c, record->pointer_size));
	cursor_skip(c, 4); // a process id that is often left 0
	struct file_identity known = {.pe_timestamp = field_u32(fields, "TimeDateStamp", c)};
	if (fields->listing)
		field_wide_string(fields, "OriginalFileName", c);
	return cursor_failed(c) ? NULL : images_identify(&reader->images, key, known);
}

static struct clrtrace_error *decode_pdb_id(struct etl_reader *reader, struct record *record)
{
	struct fields *fields = &reader->fields;
	struct cursor *c = &record->payload;
	struct image_key key = read_key(fields, record);
	cursor_skip(c, 4);
	struct file_identity known = {0};
	struct pdb_identity *pdb = record->id == IL_PDB_ID ? &known.il_pdb : &known.native_pdb;
	pdb->guid = field_guid(fields, "GuidSig", c);
	pdb->age = field_u32(fields, "Age", c);
	pdb->path = field_text(fields, "PdbFileName", cursor_string(c));
	return cursor_failed(c) ? NULL : images_identify(&reader->images, key, known);
}

static struct clrtrace_error *decode_build(struct etl_reader *reader, struct record *record)
{
	struct cursor *c = &record->payload;
	cursor_skip(c, 8); // when Windows was installed
	const char *build = field_wide_string(&reader->fields, "BuildLab", c);
	field_wide_string(&reader->fields, "ProductName", c);
	// As in "9200.16384.amd64fre.win8_rtm.120725-1247".
	if (strstr(build, ".amd64"))
		reader->arch = "x64";
	else if (strstr(build, ".arm64"))
		reader->arch = "arm64";
	else if (strstr(build, ".x86"))
		reader->arch = "x86";
	return NULL;
}

static struct clrtrace_error *decode_volume(struct etl_reader *reader, struct record *record)
{
	struct cursor *c = &record->payload;
	const char *volume = field_wide_string(&reader->fields, "NtPath", c);
	const char *drive_path = field_wide_string(&reader->fields, "DosPath", c);
	return cursor_failed(c) ? NULL : images_map_volume(&reader->images, volume, drive_path);
}

// ---- Which decoder reads which record ----

// DCStart and DCEnd list what was there when the session began and ended.
static const struct kernel_type kernel_types[] = {
	{KERNEL_ID(GROUP_PROCESS, 1), LIFE_BEGAN, "Process/Start", decode_process},
	{KERNEL_ID(GROUP_PROCESS, 2), LIFE_ENDED, "Process/Stop", decode_process},
	{KERNEL_ID(GROUP_PROCESS, 3), LIFE_SEEN, "Process/DCStart", decode_process},
	{KERNEL_ID(GROUP_PROCESS, 4), LIFE_SEEN, "Process/DCEnd", decode_process},
	{KERNEL_ID(GROUP_PROCESS, 39), .name = "Process/Defunct", decode_dead_process},
	{KERNEL_ID(GROUP_THREAD, 1), LIFE_BEGAN, "Thread/Start", decode_thread},
	{KERNEL_ID(GROUP_THREAD, 2), LIFE_ENDED, "Thread/Stop", decode_thread},
	{KERNEL_ID(GROUP_THREAD, 3), LIFE_SEEN, "Thread/DCStart", decode_thread},
	{KERNEL_ID(GROUP_THREAD, 4), LIFE_SEEN, "Thread/DCEnd", decode_thread},
	{THREAD_SET_NAME, LIFE_SEEN, "Thread/SetName", decode_thread},
	// Windows files image loads under processes.
	{KERNEL_ID(GROUP_PROCESS, 10), LIFE_BEGAN, "Image/Load", decode_image},
	{KERNEL_ID(GROUP_IMAGE, 10), LIFE_BEGAN, "Image/Load", decode_image},
	{KERNEL_ID(GROUP_IMAGE, 2), LIFE_ENDED, "Image/Unload", decode_image},
	{KERNEL_ID(GROUP_IMAGE, 3), LIFE_SEEN, "Image/DCStart", decode_image},
	{KERNEL_ID(GROUP_IMAGE, 4), LIFE_SEEN, "Image/DCEnd", decode_image},
	{KERNEL_ID(GROUP_PERF_INFO, 46), .name = "PerfInfo/Sample", decode_timer_sample},
	{KERNEL_ID(GROUP_PERF_INFO, 47), .name = "PerfInfo/PMCSample", decode_counter_sample},
	{KERNEL_ID(GROUP_PERF_INFO, 72), .name = "PerfInfo/SetInterval", decode_interval},
	{KERNEL_ID(GROUP_PERF_INFO, 73), .name = "PerfInfo/CollectionStart", decode_interval},
	{KERNEL_ID(GROUP_PERF_INFO, 74), LIFE_ENDED, "PerfInfo/CollectionEnd", decode_interval},
	{KERNEL_ID(GROUP_STACK, 32), .name = "StackWalk/Stack", decode_stack},
	{KERNEL_ID(GROUP_STACK, 35), LIFE_ENDED, "StackWalk/KeyDelete", decode_key_definition},
	{KERNEL_ID(GROUP_STACK, 36), LIFE_SEEN, "StackWalk/KeyRundown", decode_key_definition},
	{KERNEL_ID(GROUP_STACK, 37), .name = "StackWalk/KeyKernel", decode_key_use},
	{USER_STACK_KEY, .name = "StackWalk/KeyUser", decode_key_use},
	{0},
};

// b3e675d7-2554-4f18-830b-2762732560de
static const struct guid image_id_class = {{0xd7, 0x75, 0xe6, 0xb3, 0x54, 0x25, 0x18, 0x4f, 0x83,
					    0x0b, 0x27, 0x62, 0x73, 0x25, 0x60, 0xde}};

static const struct kernel_type image_id_types[] = {
	{0, .name = "ImageID", decode_image_id},
	{36, .name = "ImageID/DbgID_RSDS", decode_pdb_id},
	{IL_PDB_ID, .name = "ImageID/DbgID_ILRSDS", decode_pdb_id},
	{0},
};

// 9b79ee91-b5fd-41c0-a243-4248e266e9d0
static const struct guid config_class = {{0x91, 0xee, 0x79, 0x9b, 0xfd, 0xb5, 0xc0, 0x41, 0xa2,
					  0x43, 0x42, 0x48, 0xe2, 0x66, 0xe9, 0xd0}};

static const struct kernel_type config_types[] = {
	{32, .name = "SysConfig/BuildInfo", decode_build},
	{35, .name = "SysConfig/VolumeMapping", decode_volume},
	{0},
};

static const struct kernel_type *table_of(const struct record *record)
{
	if (record->family == RECORD_KERNEL)
		return kernel_types;
	if (record->family != RECORD_CLASSIC)
		return NULL;
	if (guid_equal(&record->guid, &image_id_class))
		return image_id_types;
	return guid_equal(&record->guid, &config_class) ? config_types : NULL;
}

const struct kernel_type *kernel_type_of(const struct record *record)
{
	for (const struct kernel_type *type = table_of(record); type && type->name; type++) {
		if (type->id == record->id)
			return type;
	}
	return NULL;
}
