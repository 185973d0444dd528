// Processes, threads and images. A record's header names its writer, such as the parent of a new
// process, so the ids are taken from the payload.
#include "parsers/etl/dispatch.h"

enum {
	PROCESS_IS_32_BIT = 0x2
};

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
	process.name = field_string(fields, "ImageFileName", c);
	if (record->version >= 2)
		process.command_line = field_wide_string(fields, "CommandLine", c);
	return process;
}

struct clrtrace_error *decode_process(struct machine *machine, struct record *record)
{
	struct process_fact process = read_process(&machine->fields, record);
	process.life = machine->life;
	if (!cursor_failed(&record->payload))
		facts_process(machine->facts, &process);
	return NULL;
}

// It had exited, but a handle kept it. To emit it would give its id a new life.
struct clrtrace_error *decode_dead_process(struct machine *machine, struct record *record)
{
	read_process(&machine->fields, record);
	return NULL;
}

static struct clrtrace_error *read_thread(struct machine *machine, struct record *record,
					  size_t bytes_before_name)
{
	struct cursor *c = &record->payload;
	record->at.pid = field_u32(&machine->fields, "ProcessID", c);
	record->at.tid = field_u32(&machine->fields, "ThreadID", c);
	struct thread_fact thread = {.life = machine->life, .at = record->at};
	struct cursor name = cursor_from(c, bytes_before_name);
	if (cursor_left(&name) > 0)
		thread.name = field_wide_string(&machine->fields, "ThreadName", &name);
	if (cursor_failed(c))
		return NULL;
	facts_thread(machine->facts, &thread);
	return threads_note_record(&machine->threads, thread.at.tid);
}

struct clrtrace_error *decode_thread(struct machine *machine, struct record *record)
{
	// Seven addresses, a service tag, and four bytes of priorities and flags.
	return read_thread(machine, record, 7 * record->pointer_size + 8);
}

struct clrtrace_error *decode_thread_name(struct machine *machine, struct record *record)
{
	return read_thread(machine, record, 0);
}

struct clrtrace_error *decode_image(struct machine *machine, struct record *record)
{
	struct fields *fields = &machine->fields;
	struct cursor *c = &record->payload;
	unsigned pointer_size = record->pointer_size;
	struct image_event image = {
		.key.ticks = record->ticks, .life = machine->life, .time_ns = record->at.time_ns};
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
	return cursor_failed(c) ? NULL : images_add(&machine->images, image);
}
