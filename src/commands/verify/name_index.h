// Finds the methods that a pattern can match, without trying it on every name. A name that matches
// has each trigram of the pattern's literal text in one of its spellings, so only the methods with
// the rarest of them are candidates (Cox, "Regular Expression Matching with a Trigram Index",
// 2012).
//
//	name_index_add() for each method, name_index_expect() for each pattern, name_index_fill()
#pragma once

#include "profile/method_pattern.h"

// All zero is empty.
struct name_index {
	VEC(const struct method *) methods;
	struct trigram_bucket *buckets;
	uint32_t *postings; // only those that the expected patterns need
};

void name_index_deinit(struct name_index *index);

MUST_USE struct clrtrace_error *name_index_add(struct name_index *index,
					       const struct method *method);
void name_index_expect(struct name_index *index, const struct pattern *pattern);
MUST_USE struct clrtrace_error *name_index_fill(struct name_index *index);

// Rising positions in `methods`. They live as long as the index.
struct candidates {
	const uint32_t *items;
	size_t count;
};

// False if the index cannot narrow the search: it is not filled, the pattern was not expected, or
// no text is known that each match has.
bool name_index_find(const struct name_index *index, const struct pattern *pattern,
		     enum pattern_reading reading, struct candidates *candidates);
