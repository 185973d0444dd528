// The text that `perf script` prints.
#pragma once

#include "base/cursor.h"
#include "model/facts.h"
#include "parsers/perf/session.h"

// ---- script_lines.c ----
// The lines of `perf script`. A sample is a heading, then one indented line for each frame:
//
//	COMM PID/TID [CPU] MISC DATE SECONDS: PERIOD EVENT: DETAILS
//		ADDRESS SYMBOL+0xOFFSET (FILE)
//
// Which fields appear depends on perf's options. Cursors in the results point into the line.

struct script_heading {
	struct origin at; // the pid is PID_UNKNOWN unless perf was asked for it
	struct cursor command, event, details;
	uint64_t period; // or 0
	bool timed;	 // else the time is 0
};

struct script_frame {
	uint64_t address;     // in memory, or in `file`: perf does not say which
	struct cursor symbol; // empty if perf had none
	uint64_t offset;      // into the symbol, or OFFSET_NONE
	struct cursor file;
	bool inlined; // one more name for the address of the next frame
};

bool script_recognizes(struct cursor head);

// Takes off a byte order mark. False for a blank line or a comment.
bool script_line_matters(struct cursor *line);

bool script_parse_heading(struct cursor line, struct script_heading *heading);
bool script_parse_frame(struct cursor line, struct script_frame *frame);

// Whether the heading is of a record that is no sample.
bool script_is_side_band(const struct script_heading *heading);

// A PERF_RECORD_MMAP or MMAP2, from `--show-mmap-events`. False unless it is of executable memory.
bool script_parse_mmap(const struct script_heading *heading, struct perf_mapping *mmap,
		       struct cursor *path);

// A sample without a call chain has its one frame at the end of its heading.
bool script_parse_lone_frame(const struct script_heading *heading, struct script_frame *frame);

// ---- script_frames.c ----
// Gives the frames of perf script's text addresses in their process, and emits the names in them.
//
// In a call chain perf prints offsets into files. They become real addresses again where a mapping,
// a jitdump or a perf map says how. Any other file gets a made-up range, which no real address can
// fall in.

struct frame_placer {
	struct perf_session *session;
	const struct perf_source *source;
	mapping_list added;	 // for the session, once its sorted list is no longer searched
	struct idmap made_up;	 // by pid and path, into `added`
	struct idmap emitted;	 // hashes of the symbols and pages that were emitted
	struct idmap jitdumps;	 // by pid, into the session's code lists
	struct idmap by_name;	 // by the hash of a perf map's pid and a name, into its entries
	bool lacks_jit_mappings; // so a frame of jitted code has neither an address nor a name
};

MUST_USE struct clrtrace_error *frame_placer_init(struct frame_placer *placer,
						  struct perf_session *session,
						  const struct perf_source *source);
void frame_placer_deinit(struct frame_placer *placer);

enum frame_role {
	FRAME_LONE, // of a sample without a call chain; its address is real
	FRAME_RUNNING,
	FRAME_RETURN,
};

MUST_USE struct clrtrace_error *frame_location(struct frame_placer *placer, struct origin at,
					       const struct script_frame *frame,
					       enum frame_role role, uint64_t *address);

// Hands the mappings that were made up to the session.
MUST_USE struct clrtrace_error *frame_placer_finish(struct frame_placer *placer);
