// Puts any number of rows in time order within bounded memory: it sorts runs, spills them, and
// merges them as they are read. A file is in order only for each processor, and not even so if it
// is a circular log or one file of several.
#pragma once

#include "base/vec.h"
#include "os/spill.h"

// Only `order` counts here. keys.c and join.c give the rest its meaning.
struct row {
	uint64_t order;
	int64_t other_ns;
	uint64_t value;
	uint32_t thread, pid;
	uint64_t kind;
};

// All zero is an empty sorter that goes upwards, and keeps equal rows in the order added.
struct sorter {
	bool backward; // the exact reverse of that
	VEC(struct row) unsorted;
	struct spill spill;
	VEC(struct run *) runs; // while they are merged, a heap
};

void sorter_deinit(struct sorter *sorter);

MUST_USE struct clrtrace_error *sorter_add(struct sorter *sorter, const struct row *row);

typedef struct clrtrace_error *row_visitor(void *context, const struct row *row);

// Visits every row in order, and leaves the sorter empty.
MUST_USE struct clrtrace_error *sorter_drain(struct sorter *sorter, row_visitor *visit,
					     void *context);
