// Where the wall time of a process's start-up went. Each moment is in exactly one phase, so the
// known phases add up to `span`.
//
// A thread's moment goes to the innermost load, look-up or compilation that it is in, and threads
// that are in one at the same moment share it. Promotions to a higher tier are left out, as no
// thread of the program waits for them. Load the trace with `facts.startup`.
#pragma once

#include "profile/jitted.h"

enum phase {
	PHASE_HOST,	     // from the start of the process to the load of the runtime's library
	PHASE_RUNTIME_START, // from there to the load of the program, less those below
	PHASE_ASSEMBLY_LOAD,
	PHASE_TYPE_LOAD,
	PHASE_LOOKUP, // of precompiled code, with its fix-ups
	PHASE_JIT,
	PHASE_MANAGED, // the rest: managed code, what it calls, and its waits
	PHASE_TRACING, // the set-up of event sources for a session, and the rundown
	PHASE_COUNT
};

const char *phase_name(enum phase phase);  // in JSON: "assembly_load"
const char *phase_title(enum phase phase); // for people: "assembly loads"

struct phases {
	struct span span;	 // empty if nothing of the process lies in the window
	int64_t ns[PHASE_COUNT]; // TIME_UNKNOWN where the trace lacks the events
	// For people, or NULL: why a phase is unknown and where its time is, or what it leaves out.
	const char *note[PHASE_COUNT];
};

enum {
	PHASE_SLICES = 500
};

// The same time, in slices of one round length. The first and the last may reach beyond the span.
struct phase_slices {
	int64_t start_ns, step_ns;
	size_t count;
	int64_t ns[PHASE_SLICES][PHASE_COUNT];
};

// Of the part of the process's life that lies in `window`. `slices` is all zero, or NULL.
MUST_USE struct clrtrace_error *phases_measure(struct phases *phases, const struct trace *trace,
					       const struct process *process,
					       const struct jitted_list *jitted, struct span window,
					       struct phase_slices *slices);
