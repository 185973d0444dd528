// Messages and progress on stderr.
#pragma once

#include "base/common.h"

// One line that starts with the tool's name. Control characters are shown as escapes.
void terminal_say(const char *message);

// Shows itself only on a terminal, and only once the work has taken a noticeable time.
struct progress {
	bool enabled, visible;
	int64_t next_ms;
};

struct progress progress_begin(bool quiet);
void progress_end(struct progress *progress);

// `context` is the progress. `total` is 0 if unknown.
void progress_update(void *context, const char *name, uint64_t done, uint64_t total);

// The same for work that is counted in pieces.
void progress_count(struct progress *progress, size_t done, size_t total);
