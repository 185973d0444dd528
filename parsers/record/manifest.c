#include "parsers/record/manifest.h"

#include "base/json_parse.h"
#include "base/limits.h"
#include "base/text.h"
#include "parsers/format.h"

enum {
	SCHEMA_WITHIN_BYTES = 64, // it is the first key
};

static bool recognizes(struct cursor head, const char *name)
{
	static const char schema[] = "\"" RECORD_SCHEMA_FAMILY;
	return cursor_accept(&head, "{", 1) &&
	       (same_text(path_base(name), RECORD_MANIFEST_NAME) ||
		memmem(head.at, MIN(cursor_left(&head), SCHEMA_WITHIN_BYTES), schema,
		       strlen(schema)));
}

static struct clrtrace_error *read_settings(struct facts *facts, uint32_t pid, const json_t *owner)
{
	json_t *object = json_object_get(owner, "settings"), *value;
	if (!json_is_object(object))
		return NULL;
	AUTO_VEC VEC(struct setting) settings = {0};
	const char *name;
	json_object_foreach(object, name, value)
	{
		if (json_is_string(value))
			TRY(vec_push(&settings, (struct setting){name, json_string_value(value)}));
	}
	facts_settings(facts, pid, settings.items, settings.count);
	return NULL;
}

static struct clrtrace_error *read_all_settings(struct facts *facts, const json_t *manifest)
{
	const json_t *processes = json_object_get(manifest, "processes");
	for (size_t i = 0; i < json_array_size(processes); i++) {
		const json_t *process = json_array_get(processes, i);
		json_int_t pid = json_integer_value(json_object_get(process, "pid"));
		if (pid > 0 && pid < PID_KERNEL)
			TRY(read_settings(facts, (uint32_t)pid, process));
	}
	return read_settings(facts, PID_UNKNOWN, manifest);
}

static struct clrtrace_error *read_costly_options(struct facts *facts, const json_t *manifest)
{
	const json_t *options = json_object_get(manifest, "costly_options");
	SCOPED(text_deinit) struct text list = {0};
	for (size_t i = 0; i < json_array_size(options); i++) {
		const char *option = json_string_value(json_array_get(options, i));
		if (option)
			text_printf(&list, "%s%s", list.size ? " " : "", option);
	}
	if (list.size)
		facts_raise(facts, FINDING(COSTLY_RECORDING, list.bytes));
	return text_check(&list);
}

static struct clrtrace_error *read_manifest(struct reading *reading, struct stream *stream)
{
	// Even a manifest that cannot be read shows that the files were recorded together.
	facts_wrapper(reading->facts, stream->name, NULL);
	facts_recorder(reading->facts, RECORDER_CLRTRACE);

	struct cursor text = stream_take(stream, LIMIT_MANIFEST_BYTES + 1);
	if (cursor_left(&text) > LIMIT_MANIFEST_BYTES)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: is larger than the limit of %d MiB",
				 stream->name, LIMIT_MANIFEST_BYTES >> 20);
	json_auto_t *manifest = NULL;
	TRY(json_parse(stream->name, text, &manifest));
	if (!same_text(member_text(manifest, "schema"), RECORD_SCHEMA))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: its schema is not " RECORD_SCHEMA
				 "; a later clrtrace may read it",
				 stream->name);
	TRY(read_costly_options(reading->facts, manifest));
	const char *failure = member_text(manifest, RECORD_KEY_PERF_FAILURE);
	if (failure)
		facts_raise(reading->facts, FINDING(PERF_UNAVAILABLE, failure));
	if (json_is_false(json_object_get(manifest, "rundown")))
		facts_rundown_omitted(reading->facts);
	return read_all_settings(reading->facts, manifest);
}

const struct format record_format = {.recognizes = recognizes, .read = read_manifest};
