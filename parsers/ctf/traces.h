// The CTF traces of one recording. A trace is a folder with a `metadata` file and a stream file for
// each processor. An archive gives them in any order, so they are gathered first and decoded last.
#pragma once

#include "base/pool.h"
#include "base/text.h"
#include "model/facts.h"
#include "parsers/input/stream.h"

// ---- metadata.c ----
// A CTF trace's `metadata` file. libbabeltrace2 parses it; this takes from its text only the few
// settings that are needed to find packets and to place them in time.

struct ctf_metadata {
	struct text text; // plain, and ending after a whole declaration

	// Packets begin as LTTng writes them. Version 2.8 added the two optional fields.
	bool lttng_packets, has_instance_id, has_sequence_number;
	unsigned long_size; // of `unsigned long` in the traced process, or 0
	bool kernel;
	uint64_t frequency;
	int64_t unix_offset_ns; // the wall clock less the trace's clock, or TIME_UNKNOWN
	uint32_t pid;		// of the one process that a per-process trace holds, or PID_UNKNOWN
};

bool ctf_is_metadata(struct cursor head);

// A file that ends early is a loss, and gives the declarations before the cut. The caller frees
// `metadata->text`.
MUST_USE struct clrtrace_error *ctf_metadata_read(struct ctf_metadata *metadata,
						  struct stream *stream, struct facts *facts);

// ---- traces.c ----

// No stream holds a descriptor, as a large machine writes more streams than a process may open.
struct ctf_stream {
	const char *name;
	const char *path;      // on disk, or NULL if it lies in the spool
	uint64_t offset, size; // in that file
};

struct ctf_packet {
	const struct ctf_stream *stream;
	uint64_t offset, size; // in its stream
	struct span time;      // holds all its events
};

struct ctf_trace {
	const char *metadata_name; // NULL if there is no usable metadata
	struct ctf_metadata metadata;
	VEC(struct ctf_stream) streams;
	VEC(struct ctf_packet) packets; // the whole ones, stream by stream
};

// All zero is empty.
struct ctf_traces {
	VEC(struct ctf_trace) by_folder; // by id in `folders`
	struct pool folders;
	struct arena names;
	struct file *spool; // the streams that came out of archives, end to end
};

void ctf_traces_deinit(struct ctf_traces *traces);

MUST_USE struct clrtrace_error *ctf_traces_add_metadata(struct ctf_traces *traces,
							struct stream *stream, struct facts *facts);
MUST_USE struct clrtrace_error *ctf_traces_add_stream(struct ctf_traces *traces,
						      struct stream *stream);

// Lends the file that holds `stream`. If it had to be opened, the caller closes `*opened`.
MUST_USE struct clrtrace_error *ctf_stream_open(const struct ctf_traces *traces,
						const struct ctf_stream *stream,
						const struct file **file, struct file **opened);

// ---- packets.c ----
// Finds the whole packets of each stream. libbabeltrace2 refuses a whole trace over one cut or
// damaged packet header, so it is shown only these. The headers also say what the tracer dropped.
//
// This needs LTTng's layout of the header. A stream of any other writer counts as one packet.

#define CTF_STREAM_MAGIC 0xc1fc1fc1

// Fills each trace's `packets`, and emits what is cut, damaged and dropped.
MUST_USE struct clrtrace_error *ctf_find_packets(struct ctf_traces *traces, struct facts *facts);
