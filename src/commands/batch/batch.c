#include "commands/batch/batch.h"

#include "commands/batch/folder.h"

#include <stdio.h>

void batch_result_deinit(struct batch_result *result)
{
	batch_summary_deinit(&result->summary);
	vec_free(&result->failed_outputs);
}

static struct clrtrace_error *run(const struct batch_options *options, struct batch_result *result)
{
	struct batch_summary *summary = &result->summary;
	summary->shard = options->shard;
	summary->shard_count = options->shard_count;
	TRY(options->merge ? batch_merge(options, summary) : batch_convert(options, result));
	// The two sides of a pair may lie in different shards.
	if (!options->shard_count)
		TRY(batch_pair_up(options, result));
	batch_summary_finish(summary);
	TRY(batch_folder_finish(options->folder, summary, options->merge));
	// Only now, so that the summary in the folder never names a file that is gone.
	vec_each(output, &result->failed_outputs)
		remove(batch_path_in(options->folder, *output).text);
	return NULL;
}

struct clrtrace_error *batch_run(const struct batch_options *options, struct batch_result *result)
{
	struct clrtrace_error *error = run(options, result);
	// Another machine's processes cannot be seen from here.
	if (!options->shard_count)
		batch_folder_tidy(options->folder);
	return error;
}
