// The --threshold option of `diff` and `batch`.
#pragma once

#include "commands/command.h"

// "10" and "10%" are both 0.1. Without the option it is the default.
MUST_USE struct clrtrace_error *parse_threshold(const struct invocation *invocation,
						double *threshold);
