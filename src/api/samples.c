// The public API: the walk over samples.
#include "api/handles.h"

struct clrtrace_sample {
	const struct clrtrace *owner;
	const struct sample *sample;
	const struct address *addresses;
	uint32_t depth;
};

struct sample_visitor {
	const struct clrtrace *owner;
	bool (*visit)(void *context, const struct clrtrace_sample *sample);
	void *context;
	bool stopped;
};

static struct clrtrace_error *visit_sample(void *context, struct replay *replay,
					   const struct sample *sample)
{
	struct sample_visitor *visitor = context;
	struct clrtrace_sample handle = {.owner = visitor->owner, .sample = sample};
	TRY(replay_addresses(replay, sample, &handle.addresses, &handle.depth));
	visitor->stopped = !visitor->visit(visitor->context, &handle);
	return visitor->stopped ? error_new(CLRTRACE_ERROR_INTERRUPTED, "stopped") : NULL;
}

struct clrtrace_error *clrtrace_each_sample(const struct clrtrace *trace,
					    bool (*visit)(void *context,
							  const struct clrtrace_sample *sample),
					    void *context)
{
	struct sample_visitor visitor = {trace, visit, context, false};
	const struct sample_filter *measured =
		trace->selected.benchmark ? &trace->analysis->selection.filter : NULL;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		replay_samples(trace->analysis->trace, measured, visit_sample, &visitor);
	return visitor.stopped ? NULL : TAKE(error);
}

const struct clrtrace_process *clrtrace_sample_process(const struct clrtrace_sample *sample)
{
	return &sample->owner->processes[sample->sample->thread->process->index];
}

uint64_t clrtrace_sample_tid(const struct clrtrace_sample *sample)
{
	return sample->sample->thread->tid;
}

double clrtrace_sample_time_ms(const struct clrtrace_sample *sample)
{
	return trace_ms(sample->owner->analysis->trace, sample->sample->time_ns);
}

uint64_t clrtrace_sample_weight(const struct clrtrace_sample *sample)
{
	return sample->sample->weight;
}

size_t clrtrace_sample_depth(const struct clrtrace_sample *sample)
{
	return sample->depth;
}

uint64_t clrtrace_sample_address(const struct clrtrace_sample *sample, size_t frame)
{
	if (frame >= sample->depth)
		return 0;
	return sample->addresses[frame].lookup + sample->addresses[frame].is_return;
}

const struct clrtrace_version *clrtrace_sample_version(const struct clrtrace_sample *sample,
						       size_t frame)
{
	if (frame >= sample->depth)
		return NULL;
	const struct sample *logged = sample->sample;
	uint64_t address = sample->addresses[frame].lookup;
	return version_of_location(sample->owner, process_find(logged->thread->process, address,
							       logged->time_ns, NULL));
}
