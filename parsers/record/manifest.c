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

static struct clrtrace_error *emit_perf_failure(struct facts *facts, const char *failure)
{
	SCOPED(text_deinit) struct text message = {0};
	text_printf(&message, "perf could not be used (%s), so the samples are EventPipe's.",
		    failure);
	TRY(text_check(&message));
	facts_finding(facts,
		      &(struct finding){
			      "perf_unavailable", SEVERITY_INFO, PID_UNKNOWN, text_string(&message),
			      "Install perf 5.10 or later, set kernel.perf_event_paranoid "
			      "to 2 or less, and record again."});
	return NULL;
}

static struct clrtrace_error *read_manifest(struct reading *reading, struct stream *stream)
{
	// Even a manifest that cannot be read shows that the files were recorded together.
	facts_wrapper(reading->facts, stream->name, NULL);

	json_auto_t *manifest = NULL;
	TRY(json_parse(stream->name, stream_take(stream, LIMIT_MANIFEST_BYTES), &manifest));
	if (!same_text(member_text(manifest, "schema"), RECORD_SCHEMA))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: its schema is not " RECORD_SCHEMA
				 "; a later clrtrace may read it",
				 stream->name);
	const char *failure = member_text(manifest, RECORD_KEY_PERF_FAILURE);
	return failure ? emit_perf_failure(reading->facts, failure) : NULL;
}

const struct format record_format = {.recognizes = recognizes, .read = read_manifest};
