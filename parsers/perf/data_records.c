#include "parsers/perf/data.h"

#include "base/limits.h"

#include <zstd.h>
#include <zstd_errors.h>

enum {
	RECORD_HEADER_BYTES = 8,
	// Several of the largest records, whose size is 16 bits.
	CHUNK_BYTES = 256 * 1024,
};

// perf compresses with one zstd stream, cut into records without regard to the records inside it.
struct zstd_unpacker {
	ZSTD_DStream *stream;
	uint8_t *bytes;
	size_t filled;
	uint64_t total;
};

struct record_scanner {
	const struct record_scan *scan;
	const struct file *file;
	struct zstd_unpacker unpacker;
	uint64_t skip; // bytes that follow the last record and belong to it
	bool stopped;  // by damage; nothing marks where the next record starts
};

static void scanner_deinit(struct record_scanner *scanner)
{
	ZSTD_freeDStream(scanner->unpacker.stream);
	free(scanner->unpacker.bytes);
}

static void lose(struct record_scanner *scanner, enum loss kind, uint64_t offset, const char *cause)
{
	if (!scanner->scan->reading)
		return;
	if (kind != LOSS_BAD_EVENT)
		data_gaps_cut(scanner->scan->gaps);
	facts_loss(scanner->scan->reading->facts, kind, 1, scanner->file->name, offset, "%s",
		   cause);
}

static void stop(struct record_scanner *scanner, uint64_t offset, const char *cause)
{
	lose(scanner, LOSS_BAD_BLOCK, offset, cause);
	scanner->stopped = true;
}

static bool read_record_header(struct cursor *c, struct perf_record *record, uint16_t *size)
{
	record->type = cursor_u32(c);
	record->misc = cursor_u16(c);
	*size = cursor_u16(c);
	return record->type && record->type < RECORD_TYPE_LIMIT && *size >= RECORD_HEADER_BYTES;
}

// False, without moving, unless a whole record is next.
static bool next_record(struct record_scanner *scanner, struct cursor *c,
			struct perf_record *record)
{
	if (scanner->stopped || cursor_left(c) < RECORD_HEADER_BYTES)
		return false;
	struct cursor rest = *c;
	uint16_t size;
	if (!read_record_header(&rest, record, &size)) {
		stop(scanner, cursor_offset(c), "no perf record starts here; the rest is skipped");
		return false;
	}
	record->body = cursor_take(&rest, size - RECORD_HEADER_BYTES);
	record->file = scanner->file->name;
	if (cursor_failed(&rest))
		return false;
	*c = rest;
	return true;
}

static struct clrtrace_error *feed_header(struct record_scanner *scanner,
					  const struct perf_record *record)
{
	struct data_header *header = scanner->scan->header;
	struct cursor c = record->body;
	if (record->type == RECORD_HEADER_ATTR) {
		TRY(data_header_add_event(header, &c));
	} else if (record->type == RECORD_HEADER_BUILD_ID) {
		TRY(data_header_add_build_id(header, record->misc, &c));
	} else if (record->type == RECORD_HEADER_FEATURE) {
		uint64_t feature = cursor_u64(&c);
		TRY(data_header_add_feature(header, feature, &c));
	}
	if (cursor_failed(&c))
		lose(scanner, LOSS_BAD_EVENT, cursor_offset(&c), "a header record is too short");
	return NULL;
}

static struct clrtrace_error *deliver(struct record_scanner *scanner,
				      const struct perf_record *record)
{
	if (record->type >= RECORD_HEADER_ATTR)
		TRY(feed_header(scanner, record));
	return scanner->scan->visit(scanner->scan->context, record);
}

// Delivers the whole records that are unpacked, and keeps the start of the next.
static struct clrtrace_error *drain(struct record_scanner *scanner, uint64_t offset)
{
	struct zstd_unpacker *unpacker = &scanner->unpacker;
	struct cursor c = cursor_over(unpacker->bytes, unpacker->filled, offset);
	for (struct perf_record record; next_record(scanner, &c, &record);)
		TRY(deliver(scanner, &record));
	unpacker->filled = cursor_left(&c);
	memmove(unpacker->bytes, c.at, unpacker->filled);
	if (unpacker->total > LIMIT_EXPANSION_FREE_BYTES &&
	    unpacker->total / LIMIT_EXPANSION_RATIO > offset)
		return error_at(CLRTRACE_ERROR_LIMIT, scanner->file->name, offset,
				"compressed records expand more than %d times",
				LIMIT_EXPANSION_RATIO);
	return interrupt_check();
}

