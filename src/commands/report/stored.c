// Reads a stored report as a run. Members may come in any order, and unknown ones are passed over,
// as a later release may add some.
#include "commands/report/report.h"

#include "base/limits.h"
#include "parsers/input/json_reader.h"

#include <math.h>

// One entry of "processes".
struct stored_process {
	struct run *run; // finished, but without what the report says of the whole trace
	enum maybe managed;
	bool primary;
};

// Above this a double no longer holds every whole number.
#define COUNT_MAX 0x1p53

// A parsed value, and where it stood. Members are read straight down and `bad_key` is checked once.
struct stored_value {
	struct json_reader *reader;
	size_t at;
	json_t *value;
	const char *bad_key;
};

static void value_deinit(struct stored_value *stored)
{
	json_decref(stored->value);
}

static struct clrtrace_error *value_read(struct json_reader *reader, struct stored_value *stored)
{
	*stored = (struct stored_value){.reader = reader, .at = reader->at};
	return json_read_value(reader, &stored->value);
}

static struct clrtrace_error *value_check(const struct stored_value *stored, const char *what)
{
	if (!stored->bad_key)
		return NULL;
	return json_reader_fail(stored->reader, stored->at, "the \"%s\" of %s is missing or wrong",
				stored->bad_key, what);
}

static void require(struct stored_value *stored, bool condition, const char *key)
{
	if (!condition && !stored->bad_key)
		stored->bad_key = key;
}

// A member that is null or absent is 0.
static double number(struct stored_value *stored, const json_t *object, const char *key, double max)
{
	const json_t *value = json_object_get(object, key);
	double result = json_number_value(value);
	bool good = json_is_number(value) ? result >= 0 && result <= max
					  : !value || json_is_null(value);
	require(stored, good, key);
	return good ? result : 0;
}

static uint64_t count(struct stored_value *stored, const json_t *object, const char *key)
{
	return (uint64_t)llround(number(stored, object, key, COUNT_MAX));
}

// A run has none of the recorder's own samples.
static uint64_t count_without(struct stored_value *stored, const json_t *object, const char *key,
			      const char *part)
{
	uint64_t whole = count(stored, object, key);
	return whole - MIN(whole, count(stored, object, part));
}

// The samples under `key` but for `apart` of them, with their share of the weight.
static struct run_tally tally_without(struct stored_value *stored, const json_t *object,
				      const char *key, const char *weight_key, uint64_t apart)
{
	double all = (double)count(stored, object, key), kept = fmax(0, all - (double)apart);
	return (struct run_tally){kept, number(stored, object, weight_key, 0x1p64) *
						(kept / fmax(1, all))};
}

static enum tier tier_of(struct stored_value *stored, const char *name)
{
	enum tier tier = name ? tier_from_name(name, strlen(name)) : TIER_COUNT;
	require(stored, name, "tier");
	// A tier that a later release added is compiled code all the same.
	return tier == TIER_COUNT ? TIER_JIT : tier;
}

static uint64_t hex(struct stored_value *stored, const json_t *object, const char *key)
{
	const char *text = member_text(object, key);
	char *end = NULL;
	uint64_t value = text && starts_with(text, "0x") ? strtoull(text, &end, 16) : 0;
	require(stored, end && !*end, key);
	return value;
}

// Its scheme is 0 if the version has none.
static struct code_fingerprint fingerprint_of(struct stored_value *stored, const json_t *version)
{
	const json_t *from = json_object_get(version, "fingerprint");
	struct code_fingerprint result = {.scheme = count(stored, from, "scheme")};
	if (!result.scheme)
		return result;
	result.code = hex(stored, from, "code");
	result.shape = hex(stored, from, "shape");
	result.layout = hex(stored, from, "layout");
	const json_t *loop = json_object_get(from, "hot_loop");
	if (!json_is_object(loop))
		return result;
	result.loop = (struct hot_loop){
		.first = (uint32_t)number(stored, loop, "first", UINT32_MAX),
		.instructions = (uint32_t)number(stored, loop, "instructions", UINT32_MAX),
		.offset = (uint32_t)number(stored, loop, "offset", UINT32_MAX),
		.size = (uint32_t)number(stored, loop, "size", UINT32_MAX),
		.address = hex(stored, loop, "address")};
	require(stored, result.loop.size, "size");
	return result;
}

