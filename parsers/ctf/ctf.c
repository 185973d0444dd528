// LTTng's Common Trace Format, version 1.8. See docs/internals/readers.md.
#include "parsers/ctf/job.h"
#include "parsers/format.h"

static const struct format_traits traits = {.name = "ctf", .recorder = RECORDER_PERF};

// Traces of one session agree on the wall clock far better than this. Other boots do not.
#define SAME_CLOCK_NS (INT64_C(60) * 1000000000)

// What the traces have in common, which makes them one part of the recording.
struct ctf_session {
	struct ctf_reader reader;
	const struct ctf_trace *first; // with metadata
	struct part_fact part;
	unsigned failures;
	struct clrtrace_error *error; // of the first trace that gave nothing
};

static void session_deinit(struct ctf_session *session)
{
	ctf_events_destroy(session->reader.events);
	clrtrace_error_free(session->error);
}

// LTTng's default name finds a stream whose first bytes are damaged.
static bool recognizes(struct cursor head, const char *name)
{
	const char *base = path_base(name);
	bool named_as_stream = cursor_left(&head) && starts_with(base, "channel0_") &&
			       !base[strspn(base, "chanel_0123456789")];
	return ctf_is_metadata(head) || cursor_u32(&head) == CTF_STREAM_MAGIC || named_as_stream;
}

static struct clrtrace_error *gather(struct reading *reading, struct stream *stream)
{
	if (!reading->state)
		reading->state = calloc(1, sizeof(struct ctf_traces));
	TRY_ALLOC(reading->state);
	if (ctf_is_metadata(stream_peek(stream, FORMAT_HEAD_BYTES)))
		return ctf_traces_add_metadata(reading->state, stream, reading->facts);
	return ctf_traces_add_stream(reading->state, stream);
}

static bool on_one_clock(const struct ctf_metadata *a, const struct ctf_metadata *b)
{
	return a->unix_offset_ns == TIME_UNKNOWN || b->unix_offset_ns == TIME_UNKNOWN ||
	       llabs(a->unix_offset_ns - b->unix_offset_ns) < SAME_CLOCK_NS;
}

// Takes the trace's packets into the time of the session.
static struct clrtrace_error *admit(struct ctf_session *session, const struct ctf_trace *trace)
{
	if (!trace->metadata_name)
		return NULL;
	if (!session->first)
		session->first = trace;
	if (!on_one_clock(&session->first->metadata, &trace->metadata))
		return error_new(CLRTRACE_ERROR_INPUT,
				 "%s and %s were recorded on different machines or boots; give one "
				 "recording at a time",
				 session->first->metadata_name, trace->metadata_name);
	vec_each(packet, &trace->packets)
		ctf_events_cover(session->reader.events, packet->time);
	return NULL;
}

static struct clrtrace_error *read_trace(struct ctf_session *session, const struct ctf_trace *trace)
{
	if (!trace->metadata_name)
		return error_new(
			CLRTRACE_ERROR_INPUT,
			"%s: a CTF stream cannot be read without the `metadata` file of its "
			"folder",
			trace->streams.items[0].name);
	TRY(ctf_salvage(&session->reader, trace, &session->failures));
	if (!session->part.name)
		session->part.name = trace->metadata_name;
	// A 64-bit kernel may run 32-bit processes.
	if (!trace->metadata.kernel || !session->part.pointer_size)
		session->part.pointer_size = trace->metadata.long_size;
	return NULL;
}

// A trace that gives nothing is a loss, as long as another gives something.
static struct clrtrace_error *try_trace(struct ctf_session *session, const struct ctf_trace *trace)
{
	struct clrtrace_error *error = read_trace(session, trace);
	if (!error || error_is_fatal(error) || error->code == CLRTRACE_ERROR_UNSUPPORTED)
		return error;
	facts_loss(session->reader.facts, LOSS_BAD_FILE, 1, NULL, OFFSET_NONE, "%s",
		   error->message);
	error_keep(&session->error, error);
	return NULL;
}

static void emit_part(struct ctf_session *session)
{
	struct part_fact *part = &session->part;
	ctf_events_finish(session->reader.events, part);
	int64_t offset_ns = session->first->metadata.unix_offset_ns;
	bool dated = offset_ns != TIME_UNKNOWN && part->start_ns != TIME_UNKNOWN;
	part->start_unix_ms = dated ? (offset_ns + part->start_ns) / 1000000 : TIME_UNKNOWN;
	facts_part(session->reader.facts, part);
}

static struct clrtrace_error *finish(struct reading *reading)
{
	struct ctf_traces *traces = reading->state;
	SCOPED(session_deinit)
	struct ctf_session session = {
		.reader = {reading->facts, traces, NULL},
		.part = {.format = &traits, .format_version = 1},
	};
	TRY(ctf_events_create(reading->facts, &session.reader.events));
	TRY(ctf_find_packets(traces, reading->facts));
	vec_each(trace, &traces->by_folder)
		TRY(admit(&session, trace));
	vec_each(trace, &traces->by_folder)
		if (trace->streams.count)
			TRY(try_trace(&session, trace));

	if (session.part.name)
		emit_part(&session);
	else if (session.error)
		return TAKE(session.error);
	else if (session.first)
		return error_new(CLRTRACE_ERROR_INPUT,
				 "%s: CTF metadata without streams; give the trace's whole folder",
				 session.first->metadata_name);
	return NULL;
}

static void destroy(void *state)
{
	ctf_traces_deinit(state);
	free(state);
}

const struct format ctf_format = {
	.recognizes = recognizes, .read = gather, .finish = finish, .destroy = destroy};
