// A forked child process, and the link to it: a socket pair, which closes on exec.
#pragma once

#include "os/file.h"

enum {
	WAIT_FOREVER = -1, // as a timeout
	LINKS_MAX = 512,   // that can be waited on at once
};

enum child_kind {
	// Does a part of our own work, and is killed when its parent dies.
	CHILD_WORKER,
	// Runs a library whose crashes, printing and deadlocks must not reach the parent. This
	// contains accidents. It is no security boundary: the child keeps the user's rights. A
	// write to the link fails once the parent is gone.
	CHILD_SANDBOX,
	// Becomes the user's program, on the user's terminal. It is killed when its parent dies.
	CHILD_PROGRAM,
	// Becomes a tool of ours, out of reach of Ctrl-C. It is terminated when its parent dies.
	CHILD_TOOL,
	// Outlives its parent and the terminal. Signals that the parent holds stay held.
	CHILD_WATCHDOG,
};

struct child_options {
	enum child_kind kind;
	uint64_t cpu_seconds;  // 0 is no limit
	uint64_t memory_bytes; // of address space, beyond what the parent has; 0 is no limit
};

// All zero has no process.
struct child {
	int pid, link;
};

struct child_exit {
	int status;	 // -1 after a signal
	int signal;	 // that it died of, or 0
	bool terminated; // that is the one which child_terminate() sends
};

// Runs in the child, and returns its exit status.
typedef int child_main(void *context, int link);

MUST_USE struct clrtrace_error *child_start(struct child *child, struct child_options options,
					    child_main *run, void *context);

// Kills the child, if it still runs.
void child_deinit(struct child *child);

bool child_is_running(const struct child *child);

// Asks it to end.
void child_terminate(const struct child *child);

// Waits for its end, kills it if the time runs out, and leaves `*child` empty.
struct child_exit child_wait(struct child *child, int timeout_ms);

// In the child: sends all that it prints nowhere, or to `log`. With a log, its input is empty.
void child_redirect(const struct file *log);

// In the child: becomes the program, which is looked for on PATH. Returns the errno of a failure.
int child_exec(const char *const *command);

// A copy of the link that stays open across child_redirect() and child_exec().
int link_inherit(int link);

// For a few bytes. They are lost if the other side is gone.
void link_send(int link, const void *bytes, size_t size);

// Returns how many bytes came: 0 once the other side has closed, and -1 if the time ran out or a
// signal arrived first.
ptrdiff_t link_receive(int link, void *to, size_t size, int timeout_ms);

// Whether link_receive() would return at once.
bool link_is_readable(int link);

// Waits until one of the links can be read, the time runs out, or a signal arrives.
MUST_USE struct clrtrace_error *link_await_any(const int *links, size_t count, int timeout_ms);
