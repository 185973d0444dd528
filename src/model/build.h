// The only way to change the model from outside src/model, until trace_seal(). A draft is the
// caller's own value, and its strings are borrowed for the call.
#pragma once

#include "model/model.h"

// Replaces a string by its pooled copy. NULL stays NULL.
MUST_USE struct clrtrace_error *trace_intern(struct trace *trace, const char **text);
MUST_USE struct clrtrace_error *trace_intern_name(struct trace *trace, struct method_name *name);

// Raises a FINDING().
MUST_USE PRINTF_LIKE(4, 5) struct clrtrace_error *trace_raise(struct trace *trace, uint32_t pid,
							      enum finding_id id,
							      const char *message, ...);

// The process has managed code, though it may have no event of the runtime.
void process_mark_dotnet(const struct process *process);

// ---- Modules and mappings ----

// Without a `name`, the draft's path gives one.
MUST_USE struct clrtrace_error *process_add_module(struct trace *trace,
						   const struct process *process,
						   const struct module *draft,
						   const struct module **module);

// The module of that file, added if it is new. It is the runtime's module if one has that file
// name and no other identity; of several, the one whose path agrees best. `identity` may be NULL.
MUST_USE struct clrtrace_error *process_file_module(struct trace *trace,
						    const struct process *process, const char *path,
						    const struct file_identity *identity,
						    const struct module **module);

void module_mark_managed(const struct module *module);

// The module runs the ReadyToRun code of this image. `arch` stands in for the process's, if that is
// unknown, and may be NULL.
MUST_USE struct clrtrace_error *module_set_image(struct trace *trace, const struct process *process,
						 const struct module *module,
						 const struct module_image *image,
						 const char *arch);

// With RESOLVED in the draft, the module decides the unresolved reason.
MUST_USE struct clrtrace_error *process_add_mapping(struct trace *trace,
						    const struct process *process,
						    const struct mapping *draft);

// What no version covers in this memory without a file is a stub of the runtime.
void mapping_mark_stubs(const struct mapping *mapping);

// The mapping is really of the assembly `path`, which lies at `offset` in the mapped file.
MUST_USE struct clrtrace_error *mapping_assign_to_member(struct trace *trace,
							 const struct process *process,
							 const struct mapping *mapping,
							 const char *path, uint64_t offset);

// ---- Methods ----

// The draft gives name, type_arguments, module, token, method_id and flags. A method that is left
// without versions is dropped when the trace is sealed.
MUST_USE struct clrtrace_error *process_add_method(struct trace *trace,
						   const struct process *process,
						   const struct method *draft,
						   const struct method **method);

// Takes from the draft the module, token and name that the method lacks, and its generic arguments.
MUST_USE struct clrtrace_error *method_complete(struct trace *trace, const struct method *method,
						const struct method *draft);

// Moves a method from a nameless placeholder to its real module, which takes over the runtime's id.
void method_move(const struct method *method, const struct module *module);

// Sets `thunk`. The second does so too, and adds `suffix` to the name, which is otherwise that of
// the method that the thunk calls.
void method_set_thunk(const struct method *method, bool thunk);
MUST_USE struct clrtrace_error *method_name_thunk(struct trace *trace, const struct method *method,
						  const char *suffix);

void method_mark_unpaired(const struct method *method);

// `detail` may be NULL.
MUST_USE struct clrtrace_error *method_set_cause(struct trace *trace, const struct method *method,
						 enum jit_cause cause, const char *detail,
						 bool tentative);

// ---- Versions ----

// A version of which nothing more is known, live for the whole trace.
struct version version_draft(enum tier tier, enum evidence evidence);

// Versions may be added in any order. `version` may be NULL.
MUST_USE struct clrtrace_error *
method_add_version(struct trace *trace, const struct process *process, const struct method *method,
		   const struct version *draft, const struct version **version);

// Takes the draft's addresses and sizes, hot and cold.
void version_set_extent(const struct process *process, const struct version *version,
			const struct version *draft);

// Takes from the draft the size, tier and load time that the version lacks.
void version_complete(const struct process *process, const struct version *version,
		      const struct version *draft);

// Widens the lifetime of a version that was added since the last process_refresh().
void version_extend_life(const struct version *version, struct span span);

// ---- Look-ups ----

// Brings process_find() and the two below up to date. It costs a sort of what changed, so call it
// between stages and not for each addition.
MUST_USE struct clrtrace_error *process_refresh(const struct process *process);

// NULL if there is none.
const struct version *process_version_at(const struct trace *trace, const struct process *process,
					 uint64_t address, int64_t time_ns);
const struct mapping *process_mapping_at(const struct process *process, uint64_t address,
					 int64_t time_ns);

// Orders every method's versions, marks the gaps in its sequence, and fills in the locations.
MUST_USE struct clrtrace_error *trace_seal(struct trace *trace);
