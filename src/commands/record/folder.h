// The work folder, beside the archive-to-be. It is a readable recording at every moment, so even a
// power cut leaves something.
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"

#include <limits.h>

struct record_folder {
	char path[PATH_MAX]; // absolute, as the program may change its folder; "" if there is none
};

// Beside `output`, or in the temporary folder if that is NULL.
MUST_USE struct clrtrace_error *record_folder_create(struct record_folder *folder,
						     const char *output);

// The same for an output that is named after the program and the time. It picks a name that no
// recording has, be it finished or under way.
MUST_USE struct clrtrace_error *
record_folder_create_named(struct record_folder *folder, const char *program, struct text *output);

// Removes it with all that it holds. Needs no memory.
void record_folder_remove(struct record_folder *folder);

// All zero is empty.
struct record_files {
	VEC(const char *) paths;
	struct arena arena;
};

// The files that hold anything: the manifest first, then the others by name.
MUST_USE struct clrtrace_error *record_files_init(struct record_files *files,
						  const struct record_folder *folder);
void record_files_deinit(struct record_files *files);

// Gives processes that are still writing a few seconds to end, and counts those that do not.
MUST_USE struct clrtrace_error *record_folder_settle(const struct record_folder *folder,
						     size_t *unfinished);
