#include "os/path.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	OPEN_FOLDERS_MAX = 8
};

struct path_buffer path_printf(const char *format, ...)
{
	struct path_buffer path;
	va_list arguments;
	va_start(arguments, format);
	if ((size_t)vsnprintf(path.text, sizeof(path.text), format, arguments) >= sizeof(path.text))
		path.text[0] = 0;
	va_end(arguments);
	return path;
}

static struct path_status describe(const struct stat *status)
{
	return (struct path_status){
		.kind = S_ISREG(status->st_mode)   ? PATH_FILE
			: S_ISDIR(status->st_mode) ? PATH_FOLDER
			: S_ISLNK(status->st_mode) ? PATH_LINK
						   : PATH_SPECIAL,
		.executable = status->st_mode & S_IXUSR,
		.size = (uint64_t)status->st_size,
		.device = status->st_dev,
		.inode = status->st_ino,
		.modified = status->st_mtim,
		.changed = status->st_ctim,
	};
}

struct path_status path_status(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 ? describe(&status) : (struct path_status){0};
}

struct path_status file_status(const struct file *file)
{
	struct stat status;
	return fstat(file->fd, &status) == 0 ? describe(&status) : (struct path_status){0};
}

bool path_is_readable(const char *path)
{
	return access(path, R_OK) == 0;
}

// The kernel grants no read lease on such a file.
bool path_has_writer(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	bool written = fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
	close(fd);
	return written;
}

bool path_truncate(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
		      0666);
	return fd >= 0 && close(fd) == 0;
}

bool folder_create(struct path_buffer path)
{
	int above = 0; // why the first folder on the way could not be made
	for (char *slash = path.text; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		if (mkdir(path.text, 0777) != 0 && errno != EEXIST && !above)
			above = errno;
		*slash = '/';
	}
	if (mkdir(path.text, 0777) == 0 || errno == EEXIST)
		return access(path.text, W_OK) == 0;
	errno = above ? above : errno;
	return false;
}

bool folder_create_private(struct path_buffer wanted, struct path_buffer *created)
{
	bool made = ends_with_nocase(wanted.text, "XXXXXX") ? mkdtemp(wanted.text) != NULL
							    : mkdir(wanted.text, 0700) == 0;
	if (made && realpath(wanted.text, created->text))
		return true;
	if (made)
		rmdir(wanted.text);
	created->text[0] = 0;
	return false;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status, (void)type, (void)position;
	remove(path);
	return 0;
}

void folder_remove(const char *path)
{
	nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

static void close_folder(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

static int compare_entries(const void *left, const void *right)
{
	const struct folder_entry *a = left, *b = right;
	return strcmp(a->name, b->name);
}

struct clrtrace_error *folder_list(const char *path, size_t most, struct arena *arena,
				   folder_entry_list *entries)
{
	SCOPED(close_folder) DIR *folder = opendir(path);
	const char *slash = ends_with_nocase(path, "/") ? "" : "/";
	for (struct dirent *entry; folder && entries->count <= most && (entry = readdir(folder));) {
		if (same_text(entry->d_name, ".") || same_text(entry->d_name, ".."))
			continue;
		const char *inner = arena_printf(arena, "%s%s%s", path, slash, entry->d_name);
		TRY_ALLOC(inner);
		TRY(vec_push(entries, (struct folder_entry){inner, strrchr(inner, '/') + 1,
							    entry->d_type == DT_REG}));
	}
	vec_sort(entries, compare_entries);
	return interrupt_check();
}

static void close_tree(FTS **tree)
{
	if (*tree)
		fts_close(*tree);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

struct clrtrace_error *tree_walk(const char *root, tree_visitor *visit, void *context)
{
	// fts would take a broken link at the root for a link, and refuses an empty path.
	if (!path_exists(root))
		return visit(context,
			     &(struct tree_entry){root, path_base(root), .problem = errno});
	SCOPED(close_tree)
	FTS *tree = fts_open((char *[]){(char *)root, NULL},
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
	for (FTSENT *found; tree && (errno = 0, found = fts_read(tree));) {
		TRY(interrupt_check());
		if (found->fts_info == FTS_DP)
			continue;
		struct tree_entry entry = {
			.path = found->fts_path,
			.name = found->fts_name,
			.depth = (unsigned)found->fts_level,
			.kind = found->fts_info == FTS_NS ? PATH_ABSENT
							  : describe(found->fts_statp).kind,
			.problem = found->fts_errno,
		};
		TRY(visit(context, &entry));
		if (entry.skip)
			fts_set(tree, found, FTS_SKIP);
	}
	return errno ? error_errno(CLRTRACE_ERROR_INPUT, "%s", root) : NULL;
}
