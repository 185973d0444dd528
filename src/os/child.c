#include "os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct clrtrace_error *cannot_start(void)
{
	return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot start a process");
}

struct clrtrace_error *child_start(struct child *child, int orphan_signal)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return cannot_start();
	pid_t parent = getpid(), forked = fork();
	if (forked < 0) {
		struct clrtrace_error *error = cannot_start();
		close(ends[0]);
		close(ends[1]);
		return error;
	}
	bool in_child = forked == 0;
	close(ends[!in_child]);
	*child = (struct child){forked, ends[in_child]};
	if (in_child && orphan_signal) {
		prctl(PR_SET_PDEATHSIG, orphan_signal);
		if (getppid() != parent)
			_exit(EXIT_FAILURE);
	}
	return NULL;
}

void child_deinit(struct child *child)
{
	if (!child->pid)
		return;
	if (child_is_running(child))
		kill(child->pid, SIGKILL);
	child_wait(child);
}

// If a handler of the caller's has reaped the child, its id may be another process's by now.
bool child_is_running(const struct child *child)
{
	siginfo_t state = {0};
	return waitid(P_PID, (id_t)child->pid, &state, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       !state.si_pid;
}

int child_wait(struct child *child)
{
	int status = 0;
	while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	close(child->link);
	*child = (struct child){0};
	return status;
}

void child_reset_signals(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			signal(number, SIG_DFL);
	}
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void lower_limit(unsigned resource, uint64_t value)
{
	struct rlimit limit;
	if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur) {
		limit.rlim_cur = value;
		setrlimit(resource, &limit);
	}
}

void child_limit_cpu(uint64_t seconds)
{
	lower_limit(RLIMIT_CPU, seconds);
}

// Counting from the present size keeps the limit usable under sanitizers, which reserve terabytes.
void child_limit_memory(uint64_t more_bytes)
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

void child_forbid_core(void)
{
	prctl(PR_SET_DUMPABLE, 0);
}

int64_t monotonic_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
