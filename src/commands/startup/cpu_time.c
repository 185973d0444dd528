// How much of start-up's wall time a process ran, and its longest stretch without a sample. No
// event of the runtime shows a wait, so the phases cannot tell one from work.
#include "commands/startup/causes.h"

enum {
	CPU_SLICES = 64,
	SHORTEST_IDLE =
		32, // a shorter part of the wall time than one in so many is not worth a word
};

// Samples come in no order. A stretch that is longer than a slice lies between two slices.
struct cpu_slices {
	struct startup_process *process; // or NULL
	uint64_t samples;
	struct span sampled[CPU_SLICES]; // from the first sample to just after the last; or empty
};

static struct clrtrace_error *add_to_slice(void *context, struct replay *replay,
					   const struct sample *sample)
{
	(void)replay;
	struct cpu_slices *slices = (struct cpu_slices *)context + sample->thread->process->index;
	if (!slices->process || !span_holds(slices->process->phases.span, sample->time_ns))
		return NULL;
	struct span whole = slices->process->phases.span;
	int64_t step_ns = (whole.until_ns - whole.from_ns) / CPU_SLICES + 1;
	struct span *slice = &slices->sampled[(sample->time_ns - whole.from_ns) / step_ns];
	if (slice->from_ns == slice->until_ns)
		*slice = (struct span){sample->time_ns, sample->time_ns};
	slice->from_ns = MIN(slice->from_ns, sample->time_ns);
	slice->until_ns = MAX(slice->until_ns, sample->time_ns + 1);
	slices->samples++;
	return NULL;
}

// Only between samples: before the first and after the last, the sampler may have been off.
static struct span longest_idle(const struct cpu_slices *slices, double interval_ns)
{
	struct span whole = slices->process->phases.span, longest = {0};
	const struct span *last = NULL;
	for (const struct span *slice = slices->sampled; slice < slices->sampled + CPU_SLICES;
	     slice++) {
		if (slice->from_ns == slice->until_ns)
			continue;
		if (last && slice->from_ns - last->until_ns >= longest.until_ns - longest.from_ns)
			longest = (struct span){last->until_ns - 1, slice->from_ns};
		last = slice;
	}
	int64_t length_ns = longest.until_ns - longest.from_ns;
	bool notable = length_ns > (whole.until_ns - whole.from_ns) / SHORTEST_IDLE &&
		       (double)length_ns > 10 * interval_ns;
	return notable ? longest : (struct span){0};
}

struct clrtrace_error *startup_measure_cpu_time(struct startup *startup)
{
	const struct trace *trace = startup->analysis->trace;
	double interval_ns = trace->counter->description.interval_ms * 1e6;
	if (!(interval_ns > 0) || trace_has_losses(trace))
		return NULL;
	AUTO(free) struct cpu_slices *slices = new_array(trace->processes.count, sizeof(*slices));
	TRY_ALLOC(slices);
	vec_each(process, &startup->processes) {
		const struct process *model = process->profile->process;
		slices[model->index].process = model->coverage.from_start ? process : NULL;
	}
	TRY(replay_samples(trace, &(struct sample_filter){0}, add_to_slice, slices));
	vec_each(process, &startup->processes) {
		const struct cpu_slices *own = &slices[process->profile->process->index];
		if (!own->samples)
			continue;
		process->cpu_ns = (double)own->samples * interval_ns;
		process->idle = longest_idle(own, interval_ns);
	}
	return NULL;
}
