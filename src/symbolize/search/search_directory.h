// A shelf is one place where the finder looks, listed by file name: a folder, a tree of folders,
// or a single file. Bundles and packages on it are listed in turn, but only when asked for.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "os/file.h"
#include "parsers/pe/bundle.h"

enum {
	SHELF_ITEMS_MAX = 1 << 20,
	// Telling whether an executable is a bundle means reading it.
	SHELF_EXECUTABLES_MAX = 64,
};

enum shelf_holder {
	HELD_BY_FOLDER,
	HELD_BY_BUNDLE,
	HELD_BY_PACKAGE
};

struct shelf_item {
	const char *name; // without its folder
	const char *path; // of the file on disk: the item itself, or what holds it
	enum shelf_holder holder;
	union {
		const struct bundle_member *bundle_member;
		const char *package_member;
	};
};

typedef VEC(struct shelf_item) shelf_item_list;

struct shelf {
	shelf_item_list files, members; // each by name, ignoring case
	bool members_listed;
	bool is_file;
	bool overfull;		       // a limit left some of it out
	struct clrtrace_error *damage; // the first bundle or package that could not be listed
	struct arena arena;
};

// What cannot be read is left out, so a path that does not exist gives an empty shelf.
MUST_USE struct clrtrace_error *shelf_create(const char *path, bool deep, struct shelf **shelf);
void shelf_destroy(struct shelf *shelf);
DEFINE_AUTO(shelf_destroy, struct shelf)

// Fills `members`, unless that was done.
MUST_USE struct clrtrace_error *shelf_list_members(struct shelf *shelf);

// The index of the first item whose name is not before `name`.
size_t shelf_seek(const shelf_item_list *items, const char *name);

MUST_USE struct clrtrace_error *shelf_open(const struct shelf_item *item, struct file **file);

// The names of a folder's entries, sorted; none if it cannot be read. They live in `arena`.
struct folder_entry {
	const char *name;
	bool is_file; // known without a stat()
};

typedef VEC(struct folder_entry) folder_entry_list;

MUST_USE struct clrtrace_error *folder_list(const char *path, struct arena *arena,
					    folder_entry_list *entries);
