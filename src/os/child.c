#include "os/child.h"

#include "os/signals.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void lower_limit(unsigned resource, uint64_t value)
{
	struct rlimit limit;
	if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur) {
		limit.rlim_cur = value;
		setrlimit(resource, &limit);
	}
}

// Counting from the present size keeps the limit usable under sanitizers, which reserve terabytes.
static void limit_memory(uint64_t more_bytes)
{
	char pages[32] = "";
	int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && read(fd, pages, sizeof(pages) - 1) > 0)
		more_bytes = add_saturating(more_bytes, (uint64_t)strtoull(pages, NULL, 10) *
								(uint64_t)getpagesize());
	if (fd >= 0)
		close(fd);
	lower_limit(RLIMIT_AS, more_bytes);
}

// The child has one thread, so nobody would ever release a lock that it waits for: one that another
// thread held at the fork, or one that GLib holds itself while it reports a failed allocation.
// Where the kernel has no such filters, the parent's timeout ends the wait.
static void die_rather_than_wait_for_a_lock(void)
{
	const uint32_t low_half = BYTE_ORDER == BIG_ENDIAN ? sizeof(uint32_t) : 0;
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args[1]) + low_half),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, (uint32_t)FUTEX_CMD_MASK),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_WAIT, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_WAIT_BITSET, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
	};
	// Without the flag, older kernels slow a filtered process down against speculation.
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			&(struct sock_fprog){COUNT_OF(steps), steps});
}

static void signal_when_orphaned(int number, pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, number);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
}

static void set_up(struct child_options options, pid_t parent)
{
	switch (options.kind) {
	case CHILD_WORKER:
		signal_when_orphaned(SIGKILL, parent);
		signals_reset();
		signal(SIGXFSZ, SIG_IGN); // it becomes an error of the write that met it
		break;
	case CHILD_SANDBOX:
		// A signal for the parent's group would leave it no time to remove its files.
		setpgid(0, 0);
		signals_reset();
		signal(SIGPIPE, SIG_IGN);
		prctl(PR_SET_DUMPABLE, 0); // no core file, and no crash reporter
		die_rather_than_wait_for_a_lock();
		child_redirect(NULL);
		break;
	case CHILD_PROGRAM:
		// SIGKILL is the one signal that the parent cannot pass on itself.
		signal_when_orphaned(SIGKILL, parent);
		signals_reset();
		break;
	case CHILD_TOOL:
		signal_when_orphaned(SIGTERM, parent);
		setpgid(0, 0);
		signals_reset();
		break;
	case CHILD_WATCHDOG:
		setsid();
		break;
	}
	if (options.cpu_seconds)
		lower_limit(RLIMIT_CPU, options.cpu_seconds);
	if (options.memory_bytes)
		limit_memory(options.memory_bytes);
}

static struct clrtrace_error *cannot_start(void)
{
	return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot start a process");
}

struct clrtrace_error *child_start(struct child *child, struct child_options options,
				   child_main *run, void *context)
{
	// If it is ignored, exit statuses are thrown away. A sandbox needs none, and its parent may
	// be a program that uses the library, whose signals are its own.
	if (options.kind != CHILD_SANDBOX)
		signal(SIGCHLD, SIG_DFL);
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return cannot_start();
	pid_t parent = getpid(), forked = fork();
	if (!forked) {
		close(ends[0]);
		set_up(options, parent);
		_exit(run(context, ends[1]));
	}
	struct clrtrace_error *error = forked < 0 ? cannot_start() : NULL;
	close(ends[1]);
	if (error)
		close(ends[0]);
	else
		*child = (struct child){forked, ends[0]};
	return error;
}

void child_deinit(struct child *child)
{
	if (child->pid)
		child_wait(child, 0);
}

// If a handler of the caller's has reaped the child, its id may be another process's by now.
bool child_is_running(const struct child *child)
{
	siginfo_t state = {0};
	return waitid(P_PID, (id_t)child->pid, &state, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       !state.si_pid;
}

void child_terminate(const struct child *child)
{
	kill(child->pid, SIGTERM);
}

struct child_exit child_wait(struct child *child, int timeout_ms)
{
	int64_t deadline = monotonic_ms() + timeout_ms;
	for (; timeout_ms != WAIT_FOREVER && child_is_running(child); sleep_ms(1)) {
		if (monotonic_ms() >= deadline) {
			kill(child->pid, SIGKILL);
			break;
		}
	}
	int status = 0;
	while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	close(child->link);
	*child = (struct child){0};
	return WIFSIGNALED(status)
		       ? (struct child_exit){-1, WTERMSIG(status), WTERMSIG(status) == SIGTERM}
		       : (struct child_exit){.status = WEXITSTATUS(status)};
}

void child_redirect(const struct file *log)
{
	int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	dup2(log ? log->fd : nowhere, STDOUT_FILENO);
	dup2(log ? log->fd : nowhere, STDERR_FILENO);
	if (log)
		dup2(nowhere, STDIN_FILENO);
}

int child_exec(const char *const *command)
{
	execvp(command[0], (char *const *)command);
	return errno;
}

int link_inherit(int link)
{
	return fcntl(link, F_DUPFD, STDERR_FILENO + 1);
}

void link_send(int link, const void *bytes, size_t size)
{
	send(link, bytes, size, MSG_NOSIGNAL);
}

ptrdiff_t link_receive(int link, void *to, size_t size, int timeout_ms)
{
	if (poll(&(struct pollfd){.fd = link, .events = POLLIN}, 1, timeout_ms) <= 0)
		return -1;
	ssize_t count = recv(link, to, size, 0);
	return count < 0 && errno != EINTR ? 0 : count;
}

bool link_is_readable(int link)
{
	return poll(&(struct pollfd){.fd = link, .events = POLLIN}, 1, 0) > 0;
}

struct clrtrace_error *link_await_any(const int *links, size_t count, int timeout_ms)
{
	struct pollfd readable[LINKS_MAX];
	for (size_t i = 0; i < count; i++)
		readable[i] = (struct pollfd){.fd = links[i], .events = POLLIN};
	return poll(readable, count, timeout_ms) < 0 && errno != EINTR
		       ? error_errno(CLRTRACE_ERROR_OUTPUT, "cannot wait for child processes")
		       : NULL;
}
