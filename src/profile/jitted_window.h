// Which of a process's jitted methods count, and whether the trace can show them all. A method
// counts if its first body was loaded in the selected times, by the selected thread, and no later
// than the first use of a method that `until` matches.
#pragma once

#include "profile/jitted.h"
#include "profile/selection.h"

struct jitted_window {
	const struct selection *selection;
	const struct process *process;
	struct span span;
	const struct method *until; // whose first use ends the span, or NULL
	bool untimed_match;	    // the pattern matches a method whose first use has no time
	// The pattern matched nothing, or the trace may lack an earlier use of a match. Methods may
	// then count that should not.
	bool may_end_late;
};

// `until` may be NULL.
MUST_USE struct clrtrace_error *jitted_window_init(struct jitted_window *window,
						   const struct selection *selection,
						   const struct process *process,
						   struct pattern *until);

// Unknown if that depends on a time or a thread that the trace does not give.
enum maybe jitted_window_holds(const struct jitted_window *window, const struct version *version);

// Why more methods may have been jitted than the window surely holds of `list`, or NULL.
const char *why_jitted_may_be_missing(const struct jitted_window *window,
				      const struct jitted_list *list);
