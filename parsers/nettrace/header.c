#include "parsers/nettrace/file.h"

#include <time.h>

static bool is_type_name(struct cursor name)
{
	while (cursor_left(&name)) {
		int character = cursor_u8(&name), letter = character | ' ';
		if ((letter < 'a' || letter > 'z') && (character < '.' || character > '9'))
			return false;
	}
	return true;
}

bool object_type_read(struct cursor *c, struct object_type *type)
{
	uint8_t tag = cursor_u8(c);
	if ((tag != TAG_BEGIN_OBJECT && tag != TAG_BEGIN_PRIVATE_OBJECT) || cursor_u8(c) != tag ||
	    cursor_u8(c) != TAG_NULL)
		return false;
	type->version = cursor_u32(c);
	type->oldest_reader = cursor_u32(c);
	uint32_t name_size = cursor_u32(c);
	if (!name_size || name_size > OBJECT_NAME_BYTES)
		return false;
	type->name = cursor_take(c, name_size);
	return is_type_name(type->name) && cursor_u8(c) == TAG_END_OBJECT;
}

static const char SERIALIZER[] = "\x14\0\0\0!FastSerialization.1";

enum {
	HEAD_BYTES = 256, // holds all of an old header, and a new one up to its trace block
	LONGEST_TRACE_SECONDS = 366 * 24 * 60 * 60,
};

static bool accept_magic(struct cursor *c)
{
	return cursor_accept(c, NETTRACE_MAGIC, strlen(NETTRACE_MAGIC));
}

static bool accept_serializer(struct cursor *c)
{
	return cursor_accept(c, SERIALIZER, sizeof(SERIALIZER) - 1);
}

bool nettrace_recognizes(struct cursor head, const char *name)
{
	(void)name;
	if (accept_magic(&head))
		return cursor_u32(&head) <= UINT8_MAX; // and not a text that opens with the word
	// Heap dumps and PerfView's caches use the same serializer.
	struct object_type type;
	return accept_serializer(&head) && object_type_read(&head, &type) &&
	       (object_is(&type, "Trace") ||
		object_is(&type, "Microsoft.DotNet.Runtime.EventPipeFile"));
}

static struct clrtrace_error *bad_header(const struct nettrace_file *file, const struct cursor *c)
{
	return error_at(CLRTRACE_ERROR_INPUT, file->name, cursor_offset(c), "%s",
			cursor_failed(c) ? "the trace ends inside its header"
					 : "the header of the trace is damaged");
}

static struct clrtrace_error *too_new(const struct nettrace_file *file, uint32_t version)
{
	return error_new(CLRTRACE_ERROR_UNSUPPORTED,
			 "%s: nettrace version %" PRIu32 " is newer than this clrtrace, which "
			 "reads versions %d to %d",
			 file->name, version, NETTRACE_FIRST_VERSION, NETTRACE_PLAIN_VERSION);
}

// Windows' SYSTEMTIME, in UTC.
static int64_t read_wall_clock(struct cursor *c)
{
	struct tm date = {0};
	date.tm_year = cursor_u16(c) - 1900;
	date.tm_mon = cursor_u16(c) - 1;
	cursor_skip(c, 2); // day of the week
	date.tm_mday = cursor_u16(c);
	date.tm_hour = cursor_u16(c);
	date.tm_min = cursor_u16(c);
	date.tm_sec = cursor_u16(c);
	int milliseconds = cursor_u16(c);
	if (date.tm_year < 70 || date.tm_year > 9999 - 1900 || date.tm_mon < 0 ||
	    date.tm_mon > 11 || date.tm_mday < 1 || date.tm_mday > 31 || date.tm_hour > 23 ||
	    date.tm_min > 59 || date.tm_sec > 60 || milliseconds > 999)
		return TIME_UNKNOWN;
	return (int64_t)timegm(&date) * 1000 + milliseconds;
}

