// What the public API's handles hold: a part of the model, and the way back to its trace.
#pragma once

#include "clrtrace/clrtrace.h"
#include "profile/analysis.h"
#include "profile/iterations.h"

struct clrtrace_finding {
	struct finding finding;
};

struct clrtrace_process {
	const struct clrtrace *owner;
	const struct process_profile *profile;
};

struct clrtrace_method {
	const struct clrtrace *owner;
	const struct method *method;
	const struct benchmark *benchmark; // of its process, or NULL
};

struct clrtrace_version {
	const struct clrtrace *owner;
	const struct version *version;
};

struct clrtrace_case {
	const struct clrtrace_process *process;
	struct measured_case launch;
};

struct clrtrace {
	struct selection_options selected;
	struct analysis *analysis;
	bool jit_causes;
	struct clrtrace_process *processes; // by process index
	struct clrtrace_method *methods;    // by method index
	struct clrtrace_version *versions;  // by location id
	VEC(struct clrtrace_case) cases;
};

// After the processes' handles.
MUST_USE struct clrtrace_error *make_case_handles(struct clrtrace *owner);

// NULL for a location without a name.
static inline const struct clrtrace_version *version_of_location(const struct clrtrace *owner,
								 location_id location)
{
	return owner->analysis->trace->locations.items[location].version
		       ? &owner->versions[location]
		       : NULL;
}
