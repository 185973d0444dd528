// One call tree over both sides of a diff, whose series are the sides. Frames match as a diff's
// methods do, and waiting samples are left out.
#pragma once

#include "commands/diff/diff.h"
#include "profile/stack_tree.h"

// A method if it has a name, else unresolved code if it has a reason, else a module.
struct diff_frame {
	const char *module; // or NULL
	struct method_name name;
	enum unresolved_reason reason;
	enum area area;
	const struct method_diff *method; // or NULL if the diff does not list it
	bool in_tree;
};

// All zero is empty.
struct diff_flame {
	struct pruned_tree tree;
	VEC(struct diff_frame) frames; // frame FRAME_MARKS is the first
	// What a unit of each side's weight adds to the mean run: nanoseconds of an operation, or
	// samples.
	double sample_costs[SIDES];
	bool by_module; // a run had no stacks, so the tree is of modules and their methods

	size_t traces; // how many gave their stacks
	struct stack_tree stacks;
	struct pool keys, strings; // a key's id is its frame's index
	struct text key;
};

// Keeps the stacks of each process in its flame graph: `flames` is by process index, and NULL
// passes one over. The analysis can be freed afterwards.
MUST_USE struct clrtrace_error *diff_flames_add(struct diff_flame *const *flames, enum side side,
						const struct analysis *analysis);

// Adds the stacks of `from` to those of one side.
MUST_USE struct clrtrace_error *diff_flame_join(struct diff_flame *flame, enum side side,
						const struct diff_flame *from);

// Makes the tree, of about so many nodes at most. It borrows from the diff.
MUST_USE struct clrtrace_error *diff_flame_finish(struct diff_flame *flame, const struct diff *diff,
						  size_t nodes);
void diff_flame_deinit(struct diff_flame *flame);
