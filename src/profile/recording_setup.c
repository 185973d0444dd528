#include "profile/recording_setup.h"

static unsigned recorded_of(const struct process *process)
{
	const struct coverage *coverage = &process->coverage;
	unsigned recorded = (coverage->from_start ? RECORDED_FROM_START : 0) |
			    (coverage->method_loads ? RECORDED_LOADS : 0) |
			    (coverage->entry_points ? RECORDED_ENTRY_POINTS : 0) |
			    (coverage->rundown ? RECORDED_RUNDOWN : 0) |
			    (coverage->rundown_complete ? RECORDED_WHOLE_RUNDOWN : 0);
	vec_each(marker, &process->markers) {
		if (marker->kind >= MARKER_TIERING_PAUSE && marker->kind <= MARKER_BATCH_STOP)
			recorded |= RECORDED_TIERING;
	}
	vec_each(module, &process->modules) {
		if ((*module)->load_seen)
			recorded |= RECORDED_MODULE_LOADS;
	}
	return recorded;
}

struct recording_setup recording_setup_of(const struct trace *trace, uint32_t pid)
{
	struct recording_setup setup = {.recorder = trace->recorder};
	if (trace->counter && trace->counter->sampler == SAMPLER_PERF)
		setup.recorded |= RECORDED_PERF_SAMPLES;
	if (trace->losses[LOSS_TRUNCATED].count)
		setup.recorded |= RECORDED_CUT;
	const struct process *process =
		pid == PID_UNKNOWN ? NULL : trace_process_at(trace, pid, TIME_MAX);
	if (process) {
		setup.recorded |= recorded_of(process);
		setup.runtime_version = process->runtime.version;
		setup.arch = process->runtime.arch;
		return setup;
	}
	vec_each(any, &trace->processes)
		setup.recorded |= recorded_of(*any);
	return setup;
}
