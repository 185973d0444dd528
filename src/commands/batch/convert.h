// Turns each input into a report and an entry of the summary.
#pragma once

#include "commands/batch/inputs.h"

MUST_USE struct clrtrace_error *batch_convert(const struct batch_options *options,
					      const struct batch_inputs *inputs,
					      struct batch_result *result);
