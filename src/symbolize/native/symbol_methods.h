// Adds symbols to one process, as methods and versions.
//
// A body is joined by name (model/join.h) to the method whose sequence has room for its tier.
#pragma once

#include "model/join.h"
#include "symbolize/native/symbol_name.h"

// Give the first two, and leave the rest zero.
struct symbol_methods {
	struct trace *trace;
	const struct process *process;

	bool indexed;
	struct method_index by_name;  // every method, in the order of the process
	struct idmap module_by_name;  // by pool_id(), to its position in the process
	struct idmap native_by_start; // by module, address and load, to the location
	struct idmap stub_by_kind;    // by pool_id() of its name, to a location of it
};

void symbol_methods_deinit(struct symbol_methods *methods);

// A body of a managed method. `home` is the module of the file that holds it, or NULL.
MUST_USE struct clrtrace_error *symbol_methods_add_body(struct symbol_methods *methods,
							const struct symbol_name *name,
							const struct module *home,
							const struct version *draft);

// A symbol that is a method by itself. `since_ns` tells the loads of its file apart, as
// file_loaded_ns() does. If it was added before for that load, it only lives longer. The stubs
// of one kind are versions of one method.
MUST_USE struct clrtrace_error *
symbol_methods_add_single(struct symbol_methods *methods, const struct symbol_name *name,
			  const struct module *home, int64_t since_ns, const struct version *draft);

// The name's parts, pooled.
MUST_USE struct clrtrace_error *
symbol_name_pool(struct trace *trace, const struct symbol_name *name, struct method_name *pooled);

// Whether the method has the body that it began with.
bool method_has_first_body(const struct method *method);

// Whether the symbol is a body that the runtime loaded, which is listed even without samples. Fills
// in `name` if so. Every other symbol is used only where a sample needs it.
bool symbol_is_loaded_body(const struct process *process, const struct symbol_fact *symbol,
			   struct symbol_name *name);

// The module of the file that `mapping` holds, if that is a managed one.
static inline const struct module *managed_home(const struct mapping *mapping)
{
	return mapping && mapping->module && mapping->module->area == AREA_MANAGED ? mapping->module
										   : NULL;
}
