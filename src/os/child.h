// A forked child process, and what one needs to set itself up.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// All zero has no process.
struct child {
	pid_t pid; // 0 in the child itself
	int link;  // this side's end of a socket between the two, which closes on exec
};

// Forks, and returns in both processes. Unless `orphan_signal` is 0, the child gets that signal
// when its parent dies.
MUST_USE struct clrtrace_error *child_start(struct child *child, int orphan_signal);

// Kills the child, if it still runs.
void child_deinit(struct child *child);

bool child_is_running(const struct child *child);

// Waits for the child's end, and leaves `*child` empty. Returns its wait status.
int child_wait(struct child *child);

// In the child: drops the parent's signal handlers and unblocks all signals. Ignored ones stay so.
void child_reset_signals(void);

// In the child: limits its CPU time, and how far its address space may grow from what it is now.
void child_limit_cpu(uint64_t seconds);
void child_limit_memory(uint64_t more_bytes);

// Makes a death by signal leave no core file and call no crash reporter.
void child_forbid_core(void);

// CLOCK_MONOTONIC, for deadlines.
int64_t monotonic_ms(void);
