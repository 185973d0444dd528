#include "commands/record/benchmarks.h"

#include "commands/record/folder.h"
#include "commands/record/record.h"
#include "parsers/perf/data_filter.h"
#include "profile/iterations.h"
#include "profile/load.h"

#include <stdio.h>

// Adds the trace's process to `pids` if it ran a benchmark, and else the path to `others`. A trace
// that cannot be read is in neither, and so is kept.
static struct clrtrace_error *sort_trace(const char *path, struct idmap *pids, text_list *others)
{
	AUTO(trace_destroy) struct trace *trace = NULL;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *unread = trace_load(
		&(struct load_options){.input.path = path, .symbolize.no_images = true}, &trace);
	if (unread)
		return NULL;
	vec_each(process, &trace->processes) {
		if (process_first_benchmark(*process) || process_has_iterations(*process))
			return idmap_put(pids, (*process)->pid, 0);
	}
	return vec_push(others, path);
}

static struct clrtrace_error *filter_samples(const char *folder, const struct idmap *pids)
{
	struct path_buffer path = path_printf("%s/perf.data", folder);
	if (!path_exists(path.text))
		return NULL;
	AUTO(file_close) struct file *file = NULL;
	AUTO(out_close) struct out *out = NULL;
	TRY(file_open(path.text, &file));
	TRY(out_open(path.text, &out));
	uint64_t samples = 0;
	TRY(perf_data_filter(file, pids, out, &samples));
	return samples ? out_commit(out) : NULL;
}

struct clrtrace_error *record_keep_benchmarks(const char *folder,
					      const struct invocation *invocation)
{
	SCOPED(record_files_deinit) struct record_files files = {0};
	SCOPED(idmap_deinit) struct idmap pids = {0};
	AUTO_VEC text_list others = {0};
	TRY(record_files_init(&files, folder));
	vec_each(path, &files.paths) {
		if (ends_with_nocase(*path, ".nettrace"))
			TRY(sort_trace(*path, &pids, &others));
	}
	if (!pids.count) {
		invocation_warn(invocation,
				"--benchmarks-only: no process ran a benchmark, so all are kept");
		return NULL;
	}
	TRY(filter_samples(folder, &pids));
	vec_each(path, &others) {
		remove(*path);
		remove(path_printf("%s/jit-%d.dump", folder, record_trace_pid(path_base(*path)))
			       .text);
	}
	return NULL;
}
