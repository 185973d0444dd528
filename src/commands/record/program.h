// The recorded program. It is forked first and held back, so that perf can attach before its first
// instruction, and so that its environment can depend on whether perf did.
#pragma once

#include "commands/record/record.h"
#include "os/child.h"

#include <signal.h>

// All zero has no process.
struct program {
	struct child process; // one byte on its link lets it go; an errno comes back if exec fails
};

// The signals that the recorder must hold blocked, from before the release until the archive is
// there.
sigset_t program_signals(void);

MUST_USE struct clrtrace_error *
program_fork(struct program *program, const struct record_options *options, const char *folder);

// Kills the program, unless it was waited for.
void program_deinit(struct program *program);

// Returns 0 once the program runs, or the errno of the failure to start it.
int program_release(const struct program *program, bool eventpipe_samples);

// Passes signals on until the program ends, and returns its wait status.
int program_wait(struct program *program);
