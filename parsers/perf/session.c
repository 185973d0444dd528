#include "parsers/perf/session.h"

#include "base/text.h"

void session_finding(struct session *session, struct finding finding, const char *format, ...)
{
	SCOPED(text_deinit) struct text message = {0};
	va_list arguments;
	va_start(arguments, format);
	text_vprintf(&message, format, arguments);
	va_end(arguments);
	facts_fail(session->facts, text_check(&message));
	finding.message = text_string(&message);
	facts_finding(session->facts, &finding);
}

// perf's own clock starts near the runtime's and drifts away, so times that overlap prove nothing.
// Early versions of perfcollect used it, and their archives cannot be recorded again.
struct clrtrace_error *session_off_clock(struct session *session, const char *file)
{
	if (session->joined && !session->perfcollect)
		return error_new(
			CLRTRACE_ERROR_INPUT,
			"%s cannot be joined to the trace: their clocks do not meet, as it "
			"was recorded on perf's own or without times. Record with `perf record -k "
			"1 -T`",
			file);
	if (session->joined && !session->off_clock)
		session_finding(session,
				(struct finding){"clocks_differ", SEVERITY_WARNING, PID_UNKNOWN,
						 .remedy = "Record with a current perfcollect."},
				"%s is not on the runtime's clock, so samples near the load or "
				"unload of code can be misplaced.",
				file);
	session->off_clock = true;
	return NULL;
}

struct clrtrace_error *session_survive(struct session *session, struct source *source,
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

struct clrtrace_error *session_add_code_list(struct session *session, struct stream *stream)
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
