#include "parsers/input/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <time.h>

enum {
	TAR_MAGIC_OFFSET = 257,
	BLOCK_BYTES = 128 * 1024,
	PACKAGE_BLOCK_BYTES = 4096 // of most members, only the header is read
};

enum packing packing_of(struct stream *stream)
{
	static const struct {
		const char *magic;
		size_t size;
		enum packing packing;
	} known[] = {
		{"\x28\xb5\x2f\xfd", 4, PACKING_COMPRESSED},
		{"\x50\x2a\x4d\x18", 4, PACKING_COMPRESSED}, // pzstd starts with a skippable frame
		{"\xfd"
		 "7zXZ",
		 6, PACKING_COMPRESSED},
		{"BZh", 3, PACKING_COMPRESSED},
		{"\x04\x22\x4d\x18", 4, PACKING_COMPRESSED},
		{"PK\x03\x04", 4, PACKING_INDEXED},
		{"PK\x05\x06", 4, PACKING_INDEXED},
		{"7z\xbc\xaf\x27\x1c", 6, PACKING_INDEXED},
	};
	struct cursor head = stream_peek(stream, TAR_MAGIC_OFFSET + 8);
	if (cursor_accept(&head, "\x1f\x8b\x08", 3))
		return PACKING_GZIP;
	struct cursor tar = cursor_from(&head, TAR_MAGIC_OFFSET);
	if (cursor_accept(&tar, "ustar", 6) || cursor_accept(&tar, "ustar  ", 8))
		return PACKING_TAR;
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (cursor_accept(&head, known[i].magic, known[i].size))
			return known[i].packing;
	}
	return PACKING_NONE;
}

void unpacker_deinit(struct unpacker *unpacker)
{
	archive_read_free(unpacker->archive);
	if (unpacker->utf8)
		freelocale(unpacker->utf8);
	inflater_deinit(&unpacker->inflater);
	free(unpacker->block);
	text_deinit(&unpacker->member_name);
	clrtrace_error_free(unpacker->error);
}

static la_ssize_t feed_from_stream(struct archive *archive, void *context, const void **bytes)
{
	(void)archive;
	struct cursor some = stream_take_some(((struct unpacker *)context)->stream, SIZE_MAX);
	*bytes = some.at;
	return (la_ssize_t)cursor_left(&some);
}

static la_ssize_t feed_from_file(struct archive *archive, void *context, const void **bytes)
{
	(void)archive;
	struct unpacker *unpacker = context;
	const struct file *file = unpacker->file;
	size_t most = unpacker->packing == PACKING_PACKAGE ? PACKAGE_BLOCK_BYTES : BLOCK_BYTES;
	size_t size = (size_t)MIN(file->size - unpacker->position, most);
	if (error_keep(&unpacker->error,
		       file_read(file, unpacker->position, unpacker->block, size)))
		return ARCHIVE_FATAL;
	unpacker->position += size;
	*bytes = unpacker->block;
	return (la_ssize_t)size;
}

static la_int64_t seek_in_file(struct archive *archive, void *context, la_int64_t offset,
			       int whence)
{
	(void)archive;
	struct unpacker *unpacker = context;
	uint64_t size = unpacker->file->size;
	uint64_t target = (whence == SEEK_END	? size
			   : whence == SEEK_CUR ? unpacker->position
						: 0) +
			  (uint64_t)offset;
	if (target > size)
		return ARCHIVE_FATAL;
	unpacker->position = target;
	return (la_int64_t)target;
}

