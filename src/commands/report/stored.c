// Reads a stored report as a run. Members may come in any order, and unknown ones are passed over,
// as a later release may add some.
#include "commands/report/report.h"

#include "base/limits.h"
#include "parsers/input/json_tree.h"

#include <math.h>

// One entry of "processes".
struct stored_process {
	struct run *run;   // finished, but without what the report says of the whole trace
	bool only_sampled; // see report_file_read_sampled()
	enum maybe managed;
	bool primary;
};

// Above this a double no longer holds every whole number.
#define COUNT_MAX 0x1p53

// A parsed value, and where it stood. Members are read straight down and `bad_key` is checked once.
struct stored_value {
	struct json_reader *reader;
	size_t at;
	struct json_tree tree;
	const struct json_node *value;
	const char *bad_key;
};

static void value_deinit(struct stored_value *stored)
{
	json_tree_deinit(&stored->tree);
}

static struct clrtrace_error *value_read(struct json_reader *reader, struct stored_value *stored)
{
	*stored = (struct stored_value){.reader = reader, .at = reader->at};
	TRY(json_read_tree(reader, &stored->tree));
	stored->value = stored->tree.nodes.items;
	return NULL;
}

static struct clrtrace_error *value_check(const struct stored_value *stored, const char *what)
{
	if (!stored->bad_key)
		return NULL;
	return json_reader_fail(stored->reader, stored->at, "the \"%s\" of %s is missing or wrong",
				stored->bad_key, what);
}

static const char *text_at(const struct json_node *object, const char *key)
{
	return node_text(node_member(object, key));
}

static void require(struct stored_value *stored, bool condition, const char *key)
{
	if (!condition && !stored->bad_key)
		stored->bad_key = key;
}

// A member that is null or absent is 0.
static double number(struct stored_value *stored, const struct json_node *object, const char *key,
		     double max)
{
	const struct json_node *value = node_member(object, key);
	double result = node_number(value);
	bool good = node_is(value, NODE_NUMBER) ? result >= 0 && result <= max
						: !value || node_is(value, NODE_NULL);
	require(stored, good, key);
	return good ? result : 0;
}

static uint64_t count(struct stored_value *stored, const struct json_node *object, const char *key)
{
	return (uint64_t)llround(number(stored, object, key, COUNT_MAX));
}

// A run has none of the recorder's own samples.
static uint64_t count_without(struct stored_value *stored, const struct json_node *object,
			      const char *key, const char *part)
{
	uint64_t whole = count(stored, object, key);
	return whole - MIN(whole, count(stored, object, part));
}

