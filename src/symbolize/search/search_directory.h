// A search directory is one place where the finder looks, indexed by file name: a folder, a tree of
// folders, or a single file. The members of bundles and packages in it are listed on demand.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "os/path.h"
#include "parsers/pe/bundle.h"

enum {
	DIRECTORY_ITEMS_MAX = 1 << 20,
	// Telling whether an executable is a bundle means reading it.
	DIRECTORY_EXECUTABLES_MAX = 64,
};

enum directory_holder {
	HELD_BY_FOLDER,
	HELD_BY_BUNDLE,
	HELD_BY_PACKAGE
};

struct directory_item {
	const char *name; // without its folder
	const char *path; // of the file on disk: the item itself, or what holds it
	enum directory_holder holder;
	union {
		const struct bundle_member *bundle_member;
		const char *package_member;
	};
	const char *root; // as in struct search_directory
};

typedef VEC(struct directory_item) directory_item_list;

struct search_directory {
	const char *root; // a container's, in which all paths are resolved; or NULL
	directory_item_list files, members; // each by name, ignoring case
	bool members_listed;
	bool is_file;
	bool overfull;		       // a limit left some of it out
	struct clrtrace_error *damage; // the first bundle or package that could not be listed
	struct arena arena;
};

// What cannot be read is left out, so a path that does not exist gives an empty directory.
// `root` is borrowed.
MUST_USE struct clrtrace_error *directory_create(const char *root, const char *path, bool deep,
						 struct search_directory **directory);
void directory_destroy(struct search_directory *directory);
DEFINE_AUTO(directory_destroy, struct search_directory)

// Fills `members`, unless that was done.
MUST_USE struct clrtrace_error *directory_list_members(struct search_directory *directory);

// The index of the first item whose name is not before `name`.
size_t directory_seek(const directory_item_list *items, const char *name);

// Of the file on disk.
struct path_status directory_item_status(const struct directory_item *item);

MUST_USE struct clrtrace_error *directory_open(const struct directory_item *item,
					       struct file **file);
