// Whether a method may run behind a call that was made to another, which then jumped to it. The
// code says only that a body jumps through some cell; the IL says to what, and who may call that
// body. Methods are compared by name, so the answer errs towards yes.
#pragma once

#include "symbolize/search/finder.h"

struct tail_calls;

// Both arguments are borrowed.
MUST_USE struct clrtrace_error *tail_calls_create(const struct process *process,
						  struct finder *finder, struct tail_calls **calls);
void tail_calls_destroy(struct tail_calls *calls);
DEFINE_AUTO(tail_calls_destroy, struct tail_calls)

// Notes a method of which some version has a tail call. Without its assembly it leads nowhere.
// `by_cell` is for jitted code that jumps through a cell which other calls can share.
MUST_USE struct clrtrace_error *tail_calls_add(struct tail_calls *calls,
					       const struct method *jumper, bool by_cell);

struct tail_question {
	const struct version *caller; // NULL for any
	const struct method *seen;
	// Optional: true for a method that the call is known not to be for.
	bool (*ruled_out)(const void *context, const struct method *jumper);
	const void *context;
};

MUST_USE struct clrtrace_error *
tail_calls_may_lead(struct tail_calls *calls, const struct tail_question *question, bool *may);
