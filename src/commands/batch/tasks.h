// A task makes one file of the output folder, and one entry of the summary. Its memo keeps that
// entry beside a stamp, so a later run can reuse both. A task that fails leaves no memo, and its
// file is noted in the result's `failed_outputs`.
#pragma once

#include "commands/batch/batch.h"
#include "commands/batch/folder.h"

#include "render/json.h"

struct task {
	const void *subject;
	struct batch_file output;
	uint64_t stamp;
	uint64_t bytes; // of its input: large tasks go first, so that no worker is left alone at
			// the end
};

typedef VEC(struct task) task_list;

struct task_kind {
	// In a worker: writes the task's file at `path`, or removes it, and then its entry.
	struct clrtrace_error *(*run)(const struct batch_options *options, const struct task *task,
				      const char *path, struct json *entry);
	// Each adds an entry to the summary: one that `run` wrote, or one for a failure.
	struct clrtrace_error *(*add)(struct batch_summary *summary, const char *entry);
	struct clrtrace_error *(*add_failure)(struct batch_summary *summary,
					      const struct task *task, const char *cause);
};

// Reorders the tasks, and drops those that it reuses.
MUST_USE struct clrtrace_error *tasks_run(const struct batch_options *options,
					  const struct task_kind *kind, task_list *tasks,
					  struct batch_result *result);
