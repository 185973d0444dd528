// A task makes one file of the output folder, and one entry of the summary. Its memo keeps that
// entry beside a stamp, so a later run can reuse both. A task that fails leaves no memo, and its
// file is noted in the batch's `stale_outputs`.
#pragma once

#include "commands/batch/batch.h"

// A stamp is a hash of all that an output was made from. Files count by size and time of change,
// and by whether they may be read. Stamps are stored, so their recipe must not change.

// Returns `stamp` with one more thing in it. `text` may be NULL.
uint64_t stamp_number(uint64_t stamp, uint64_t number);
uint64_t stamp_text(uint64_t stamp, const char *text);

// Adds a file, or all files below a folder, to `*stamp`, and their sizes to `*bytes`.
MUST_USE struct clrtrace_error *stamp_files(const char *path, uint64_t *stamp, uint64_t *bytes);

struct batch_task {
	const struct task_kind *kind;
	const void *subject;
	struct batch_file output;
	uint64_t stamp;
	uint64_t bytes; // of its input: large tasks go first, so that workers end together
	// Tasks that share a bundle other than 0 read the same files, so one worker does them in
	// turn. They have the same `bytes`.
	size_t bundle;
};

typedef VEC(struct batch_task) task_list;

struct task_kind {
	// In a worker: writes the task's file at `path`, or removes it, and then its entry.
	struct clrtrace_error *(*run)(const struct batch *batch, const struct batch_task *task,
				      const char *path, struct json *entry);
	// Each adds an entry to the summary: one that `run` wrote, or one for a failure.
	struct clrtrace_error *(*add)(struct batch_summary *summary, const char *entry);
	struct clrtrace_error *(*add_failure)(struct batch *batch, const struct batch_task *task,
					      const char *cause);
};

// The `add` of a task that has no entry of its own, as a trace's or a pair's names its file.
MUST_USE struct clrtrace_error *task_add_nothing(struct batch_summary *summary, const char *entry);

// Adds the memo's entry to the summary. An error means that the task must be done again.
MUST_USE struct clrtrace_error *memo_reuse(struct batch *batch, const struct batch_task *task);
MUST_USE struct clrtrace_error *memo_write(const char *folder, const struct batch_task *task,
					   const char *entry);

// Reorders the tasks, and drops those that it reuses. No worker outlives the call, or the caller.
MUST_USE struct clrtrace_error *tasks_run(struct batch *batch, task_list *tasks);