static struct clrtrace_error *failure(struct unpacker *unpacker, const char *name, uint64_t offset)
{
	if (unpacker->error)
		return TAKE(unpacker->error);
	if (unpacker->stream && error_is_fatal(unpacker->stream->error))
		return TAKE(unpacker->stream->error);
	if (archive_errno(unpacker->archive) == ENOMEM)
		return error_no_memory();
	const char *cause = archive_error_string(unpacker->archive);
	// libarchive tells the causes apart only in its words. -5 is zlib's for input that ran out.
	cause = cause ? cause : "the data is cut or damaged";
	bool cut = strcasestr(cause, "truncated") || strstr(cause, "decompression failed (-5)");
	bool refused = strcasestr(cause, "supported") || strcasestr(cause, "passphrase") ||
		       strstr(cause, "too much memory");
	struct clrtrace_error *error =
		error_at(CLRTRACE_ERROR_INPUT, name, offset, "cannot unpack: %s%s", cause,
			 refused ? ". Unpack it first with another tool" : "");
	return cut ? error_as_cut(error) : error;
}

// Not every filter is enabled: for the rarer ones libarchive would start outside programs.
static struct clrtrace_error *open_archive(struct unpacker *unpacker)
{
	struct archive *archive = unpacker->archive = archive_read_new();
	TRY_ALLOC(archive);
	unpacker->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	archive_read_set_callback_data(archive, unpacker);
	archive_read_set_read_callback(archive, unpacker->file ? feed_from_file : feed_from_stream);
	if (unpacker->file) {
		TRY_ALLOC(unpacker->block = malloc(BLOCK_BYTES));
		archive_read_set_seek_callback(archive, seek_in_file);
	}
	if (unpacker->packing == PACKING_PACKAGE) {
		archive_read_support_format_zip_seekable(archive);
	} else if (unpacker->packing == PACKING_INDEXED) {
		archive_read_support_format_zip(archive);
		archive_read_support_format_7zip(archive);
	} else if (unpacker->packing == PACKING_TAR) {
		archive_read_support_format_tar(archive);
	} else {
		archive_read_support_filter_zstd(archive);
		archive_read_support_filter_xz(archive);
		archive_read_support_filter_bzip2(archive);
		archive_read_support_filter_lz4(archive);
		archive_read_support_format_raw(archive);
		archive_read_support_format_empty(archive);
	}
	return archive_read_open1(archive) == ARCHIVE_OK ? NULL
							 : failure(unpacker, unpacker->name, 0);
}

// libarchive converts names to the thread's locale, and gives none where that fails, as it does for
// all but ASCII in the C locale. A name that states no encoding stays as it is.
static int next_header(struct unpacker *unpacker, struct archive_entry **entry)
{
	locale_t callers = uselocale(unpacker->utf8);
	int status = archive_read_next_header(unpacker->archive, entry);
	if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
		unpacker->member_path = archive_entry_pathname(*entry);
	uselocale(callers);
	return status;
}

// Leaves the member's name empty at the end.
static struct clrtrace_error *read_header(struct unpacker *unpacker)
{
	TRY(interrupt_check());
	unpacker->ended =
		unpacker->packing == PACKING_GZIP || unpacker->packing == PACKING_COMPRESSED;
	struct archive_entry *entry = NULL;
	if (unpacker->packing == PACKING_GZIP) {
		TRY(inflater_init(&unpacker->inflater, unpacker->stream, true));
	} else {
		if (!unpacker->archive)
			TRY(open_archive(unpacker));
		int status = next_header(unpacker, &entry);
		if (status == ARCHIVE_EOF)
			return NULL;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return failure(unpacker, unpacker->name,
				       (uint64_t)archive_filter_bytes(unpacker->archive, -1));
	}
	unpacker->member_is_file = !entry || archive_entry_filetype(entry) == AE_IFREG;
	text_add(&unpacker->member_name, unpacker->name);
	if (unpacker->ended) {
		unpacker->member_path = NULL;
	} else {
		unpacker->member_path = unpacker->member_path ? unpacker->member_path : "?";
		text_printf(&unpacker->member_name, ":%s", unpacker->member_path);
	}
	return text_check(&unpacker->member_name);
}

