#include "commands/batch/summary.h"

#include "base/json_parse.h"
#include "base/limits.h"
#include "os/file.h"

#include <math.h>

// A failed allocation sticks, so that an entry is read straight down.
struct summary_reader {
	struct batch_summary *summary;
	const char *file; // for messages
	bool no_memory;
};

static const char *copy_text(struct summary_reader *reader, const json_t *value)
{
	if (!json_is_string(value))
		return NULL;
	const char *copy = arena_string(&reader->summary->arena, json_string_value(value));
	reader->no_memory |= !copy;
	return copy;
}

static const char *text_at(struct summary_reader *reader, const json_t *object, const char *key)
{
	return copy_text(reader, json_object_get(object, key));
}

static uint64_t count_at(const json_t *object, const char *key)
{
	json_int_t count = json_integer_value(json_object_get(object, key));
	return count > 0 ? (uint64_t)count : 0;
}

static double real_at(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_number(value) ? json_number_value(value) : NAN;
}

static uint32_t pid_at(const json_t *object)
{
	return json_is_integer(json_object_get(object, "pid")) ? (uint32_t)count_at(object, "pid")
							       : PID_UNKNOWN;
}

static struct clrtrace_error *read_cases(struct summary_reader *reader, const json_t *cases,
					 struct batch_trace *trace)
{
	TRY_ALLOC(trace->cases = arena_array(&reader->summary->arena, json_array_size(cases) + 1,
					     sizeof(*trace->cases)));
	for (size_t i = 0; i < json_array_size(cases); i++) {
		const json_t *each = json_array_get(cases, i);
		trace->cases[trace->case_count++] = (struct batch_case){
			.id = {text_at(reader, each, "name"), text_at(reader, each, "job")},
			.pid = pid_at(each),
			.iterations = count_at(each, "iterations"),
			.ns_per_op = real_at(each, "ns_per_op"),
			.hottest = text_at(reader, each, "hottest")};
	}
	return NULL;
}

static struct clrtrace_error *read_lists(struct summary_reader *reader, const json_t *entry,
					 struct batch_trace *trace)
{
	struct arena *arena = &reader->summary->arena;
	const json_t *codes = json_object_get(entry, "findings");
	TRY_ALLOC(trace->findings = arena_array(arena, json_array_size(codes) + 1, sizeof(char *)));
	for (size_t i = 0; i < json_array_size(codes); i++) {
		const char *code = copy_text(reader, json_array_get(codes, i));
		if (code)
			trace->findings[trace->finding_count++] = code;
	}
	const json_t *subjects = json_object_get(entry, "paired_as");
	TRY_ALLOC(trace->subjects = arena_array(arena, json_array_size(subjects) + 1,
						sizeof(*trace->subjects)));
	for (size_t i = 0; i < json_array_size(subjects); i++) {
		const json_t *subject = json_array_get(subjects, i);
		const char *name = text_at(reader, subject, "name");
		if (name)
			trace->subjects[trace->subject_count++] =
				(struct batch_subject){name, pid_at(subject)};
	}
	return read_cases(reader, json_object_get(entry, "cases"), trace);
}

static struct clrtrace_error *read_trace(struct summary_reader *reader, const json_t *entry)
{
	const char *status = member_text(entry, "status");
	struct batch_trace trace = {
		.path = text_at(reader, entry, "path"),
		.side = text_at(reader, entry, "side"),
		.report = text_at(reader, entry, "report"),
		.page.file = text_at(reader, entry, "page"),
		.error = text_at(reader, entry, "error"),
		.missing = text_at(reader, entry, "missing"),
		.has_losses = json_is_true(json_object_get(entry, "has_losses")),
		.format = text_at(reader, entry, "format"),
		.samples = count_at(entry, "samples"),
		.named = count_at(entry, "named"),
		.hottest = text_at(reader, entry, "hottest"),
		.benchmark = text_at(reader, entry, "benchmark"),
		.ns_per_op = real_at(entry, "ns_per_op"),
		.verdict = text_at(reader, entry, "verdict"),
		.reason = text_at(reader, entry, "reason"),
	};
	TRY(read_lists(reader, entry, &trace));
	TRY_ALLOC(!reader->no_memory);
	while (trace.status < BATCH_STATUS_COUNT &&
	       !same_text(status, batch_status_name(trace.status)))
		trace.status++;
	if (!trace.path || trace.status == BATCH_STATUS_COUNT)
		return error_new(CLRTRACE_ERROR_INPUT,
				 "%s: a trace lacks its path or a known status", reader->file);
	return vec_push(&reader->summary->traces, trace);
}

