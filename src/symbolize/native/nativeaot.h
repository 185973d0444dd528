// Finds and places the program behind a NativeAOT nettrace, which gives a path and a load address,
// but neither mappings nor a build id.
//
// A file is used only if every sampled address lies in its code, and every return address follows a
// call. That cannot tell a build in which only names have changed, so it goes without a warning
// only if it is at the recorded path and unchanged since, or if --images names that very file.
#pragma once

#include "symbolize/symbolize.h"

// Gives the process the mappings of each such file, with its build id, as perf would have.
MUST_USE struct clrtrace_error *nativeaot_add_mappings(struct symbolizer *symbolizer,
						       const struct process *process);
