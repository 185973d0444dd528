// Joins the summaries of other batches, and brings their reports into the output folder.
#pragma once

#include "commands/batch/batch.h"

// An error if one of a split's shards is missing, since the whole would then look clean.
MUST_USE struct clrtrace_error *batch_merge(const struct batch_options *options,
					    struct batch_summary *summary);
