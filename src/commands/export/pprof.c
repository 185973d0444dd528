// pprof's profile.proto. A frame is a location. Each sample is labelled with its process, its
// thread and the tier of its top frame. Ids count from 1.
#include "commands/export/export.h"
#include "commands/export/protobuf.h"
#include "render/names.h"

// Field numbers, after their message.
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
	VALUE_TYPE = 1,
	VALUE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_TEXT = 2,
	MAPPING_ID = 1,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILE_NAMES = 8,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE_NAME = 4,
};

enum {
	ONLY_MAPPING = 1
};

struct pprof {
	const struct sample_export *export;
	struct proto_stream stream;
	struct pool strings;
	struct text outer, inner, scratch;
};

static void pprof_deinit(struct pprof *pprof)
{
	proto_stream_deinit(&pprof->stream);
	pool_deinit(&pprof->strings);
	text_deinit(&pprof->outer);
	text_deinit(&pprof->inner);
	text_deinit(&pprof->scratch);
}

// Adds a field that indexes the string table. pprof prints its strings on terminals as they are.
static void add_string(struct pprof *pprof, struct text *message, unsigned field, const char *text)
{
	text_cut(&pprof->scratch, 0);
	text_add_printable(&pprof->scratch, text);
	const char *pooled = pool_add(&pprof->strings, text_string(&pprof->scratch));
	if (pooled && !pprof->scratch.failed)
		proto_uint(message, field, pool_id(pooled));
	else
		message->failed = true;
}

static void add_value_type(struct pprof *pprof, unsigned field, const char *type, const char *unit)
{
	add_string(pprof, &pprof->outer, VALUE_TYPE, type);
	add_string(pprof, &pprof->outer, VALUE_UNIT, same_text(unit, "ns") ? "nanoseconds" : unit);
	proto_nest(&pprof->stream.message, field, &pprof->outer);
}

static void add_header(struct pprof *pprof)
{
	const struct trace *trace = pprof->export->trace;
	const struct counter_fact *counter = &trace->counter->description;
	const char *name = counter->name ? counter->name : "weight";
	struct text *profile = &pprof->stream.message;
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	if (counter->weight_unit)
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, name, counter->weight_unit);
	add_string(pprof, profile, PROFILE_DEFAULT_SAMPLE_TYPE,
		   shown_weight_unit(trace) ? name : "samples");

	bool timed = counter->interval_ms > 0;
	add_value_type(pprof, PROFILE_PERIOD_TYPE, name, timed ? "ns" : "count");
	proto_uint(profile, PROFILE_PERIOD,
		   timed ? (uint64_t)export_interval_ns(pprof->export) : counter->interval);
	if (trace->start_unix_ms > 0 && trace->start_unix_ms < INT64_MAX / 1000000)
		proto_uint(profile, PROFILE_TIME_NANOS, (uint64_t)trace->start_unix_ms * 1000000);
	proto_uint(profile, PROFILE_DURATION_NANOS, (uint64_t)(trace->end_ns - trace->start_ns));

	// This tells pprof that there is no binary to look for.
	proto_uint(&pprof->outer, MAPPING_ID, ONLY_MAPPING);
	proto_uint(&pprof->outer, MAPPING_HAS_FUNCTIONS, true);
	proto_uint(&pprof->outer, MAPPING_HAS_FILE_NAMES, true);
	proto_nest(profile, PROFILE_MAPPING, &pprof->outer);
}

static void add_label(struct pprof *pprof, const char *key, const char *text)
{
	add_string(pprof, &pprof->inner, LABEL_KEY, key);
	add_string(pprof, &pprof->inner, LABEL_TEXT, text);
	proto_nest(&pprof->outer, SAMPLE_LABEL, &pprof->inner);
}

static void add_sample(struct pprof *pprof, const struct export_track *track,
		       const struct stack_sum *sum)
{
	const struct sample_export *export = pprof->export;
	const struct stack_tree *tree = &export->tree;
	for (uint32_t node = sum->stack; node != ID_NONE; node = node_caller(tree, node))
		proto_varint(&pprof->inner, node_frame(tree, node) + 1);
	proto_nest(&pprof->outer, SAMPLE_LOCATIONS, &pprof->inner);
	proto_varint(&pprof->inner, sum->samples);
	if (export->trace->counter->description.weight_unit)
		proto_varint(&pprof->inner, MIN(sum->weight, (uint64_t)INT64_MAX));
	proto_nest(&pprof->outer, SAMPLE_VALUES, &pprof->inner);
	add_label(pprof, "process", track->process_label);
	add_label(pprof, "thread", track->thread_label);
	add_label(
		pprof, "tier",
		category_name(export->frames.frames.items[node_frame(tree, sum->stack)].category));
	proto_nest(&pprof->stream.message, PROFILE_SAMPLE, &pprof->outer);
}

static struct clrtrace_error *add_frames(struct pprof *pprof, const struct frame_table *table)
{
	for (size_t i = 0; i < table->frames.count; i++) {
		proto_uint(&pprof->outer, LOCATION_ID, i + 1);
		proto_uint(&pprof->outer, LOCATION_MAPPING, ONLY_MAPPING);
		proto_uint(&pprof->inner, LINE_FUNCTION, table->frames.items[i].function + 1);
		proto_nest(&pprof->outer, LOCATION_LINE, &pprof->inner);
		proto_nest(&pprof->stream.message, PROFILE_LOCATION, &pprof->outer);
		TRY(proto_stream_drain(&pprof->stream));
	}
	// Given a system name too, pprof would take the name for C++ and cut off its parameters.
	for (size_t i = 0; i < table->functions.count; i++) {
		const struct export_function *function = &table->functions.items[i];
		proto_uint(&pprof->outer, FUNCTION_ID, i + 1);
		add_string(pprof, &pprof->outer, FUNCTION_NAME, function->name);
		if (function->module)
			add_string(pprof, &pprof->outer, FUNCTION_FILE_NAME, function->module);
		proto_nest(&pprof->stream.message, PROFILE_FUNCTION, &pprof->outer);
		TRY(proto_stream_drain(&pprof->stream));
	}
	return NULL;
}

static struct clrtrace_error *write_pprof(struct out *out, struct sample_export *export)
{
	SCOPED(pprof_deinit) struct pprof pprof = {.export = export};
	TRY(proto_stream_init(&pprof.stream, out));
	TRY_ALLOC(pool_add(&pprof.strings, "")); // string 0 must be empty
	add_header(&pprof);
	vec_each(track, &export->tracks) {
		vec_each(sum, &track->sums) {
			add_sample(&pprof, track, &export->tree.sums.items[*sum]);
			TRY(proto_stream_drain(&pprof.stream));
		}
	}
	TRY(add_frames(&pprof, &export->frames));
	vec_each(string, &pprof.strings.strings) {
		proto_bytes(&pprof.stream.message, PROFILE_STRING, *string, strlen(*string));
		TRY(proto_stream_drain(&pprof.stream));
	}
	return proto_stream_finish(&pprof.stream);
}

const struct export_format pprof_export = {
	.name = "pprof",
	.suffixes = {".pb.gz", ".pprof"},
	.detail = SAMPLES_COUNTED,
	.binary = true,
	.write = write_pprof,
};