// The samples under `key` but for `apart` of them, with their share of the weight.
static struct run_tally tally_without(struct stored_value *stored, const struct json_node *object,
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

static uint64_t hex(struct stored_value *stored, const struct json_node *object, const char *key)
{
	const char *text = text_at(object, key);
	char *end = NULL;
	uint64_t value = text && starts_with(text, "0x") ? strtoull(text, &end, 16) : 0;
	require(stored, end && !*end, key);
	return value;
}

// Its scheme is 0 if the version has none.
static struct code_fingerprint fingerprint_of(struct stored_value *stored,
					      const struct json_node *version)
{
	const struct json_node *from = node_member(version, "fingerprint");
	struct code_fingerprint result = {.scheme = count(stored, from, "scheme")};
	if (!result.scheme)
		return result;
	result.code = hex(stored, from, "code");
	result.shape = hex(stored, from, "shape");
	result.layout = hex(stored, from, "layout");
	const struct json_node *loop = node_member(from, "hot_loop");
	if (!node_is(loop, NODE_OBJECT))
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
	const struct stored_process *process = context;
	const struct json_node *from = stored.value, *version = NULL,
			       *self = node_member(from, "self");
	if (process->only_sampled && node_is(self, NODE_NUMBER) && node_number(self) == 0)
		return NULL;
	struct run_method method = {
		.id = count(&stored, from, "id"),
		.module = text_at(from, "module"),
		.full_name = text_at(from, "name"),
		.name = {text_at(from, "namespace"), text_at(from, "method"),
			 text_at(from, "signature")},
		.waiting = node_is(node_member(from, "waiting"), NODE_TRUE),
		.safepoint = node_is(node_member(from, "sampler_sink"), NODE_TRUE),
		.self = count(&stored, from, "self"),
		.external = count(&stored, from, "self_external"),
		.inclusive = tally_without(&stored, from, "inclusive", "inclusive_weight",
					   count(&stored, from, "tracing_inclusive")),
		.weight = number(&stored, from, "self_weight", 0x1p64),
		.ns_per_op = number(&stored, from, "ns_per_op", 1e30),
	};
	require(&stored, method.full_name, "name");
	require(&stored, node_is(self, NODE_NUMBER), "self");

	AUTO_VEC VEC(enum tier) sequence = {0};
	AUTO_VEC VEC(struct run_body) bodies = {0};
	const struct json_node *versions = node_member(from, "versions");
	node_each(each, versions, NODE_LIST) {
		version = each;
		enum tier tier = tier_of(&stored, text_at(version, "tier"));
		TRY(vec_push(&sequence, tier));
		uint64_t own = count_without(&stored, version, "self", "tracing");
		method.by_tier[tier] = add_saturating(method.by_tier[tier], own);
		struct code_fingerprint fingerprint = fingerprint_of(&stored, version);
		if (fingerprint.scheme && own)
			TRY(vec_push(&bodies,
				     (struct run_body){.tier = tier,
						       .variant = run_body_variant(
							       text_at(from, "type_arguments"),
							       tier, sequence.count - 1),
						       .self = own,
						       .fingerprint = fingerprint}));
		method.self -= MIN(method.self, count(&stored, version, "tracing"));
		method.weight -=
			fmin(method.weight, number(&stored, version, "tracing_weight", 0x1p64));
	}
	method.in_kernel =
		text_at(version, "address") && is_kernel_address(hex(&stored, version, "address"));
	const struct json_node *steps = version ? NULL : node_member(from, "sequence");
	node_each(step, steps, NODE_LIST)
		TRY(vec_push(&sequence, tier_of(&stored, node_text(step))));
	AUTO_VEC VEC(const char *) inlinees = {0};
	const struct json_node *inlined = node_member(version, "inlined");
	if (node_is(inlined, NODE_LIST))
		TRY(vec_reserve(&inlinees, 1));
	node_each(name, inlined, NODE_LIST) {
		TRY(vec_push(&inlinees, node_text(name)));
		require(&stored, *vec_last(&inlinees), "inlined");
	}
	AUTO_VEC refusal_list refusals = {0};
	const struct json_node *refused = node_member(version, "not_inlined");
	node_each(item, refused, NODE_LIST) {
		struct run_refusal refusal = {text_at(item, "name"), text_at(item, "reason")};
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
	return run_add_method(process->run, method);
}

static struct clrtrace_error *read_iteration(void *context, struct json_reader *reader,
					     const char *key)
{
	(void)key;
	struct run *run = context;
	SCOPED(value_deinit) struct stored_value stored;
	TRY(value_read(reader, &stored));
	const struct json_node *from = stored.value;
	// The clocks of merged files can put an iteration before the start of the trace.
	double ms = node_number(node_member(from, "end_ms")) -
		    node_number(node_member(from, "start_ms"));
	require(&stored,
		node_is(node_member(from, "end_ms"), NODE_NUMBER) && ms >= 0 && ms < COUNT_MAX,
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
	SCOPED(value_deinit) struct stored_value stored;
	TRY(value_read(reader, &stored));
	const char **text = same_text(key, "name")  ? &run->benchmark_name
			    : same_text(key, "job") ? &run->benchmark_job
						    : NULL;
	if (!text)
		return NULL;
	*text = node_text(stored.value);
	return run_keep_text(run, text);
}

// Words that a later release added are RESOLVED and AREA_UNKNOWN.
static struct run_unnamed unnamed_kind(const struct json_node *row)
{
	struct run_unnamed kind = {.reason = RESOLVED, .area = AREA_UNKNOWN};
	for (enum unresolved_reason reason = 0; reason < UNRESOLVED_REASON_COUNT; reason++) {
		if (same_text(text_at(row, "reason"), unresolved_name(reason)))
			kind.reason = reason;
	}
	for (enum area area = 0; area < AREA_COUNT; area++) {
		if (same_text(text_at(row, "area"), area_name(area)))
			kind.area = area;
	}
	return kind;
}

static struct clrtrace_error *read_unnamed(struct stored_value *unnamed, struct run *run)
{
	node_each(row, unnamed->value, NODE_LIST) {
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

static struct clrtrace_error *read_settings(const struct json_node *object, struct run *run)
{
	if (!node_is(object, NODE_OBJECT))
		return NULL;
	AUTO_VEC VEC(struct setting) items = {0};
	node_each(member, object, NODE_OBJECT) {
		const char *name = pool_add_bytes(&run->strings, member->key, member->key_size);
		TRY_ALLOC(name);
		if (node_text(member))
			TRY(vec_push(&items, (struct setting){name, node_text(member)}));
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
		return json_read_items(reader, read_method, process);
	if (same_text(key, "benchmark") && json_reader_peek(reader) == '{')
		return json_read_members(reader, read_benchmark_member, run);
	SCOPED(value_deinit) struct stored_value stored;
	TRY(value_read(reader, &stored));
	if (same_text(key, "samples")) {
		run->total = count_without(&stored, stored.value, "total", "tracing");
		run->named = count_without(&stored, stored.value, "named", "tracing_named");
		run->waiting = count(&stored, stored.value, "waiting");
		run->folded_native = node_is(node_member(stored.value, "folded_native"), NODE_TRUE);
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
		run->runtime_version = text_at(stored.value, "version");
		return run_keep_text(run, &run->runtime_version);
	}
	if (same_text(key, "pid") && node_is(stored.value, NODE_NUMBER))
		run->pid = (uint32_t)fmin(fmax(node_number(stored.value), 0), PID_UNKNOWN);
	if (same_text(key, "primary"))
		process->primary = node_is(stored.value, NODE_TRUE);
	if (same_text(key, "dotnet"))
		process->managed = maybe_from(node_is(stored.value, NODE_TRUE));
	const char **text = same_text(key, "name")	     ? &run->process_name
			    : same_text(key, "command_line") ? &run->command_line
							     : NULL;
	if (!text)
		return NULL;
	*text = node_text(stored.value);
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
	struct stored_value schema, trace, findings;
	bool only_sampled;
	struct stored_process best; // of those without measured iterations; the others go to `runs`
	run_list runs;
	size_t processes, measured; // of the whole report
};

static void reading_deinit(struct report_reader *reading)
{
	json_reader_deinit(&reading->reader);
	value_deinit(&reading->schema);
	value_deinit(&reading->trace);
	value_deinit(&reading->findings);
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
	SCOPED(stored_process_deinit)
	struct stored_process process = {.only_sampled = reading->only_sampled};
	TRY(stored_process_read(reader, &process));
	reading->processes++;
	bool measured = process.run->iterations.count;
	reading->measured += measured;
	if (!is_wanted(reading->options, process.run)) {
		TRY(pattern_check(reading->options->benchmark_case));
		return pattern_check(reading->options->process);
	}
	if (measured)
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
	const char *schema = node_text(reading->schema.value), *path = reading->reader.path;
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
	SCOPED(value_deinit) struct stored_value unknown = {0};
	struct stored_value *member = same_text(key, "schema")	   ? &reading->schema
				      : same_text(key, "trace")	   ? &reading->trace
				      : same_text(key, "findings") ? &reading->findings
								   : &unknown;
	value_deinit(member);
	TRY(value_read(reader, member));
	return member == &reading->schema ? check_schema(reading) : NULL;
}

static struct clrtrace_error *describe_trace(const struct report_reader *reading, struct run *run)
{
	const struct json_node *trace = reading->trace.value;
	run->path = text_at(trace, "path");
	if (!run->path || same_text(run->path, "-"))
		run->path = reading->reader.path;
	run->sample_source = text_at(trace, "sample_source");
	run->counter = text_at(trace, "counter");
	run->weight_unit = text_at(trace, "weight_unit");
	double interval = node_number(node_member(trace, "sample_interval_ms"));
	run->sample_interval_ms = interval >= 1e-9 && interval <= 1e9 ? interval : 0;
	run->benchmarks = run->iterations.count ? reading->runs.count : 0;
	bool counted =
		!node_is(node_member(trace, "complete"), NODE_FALSE) &&
		!node_member(node_member(trace, "losses"), loss_kinds[LOSS_BUFFERS_DROPPED].key);
	run->lost = counted ? fmax(0, node_number(node_member(trace, "events_lost")))
			    : (double)INFINITY;

	const struct json_node *findings = reading->findings.value;
	node_each(finding, findings, NODE_LIST) {
		const struct json_node *pid = node_member(finding, "pid");
		if (text_at(finding, "code") &&
		    (!node_is(pid, NODE_NUMBER) || node_number(pid) == run->pid))
			run_add_finding(run, text_at(finding, "code"));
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

static struct clrtrace_error *read_report(struct report_reader *reading, const char *path,
					  const char *encoding, run_list *runs)
{
	const struct selection_options *options = reading->options;
	if (options->has_tid || options->has_from || options->has_to)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: a stored report cannot be narrowed by --thread, --from or "
				 "--to; give them to `report` instead",
				 path);
	reading->reader = (struct json_reader){
		.path = path, .encoding = encoding, .code = CLRTRACE_ERROR_INPUT};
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
	if (!reading->runs.count && reading->best.run && !options->benchmark)
		TRY(vec_push(&reading->runs, TAKE(reading->best.run)));
	if (!reading->runs.count)
		return error_new(CLRTRACE_ERROR_USAGE, "%s: no %s matches", path,
				 options->benchmark_case ? "benchmark case" : "process");
	vec_each(run, &reading->runs)
		TRY(finish_run(reading, *run));
	vec_each(run, &reading->runs)
		TRY(vec_push(runs, TAKE(*run)));
	return NULL;
}

struct clrtrace_error *report_file_read_all(const char *path, const char *encoding,
					    const struct selection_options *options, run_list *runs)
{
	SCOPED(reading_deinit) struct report_reader reading = {.options = options};
	return read_report(&reading, path, encoding, runs);
}

struct clrtrace_error *report_file_read_sampled(const char *path, const char *encoding,
						const struct selection_options *options,
						run_list *runs)
{
	SCOPED(reading_deinit)
	struct report_reader reading = {.options = options, .only_sampled = true};
	return read_report(&reading, path, encoding, runs);
}
