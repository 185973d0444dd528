#include "parsers/pe/package.h"

#include "base/limits.h"
#include "parsers/input/archive.h"

enum {
	CHUNK_BYTES = 64 * 1024
};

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
	SCOPED(unpacker_deinit)
	struct unpacker zip = {.name = file->name, .packing = PACKING_PACKAGE, .file = file};
	while (unpacker_next(&zip)) {
		if (zip.member_is_file)
			TRY(visit(context, zip.member_path));
	}
	return TAKE(zip.error);
}

static struct clrtrace_error *unpack(struct unpacker *zip, struct file **opened)
{
	AUTO(file_close) struct file *copy = NULL;
	TRY(file_create_temporary(zip->member_name.bytes, &copy));
	uint8_t chunk[CHUNK_BYTES];
	for (size_t size = 1; size;) {
		TRY(interrupt_check());
		TRY(unpacker_read(zip, chunk, sizeof(chunk), &size));
		if (copy->size + size > LIMIT_EXPANSION_FREE_BYTES)
			return error_new(CLRTRACE_ERROR_LIMIT,
					 "%s: larger than the limit of %d bytes", copy->name,
					 LIMIT_EXPANSION_FREE_BYTES);
		TRY(file_append(copy, chunk, size));
	}
	*opened = TAKE(copy);
	return NULL;
}

struct clrtrace_error *package_open_member(const struct file *file, const char *path,
					   struct file **opened)
{
	SCOPED(unpacker_deinit)
	struct unpacker zip = {.name = file->name, .packing = PACKING_PACKAGE, .file = file};
	while (unpacker_next(&zip)) {
		if (zip.member_is_file && same_text(zip.member_path, path))
			return unpack(&zip, opened);
	}
	TRY(TAKE(zip.error));
	return error_new(CLRTRACE_ERROR_INPUT, "%s:%s: no such member", file->name, path);
}
