// Goes through the sampled addresses that no version covers yet.
#pragma once

#include "symbolize/symbolize.h"

// An address, for a span of time in which one mapping held it.
struct unnamed {
	const struct observed_address *observed;
	const struct mapping *mapping; // or NULL
	struct span live;
};

// Versions that the visitor adds are not seen until the process is refreshed.
MUST_USE struct clrtrace_error *
each_unnamed(const struct symbolizer *symbolizer, const struct process *process,
	     struct clrtrace_error *(*visit)(void *context, const struct unnamed *unnamed),
	     void *context);

// Since when its file has lain at the address as it does now, through any number of mappings. It
// tells two loads of a file apart, between which another may have been there. TIME_DAWN without a
// file.
int64_t unnamed_since(const struct process *process, const struct unnamed *unnamed);
