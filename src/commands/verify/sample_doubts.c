// Bounds what the trace does not say about the selected samples of a process.
#include "commands/verify/verify.h"

#include "model/gaps.h"

#include <math.h>

// A trace's losses, by what they can have taken from one process.
struct process_losses {
	uint64_t own[LOSS_KINDS];    // of the file that its runtime wrote
	uint64_t shared[LOSS_KINDS]; // of files of several processes, and of the archive
};

static struct process_losses losses_of(const struct trace *trace, const struct process *process)
{
	struct process_losses losses = {0};
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++)
		losses.shared[kind] = trace->losses[kind].count;
	vec_each(part, &trace->parts) {
		// In a container, a runtime may know itself by an id that no process here has.
		const struct process *writer =
			part->runtime_pid ? trace_process_at(trace, part->runtime_pid, TIME_MAX)
					  : NULL;
		if (!writer || !writer->runtime.present)
			continue;
		for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
			losses.shared[kind] -= MIN(losses.shared[kind], part->losses[kind]);
			if (writer->pid == process->pid)
				add_weight(&losses.own[kind], part->losses[kind]);
		}
	}
	return losses;
}

// How many events that is at most.
static double count_events(const uint64_t losses[LOSS_KINDS])
{
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		bool uncounted = kind == LOSS_TRUNCATED || kind == LOSS_BUFFERS_DROPPED ||
				 loss_kinds[kind].finding == FINDING_DAMAGED;
		if (uncounted && losses[kind])
			return INFINITY;
	}
	return (double)losses[LOSS_EVENTS_DROPPED] + (double)losses[LOSS_RECORDS_DROPPED];
}

static bool has_marker(const struct process *process, enum marker_kind kind)
{
	vec_each(marker, &process->markers) {
		if (marker->kind == kind)
			return true;
	}
	return false;
}

// Any thread's gap counts, since a sampler that lost all its events looks like any other thread.
static bool selection_meets_gap(const struct selection *selection, const struct process *process)
{
	const struct selected_process *selected = &selection->processes[process->index];
	vec_each(span, &selected->spans) {
		if (samples_lost_in(process, *span) || events_lost_in(process, TID_ANY, *span))
			return true;
	}
	return !selected->spans.count;
}

static double count_lost(const struct analysis *analysis, const struct process *process)
{
	const struct trace *trace = analysis->trace;
	// One lost marker takes all the samples of its iteration out of the selection.
	if (analysis->selection.options->benchmark && process->coverage.iterations_lost)
		return INFINITY;
	struct process_losses losses = losses_of(trace, process);
	// A session has written all its other events when its rundown begins.
	if (has_marker(process, MARKER_RUNDOWN_BEGIN))
		losses.own[LOSS_TRUNCATED] = 0;
	bool own_samples = (!trace->counter || trace_samples_all_threads(trace)) &&
			   selection_meets_gap(&analysis->selection, process);
	return count_events(losses.shared) + (own_samples ? count_events(losses.own) : 0);
}

static struct clrtrace_error *keep_heaviest(void *context, struct replay *replay,
					    const struct sample *sample)
{
	(void)replay;
	uint64_t *heaviest = context;
	*heaviest = MAX(*heaviest, sample->weight);
	return NULL;
}

struct clrtrace_error *sample_doubts_fill(struct checked_process *processes, size_t count)
{
	const struct analysis *analysis = processes->analysis;
	const struct trace *trace = analysis->trace;
	// A lost sample is taken to weigh no more than the heaviest that was kept.
	uint64_t heaviest = 0;
	if (trace->counter && !trace_uniform_weight(trace) && trace_events_lost(trace))
		TRY(replay_samples(trace, NULL, keep_heaviest, &heaviest));
	for (struct checked_process *checked = processes; checked < processes + count; checked++) {
		struct sample_doubts *doubts = &checked->doubts;
		const struct process *process = checked->profile->process;
		doubts->lost = trace_has_losses(trace) ? count_lost(analysis, process) : 0;
		doubts->lost_weight = doubts->lost * (double)MAX(heaviest, 1);
		vec_each(method, &process->methods) {
			const struct version *first = (*method)->versions;
			if (first->unverified)
				tally_add(&doubts->unverified,
					  analysis->profile.locations[first->location]);
		}
	}
	return NULL;
}
