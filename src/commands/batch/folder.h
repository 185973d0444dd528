// A batch's output folder:
//
//	summary.json, summary.md, summary.html
//	reports/NAME.json, diffs/NAME.json, listings/NAME.md, pages/NAME.html
//	.clrtrace-batch/   a memo for each report and diff, and the summary of each shard
//
// Shards on many machines may share it: each writes only its own files, and the summaries.
#pragma once

#include "commands/batch/summary.h"
#include "os/path.h"

#define BATCH_STATE ".clrtrace-batch"
#define BATCH_LISTINGS "listings"
#define BATCH_PAGES "pages"
#define BATCH_SUMMARY "summary.json"

// Relative to the folder. It depends on nothing but the arguments, and differs whenever they do.
struct batch_file {
	char text[160];
};

struct batch_file batch_report_file(const char *trace_path, const char *side);
struct batch_file batch_diff_file(const char *pair_name);
struct batch_file batch_listing_file(const char *pair_name);
struct batch_file batch_page_file(const char *report_or_diff);

// Whether a file is named as those above are, and has the extension, such as ".md".
bool batch_is_own_name(const char *name, const char *extension);

// Whether a stored summary may name this as a report: it cannot lead out of the folder.
bool batch_is_report_file(const char *relative);

struct path_buffer batch_path_in(const char *folder, const char *relative);
struct path_buffer batch_memo_path(const char *folder, const char *output);

MUST_USE struct clrtrace_error *batch_folder_create(const char *folder);
MUST_USE struct clrtrace_error *batch_folder_add(const char *folder, const char *subfolder);

// Empties the shard's summary, so that an earlier one cannot stand in for a run that does not
// finish.
MUST_USE struct clrtrace_error *batch_folder_begin_shard(const char *folder,
							 const struct batch_summary *summary);

// Writes the summaries, and removes those of another split's shards. After a merge they all stay,
// so that one shard can be run and merged again.
MUST_USE struct clrtrace_error *
batch_folder_finish(const char *folder, const struct batch_summary *summary, bool merged);

// Removes what killed processes of this machine left, and the folder of diffs if it is empty.
void batch_folder_tidy(const char *folder);

// The summaries of the shards that wrote to the folder. The strings live in `arena`.
MUST_USE struct clrtrace_error *batch_folder_shards(const char *folder, struct arena *arena,
						    folder_entry_list *shards);
