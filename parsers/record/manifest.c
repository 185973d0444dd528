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

static struct clrtrace_error *read_manifest(struct reading *reading, struct stream *stream)
{
	// Even a manifest that cannot be read shows that the files were recorded together.
	facts_wrapper(reading->facts, stream->name, NULL);
	facts_recorder(reading->facts, RECORDER_CLRTRACE);

	json_auto_t *manifest = NULL;
	TRY(json_parse(stream->name, stream_take(stream, LIMIT_MANIFEST_BYTES), &manifest));
	if (!same_text(member_text(manifest, "schema"), RECORD_SCHEMA))
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: its schema is not " RECORD_SCHEMA
				 "; a later clrtrace may read it",
				 stream->name);
	const char *failure = member_text(manifest, RECORD_KEY_PERF_FAILURE);
	if (failure)
		facts_raise(reading->facts, FINDING(PERF_UNAVAILABLE, failure));
	return NULL;
}

const struct format record_format = {.recognizes = recognizes, .read = read_manifest};
