#include "commands/batch/workers.h"

#include "os/child.h"
#include "os/file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	POLL_MS = 100,
	// A child's exit status says what it wrote. Sanitizers exit with 1.
	WROTE_ANSWER = 0,
	WROTE_ERROR = 3,
	OUT_OF_MEMORY = 4,
};

struct worker {
	struct child process;
	size_t job;
	int64_t began_ms;
	struct text heard;
};

struct crew {
	const struct batch_limits *limits;
	const struct work *work;
	struct worker *workers;
	struct pollfd *links; // one for each worker
	size_t size, started, ended;
};

static void crew_deinit(struct crew *crew)
{
	for (size_t i = 0; crew->workers && i < crew->size; i++) {
		child_deinit(&crew->workers[i].process);
		text_deinit(&crew->workers[i].heard);
	}
	free(crew->workers);
	free(crew->links);
}

static struct clrtrace_error *answer(const struct work *work, size_t job, struct text *text)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open_memory(text, &out));
	TRY(work->run(work->context, job, out));
	return out_commit(out);
}

static _Noreturn void leave_for_lack_of_memory(void)
{
	_exit(OUT_OF_MEMORY);
}

static _Noreturn void become_worker(const struct crew *crew, const struct worker *worker)
{
	child_reset_signals();
	signal(SIGXFSZ, SIG_IGN);	  // it becomes an error of the write that met it
	atexit(leave_for_lack_of_memory); // libarchive calls exit() when some allocations fail
	if (crew->limits->megabytes)
		child_limit_memory(crew->limits->megabytes << 20);
	struct text text = {0};
	const struct clrtrace_error *error = answer(crew->work, worker->job, &text);
	if (error && error->code == CLRTRACE_ERROR_NO_MEMORY)
		leave_for_lack_of_memory();
	const char *said = error ? error->message : text_string(&text);
	if (!write_all(worker->process.link, said, strlen(said)))
		_exit(EXIT_FAILURE);
	_exit(error ? WROTE_ERROR : WROTE_ANSWER);
}

static struct clrtrace_error *fill(struct crew *crew)
{
	for (size_t i = 0; i < crew->size; i++) {
		struct worker *worker = &crew->workers[i];
		if (!worker->process.pid && crew->started < crew->work->count) {
			worker->job = crew->started++;
			worker->began_ms = monotonic_ms();
			text_cut(&worker->heard, 0);
			TRY(child_start(&worker->process, SIGKILL));
			if (!worker->process.pid)
				become_worker(crew, worker);
		}
		crew->links[i] = (struct pollfd){
			.fd = worker->process.pid ? worker->process.link : -1, .events = POLLIN};
	}
	return NULL;
}

PRINTF_LIKE(2, 3) static void put_cause(struct worker *worker, const char *format, ...)
{
	text_cut(&worker->heard, 0);
	va_list arguments;
	va_start(arguments, format);
	text_vprintf(&worker->heard, format, arguments);
	va_end(arguments);
}

// Whether the worker answered. If not, `heard` says why.
static bool reap(const struct batch_limits *limits, struct worker *worker)
{
	int status = child_wait(&worker->process);
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	if (code == OUT_OF_MEMORY && limits->megabytes)
		put_cause(worker, "out of memory: the limit is %" PRIu64 " MiB (--memory)",
			  limits->megabytes);
	else if (code == OUT_OF_MEMORY)
		put_cause(worker, "out of memory");
	else if (WIFSIGNALED(status))
		put_cause(worker, "its process died of signal %d (%s)", WTERMSIG(status),
			  strsignal(WTERMSIG(status)));
	else if (code != WROTE_ANSWER && code != WROTE_ERROR)
		put_cause(worker, "its process exited with status %d", code);
	return code == WROTE_ANSWER;
}

// False once the worker has closed its link.
static bool listen_to(struct worker *worker)
{
	char piece[BUFSIZ];
	ssize_t count = read(worker->process.link, piece, sizeof(piece));
	if (count > 0)
		text_add_bytes(&worker->heard, piece, (size_t)count);
	return count > 0 || (count < 0 && errno == EINTR);
}

static struct clrtrace_error *attend(struct crew *crew, struct worker *worker, bool readable)
{
	uint64_t seconds = crew->limits->seconds;
	bool answered = false;
	if (readable) {
		if (listen_to(worker))
			return NULL;
		answered = reap(crew->limits, worker);
	} else if (seconds && (uint64_t)(monotonic_ms() - worker->began_ms) >= seconds * 1000) {
		child_deinit(&worker->process);
		put_cause(worker, "out of time: the limit is %" PRIu64 " s (--timeout)", seconds);
	} else {
		return NULL;
	}
	// Ctrl-C reaches the workers too, and is no fault of their traces.
	TRY(interrupt_check());
	TRY(text_check(&worker->heard));
	crew->ended++;
	return crew->work->ended(crew->work->context, worker->job, answered,
				 text_string(&worker->heard));
}

struct clrtrace_error *workers_run(const struct batch_limits *limits, const struct work *work)
{
	SCOPED(crew_deinit)
	struct crew crew = {.limits = limits, .work = work, .size = MIN(limits->jobs, work->count)};
	TRY_ALLOC(crew.workers = new_array(crew.size, sizeof(*crew.workers)));
	TRY_ALLOC(crew.links = new_array(crew.size, sizeof(*crew.links)));
	signal(SIGCHLD, SIG_DFL); // if it is ignored, exit statuses are thrown away
	while (crew.ended < work->count) {
		TRY(interrupt_check());
		TRY(fill(&crew));
		if (poll(crew.links, crew.size, POLL_MS) < 0 && errno != EINTR)
			return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot wait for the workers");
		for (size_t i = 0; i < crew.size; i++)
			if (crew.workers[i].process.pid)
				TRY(attend(&crew, &crew.workers[i], crew.links[i].revents));
	}
	return NULL;
}
