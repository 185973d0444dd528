// Converts many traces into a folder of reports and a summary. Each trace, and each diff, is worked
// on by a process of its own. Everything in the folder appears whole or not at all, so a batch can
// be killed at any moment, and the next run does only what is left.
#pragma once

#include "commands/batch/folder.h"
#include "commands/request.h"
#include "commands/terminal.h"
#include "commands/verify/verify.h"

struct batch_input {
	const char *path;
	const char *relative; // to the path that the user gave; the same on every machine
	const char *side;     // or NULL
	bool is_folder;
	bool wanted; // it is an error if it cannot be read, whatever its name
	const char **with;
	size_t with_count;
};

typedef VEC(struct batch_input) batch_input_list;

struct batch {
	struct request request; // how each trace is read, selected and reported
	text_list inputs, base, compare;
	bool merge; // the inputs are the outputs of other batches
	const char *folder;
	size_t jobs;		     // at most LINKS_MAX
	uint64_t seconds, megabytes; // for each process; 0 is no limit
	bool force;		     // redo everything
	const check_list *checks;    // or NULL
	uint64_t settings;	     // a stamp of the request and the checks
	double threshold;

	struct progress progress;
	batch_input_list found;	      // what batch_convert() worked on
	struct pairing *pairing;      // filled in by batch_pair_up()
	struct batch_summary summary; // its shard is set from the start
	size_t reused;		      // reports and diffs that an earlier run left
	// Files of the folder that an earlier summary may name, and this one does not.
	VEC(struct batch_file) stale_outputs;
};

// Turns each input into a report and an entry of the summary. A trace that cannot be read is no
// error: the summary lists it.
MUST_USE struct clrtrace_error *batch_convert(struct batch *batch);

// Or else: joins the summaries of other batches, and copies their reports into the output folder.
// An error if one of a split's shards is missing, since the whole would then look clean.
MUST_USE struct clrtrace_error *batch_merge(struct batch *batch);

// Pairs the runs of the two sides by benchmark case, and diffs each pair.
// Does nothing if no trace has a side.
MUST_USE struct clrtrace_error *batch_pair_up(struct batch *batch);

// For --asm, once the summary is finished. A listing that cannot be made is no error: its pair says
// why.
MUST_USE struct clrtrace_error *batch_list_regressions(struct batch *batch);

// So that the folder, which a job keeps whole, shows no regression that is gone.
MUST_USE struct clrtrace_error *batch_note_stale_listings(struct batch *batch);

// For --pages, once the summary is finished. A page that cannot be made is no error: its entry says
// why. The pages that the summary does not name are stale.
MUST_USE struct clrtrace_error *batch_write_pages(struct batch *batch);
MUST_USE struct clrtrace_error *batch_note_stale_pages(struct batch *batch);

// As in ".nettrace", perhaps followed by any that pack it, as in ".nettrace.gz".
bool has_trace_extension(const char *path);

// The length of `path` without those, and without the "-20260114-093000" that recorders add.
size_t undated_stem_size(const char *path);
