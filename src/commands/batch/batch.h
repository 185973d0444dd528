// Converts many traces into a folder of reports and a summary. Each trace, and each diff, is worked
// on by a process of its own. Everything in the folder appears whole or not at all, so a batch can
// be killed at any moment, and the next run does only what is left.
#pragma once

#include "commands/batch/summary.h"
#include "commands/terminal.h"
#include "commands/verify/verify.h"
#include "profile/load.h"
#include "profile/selection.h"

struct batch_paths {
	const char *const *items;
	size_t count;
};

struct batch_limits {
	size_t jobs;		     // at most LINKS_MAX
	uint64_t seconds, megabytes; // for each process; 0 is no limit
};

struct batch_options {
	struct batch_paths inputs, base, compare;
	bool merge; // the inputs are the outputs of other batches
	const char *folder;
	uint32_t shard, shard_count; // as in the summary
	struct batch_limits limits;
	bool force; // redo everything

	const struct load_options *load; // all but the input
	const struct selection_options *selection;
	size_t top;
	const check_list *checks; // or NULL
	uint64_t settings;	  // a hash of the four above: reports are redone when it changes
	double threshold;

	struct progress *progress;
};

// All zero is empty.
struct batch_result {
	struct batch_summary summary;
	size_t reused; // reports and diffs that an earlier run left
	// Files of the folder that an earlier summary may name, and this one does not.
	VEC(const char *) failed_outputs;
};

void batch_result_deinit(struct batch_result *result);

// A trace that cannot be read is no error: the summary lists it.
MUST_USE struct clrtrace_error *batch_run(const struct batch_options *options,
					  struct batch_result *result);

// The stages of batch_run().

// Turns each input into a report and an entry of the summary.
MUST_USE struct clrtrace_error *batch_convert(const struct batch_options *options,
					      struct batch_result *result);

// Or else: joins the summaries of other batches, and copies their reports into the output folder.
// An error if one of a split's shards is missing, since the whole would then look clean.
MUST_USE struct clrtrace_error *batch_merge(const struct batch_options *options,
					    struct batch_summary *summary);

// Pairs the reports of the two sides by name, and diffs each pair.
// Does nothing if no trace has a side.
MUST_USE struct clrtrace_error *batch_pair_up(const struct batch_options *options,
					      struct batch_result *result);
