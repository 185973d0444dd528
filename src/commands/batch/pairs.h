// Pairs the reports of the two sides by name, and diffs each pair.
#pragma once

#include "commands/batch/batch.h"

// Does nothing if no trace has a side.
MUST_USE struct clrtrace_error *batch_pair_up(const struct batch_options *options,
					      struct batch_result *result);
