// Paths and folders: what is there, and listing, making and removing it. A function that returns
// false leaves the cause in errno.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "os/file.h"

#include <limits.h>
#include <time.h>

struct path_buffer {
	char text[PATH_MAX];
};

// One that is too long comes out empty: that names no file, where a cut one might name another.
PRINTF_LIKE(1, 2) struct path_buffer path_printf(const char *format, ...);

enum path_kind {
	PATH_ABSENT, // or out of reach
	PATH_FILE,
	PATH_FOLDER,
	PATH_LINK,
	PATH_SPECIAL, // a pipe, a socket or a device
};

struct path_status {
	enum path_kind kind;
	bool executable;
	uint64_t size, device, inode;
	struct timespec modified, changed; // the content; the content or the metadata
};

// Follows links. If there is nothing to look at it is all zero, and errno says why.
struct path_status path_status(const char *path);
struct path_status file_status(const struct file *file);

static inline bool path_exists(const char *path)
{
	return path_status(path).kind != PATH_ABSENT;
}

// Whether both exist and are one file or folder.
static inline bool same_file(struct path_status a, struct path_status b)
{
	return a.kind && b.kind && a.device == b.device && a.inode == b.inode;
}

bool path_is_readable(const char *path);

// Whether any process has the file open for writing.
bool path_has_writer(const char *path);

// Empties the file, or creates it. Unlike an atomic write, emptying works on a full disk.
bool path_truncate(const char *path);

// Makes the folder and those above it, where missing. False unless it can then be written in.
bool folder_create(struct path_buffer path);

// Makes a new folder for this user alone, and gives its absolute path, or "". A last "XXXXXX" is
// replaced so that the name is unique.
bool folder_create_private(struct path_buffer wanted, struct path_buffer *created);

// Removes it with all that it holds, as far as it can. Links are not followed.
void folder_remove(const char *path);

struct folder_entry {
	const char *path, *name;
	bool is_file; // if false, it takes path_status() to tell
};

typedef VEC(struct folder_entry) folder_entry_list;

// Lists by name, and stops once it has more than `most`. A folder that cannot be read has no
// entries. The strings live in `arena`.
MUST_USE struct clrtrace_error *folder_list(const char *path, size_t most, struct arena *arena,
					    folder_entry_list *entries);

struct tree_entry {
	const char *path, *name; // they die with the visit
	unsigned depth;		 // 0 for the root
	enum path_kind kind;
	int problem; // the errno if it is absent, or is a folder that cannot be listed; else 0
	bool skip;   // a visitor sets it to pass over a folder's content
};

// Sees a folder before its content, and once more if that cannot be listed.
typedef struct clrtrace_error *tree_visitor(void *context, struct tree_entry *entry);

// Walks a file, or a folder and all below it, in the order of names. Links are followed only at the
// root.
MUST_USE struct clrtrace_error *tree_walk(const char *root, tree_visitor *visit, void *context);
