// What a trace shows of how it was recorded, so that no remedy asks for what was already on.
#pragma once

#include "model/model.h"

// For the last process with that id. With PID_UNKNOWN, what any process shows counts.
struct recording_setup recording_setup_of(const struct trace *trace, uint32_t pid);
