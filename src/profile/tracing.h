// The recorder's own work in a traced process: the thread that writes a rundown, while it does, and
// the thread of EventPipe's sampler. The program's other threads go on working meanwhile, and their
// samples stay the program's, unless the process is exiting. EventPipe's own samples show neither.
#pragma once

#include "model/replay.h"

// Gives the times of that work by thread index, or NULL if there is none. They live in `arena`.
MUST_USE struct clrtrace_error *tracing_find(const struct trace *trace, struct arena *arena,
					     const struct span_list **by_thread);
