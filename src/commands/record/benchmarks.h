// --benchmarks-only: BenchmarkDotNet's host and its builds are most of a recording of it.
#pragma once

#include "commands/command.h"

// Removes from the work folder the trace, jitdump and samples of each process that ran no
// benchmark. If none ran one, all is kept, with a warning.
MUST_USE struct clrtrace_error *record_keep_benchmarks(const char *folder,
						       const struct invocation *invocation);
