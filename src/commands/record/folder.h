// The work folder, beside the archive-to-be. It is a readable recording at every moment, so even a
// power cut leaves something. Its path is absolute, as the program may change its own folder.
#pragma once

#include "commands/record/settings.h"
#include "os/child.h"
#include "os/out.h"
#include "os/path.h"

// Beside `output`, or in the temporary folder if that is NULL.
MUST_USE struct clrtrace_error *record_folder_create(const char *output,
						     struct path_buffer *folder);

// The same for an output that is named after the program and the time. It picks a name that no
// recording has, be it finished or under way.
MUST_USE struct clrtrace_error *record_folder_create_named(const char *program,
							   struct path_buffer *output,
							   struct path_buffer *folder);

// What parsers/record reads.
struct record_manifest {
	const char *const *command;
	bool perf_samples;
	bool no_rundown; // none was asked for
	text_list costly_options;
	const record_settings_list *settings; // or NULL
	const char *perf_failure;	      // or NULL
	const struct child_exit *end;	      // NULL while the program runs
};

// Replaces any earlier one.
MUST_USE struct clrtrace_error *record_write_manifest(const struct record_manifest *manifest,
						      const char *folder);

// All zero is empty.
struct record_files {
	VEC(const char *) paths;
	size_t traces; // how many of them a runtime wrote
	struct arena arena;
};

// The files that hold anything: the manifest first, then the others by name.
MUST_USE struct clrtrace_error *record_files_init(struct record_files *files, const char *folder);
void record_files_deinit(struct record_files *files);

// Gives processes that are still writing a few seconds to end, and counts those that do not.
MUST_USE struct clrtrace_error *record_folder_settle(const char *folder, size_t *unfinished);
