// The signature that says which instantiation of a generic method, or of a method of a generic
// type, an entry point is for. Reading it needs no metadata: it is only split into its parts.
#pragma once

#include "base/cursor.h"

struct instance {
	uint32_t flags;
	uint32_t module;     // an index that says whose tokens follow; see instance_has_module()
	struct cursor owner; // a type signature, or empty
	uint32_t row;	     // see the two functions below
	uint32_t argument_count; // the method's own
	struct cursor arguments; // that many type signatures
};

// `c` fails on an encoding that is not known.
struct instance cursor_instance(struct cursor *c);

bool instance_has_module(const struct instance *instance);

// The method's row in that table, or 0.
uint32_t instance_method_def(const struct instance *instance);
uint32_t instance_member_ref(const struct instance *instance);