static struct clrtrace_error *read_method(void *context, struct json_reader *reader,
					  const char *key)
{
	(void)key;
	SCOPED(value_deinit) struct stored_value stored;
	TRY(value_read(reader, &stored));
	const json_t *from = stored.value, *version = NULL;
	struct run_method method = {
		.id = count(&stored, from, "id"),
		.module = member_text(from, "module"),
		.full_name = member_text(from, "name"),
		.name = {member_text(from, "namespace"), member_text(from, "method"),
			 member_text(from, "signature")},
		.waiting = json_is_true(json_object_get(from, "waiting")),
		.safepoint = json_is_true(json_object_get(from, "sampler_sink")),
		.self = count(&stored, from, "self"),
		.external = count(&stored, from, "self_external"),
		.inclusive = tally_without(&stored, from, "inclusive", "inclusive_weight",
					   count(&stored, from, "tracing_inclusive")),
		.weight = number(&stored, from, "self_weight", 0x1p64),
		.ns_per_op = number(&stored, from, "ns_per_op", 1e30),
	};
	require(&stored, method.full_name, "name");
	require(&stored, json_is_number(json_object_get(from, "self")), "self");

	AUTO_VEC VEC(enum tier) sequence = {0};
	AUTO_VEC VEC(struct run_body) bodies = {0};
	const json_t *versions = json_object_get(from, "versions");
	for (size_t i = 0; i < json_array_size(versions); i++) {
		version = json_array_get(versions, i);
		enum tier tier = tier_of(&stored, member_text(version, "tier"));
		TRY(vec_push(&sequence, tier));
		uint64_t own = count_without(&stored, version, "self", "tracing");
		method.by_tier[tier] = add_saturating(method.by_tier[tier], own);
		struct code_fingerprint fingerprint = fingerprint_of(&stored, version);
		if (fingerprint.scheme && own)
			TRY(vec_push(&bodies,
				     (struct run_body){
					     .tier = tier,
					     .variant = run_body_variant(
						     member_text(from, "type_arguments"), tier, i),
					     .self = own,
					     .fingerprint = fingerprint}));
		method.self -= MIN(method.self, count(&stored, version, "tracing"));
		method.weight -=
			fmin(method.weight, number(&stored, version, "tracing_weight", 0x1p64));
	}
	method.in_kernel = member_text(version, "address") &&
			   is_kernel_address(hex(&stored, version, "address"));
	const json_t *steps = version ? NULL : json_object_get(from, "sequence");
	for (size_t i = 0; i < json_array_size(steps); i++)
		TRY(vec_push(&sequence,
			     tier_of(&stored, json_string_value(json_array_get(steps, i)))));
	AUTO_VEC VEC(const char *) inlinees = {0};
	const json_t *inlined = json_object_get(version, "inlined");
	if (json_is_array(inlined))
		TRY(vec_reserve(&inlinees, 1));
	for (size_t i = 0; i < json_array_size(inlined); i++) {
		TRY(vec_push(&inlinees, json_string_value(json_array_get(inlined, i))));
		require(&stored, *vec_last(&inlinees), "inlined");
	}
	AUTO_VEC refusal_list refusals = {0};
	const json_t *refused = json_object_get(version, "not_inlined");
	for (size_t i = 0; i < json_array_size(refused); i++) {
		const json_t *item = json_array_get(refused, i);
		struct run_refusal refusal = {member_text(item, "name"),
					      member_text(item, "reason")};
		require(&stored, refusal.name && refusal.reason, "not_inlined");
		TRY(vec_push(&refusals, refusal));
	}
	method.code = (struct run_code){.sequence = sequence.items,
					.steps = sequence.count,
					.size = count(&stored, version, "size"),
					.inlinees = inlinees.items,
					.inlinee_count = inlinees.count,
					.refusals = refusals.items,
					.refusal_count = refusals.count};
	method.bodies = bodies.items;
	method.body_count = bodies.count;
	TRY(value_check(&stored, "a method"));
	return run_add_method(context, method);
}

