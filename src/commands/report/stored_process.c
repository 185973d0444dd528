#include "commands/report/stored_process.h"

#include <math.h>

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

static enum tier tier_of(struct stored_value *stored, const char *name)
{
	enum tier tier = name ? tier_from_name(name, strlen(name)) : TIER_COUNT;
	require(stored, name, "tier");
	// A tier that a later release added is compiled code all the same.
	return tier == TIER_COUNT ? TIER_JIT : tier;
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
		.weight = number(&stored, from, "self_weight", 0x1p64),
		.ns_per_op = number(&stored, from, "ns_per_op", 1e30),
	};
	require(&stored, method.full_name, "name");
	require(&stored, json_is_number(json_object_get(from, "self")), "self");

	AUTO_VEC VEC(enum tier) sequence = {0};
	const json_t *versions = json_object_get(from, "versions");
	for (size_t i = 0; i < json_array_size(versions); i++) {
		version = json_array_get(versions, i);
		enum tier tier = tier_of(&stored, member_text(version, "tier"));
		TRY(vec_push(&sequence, tier));
		method.by_tier[tier] =
			add_saturating(method.by_tier[tier], count(&stored, version, "self"));
	}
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
	method.code = (struct run_code){.sequence = sequence.items,
					.steps = sequence.count,
					.size = count(&stored, version, "size"),
					.inlinees = inlinees.items,
					.inlinee_count = inlinees.count};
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
	const json_t *from = stored.value, *methods = json_object_get(from, "methods");
	// The clocks of merged files can put an iteration before the start of the trace.
	double ms = json_number_value(json_object_get(from, "end_ms")) -
		    json_number_value(json_object_get(from, "start_ms"));
	require(&stored,
		json_is_number(json_object_get(from, "end_ms")) && ms >= 0 && ms < COUNT_MAX,
		"end_ms");
	struct run_iteration iteration = {round(ms * 1e6),
					  number(&stored, from, "operations", 0x1p64)};
	run->counts_by_iteration =
		json_is_array(methods) && (run->counts_by_iteration || !run->iterations.count);
	for (size_t i = 0; i < json_array_size(methods); i++) {
		const json_t *entry = json_array_get(methods, i);
		TRY(vec_push(&run->counts, (struct iteration_count){count(&stored, entry, "id"),
								    count(&stored, entry, "self"),
								    run->iterations.count}));
	}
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
	if (!same_text(key, "name"))
		return NULL;
	run->benchmark_name = json_string_value(value);
	return run_keep_text(run, &run->benchmark_name);
}

static struct clrtrace_error *count_hidden(struct stored_value *unnamed, struct run *run)
{
	for (size_t i = 0; i < json_array_size(unnamed->value); i++) {
		const json_t *row = json_array_get(unnamed->value, i);
		for (enum unresolved_reason reason = 0; reason < UNRESOLVED_REASON_COUNT;
		     reason++) {
			if (unresolved_may_be_managed(reason) &&
			    same_text(member_text(row, "reason"), unresolved_name(reason)))
				run->hidden += (double)count(unnamed, row, "self");
		}
	}
	return value_check(unnamed, "a row of unnamed samples");
}

static struct clrtrace_error *read_member(void *context, struct json_reader *reader,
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
		run->total = count(&stored, stored.value, "total");
		run->named = count(&stored, stored.value, "named");
		run->waiting = count(&stored, stored.value, "waiting");
		run->weight = number(&stored, stored.value, "weight", 0x1p64);
		process->states_waits = json_object_get(stored.value, "waiting");
		return value_check(&stored, "a process's samples");
	}
	if (same_text(key, "unnamed"))
		return count_hidden(&stored, run);
	if (same_text(key, "runtime")) {
		run->runtime_version = member_text(stored.value, "version");
		return run_keep_text(run, &run->runtime_version);
	}
	if (!json_is_array(stored.value) &&
	    json_object_set(process->description, key, stored.value))
		return error_no_memory();
	return NULL;
}

struct clrtrace_error *stored_process_read(struct json_reader *reader,
					   struct stored_process *process)
{
	TRY_ALLOC(process->run = calloc(1, sizeof(*process->run)));
	TRY_ALLOC(process->description = json_object());
	TRY(json_read_members(reader, read_member, process));
	const json_t *dotnet = json_object_get(process->description, "dotnet");
	process->managed = dotnet ? json_is_true(dotnet) : process->run->runtime_version != NULL;
	return run_finish(process->run);
}

void stored_process_deinit(struct stored_process *process)
{
	run_destroy(TAKE(process->run));
	json_decref(TAKE(process->description));
}
