// From the text of perf script to facts. A text whose samples are also in a perf.data gives only
// its names, which perf looked up on the machine that recorded.
#include "parsers/perf/scan.h"
#include "parsers/perf/script.h"

// As a perf.data counts its samples.
#define SAMPLE_KEY "perf/9"

struct script_event {
	const char *name;
	counter_id counter;
	uint64_t period; // 0 if it varies
	bool weighted;
};

struct script_reader {
	struct perf_session *session;
	const struct perf_source *source;
	struct frame_placer placer;
	uint64_t line_number;
	struct sample_extent extent;
	struct time_watch watch;
	bool lacks_pids;
	VEC(struct script_event) events;
	struct idmap command_by_thread; // to pool_id()

	// The sample that is being read.
	bool open;
	struct sample_fact sample;
	const char *event, *command;
	frame_list frames;
	uint64_t inlined_address; // of a frame that has had only inlined names so far, or 0
};

static void reader_deinit(struct script_reader *reader)
{
	frame_placer_deinit(&reader->placer);
	vec_free(&reader->events);
	idmap_deinit(&reader->command_by_thread);
	vec_free(&reader->frames);
}

static bool emits_samples(const struct script_reader *reader)
{
	return reader->source->use == USE_SAMPLES;
}

static struct clrtrace_error *push_frame(struct script_reader *reader, uint64_t address)
{
	if (reader->frames.count == LIMIT_STACK_DEPTH)
		return NULL;
	return vec_push(&reader->frames, htole64(address));
}

// Where perf names only the inlined functions at an address, the frame stays, without a name.
static struct clrtrace_error *end_inlined(struct script_reader *reader, uint64_t next_address)
{
	bool lost = reader->inlined_address && reader->inlined_address != next_address;
	reader->inlined_address = 0;
	return lost ? push_frame(reader, 0) : NULL;
}

static struct clrtrace_error *add_frame(struct script_reader *reader,
					const struct script_frame *frame, bool lone)
{
	TRY(end_inlined(reader, frame->address));
	if (frame->inlined) {
		reader->inlined_address = frame->address;
		return NULL;
	}
	enum frame_role role = lone ? FRAME_LONE : FRAME_RUNNING;
	// The first frame below the kernel's is where the thread was stopped.
	if (reader->frames.count &&
	    !((le64toh(*vec_last(&reader->frames)) & ~frame->address) >> 63))
		role = FRAME_RETURN;
	uint64_t address;
	TRY(frame_location(&reader->placer, reader->sample.at, frame, role, &address));
	return push_frame(reader, address);
}

static struct clrtrace_error *count_sample(struct script_reader *reader)
{
	struct script_event *found = NULL;
	vec_each(event, &reader->events) {
		if (event->name == reader->event)
			found = event;
	}
	if (!found) {
		struct facts *facts = reader->session->facts;
		counter_id counter = perf_counter(facts, reader->event, &(struct perf_sampling){0});
		TRY(facts_check(facts));
		TRY(vec_push(&reader->events, (struct script_event){reader->event, counter,
								    reader->sample.weight, false}));
		found = vec_last(&reader->events);
	}
	found->weighted |= reader->sample.weight != 0;
	if (found->period != reader->sample.weight)
		found->period = 0;
	reader->sample.counter = found->counter;
	return NULL;
}

static struct clrtrace_error *name_thread(struct script_reader *reader)
{
	struct origin at = reader->sample.at;
	uint64_t key = idmap_pair(at.pid, (uint32_t)at.tid);
	uint32_t known = idmap_get(&reader->command_by_thread, key);
	if (known == pool_id(reader->command) || !at.pid || at.tid == TID_UNKNOWN ||
	    (at.pid == PID_UNKNOWN && !at.tid))
		return NULL;
	struct facts *facts = reader->session->facts;
	facts_thread(facts, &(struct thread_fact){LIFE_SEEN, at, reader->command});
	// If its main thread is never sampled, a process goes by the name of another.
	bool main = at.tid == at.pid;
	if (at.pid != PID_UNKNOWN)
		facts_process(facts,
			      &(struct process_fact){LIFE_SEEN, main ? at.time_ns : TIME_UNKNOWN,
						     at.pid, .name = reader->command});
	return idmap_put(&reader->command_by_thread, key, pool_id(reader->command));
}

static void list_sample(const struct script_reader *reader)
{
	const struct event_field fields[] = {
		{"event", FIELD_TEXT, .text = reader->event},
		{"command", FIELD_TEXT, .text = reader->command},
		{"period", FIELD_UNSIGNED, .number = reader->sample.weight},
	};
	facts_list_event(reader->session->facts,
			 &(struct event){.at = reader->sample.at,
					 .key = SAMPLE_KEY,
					 .name = "SAMPLE",
					 .version = -1,
					 .fields = fields,
					 .field_count = COUNT_OF(fields) - !reader->sample.weight});
}

static struct clrtrace_error *end_sample(struct script_reader *reader)
{
	struct facts *facts = reader->session->facts;
	TRY(end_inlined(reader, 0));
	if (reader->open && emits_samples(reader)) {
		TRY(count_sample(reader));
		TRY(name_thread(reader));
		extent_add(&reader->extent, reader->sample.at);
		if (facts_listing(facts))
			list_sample(reader);
		perf_emit_sample(facts, reader->sample, &reader->frames);
	}
	reader->open = false;
	reader->frames.count = 0;
	return facts_check(facts);
}

