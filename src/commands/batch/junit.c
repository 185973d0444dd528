// A test for each pair, and for each trace.
#include "render/junit.h"
#include "commands/batch/summary.h"

static struct junit_test pair_test(const struct batch_pair *pair)
{
	struct junit_test test = {.group = "clrtrace batch.pairs",
				  .name = pair->name,
				  .message = pair->headline ? pair->headline : batch_outcome(pair),
				  .details = pair->listing ? pair->listing : pair->diff};
	if (pair->error || pair->page.error) {
		test.outcome = JUNIT_ERROR;
		test.message = pair->error ? pair->error : pair->page.error;
	} else if (same_text(pair->verdict, "regressed")) {
		test.outcome = JUNIT_FAILED;
	} else if (!pair->verdict || same_text(pair->verdict, "inconclusive")) {
		test.outcome = JUNIT_SKIPPED;
	}
	return test;
}

static struct junit_test trace_test(const struct batch_trace *trace)
{
	struct junit_test test = {.group = !trace->side ? "clrtrace batch.traces"
					   : same_text(trace->side, "base")
						   ? "clrtrace batch.base"
						   : "clrtrace batch.compare",
				  .name = trace->path,
				  .message = trace->error ? trace->error : trace->reason,
				  .details = trace->missing};
	if (trace->page.error)
		test.message = trace->page.error;
	if (trace->status == BATCH_FAILED || trace->page.error)
		test.outcome = JUNIT_ERROR;
	else if (same_text(trace->verdict, "refuted"))
		test.outcome = JUNIT_FAILED;
	else if (same_text(trace->verdict, "inconclusive"))
		test.outcome = JUNIT_SKIPPED;
	return test;
}

void write_batch_junit(struct out *out, const struct batch_summary *summary)
{
	SCOPED(junit_deinit) struct junit junit = {0};
	vec_each(pair, &summary->pairs)
		junit_add(&junit, pair_test(pair));
	vec_each(trace, &summary->traces) {
		if (trace->status != BATCH_SKIPPED)
			junit_add(&junit, trace_test(trace));
	}
	for (size_t i = 0; i < summary->absent_cases.count && !summary->shard_count; i++)
		junit_add(&junit,
			  (struct junit_test){.group = "clrtrace batch.cases",
					      .name = summary->absent_cases.items[i],
					      .outcome = JUNIT_SKIPPED,
					      .message = "no trace has a case that matches"});
	junit_write(out, &junit, "clrtrace batch");
}
