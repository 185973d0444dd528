// The types that the runtime describes with a method: the one that it belongs to, and its own type
// arguments. They come from MethodDetails and BulkType, as `record --startup` has them.
#pragma once

#include "model/model.h"

// An item is NULL if the trace does not describe that type. The types form no cycle, and a walk
// from one meets at most LIMIT_TYPE_PARTS of them.
struct type_list {
	const struct runtime_type *const *items;
	size_t count;
};

// Code is shared among reference types, so each of those is System.__Canon where it is an argument.
struct runtime_type {
	// As in `type_arguments`: "N.Outer+Pair`2[System.Int32,System.__Canon]". NULL unless all of
	// it is known, as BulkType leaves out the types around a nested one.
	const char *name;
	// What BulkType gives: "Pair`2", and "[System.Int32,System.__Canon]" or "". Both are NULL
	// if names were not recorded.
	const char *own_name, *argument_names;
	const struct module *module; // that defines it, or NULL
	uint32_t token;		     // of its definition there
	bool value_type;
	bool primitive; // such as System.Int32, or an enum, which has its own module
	struct type_list arguments;
};

struct instantiation {
	const struct runtime_type *owner; // the method's type, with that one's arguments; or NULL
	struct type_list arguments;	  // the method's own
};

// Until trace_seal(). Gives the type its `name`, if `outer_and_own` ends in its own:
// "N.Outer+Pair`2".
MUST_USE struct clrtrace_error *type_take_name(struct trace *trace, const struct runtime_type *type,
					       const char *outer_and_own);

// Gives `type_arguments` to each method whose arguments all have a `name`.
MUST_USE struct clrtrace_error *process_spell_type_arguments(struct trace *trace,
							     const struct process *process);
