#include "parsers/perf/samples.h"

#include "base/hash.h"
#include "base/text.h"
#include "parsers/common.h"

void extent_add(struct sample_extent *extent, struct origin at)
{
	if (!extent->samples++ || at.time_ns < extent->first_ns) {
		extent->first_ns = at.time_ns;
		extent->first_tid = at.tid;
	}
	extent->last_ns = MAX(extent->last_ns, at.time_ns);
}

static bool within_a_day(int64_t a_ns, int64_t b_ns)
{
	return a_ns - b_ns < DAY_NS && b_ns - a_ns < DAY_NS;
}

int64_t time_watch_check(struct time_watch *watch, struct facts *facts, const char *file,
			 uint64_t offset, int64_t time_ns)
{
	if (time_ns == TIME_UNKNOWN)
		return time_ns;
	if (!watch->started || within_a_day(time_ns, watch->good_ns) ||
	    within_a_day(time_ns, watch->last_ns))
		watch->good_ns = time_ns;
	else
		facts_loss(facts, LOSS_BAD_TIME, 1, file, offset,
			   "a record's time is more than a day from the one before");
	watch->started = true;
	watch->last_ns = time_ns;
	return watch->good_ns;
}

// Whether `name` is that event, with or without a PMU before it and modifiers after it.
static bool is_event(const char *name, const char *event)
{
	const char *found = strstr(name, event);
	return found && (found == name || found[-1] == '/') && strchr(":/,", found[strlen(event)]);
}

counter_id perf_counter(struct facts *facts, const char *name, const struct perf_sampling *sampling)
{
	// On a hybrid processor perf opens an event once for each kind of core.
	SCOPED(text_deinit) struct text merged = {0};
	if (starts_with(name, "cpu_core/") || starts_with(name, "cpu_atom/")) {
		text_printf(&merged, "cpu%s", strchr(name, '/'));
		facts_fail(facts, text_check(&merged));
		name = text_string(&merged);
	}
	bool clock = is_event(name, "cpu-clock") || is_event(name, "task-clock");
	bool cycles = is_event(name, "cycles") || is_event(name, "cpu-cycles") ||
		      is_event(name, "ref-cycles");
	struct counter_fact description = {
		.name = name,
		.depth_limit = sampling->depth_limit,
		.frame_pointers = sampling->frame_pointers,
		.measures_cpu = clock || cycles,
	};
	if (sampling->weighted)
		description.weight_unit = clock ? "ns" : cycles ? "cycles" : "events";
	if (!clock)
		description.interval = sampling->period;
	else if (sampling->period)
		description.interval_ms = (double)sampling->period / 1e6;
	if (description.measures_cpu && sampling->frequency)
		description.interval_ms = 1e3 / (double)sampling->frequency;

	counter_id counter = facts_counter(facts, SAMPLER_PERF, hash_bytes(name, strlen(name)));
	facts_describe_counter(facts, counter, &description);
	return counter;
}

void perf_emit_sample(struct facts *facts, struct sample_fact sample, const frame_list *frames)
{
	if (sample.at.tid == 0 && (sample.at.pid == 0 || sample.at.pid == PID_UNKNOWN)) {
		facts_idle_samples(facts, sample.counter, 1);
		return;
	}
	sample.stack = facts_stack(facts, frames->items, frames->count, sizeof(uint64_t));
	facts_sample(facts, &sample);
}
