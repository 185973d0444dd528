#include "parsers/perf/session.h"

#include "base/text.h"

const struct format_traits perf_traits = {"perf", RECORDER_PERF, .samples_only = true};

// perf's own clock starts near the runtime's and drifts away, so times that overlap prove nothing.
// Early versions of perfcollect used it, and their archives cannot be recorded again.
struct clrtrace_error *session_off_clock(struct perf_session *session, const char *file)
{
	if (session->joined && !session->perfcollect)
		return error_new(
			CLRTRACE_ERROR_INPUT,
			"%s cannot be joined to the trace: their clocks do not meet, as it "
			"was recorded on perf's own or without times. Record with `perf record -k "
			"1 -T`",
			file);
	if (session->joined && !session->off_clock)
		facts_raise(session->facts, FINDING(CLOCKS_DIFFER, file));
	session->off_clock = true;
	return NULL;
}

struct clrtrace_error *session_error_to_loss(struct perf_session *session,
					     struct perf_source *source,
					     struct clrtrace_error *error)
{
	if (!error || error_is_fatal(error) || error->code == CLRTRACE_ERROR_LIMIT ||
	    (session->sources.count == 1 && !session->perfcollect) ||
	    (session->joined && !session->perfcollect))
		return error;
	facts_loss(session->facts, LOSS_BAD_FILE, 1, NULL, OFFSET_NONE, "%s", error->message);
	source->use = USE_NOTHING;
	source->extent.samples = 0;
	error_keep(&session->first_problem, error);
	return NULL;
}

struct clrtrace_error *session_add_code_list(struct perf_session *session, struct stream *stream)
{
	struct code_list list = {0};
	struct clrtrace_error *error = jitdump_recognizes(stream_peek(stream, FORMAT_HEAD_BYTES))
					       ? jitdump_read(stream, &session->strings, &list)
					       : map_file_read(stream, &session->strings, &list);
	if (!error)
		error = vec_push(&session->code_lists, list);
	if (error)
		vec_free(&list.entries);
	return error;
}
