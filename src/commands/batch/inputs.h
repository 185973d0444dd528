// Finds what a batch works on: every file below its paths, where the files of one recording are one
// input. It opens no file but a CTF trace's `metadata`; workers find out what the rest are.
#pragma once

#include "commands/batch/batch.h"

// Those of the batch's shard. They borrow from the summary's arena.
MUST_USE struct clrtrace_error *batch_find_inputs(struct batch *batch, batch_input_list *inputs);

// How one is read, and what of it is selected. The selection borrows from the batch.
MUST_USE struct clrtrace_error *batch_load(const struct batch *batch,
					   const struct batch_input *input,
					   const struct symbolize_options *images,
					   struct trace **trace);
struct selection_options batch_selection(const struct batch *batch, const struct batch_input *input,
					 const struct trace *trace);

enum file_signature {
	SIGNATURE_OTHER, // or is no regular file, or cannot be read
	SIGNATURE_PACKED,
	SIGNATURE_TRACE,
};

MUST_USE struct clrtrace_error *read_signature(const char *path, enum file_signature *signature);

// A file's content decides how it is read. Its name decides only what goes together, and whether a
// file that cannot be read is an error.

// For "a.etl", "a.kernel.etl" and "a.clrRundown.etl", the length of "a". For other files, 0.
size_t etl_stem_size(const char *path);
