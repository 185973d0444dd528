// Adds symbols to one process, as methods and versions.
//
// A symbol has no MethodID, so bodies are joined by name: a body goes to the one method of that
// name whose sequence has room for its tier. Instantiations of a generic method share one name.
// Where that leaves a choice, the body becomes a method by itself, and all are marked `unpaired`.
#pragma once

#include "model/build.h"
#include "symbolize/native/symbol_name.h"

// A method's link in the list of those with its name. Only the first keeps `last`.
struct namesake {
	uint32_t next, last;
};

// Give the first two, and leave the rest zero.
struct symbol_methods {
	struct trace *trace;
	struct process *process;

	bool indexed;
	struct idmap by_name;		// to the first of the namesakes
	struct idmap module_by_name;	// by pool_id(), to its position in the process
	VEC(struct namesake) namesakes; // by position in the process
	struct idmap native_by_start;	// by module, address and load, to the place
};

void symbol_methods_deinit(struct symbol_methods *methods);

// A body of a managed method. `home` is the module of the file that holds it, or NULL.
MUST_USE struct clrtrace_error *symbol_methods_add_body(struct symbol_methods *methods,
							const struct symbol_name *name,
							struct module *home,
							const struct version *draft);

// A symbol that is a method by itself. `since_ns` tells the loads of its file apart, as
// unnamed_since() does. If it was added before for that load, it only lives longer.
MUST_USE struct clrtrace_error *symbol_methods_add_single(struct symbol_methods *methods,
							  const struct symbol_name *name,
							  struct module *home, int64_t since_ns,
							  const struct version *draft);

// Stretches the life of a version that was added since the process was last refreshed.
void version_live_also(struct trace *trace, location_id location, struct span span);

// The name's parts, pooled.
MUST_USE struct clrtrace_error *
symbol_name_pool(struct trace *trace, const struct symbol_name *name, struct method_name *pooled);

// Whether the method has the body that it began with.
bool method_has_first_body(const struct method *method);