// The fields that all versions share.
static struct clrtrace_error *read_machine(struct nettrace_file *file, struct cursor *c)
{
	file->start_unix_ms = read_wall_clock(c);
	file->start_ticks = cursor_u64(c);
	file->ticks_per_second = cursor_u64(c);
	file->pointer_size = cursor_u32(c);
	if (cursor_failed(c) || file->start_ticks > INT64_MAX || !file->ticks_per_second ||
	    file->ticks_per_second > INT64_MAX / LONGEST_TRACE_SECONDS ||
	    (file->pointer_size != 4 && file->pointer_size != 8))
		return bad_header(file, c);
	// The clocks of two processors can disagree a little, so allow a second before the start.
	file->earliest_ticks = file->start_ticks - MIN(file->start_ticks, file->ticks_per_second);
	file->latest_ticks = file->start_ticks + file->ticks_per_second * LONGEST_TRACE_SECONDS;
	return NULL;
}

static struct clrtrace_error *read_trace_object(struct nettrace_file *file, struct cursor *c)
{
	struct object_type type;
	if (!object_type_read(c, &type))
		return bad_header(file, c);
	file->version = MAX(type.version, type.oldest_reader);
	if (file->version < NETPERF_VERSION)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: netperf version %" PRIu32 " (.NET Core 2.0) is not read; the "
				 "oldest that is read is version %d",
				 file->name, file->version, NETPERF_VERSION);
	if (file->version > NETTRACE_PLAIN_VERSION)
		return too_new(file, file->version);
	if (file->version == NETTRACE_PLAIN_VERSION || !object_is(&type, "Trace"))
		return bad_header(file, c);
	TRY(read_machine(file, c));
	file->pid = cursor_u32(c);
	cursor_skip(c, 4); // processors
	file->sample_interval_ns = cursor_u32(c);
	return cursor_u8(c) == TAG_END_OBJECT && file->pid < PID_KERNEL ? NULL
									: bad_header(file, c);
}

// The value of decimal digits, or `otherwise`.
static uint32_t decimal(struct cursor digits, uint32_t otherwise)
{
	uint64_t value = cursor_left(&digits) ? 0 : otherwise;
	while (cursor_left(&digits)) {
		unsigned digit = cursor_u8(&digits) - (unsigned)'0';
		value = value * 10 + digit;
		if (digit > 9 || value >= PID_KERNEL)
			return otherwise;
	}
	return (uint32_t)value;
}

static struct clrtrace_error *read_trace_block(struct nettrace_file *file, struct cursor *c)
{
	TRY(read_machine(file, c));
	file->pid = PID_UNKNOWN;
	for (uint32_t pairs = cursor_u32(c); pairs && !cursor_failed(c); pairs--) {
		struct cursor key = nettrace_string(c), value = nettrace_string(c);
		if (cursor_is_text(key, "ProcessId"))
			file->pid = decimal(value, PID_UNKNOWN);
		else if (cursor_is_text(key, "ExpectedCPUSamplingRate"))
			file->sample_interval_ns = decimal(value, 0);
	}
	return cursor_failed(c) ? bad_header(file, c) : NULL;
}

static struct clrtrace_error *read_plain_header(struct nettrace_file *file, struct stream *stream,
						struct cursor c)
{
	file->version = cursor_u32(&c);
	if (file->version > NETTRACE_PLAIN_VERSION)
		return too_new(file, file->version);
	file->minor_version = cursor_u32(&c);
	uint32_t word = cursor_u32(&c);
	if (file->version != NETTRACE_PLAIN_VERSION || block_word_kind(word) != BLOCK_TRACE)
		return bad_header(file, &c);
	stream_skip(stream, cursor_offset(&c) - stream_offset(stream));
	c = stream_take(stream, block_word_size(word));
	struct cursor block = cursor_take(&c, block_word_size(word));
	return read_trace_block(file, &block);
}

struct clrtrace_error *nettrace_header_read(struct nettrace_file *file, struct stream *stream)
{
	struct cursor c = stream_peek(stream, HEAD_BYTES);
	accept_magic(&c);
	if (cursor_accept(&c, "\0\0\0\0", 4))
		return read_plain_header(file, stream, c);
	if (!cursor_holds(&c, sizeof(SERIALIZER) - 1, 1) || !accept_serializer(&c))
		return bad_header(file, &c);
	TRY(read_trace_object(file, &c));
	stream_skip(stream, cursor_offset(&c) - stream_offset(stream));
	return NULL;
}
