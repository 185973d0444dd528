// Finds what a batch works on: every file below its paths, where the files of one recording are one
// input. It opens no file but a CTF trace's `metadata`; workers find out what the rest are.
#pragma once

#include "commands/batch/batch.h"

struct batch_input {
	const char *path;
	const char *relative; // to the path that the user gave; the same on every machine
	const char *side;     // or NULL
	bool is_folder;
	bool wanted; // it is an error if it cannot be read, whatever its name
	const char **with;
	size_t with_count;
};

// All zero is empty.
struct batch_inputs {
	VEC(struct batch_input) list;
	struct arena arena;
};

// Those of the options' shard.
MUST_USE struct clrtrace_error *batch_inputs_init(struct batch_inputs *inputs,
						  const struct batch_options *options);
void batch_inputs_deinit(struct batch_inputs *inputs);

enum beginning {
	BEGINS_OTHERWISE, // or is no regular file, or cannot be read
	BEGINS_PACKED,
	BEGINS_AS_TRACE,
};

MUST_USE struct clrtrace_error *beginning_of(const char *path, enum beginning *beginning);
