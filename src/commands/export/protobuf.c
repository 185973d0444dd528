#include "commands/export/protobuf.h"

enum {
	WIRE_VARINT = 0,
	WIRE_SIZED = 2,
	CHUNK_BYTES = 64 * 1024,
	GZIP_WINDOW_BITS = 15 + 16,
	ZLIB_MEMORY_LEVEL = 8,
};

void proto_varint(struct text *message, uint64_t value)
{
	uint8_t bytes[10];
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (uint8_t)(value | 0x80);
	bytes[size++] = (uint8_t)value;
	text_add_bytes(message, bytes, size);
}

void proto_uint(struct text *message, unsigned field, uint64_t value)
{
	proto_varint(message, field << 3 | WIRE_VARINT);
	proto_varint(message, value);
}

void proto_bytes(struct text *message, unsigned field, const void *bytes, size_t size)
{
	proto_varint(message, field << 3 | WIRE_SIZED);
	proto_varint(message, size);
	text_add_bytes(message, bytes, size);
}

void proto_nest(struct text *message, unsigned field, struct text *inner)
{
	proto_bytes(message, field, text_string(inner), inner->size);
	message->failed |= inner->failed;
	text_cut(inner, 0);
}

struct clrtrace_error *proto_stream_init(struct proto_stream *stream, struct out *out)
{
	if (deflateInit2(&stream->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
			 ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return error_no_memory();
	stream->out = out;
	return NULL;
}

void proto_stream_deinit(struct proto_stream *stream)
{
	if (stream->out)
		deflateEnd(&stream->zlib);
	text_deinit(&stream->message);
}

static void compress_bytes(struct proto_stream *stream, const char *bytes, size_t size, int flush)
{
	z_stream *zlib = &stream->zlib;
	uint8_t chunk[CHUNK_BYTES];
	zlib->next_in = (const Bytef *)bytes;
	zlib->avail_in = (uInt)size;
	do {
		zlib->next_out = chunk;
		zlib->avail_out = sizeof(chunk);
		deflate(zlib, flush);
		out_write(stream->out, chunk, sizeof(chunk) - zlib->avail_out);
	} while (!zlib->avail_out);
}

static struct clrtrace_error *compress_message(struct proto_stream *stream)
{
	struct text *message = &stream->message;
	TRY(text_check(message));
	for (size_t done = 0; done < message->size; done += CHUNK_BYTES)
		compress_bytes(stream, message->bytes + done,
			       MIN(message->size - done, CHUNK_BYTES), Z_NO_FLUSH);
	text_cut(message, 0);
	return interrupt_check();
}

struct clrtrace_error *proto_stream_drain(struct proto_stream *stream)
{
	return stream->message.size < CHUNK_BYTES ? NULL : compress_message(stream);
}

struct clrtrace_error *proto_stream_finish(struct proto_stream *stream)
{
	TRY(compress_message(stream));
	compress_bytes(stream, "", 0, Z_FINISH);
	return NULL;
}
