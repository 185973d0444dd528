// A sample names only its thread. Where the kernel's record of a thread is missing, its stacks and
// its runtime events still show whose it is. All zero is empty.
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "model/facts.h"

struct threads {
	struct idmap by_tid;
	VEC(struct origin) signs; // the first of each thread; without a pid if it is of no use
};

void threads_deinit(struct threads *threads);

// The kernel has told of this thread, which makes other signs needless.
MUST_USE struct clrtrace_error *threads_note_record(struct threads *threads, uint64_t tid);

MUST_USE struct clrtrace_error *threads_note_sign(struct threads *threads, struct origin at);

// Tells of those `wanted` threads that have no record, and whose signs agree on a process.
void threads_emit(const struct threads *threads, const struct idmap *wanted, struct facts *facts);
