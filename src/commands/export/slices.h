// A thread's samples as nested stretches of time, for viewers that know no samples. Samples that
// follow one another and share a frame with all its callers make one slice of that frame.
#pragma once

#include "profile/sample_tree.h"

#define SLICE_NONE SIZE_MAX

struct slice {
	size_t caller; // the slice around it, or SLICE_NONE
	uint32_t frame;
	int64_t start_ns, end_ns; // never equal
	uint64_t samples, self;
};

typedef VEC(struct slice) slice_list;

// Fills the empty `slices` by start, callers first. A sample lasts until the next one; before a gap
// of several intervals, it lasts one.
MUST_USE struct clrtrace_error *slices_cut(const struct sample_tree *tree,
					   const struct track *track, int64_t interval_ns,
					   slice_list *slices);
