// Private to src/model: write access to the model, and the steps that its own files share.
#pragma once

#include "model/build.h"

// clang-format off
#define WRITABLE(pointer) _Generic((pointer), \
	const struct process *: (struct process *)(pointer), \
	const struct module *: (struct module *)(pointer), \
	const struct mapping *: (struct mapping *)(pointer), \
	const struct method *: (struct method *)(pointer), \
	const struct runtime_type *: (struct runtime_type *)(pointer), \
	const struct version *: (struct version *)(pointer), \
	const struct version_details *: (struct version_details *)(pointer))
// clang-format on

// process_add_method() in two steps, for the linker, whose strings are pooled already.
MUST_USE struct clrtrace_error *process_add_blank_method(struct trace *trace,
							 struct process *process,
							 const struct method *draft,
							 struct method **method);
MUST_USE struct clrtrace_error *method_take_name(struct trace *trace, struct method *method,
						 const struct method_name *pooled);

// Puts a version that is in no sequence at the end of this one.
void method_append(struct method *method, struct version *version);

// After the symbolizers: a single-file executable whose mappings were not handed to its members
// holds both native and precompiled code, so what has no name there is unknown code.
MUST_USE struct clrtrace_error *mark_unread_single_files(const struct process *process);
