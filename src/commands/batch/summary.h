// What a batch found, trace by trace. It holds only what summary.json does, so that summaries can
// be read back and merged. Strings are NULL when unknown, numbers NaN; all text is untrusted.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "commands/command.h"
#include "model/terms.h"
#include "profile/benchmark_case.h"
#include "render/json.h"
#include "render/page.h"

#define BATCH_SCHEMA "clrtrace.batch/1"

// In the order in which a summary lists them.
enum batch_status {
	BATCH_FAILED,
	BATCH_INCOMPLETE, // data is missing
	BATCH_OK,
	BATCH_SKIPPED, // it is no trace, or one of other cases
	BATCH_STATUS_COUNT
};

const char *batch_status_name(enum batch_status status);

// A name under which a trace is paired. A recording of many benchmarks has one for each.
struct batch_subject {
	const char *name;
	uint32_t pid; // of the benchmark, or PID_UNKNOWN for a trace without one
};

// One launch of a benchmark case.
struct batch_case {
	struct benchmark_case id;
	uint32_t pid;
	uint64_t iterations;
	double ns_per_op;
	const char *hottest; // in its measured iterations; known only with --benchmark or pairing
};

// With --pages: its file, relative to the summary's folder, or why it has none.
struct batch_page {
	const char *file, *error;
};

struct batch_trace {
	const char *path;
	const char *side; // "base" or "compare", or NULL
	enum batch_status status;
	const char *report; // relative to the summary's folder
	struct batch_page page;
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
	struct batch_case *cases; // in benchmark_case_order()
	size_t case_count;
	struct batch_subject *subjects; // only with a side
	size_t subject_count;

	const char *verdict; // of --expect: "proved", "refuted" or "inconclusive"
	const char *reason;  // the first check that was not proved
};

typedef VEC(struct batch_case) batch_case_list;

// Sorts the cases, and gives the trace a copy of the list in `arena`.
MUST_USE struct clrtrace_error *batch_trace_keep_cases(struct batch_trace *trace,
						       batch_case_list *cases, struct arena *arena);

// The entry of a trace that failed or was skipped.
struct batch_trace batch_trace_unread(const char *path, const char *side, enum batch_status status,
				      const char *error);

// The runs of one benchmark case on both sides, and their diff.
struct batch_pair {
	const char *name;      // its label, which no other pair has
	const char *benchmark; // NULL if it is paired by file name
	const char *base_job, *compare_job;
	const char *headline;		     // the diff's
	uint64_t base_count, compare_count;  // a pair with a 0 here has no diff
	const char *diff;		     // relative to the summary's folder
	const char *error;		     // why two sides have no diff
	const char *verdict;		     // a diff's: "regressed", "improved", ...
	const char *listing, *listing_error; // with --asm: its file like `diff`, or why it has none
	struct batch_page page;
	double base_ns_per_op, compare_ns_per_op;
	double ratio;	 // of the whole run
	double slowdown; // what the regressions add to the run, as a share of it: 0.25 is 25%

	// The method whose regression costs most.
	const char *method;
	double method_ratio;
	const char *method_change; // what else changed in it, in words
};

// Its verdict, or why it has none: "only in the base".
const char *batch_outcome(const struct batch_pair *pair);

enum {
	BATCH_TOP_REGRESSIONS = 20
};

// All zero is empty.
struct batch_summary {
	uint32_t shard, shard_count; // from 1; both 0 for a whole batch
	VEC(struct batch_trace) traces;
	VEC(struct batch_pair) pairs;
	text_list
		absent_cases; // patterns of --case and of checks that match in no trace, each once
	struct arena arena;   // for the strings

	// Set by batch_summary_finish().
	uint64_t counts[BATCH_STATUS_COUNT];
	uint64_t proved, refuted, inconclusive;
	bool has_losses;	       // any trace has
	size_t regressions;	       // how many of the first pairs have regressed
	size_t compared, failed_pairs; // the pairs with a diff, and those with an error
	size_t inconclusive_pairs;
	size_t failed_pages;
};

void batch_summary_deinit(struct batch_summary *summary);

MUST_USE struct clrtrace_error *summary_add_absent_case(struct batch_summary *summary,
							const char *pattern);

// Counts, and sorts: traces by status and then path; pairs by slowdown and then name.
void batch_summary_finish(struct batch_summary *summary);

// Reading a stored summary back, or single entries of one. Strings go to the summary's arena.

// Adds its traces to `summary`, and says which shard it is: 0 of 0 for a whole batch. A case stays
// absent only if this one lacks it too, or is the `first`.
MUST_USE struct clrtrace_error *summary_file_read(const char *path, struct batch_summary *summary,
						  bool first, uint32_t *shard,
						  uint32_t *shard_count);

// `entry` is JSON: one member of "traces", or of "pairs".
MUST_USE struct clrtrace_error *summary_add_trace(struct batch_summary *summary, const char *entry);
MUST_USE struct clrtrace_error *summary_add_pair(struct batch_summary *summary, const char *entry);

// Writes a finished summary to `path`, or to stdout if that is NULL.
MUST_USE struct clrtrace_error *batch_summary_write(const struct batch_summary *summary,
						    enum output_format format, const char *path);

void write_batch_json(struct out *out, const struct batch_summary *summary);

void write_batch_junit(struct out *out, const struct batch_summary *summary);

// One member of "traces", and one of "pairs".
void json_batch_trace(struct json *json, const struct batch_trace *trace);
void json_batch_pair(struct json *json, const struct batch_pair *pair);

// Markdown lists every trace. Text lists the first few of each kind.
void write_batch_page(struct out *out, const struct batch_summary *summary, bool markdown);

// Its links are relative to the summary's folder.
void write_batch_html(struct out *out, const struct batch_summary *summary);
