#include "base/limits.h"
#include "parsers/perf/data.h"

void data_gaps_deinit(struct data_gaps *gaps)
{
	vec_free(&gaps->by_processor);
}

static void emit(const struct data_gaps *gaps, int64_t from_ns, int64_t until_ns)
{
	facts_gap(gaps->facts, gap_in_all(GAP_SYSTEM_SAMPLES, (struct span){from_ns, until_ns}));
}

struct clrtrace_error *data_gaps_sample(struct data_gaps *gaps, uint32_t processor, int64_t time_ns)
{
	gaps->latest_ns = MAX(gaps->latest_ns, time_ns);
	if (processor >= LIMIT_PERF_PROCESSORS)
		return NULL;
	while (gaps->by_processor.count <= processor)
		TRY(vec_push(&gaps->by_processor, TIME_DAWN));
	gaps->by_processor.items[processor] = time_ns;
	return NULL;
}

void data_gaps_lost(struct data_gaps *gaps, uint32_t processor, int64_t time_ns)
{
	emit(gaps,
	     processor < gaps->by_processor.count ? gaps->by_processor.items[processor] : TIME_DAWN,
	     time_ns == TIME_UNKNOWN ? TIME_NEVER : time_ns);
}

void data_gaps_round(struct data_gaps *gaps)
{
	gaps->settled_ns = gaps->in_rounds ? gaps->round_ns : TIME_DAWN;
	gaps->round_ns = gaps->latest_ns;
	gaps->in_rounds = true;
}

void data_gaps_cut(const struct data_gaps *gaps)
{
	emit(gaps, gaps->in_rounds ? gaps->settled_ns : gaps->latest_ns, TIME_NEVER);
}
