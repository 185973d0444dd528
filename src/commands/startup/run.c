// A startup_run from a trace, and from stored JSON. Members may come in any order, and unknown ones
// are passed over, as a later release may add some.
#include "commands/startup/causes.h"

#include "base/limits.h"
#include "parsers/input/json_reader.h"
#include "parsers/input/text_file.h"

#include <math.h>

void startup_run_deinit(struct startup_run *run)
{
	vec_free(&run->methods);
	pool_deinit(&run->strings);
}

static struct clrtrace_error *keep(struct startup_run *run, const char **text)
{
	if (*text)
		TRY_ALLOC(*text = pool_add(&run->strings, *text));
	return NULL;
}

static struct clrtrace_error *add_method(struct startup_run *run, struct startup_run_method method)
{
	struct spelled_method *spelled = &method.spelled;
	const char **texts[] = {&spelled->full_name,	  &spelled->name.type,
				&spelled->name.method,	  &spelled->name.signature,
				&spelled->type_arguments, &method.module,
				&method.detail,		  &method.caller};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(keep(run, texts[i]));
	return vec_push(&run->methods, method);
}

static struct clrtrace_error *keep_description(struct startup_run *run)
{
	// What may be tracing's is left out, so that a count stays a lower bound.
	vec_each(method, &run->methods) {
		method->from_tracing |= method->tracing_unknown;
		if (method->tracing_unknown && !run->incomplete)
			run->incomplete = "it does not show which methods only tracing needed";
	}
	TRY(keep(run, &run->path));
	TRY(keep(run, &run->bounds.until));
	return keep(run, &run->incomplete);
}

struct clrtrace_error *startup_run_from_trace(struct startup_run *run, struct request *request,
					      const char *path, struct pattern *until)
{
	load_with_jit_causes(&request->load);
	struct trace *trace = NULL;
	TRY(request_trace(request, path, &trace));
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	TRY(analysis_create(trace, &request->selection, &analysis));
	SCOPED(startup_deinit) struct startup startup = {0};
	TRY(startup_init(&startup, analysis, until));
	const struct startup_process *process = startup.primary;
	if (!process)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: no process is known to have run .NET",
				 path);
	run->path = path;
	run->bounds = startup.bounds;
	run->incomplete = process->incomplete;
	run->may_end_late = process->window.may_end_late;
	run->has_losses = trace_has_losses(trace);
	vec_each(method, &process->methods) {
		const struct jitted_method *jitted = method->jitted;
		const struct module *module = jitted->method->module;
		struct startup_run_method kept = {
			.spelled = spelled_method_of(jitted->method),
			.module = module ? module->name : NULL,
			.detail = jitted->detail,
			.caller = method->caller ? method->caller->full_name : NULL,
			.cause = jitted->cause,
			.jit_ns = jitted->version->jit_ns,
			.from_tracing = jitted->from_tracing,
			.tracing_unknown = jitted->tracing_unknown};
		TRY(add_method(run, kept));
	}
	return keep_description(run);
}

// One entry of "processes".
struct stored_startup {
	struct startup_run run; // only its methods
	json_t *description;	// its other members
	bool listed;
};

static void stored_startup_deinit(struct stored_startup *process)
{
	startup_run_deinit(&process->run);
	json_decref(process->description);
}

struct startup_reader {
	const struct selection_options *options; // NULL to read no process
	struct json_reader reader;
	json_t *head; // all members but "processes"
	struct stored_startup best;
	size_t processes;
};

static void startup_reader_deinit(struct startup_reader *reading)
{
	json_reader_deinit(&reading->reader);
	json_decref(reading->head);
	stored_startup_deinit(&reading->best);
}

