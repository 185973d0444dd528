#include "commands/report/stored_process.h"

#include <math.h>

// Above this a double no longer holds every whole number.
#define COUNT_MAX 0x1p53

// A parsed value, and where it stood. Members are read straight down and `bad_key` is checked once.
struct piece {
	struct json_reader *reader;
	size_t at;
	json_t *value;
	const char *bad_key;
};

static void piece_deinit(struct piece *piece)
{
	json_decref(piece->value);
}

static struct clrtrace_error *piece_read(struct json_reader *reader, struct piece *piece)
{
	*piece = (struct piece){.reader = reader, .at = reader->at};
	return json_read_value(reader, &piece->value);
}

static struct clrtrace_error *piece_check(const struct piece *piece, const char *what)
{
	if (!piece->bad_key)
		return NULL;
	return json_reader_fail(piece->reader, piece->at, "the \"%s\" of %s is missing or wrong",
				piece->bad_key, what);
}

static void require(struct piece *piece, bool condition, const char *key)
{
	if (!condition && !piece->bad_key)
		piece->bad_key = key;
}

// A member that is null or absent is 0.
static double number(struct piece *piece, const json_t *object, const char *key, double max)
{
	const json_t *value = json_object_get(object, key);
	double result = json_number_value(value);
	bool good = json_is_number(value) ? result >= 0 && result <= max
					  : !value || json_is_null(value);
	require(piece, good, key);
	return good ? result : 0;
}

static uint64_t count(struct piece *piece, const json_t *object, const char *key)
{
	return (uint64_t)llround(number(piece, object, key, COUNT_MAX));
}

static enum tier tier_of(struct piece *piece, const char *name)
{
	enum tier tier = name ? tier_from_name(name, strlen(name)) : TIER_COUNT;
	require(piece, name, "tier");
	// A tier that a later release added is compiled code all the same.
	return tier == TIER_COUNT ? TIER_JIT : tier;
}

static struct clrtrace_error *read_method(void *context, struct json_reader *reader,
					  const char *key)
{
	(void)key;
	SCOPED(piece_deinit) struct piece piece;
	TRY(piece_read(reader, &piece));
	const json_t *from = piece.value, *version = NULL;
	struct run_method method = {
		.id = count(&piece, from, "id"),
		.module = member_text(from, "module"),
		.full_name = member_text(from, "name"),
		.name = {member_text(from, "namespace"), member_text(from, "method"),
			 member_text(from, "signature")},
		.waiting = json_is_true(json_object_get(from, "waiting")),
		.safepoint = json_is_true(json_object_get(from, "sampler_sink")),
		.self = count(&piece, from, "self"),
		.ns_per_op = number(&piece, from, "ns_per_op", 1e30),
	};
	require(&piece, method.full_name, "name");
	require(&piece, json_is_number(json_object_get(from, "self")), "self");

	AUTO_VEC VEC(enum tier) sequence = {0};
	const json_t *versions = json_object_get(from, "versions");
	for (size_t i = 0; i < json_array_size(versions); i++) {
		version = json_array_get(versions, i);
		enum tier tier = tier_of(&piece, member_text(version, "tier"));
		TRY(vec_push(&sequence, tier));
		method.by_tier[tier] =
			add_saturating(method.by_tier[tier], count(&piece, version, "self"));
	}
	const json_t *steps = version ? NULL : json_object_get(from, "sequence");
	for (size_t i = 0; i < json_array_size(steps); i++)
		TRY(vec_push(&sequence,
			     tier_of(&piece, json_string_value(json_array_get(steps, i)))));
	AUTO_VEC VEC(const char *) inlinees = {0};
	const json_t *inlined = json_object_get(version, "inlined");
	if (json_is_array(inlined))
		TRY(vec_reserve(&inlinees, 1));
	for (size_t i = 0; i < json_array_size(inlined); i++) {
		TRY(vec_push(&inlinees, json_string_value(json_array_get(inlined, i))));
		require(&piece, *vec_last(&inlinees), "inlined");
	}
	method.code = (struct run_code){.sequence = sequence.items,
					.steps = sequence.count,
					.size = count(&piece, version, "size"),
					.inlinees = inlinees.items,
					.inlinee_count = inlinees.count};
	TRY(piece_check(&piece, "a method"));
	return run_add_method(context, method);
}

static struct clrtrace_error *read_iteration(void *context, struct json_reader *reader,
					     const char *key)
{
	(void)key;
	struct run *run = context;
	SCOPED(piece_deinit) struct piece piece;
	TRY(piece_read(reader, &piece));
	const json_t *from = piece.value, *methods = json_object_get(from, "methods");
	// The clocks of merged files can put an iteration before the start of the trace.
	double ms = json_number_value(json_object_get(from, "end_ms")) -
		    json_number_value(json_object_get(from, "start_ms"));
	require(&piece,
		json_is_number(json_object_get(from, "end_ms")) && ms >= 0 && ms < COUNT_MAX,
		"end_ms");
	struct run_iteration iteration = {round(ms * 1e6),
					  number(&piece, from, "operations", 0x1p64)};
	run->counts_by_iteration =
		json_is_array(methods) && (run->counts_by_iteration || !run->iterations.count);
	for (size_t i = 0; i < json_array_size(methods); i++) {
		const json_t *entry = json_array_get(methods, i);
		TRY(vec_push(&run->counts, (struct iteration_count){count(&piece, entry, "id"),
								    count(&piece, entry, "self"),
								    run->iterations.count}));
	}
	TRY(piece_check(&piece, "an iteration"));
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

static struct clrtrace_error *count_hidden(struct piece *unnamed, struct run *run)
{
	for (size_t i = 0; i < json_array_size(unnamed->value); i++) {
		const json_t *row = json_array_get(unnamed->value, i);
		for (enum unresolved_reason reason = 0; reason < UNRESOLVED_REASON_COUNT;
		     reason++) {
			if (unresolved_may_be_managed(reason) &&
			    same_text(member_text(row, "reason"), unresolved_name(reason)))
				run->hidden =
					add_saturating(run->hidden, count(unnamed, row, "self"));
		}
	}
	return piece_check(unnamed, "a row of unnamed samples");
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
	SCOPED(piece_deinit) struct piece piece;
	TRY(piece_read(reader, &piece));
	if (same_text(key, "samples")) {
		run->total = count(&piece, piece.value, "total");
		run->named = count(&piece, piece.value, "named");
		run->waiting = count(&piece, piece.value, "waiting");
		process->states_waits = json_object_get(piece.value, "waiting");
		return piece_check(&piece, "a process's samples");
	}
	if (same_text(key, "unnamed"))
		return count_hidden(&piece, run);
	if (same_text(key, "runtime")) {
		run->runtime_version = member_text(piece.value, "version");
		return run_keep_text(run, &run->runtime_version);
	}
	if (!json_is_array(piece.value) && json_object_set(process->description, key, piece.value))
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
