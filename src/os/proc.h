// A running process that is not our child, seen through /proc. It may live in a container, and it
// controls its own files: every path is resolved inside its root, and a last link is never
// followed. A function that returns false or -1 leaves the cause in errno.
#pragma once

#include "base/text.h"
#include "os/path.h"

// All zero is closed. It stays tied to one process, even if another gets the pid.
struct proc {
	int pid;
	int leader;    // differs from `pid` if that is a thread's id
	int inner_pid; // in its own PID namespace
	unsigned user; // who owns the files that it creates
	int folder, root,
		mounts; // descriptors; the last keeps its files in reach once it has ended
};

// ESRCH if it does not run. After EACCES, `user` is known.
bool proc_open(struct proc *proc, int pid);
void proc_deinit(struct proc *proc);

bool proc_is_running(const struct proc *proc);
bool proc_has_our_user(const struct proc *proc);

// A path to its root for this process and its forks, or "" if that is our own root.
struct path_buffer proc_root(const struct proc *proc);

// What a process with that root finds at a path: neither a link nor ".." leads out of the root.
struct rooted_path {
	int fd;
	struct path_buffer path; // reaches it until rooted_path_deinit(); "" if nothing is there
};

// Without a `root`, the path stays as it is.
struct rooted_path rooted_path_resolve(const char *root, const char *path);
void rooted_path_deinit(struct rooted_path *rooted);

// Adds a file of /proc/PID, such as "environ".
bool proc_read(const struct proc *proc, const char *name, struct text *text);

// Adds what each of its descriptors refers to, and a zero: a path, or "socket:[INODE]".
bool proc_list_descriptors(const struct proc *proc, struct text *targets);

// The path of a Unix socket on which it listens and whose name starts with `prefix`; else ENOENT.
bool proc_find_listener(const struct proc *proc, const char *prefix, struct path_buffer *path);

// Connects to its socket, however long the path, and gives a link for the functions of child.h.
// EPERM if what lies there is not this process's socket.
int proc_connect(const struct proc *proc, const char *path, int timeout_ms);

// Ends the connection, also for forks that have inherited it, and sets `*link` to -1.
void proc_disconnect(int *link);

// Whether anything has that name, be it a dangling link.
bool proc_has_path(const struct proc *proc, const char *path);

// Opens a regular file of its user that has no second name. Anything else is an error.
MUST_USE struct clrtrace_error *proc_open_file(const struct proc *proc, const char *path,
					       struct file **file);

// Removes such a file, and frees its space although the process may keep it open.
bool proc_remove_file(const struct proc *proc, const char *path);
