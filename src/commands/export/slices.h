// A thread's samples as nested stretches of time, for viewers that know no samples. Samples that
// follow one another and share a frame with all its callers make one slice of that frame.
#pragma once

#include "commands/export/export.h"

#define SLICE_NONE SIZE_MAX

struct slice {
	size_t caller; // the slice around it, or SLICE_NONE
	uint32_t frame;
	int64_t start_ns, end_ns; // never equal
	uint64_t samples, self;
};

typedef VEC(struct slice) slice_list;

// Fills the empty `slices` by start, callers first. A sample lasts until the next one; before a gap
// of several intervals, it lasts one. A sample that weighs a time lasts no longer than that.
MUST_USE struct clrtrace_error *slices_cut(const struct sample_export *export,
					   const struct export_track *track, slice_list *slices);