static struct clrtrace_error *read_iteration(void *context, struct json_reader *reader,
					     const char *key)
{
	(void)key;
	struct run *run = context;
	SCOPED(value_deinit) struct stored_value stored;
	TRY(value_read(reader, &stored));
	const json_t *from = stored.value;
	// The clocks of merged files can put an iteration before the start of the trace.
	double ms = json_number_value(json_object_get(from, "end_ms")) -
		    json_number_value(json_object_get(from, "start_ms"));
	require(&stored,
		json_is_number(json_object_get(from, "end_ms")) && ms >= 0 && ms < COUNT_MAX,
		"end_ms");
	struct run_iteration iteration = {round(ms * 1e6),
					  number(&stored, from, "operations", 0x1p64)};
	TRY(value_check(&stored, "an iteration"));
	return vec_push(&run->iterations, iteration);
}

static struct clrtrace_error *read_benchmark_member(void *context, struct json_reader *reader,
						    const char *key)
{
	struct run *run = context;
	if (same_text(key, "iterations"))
		return json_read_items(reader, read_iteration, run);
	json_auto_t *value = NULL;
	TRY(json_read_value(reader, &value));
	const char **text = same_text(key, "name")  ? &run->benchmark_name
			    : same_text(key, "job") ? &run->benchmark_job
						    : NULL;
	if (!text)
		return NULL;
	*text = json_string_value(value);
	return run_keep_text(run, text);
}

// Words that a later release added are RESOLVED and AREA_UNKNOWN.
static struct run_unnamed unnamed_kind(const json_t *row)
{
	struct run_unnamed kind = {.reason = RESOLVED, .area = AREA_UNKNOWN};
	for (enum unresolved_reason reason = 0; reason < UNRESOLVED_REASON_COUNT; reason++) {
		if (same_text(member_text(row, "reason"), unresolved_name(reason)))
			kind.reason = reason;
	}
	for (enum area area = 0; area < AREA_COUNT; area++) {
		if (same_text(member_text(row, "area"), area_name(area)))
			kind.area = area;
	}
	return kind;
}

static struct clrtrace_error *read_unnamed(struct stored_value *unnamed, struct run *run)
{
	for (size_t i = 0; i < json_array_size(unnamed->value); i++) {
		const json_t *row = json_array_get(unnamed->value, i);
		uint64_t self = count_without(unnamed, row, "self", "tracing"),
			 waiting = count(unnamed, row, "waiting");
		waiting = MIN(waiting, self);
		run->unnamed_waiting = add_saturating(run->unnamed_waiting, waiting);
		struct run_unnamed running = unnamed_kind(row);
		running.self = tally_without(unnamed, row, "self", "self_weight",
					     waiting + count(unnamed, row, "tracing"));
		TRY(vec_push(&run->unnamed, running));
		if (unresolved_may_be_managed(running.reason))
			run->hidden += running.self.samples;
	}
	return value_check(unnamed, "a row of unnamed samples");
}

static struct clrtrace_error *read_settings(json_t *object, struct run *run)
{
	if (!json_is_object(object))
		return NULL;
	AUTO_VEC VEC(struct setting) items = {0};
	const char *name;
	json_t *value;
	json_object_foreach(object, name, value)
	{
		if (json_is_string(value))
			TRY(vec_push(&items, (struct setting){name, json_string_value(value)}));
	}
	return run_keep_settings(run,
				 &(struct settings){.items = items.items, .count = items.count});
}

