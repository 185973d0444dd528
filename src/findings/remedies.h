// The exact setting that mends each lack, for the kind of recorder that wrote the trace.
#pragma once

#include "model/model.h"

enum lack {
	LACK_SAMPLES,
	LACK_METHOD_EVENTS,
	LACK_RUNDOWN,
	LACK_SETTINGS,
	LACK_ENTRY_POINTS,
	LACK_METHOD_IDS,
	LACK_START,
	LACK_LATER_EVENTS,
	LACK_BUFFERS,
	LACK_END,
	LACK_INTEGRITY,
	LACK_STACKS,
	LACK_DEPTH,
	LACK_TRUE_LEAVES,
	LACK_WARMUP,
	LACK_COUNT
};

const char *remedy_for(enum lack lack, const struct trace *trace);
