#include "commands/batch/workers.h"

#include "os/child.h"
#include "os/system.h"

#include <stdio.h>

enum {
	POLL_MS = 100,
	// A child's exit status says what it wrote. Sanitizers exit with 1.
	WROTE_RESULT = 0,
	WROTE_ERROR = 3,
	OUT_OF_MEMORY = 4,
};

struct worker {
	struct child process;
	size_t job;
	int64_t began_ms;
	struct text output;
};

struct worker_pool {
	const struct batch_limits *limits;
	const struct worker_jobs *jobs;
	struct worker workers[LINKS_MAX];
	size_t size, started, ended;
};

static void worker_pool_deinit(struct worker_pool *pool)
{
	for (size_t i = 0; i < pool->size; i++) {
		child_deinit(&pool->workers[i].process);
		text_deinit(&pool->workers[i].output);
	}
}

static struct clrtrace_error *run_job(const struct worker_jobs *jobs, size_t job, struct text *text)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open_memory(text, &out));
	TRY(jobs->run(jobs->context, job, out));
	return out_commit(out);
}

// Does the first job that is not yet started.
static int become_worker(void *context, int link)
{
	const struct worker_pool *pool = context;
	SCOPED(text_deinit) struct text text = {0};
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = run_job(pool->jobs, pool->started, &text);
	if (error && error->code == CLRTRACE_ERROR_NO_MEMORY)
		return OUT_OF_MEMORY;
	const char *output = error ? error->message : text_string(&text);
	if (!write_all(link, output, strlen(output)))
		return EXIT_FAILURE;
	return error ? WROTE_ERROR : WROTE_RESULT;
}

// Gives each idle worker a job, and waits a moment for any output.
static struct clrtrace_error *dispatch(struct worker_pool *pool)
{
	struct child_options options = {CHILD_WORKER,
					.memory_bytes = pool->limits->megabytes << 20};
	int links[LINKS_MAX];
	size_t busy = 0;
	for (struct worker *worker = pool->workers; worker < pool->workers + pool->size; worker++) {
		if (!worker->process.pid && pool->started < pool->jobs->count) {
			TRY(child_start(&worker->process, options, become_worker, pool));
			worker->job = pool->started++;
			worker->began_ms = monotonic_ms();
			text_cut(&worker->output, 0);
		}
		if (worker->process.pid)
			links[busy++] = worker->process.link;
	}
	return link_await_any(links, busy, POLL_MS);
}

// Whether the worker wrote a result. If not, its output is the cause.
static bool reap(const struct batch_limits *limits, struct worker *worker, bool timed_out)
{
	struct child_exit end = child_wait(&worker->process, timed_out ? 0 : WAIT_FOREVER);
	if (!timed_out && (end.status == WROTE_RESULT || end.status == WROTE_ERROR))
		return end.status == WROTE_RESULT;
	struct text *cause = &worker->output;
	text_cut(cause, 0);
	if (timed_out)
		text_printf(cause, "out of time: the limit is %" PRIu64 " s (--timeout)",
			    limits->seconds);
	else if (end.status == OUT_OF_MEMORY && limits->megabytes)
		text_printf(cause, "out of memory: the limit is %" PRIu64 " MiB (--memory)",
			    limits->megabytes);
	else if (end.status == OUT_OF_MEMORY)
		text_add(cause, "out of memory");
	else if (end.signal)
		text_printf(cause, "its process died of signal %d (%s)", end.signal,
			    strsignal(end.signal));
	else
		text_printf(cause, "its process exited with status %d", end.status);
	return false;
}

// Takes what the worker has written, and ends its job once it closes its link or runs out of time.
static struct clrtrace_error *collect(struct worker_pool *pool, struct worker *worker)
{
	char piece[BUFSIZ];
	ptrdiff_t count = link_receive(worker->process.link, piece, sizeof(piece), 0);
	if (count > 0)
		text_add_bytes(&worker->output, piece, (size_t)count);
	uint64_t limit_ms = pool->limits->seconds * 1000;
	bool timed_out =
		count < 0 && limit_ms && (uint64_t)(monotonic_ms() - worker->began_ms) >= limit_ms;
	if (count && !timed_out)
		return NULL;
	bool succeeded = reap(pool->limits, worker, timed_out);
	// Ctrl-C reaches the workers too, and is no fault of their traces.
	TRY(interrupt_check());
	TRY(text_check(&worker->output));
	pool->ended++;
	return pool->jobs->ended(pool->jobs->context, worker->job, succeeded,
				 text_string(&worker->output));
}

struct clrtrace_error *workers_run(const struct batch_limits *limits,
				   const struct worker_jobs *jobs)
{
	SCOPED(worker_pool_deinit)
	struct worker_pool pool = {
		.limits = limits, .jobs = jobs, .size = MIN(limits->jobs, jobs->count)};
	while (pool.ended < jobs->count) {
		TRY(interrupt_check());
		TRY(dispatch(&pool));
		for (size_t i = 0; i < pool.size; i++)
			if (pool.workers[i].process.pid)
				TRY(collect(&pool, &pool.workers[i]));
	}
	return NULL;
}
