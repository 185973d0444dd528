#include "parsers/pe/package.h"

#include "base/limits.h"
#include "parsers/input/archive.h"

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

struct clrtrace_error *package_open_member(const struct file *file, const char *path,
					   struct file **opened)
{
	SCOPED(unpacker_deinit)
	struct unpacker zip = {.name = file->name, .packing = PACKING_PACKAGE, .file = file};
	while (unpacker_next(&zip)) {
		if (zip.member_is_file && same_text(zip.member_path, path))
			return file_from_source(zip.member_name.bytes, unpacker_read, &zip,
						LIMIT_EXPANSION_FREE_BYTES, opened);
	}
	TRY(TAKE(zip.error));
	return error_new(CLRTRACE_ERROR_INPUT, "%s:%s: no such member", file->name, path);
}
