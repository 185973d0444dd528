// jit-PID.dump, as specified in Linux's tools/perf/Documentation/jitdump-specification.txt.
#include "parsers/perf/code_list.h"

#include "base/limits.h"

enum {
	HEADER_BYTES = 40,
	RECORD_HEADER_BYTES = 16,
	LOAD_FIELD_BYTES = 40,
	RECORD_CODE_LOAD = 0,
	RECORD_ALIGNMENT = 8,
	KEPT_RECORD_BYTES = 8 * 1024 * 1024,
	FLAG_ARCH_TIMESTAMP = 1, // times are the processor's counter, not CLOCK_MONOTONIC
};

bool jitdump_recognizes(struct cursor head)
{
	return cursor_accept(&head, "DTiJ", 4);
}

static int64_t checked_time(uint64_t time, bool monotonic)
{
	return monotonic && time && time <= TIME_MAX ? (int64_t)time : TIME_UNKNOWN;
}

// The machine code follows the name. `c` holds all of the record if that is to be kept.
static struct clrtrace_error *add_load(struct code_list *list, struct pool *strings,
				       struct cursor c, int64_t time_ns, bool keep_code)
{
	struct code_entry entry = {.time_ns = time_ns};
	cursor_skip(&c, 2 * sizeof(uint32_t) + sizeof(uint64_t)); // pid, tid, the address again
	entry.start = cursor_u64(&c);
	entry.size = cursor_u64(&c);
	entry.index = cursor_u64(&c);
	const char *name = cursor_string(&c);
	if (cursor_failed(&c)) {
		code_list_lose(list, LOSS_BAD_EVENT, cursor_offset(&c),
			       "a jitdump record is damaged");
		return NULL;
	}
	TRY_ALLOC(entry.name = pool_add(strings, name));
	// A record of any other size was cut, or written over.
	if (keep_code && entry.size && entry.size <= cursor_left(&c) &&
	    cursor_left(&c) - entry.size < RECORD_ALIGNMENT)
		TRY_ALLOC(entry.code = arena_copy(&strings->arena, c.at, entry.size));
	return vec_push(&list->entries, entry);
}

static struct clrtrace_error *read_records(struct stream *stream, struct pool *strings,
					   struct code_list *list, bool monotonic, bool keep_code)
{
	while (!stream_at_end(stream)) {
		uint64_t offset = stream_offset(stream);
		struct cursor c = stream_take(stream, RECORD_HEADER_BYTES);
		uint32_t type = cursor_u32(&c), size = cursor_u32(&c);
		int64_t time_ns = checked_time(cursor_u64(&c), monotonic);
		if (!cursor_failed(&c) && size < RECORD_HEADER_BYTES) {
			code_list_lose(list, LOSS_BAD_BLOCK, offset,
				       "no jitdump record starts here; the rest is skipped");
			break;
		}
		size_t body_size = size - RECORD_HEADER_BYTES;
		size_t wanted = MIN(body_size, LOAD_FIELD_BYTES + LIMIT_LINE_BYTES);
		bool whole = keep_code && body_size <= KEPT_RECORD_BYTES;
		struct cursor body = stream_peek(stream, whole ? body_size : wanted);
		if (!cursor_failed(&c) && type == RECORD_CODE_LOAD && cursor_left(&body) >= wanted)
			TRY(add_load(list, strings, body, time_ns,
				     whole && cursor_left(&body) == body_size));
		if (cursor_failed(&c) || stream_skip(stream, body_size) < body_size)
			code_list_lose(list, LOSS_TRUNCATED, offset,
				       "the jitdump ends inside a record");
		TRY(interrupt_check());
	}
	return NULL;
}

struct clrtrace_error *jitdump_read(struct stream *stream, struct pool *strings, bool keep_code,
				    struct code_list *list)
{
	struct cursor c = stream_peek(stream, HEADER_BYTES);
	cursor_skip(&c, 2 * sizeof(uint32_t)); // magic and version
	uint32_t header_size = cursor_u32(&c);
	uint32_t machine = cursor_u32(&c);
	cursor_skip(&c, sizeof(uint32_t));
	uint32_t pid = cursor_u32(&c);
	uint64_t time = cursor_u64(&c);
	bool monotonic = !(cursor_u64(&c) & FLAG_ARCH_TIMESTAMP);
	if (cursor_failed(&c) || header_size < HEADER_BYTES || pid > INT32_MAX)
		return error_at(CLRTRACE_ERROR_INPUT, stream->name, 0,
				"the jitdump's header is cut or damaged");
	*list = (struct code_list){
		.kind = CODE_JITDUMP,
		.name = pool_add(strings, stream->name),
		.own_pid = pid,
		.pid = PID_UNKNOWN,
		.machine = machine <= UINT16_MAX ? (uint16_t)machine : 0,
		.created_ns = checked_time(time, monotonic),
	};
	TRY_ALLOC(list->name);
	stream_skip(stream, header_size);
	return read_records(stream, strings, list, monotonic, keep_code);
}