static struct clrtrace_error *read_pair(struct summary_reader *reader, const json_t *entry)
{
	const json_t *base = json_object_get(entry, "base");
	const json_t *compare = json_object_get(entry, "compare");
	struct batch_pair pair = {
		.name = text_at(reader, entry, "name"),
		.benchmark = text_at(reader, entry, "benchmark"),
		.base_job = text_at(reader, base, "job"),
		.compare_job = text_at(reader, compare, "job"),
		.headline = text_at(reader, entry, "headline"),
		.base_count = count_at(base, "traces"),
		.compare_count = count_at(compare, "traces"),
		.diff = text_at(reader, entry, "diff"),
		.error = text_at(reader, entry, "error"),
		.verdict = text_at(reader, entry, "verdict"),
		.base_ns_per_op = real_at(base, "ns_per_op"),
		.compare_ns_per_op = real_at(compare, "ns_per_op"),
		.ratio = real_at(entry, "ratio"),
		.slowdown = real_at(entry, "slowdown"),
		.method = text_at(reader, entry, "method"),
		.method_ratio = real_at(entry, "method_ratio"),
		.method_change = text_at(reader, entry, "method_change"),
	};
	TRY_ALLOC(!reader->no_memory);
	if (!pair.name)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: a pair lacks its name", reader->file);
	return vec_push(&reader->summary->pairs, pair);
}

static struct clrtrace_error *add_entry(struct batch_summary *summary, const char *text,
					struct clrtrace_error *(*read)(struct summary_reader *,
								       const json_t *))
{
	struct summary_reader reader = {.summary = summary, .file = "an entry of the summary"};
	json_auto_t *entry = NULL;
	TRY(json_parse(reader.file, cursor_over(text, strlen(text), 0), &entry));
	return read(&reader, entry);
}

struct clrtrace_error *summary_add_trace(struct batch_summary *summary, const char *entry)
{
	return add_entry(summary, entry, read_trace);
}

struct clrtrace_error *summary_add_pair(struct batch_summary *summary, const char *entry)
{
	return add_entry(summary, entry, read_pair);
}

static struct clrtrace_error *read_absent_cases(struct batch_summary *summary, const json_t *list,
						bool first)
{
	AUTO_VEC text_list before = summary->absent_cases;
	summary->absent_cases = (text_list){0};
	for (size_t i = 0; i < MIN(json_array_size(list), LIMIT_CHECKS); i++) {
		const char *pattern = json_string_value(json_array_get(list, i));
		bool absent = first;
		vec_each(known, &before)
			absent |= same_text(*known, pattern);
		if (pattern && absent)
			TRY(summary_add_absent_case(summary, pattern));
	}
	return NULL;
}

struct clrtrace_error *summary_file_read(const char *path, struct batch_summary *summary,
					 bool first, uint32_t *shard, uint32_t *shard_count)
{
	AUTO(file_close) struct file *file = NULL;
	TRY(file_open(path, &file));
	if (file->size > LIMIT_STORED_REPORT_BYTES)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: is larger than the limit of %d MiB",
				 path, LIMIT_STORED_REPORT_BYTES >> 20);
	AUTO(free) uint8_t *bytes = NULL;
	TRY(file_load(file, 0, file->size, &bytes));
	json_auto_t *root = NULL;
	TRY(json_parse(path, cursor_over(bytes, file->size, 0), &root));

	const json_t *traces = json_object_get(root, "traces"),
		     *split = json_object_get(root, "shard");
	uint64_t index = count_at(split, "index"), count = count_at(split, "count");
	if (!same_text(member_text(root, "schema"), BATCH_SCHEMA) || !json_is_array(traces) ||
	    index > count || count > UINT32_MAX || (count && !index))
		return error_new(CLRTRACE_ERROR_INPUT,
				 "%s: not a summary of the schema " BATCH_SCHEMA, path);
	*shard = (uint32_t)index;
	*shard_count = (uint32_t)count;
	struct summary_reader reader = {.summary = summary, .file = path};
	for (size_t i = 0; i < json_array_size(traces); i++)
		TRY(read_trace(&reader, json_array_get(traces, i)));
	return read_absent_cases(summary, json_object_get(root, "absent_cases"), first);
}
