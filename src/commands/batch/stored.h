// Reads a stored clrtrace.batch/1 back, or single entries of one. Strings go to the summary's
// arena.
#pragma once

#include "commands/batch/summary.h"

// Adds its traces to `summary`, and tells which shard it is: 0 of 0 for a whole batch.
MUST_USE struct clrtrace_error *summary_file_read(const char *path, struct batch_summary *summary,
						  uint32_t *shard, uint32_t *shard_count);

// `entry` is JSON: one member of "traces", or of "pairs".
MUST_USE struct clrtrace_error *summary_add_trace(struct batch_summary *summary, const char *entry);
MUST_USE struct clrtrace_error *summary_add_pair(struct batch_summary *summary, const char *entry);
