// A walk of frame pointers skips the caller of a method that has not yet set up its frame, has
// taken it down, or has none. This finds the stacks of which that can be shown.
// docs/reference/calls.md has the rules.
#pragma once

#include "model/replay.h"
#include "symbolize/symbolize.h"

struct missing_frames;

// Both arguments are borrowed. The trace was read with its code and its IL maps. `*missing` stays
// NULL unless its stacks are walks of frame pointers.
MUST_USE struct clrtrace_error *missing_frames_create(const struct trace *trace,
						      const struct symbolize_options *options,
						      struct missing_frames **missing);
void missing_frames_destroy(struct missing_frames *missing);
DEFINE_AUTO(missing_frames_destroy, struct missing_frames)

// Whether the stack is shown to lack the caller of its top frame outside the kernel.
MUST_USE struct clrtrace_error *stack_lacks_caller(struct missing_frames *missing,
						   const struct stack_total *stack, bool *lacks);
