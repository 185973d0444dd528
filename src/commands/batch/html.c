// The data of a batch's page: the lists of clrtrace.batch/1.
#include "commands/batch/summary.h"
#include "render/html/shell.h"

void write_batch_html(struct out *out, const struct batch_summary *summary)
{
	struct json json = html_begin(out, "batch");
	json_uint(&json, "shard", summary->shard);
	json_uint(&json, "shardCount", summary->shard_count);
	json_uint(&json, "skipped", summary->counts[BATCH_SKIPPED]);
	json_begin_list(&json, "pairs");
	vec_each(pair, &summary->pairs)
		json_batch_pair(&json, pair);
	json_end_list(&json);
	json_begin_list(&json, "traces");
	vec_each(trace, &summary->traces)
		if (trace->status != BATCH_SKIPPED)
			json_batch_trace(&json, trace);
	json_end_list(&json);
	html_end(&json);
}
