#include "parsers/pe/package.h"

#include "base/limits.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>

enum {
	CHUNK_BYTES = 64 * 1024
};

static void close_archive(struct archive *archive)
{
	archive_read_free(archive);
}
DEFINE_AUTO(close_archive, struct archive)

static struct clrtrace_error *failure(const struct file *file, struct archive *archive)
{
	const char *cause = archive_error_string(archive);
	if (archive_errno(archive) == ENOMEM || errno == ENOMEM)
		return error_no_memory();
	return error_new(CLRTRACE_ERROR_INPUT, "%s: %s", file->name,
			 cause ? cause : "the zip file is damaged");
}

// Reads by the central directory, so that stepping over a member costs nothing.
static struct clrtrace_error *open_archive(const struct file *file, struct archive **archive)
{
	errno = 0;
	*archive = archive_read_new();
	TRY_ALLOC(*archive && errno != ENOMEM); // it does not check all of its own allocations
	// archive_read_open_fd() would crash if this allocation failed inside it.
	TRY_ALLOC(archive_read_set_callback_data(*archive, NULL) == ARCHIVE_OK);
	if (lseek(file->fd, 0, SEEK_SET) != 0)
		return error_errno(CLRTRACE_ERROR_INPUT, "%s", file->name);
	if (archive_read_support_format_zip_seekable(*archive) != ARCHIVE_OK ||
	    archive_read_open_fd(*archive, file->fd, 4096) != ARCHIVE_OK)
		return failure(file, *archive);
	return NULL;
}

// `*path` is NULL after the last file.
static struct clrtrace_error *next_file(const struct file *file, struct archive *archive,
					const char **path)
{
	for (*path = NULL; !*path;) {
		struct archive_entry *entry;
		int status = archive_read_next_header(archive, &entry);
		if (status == ARCHIVE_EOF)
			break;
		if (status < ARCHIVE_WARN)
			return failure(file, archive);
		if (archive_entry_filetype(entry) == AE_IFREG)
			*path = archive_entry_pathname(entry);
		TRY(interrupt_check());
	}
	return NULL;
}

struct clrtrace_error *package_detect(const struct file *file, bool *is_package)
{
	uint8_t start[4] = {0};
	TRY(file_read(file, 0, start, (size_t)MIN(file->size, sizeof(start))));
	*is_package = memcmp(start, "PK\3\4", sizeof(start)) == 0;
	return NULL;
}

struct clrtrace_error *
package_list(const struct file *file,
	     struct clrtrace_error *(*visit)(void *context, const char *path), void *context)
{
	AUTO(close_archive) struct archive *archive = NULL;
	TRY(open_archive(file, &archive));
	for (;;) {
		const char *path;
		TRY(next_file(file, archive, &path));
		if (!path)
			return NULL;
		TRY(visit(context, path));
	}
}

static struct clrtrace_error *unpack(const struct file *file, struct archive *archive,
				     struct file *to)
{
	AUTO(free) uint8_t *chunk = malloc(CHUNK_BYTES);
	TRY_ALLOC(chunk);
	la_ssize_t size;
	while ((size = archive_read_data(archive, chunk, CHUNK_BYTES)) > 0) {
		if (to->size + (uint64_t)size > LIMIT_EXPANSION_FREE_BYTES)
			return error_new(CLRTRACE_ERROR_LIMIT,
					 "%s: larger than the limit of %d bytes", to->name,
					 LIMIT_EXPANSION_FREE_BYTES);
		TRY(interrupt_check());
		TRY(file_append(to, chunk, (size_t)size));
	}
	return size < 0 ? failure(file, archive) : NULL;
}

struct clrtrace_error *package_open_member(const struct file *file, const char *path,
					   struct file **opened)
{
	SCOPED(text_deinit) struct text name = {0};
	text_printf(&name, "%s:%s", file->name, path);
	TRY(text_check(&name));

	AUTO(close_archive) struct archive *archive = NULL;
	TRY(open_archive(file, &archive));
	const char *next;
	do {
		TRY(next_file(file, archive, &next));
		if (!next)
			return error_new(CLRTRACE_ERROR_INPUT, "%s: no such member", name.bytes);
	} while (strcmp(next, path) != 0);

	AUTO(file_close) struct file *unpacked = NULL;
	TRY(file_create_temporary(name.bytes, &unpacked));
	TRY(unpack(file, archive, unpacked));
	*opened = TAKE(unpacked);
	return NULL;
}
