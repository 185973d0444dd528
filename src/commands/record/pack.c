#include "commands/record/pack.h"

#include "os/file.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <time.h>

enum {
	PIECE_BYTES = 64 * 1024
};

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
	// libarchive does not tell every failed allocation for what it is.
	TRY_ALLOC(cause && errno != ENOMEM);
	return error_new(CLRTRACE_ERROR_OUTPUT, "cannot write a zip: %s", cause);
}

static struct clrtrace_error *begin_member(struct archive *zip, const struct file *file)
{
	AUTO(archive_entry_free) struct archive_entry *entry = archive_entry_new();
	TRY_ALLOC(entry);
	archive_entry_set_pathname(entry, path_base(file->name));
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)file->size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	return archive_write_header(zip, entry) < ARCHIVE_WARN ? cannot_pack(zip) : NULL;
}

static struct clrtrace_error *add_member(struct archive *zip, const char *path)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(path, &file));
	TRY(begin_member(zip, file));
	uint8_t piece[PIECE_BYTES];
	for (uint64_t done = 0; done < file->size; done += sizeof(piece)) {
		size_t size = (size_t)MIN(sizeof(piece), file->size - done);
		TRY(file_read(file, done, piece, size));
		if (archive_write_data(zip, piece, size) < 0)
			return cannot_pack(zip);
	}
	return NULL;
}

struct clrtrace_error *record_pack(const struct record_files *files, struct out *out)
{
	errno = 0;
	AUTO(zip_destroy) struct archive *zip = archive_write_new();
	TRY_ALLOC(zip);
	// The user is waiting, and traces shrink well even at the fastest level.
	if (archive_write_set_format_zip(zip) != ARCHIVE_OK ||
	    archive_write_set_options(zip, "zip:compression-level=1") != ARCHIVE_OK ||
	    archive_write_set_bytes_in_last_block(zip, 1) != ARCHIVE_OK ||
	    archive_write_open(zip, out, NULL, write_out, NULL) != ARCHIVE_OK)
		return cannot_pack(zip);
	for (size_t i = 0; i < files->paths.count; i++)
		TRY(add_member(zip, files->paths.items[i]));
	if (archive_write_close(zip) != ARCHIVE_OK)
		return cannot_pack(zip);
	return out_commit(out);
}
