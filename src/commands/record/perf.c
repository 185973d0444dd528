#include "commands/record/perf.h"

#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	START_TIMEOUT_MS = 30 * 1000,
	STOP_TIMEOUT_MS = 10 * 60 * 1000, // at its end perf reads all its samples for build ids
	EXIT_TIMEOUT_MS = 30 * 1000,
	NOT_FOUND_STATUS = 127,
};

struct attempt {
	const struct record_options *options;
	pid_t target;
	const char *data_path;
	bool user_stacks_only;
};

static _Noreturn void become_perf(const struct perf_recorder *perf, const struct attempt *attempt)
{
	// Out of reach of Ctrl-C, it samples the program's shutdown too.
	setpgid(0, 0);
	child_reset_signals();
	int control = fcntl(perf->process.link, F_DUPFD, STDERR_FILENO + 1);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(perf->log, STDOUT_FILENO);
	dup2(perf->log, STDERR_FILENO);

	char frequency[16], pid[16], channel[32];
	snprintf(frequency, sizeof(frequency), "%u", attempt->options->frequency_hz);
	snprintf(pid, sizeof(pid), "%d", (int)attempt->target);
	snprintf(channel, sizeof(channel), "fd:%d,%d", control, control);
	// The runtime's events are on the monotonic clock. BPF events would be the whole machine's.
	execlp("perf", "perf", "record", "--pid", pid, "--event", attempt->options->perf_event,
	       "--freq", frequency, "--call-graph", "fp", "--clockid", "monotonic",
	       "--no-bpf-event", "--no-buildid-cache", "--control", channel, "--output",
	       attempt->data_path, attempt->user_stacks_only ? "--user-callchains" : NULL,
	       (char *)NULL);
	const char *reason = errno == ENOENT ? "it is not on PATH" : strerror(errno);
	write_all(STDERR_FILENO, reason, strlen(reason));
	_exit(NOT_FOUND_STATUS);
}

// The first line of perf's output that says something.
static void explain_failure(struct perf_recorder *perf, const char *otherwise)
{
	char log[4096] = "", *rest = NULL;
	const char *line =
		pread(perf->log, log, sizeof(log) - 1, 0) > 0 ? strtok_r(log, "\n", &rest) : NULL;
	while (line &&
	       (same_text(line, "Error:") || starts_with(line, "Events enabled") || line[0] == '['))
		line = strtok_r(NULL, "\n", &rest);
	line = line ? line + strspn(line, " \t") : otherwise;
	size_t size = strlen(line);
	snprintf(perf->failure, sizeof(perf->failure), "%.*s",
		 (int)(size - (size && line[size - 1] == '.')), line);
}

// Whether perf sent something in time. False also once it has ended.
static bool hear(const struct perf_recorder *perf, int timeout_ms)
{
	char answer[16];
	struct pollfd readable = {.fd = perf->process.link, .events = POLLIN};
	return poll(&readable, 1, timeout_ms) > 0 &&
	       recv(perf->process.link, answer, sizeof(answer), 0) > 0;
}

static struct clrtrace_error *try_start(struct perf_recorder *perf, const struct attempt *attempt)
{
	perf_recorder_deinit(perf);
	int log = memfd_create("perf's messages", MFD_CLOEXEC);
	if (log < 0)
		return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot start perf");
	perf->log = log;
	TRY(child_start(&perf->process, SIGTERM));
	if (!perf->process.pid)
		become_perf(perf, attempt);

	// perf answers commands only from its main loop, when all its events are open.
	static const char enable[] = "enable\n";
	send(perf->process.link, enable, strlen(enable), MSG_NOSIGNAL);
	if (!hear(perf, START_TIMEOUT_MS)) {
		child_deinit(&perf->process);
		explain_failure(perf, "it did not start sampling");
		unlink(attempt->data_path);
	}
	return interrupt_check();
}

struct clrtrace_error *perf_recorder_start(struct perf_recorder *perf,
					   const struct record_options *options, pid_t target,
					   const char *data_path)
{
	struct attempt attempt = {options, target, data_path, false};
	TRY(try_start(perf, &attempt));
	if (perf->process.pid)
		return NULL;
	// Without privileges perf leaves out the kernel's samples by itself, but still asks for the
	// kernel's frames, which recent kernels refuse.
	attempt.user_stacks_only = true;
	return try_start(perf, &attempt);
}

void perf_recorder_await(const struct perf_recorder *perf)
{
	while (perf->process.pid && hear(perf, STOP_TIMEOUT_MS))
		continue;
}

bool perf_recorder_stop(struct perf_recorder *perf)
{
	if (!perf->process.pid)
		return true;
	kill(perf->process.pid, SIGTERM);
	perf_recorder_await(perf);
	// It may close its link a moment before it exits.
	for (int64_t deadline = monotonic_ms() + EXIT_TIMEOUT_MS;
	     child_is_running(&perf->process) && monotonic_ms() < deadline;)
		poll(NULL, 0, 1);
	kill(perf->process.pid, SIGKILL);
	// Having finished its file, perf raises the signal again.
	int status = child_wait(&perf->process);
	if (status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM))
		return true;
	explain_failure(perf, "it was killed");
	return false;
}

void perf_recorder_deinit(struct perf_recorder *perf)
{
	child_deinit(&perf->process);
	if (perf->log)
		close(perf->log);
	perf->log = 0;
}