static double member_number(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static struct clrtrace_error *read_method(void *context, struct json_reader *reader,
					  const char *key)
{
	(void)key;
	size_t at = reader->at;
	json_auto_t *from = NULL;
	TRY(json_read_value(reader, &from));
	const char *cause = member_text(from, "cause");
	if (!member_text(from, "name") || !cause)
		return json_reader_fail(reader, at, "a method lacks its \"name\" or its \"cause\"");
	double jit_ms = member_number(from, "jit_ms");
	struct startup_run_method method = {
		.spelled = {.full_name = member_text(from, "name"),
			    .name = {member_text(from, "namespace"), member_text(from, "method"),
				     member_text(from, "signature")},
			    .type_arguments = member_text(from, "type_arguments")},
		.module = member_text(from, "module"),
		.detail = member_text(from, "detail"),
		.caller = member_text(from, "caller"),
		.cause = jit_cause_from_name(cause),
		.jit_ns = jit_ms >= 0 ? time_after_ms(0, jit_ms) : TIME_UNKNOWN,
		.from_tracing = json_is_true(json_object_get(from, "from_tracing")),
		.tracing_unknown = json_is_true(json_object_get(from, "tracing_unknown"))};
	method.cause = method.cause == CAUSE_COUNT ? CAUSE_UNKNOWN : method.cause;
	return add_method(context, method);
}

static struct clrtrace_error *read_into(json_t *object, struct json_reader *reader, const char *key)
{
	json_auto_t *value = NULL;
	TRY(json_read_value(reader, &value));
	return json_object_set(object, key, value) ? error_no_memory() : NULL;
}

static struct clrtrace_error *read_process_member(void *context, struct json_reader *reader,
						  const char *key)
{
	struct stored_startup *process = context;
	if (!same_text(key, "methods"))
		return read_into(process->description, reader, key);
	process->listed = true;
	return json_read_items(reader, read_method, &process->run);
}

static struct clrtrace_error *read_process(void *context, struct json_reader *reader,
					   const char *key)
{
	(void)key;
	struct startup_reader *reading = context;
	const struct selection_options *options = reading->options;
	size_t at = reader->at;
	SCOPED(stored_startup_deinit)
	struct stored_startup process = {.description = json_object()};
	TRY_ALLOC(process.description);
	TRY(json_read_members(reader, read_process_member, &process));
	const json_t *about = process.description;
	if (!process.listed || !json_object_get(about, "incomplete"))
		return json_reader_fail(reader, at,
					"a process lacks its \"methods\" or its \"incomplete\"");
	reading->processes++;
	bool wanted = (!options->has_pid || member_number(about, "pid") == options->pid) &&
		      (pattern_matches(options->process, member_text(about, "name")) ||
		       pattern_matches(options->process, member_text(about, "command_line")));
	if (wanted && (!reading->best.listed || json_is_true(json_object_get(about, "primary")))) {
		struct stored_startup worse = reading->best;
		reading->best = process;
		process = worse;
	}
	return pattern_check(options->process);
}

static struct clrtrace_error *read_member(void *context, struct json_reader *reader,
					  const char *key)
{
	struct startup_reader *reading = context;
	if (!same_text(key, "processes"))
		return read_into(reading->head, reader, key);
	return reading->options ? json_read_items(reader, read_process, reading)
				: json_read_value(reader, NULL);
}

// A file of another kind is refused as that, whatever else is wrong with it.
static struct clrtrace_error *read_file(struct startup_reader *reading, const char *path,
					const char *encoding)
{
	reading->reader = (struct json_reader){
		.path = path, .encoding = encoding, .code = CLRTRACE_ERROR_INPUT};
	TRY_ALLOC(reading->head = json_object());
	TRY(json_reader_load(&reading->reader, LIMIT_STORED_REPORT_BYTES));
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = json_read_members(&reading->reader, read_member, reading);
	const char *schema = member_text(reading->head, "schema");
	if (same_text(schema, STARTUP_SCHEMA) || (error && !schema))
		return error ? TAKE(error) : json_read_end(&reading->reader);
	if (schema && starts_with(schema, "clrtrace.startup/"))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: %.60s is newer than this clrtrace", path, schema);
	return error_new(
		CLRTRACE_ERROR_NOT_A_TRACE,
		"%s: this is %.60s, and neither a trace nor the output of `startup --json`", path,
		schema ? schema : "JSON");
}

bool startup_file_is_stored(const char *path, const char *encoding)
{
	bool is_json = false;
	clrtrace_error_free(text_file_is_json(path, &is_json));
	SCOPED(startup_reader_deinit) struct startup_reader reading = {0};
	if (is_json)
		clrtrace_error_free(read_file(&reading, path, encoding));
	const char *schema = member_text(reading.head, "schema");
	return schema && starts_with(schema, "clrtrace.startup/");
}

struct clrtrace_error *startup_run_from_file(struct startup_run *run, const char *path,
					     const char *encoding,
					     const struct selection_options *options)
{
	SCOPED(startup_reader_deinit) struct startup_reader reading = {.options = options};
	TRY(read_file(&reading, path, encoding));
	const json_t *selection = json_object_get(reading.head, "selection");
	if (json_is_true(json_object_get(selection, "partial")))
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: this lists only some methods; store it without --top, "
				 "--method, --module, --thread and --benchmark",
				 path);
	if (!reading.processes)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: there is no process to compare", path);
	if (!reading.best.listed)
		return error_new(CLRTRACE_ERROR_USAGE, "%s: no process matches", path);
	const json_t *about = reading.best.description;
	*run = reading.best.run;
	reading.best.run = (struct startup_run){0};
	run->path = member_text(json_object_get(reading.head, "trace"), "path");
	run->path = run->path && !same_text(run->path, "-") ? run->path : path;
	run->bounds = (struct startup_bounds){.from_ms = member_number(selection, "from_ms"),
					      .to_ms = member_number(selection, "to_ms"),
					      .until = member_text(selection, "until")};
	run->incomplete = member_text(about, "incomplete");
	run->may_end_late = json_is_true(json_object_get(about, "may_end_late"));
	const json_t *findings = json_object_get(reading.head, "findings");
	for (size_t i = 0; i < json_array_size(findings); i++) {
		const char *code = member_text(json_array_get(findings, i), "code");
		run->has_losses |= finding_code_effect(code) == EFFECT_LOSS;
	}
	return keep_description(run);
}
