// Top frames that EventPipe shows although the processor was not there. Both are asked only of
// EventPipe's samples: other samplers see only threads that run.
#pragma once

#include "model/model.h"

// A known blocking call: a sleep, a wait, a poll. Views for people set these apart.
bool is_waiting_call(const struct method_name *name);

// A GC poll or a short native transition, where the sampler stops threads that were elsewhere.
bool is_safepoint_frame(const struct method_name *name);
