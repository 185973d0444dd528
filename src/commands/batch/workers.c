// The worker pool: runs tasks in forked processes, a few at a time, each with a time and memory
// limit.
#include "commands/batch/tasks.h"
#include "os/child.h"
#include "os/system.h"

#include <stdio.h>

enum {
	POLL_MS = 100,
	OUT_OF_MEMORY = 4, // a child's exit status. Sanitizers exit with 1
};

// For each task a worker writes one of these, its text and a zero.
enum result_kind {
	RESULT_ENTRY = '+',
	RESULT_ERROR = '-'
};

struct worker {
	struct child process;
	const struct batch_task *tasks;
	size_t task_count, results;
	int64_t began_ms; // the task that it is at
	struct text output;
};

struct worker_pool {
	struct batch *batch;
	const task_list *tasks;
	struct worker workers[LINKS_MAX];
	size_t size, reused, started, ended;
};

static void worker_pool_deinit(struct worker_pool *pool)
{
	for (size_t i = 0; i < pool->size; i++) {
		child_deinit(&pool->workers[i].process);
		text_deinit(&pool->workers[i].output);
	}
}

static struct clrtrace_error *run_task(const struct batch *batch, const struct batch_task *task,
				       struct text *entry)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open_memory(entry, &out));
	TRY(task->kind->run(batch, task, batch_path_in(batch->folder, task->output.text).text,
			    &(struct json){.out = out}));
	return out_commit(out);
}

// How many tasks the next worker gets.
static size_t next_bundle_size(const struct worker_pool *pool)
{
	const struct batch_task *first = &pool->tasks->items[pool->started];
	size_t size = 1;
	while (first->bundle && pool->started + size < pool->tasks->count &&
	       first[size].bundle == first->bundle)
		size++;
	return size;
}