bool unpacker_next(struct unpacker *unpacker)
{
	text_deinit(&unpacker->member_name);
	unpacker->member_offset = 0;
	unpacker->unread = cursor_over(NULL, 0, 0);
	return !unpacker->ended && !error_keep(&unpacker->error, read_header(unpacker)) &&
	       unpacker->member_name.bytes;
}

// archive_read_data() would drop what it had copied when it meets damage, so take whole blocks.
struct clrtrace_error *unpacker_read(void *context, void *to, size_t size, size_t *got)
{
	struct unpacker *unpacker = context;
	if (unpacker->packing == PACKING_GZIP)
		return inflater_read(&unpacker->inflater, to, size, got);
	const char *name = unpacker->member_name.bytes;
	while (!cursor_left(&unpacker->unread)) {
		const void *block;
		size_t block_size;
		la_int64_t offset;
		int status =
			archive_read_data_block(unpacker->archive, &block, &block_size, &offset);
		if (status == ARCHIVE_EOF)
			break;
		unpacker->ended |= status == ARCHIVE_FATAL;
		if (status != ARCHIVE_OK)
			return failure(unpacker, name, unpacker->member_offset);
		if ((uint64_t)offset != unpacker->member_offset)
			return error_at(CLRTRACE_ERROR_INPUT, name, unpacker->member_offset,
					"sparse members are not read");
		unpacker->unread = cursor_over(block, block_size, 0);
		unpacker->member_offset += block_size;
	}
	*got = MIN(size, cursor_left(&unpacker->unread));
	cursor_copy(&unpacker->unread, to, *got);
	return NULL;
}

// After a failure, freeing it alone would leak its buffer.
static void zip_destroy(struct archive *zip)
{
	if (zip)
		archive_write_close(zip);
	archive_write_free(zip);
}

DEFINE_AUTO(zip_destroy, struct archive)
DEFINE_AUTO(archive_entry_free, struct archive_entry)

// A failure sticks in `out`, and out_commit() reports it.
static la_ssize_t write_out(struct archive *zip, void *out, const void *bytes, size_t size)
{
	(void)zip;
	out_write(out, bytes, size);
	return (la_ssize_t)size;
}

static struct clrtrace_error *cannot_pack(struct archive *zip)
{
	const char *cause = archive_error_string(zip);
	return error_new(CLRTRACE_ERROR_OUTPUT, "cannot write a zip: %s",
			 cause ? cause : "it failed");
}

static struct clrtrace_error *add_member(struct archive *zip, const char *path)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(path, &file));
	AUTO(archive_entry_free) struct archive_entry *entry = archive_entry_new();
	TRY_ALLOC(entry);
	archive_entry_set_pathname(entry, path_base(path));
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)file->size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	if (archive_write_header(zip, entry) < ARCHIVE_WARN)
		return cannot_pack(zip);
	uint8_t block[BLOCK_BYTES];
	for (uint64_t done = 0; done < file->size; done += sizeof(block)) {
		size_t size = (size_t)MIN(sizeof(block), file->size - done);
		TRY(file_read(file, done, block, size));
		if (archive_write_data(zip, block, size) < 0)
			return cannot_pack(zip);
	}
	return NULL;
}

struct clrtrace_error *zip_write(const char *const *paths, size_t count, struct out *out)
{
	AUTO(zip_destroy) struct archive *zip = archive_write_new();
	TRY_ALLOC(zip);
	// The user is waiting, and traces shrink well even at the fastest level.
	if (archive_write_set_format_zip(zip) != ARCHIVE_OK ||
	    archive_write_set_options(zip, "zip:compression-level=1") != ARCHIVE_OK ||
	    archive_write_set_bytes_in_last_block(zip, 1) != ARCHIVE_OK ||
	    archive_write_open(zip, out, NULL, write_out, NULL) != ARCHIVE_OK)
		return cannot_pack(zip);
	for (size_t i = 0; i < count; i++)
		TRY(add_member(zip, paths[i]));
	if (archive_write_close(zip) != ARCHIVE_OK)
		return cannot_pack(zip);
	return out_commit(out);
}
