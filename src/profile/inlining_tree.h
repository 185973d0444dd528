// A version's inlining events as a tree. A node lies below another only where the events say so:
// RyuJIT names the compiled method as the inliner of all that it inlines, however deep, and names
// an inlinee only for the calls that it refuses while it reads that inlinee's IL.
#pragma once

#include "model/model.h"

struct inlining_node {
	const struct inlining *inlining;
	uint32_t depth; // from 1
	const char
		*cached_reason; // what a refusal for a "cached result" stands for; annotate sets it
};

typedef VEC(struct inlining_node) inlining_tree; // a node after its parent, else in the JIT's order

// Adds to an empty tree. The calls of a method that was itself refused are left out: they are not
// in the version.
MUST_USE struct clrtrace_error *inlining_tree_fill(inlining_tree *tree,
						   const struct version *version);
