// Adding to the model, for the linker and the resolvers. Until trace_seal() they may also change
// the fields of what is there; after changing an address, a size or a span, set the process's
// `code_changed` or `mappings_changed`. Strings in a draft are borrowed for the call.
#pragma once

#include "model/model.h"

// Replaces a string by its pooled copy. NULL stays NULL.
MUST_USE struct clrtrace_error *trace_intern(struct trace *trace, const char **text);

// Raises a FINDING().
MUST_USE PRINTF_LIKE(4, 5) struct clrtrace_error *trace_raise(struct trace *trace, uint32_t pid,
							      enum finding_id id,
							      const char *message, ...);

// Without a `name`, the draft's path gives one.
MUST_USE struct clrtrace_error *process_add_module(struct trace *trace, struct process *process,
						   const struct module *draft,
						   struct module **module);

// The module of that file, added if it is new. It is the runtime's module if one has that file
// name and no other identity; of several, the one whose path agrees best. `identity` may be NULL.
MUST_USE struct clrtrace_error *process_file_module(struct trace *trace, struct process *process,
						    const char *path,
						    const struct file_identity *identity,
						    struct module **module);

// With RESOLVED in the draft, the module decides the gap.
MUST_USE struct clrtrace_error *process_add_mapping(struct trace *trace, struct process *process,
						    const struct mapping *draft);

// The draft gives name, type_arguments, module, token, method_id and flags. A method that is left
// without versions is dropped when the trace is sealed.
MUST_USE struct clrtrace_error *process_add_method(struct trace *trace, struct process *process,
						   const struct method *draft,
						   struct method **method);

MUST_USE struct clrtrace_error *method_rename(struct trace *trace, struct method *method,
					      const struct method_name *name);

// The same two for the linker, whose strings are pooled already: add, then name.
MUST_USE struct clrtrace_error *process_add_blank_method(struct trace *trace,
							 struct process *process,
							 const struct method *draft,
							 struct method **method);
MUST_USE struct clrtrace_error *method_take_name(struct trace *trace, struct method *method,
						 const struct method_name *pooled);

// A version of which nothing more is known, live for the whole trace.
struct version version_draft(enum tier tier, enum evidence evidence);

// Versions may be added in any order. `version` may be NULL.
MUST_USE struct clrtrace_error *method_add_version(struct trace *trace, struct process *process,
						   struct method *method,
						   const struct version *draft,
						   struct version **version);

// Gives the version its details, if it has none yet.
MUST_USE struct clrtrace_error *version_add_details(struct trace *trace, struct version *version);

// Puts a version that is in no sequence at the end of this one.
void method_append(struct method *method, struct version *version);

// Brings process_find() and the two below up to date. It costs a sort of what changed, so call it
// between stages and not for each addition.
MUST_USE struct clrtrace_error *process_refresh(struct process *process);

// NULL if there is none.
struct version *process_version_at(const struct trace *trace, const struct process *process,
				   uint64_t address, int64_t time_ns);
struct mapping *process_mapping_at(const struct process *process, uint64_t address,
				   int64_t time_ns);

// Orders every method's versions, marks the gaps in its sequence, and settles the places.
MUST_USE struct clrtrace_error *trace_seal(struct trace *trace);
