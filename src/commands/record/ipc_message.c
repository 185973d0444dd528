#include "commands/record/ipc_message.h"

static const char magic[] = "DOTNET_IPC_V1"; // with its zero

enum {
	REPLY_SET = 0xff,
	REPLY_OK = 0x00,
	REPLY_ERROR = 0xff,
	FORMAT_NETTRACE = 1,
	BUFFER_MB = 256, // a limit: the runtime allocates only what it cannot send yet
	MAJOR_MAX = 1000,
};

#define RUNDOWN_DEFAULT UINT64_C(0x80020139)
#define RUNDOWN_PRECOMPILED UINT64_C(0x24)
#define RUNDOWN_TIERING UINT64_C(0x1000000000)

void ipc_add_number(struct text *payload, uint64_t value, size_t size)
{
	uint64_t little = htole64(value);
	text_add_bytes(payload, &little, size);
}

// A count of UTF-16 units, then those. The last is a zero.
static void add_string(struct text *payload, const char *string, size_t size)
{
	SCOPED(text_deinit) struct text units = {0};
	for (size_t at = 0; at < size;) {
		uint32_t character;
		at += utf8_next(string + at, size - at, &character);
		if (character > 0xffff) {
			ipc_add_number(&units, 0xd7c0 + (character >> 10), 2);
			character = 0xdc00 + (character & 0x3ff);
		}
		ipc_add_number(&units, character, 2);
	}
	ipc_add_number(&units, 0, 2);
	ipc_add_number(payload, units.size / 2, 4);
	text_add_bytes(payload, text_string(&units), units.size);
	payload->failed |= units.failed;
}

static void add_providers(struct text *payload, const char *list)
{
	size_t count = 1;
	for (const char *at = list; *at; at++)
		count += *at == ',';
	ipc_add_number(payload, count, 4);
	for (; count; count--, list += strcspn(list, ",") + 1) {
		size_t name_size = strcspn(list, ":");
		char *end;
		ipc_add_number(payload, strtoull(list + name_size + 1, &end, 16), 8);
		ipc_add_number(payload, strtoul(end + 1, NULL, 10), 4);
		add_string(payload, list, name_size);
		ipc_add_number(payload, 0, 4); // no arguments
	}
}

enum ipc_command ipc_add_tracing(struct text *payload, const struct ipc_tracing *tracing,
				 unsigned major)
{
	bool chooses = major >= IPC_FIRST_WITH_CHOICES;
	ipc_add_number(payload, BUFFER_MB, 4);
	ipc_add_number(payload, FORMAT_NETTRACE, 4);
	if (chooses) {
		uint64_t left_out = tracing->whole_rundown ? 0 : RUNDOWN_PRECOMPILED;
		ipc_add_number(payload, (RUNDOWN_DEFAULT | RUNDOWN_TIERING) & ~left_out, 8);
		ipc_add_number(payload, tracing->stacks, 1);
	}
	add_providers(payload, tracing->providers);
	return chooses ? IPC_COLLECT_TRACING_4 : IPC_COLLECT_TRACING;
}

struct clrtrace_error *ipc_encode(enum ipc_command command, const struct text *payload,
				  struct text *message)
{
	TRY(text_check(payload));
	if (payload->size > IPC_MESSAGE_BYTES_MAX - IPC_HEADER_BYTES)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "the providers do not fit in one request to the runtime");
	text_add_bytes(message, magic, sizeof(magic));
	ipc_add_number(message, IPC_HEADER_BYTES + payload->size, 2);
	ipc_add_number(message, command >> 8, 1);
	ipc_add_number(message, command & 0xff, 1);
	ipc_add_number(message, 0, 2);
	text_add_bytes(message, text_string(payload), payload->size);
	return text_check(message);
}

static struct clrtrace_error *bad_reply(const char *name, uint64_t offset, const char *cause)
{
	return error_at(CLRTRACE_ERROR_INPUT, name, offset, "the reply %s", cause);
}

static struct clrtrace_error *read_header(const char *name, struct cursor *c, size_t *size,
					  bool *refused)
{
	if (cursor_left(c) < IPC_HEADER_BYTES)
		return bad_reply(name, cursor_left(c), "ends inside its header");
	if (!cursor_accept(c, magic, sizeof(magic)))
		return bad_reply(name, 0, "is not in the diagnostics protocol");
	*size = cursor_u16(c);
	uint8_t set = cursor_u8(c), kind = cursor_u8(c);
	cursor_skip(c, 2);
	if (*size < IPC_HEADER_BYTES)
		return bad_reply(name, sizeof(magic), "is smaller than its header");
	if (set != REPLY_SET || (kind != REPLY_OK && kind != REPLY_ERROR))
		return bad_reply(name, sizeof(magic) + 2, "is neither a result nor an error");
	*refused = kind == REPLY_ERROR;
	return NULL;
}

struct clrtrace_error *ipc_reply_size(const char *name, struct cursor header, size_t *size)
{
	return read_header(name, &header, size, &(bool){0});
}

static struct cursor take_string(struct cursor *c)
{
	return cursor_take(c, 2 * (uint64_t)cursor_u32(c));
}

static unsigned read_major(struct cursor *c)
{
	cursor_skip(c, sizeof(uint64_t) + sizeof(struct guid)); // the pid and the runtime's cookie
	// The command line, the system, the architecture and the entry assembly.
	for (int i = 0; i < 4; i++)
		take_string(c);
	struct cursor version = take_string(c);
	unsigned major = 0;
	for (unsigned unit;
	     major < MAJOR_MAX && (unit = cursor_u16(&version)) >= '0' && unit <= '9';)
		major = 10 * major + unit - '0';
	return major;
}

struct clrtrace_error *ipc_decode(const char *name, enum ipc_command command, struct cursor message,
				  struct ipc_reply *reply)
{
	size_t size = 0, received = cursor_left(&message);
	bool refused = false;
	TRY(read_header(name, &message, &size, &refused));
	if (received < size)
		return bad_reply(name, received, "ends early");
	struct cursor c = cursor_take(&message, size - IPC_HEADER_BYTES);
	*reply = (struct ipc_reply){0};
	if (refused || command == IPC_ENABLE_PERF_MAP || command == IPC_DISABLE_PERF_MAP)
		reply->refusal = cursor_u32(&c);
	else if (command == IPC_PROCESS_INFO_2)
		reply->major = read_major(&c);
	else
		reply->session_id = cursor_u64(&c);
	if (cursor_failed(&c))
		return bad_reply(name, cursor_offset(&c), "lacks a field");
	if (refused && !reply->refusal)
		return bad_reply(name, IPC_HEADER_BYTES, "is an error without a cause");
	return NULL;
}