// Does the first bundle that is not yet started.
static int become_worker(void *context, int link)
{
	const struct worker_pool *pool = context;
	for (size_t i = 0, size = next_bundle_size(pool); i < size; i++) {
		SCOPED(text_deinit) struct text text = {0};
		AUTO(clrtrace_error_free)
		struct clrtrace_error *error =
			run_task(pool->batch, &pool->tasks->items[pool->started + i], &text);
		if (error && error->code == CLRTRACE_ERROR_NO_MEMORY)
			return OUT_OF_MEMORY;
		char kind = (char)(error ? RESULT_ERROR : RESULT_ENTRY);
		const char *output = error ? error->message : text_string(&text);
		if (!write_all(link, &kind, 1) || !write_all(link, output, strlen(output) + 1))
			return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

// Gives each idle worker a bundle, and waits a moment for any output.
static struct clrtrace_error *dispatch(struct worker_pool *pool)
{
	struct child_options options = {CHILD_WORKER, .memory_bytes = pool->batch->megabytes << 20};
	int links[LINKS_MAX];
	size_t busy = 0;
	for (struct worker *worker = pool->workers; worker < pool->workers + pool->size; worker++) {
		if (!worker->process.pid && pool->started < pool->tasks->count) {
			TRY(child_start(&worker->process, options, become_worker, pool));
			worker->tasks = &pool->tasks->items[pool->started];
			worker->task_count = next_bundle_size(pool);
			worker->results = 0;
			pool->started += worker->task_count;
			worker->began_ms = monotonic_ms();
			text_cut(&worker->output, 0);
		}
		if (worker->process.pid)
			links[busy++] = worker->process.link;
	}
	return link_await_any(links, busy, POLL_MS);
}

// Waits for the worker. Unless it did all its tasks, `cause` says why not.
static void reap(const struct batch *batch, struct worker *worker, bool timed_out,
		 struct text *cause)
{
	struct child_exit end = child_wait(&worker->process, timed_out ? 0 : WAIT_FOREVER);
	if (!timed_out && !end.signal && !end.status && worker->results == worker->task_count)
		return;
	worker->results = MIN(worker->results, worker->task_count - 1);
	if (timed_out)
		text_printf(cause, "out of time: the limit is %" PRIu64 " s (--timeout)",
			    batch->seconds);
	else if (end.status == OUT_OF_MEMORY && batch->megabytes)
		text_printf(cause, "out of memory: the limit is %" PRIu64 " MiB (--memory)",
			    batch->megabytes);
	else if (end.status == OUT_OF_MEMORY)
		text_add(cause, "out of memory");
	else if (end.signal)
		text_printf(cause, "its process died of signal %d (%s)", end.signal,
			    strsignal(end.signal));
	else
		text_printf(cause, "its process exited with status %d", end.status);
}

static struct clrtrace_error *end_task(struct worker_pool *pool, const struct batch_task *task,
				       bool succeeded, const char *text)
{
	struct batch *batch = pool->batch;
	progress_count(&batch->progress, pool->reused + ++pool->ended,
		       pool->reused + pool->tasks->count);
	if (!succeeded) {
		TRY(vec_push(&batch->stale_outputs, task->output));
		return task->kind->add_failure(batch, task, text);
	}
	TRY(memo_write(batch->folder, task, text));
	return task->kind->add(&batch->summary, text);
}

static struct clrtrace_error *end_bundle(struct worker_pool *pool, struct worker *worker,
					 bool timed_out)
{
	SCOPED(text_deinit) struct text cause = {0};
	reap(pool->batch, worker, timed_out, &cause);
	// Ctrl-C reaches the workers too, and is no fault of their traces.
	TRY(interrupt_check());
	TRY(text_check(&worker->output));
	TRY(text_check(&cause));
	const char *result = text_string(&worker->output);
	for (size_t i = 0; i < worker->results; i++, result += strlen(result) + 1)
		TRY(end_task(pool, &worker->tasks[i], *result == RESULT_ENTRY, result + 1));
	for (size_t i = worker->results; i < worker->task_count; i++)
		TRY(end_task(pool, &worker->tasks[i], false, text_string(&cause)));
	return NULL;
}

// Takes what the worker has written, and ends its tasks once it closes its link or runs out of
// time.
static struct clrtrace_error *collect(struct worker_pool *pool, struct worker *worker)
{
	char piece[BUFSIZ];
	ptrdiff_t count = link_receive(worker->process.link, piece, sizeof(piece), 0);
	if (count > 0)
		text_add_bytes(&worker->output, piece, (size_t)count);
	for (ptrdiff_t i = 0; i < count; i++) {
		if (!piece[i]) {
			worker->results++;
			worker->began_ms = monotonic_ms();
		}
	}
	uint64_t limit_ms = pool->batch->seconds * 1000;
	bool timed_out =
		count < 0 && limit_ms && (uint64_t)(monotonic_ms() - worker->began_ms) >= limit_ms;
	return count && !timed_out ? NULL : end_bundle(pool, worker, timed_out);
}

struct clrtrace_error *task_add_nothing(struct batch_summary *summary, const char *entry)
{
	(void)summary;
	(void)entry;
	return NULL;
}

static int largest_first(const void *left, const void *right)
{
	const struct batch_task *a = left, *b = right;
	ORDER_BY(b->bytes, a->bytes);
	ORDER_BY(a->bundle, b->bundle);
	return strcmp(a->output.text, b->output.text);
}

struct clrtrace_error *tasks_run(struct batch *batch, task_list *tasks)
{
	SCOPED(worker_pool_deinit) struct worker_pool pool = {.batch = batch, .tasks = tasks};
	size_t left = 0;
	vec_each(task, tasks) {
		TRY(interrupt_check());
		AUTO(clrtrace_error_free)
		struct clrtrace_error *stale = batch->force ? NULL : memo_reuse(batch, task);
		if (batch->force || stale) {
			remove(batch_memo_path(batch->folder, task->output.text).text);
			tasks->items[left++] = *task;
		}
	}
	pool.reused = tasks->count - left;
	batch->reused += pool.reused;
	tasks->count = left;
	vec_sort(tasks, largest_first);
	for (pool.size = MIN(batch->jobs, left); pool.ended < left;) {
		TRY(interrupt_check());
		TRY(dispatch(&pool));
		for (size_t i = 0; i < pool.size; i++)
			if (pool.workers[i].process.pid)
				TRY(collect(&pool, &pool.workers[i]));
	}
	return NULL;
}
