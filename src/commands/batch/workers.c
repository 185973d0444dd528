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

struct worker_pool {
	const struct batch_limits *limits;
	const struct work *work;
	struct worker *workers;
	struct pollfd *links; // one for each worker
	size_t size, started, ended;
};

static void worker_pool_deinit(struct worker_pool *pool)
{
	for (size_t i = 0; pool->workers && i < pool->size; i++) {
		child_deinit(&pool->workers[i].process);
		text_deinit(&pool->workers[i].heard);
	}
	free(pool->workers);
	free(pool->links);
}

static struct clrtrace_error *answer(const struct work *work, size_t job, struct text *text)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open_memory(text, &out));
	TRY(work->run(work->context, job, out));
	return out_commit(out);
}

static _Noreturn void become_worker(const struct worker_pool *pool, const struct worker *worker)
{
	child_reset_signals();
	signal(SIGXFSZ, SIG_IGN); // it becomes an error of the write that met it
	if (pool->limits->megabytes)
		child_limit_memory(pool->limits->megabytes << 20);
	struct text text = {0};
	const struct clrtrace_error *error = answer(pool->work, worker->job, &text);
	if (error && error->code == CLRTRACE_ERROR_NO_MEMORY)
		_exit(OUT_OF_MEMORY);
	const char *said = error ? error->message : text_string(&text);
	if (!write_all(worker->process.link, said, strlen(said)))
		_exit(EXIT_FAILURE);
	_exit(error ? WROTE_ERROR : WROTE_ANSWER);
}

static struct clrtrace_error *fill(struct worker_pool *pool)
{
	for (size_t i = 0; i < pool->size; i++) {
		struct worker *worker = &pool->workers[i];
		if (!worker->process.pid && pool->started < pool->work->count) {
			worker->job = pool->started++;
			worker->began_ms = monotonic_ms();
			text_cut(&worker->heard, 0);
			TRY(child_start(&worker->process, SIGKILL));
			if (!worker->process.pid)
				become_worker(pool, worker);
		}
		pool->links[i] = (struct pollfd){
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

static struct clrtrace_error *attend(struct worker_pool *pool, struct worker *worker, bool readable)
{
	uint64_t seconds = pool->limits->seconds;
	bool answered = false;
	if (readable) {
		if (listen_to(worker))
			return NULL;
		answered = reap(pool->limits, worker);
	} else if (seconds && (uint64_t)(monotonic_ms() - worker->began_ms) >= seconds * 1000) {
		child_deinit(&worker->process);
		put_cause(worker, "out of time: the limit is %" PRIu64 " s (--timeout)", seconds);
	} else {
		return NULL;
	}
	// Ctrl-C reaches the workers too, and is no fault of their traces.
	TRY(interrupt_check());
	TRY(text_check(&worker->heard));
	pool->ended++;
	return pool->work->ended(pool->work->context, worker->job, answered,
				 text_string(&worker->heard));
}

struct clrtrace_error *workers_run(const struct batch_limits *limits, const struct work *work)
{
	SCOPED(worker_pool_deinit)
	struct worker_pool pool = {
		.limits = limits, .work = work, .size = MIN(limits->jobs, work->count)};
	TRY_ALLOC(pool.workers = new_array(pool.size, sizeof(*pool.workers)));
	TRY_ALLOC(pool.links = new_array(pool.size, sizeof(*pool.links)));
	signal(SIGCHLD, SIG_DFL); // if it is ignored, exit statuses are thrown away
	while (pool.ended < work->count) {
		TRY(interrupt_check());
		TRY(fill(&pool));
		if (poll(pool.links, pool.size, POLL_MS) < 0 && errno != EINTR)
			return error_errno(CLRTRACE_ERROR_OUTPUT, "cannot wait for the workers");
		for (size_t i = 0; i < pool.size; i++)
			if (pool.workers[i].process.pid)
				TRY(attend(&pool, &pool.workers[i], pool.links[i].revents));
	}
	return NULL;
}
