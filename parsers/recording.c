#include "parsers/recording.h"

struct recording {
	struct walk walk;
	struct reading readings[FORMAT_COUNT];
	struct facts *facts;
	// About the input that is being walked.
	size_t files_read;
	struct clrtrace_error *first_problem;
};

static void recording_deinit(struct recording *recording)
{
	for (size_t i = 0; i < FORMAT_COUNT; i++) {
		if (recording->readings[i].state && formats[i]->destroy)
			formats[i]->destroy(recording->readings[i].state);
	}
	clrtrace_error_free(recording->first_problem);
}

static struct clrtrace_error *note_problem(struct recording *recording,
					   const struct clrtrace_error *problem)
{
	facts_loss(recording->facts, problem->cut ? LOSS_TRUNCATED : LOSS_BAD_FILE, 1, NULL,
		   OFFSET_NONE, "%s", problem->message);
	if (!recording->first_problem)
		recording->first_problem = error_new(problem->code, "%s", problem->message);
	return facts_check(recording->facts);
}

static struct clrtrace_error *damaged(struct walk *walk, const struct clrtrace_error *reason)
{
	return note_problem(walk->context, reason);
}

// Turns the failure of one file among several into a loss.
static struct clrtrace_error *error_to_loss(struct recording *recording,
					    struct clrtrace_error *error)
{
	if (!error || error_is_fatal(error) || error->code == CLRTRACE_ERROR_LIMIT ||
	    error->code == CLRTRACE_ERROR_USAGE)
		return error;
	AUTO(clrtrace_error_free) struct clrtrace_error *problem = error;
	return note_problem(recording, problem);
}

static struct clrtrace_error *not_a_trace(struct stream *stream, const struct format *format)
{
	struct cursor head = stream_peek(stream, FORMAT_HEAD_BYTES);
	if (!cursor_left(&head))
		return error_new(CLRTRACE_ERROR_NOT_A_TRACE, "%s: the file is empty", stream->name);
	static const char report_schema[] = "\"clrtrace.report/";
	if (memmem(head.at, cursor_left(&head), report_schema, strlen(report_schema)))
		return error_at(CLRTRACE_ERROR_NOT_A_TRACE, stream->name, 0,
				"not a trace: it is a stored report, which only diff and trend "
				"read. Give the trace that it was made from");
	const char *what = memchr(head.at, 0, cursor_left(&head)) ? "of no known format" : "text";
	if (format)
		what = "a program or its symbols, for --images or `clrtrace image`";
	return error_at(CLRTRACE_ERROR_NOT_A_TRACE, stream->name, 0,
			"not a trace: it is %s. clrtrace reads nettrace, netperf, ETL, LTTng CTF, "
			"perf.data and perf script output (with the field tid)",
			what);
}

static struct clrtrace_error *visit(struct walk *walk, struct stream *stream, bool named)
{
	struct recording *recording = walk->context;
	const struct format *format = format_of(stream);
	if (named && (!format || format->side_file))
		return not_a_trace(stream, format);
	bool is_trace = format && !format->side_file;
	format = format ? format : format_of_empty(stream);
	if (!format)
		return NULL;
	size_t index = 0;
	while (formats[index] != format)
		index++;
	struct clrtrace_error *error = format->read(&recording->readings[index], stream);
	if (error)
		return named ? error : error_to_loss(recording, error);
	recording->files_read += is_trace;
	return facts_check(recording->facts);
}

static struct clrtrace_error *read_input(struct recording *recording, const char *path,
					 struct cursor *memory)
{
	recording->files_read = 0;
	clrtrace_error_free(TAKE(recording->first_problem));
	if (memory) {
		SCOPED(stream_deinit) struct stream stream = stream_from_memory(path, memory);
		recording->walk.bytes_read += cursor_left(memory);
		TRY(walk_stream(&recording->walk, &stream, true));
	} else {
		TRY(walk_path(&recording->walk, path));
	}
	if (recording->files_read)
		return NULL;
	if (recording->first_problem)
		return TAKE(recording->first_problem);
	return error_new(CLRTRACE_ERROR_NOT_A_TRACE, "%s: there is no trace in this %s", path,
			 recording->walk.members ? "archive" : "folder");
}

struct clrtrace_error *recording_read(const struct recording_input *input, struct facts *facts)
{
	SCOPED(recording_deinit) struct recording recording = {.facts = facts};
	recording.walk = (struct walk){.visit = visit,
				       .damaged = damaged,
				       .progress = input->progress,
				       .progress_context = input->progress_context,
				       .context = &recording};
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		recording.readings[i] =
			(struct reading){facts,		&recording.walk,    input->look_around,
					 input->images, input->image_count, NULL};

	TRY(read_input(&recording, input->path, input->memory));
	for (size_t i = 0; i < input->with_count; i++)
		TRY(read_input(&recording, input->with[i], NULL));
	for (size_t i = 0; i < FORMAT_COUNT; i++) {
		if (!recording.readings[i].state || !formats[i]->finish)
			continue;
		// What the user added with --with must be used or refused.
		struct clrtrace_error *error = formats[i]->finish(&recording.readings[i]);
		TRY(input->with_count ? error : error_to_loss(&recording, error));
	}
	if (!facts_part_count(facts) && recording.first_problem)
		return TAKE(recording.first_problem);
	return facts_check(facts);
}
