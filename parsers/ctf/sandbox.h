// Runs work in a forked child whose crashes, printing and appetite cannot reach the caller. On bad
// input libbabeltrace2 may abort, loop, deadlock, or allocate whatever a length field asks for.
// This contains accidents. It is no security boundary: the child keeps the user's rights.
#pragma once

#include "os/child.h"
#include "parsers/input/stream.h"

// Writes its results to `parent`. A write fails once the parent is gone.
typedef void sandbox_work(void *context, int parent);

struct sandbox_limits {
	uint64_t cpu_seconds;
	uint64_t memory_bytes; // beyond what the parent has
};

// End it with child_deinit().
MUST_USE struct clrtrace_error *sandbox_start(struct child *child, struct sandbox_limits limits,
					      sandbox_work *work, void *context);

// What the child writes. It ends when the child does.
struct stream sandbox_output(struct child *child);
