#include "parsers/ctf/job.h"

#include "base/limits.h"
#include "os/child.h"
#include "parsers/ctf/wire.h"

#include <stdio.h>

enum {
	POLL_MS = 100,
	// For a child that blocks, and so never reaches its limit of CPU time. A disk may be slow.
	SILENT_POLLS = 5 * 60 * 1000 / POLL_MS,
};

struct wire_receiver {
	const struct ctf_reader *reader;
	const struct ctf_trace *trace;
	const struct ctf_stage *stage;
	struct ctf_job *job;
	const struct ctf_staged_file *file; // that `job->reached` lies in
	uint64_t events;
	bool ended;
};

static void end_job(struct wire_receiver *receiver, enum ctf_job_end end, const char *cause)
{
	receiver->job->end = end;
	snprintf(receiver->job->cause, sizeof(receiver->job->cause), "%s", cause);
	receiver->ended = true;
}

static void begin_packet(struct wire_receiver *receiver, struct cursor *record)
{
	uint32_t index = cursor_u32(record);
	if (index >= receiver->stage->files.count) {
		cursor_fail(record);
		return;
	}
	const struct ctf_staged_file *file = &receiver->stage->files.items[index];
	const struct ctf_packet **reached = &receiver->job->reached;
	if (!receiver->file || file != receiver->file)
		*reached = file->first;
	else if (*reached + 1 < file->first + file->packets)
		++*reached;
	receiver->file = file;
}

static struct clrtrace_error *take_event(struct wire_receiver *receiver, struct cursor *record)
{
	// Metadata can declare an event of no bits, which the library then finds without end.
	if (!receiver->job->reached || ++receiver->events > receiver->stage->bytes) {
		cursor_fail(record);
		return NULL;
	}
	return ctf_events_add(receiver->reader->events, &receiver->trace->metadata,
			      receiver->job->reached, record);
}

// The counters in LTTng's own packets were read when these were found.
static void take_discarded(const struct wire_receiver *receiver, uint64_t count)
{
	if (receiver->trace->metadata.lttng_packets || !count)
		return;
	facts_gap(receiver->reader->facts, gap_in_all(GAP_EVENTS, SPAN_ALWAYS));
	facts_loss(receiver->reader->facts, LOSS_EVENTS_DROPPED, count,
		   receiver->trace->metadata_name, OFFSET_NONE, "the tracer discarded events");
}

static struct clrtrace_error *take_record(struct wire_receiver *receiver, struct cursor *record)
{
	switch (cursor_u8(record)) {
	case WIRE_EVENT:
		return take_event(receiver, record);
	case WIRE_CLASS:
		return ctf_events_add_class(receiver->reader->events, cursor_string(record));
	case WIRE_PACKET:
		begin_packet(receiver, record);
		return facts_check(receiver->reader->facts);
	case WIRE_DISCARDED:
		take_discarded(receiver, cursor_u64(record));
		return NULL;
	case WIRE_DONE:
		end_job(receiver, CTF_JOB_DONE, "");
		return NULL;
	case WIRE_FAILED:
		end_job(receiver, CTF_JOB_REFUSED, cursor_string(record));
		return NULL;
	case WIRE_UNAVAILABLE:
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: reading CTF needs libbabeltrace2 (on Debian, the package "
				 "libbabeltrace2-0): %s",
				 receiver->trace->metadata_name, cursor_string(record));
	default:
		cursor_fail(record);
		return NULL;
	}
}

static struct clrtrace_error *receive(struct wire_receiver *receiver, struct stream *wire)
{
	while (!receiver->ended) {
		struct cursor header = stream_take(wire, sizeof(uint32_t));
		uint32_t size = cursor_u32(&header);
		struct cursor record = stream_take(wire, size);
		bool whole = size && cursor_left(&record) == size;
		if (whole)
			TRY(take_record(receiver, &record));
		if (!whole || cursor_failed(&record))
			end_job(receiver, CTF_JOB_CRASHED,
				"it crashed, or passed its limit of memory or time");
	}
	return error_is_fatal(wire->error) ? TAKE(wire->error) : NULL;
}

// What the child writes. It ends when the child does.
static struct clrtrace_error *read_output(void *context, void *to, size_t size, size_t *got)
{
	const struct child *child = context;
	ptrdiff_t count = -1;
	for (int polls = 0; count < 0 && polls < SILENT_POLLS; polls++) {
		TRY(interrupt_check());
		count = link_receive(child->link, to, size, POLL_MS);
	}
	*got = (size_t)MAX(count, 0);
	return NULL;
}

struct clrtrace_error *ctf_job_run(const struct ctf_reader *reader, const struct ctf_trace *trace,
				   const struct ctf_packet *packets, size_t count,
				   struct ctf_job *job)
{
	SCOPED(ctf_stage_deinit) struct ctf_stage stage = {0};
	TRY(ctf_stage_init(&stage, reader->traces, trace, packets, count));
	*job = (struct ctf_job){.taken = stage.packets};

	uint64_t bytes = stage.bytes + stage.metadata->size;
	// On bad input libbabeltrace2 may abort, loop, deadlock, or allocate whatever a length
	// field asks for.
	struct child_options options = {
		CHILD_SANDBOX,
		LIMIT_CTF_CPU_SECONDS + bytes / LIMIT_CTF_BYTES_PER_FURTHER_SECOND,
		LIMIT_CTF_MEMORY_BYTES,
	};
	struct ctf_graph_job work = {&stage, facts_listing(reader->facts)};
	SCOPED(child_deinit) struct child sandbox = {0};
	TRY(child_start(&sandbox, options, ctf_graph_run, &work));

	SCOPED(stream_deinit)
	struct stream wire = stream_from_source("the CTF decoder", read_output, &sandbox);
	struct wire_receiver receiver = {
		.reader = reader, .trace = trace, .stage = &stage, .job = job};
	ctf_events_begin_job(reader->events);
	return receive(&receiver, &wire);
}
