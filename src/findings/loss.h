// Loss: damage and gaps that a reader can step over. Each kind has one counter. This table feeds
// the findings of every report, and a test holds docs/findings.md to it.
#pragma once

#include "base/common.h"

// X(name, JSON key, finding code, whether lifecycle events may be missing, what is counted, as a
// label)
#define LOSS_TABLE(X) \
	X(EVENTS_DROPPED, "events_dropped", "events_lost", true, "Events dropped while recording") \
	X(BUFFERS_DROPPED, "buffers_dropped", "events_lost", true, \
	  "Whole buffers dropped while recording") \
	X(RECORDS_DROPPED, "records_dropped", "events_lost", false, "Records that perf dropped") \
	X(TRUNCATED, "files_cut", "truncated", true, "Files that end early") \
	X(BAD_BLOCK, "bad_blocks", "damaged", true, \
	  "Blocks or buffers that could not be read whole") \
	X(BAD_EVENT, "bad_events", "damaged", true, "Events that could not be decoded") \
	X(BAD_FILE, "bad_files", "damaged", true, "Files of the recording that could not be read") \
	X(BAD_LINE, "bad_lines", "damaged", false, "Lines of text that could not be read") \
	X(UNDEFINED_EVENT, "undefined_events", "damaged", true, \
	  "Events of a type that was never defined") \
	X(UNDEFINED_STACK, "undefined_stacks", "damaged", false, \
	  "Events whose stack was never defined") \
	X(UNDEFINED_THREAD, "undefined_threads", "damaged", true, \
	  "Events whose thread was never defined") \
	X(BAD_TIME, "bad_times", "damaged", false, "Events with a time outside the trace") \
	X(BAD_COUNT, "bad_counts", "damaged", true, "Impossible counts of lost events") \
	X(STACKS_DROPPED, "stacks_dropped", "stacks_dropped", false, \
	  "Samples that keep only their top frame, as their stack is missing or belongs " \
	  "elsewhere")

enum loss {
#define X(name, key, code, hides_events, what) LOSS_##name,
	LOSS_TABLE(X)
#undef X
	LOSS_KINDS
};

struct loss_kind {
	const char *key, *finding_code;
	bool hides_events;
	const char *what;
};

extern const struct loss_kind loss_kinds[LOSS_KINDS];
