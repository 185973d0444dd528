#include "profile/recording_setup.h"

static unsigned recorded_of(const struct process *process)
{
	const struct coverage *coverage = &process->coverage;
	unsigned recorded = (coverage->from_start ? RECORDED_FROM_START : 0) |
			    (coverage->method_loads ? RECORDED_LOADS : 0) |
			    (coverage->entry_points ? RECORDED_ENTRY_POINTS : 0) |
			    (coverage->rundown ? RECORDED_RUNDOWN : 0) |
			    (coverage->rundown_complete ? RECORDED_WHOLE_RUNDOWN : 0) |
			    (process->runtime.present ? RECORDED_RUNTIME : 0) |
			    (coverage->il_maps ? RECORDED_IL_MAPS : 0);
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

static unsigned recorded_in(const struct trace *trace)
{
	const struct loss_tally *losses = trace->losses;
	unsigned recorded = (losses[LOSS_TRUNCATED].count ? RECORDED_CUT : 0) |
			    (losses[LOSS_RECORDS_DROPPED].count ? RECORDED_PERF_LOSS : 0);
	if (losses[LOSS_EVENTS_DROPPED].count || losses[LOSS_BUFFERS_DROPPED].count)
		recorded |= RECORDED_EVENT_LOSS;
	if (trace->counter)
		return recorded |
		       (trace->counter->sampler == SAMPLER_PERF ? RECORDED_PERF_SAMPLES : 0);
	vec_each(part, &trace->parts)
		recorded |= part->format->samples_only ? RECORDED_PERF_SAMPLES : 0;
	return recorded;
}

// Unnamed code may be jitted, and no file can name that, unless every load was recorded or the
// system says where the files lay. Where images were searched for, the search's own findings offer
// --images.
static bool images_would_help(const struct trace *trace, const struct process *process)
{
	const struct coverage *coverage = &process->coverage;
	bool loads_known = coverage->from_start && coverage->method_loads &&
			   (coverage->lossless || coverage->only_cut);
	bool lacking = false;
	vec_each(module, &process->modules) {
		if ((*module)->image.file)
			return false;
		lacking |= (*module)->ready_to_run;
	}
	vec_each(finding, &trace->findings) {
		if (finding->id == FINDING_IMAGE_UNPLACED && finding->pid == process->pid)
			return false;
	}
	return lacking && trace->counter && (loads_known || process->mappings.count);
}

struct recording_setup recording_setup_of(const struct trace *trace, uint32_t pid)
{
	struct recording_setup setup = {trace->recorder, .recorded = recorded_in(trace)};
	const struct process *process =
		pid == PID_UNKNOWN ? NULL : trace_process_at(trace, pid, TIME_MAX);
	if (process) {
		setup.recorded |= recorded_of(process);
		setup.images_would_help = images_would_help(trace, process);
		setup.runtime_version = process->runtime.version;
		setup.arch = process->runtime.arch;
		return setup;
	}
	vec_each(any, &trace->processes)
		setup.recorded |= recorded_of(*any);
	return setup;
}
