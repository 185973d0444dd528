#include "commands/record/folder.h"

#include "commands/record/environment.h"
#include "os/child.h"
#include "os/file.h"
#include "os/tree.h"
#include "parsers/record/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	SETTLE_MS = 3000,
	SETTLE_POLL_MS = 20
};

static struct clrtrace_error *cannot_create(const char *path)
{
	return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot create the folder %s", path);
}

// Takes over the new folder at `path`.
static struct clrtrace_error *adopt(struct record_folder *folder, struct text *path)
{
	if (!realpath(path->bytes, folder->path)) {
		struct clrtrace_error *error = cannot_create(path->bytes);
		folder->path[0] = 0;
		rmdir(path->bytes);
		return error;
	}
	if (strstr(folder->path, RECORD_PID_PATTERN) ||
	    !utf8_valid(folder->path, strlen(folder->path)))
		return error_new(CLRTRACE_ERROR_OUTPUT,
				 ".NET cannot write traces in %s: the path must be UTF-8, and "
				 "without " RECORD_PID_PATTERN,
				 folder->path);
	text_add(path, "/" RECORD_TRACE_PATTERN);
	TRY(text_check(path));
	return mkdir(path->bytes, 0700) == 0 ? NULL : cannot_create(path->bytes);
}

struct clrtrace_error *record_folder_create(struct record_folder *folder, const char *output)
{
	SCOPED(text_deinit) struct text path = {0};
	text_printf(&path, "%s%s.partial-XXXXXX", output ? output : temporary_folder(),
		    output ? "" : "/clrtrace");
	TRY(text_check(&path));
	return mkdtemp(path.bytes) ? adopt(folder, &path) : cannot_create(path.bytes);
}

struct clrtrace_error *record_folder_create_named(struct record_folder *folder, const char *program,
						  struct text *output)
{
	char stamp[32];
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S",
		 localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
	// Of runs that start in one second, the first to make a name's folder has that name.
	for (int run = 1;; run++) {
		text_cut(output, 0);
		text_printf(output, "%s-%s", path_base(program), stamp);
		if (run > 1)
			text_printf(output, "-%d", run);
		text_add(output, ".clrtrace.zip");
		TRY(text_check(output));
		SCOPED(text_deinit) struct text path = {0};
		text_printf(&path, "%s.partial-000000", output->bytes);
		TRY(text_check(&path));
		if (mkdir(path.bytes, 0700) != 0) {
			if (errno != EEXIST)
				return cannot_create(path.bytes);
		} else if (access(output->bytes, F_OK) == 0) {
			rmdir(path.bytes);
		} else {
			return adopt(folder, &path);
		}
	}
}

static void remove_below(int parent, const char *name)
{
	if (same_text(name, ".") || same_text(name, "..") || unlinkat(parent, name, 0) == 0)
		return;
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return;
	_Alignas(struct dirent64) char entries[1024];
	for (ssize_t size; (size = getdents64(fd, entries, sizeof(entries))) > 0;) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			remove_below(fd, entry->d_name);
			at += entry->d_reclen;
		}
	}
	close(fd);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void record_folder_remove(struct record_folder *folder)
{
	if (folder->path[0])
		remove_below(AT_FDCWD, folder->path);
	folder->path[0] = 0;
}

static int compare_paths(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	int manifest_first = same_text(path_base(b), RECORD_MANIFEST_NAME) -
			     same_text(path_base(a), RECORD_MANIFEST_NAME);
	return manifest_first ? manifest_first : strverscmp(a, b);
}

static struct clrtrace_error *add_file(void *context, struct tree_entry *entry)
{
	struct record_files *files = context;
	// A file that was left out here would be removed with the folder.
	if (entry->problem)
		return error_new(CLRTRACE_ERROR_OUTPUT, "cannot read %s: %s", entry->path,
				 strerror(entry->problem));
	if (!S_ISREG(entry->status.st_mode) || !entry->status.st_size)
		return NULL;
	const char *path = arena_string(&files->arena, entry->path);
	TRY_ALLOC(path);
	return vec_push(&files->paths, path);
}

struct clrtrace_error *record_files_init(struct record_files *files,
					 const struct record_folder *folder)
{
	TRY(tree_walk(folder->path, add_file, files));
	vec_sort(&files->paths, compare_paths);
	return NULL;
}

void record_files_deinit(struct record_files *files)
{
	vec_free(&files->paths);
	arena_deinit(&files->arena);
}

// The kernel grants no read lease on a file that anyone has open for writing.
static bool is_being_written(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	bool written = fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
	close(fd);
	return written;
}

static struct clrtrace_error *count_unfinished(const struct record_folder *folder, size_t *count)
{
	SCOPED(record_files_deinit) struct record_files files = {0};
	TRY(record_files_init(&files, folder));
	*count = 0;
	vec_each(path, &files.paths)
		*count += ends_with_nocase(*path, ".nettrace") && is_being_written(*path);
	return NULL;
}

struct clrtrace_error *record_folder_settle(const struct record_folder *folder, size_t *unfinished)
{
	for (int64_t deadline = monotonic_ms() + SETTLE_MS;; poll(NULL, 0, SETTLE_POLL_MS)) {
		TRY(count_unfinished(folder, unfinished));
		if (!*unfinished || monotonic_ms() >= deadline)
			return NULL;
	}
}
