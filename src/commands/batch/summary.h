// What a batch found, trace by trace. It holds only what summary.json does, so that summaries can
// be read back and merged. Strings are NULL when unknown, numbers NaN; all text is untrusted.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "model/terms.h"

#define BATCH_SCHEMA "clrtrace.batch/1"

// In the order in which a summary lists them.
enum batch_status {
	BATCH_FAILED,
	BATCH_INCOMPLETE, // data is missing
	BATCH_OK,
	BATCH_SKIPPED, // it is no trace
	BATCH_STATUS_COUNT
};

const char *batch_status_name(enum batch_status status);

// A name under which a trace is paired. A recording of many benchmarks has one for each.
struct batch_subject {
	const char *name;
	uint32_t pid; // of the benchmark, or PID_UNKNOWN for a trace without one
};

struct batch_trace {
	const char *path;
	const char *side; // "base" or "compare", or NULL
	enum batch_status status;
	const char *report;    // relative to the summary's folder
	const char *error;     // why it failed or was skipped
	const char *missing;   // why it is incomplete
	bool has_losses;       // something was cut, damaged or dropped
	const char **findings; // codes, each once
	size_t finding_count;

	const char *format;
	uint64_t samples, named;
	const char *hottest; // the primary process's hottest method that is no blocking call
	const char *benchmark;
	double ns_per_op;
	struct batch_subject *subjects; // only with a side
	size_t subject_count;

	const char *verdict; // of --expect: "proved", "refuted" or "inconclusive"
	const char *reason;  // the first check that was not proved
};

// The entry of a trace that failed or was skipped.
struct batch_trace batch_trace_unread(const char *path, const char *side, enum batch_status status,
				      const char *error);

// The traces of one benchmark on both sides, and their diff.
struct batch_pair {
	const char *name;
	uint64_t base_count, compare_count; // a pair with a 0 here has no diff
	const char *diff;		    // relative to the summary's folder
	const char *error;		    // why two sides have no diff
	const char *verdict;		    // a diff's: "regressed", "improved", ...
	double base_ns_per_op, compare_ns_per_op;
	double ratio;	 // of the whole run
	double slowdown; // what the regressions add to the run, as a share of it: 0.25 is 25%

	// The method whose regression costs most.
	const char *method;
	double method_ratio;
	const char *method_change; // what else changed in it, in words
};

enum {
	BATCH_TOP_REGRESSIONS = 20
};

// All zero is empty.
struct batch_summary {
	uint32_t shard, shard_count; // from 1; both 0 for a whole batch
	VEC(struct batch_trace) traces;
	VEC(struct batch_pair) pairs;
	struct arena arena; // for the strings

	// Set by batch_summary_finish().
	uint64_t counts[BATCH_STATUS_COUNT];
	uint64_t proved, refuted, inconclusive;
	size_t regressions; // how many of the first pairs have regressed
};

void batch_summary_deinit(struct batch_summary *summary);

// Counts, and sorts: traces by status and then path; pairs by slowdown and then name.
void batch_summary_finish(struct batch_summary *summary);
