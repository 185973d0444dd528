// Looks at the command's processes while they run, for what cannot be learnt afterwards:
//  - Each one's settings. A script or BenchmarkDotNet may give it others than the command had.
//  - The images that it runs code from. Without a rundown only they name precompiled code, so they
//    are held open in case they are deleted before the recording ends, as BenchmarkDotNet's are.
//  - Whether it has become another user, who cannot write in the work folder.
#pragma once

#include "commands/record/settings.h"
#include "os/file.h"

// Below the work folder. It is needless once the symbols are stored.
#define WATCH_COPIES_FOLDER "deleted"

enum {
	WATCH_INTERVAL_MS = 20 // less than a runtime takes to start
};

struct watched_process {
	int pid;
	bool ours; // false once it has ended, or if its pid is one of another namespace
	int64_t found_ms, next_look_ms;
};

// Set the first four, and zero the rest.
struct record_watch {
	const char *folder;
	int program;
	bool holds_images, holds_pdbs;

	record_settings_list settings;
	int other_user_pid; // the last process that was seen to be another user's, or 0
	unsigned other_user;

	VEC(struct watched_process) processes;
	VEC(struct file *) images;
	struct watched_process tree; // times the search for other users
	struct arena arena;
};

MUST_USE struct clrtrace_error *record_watch_look(struct record_watch *watch);

// Copies the held images that are no longer at their paths into the work folder, and tells the user
// of a process that could not be traced.
MUST_USE struct clrtrace_error *record_watch_conclude(const struct record_watch *watch,
						      const struct invocation *invocation);

void record_watch_deinit(struct record_watch *watch);
