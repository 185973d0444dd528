// Unpacks gzip or raw DEFLATE to the last byte that can be had. libarchive would drop the last
// block before a cut, and checks no CRC.
#pragma once

#include "parsers/input/stream.h"

#define ZLIB_CONST
#include <zlib.h>

struct inflater {
	struct stream *packed;
	bool gzip;
	z_stream zlib;
	int status;
	uint64_t done;
};

MUST_USE struct clrtrace_error *inflater_init(struct inflater *inflater, struct stream *packed,
					      bool gzip);
void inflater_deinit(struct inflater *inflater);

// A stream_source, whose context is the inflater.
MUST_USE struct clrtrace_error *inflater_read(void *context, void *to, size_t size, size_t *got);