static const char *pool_cursor(struct script_reader *reader, struct cursor text)
{
	return pool_add_bytes(&reader->session->strings, cursor_chars(&text), cursor_left(&text));
}

static struct clrtrace_error *begin_sample(struct script_reader *reader,
					   const struct script_heading *heading)
{
	reader->open = true;
	reader->sample = (struct sample_fact){.at = heading->at, .weight = heading->period};
	struct origin *at = &reader->sample.at;
	if (emits_samples(reader))
		at->time_ns = time_watch_check(&reader->watch, reader->session->facts,
					       reader->source->file->name,
					       cursor_offset(&heading->command), at->time_ns);
	if (at->pid == PID_UNKNOWN && at->tid && at->tid != TID_UNKNOWN) {
		at->pid = idmap_get(&reader->source->pid_by_tid, at->tid);
		reader->lacks_pids |= at->pid == PID_UNKNOWN;
	}
	reader->event =
		cursor_left(&heading->event) ? pool_cursor(reader, heading->event) : "samples";
	reader->command = pool_cursor(reader, heading->command);
	TRY_ALLOC(reader->event && reader->command);
	struct script_frame frame;
	return script_parse_lone_frame(heading, &frame) ? add_frame(reader, &frame, true) : NULL;
}

static void bad_line(struct script_reader *reader, struct cursor line, const char *why)
{
	if (emits_samples(reader))
		facts_loss(reader->session->facts, LOSS_BAD_LINE, 1, reader->source->file->name,
			   cursor_offset(&line), "line %" PRIu64 " %s", reader->line_number, why);
}

static struct clrtrace_error *read_line(struct script_reader *reader, struct cursor line)
{
	struct script_heading heading;
	struct script_frame frame;
	if (!script_line_matters(&line))
		return end_sample(reader);
	if (script_parse_heading(line, &heading)) {
		TRY(end_sample(reader));
		return script_is_side_band(&heading) ? NULL : begin_sample(reader, &heading);
	}
	if (!is_blank(*line.at) || !reader->open) {
		bad_line(reader, line, "is not part of a sample");
		return end_sample(reader);
	}
	if (script_parse_frame(line, &frame))
		return add_frame(reader, &frame, false);
	// With `-F +srcline` each frame is followed by its source line, indented by blanks.
	if (*line.at == ' ' && reader->frames.count)
		return NULL;
	// The frame keeps its place, so that its samples do not go to its caller.
	bad_line(reader, line, "is no frame: it does not start with an address");
	return push_frame(reader, 0);
}

// The start of a name would pass for another name, so the frame stays without one.
static struct clrtrace_error *read_cut_line(struct script_reader *reader, struct cursor line)
{
	if (emits_samples(reader)) {
		struct span rest = {reader->extent.samples ? reader->extent.last_ns : TIME_DAWN,
				    TIME_NEVER};
		facts_gap(reader->session->facts, gap_in_all(GAP_SYSTEM_SAMPLES, rest));
		facts_loss(reader->session->facts, LOSS_TRUNCATED, 1, reader->source->file->name,
			   cursor_offset(&line), "the text ends inside line %" PRIu64,
			   reader->line_number);
	}
	return reader->open && *line.at == '\t' ? push_frame(reader, 0) : NULL;
}

static void emit_totals(struct script_reader *reader)
{
	struct facts *facts = reader->session->facts;
	const char *name = reader->source->file->name;
	vec_each(event, &reader->events)
		perf_counter(facts, event->name,
			     &(struct perf_sampling){.period = event->period,
						     .depth_limit = PERF_DEFAULT_MAX_STACK,
						     .weighted = event->weighted});
	facts_count_events(facts, SAMPLE_KEY, reader->extent.samples);
	bool timed = reader->extent.samples;
	facts_part(facts, &(struct part_fact){
				  .name = name,
				  .format = &perf_traits,
				  .start_ns = timed ? reader->extent.first_ns : TIME_UNKNOWN,
				  .end_ns = timed ? reader->extent.last_ns : TIME_UNKNOWN,
				  .start_unix_ms = TIME_UNKNOWN,
			  });
}

static void raise_findings(const struct script_reader *reader)
{
	const char *name = reader->source->file->name;
	if (reader->lacks_pids)
		facts_raise(reader->session->facts, FINDING(NO_PIDS_IN_SCRIPT, name));
	if (reader->placer.lacks_jit_mappings)
		facts_raise(reader->session->facts, FINDING(NO_MAPPINGS, name));
}

struct clrtrace_error *script_emit(struct perf_session *session, const struct perf_source *source)
{
	SCOPED(reader_deinit) struct script_reader reader = {.session = session, .source = source};
	TRY(frame_placer_init(&reader.placer, session, source));
	if (emits_samples(&reader) && facts_listing(session->facts))
		facts_list_start(session->facts, source->start_ns);
	struct file_range range = {source->file, 0, source->file->size};
	SCOPED(stream_deinit) struct stream stream = stream_from_file(&range);
	for (struct cursor line; stream_line(&stream, &line);) {
		reader.line_number++;
		// A last frame that has its file is whole, even without a newline.
		bool cut = line_is_cut(&stream, line) && line.end[-1] != ')' &&
			   script_line_matters(&line);
		TRY(cut ? read_cut_line(&reader, line) : read_line(&reader, line));
	}
	TRY(TAKE(stream.error));
	TRY(end_sample(&reader));
	if (emits_samples(&reader)) {
		emit_totals(&reader);
		raise_findings(&reader);
	}
	return frame_placer_finish(&reader.placer);
}
