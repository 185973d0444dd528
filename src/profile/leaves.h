// Top frames that EventPipe shows although the processor was not there. They matter only in
// EventPipe's samples: other samplers see only threads that run.
#pragma once

#include "model/replay.h"

// A known blocking call: a sleep, a wait, a poll.
bool is_waiting_call(const struct method_name *name);

// Whether a method's own samples are set apart as waiting: those of a blocking call, and those of
// a call that may block, such as taking a lock, if most are `external`.
bool method_waits(const struct method_name *name, uint64_t samples, uint64_t external);

// For a stack, or a sample, whose top frame has no name: it waits if its caller is a blocking call.
bool unnamed_leaf_waits(const struct trace *trace, const struct frames *stack);
MUST_USE struct clrtrace_error *unnamed_sample_waits(const struct trace *trace,
						     struct replay *replay,
						     const struct sample *sample, bool *waits);

// A GC poll or a short native transition, where the sampler stops threads that were elsewhere.
// Ask it only of a method that does not wait.
bool is_safepoint_frame(const struct method_name *name);
