// `clrtrace startup`, as the commands that build on it see it: the methods that one process jitted,
// whether they come from a trace or from stored JSON.
#pragma once

#include "commands/request.h"
#include "profile/readable_name.h"

// The times that were asked for. A bound that was not given is NaN.
struct startup_bounds {
	double from_ms, to_ms;
	const char *until; // the pattern, or NULL
};

struct startup_bounds startup_bounds_of(const struct selection_options *options,
					const struct pattern *until);

// Its texts are NULL when unknown, but for the full name.
struct startup_run_method {
	struct spelled_method spelled;
	const char *module, *detail, *caller;
	enum jit_cause cause;
	int64_t jit_ns; // or TIME_UNKNOWN
	bool from_tracing, tracing_unknown;
};

// Owns all that it points to. Start it as all zero.
struct startup_run {
	const char *path; // of the trace
	struct startup_bounds bounds;
	const char *incomplete; // why methods may be missing, or NULL
	bool may_end_late;	// see struct jitted_window
	bool has_losses;
	VEC(struct startup_run_method) methods;
	struct pool strings;
};

void startup_run_deinit(struct startup_run *run);

// Of the primary process of the trace at `path`. The request must select every method, and `until`
// may be NULL.
MUST_USE struct clrtrace_error *startup_run_from_trace(struct startup_run *run,
						       struct request *request, const char *path,
						       struct pattern *until);

// The same from the output of `startup --json`. Of `options`, only the choice of a process counts.
MUST_USE struct clrtrace_error *startup_run_from_file(struct startup_run *run, const char *path,
						      const char *encoding,
						      const struct selection_options *options);

// False too for a file that cannot be read.
bool startup_file_is_stored(const char *path, const char *encoding);
