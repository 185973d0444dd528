#include "commands/batch/stamp.h"

#include "base/hash.h"
#include "os/tree.h"

#include <sys/stat.h>
#include <unistd.h>

uint64_t stamp_number(uint64_t stamp, uint64_t number)
{
	return hash_bytes_wide(&number, sizeof(number), stamp).low;
}

uint64_t stamp_text(uint64_t stamp, const char *text)
{
	return hash_bytes_wide(text ? text : "", text ? strlen(text) + 1 : 0, stamp).low;
}

struct totals {
	uint64_t stamps; // a sum, which does not depend on the order of a listing
	uint64_t bytes;
};

static struct clrtrace_error *add_file(void *context, struct tree_entry *entry)
{
	struct totals *totals = context;
	struct stat status;
	if (stat(entry->path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    access(entry->path, R_OK) != 0)
		return NULL;
	uint64_t stamp = stamp_text((uint64_t)status.st_size, entry->path);
	stamp = stamp_number(stamp, (uint64_t)status.st_mtim.tv_sec);
	totals->stamps += stamp_number(stamp, (uint64_t)status.st_mtim.tv_nsec);
	totals->bytes += (uint64_t)status.st_size;
	return NULL;
}

struct clrtrace_error *stamp_files(const char *path, uint64_t *stamp, uint64_t *bytes)
{
	struct totals totals = {0};
	TRY(tree_walk(path, add_file, &totals));
	*stamp = stamp_number(*stamp, totals.stamps);
	*bytes += totals.bytes;
	return NULL;
}
