// How symbol facts are shared between the two resolvers that read them.
#pragma once

#include "symbolize/native/symbol_methods.h"

// Whether the symbol is a body that the runtime loaded, which is listed even without samples. Fills
// in `name` if so. Every other symbol is used only where a sample needs it.
bool symbol_is_loaded_body(const struct process *process, const struct symbol_fact *symbol,
			   struct symbol_name *name);

// The module of the file that `mapping` holds, if that is a managed one.
static inline struct module *managed_home(const struct mapping *mapping)
{
	return mapping && mapping->module && mapping->module->area == AREA_MANAGED ? mapping->module
										   : NULL;
}
