// Decoding a trace with libbabeltrace2, in child processes.
#pragma once

#include "parsers/ctf/events.h"
#include "parsers/ctf/stage.h"

// ---- graph.c ----
// The child's work: runs libbabeltrace2 over a staged trace, and writes what it decodes as wire
// records. Streams are read one after another, since facts need no order and merging costs time.

struct ctf_graph_job {
	const struct ctf_stage *stage;
	bool all_fields; // else only the fields of events that yield facts
};

// A child_main whose context is a `struct ctf_graph_job`.
int ctf_graph_run(void *context, int pipe);

// ---- job.c ----
// One run of libbabeltrace2 over some packets of a trace, in a process of its own.

struct ctf_reader {
	struct facts *facts;
	const struct ctf_traces *traces;
	struct ctf_events *events;
};

enum ctf_job_end {
	CTF_JOB_DONE,
	CTF_JOB_REFUSED, // the library reported an error
	CTF_JOB_CRASHED, // or passed a limit
};

struct ctf_job {
	enum ctf_job_end end;
	size_t taken;			  // how many of the packets were staged
	const struct ctf_packet *reached; // the last that was begun, or NULL
	char cause[160];		  // unless it is done
};

// Decodes packets from the first of `count` on, into `reader->events`. An error means that no job
// can run; what the input caused is in `job`.
MUST_USE struct clrtrace_error *ctf_job_run(const struct ctf_reader *reader,
					    const struct ctf_trace *trace,
					    const struct ctf_packet *packets, size_t count,
					    struct ctf_job *job);

// ---- salvage.c ----
// Decodes a trace job by job, and steps over the packets on which libbabeltrace2 fails.

// `*failures` is the recording's running count. An error says that the trace gave nothing.
MUST_USE struct clrtrace_error *ctf_salvage(const struct ctf_reader *reader,
					    const struct ctf_trace *trace, unsigned *failures);
