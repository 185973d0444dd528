// The methods of one process whose first body came from the JIT, and why each did.
// Load the trace with load_with_jit_causes(): without it every cause is unknown.
// A cause is never a guess.
#pragma once

#include "model/model.h"

struct jitted_method {
	const struct method *method;
	const struct version *version; // its first body
	enum jit_cause cause;
	// A phrase that narrows the cause, or NULL. With CAUSE_UNKNOWN, what is missing.
	const char *detail;
	bool from_tracing;    // an untraced run would not have compiled it
	bool tracing_unknown; // the trace may lack the events that decide that
};

struct jitted_list {
	VEC(struct jitted_method) methods; // in order of first load
	// The trace holds every load since the runtime began, so a method that is not listed was
	// not jitted first.
	bool complete;
};

MUST_USE struct clrtrace_error *jitted_list_init(struct jitted_list *list,
						 const struct process *process);
void jitted_list_deinit(struct jitted_list *list);
