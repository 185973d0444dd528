#include "commands/batch/tasks.h"

#include "base/hash.h"
#include "commands/batch/workers.h"

#include <stdio.h>

static uint64_t stamp_number(uint64_t stamp, uint64_t number)
{
	return hash_bytes_wide(&number, sizeof(number), stamp).low;
}

uint64_t stamp_text(uint64_t stamp, const char *text)
{
	return hash_bytes_wide(text ? text : "", text ? strlen(text) + 1 : 0, stamp).low;
}

struct stamp_totals {
	uint64_t stamps; // a sum, which does not depend on the order of a listing
	uint64_t bytes;
};

static struct clrtrace_error *add_file(void *context, struct tree_entry *entry)
{
	struct stamp_totals *totals = context;
	struct path_status status = path_status(entry->path);
	if (status.kind != PATH_FILE || !path_is_readable(entry->path))
		return NULL;
	uint64_t stamp = stamp_text(status.size, entry->path);
	stamp = stamp_number(stamp, (uint64_t)status.modified.tv_sec);
	totals->stamps += stamp_number(stamp, (uint64_t)status.modified.tv_nsec);
	totals->bytes += status.size;
	return NULL;
}

struct clrtrace_error *stamp_files(const char *path, uint64_t *stamp, uint64_t *bytes)
{
	struct stamp_totals totals = {0};
	TRY(tree_walk(path, add_file, &totals));
	*stamp = stamp_number(*stamp, totals.stamps);
	*bytes += totals.bytes;
	return NULL;
}

struct task_queue {
	const struct batch_options *options;
	const struct task_kind *kind;
	task_list *tasks;
	struct batch_result *result;
	size_t done, total;
};

// A memo's first line. The output's size is in it, so one that was removed or cut is made again.
struct memo_header {
	char text[20];
};

static struct path_buffer output_path(const struct task_queue *queue, const struct batch_task *task)
{
	return batch_path_in(queue->options->folder, task->output.text);
}

static struct path_buffer memo_path(const struct task_queue *queue, const struct batch_task *task)
{
	return batch_path_in(queue->options->folder, batch_memo_file(task->output.text).text);
}

static struct memo_header header_of(const struct task_queue *queue, const struct batch_task *task)
{
	uint64_t size = path_status(output_path(queue, task).text).size;
	struct memo_header header;
	snprintf(header.text, sizeof(header.text), "%016" PRIx64 "\n",
		 stamp_number(stamp_text(task->stamp, CLRTRACE_VERSION), size));
	return header;
}

// Adds the memo's entry to the summary. An error means that the task must be done again.
static struct clrtrace_error *read_memo(const struct task_queue *queue,
					const struct batch_task *task)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(memo_path(queue, task).text, &file));
	AUTO(free) char *memo = calloc(1, file->size + 1);
	TRY_ALLOC(memo);
	TRY(file_read(file, 0, memo, file->size));
	struct memo_header header = header_of(queue, task);
	if (!starts_with(memo, header.text))
		return error_new(CLRTRACE_ERROR_INPUT, "%s is out of date", file->name);
	return queue->kind->add(&queue->result->summary, memo + strlen(header.text));
}

static bool reuse(const struct task_queue *queue, const struct batch_task *task)
{
	AUTO(clrtrace_error_free) struct clrtrace_error *error = read_memo(queue, task);
	return !error;
}

static struct clrtrace_error *write_memo(const struct task_queue *queue,
					 const struct batch_task *task, const char *entry)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(memo_path(queue, task).text, &out));
	out_string(out, header_of(queue, task).text);
	out_string(out, entry);
	return out_commit(out);
}

static struct clrtrace_error *run(void *context, size_t job, struct out *result)
{
	const struct task_queue *queue = context;
	const struct batch_task *task = &queue->tasks->items[job];
	return queue->kind->run(queue->options, task, output_path(queue, task).text,
				&(struct json){.out = result});
}

static struct clrtrace_error *ended(void *context, size_t job, bool succeeded, const char *text)
{
	struct task_queue *queue = context;
	const struct batch_task *task = &queue->tasks->items[job];
	progress_count(queue->options->progress, ++queue->done, queue->total);
	if (!succeeded) {
		const char *output = arena_string(&queue->result->summary.arena, task->output.text);
		TRY_ALLOC(output);
		TRY(vec_push(&queue->result->failed_outputs, output));
		return queue->kind->add_failure(&queue->result->summary, task, text);
	}
	TRY(write_memo(queue, task, text));
	return queue->kind->add(&queue->result->summary, text);
}

static int largest_first(const void *left, const void *right)
{
	const struct batch_task *a = left, *b = right;
	ORDER_BY(b->bytes, a->bytes);
	return strcmp(a->output.text, b->output.text);
}

struct clrtrace_error *tasks_run(const struct batch_options *options, const struct task_kind *kind,
				 task_list *tasks, struct batch_result *result)
{
	struct task_queue queue = {options, kind, tasks, result, 0, tasks->count};
	size_t left = 0;
	vec_each(task, tasks) {
		TRY(interrupt_check());
		if (!options->force && reuse(&queue, task))
			continue;
		remove(memo_path(&queue, task).text);
		tasks->items[left++] = *task;
	}
	queue.done = tasks->count - left;
	result->reused += queue.done;
	tasks->count = left;
	vec_sort(tasks, largest_first);
	return workers_run(&options->limits, &(struct worker_jobs){left, &queue, run, ended});
}
