#include "os/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	SOCKET_LISTENS = 0x10000 // among the flags in /proc/net/unix
};

static void close_descriptor(const int *fd)
{
	int cause = errno;
	if (*fd >= 0)
		close(*fd);
	errno = cause;
}
#define SCOPED_FD __attribute__((cleanup(close_descriptor)))

static int fail_with(int cause)
{
	errno = cause;
	return -1;
}

static struct path_buffer path_of_descriptor(int fd)
{
	return path_printf("/proc/self/fd/%d", fd);
}

bool proc_read(const struct proc *proc, const char *name, struct text *text)
{
	SCOPED_FD int fd = openat(proc->folder, name, O_RDONLY | O_CLOEXEC);
	char bytes[4096];
	ssize_t count = -1;
	while (fd >= 0 && (count = read(fd, bytes, sizeof(bytes))) > 0)
		text_add_bytes(text, bytes, (size_t)count);
	if (text->failed)
		errno = ENOMEM;
	return !count && !text->failed;
}

// The last number on a line of "status".
static unsigned long last_number(const struct text *status, const char *key, unsigned long absent)
{
	const char *line = strstr(text_string(status), key);
	if (!line)
		return absent;
	const char *tab = memrchr(line, '\t', 1 + strcspn(line + 1, "\n"));
	return tab ? strtoul(tab, NULL, 10) : absent;
}

bool proc_is_running(const struct proc *proc)
{
	SCOPED(text_deinit) struct text status = {0};
	if (!proc_read(proc, "status", &status))
		return errno != ESRCH && errno != ENOENT;
	return !strstr(text_string(&status), "\nState:\tZ");
}

bool proc_open(struct proc *proc, int pid)
{
	*proc = (struct proc){.pid = pid, .root = -1, .mounts = -1};
	proc->folder = open(path_printf("/proc/%d", pid).text, O_PATH | O_CLOEXEC);
	SCOPED(text_deinit) struct text status = {0};
	if (proc->folder >= 0 && proc_read(proc, "status", &status)) {
		proc->leader = (int)last_number(&status, "\nTgid:", (unsigned)pid);
		proc->inner_pid = (int)last_number(&status, "\nNStgid:", (unsigned)pid);
		proc->user = (unsigned)last_number(&status, "\nUid:", 0);
		proc->mounts = openat(proc->folder, "ns/mnt", O_RDONLY | O_CLOEXEC);
		proc->root = openat(proc->folder, "root", O_PATH | O_CLOEXEC);
	}
	if (proc->root >= 0)
		return true;
	int cause = errno;
	errno = cause == ENOENT || (proc->folder >= 0 && !proc_is_running(proc)) ? ESRCH : cause;
	return false;
}

void proc_deinit(struct proc *proc)
{
	if (!proc->pid)
		return;
	close_descriptor(&proc->folder);
	close_descriptor(&proc->root);
	close_descriptor(&proc->mounts);
	*proc = (struct proc){0};
}

bool proc_has_our_user(const struct proc *proc)
{
	return proc->user == geteuid();
}

static bool is_same(int fd, const char *path)
{
	return same_file(path_status(path_of_descriptor(fd).text), path_status(path));
}

static bool has_our_root(const struct proc *proc)
{
	return is_same(proc->root, "/") &&
	       (proc->mounts < 0 || is_same(proc->mounts, "/proc/self/ns/mnt"));
}

struct path_buffer proc_root(const struct proc *proc)
{
	return has_our_root(proc) ? (struct path_buffer){0} : path_of_descriptor(proc->root);
}

bool proc_list_descriptors(const struct proc *proc, struct text *targets)
{
	DIR *list = opendir(path_printf("/proc/self/fd/%d/fd", proc->folder).text);
	if (!list)
		return false;
	for (const struct dirent *entry; (entry = readdir(list));) {
		char target[PATH_MAX];
		ssize_t size = readlinkat(dirfd(list), entry->d_name, target, sizeof(target) - 1);
		if (size > 0) {
			target[size] = 0;
			text_add_bytes(targets, target, (size_t)size + 1);
		}
	}
	closedir(list);
	errno = ENOMEM;
	return !targets->failed;
}

// The kernel's table is the truth. A folder can also hold the sockets of dead processes that had
// the pid, and of other containers' processes that have it now.
bool proc_find_listener(const struct proc *proc, const char *prefix, struct path_buffer *path)
{
	SCOPED(text_deinit) struct text held = {0}, table = {0};
	if (!proc_list_descriptors(proc, &held) || !proc_read(proc, "net/unix", &table))
		return false;
	char *rest = NULL;
	for (char *line = table.bytes ? strtok_r(table.bytes, "\n", &rest) : NULL; line;
	     line = strtok_r(NULL, "\n", &rest)) {
		char flags[16], inode[24], target[40];
		int name_at = 0;
		if (sscanf(line, "%*s %*s %*s %15s %*s %*s %23s %n", flags, inode, &name_at) != 2 ||
		    !(strtoul(flags, NULL, 16) & SOCKET_LISTENS) ||
		    !starts_with(path_base(line + name_at), prefix))
			continue;
		int size = snprintf(target, sizeof(target), "socket:[%s]", inode);
		if (memmem(text_string(&held), held.size, target, (size_t)size + 1)) {
			*path = path_printf("%s", line + name_at);
			return true;
		}
	}
	errno = ENOENT;
	return false;
}

