// The steps of symbolize_images(). resolver.h gives their order.
#pragma once

#include "symbolize/r2r/resolver.h"

// Before the first step: gives each mapping of a bundle's member to that member's module.
MUST_USE struct clrtrace_error *unbundle_mappings(struct symbolizer *symbolizer,
						  struct process *process);

// Finds and places the images that the process needs.
MUST_USE struct clrtrace_error *find_images(struct r2r_resolver *resolver);

// Gives each placed image its module, and marks the stubs in it.
MUST_USE struct clrtrace_error *assign_modules(struct r2r_resolver *resolver);

// The module of the method in `resolver->name`, which is a body of that image.
MUST_USE struct clrtrace_error *module_of_name(struct r2r_resolver *resolver,
					       struct placement *placement, struct module **module);

// Says why the addresses of `range` in that image have no name.
MUST_USE struct clrtrace_error *mark_unresolved(struct r2r_resolver *resolver,
						const struct placement *placement,
						struct pe_range range,
						enum unresolved_reason reason);

// Turns the bodies that have evidence into versions.
MUST_USE struct clrtrace_error *join_bodies(struct r2r_resolver *resolver);

MUST_USE struct clrtrace_error *raise_failures(struct r2r_resolver *resolver);