static struct clrtrace_error *unpack(struct record_scanner *scanner,
				     const struct perf_record *record)
{
	struct zstd_unpacker *unpacker = &scanner->unpacker;
	if (!unpacker->stream) {
		TRY_ALLOC(unpacker->stream = ZSTD_createDStream());
		TRY_ALLOC(unpacker->bytes = malloc(CHUNK_BYTES));
	}
	struct cursor packed = record->body;
	if (record->type == RECORD_COMPRESSED2)
		packed = cursor_take(&packed, cursor_u64(&packed));
	ZSTD_inBuffer in = {packed.at, cursor_left(&packed), 0};
	for (bool more = true; more && !scanner->stopped;) {
		ZSTD_outBuffer out = {unpacker->bytes, CHUNK_BYTES, unpacker->filled};
		size_t result = ZSTD_decompressStream(unpacker->stream, &out, &in);
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			return error_no_memory();
		if (ZSTD_isError(result) || cursor_failed(&packed)) {
			stop(scanner, cursor_offset(&packed),
			     "a compressed record is damaged; the rest is skipped");
			break;
		}
		more = in.pos < in.size || out.pos == out.size;
		unpacker->total += out.pos - unpacker->filled;
		unpacker->filled = out.pos;
		TRY(drain(scanner, cursor_offset(&packed)));
	}
	return NULL;
}

// Stops early at a record that is followed by data of its own.
static struct clrtrace_error *scan_chunk(struct record_scanner *scanner, struct cursor *c)
{
	for (struct perf_record record; !scanner->skip && next_record(scanner, c, &record);) {
		TRY(deliver(scanner, &record));
		if (record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2)
			TRY(unpack(scanner, &record));
		else if (record.type == RECORD_HEADER_TRACING_DATA)
			scanner->skip = cursor_u32(&record.body);
		else if (record.type == RECORD_AUXTRACE)
			scanner->skip = cursor_u64(&record.body);
	}
	return NULL;
}

static struct clrtrace_error *check_in(struct record_scanner *scanner, uint64_t offset)
{
	const struct reading *reading = scanner->scan->reading;
	if (!reading)
		return interrupt_check();
	const struct walk *walk = reading->walk;
	if (walk->progress)
		walk->progress(walk->progress_context, scanner->file->name, offset,
			       scanner->file->size);
	return facts_check(reading->facts);
}

static struct clrtrace_error *scan_range(const struct record_scan *scan, struct file_range range,
					 bool unfinished)
{
	SCOPED(scanner_deinit) struct record_scanner scanner = {.scan = scan, .file = range.file};
	const uint64_t start = range.offset, end = start + range.size;
	SCOPED(stream_deinit) struct stream stream = stream_from_file(&range);
	uint64_t offset = start;
	while (!scanner.stopped && offset < end) {
		struct cursor chunk = stream_peek(&stream, CHUNK_BYTES);
		struct cursor c = cursor_over(chunk.at, cursor_left(&chunk), offset);
		TRY(scan_chunk(&scanner, &c));
		uint64_t step = add_saturating(cursor_offset(&c) - offset, scanner.skip);
		scanner.skip = 0;
		if (!step || stream_skip(&stream, step) < step)
			break;
		offset += step;
		TRY(check_in(&scanner, offset));
	}
	TRY(TAKE(stream.error));
	if (scanner.stopped)
		return NULL;
	if (offset < end || scanner.unpacker.filled)
		lose(&scanner, LOSS_TRUNCATED, offset, "the file ends inside a record");
	else if (unfinished)
		lose(&scanner, LOSS_TRUNCATED, offset,
		     "the file was cut, or perf did not finish it");
	return NULL;
}

struct clrtrace_error *records_scan(const struct record_scan *scan)
{
	const struct data_header *header = scan->header;
	struct file_range range = {header->file, header->records_offset, header->records_size};
	return scan_range(scan, range, header->unfinished);
}

struct clrtrace_error *records_scan_piece(const struct record_scan *scan, const struct file *piece)
{
	return scan_range(scan, (struct file_range){piece, 0, piece->size}, false);
}

bool records_recognize_piece(struct cursor head, const char *name)
{
	struct perf_record record;
	uint16_t size;
	const char *dot = strrchr(name, '.');
	return dot && dot - name >= 4 && starts_with(dot - 4, "data") && dot[1] &&
	       !dot[1 + strspn(dot + 1, "0123456789")] && read_record_header(&head, &record, &size);
}