// Without openat2, which Linux has since 5.6, no link at all is followed.
static int open_without_links(int from, char *path)
{
	int fd = fcntl(from, F_DUPFD_CLOEXEC, 0);
	char *rest = NULL;
	for (char *name = strtok_r(path, "/", &rest); name && fd >= 0;
	     name = strtok_r(NULL, "/", &rest)) {
		SCOPED_FD int above = fd;
		fd = same_text(name, "..") ? fail_with(EXDEV)
					   : openat(above, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	}
	return fd;
}

static int open_in_root(int root, struct path_buffer path)
{
	struct open_how how = {.flags = O_PATH | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	int fd = (int)syscall(SYS_openat2, root, path.text, &how, sizeof(how));
	// EAGAIN: something was renamed meanwhile. EPERM: a filter that is older than the call.
	return fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN)
		       ? open_without_links(root, path.text)
		       : fd;
}

struct rooted_path rooted_path_resolve(const char *root, const char *path)
{
	struct path_buffer inside = path_printf("%s", path);
	if (!root)
		return (struct rooted_path){-1, inside};
	SCOPED_FD int from = open(root, O_PATH | O_CLOEXEC);
	int fd = from < 0 || !*inside.text ? -1 : open_in_root(from, inside);
	return fd < 0 ? (struct rooted_path){.fd = -1}
		      : (struct rooted_path){fd, path_of_descriptor(fd)};
}

void rooted_path_deinit(struct rooted_path *rooted)
{
	close_descriptor(&rooted->fd);
}

// The folder that holds `path`, as the process would find it.
static int open_parent(const struct proc *proc, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	*name = slash ? slash + 1 : path;
	struct path_buffer start = {0};
	if (*path != '/' && readlinkat(proc->folder, "cwd", start.text, sizeof(start.text) - 1) < 0)
		return -1;
	return open_in_root(proc->root,
			    path_printf("%s/%.*s", start.text, (int)(*name - path), path));
}

// Holds an entry without opening it, so that it cannot be swapped between the check and the use.
static int pin(const struct proc *proc, int parent, const char *name, mode_t type)
{
	int fd = parent < 0 ? -1 : openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || (fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type &&
		       status.st_uid == proc->user && status.st_nlink == 1))
		return fd;
	close(fd);
	return fail_with(EPERM);
}

static int pin_path(const struct proc *proc, const char *path, mode_t type)
{
	const char *name;
	SCOPED_FD int parent = open_parent(proc, path, &name);
	return pin(proc, parent, name, type);
}

int proc_connect(const struct proc *proc, const char *path, int timeout_ms)
{
	SCOPED_FD int pinned = pin_path(proc, path, S_IFSOCK);
	int link = pinned < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (link < 0)
		return -1;
	// This name always fits in sun_path.
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", pinned);
	struct timeval timeout = {timeout_ms / 1000, (suseconds_t)(timeout_ms % 1000) * 1000};
	struct ucred peer = {0};
	if (setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
	    connect(link, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) == 0) {
		if (peer.pid == proc->pid)
			return link;
		errno = EPERM;
	}
	close_descriptor(&link);
	return fail_with(errno == EAGAIN ? ETIMEDOUT : errno);
}

void proc_disconnect(int *link)
{
	if (*link >= 0)
		shutdown(*link, SHUT_RDWR);
	close_descriptor(link);
	*link = -1;
}

bool proc_has_path(const struct proc *proc, const char *path)
{
	const char *name;
	SCOPED_FD int parent = open_parent(proc, path, &name);
	return parent >= 0 && fstatat(parent, name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0;
}

struct clrtrace_error *proc_open_file(const struct proc *proc, const char *path, struct file **file)
{
	SCOPED_FD int pinned = pin_path(proc, path, S_IFREG);
	if (pinned >= 0)
		return file_open(path_of_descriptor(pinned).text, file);
	return errno == EPERM ? error_new(CLRTRACE_ERROR_INPUT,
					  "%s is a link, or no file of the process's user", path)
			      : error_errno(CLRTRACE_ERROR_INPUT, "%s", path);
}

bool proc_remove_file(const struct proc *proc, const char *path)
{
	const char *name;
	SCOPED_FD int parent = open_parent(proc, path, &name);
	SCOPED_FD int pinned = pin(proc, parent, name, S_IFREG);
	return pinned >= 0 && unlinkat(parent, name, 0) == 0 &&
	       truncate(path_of_descriptor(pinned).text, 0) == 0;
}
