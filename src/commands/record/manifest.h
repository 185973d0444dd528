// Writes the manifest that parsers/record reads.
#pragma once

#include "commands/record/folder.h"

struct record_manifest {
	const char *const *command;
	bool perf_samples;
	const char *perf_failure; // or NULL
	const int *wait_status;	  // NULL while the program runs
};

// Replaces any earlier one.
MUST_USE struct clrtrace_error *record_write_manifest(const struct record_manifest *manifest,
						      const struct record_folder *folder);
