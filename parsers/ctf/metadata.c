#include "parsers/ctf/traces.h"

#include "base/limits.h"

#include <stdio.h>

#define PACKET_MAGIC "\x57\x1d\xd1\x75"
#define BIG_ENDIAN_PACKET_MAGIC "\x75\xd1\x1d\x57"
#define TEXT_SIGNATURE "/* CTF 1.8"
#define CTF2_SIGNATURE "\x1e{"
#define DECLARATION_END "\n};"
#define INSTANCE_ID "stream_instance_id"

enum {
	PACKET_HEADER_BYTES = 37,
	NS_PER_SECOND = 1000000000
};

bool ctf_is_metadata(struct cursor head)
{
	return cursor_accept_text(&head, PACKET_MAGIC) ||
	       cursor_accept_text(&head, BIG_ENDIAN_PACKET_MAGIC) ||
	       cursor_accept_text(&head, TEXT_SIGNATURE) ||
	       (cursor_accept_text(&head, CTF2_SIGNATURE) &&
		memmem(head.at, cursor_left(&head), "preamble", 8));
}

// Adds one packet's text (CTF 1.8, section 7.1). False if the packet is not whole.
static bool add_packet(struct text *text, struct stream *stream)
{
	struct cursor header = stream_take(stream, PACKET_HEADER_BYTES);
	bool marked = cursor_accept_text(&header, PACKET_MAGIC);
	cursor_skip(&header, sizeof(struct guid) + sizeof(uint32_t)); // and a checksum
	uint32_t content_size = cursor_u32(&header) / 8, packet_size = cursor_u32(&header) / 8;
	if (!marked || cursor_failed(&header) || content_size < PACKET_HEADER_BYTES ||
	    content_size > packet_size)
		return false;
	struct cursor content = stream_take(stream, content_size - PACKET_HEADER_BYTES);
	text_add_bytes(text, content.at, cursor_left(&content));
	if (cursor_left(&content) < content_size - PACKET_HEADER_BYTES)
		return false;
	stream_skip(stream, packet_size - content_size);
	return true;
}

static struct clrtrace_error *read_text(struct text *text, struct stream *stream, bool *whole)
{
	struct cursor head = stream_peek(stream, sizeof(uint32_t));
	if (cursor_accept_text(&head, BIG_ENDIAN_PACKET_MAGIC))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED, "%s: big-endian CTF is not read",
				 stream->name);
	bool in_packets = cursor_accept_text(&head, PACKET_MAGIC);
	for (*whole = true; *whole && !stream_at_end(stream);) {
		if (in_packets) {
			*whole = add_packet(text, stream);
		} else {
			struct cursor piece = stream_take(stream, BUFSIZ);
			text_add_bytes(text, piece.at, cursor_left(&piece));
		}
		TRY(text_check(text));
		if (text->size > LIMIT_CTF_METADATA_BYTES)
			return error_new(CLRTRACE_ERROR_LIMIT,
					 "%s: CTF metadata is past the limit of %d bytes",
					 stream->name, LIMIT_CTF_METADATA_BYTES);
	}
	return NULL;
}

// The length of the text up to the end of its last whole top-level declaration.
static size_t whole_declarations(const char *text)
{
	const char *end = text;
	for (const char *at = text; (at = strstr(at, DECLARATION_END)); end = at)
		at += strlen(DECLARATION_END);
	return (size_t)(end - text);
}

// The number in the first line that is "\tKEY = NUMBER;", or `otherwise`.
static int64_t setting(const char *text, const char *key, int64_t otherwise)
{
	char line[32];
	int size = snprintf(line, sizeof(line), "\n\t%s = ", key);
	const char *found = strstr(text, line);
	return found ? strtoll(found + size, NULL, 10) : otherwise;
}

// From "typealias integer { size = 64; ... } := unsigned long;".
static unsigned long_size(const char *text)
{
	const char *alias = strstr(text, ":= unsigned long;");
	const char *body = alias ? memrchr(text, '{', (size_t)(alias - text)) : NULL;
	if (!body)
		return 0;
	return starts_with(body, "{ size = 64;") ? 8 : starts_with(body, "{ size = 32;") ? 4 : 0;
}

static int64_t unix_offset(const char *text, uint64_t frequency)
{
	int64_t seconds = setting(text, "offset_s", 0), ticks = setting(text, "offset", 0);
	if (seconds < 0 || ticks < 0 || (!seconds && !ticks))
		return TIME_UNKNOWN;
	return time_clamp(ticks_to_ns((uint64_t)seconds, 1) +
			  ticks_to_ns((uint64_t)ticks, frequency));
}

static void take_settings(struct ctf_metadata *metadata)
{
	const char *text = text_string(&metadata->text);
	metadata->long_size = long_size(text);
	metadata->lttng_packets = metadata->long_size && strstr(text, "\nstruct packet_context {");
	metadata->has_instance_id = strstr(text, INSTANCE_ID ";");
	metadata->has_sequence_number = strstr(text, "packet_seq_num;");
	metadata->kernel = strstr(text, "domain = \"kernel\";");
	int64_t frequency = setting(text, "freq", 0), pid = setting(text, "vpid", 0);
	metadata->frequency = frequency > 0 ? (uint64_t)frequency : NS_PER_SECOND;
	metadata->unix_offset_ns = unix_offset(text, metadata->frequency);
	metadata->pid = pid > 0 && pid <= INT32_MAX ? (uint32_t)pid : PID_UNKNOWN;
}

// libbabeltrace2 joins files that share an instance id. With that field under another name each
// file stays a stream of its own, so a failure can be traced to its file and packet.
static void keep_files_apart(struct text *text)
{
	for (char *at = text->bytes; (at = strstr(at, INSTANCE_ID ";"));)
		*at = 'S';
}

struct clrtrace_error *ctf_metadata_read(struct ctf_metadata *metadata, struct stream *stream,
					 struct facts *facts)
{
	SCOPED(text_deinit) struct text read = {0};
	bool whole = false;
	TRY(read_text(&read, stream, &whole));
	const char *text = text_string(&read);
	if (starts_with(text, CTF2_SIGNATURE))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: CTF 2 is not read; record with `lttng create "
				 "--trace-format=ctf-1.8`",
				 stream->name);

	size_t size = whole_declarations(text);
	if (!size)
		return error_at(CLRTRACE_ERROR_INPUT, stream->name, stream_offset(stream),
				"the CTF metadata ends before its first declaration");
	if (!whole || text[size + strspn(text + size, " \t\r\n")])
		facts_loss(facts, LOSS_TRUNCATED, 1, stream->name, stream_offset(stream),
			   "the CTF metadata ends inside a declaration");

	// Kernel traces lack the signature, which the plain form must have.
	text_add(&metadata->text, TEXT_SIGNATURE " */\n");
	text_add_bytes(&metadata->text, text, size);
	TRY(text_check(&metadata->text));
	take_settings(metadata);
	keep_files_apart(&metadata->text);
	return NULL;
}
