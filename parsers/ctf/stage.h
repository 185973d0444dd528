// Lays out some packets of a trace as the folder that libbabeltrace2 wants. The bytes lie in
// the trace's own files or in nameless temporary ones; the folder holds only links to their
// descriptors, under our own names.
#pragma once

#include "os/path.h"
#include "parsers/ctf/traces.h"

// A run of packets from one stream.
struct ctf_staged_file {
	struct file *file;
	const struct ctf_packet *first;
	size_t packets;
};

// All zero is empty.
struct ctf_stage {
	struct path_buffer folder;
	struct file *metadata;
	VEC(struct ctf_staged_file) files;
	size_t packets;
	uint64_t bytes;
};

// Takes packets from the first of `count` on, as many as make one job. With none it stages just the
// metadata.
MUST_USE struct clrtrace_error *ctf_stage_init(struct ctf_stage *stage,
					       const struct ctf_traces *traces,
					       const struct ctf_trace *trace,
					       const struct ctf_packet *packets, size_t count);
void ctf_stage_deinit(struct ctf_stage *stage);

// Removes the folder. Parent and child both do, as either may be killed.
void ctf_stage_remove(const struct ctf_stage *stage);

struct ctf_file_name {
	char text[24];
};

struct ctf_file_name ctf_stage_file_name(size_t file);
