// A longest common subsequence of two lists of numbers: what a shortest diff keeps.
//
// Hirschberg's division (1975) needs only linear memory, and its rows are computed 64 cells at a
// time, as Crochemore, Iliopoulos, Pinzon and Reid do (2001). So the time does not depend on how
// much differs.
#pragma once

#include "base/error.h"

struct key_list {
	const uint64_t *keys;
	uint32_t count;
};

// For each key of `a`, `partners` gets the index of its equal in `b`, or ID_NONE. The indexes rise.
// Lists whose lengths multiply to more than 2^34 are first cut at their middles, so that the
// subsequence may not be the longest.
MUST_USE struct clrtrace_error *align_keys(struct key_list a, struct key_list b,
					   uint32_t *partners);
