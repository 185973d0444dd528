#include "commands/report/report.h"

#include "base/limits.h"
#include "commands/report/stored_process.h"

struct report_reader {
	const struct selection_options *options;
	struct json_reader reader;
	json_t *head; // the members "schema", "trace" and "findings"
	struct stored_process best;
	size_t processes, benchmarks;
};

static void reading_deinit(struct report_reader *reading)
{
	json_reader_deinit(&reading->reader);
	json_decref(reading->head);
	stored_process_deinit(&reading->best);
}

static bool is_wanted(const struct report_reader *reading, const struct stored_process *process)
{
	const struct selection_options *options = reading->options;
	const json_t *about = process->description, *pid = json_object_get(about, "pid");
	if (options->has_pid && !(json_is_number(pid) && json_number_value(pid) == options->pid))
		return false;
	return pattern_matches(options->process, member_text(about, "name")) ||
	       pattern_matches(options->process, member_text(about, "command_line"));
}

// As a profile picks its primary process. A report that is stored without --benchmark shows only by
// "primary" which process ran one.
static int process_rank(const struct report_reader *reading, const struct stored_process *process)
{
	const char *wanted = reading->options->primary_benchmark;
	if (wanted && same_text(wanted, process->run->benchmark_name))
		return 3;
	return json_is_true(json_object_get(process->description, "primary")) ? 2
									      : process->managed;
}

static bool is_better(const struct report_reader *reading, const struct stored_process *process)
{
	const struct stored_process *best = &reading->best;
	int order = best->run ? process_rank(reading, process) - process_rank(reading, best) : 1;
	return order ? order > 0
		     : run_working_samples(process->run) > run_working_samples(best->run);
}

static struct clrtrace_error *read_process(void *context, struct json_reader *reader,
					   const char *key)
{
	(void)key;
	struct report_reader *reading = context;
	SCOPED(stored_process_deinit) struct stored_process process = {0};
	TRY(stored_process_read(reader, &process));
	reading->processes++;
	if (!is_wanted(reading, &process))
		return pattern_check(reading->options->process);
	reading->benchmarks += process.run->iterations.count > 0;
	if (is_better(reading, &process)) {
		struct stored_process worse = reading->best;
		reading->best = process;
		process = worse;
	}
	return NULL;
}

static struct clrtrace_error *check_schema(const struct report_reader *reading)
{
	const char *schema = member_text(reading->head, "schema"), *path = reading->reader.path;
	if (same_text(schema, "clrtrace.report/1") || same_text(schema, "clrtrace.rejit/1"))
		return NULL;
	if (schema && starts_with(schema, "clrtrace.report/"))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: %.60s is newer than this clrtrace", path, schema);
	return error_new(CLRTRACE_ERROR_NOT_A_TRACE,
			 "%s: this is %.60s, and neither a trace nor the output of `report --json`",
			 path, schema ? schema : "JSON");
}

static struct clrtrace_error *read_member(void *context, struct json_reader *reader,
					  const char *key)
{
	struct report_reader *reading = context;
	if (same_text(key, "processes"))
		return json_read_items(reader, read_process, reading);
	bool schema = same_text(key, "schema");
	if (!schema && !same_text(key, "trace") && !same_text(key, "findings"))
		return json_read_value(reader, NULL);
	json_auto_t *value = NULL;
	TRY(json_read_value(reader, &value));
	if (json_object_set(reading->head, key, value))
		return error_no_memory();
	return schema ? check_schema(reading) : NULL;
}

static struct clrtrace_error *describe_trace(const struct report_reader *reading, struct run *run)
{
	const json_t *trace = json_object_get(reading->head, "trace");
	run->path = member_text(trace, "path");
	if (!run->path || same_text(run->path, "-"))
		run->path = reading->reader.path;
	run->sample_source = member_text(trace, "sample_source");
	run->counter = member_text(trace, "counter");
	run->weight_unit = member_text(trace, "weight_unit");
	double interval = json_number_value(json_object_get(trace, "sample_interval_ms"));
	run->sample_interval_ms = interval >= 1e-9 && interval <= 1e9 ? interval : 0;
	run->benchmarks = reading->benchmarks;

	const json_t *findings = json_object_get(reading->head, "findings");
	const json_t *own_pid = json_object_get(reading->best.description, "pid");
	for (size_t i = 0; i < json_array_size(findings); i++) {
		const json_t *finding = json_array_get(findings, i);
		const json_t *pid = json_object_get(finding, "pid");
		if (member_text(finding, "code") &&
		    (!json_is_number(pid) || json_equal(pid, own_pid)))
			run_add_finding(run, member_text(finding, "code"));
	}
	TRY(run_keep_text(run, &run->path));
	TRY(run_keep_text(run, &run->counter));
	TRY(run_keep_text(run, &run->weight_unit));
	return run_keep_text(run, &run->sample_source);
}

struct clrtrace_error *report_file_read(const char *path, const char *encoding,
					const struct selection_options *options, struct run **run)
{
	if (options->has_tid || options->has_from || options->has_to)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: a stored report cannot be narrowed by --thread, --from or "
				 "--to; give them to `report` instead",
				 path);
	SCOPED(reading_deinit)
	struct report_reader reading = {
		.options = options,
		.reader = {.path = path, .encoding = encoding, .code = CLRTRACE_ERROR_INPUT},
		.head = json_object()};
	TRY_ALLOC(reading.head);
	TRY(json_reader_load(&reading.reader, LIMIT_STORED_REPORT_BYTES));
	TRY(json_read_members(&reading.reader, read_member, &reading));
	TRY(json_read_end(&reading.reader));
	TRY(check_schema(&reading));
	if (!reading.processes)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: there is no process to compare", path);
	if (!reading.best.run)
		return error_new(CLRTRACE_ERROR_USAGE, "%s: no process matches", path);
	if (options->benchmark && !reading.best.run->iterations.count)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: --benchmark needs a report that was stored with --benchmark",
				 path);
	TRY(describe_trace(&reading, reading.best.run));
	if (!reading.best.states_waits &&
	    same_text(reading.best.run->sample_source, sampler_name(SAMPLER_EVENTPIPE)))
		run_mark_known_calls(reading.best.run);
	*run = TAKE(reading.best.run);
	return NULL;
}
