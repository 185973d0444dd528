// Gaps: the times in which a trace may lack events or samples. A start and a stop with a gap
// between them need not belong together, as the start's own stop and the stop's own start may be
// among what was lost. Whatever pairs events asks here first. Markers are paired already.
#pragma once

#include "model/model.h"

// Whether the thread may have lost an event strictly between the two ends of `span`. TID_ANY asks
// about every thread of the process.
bool events_lost_in(const struct process *process, uint64_t tid, struct span span);

// The same for the samples of the counter that is replayed.
bool samples_lost_in(const struct process *process, struct span span);

// The most samples that the whole trace can have lost; infinite if nothing counts them.
double trace_samples_lost(const struct trace *trace);

// From the last gap in any thread's events before `time_ns` to the first one after it. Inside a
// gap it is empty.
struct span gapless_span(const struct process *process, int64_t time_ns);
