#include "profile/inlining_tree.h"

// RyuJIT reports what it refuses in an inlinee just before its decision on that inlinee.
static struct clrtrace_error *fill_children_first(inlining_tree *tree, const struct inlining *next,
						  const struct inlining *end)
{
	while (next < end) {
		const struct inlining *child = next;
		while (next < end && next->nested &&
		       same_method_name(&next->inliner, &child->inliner))
			next++;
		const struct inlining *children_end = next, *parent = NULL;
		if (next < end && !next->nested &&
		    (next == child || same_method_name(&next->inlinee, &child->inliner))) {
			parent = next++;
			TRY(vec_push(tree, (struct inlining_node){.inlining = parent, .depth = 1}));
		}
		for (; child < children_end && !(parent && parent->refusal); child++)
			TRY(vec_push(tree, (struct inlining_node){.inlining = child,
								  .depth = parent ? 2 : 1}));
	}
	return NULL;
}

// For a JIT that names the true inliner: it is the innermost open inlinee of that name.
static struct clrtrace_error *fill_parents_first(inlining_tree *tree, const struct inlining *next,
						 const struct inlining *end)
{
	AUTO_VEC VEC(const struct method_name *) open = {0};
	for (; next < end; next++) {
		while (open.count &&
		       !(next->nested && same_method_name(*vec_last(&open), &next->inliner)))
			open.count--;
		TRY(vec_push(tree, (struct inlining_node){.inlining = next,
							  .depth = (uint32_t)open.count + 1}));
		if (!next->refusal)
			TRY(vec_push(&open, &next->inlinee));
	}
	return NULL;
}

struct clrtrace_error *inlining_tree_fill(inlining_tree *tree, const struct version *version)
{
	if (!version->details || !version->details->inlining_count)
		return NULL;
	const struct inlining *first = version->details->inlinings;
	const struct inlining *end = first + version->details->inlining_count;
	for (const struct inlining *inlining = first; inlining < end; inlining++) {
		if (inlining->nested && !inlining->refusal)
			return fill_parents_first(tree, first, end);
	}
	return fill_children_first(tree, first, end);
}
