#include "commands/batch/tasks.h"

#include "commands/batch/stamp.h"
#include "commands/batch/workers.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct agenda {
	const struct batch_options *options;
	const struct task_kind *kind;
	task_list *tasks;
	struct batch_result *result;
	size_t done, total;
};

// A memo's first line. The output's size is in it, so one that was removed or cut is made again.
struct seal {
	char text[20];
};

static struct batch_path output_path(const struct agenda *agenda, const struct task *task)
{
	return batch_path_in(agenda->options->folder, task->output.text);
}

static struct batch_path memo_path(const struct agenda *agenda, const struct task *task)
{
	return batch_path_in(agenda->options->folder, batch_memo_file(task->output.text).text);
}

static struct seal seal_of(const struct agenda *agenda, const struct task *task)
{
	struct stat status;
	bool exists = stat(output_path(agenda, task).text, &status) == 0;
	uint64_t stamp = stamp_text(task->stamp, CLRTRACE_VERSION);
	struct seal seal;
	snprintf(seal.text, sizeof(seal.text), "%016" PRIx64 "\n",
		 stamp_number(stamp, exists ? (uint64_t)status.st_size : 0));
	return seal;
}

static struct clrtrace_error *recall(const struct agenda *agenda, const struct task *task)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(memo_path(agenda, task).text, &file));
	AUTO(free) uint8_t *bytes = NULL;
	TRY(file_load(file, 0, file->size, &bytes));
	SCOPED(text_deinit) struct text memo = {0};
	text_add_bytes(&memo, bytes, file->size);
	TRY(text_check(&memo));
	struct seal seal = seal_of(agenda, task);
	if (!starts_with(text_string(&memo), seal.text))
		return error_new(CLRTRACE_ERROR_INPUT, "%s is out of date", file->name);
	return agenda->kind->add(&agenda->result->summary, memo.bytes + strlen(seal.text));
}

static bool reuse(const struct agenda *agenda, const struct task *task)
{
	AUTO(clrtrace_error_free) struct clrtrace_error *obstacle = recall(agenda, task);
	return !obstacle;
}

static struct clrtrace_error *remember(const struct agenda *agenda, const struct task *task,
				       const char *entry)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(memo_path(agenda, task).text, &out));
	out_string(out, seal_of(agenda, task).text);
	out_string(out, entry);
	return out_commit(out);
}

static struct clrtrace_error *run(void *context, size_t job, struct out *answer)
{
	const struct agenda *agenda = context;
	const struct task *task = &agenda->tasks->items[job];
	return agenda->kind->run(agenda->options, task, output_path(agenda, task).text,
				 &(struct json){.out = answer});
}

static struct clrtrace_error *ended(void *context, size_t job, bool answered, const char *text)
{
	struct agenda *agenda = context;
	const struct task *task = &agenda->tasks->items[job];
	if (agenda->options->progress)
		agenda->options->progress(agenda->options->progress_context, ++agenda->done,
					  agenda->total);
	if (!answered) {
		const char *output =
			arena_string(&agenda->result->summary.arena, task->output.text);
		TRY_ALLOC(output);
		TRY(vec_push(&agenda->result->failed_outputs, output));
		return agenda->kind->add_failure(&agenda->result->summary, task, text);
	}
	TRY(remember(agenda, task, text));
	return agenda->kind->add(&agenda->result->summary, text);
}

static int largest_first(const void *left, const void *right)
{
	const struct task *a = left, *b = right;
	ORDER_BY(b->bytes, a->bytes);
	return strcmp(a->output.text, b->output.text);
}

struct clrtrace_error *tasks_run(const struct batch_options *options, const struct task_kind *kind,
				 task_list *tasks, struct batch_result *result)
{
	struct agenda agenda = {options, kind, tasks, result, 0, tasks->count};
	size_t left = 0;
	vec_each(task, tasks) {
		TRY(interrupt_check());
		if (!options->force && reuse(&agenda, task))
			continue;
		unlink(memo_path(&agenda, task).text);
		tasks->items[left++] = *task;
	}
	agenda.done = tasks->count - left;
	result->reused += agenda.done;
	tasks->count = left;
	vec_sort(tasks, largest_first);
	return workers_run(&options->limits, &(struct work){left, &agenda, run, ended});
}
