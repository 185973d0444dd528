// Unpacks gzip to the last byte that can be had. libarchive would drop the last block before a
// cut, and checks no CRC.
#pragma once

#include "parsers/input/stream.h"

#define ZLIB_CONST
#include <zlib.h>

struct inflater {
	struct stream *packed;
	z_stream zlib;
	int status;
	uint64_t done;
};

MUST_USE struct clrtrace_error *inflater_init(struct inflater *inflater, struct stream *packed);
void inflater_deinit(struct inflater *inflater);

// As a stream_source.
MUST_USE struct clrtrace_error *inflater_read(struct inflater *inflater, void *to, size_t size,
					      size_t *got);