static struct clrtrace_error *read_process_member(void *context, struct json_reader *reader,
						  const char *key)
{
	struct stored_process *process = context;
	struct run *run = process->run;
	if (same_text(key, "methods"))
		return json_read_items(reader, read_method, run);
	if (same_text(key, "benchmark") && json_reader_peek(reader) == '{')
		return json_read_members(reader, read_benchmark_member, run);
	SCOPED(value_deinit) struct stored_value stored;
	TRY(value_read(reader, &stored));
	if (same_text(key, "samples")) {
		run->total = count_without(&stored, stored.value, "total", "tracing");
		run->named = count_without(&stored, stored.value, "named", "tracing_named");
		run->waiting = count(&stored, stored.value, "waiting");
		run->folded_native = json_is_true(json_object_get(stored.value, "folded_native"));
		run->weight = number(&stored, stored.value, "weight", 0x1p64);
		run->weight -=
			fmin(run->weight, number(&stored, stored.value, "tracing_weight", 0x1p64));
		return value_check(&stored, "a process's samples");
	}
	if (same_text(key, "unnamed"))
		return read_unnamed(&stored, run);
	if (same_text(key, "settings"))
		return read_settings(stored.value, run);
	if (same_text(key, "runtime")) {
		run->runtime_version = member_text(stored.value, "version");
		return run_keep_text(run, &run->runtime_version);
	}
	if (same_text(key, "pid") && json_is_number(stored.value))
		run->pid = (uint32_t)fmin(fmax(json_number_value(stored.value), 0), PID_UNKNOWN);
	if (same_text(key, "primary"))
		process->primary = json_is_true(stored.value);
	if (same_text(key, "dotnet"))
		process->managed = maybe_from(json_is_true(stored.value));
	const char **text = same_text(key, "name")	     ? &run->process_name
			    : same_text(key, "command_line") ? &run->command_line
							     : NULL;
	if (!text)
		return NULL;
	*text = json_string_value(stored.value);
	return run_keep_text(run, text);
}

static struct clrtrace_error *stored_process_read(struct json_reader *reader,
						  struct stored_process *process)
{
	struct run *run = process->run = calloc(1, sizeof(*run));
	TRY_ALLOC(run);
	run->pid = PID_UNKNOWN;
	TRY(json_read_members(reader, read_process_member, process));
	if (process->managed == MAYBE_UNKNOWN)
		process->managed = maybe_from(run->runtime_version);
	// Release 1.0.0 stored no job.
	struct benchmark_case measured = run_case(run);
	if (run->iterations.count)
		TRY(benchmark_case_complete(&measured, run->command_line, &run->arena));
	run->benchmark_name = measured.name;
	run->benchmark_job = measured.job;
	return run_finish(run);
}

static void stored_process_deinit(struct stored_process *process)
{
	run_destroy(TAKE(process->run));
}

struct report_reader {
	const struct selection_options *options;
	struct json_reader reader;
	json_t *head;	 // the members "schema", "trace" and "findings"
	bool every_case; // the measured processes go to `runs`, and not to `best`
	struct stored_process best;
	run_list runs;
	size_t processes, measured; // of the whole report
	size_t benchmarks;	    // measured, and wanted
};

static void reading_deinit(struct report_reader *reading)
{
	json_reader_deinit(&reading->reader);
	json_decref(reading->head);
	stored_process_deinit(&reading->best);
	run_list_deinit(&reading->runs);
}

static bool is_wanted(const struct selection_options *options, const struct run *run)
{
	if (options->has_pid && run->pid != options->pid)
		return false;
	if (run->iterations.count ? !selection_has_case(options, run_case(run))
				  : options->benchmark_case || options->only_case)
		return false;
	return pattern_matches(options->process, run->process_name) ||
	       pattern_matches(options->process, run->command_line);
}

// As a profile picks its primary process. A report that is stored without --benchmark shows only by
// "primary" which process ran one.
static int process_rank(const struct stored_process *process)
{
	return process->primary ? 2 : process->managed == MAYBE_YES;
}

