// Writes a gzipped protocol buffer as a stream of top-level fields. Messages are built in texts.
#pragma once

#include "os/out.h"

#define ZLIB_CONST
#include <zlib.h>

// A bare varint: one item of a packed list.
void proto_varint(struct text *message, uint64_t value);

void proto_uint(struct text *message, unsigned field, uint64_t value);
void proto_bytes(struct text *message, unsigned field, const void *bytes, size_t size);

// Adds `inner`, a message or a packed list, and empties it for its next use.
void proto_nest(struct text *message, unsigned field, struct text *inner);

// Start one as all zero. Add fields to `message`, and drain it now and then.
struct proto_stream {
	struct out *out;
	struct text message;
	z_stream zlib;
};

MUST_USE struct clrtrace_error *proto_stream_init(struct proto_stream *stream, struct out *out);
void proto_stream_deinit(struct proto_stream *stream);

MUST_USE struct clrtrace_error *proto_stream_drain(struct proto_stream *stream);
MUST_USE struct clrtrace_error *proto_stream_finish(struct proto_stream *stream);
