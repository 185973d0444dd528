// Where the wall time of a process's start-up went. Each moment is in exactly one phase, so the
// known phases add up to `span`.
//
// A thread's moment goes to the innermost load, look-up or compilation that it is in, and threads
// that are in one at the same moment share it. Promotions to a higher tier are left out, as no
// thread of the program waits for them. Load the trace with `facts.startup`.
#pragma once

#include "profile/jitted.h"
#include "profile/method_pattern.h"

enum phase {
	PHASE_HOST,	     // from the start of the process to the runtime's first event
	PHASE_RUNTIME_START, // from there to the first managed code, less the four below
	PHASE_ASSEMBLY_LOAD,
	PHASE_TYPE_LOAD,
	PHASE_LOOKUP, // of precompiled code, with its fix-ups
	PHASE_JIT,
	PHASE_MANAGED, // the rest: managed code, what it calls, and its waits
	PHASE_TRACING, // compilations that only tracing needed, and the rundown
	PHASE_COUNT
};

const char *phase_name(enum phase phase);  // in JSON: "assembly_load"
const char *phase_title(enum phase phase); // for people: "assembly loads"

struct phases {
	struct span span;	 // empty if nothing of the process lies before the end
	int64_t ns[PHASE_COUNT]; // TIME_UNKNOWN where the trace lacks the events
	// For people, or NULL: why a phase is unknown and where its time is, or what it leaves out.
	const char *note[PHASE_COUNT];
};

// `end_ns` may be TIME_NEVER, for all that the trace has of the process.
MUST_USE struct clrtrace_error *phases_measure(struct phases *phases, const struct trace *trace,
					       const struct process *process,
					       const struct jitted_list *jitted, int64_t end_ns);

// When a method that matches was first ready to run: the earliest load of a body, or else the
// earliest sample that has one on its stack. TIME_UNKNOWN if the trace shows neither.
MUST_USE struct clrtrace_error *first_use_find(const struct trace *trace,
					       const struct process *process,
					       struct pattern *pattern, int64_t *time_ns);
