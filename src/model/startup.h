// What a trace says about start-up, beyond its methods and their versions.
//
// All of this is kept only if `facts_options.startup` is set, and so are `caller_stack`,
// `lookup_missed` and `il_stub` of struct version_details. A version's `rejection` is always there.
#pragma once

#include "model/model.h"
#include "model/stacks.h"

// A piece of the runtime's work on one thread, from its start event to its stop event. A process's
// `intervals` are in order of their stops within each thread, and threads follow one another. They
// nest, also across kinds and with compilations (a version's `jit_ns`, up to its `load_ns`, on its
// `compiler_tid`). A start that has no stop is left out.
struct interval {
	enum interval_kind kind;
	// A look-up found precompiled code; an assembly was found. A type load always has it.
	bool succeeded;
	uint64_t tid;
	// `from_ns` is TIME_UNKNOWN if the start is not in the trace, or if the thread may have
	// lost events in between. `until_ns` is always known.
	struct span span;
	uint64_t method_id; // of a look-up
	const char *name;   // the type, or the assembly as it was asked for; NULL for a look-up
	const char *path;   // the file that an assembly came from, or NULL
};

static inline bool interval_is_timed(const struct interval *interval)
{
	return interval->span.from_ns != TIME_UNKNOWN;
}

// Whether the runtime made the method to call native code or to be called from it, or for another
// of its own purposes. It is `dynamic`, as a program's DynamicMethod is.
static inline bool method_is_il_stub(const struct method *method)
{
	return method->dynamic && method->name.method &&
	       starts_with(method->name.method, "IL_STUB_");
}

typedef VEC(location_id) caller_list;

// Replaces `callers` by the stack on which the version's compilation began, the nearest caller
// first. It is empty without an event stack, and for the background thread. Each is an index into
// the sealed trace's `locations`. ETW's stacks begin with native frames of the runtime.
// `reader` comes from stack_reader_of(trace->stacks).
MUST_USE struct clrtrace_error *version_callers(const struct trace *trace,
						const struct process *process,
						const struct version *version,
						struct stack_reader *reader, caller_list *callers);