static bool is_better(const struct report_reader *reading, const struct stored_process *process)
{
	const struct stored_process *best = &reading->best;
	int order = best->run ? process_rank(process) - process_rank(best) : 1;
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
	bool measured = process.run->iterations.count;
	reading->measured += measured;
	if (!is_wanted(reading->options, process.run)) {
		TRY(pattern_check(reading->options->benchmark_case));
		return pattern_check(reading->options->process);
	}
	reading->benchmarks += measured;
	if (measured && reading->every_case)
		return vec_push(&reading->runs, TAKE(process.run));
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
	bool counted = !json_is_false(json_object_get(trace, "complete")) &&
		       !json_object_get(json_object_get(trace, "losses"),
					loss_kinds[LOSS_BUFFERS_DROPPED].key);
	run->lost = counted ? fmax(0, json_number_value(json_object_get(trace, "events_lost")))
			    : (double)INFINITY;

	const json_t *findings = json_object_get(reading->head, "findings");
	for (size_t i = 0; i < json_array_size(findings); i++) {
		const json_t *finding = json_array_get(findings, i);
		const json_t *pid = json_object_get(finding, "pid");
		if (member_text(finding, "code") &&
		    (!json_is_number(pid) || json_number_value(pid) == run->pid))
			run_add_finding(run, member_text(finding, "code"));
	}
	TRY(run_keep_text(run, &run->path));
	TRY(run_keep_text(run, &run->counter));
	TRY(run_keep_text(run, &run->weight_unit));
	return run_keep_text(run, &run->sample_source);
}

static struct clrtrace_error *finish_run(const struct report_reader *reading, struct run *run)
{
	if (reading->options->fold_native && !run->folded_native)
		return error_new(
			CLRTRACE_ERROR_USAGE,
			"%s: --fold-native needs a report that was stored with --fold-native",
			reading->reader.path);
	TRY(describe_trace(reading, run));
	if (same_text(run->sample_source, sampler_name(SAMPLER_EVENTPIPE)))
		run_mark_known_calls(run);
	return NULL;
}

// Leaves at least one run in `runs`.
static struct clrtrace_error *read_report(struct report_reader *reading, const char *path,
					  const char *encoding)
{
	const struct selection_options *options = reading->options;
	if (options->has_tid || options->has_from || options->has_to)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: a stored report cannot be narrowed by --thread, --from or "
				 "--to; give them to `report` instead",
				 path);
	reading->reader = (struct json_reader){
		.path = path, .encoding = encoding, .code = CLRTRACE_ERROR_INPUT};
	TRY_ALLOC(reading->head = json_object());
	TRY(json_reader_load(&reading->reader, LIMIT_STORED_REPORT_BYTES));
	TRY(json_read_members(&reading->reader, read_member, reading));
	TRY(json_read_end(&reading->reader));
	TRY(check_schema(reading));
	if (!reading->processes)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: there is no process to compare", path);
	if (options->benchmark && !reading->measured)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: %s needs a report that was stored with --benchmark", path,
				 options->benchmark_case ? "--case" : "--benchmark");
	if (!reading->runs.count && reading->best.run)
		TRY(vec_push(&reading->runs, TAKE(reading->best.run)));
	if (!reading->runs.count || (options->benchmark && !reading->benchmarks))
		return error_new(CLRTRACE_ERROR_USAGE, "%s: no %s matches", path,
				 options->benchmark_case ? "benchmark case" : "process");
	vec_each(run, &reading->runs)
		TRY(finish_run(reading, *run));
	return NULL;
}

struct clrtrace_error *report_file_read(const char *path, const char *encoding,
					const struct selection_options *options, struct run **run)
{
	SCOPED(reading_deinit) struct report_reader reading = {.options = options};
	TRY(read_report(&reading, path, encoding));
	*run = TAKE(reading.runs.items[0]);
	return NULL;
}

struct clrtrace_error *report_file_read_all(const char *path, const char *encoding,
					    const struct selection_options *options, run_list *runs)
{
	SCOPED(reading_deinit)
	struct report_reader reading = {.options = options, .every_case = true};
	TRY(read_report(&reading, path, encoding));
	vec_each(run, &reading.runs)
		TRY(vec_push(runs, TAKE(*run)));
	return NULL;
}
