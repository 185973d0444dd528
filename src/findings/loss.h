// Loss: damage and gaps that a reader can step over. Each kind has one counter.
#pragma once

#include "findings/findings.h"

// X(name, JSON key, finding, whether lifecycle events may be missing, what is counted, as a
// label)
#define LOSS_TABLE(X) \
	X(EVENTS_DROPPED, "events_dropped", EVENTS_LOST, true, "Events dropped while recording") \
	X(BUFFERS_DROPPED, "buffers_dropped", EVENTS_LOST, true, \
	  "Whole buffers dropped while recording") \
	X(RECORDS_DROPPED, "records_dropped", EVENTS_LOST, false, "Records that perf dropped") \
	X(TRUNCATED, "files_cut", TRUNCATED, true, "Files that end early") \
	X(BAD_BLOCK, "bad_blocks", DAMAGED, true, \
	  "Blocks or buffers that could not be read whole") \
	X(BAD_EVENT, "bad_events", DAMAGED, true, "Events that could not be decoded") \
	X(BAD_FILE, "bad_files", DAMAGED, true, "Files of the recording that could not be read") \
	X(BAD_LINE, "bad_lines", DAMAGED, false, "Lines of text that could not be read") \
	X(UNDEFINED_EVENT, "undefined_events", DAMAGED, true, \
	  "Events of a type that was never defined") \
	X(UNDEFINED_STACK, "undefined_stacks", DAMAGED, false, \
	  "Events whose stack was never defined") \
	X(UNDEFINED_THREAD, "undefined_threads", DAMAGED, true, \
	  "Events whose thread was never defined") \
	X(BAD_TIME, "bad_times", DAMAGED, false, "Events with a time outside the trace") \
	X(BAD_COUNT, "bad_counts", DAMAGED, true, "Impossible counts of lost events") \
	X(STACKS_DROPPED, "stacks_dropped", STACKS_DROPPED, false, \
	  "Samples that keep only their top frame, as their stack is missing or belongs " \
	  "elsewhere")

enum loss {
#define X(name, key, code, hides_events, what) LOSS_##name,
	LOSS_TABLE(X)
#undef X
	LOSS_KINDS
};

struct loss_kind {
	const char *key;
	enum finding_id finding;
	bool hides_events;
	const char *what;
};

extern const struct loss_kind loss_kinds[LOSS_KINDS];
