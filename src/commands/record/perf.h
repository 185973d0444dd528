// `perf record`, attached to one process and to whatever that starts.
#pragma once

#include "commands/record/record.h"
#include "os/path.h"

// All zero has no process.
struct perf_recorder {
	// Set these before the start.
	const struct record_options *options;
	int target;
	struct path_buffer data;

	bool user_stacks_only;
	const char *build_ids; // the option that says when perf reads them
	struct child process;  // its link carries perf's commands and answers
	struct file *log;      // what perf prints
	char failure[200];     // why it did not start or did not end well, or ""
};

// Returns once perf is sampling. If it cannot, that is no error: there is no process, and
// `failure` says why.
MUST_USE struct clrtrace_error *perf_recorder_start(struct perf_recorder *perf);

// Has perf finish its file. False if it ended badly.
bool perf_recorder_stop(struct perf_recorder *perf);

// Waits for perf to end. Unlike the others, this also works in a process that is not its parent.
void perf_recorder_await(const struct perf_recorder *perf);

void perf_recorder_deinit(struct perf_recorder *perf);
