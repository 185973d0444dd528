// Which runs of a batch are compared with which. A recording of many benchmarks is in as many
// pairs, and is read once for them all: pairs that share a trace are a bundle, which one worker
// does.
#pragma once

#include "commands/batch/tasks.h"
#include "commands/diff/diff.h"
#include "profile/case_pairs.h"

struct paired_trace {
	const char *path, *side, *report;
	uint64_t stamp, bytes; // of the report
	size_t joined;	       // a trace of the same bundle; the bundle's last points to itself
	uint64_t bundle_bytes; // of that last one: the size of all its reports

	// Only in a worker: what was read, and is not yet taken, or why nothing could be.
	run_list runs;
	struct clrtrace_error *error;
	bool is_read;
};

struct paired_run {
	size_t trace;
	uint32_t pid;
	bool by_file_name; // the trace has no case with a name
};

// All zero is empty. It borrows its texts from the summary's arena.
struct pairing {
	VEC(struct paired_trace) traces;
	VEC(struct paired_run) runs; // by a member's index
	struct case_pairs cases;
	const char **labels; // by pair
};

// Of the traces that have a side. It also tells each of them its pairs.
MUST_USE struct clrtrace_error *pairing_init(struct pairing *pairing, struct batch_summary *summary,
					     const char *folder);
void pairing_deinit(struct pairing *pairing);

static inline const char *pairing_label(const struct pairing *pairing, const struct case_pair *pair)
{
	return pairing->labels[pair - pairing->cases.pairs.items];
}

// The pair of that label that has both sides, or NULL.
const struct case_pair *pairing_find(const struct pairing *pairing, const char *label);

// A task for a pair that has both sides, with its bundle and the stamp of all that its diff rests
// on.
struct batch_task pairing_task(const struct batch *batch, const struct case_pair *pair);

// Adds a run for each measured process of the trace, or else for its primary one; with a `pid`
// other than PID_UNKNOWN, only for that process.
typedef struct clrtrace_error *run_reader(const struct batch *batch,
					  const struct paired_trace *trace, uint32_t pid,
					  run_list *runs);

// From the report; and from the trace, with the instructions.
run_reader read_stored_runs, read_listed_runs;

struct pair_diff {
	run_list runs;
	struct diff diff;
};

// In a worker, once for a pair. Start `result` as all zero, and deinit it always.
MUST_USE struct clrtrace_error *pair_diff_init(struct pair_diff *result, const struct batch *batch,
					       const struct case_pair *pair, run_reader *read,
					       bool listings);
void pair_diff_deinit(struct pair_diff *result);
