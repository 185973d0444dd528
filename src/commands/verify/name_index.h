// Finds the methods that a pattern matches, without trying it on every name. A name that matches
// has each trigram of the pattern's literal text in one of its spellings, so only the methods with
// the rarest of them are candidates (Cox, "Regular Expression Matching with a Trigram Index",
// 2012).
//
// Fill `methods`. For many patterns, then call name_index_count(), name_index_expect() for each,
// and name_index_fill().
#pragma once

#include "profile/method_pattern.h"

struct indexed_method {
	const struct method *method;
	const struct process *process;
};

typedef VEC(struct indexed_method) indexed_list; // by the index of the process

// All zero is empty.
struct name_index {
	indexed_list methods;
	struct trigram_bucket *buckets;
	uint32_t *postings; // only those that the expected patterns need
};

void name_index_deinit(struct name_index *index);

MUST_USE struct clrtrace_error *name_index_count(struct name_index *index);
// `pattern` may be NULL.
void name_index_expect(struct name_index *index, const struct pattern *pattern);
MUST_USE struct clrtrace_error *name_index_fill(struct name_index *index);

// Fills an empty list with the matches in the first reading that has any.
MUST_USE struct clrtrace_error *name_index_search(const struct name_index *index,
						  struct pattern *pattern, indexed_list *found);

// Neighbours in a list.
struct indexed_run {
	const struct indexed_method *items;
	size_t count;
};

struct indexed_run methods_in(const indexed_list *list, const struct process *process);
