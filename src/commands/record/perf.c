#include "commands/record/perf.h"

#include "os/proc.h"

#include <errno.h>
#include <stdio.h>

enum {
	START_TIMEOUT_MS = 30 * 1000,
	STOP_TIMEOUT_MS = 10 * 60 * 1000, // at its end perf reads all its samples for build ids
	EXIT_TIMEOUT_MS = 30 * 1000,
	NOT_FOUND_STATUS = 127,
};

// Out of reach of Ctrl-C, it samples the program's shutdown too.
static int become_perf(void *context, int link)
{
	const struct perf_recorder *perf = context;
	int control = link_inherit(link);
	child_redirect(perf->log);

	char frequency[16], pid[16], channel[32];
	snprintf(frequency, sizeof(frequency), "%u", perf->options->frequency_hz);
	snprintf(pid, sizeof(pid), "%d", perf->target);
	snprintf(channel, sizeof(channel), "fd:%d,%d", control, control);
	// The runtime's events are on the monotonic clock. BPF events would be the whole machine's.
	// Each processor has its own buffer, so a loss began after that processor's last sample.
	int failure =
		child_exec((const char *[]){"perf",
					    "record",
					    "--pid",
					    pid,
					    "--event",
					    perf->options->perf_event,
					    "--freq",
					    frequency,
					    "--call-graph",
					    "fp",
					    "--clockid",
					    "monotonic",
					    "--sample-cpu",
					    "--no-bpf-event",
					    perf->build_ids,
					    "--control",
					    channel,
					    "--output",
					    perf->data.text,
					    perf->user_stacks_only ? "--user-callchains" : NULL,
					    NULL});
	fputs(failure == ENOENT ? "it is not on PATH" : strerror(failure), stderr);
	return NOT_FOUND_STATUS;
}

// The first line of perf's output that says something.
static void explain_failure(struct perf_recorder *perf, const char *otherwise)
{
	char log[4096] = "", *rest = NULL;
	perf->log->size = MIN(file_status(perf->log).size, sizeof(log) - 1);
	clrtrace_error_free(file_read(perf->log, 0, log, perf->log->size));
	const char *line = strtok_r(log, "\n", &rest);
	while (line &&
	       (same_text(line, "Error:") || starts_with(line, "Events enabled") || line[0] == '['))
		line = strtok_r(NULL, "\n", &rest);
	line = line ? line + strspn(line, " \t") : otherwise;
	size_t size = strlen(line);
	snprintf(perf->failure, sizeof(perf->failure), "%.*s",
		 (int)(size - (size && line[size - 1] == '.')), line);
}

// Whether perf sent something in time. False also once it has ended.
static bool answers(const struct perf_recorder *perf, int timeout_ms)
{
	char answer[16];
	return link_receive(perf->process.link, answer, sizeof(answer), timeout_ms) > 0;
}

static struct clrtrace_error *try_start(struct perf_recorder *perf)
{
	perf_recorder_deinit(perf);
	TRY(file_create_in_memory("perf's messages", &perf->log));
	TRY(child_start(&perf->process, (struct child_options){.kind = CHILD_TOOL}, become_perf,
			perf));

	// perf answers commands only from its main loop, when all its events are open.
	static const char enable[] = "enable\n";
	link_send(perf->process.link, enable, strlen(enable));
	if (!answers(perf, START_TIMEOUT_MS)) {
		child_deinit(&perf->process);
		explain_failure(perf, "it did not start sampling");
		remove(perf->data.text);
	}
	return interrupt_check();
}

static struct clrtrace_error *start_sampling(struct perf_recorder *perf)
{
	perf->user_stacks_only = false;
	TRY(try_start(perf));
	if (perf->process.pid)
		return NULL;
	// Without privileges perf leaves out the kernel's samples by itself, but still asks for the
	// kernel's frames, which recent kernels refuse.
	perf->user_stacks_only = true;
	return try_start(perf);
}

static bool is_in_container(int pid)
{
	SCOPED(proc_deinit) struct proc process = {0};
	return pid && proc_open(&process, pid) && *proc_root(&process).text;
}

// By default perf reads build ids at its end. If a container is gone by then, it takes those of the
// host's files of the same paths, whose symbols would give wrong names.
struct clrtrace_error *perf_recorder_start(struct perf_recorder *perf)
{
	bool contained = is_in_container(perf->options->pid);
	perf->build_ids = contained ? "--buildid-mmap" : "--no-buildid-cache";
	TRY(start_sampling(perf));
	if (perf->process.pid || !contained)
		return NULL;
	// That option needs perf and Linux 5.12. Without ids, a file is known by its inode.
	perf->build_ids = "--no-buildid";
	return start_sampling(perf);
}

void perf_recorder_await(const struct perf_recorder *perf)
{
	while (perf->process.pid && answers(perf, STOP_TIMEOUT_MS))
		continue;
}

bool perf_recorder_stop(struct perf_recorder *perf)
{
	if (!perf->process.pid)
		return true;
	child_terminate(&perf->process);
	perf_recorder_await(perf);
	// It may close its link a moment before it exits.
	struct child_exit end = child_wait(&perf->process, EXIT_TIMEOUT_MS);
	// Having finished its file, perf raises the signal again.
	if (!end.status || end.terminated)
		return true;
	explain_failure(perf, "it was killed");
	return false;
}

void perf_recorder_deinit(struct perf_recorder *perf)
{
	child_deinit(&perf->process);
	file_close(TAKE(perf->log));
}
