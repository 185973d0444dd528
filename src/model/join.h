// Joins a body that has no MethodID, from an image, a perf map or a PDB, to its method by name.
//
// The instantiations of a generic method share a name. So a body goes to a known method only if no
// other could own it. Otherwise it becomes a method by itself, and that and all possible owners are
// marked `unpaired`. Each source says what it knows of a name, and which methods could own a body.
#pragma once

#include "model/build.h"

// A method's link in the list of those with its key. Only the first keeps `last`.
struct namesake {
	const struct method *method;
	uint32_t next, last;
};

// All zero is empty.
struct method_index {
	struct idmap first_by_key;
	VEC(struct namesake) namesakes; // in the order added
};

void method_index_deinit(struct method_index *index);
MUST_USE struct clrtrace_error *method_index_add(struct method_index *index, uint64_t key,
						 const struct method *method);

enum ownership {
	OWNER_IMPOSSIBLE,
	OWNER_POSSIBLE,
	OWNER_IF_ALONE, // certain, unless another is possible
};

struct join_query {
	const struct method_index *index;
	uint32_t first; // of the namesakes, or ID_NONE
	uint32_t limit; // those after so many are not tested, and count as possible
	enum ownership (*test)(const void *context, const struct method *method);
	const void *context;
};

// Gives the body's method. One that is made from `draft` has no versions yet.
MUST_USE struct clrtrace_error *join_by_name(struct trace *trace, const struct process *process,
					     const struct join_query *query,
					     const struct method *draft,
					     const struct method **method);
