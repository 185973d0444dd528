// The samples of a process by slice of time, from which its HTML page sums any range of slices.
//
// A slice is a row of counters, each a shown_weight(), in this order:
//   - the samples that ran, by tier, and then by area for those of no managed tier. Stubs count in
//     both. Then the samples that waited, and the recorder's own;
//   - the samples that ran in each of the profile's unresolved rows, and those without a stack;
//   - the inclusive samples of each listed method;
//   - the self samples of each version of those;
//   - the self samples of each node of the flame graph, and of the one with waits.
//
// The row is written as numbers: 2w is a counter of weight w, and 2n + 1 skips n counters of 0. A
// number is base64url digits of five bits, lowest first, with the sixth set in all but the last.
#pragma once

#include "base/text.h"
#include "profile/stack_tree.h"

// All zero is empty, as for a process without samples.
struct slices {
	int64_t step_ns;       // between the edges, but for the outer two and the end of warm-up
	VEC(int64_t) edges_ns; // one more than there are slices
	struct text rows;      // with a space between two
};

void slices_deinit(struct slices *slices);

struct overview;
struct process_overview;
struct slicer;

// Fills `tree` as stack_tree_fill() would under FOLD_UNRESOLVED, and keeps when the samples of each
// sum were taken. The timelines of `overview` are filled. Both are borrowed.
MUST_USE struct clrtrace_error *slicer_create(const struct overview *overview,
					      struct stack_tree *tree, struct slicer **slicer);
void slicer_free(struct slicer *slicer);
DEFINE_AUTO(slicer_free, struct slicer)

// Fills the slices of a process that has samples, its flame graphs and its methods. They are the
// buckets of its timeline, or several of those each where the rows would outgrow `bytes`.
MUST_USE struct clrtrace_error *slicer_cut(struct slicer *slicer, struct process_overview *process,
					   size_t bytes);
