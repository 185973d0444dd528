#include "commands/batch/tasks.h"

#include "base/hash.h"

#include <stdio.h>

uint64_t stamp_number(uint64_t stamp, uint64_t number)
{
	return hash_bytes_wide(&number, sizeof(number), stamp).low;
}

uint64_t stamp_text(uint64_t stamp, const char *text)
{
	return hash_bytes_wide(text ? text : "", text ? strlen(text) + 1 : 0, stamp).low;
}

struct stamp_totals {
	uint64_t stamps; // a sum, which does not depend on the order of a listing
	uint64_t bytes;
};

static struct clrtrace_error *add_file(void *context, struct tree_entry *entry)
{
	struct stamp_totals *totals = context;
	struct path_status status = path_status(entry->path);
	if (status.kind != PATH_FILE || !path_is_readable(entry->path))
		return NULL;
	uint64_t stamp = stamp_text(status.size, entry->path);
	stamp = stamp_number(stamp, (uint64_t)status.modified.tv_sec);
	totals->stamps += stamp_number(stamp, (uint64_t)status.modified.tv_nsec);
	totals->bytes += status.size;
	return NULL;
}

struct clrtrace_error *stamp_files(const char *path, uint64_t *stamp, uint64_t *bytes)
{
	struct stamp_totals totals = {0};
	TRY(tree_walk(path, add_file, &totals));
	*stamp = stamp_number(*stamp, totals.stamps);
	*bytes += totals.bytes;
	return NULL;
}

// A memo's first line. The output's size is in it, so one that was removed or cut is made again.
struct memo_header {
	char text[20];
};

static struct memo_header header_of(const char *folder, const struct batch_task *task)
{
	uint64_t size = path_status(batch_path_in(folder, task->output.text).text).size;
	struct memo_header header;
	snprintf(header.text, sizeof(header.text), "%016" PRIx64 "\n",
		 stamp_number(stamp_text(task->stamp, CLRTRACE_VERSION), size));
	return header;
}

struct clrtrace_error *memo_reuse(struct batch *batch, const struct batch_task *task)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(batch_memo_path(batch->folder, task->output.text).text, &file));
	AUTO(free) char *memo = calloc(1, file->size + 1);
	TRY_ALLOC(memo);
	TRY(file_read(file, 0, memo, file->size));
	struct memo_header header = header_of(batch->folder, task);
	if (!starts_with(memo, header.text))
		return error_new(CLRTRACE_ERROR_INPUT, "%s is out of date", file->name);
	return task->kind->add(&batch->summary, memo + strlen(header.text));
}

struct clrtrace_error *memo_write(const char *folder, const struct batch_task *task,
				  const char *entry)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(batch_memo_path(folder, task->output.text).text, &out));
	out_string(out, header_of(folder, task).text);
	out_string(out, entry);
	return out_commit(out);
}
