// Gives the frames of perf script's text addresses in their process, and tells the names in them.
//
// In a call chain perf prints offsets into files. They become real addresses again where a mapping,
// a jitdump or a perf map says how. Any other file gets a made-up range, which no real address can
// fall in.
#pragma once

#include "parsers/perf/script_lines.h"
#include "parsers/perf/session.h"

struct frame_placer {
	struct session *session;
	const struct source *source;
	mapping_list added;	 // for the session, once its sorted list is no longer searched
	struct idmap made_up;	 // by pid and path, into `added`
	struct idmap emitted;	 // hashes of the symbols and pages that were told
	struct idmap jitdumps;	 // by pid, into the session's code lists
	struct idmap by_name;	 // by the hash of a perf map's pid and a name, into its entries
	bool lacks_jit_mappings; // so a frame of jitted code has neither an address nor a name
};

MUST_USE struct clrtrace_error *frame_placer_init(struct frame_placer *placer,
						  struct session *session,
						  const struct source *source);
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
