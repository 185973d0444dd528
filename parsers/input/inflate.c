#include "parsers/input/inflate.h"

enum {
	GZIP_WINDOW_BITS = 16 + MAX_WBITS,
	PIECE_MAX = 1 << 20
};

struct clrtrace_error *inflater_init(struct inflater *inflater, struct stream *packed, bool gzip)
{
	*inflater = (struct inflater){.packed = packed, .gzip = gzip};
	int bits = gzip ? GZIP_WINDOW_BITS : -MAX_WBITS;
	return inflateInit2(&inflater->zlib, bits) == Z_OK ? NULL : error_no_memory();
}

void inflater_deinit(struct inflater *inflater)
{
	inflateEnd(&inflater->zlib);
}

// Members may follow each other. Anything else after one is ignored, as gzip itself does.
static bool next_member(struct inflater *inflater)
{
	struct cursor next = stream_peek(inflater->packed, 2);
	if (!inflater->gzip || !cursor_accept(&next, "\x1f\x8b", 2))
		return false;
	inflater->status = inflateReset(&inflater->zlib);
	return true;
}

static struct clrtrace_error *failure(const struct inflater *inflater)
{
	if (inflater->status == Z_MEM_ERROR)
		return error_no_memory();
	if (inflater->packed->error)
		return TAKE(inflater->packed->error);
	const char *cause = inflater->zlib.msg;
	struct clrtrace_error *error = error_at(CLRTRACE_ERROR_INPUT, inflater->packed->name,
						inflater->done, "cannot unpack: %s",
						cause		 ? cause
						: inflater->gzip ? "the gzip data is cut"
								 : "the data is cut");
	return cause ? error : error_as_cut(error);
}

struct clrtrace_error *inflater_read(void *context, void *to, size_t size, size_t *got)
{
	struct inflater *inflater = context;
	z_stream *zlib = &inflater->zlib;
	size = MIN(size, PIECE_MAX);
	for (*got = 0; !*got;) {
		if (inflater->status == Z_STREAM_END && !next_member(inflater))
			return NULL;
		if (inflater->status != Z_OK)
			return failure(inflater);
		struct stream *packed = inflater->packed;
		stream_peek(packed, 1);
		struct cursor input =
			stream_peek(packed, MIN(packed->filled - packed->at, PIECE_MAX));
		zlib->next_in = input.at;
		zlib->avail_in = (uInt)cursor_left(&input);
		zlib->next_out = to;
		zlib->avail_out = (uInt)size;
		inflater->status = inflate(zlib, Z_NO_FLUSH);
		stream_skip(packed, cursor_left(&input) - zlib->avail_in);
		*got = size - zlib->avail_out;
	}
	inflater->done += *got;
	return NULL;
}
