// Works out what the trace holds about each process, and so what an absence proves.
#include "model/link/store.h"
#include "model/sample_log.h"

#include <strings.h>

// Two recorders that are stopped together end within this of each other.
#define STOPPING_NS (INT64_C(100) * 1000000)

// Every process loads one of these before its own code runs. .NET Core 3.1 sends no load event for
// System.Private.CoreLib, so there System.Runtime stands in.
static bool is_first_module(const struct process *process, const struct module *module)
{
	const char *name = module->name ? module->name : "";
	if (process->runtime.framework)
		return strcasecmp(name, "mscorlib") == 0;
	return strcasecmp(name, "System.Private.CoreLib") == 0 ||
	       strcasecmp(name, "System.Runtime") == 0;
}

static bool saw_start(const struct process *process)
{
	bool loader_events = false, first_was_there = false;
	vec_each(item, &process->modules) {
		const struct module *module = *item;
		loader_events |= module->load_seen;
		if (!module->described || !is_first_module(process, module))
			continue;
		if (module->load_seen)
			return true;
		first_was_there = true;
	}
	if (loader_events && first_was_there)
		return false;
	return process->coverage.from_start || process->live.from_ns != TIME_DAWN;
}

// Returns whether every loaded body that should be in a rundown is.
static bool scan_versions(struct process *process)
{
	struct coverage *coverage = &process->coverage;
	bool all_run_down = true;
	vec_each(method, &process->methods) {
		uint64_t first_missed = UINT64_MAX, last_loaded = 0;
		method_each_version(version, *method) {
			coverage->rundown |= version->in_rundown;
			coverage->entry_points |= version->evidence == EVIDENCE_ENTRY_POINT;
			// A rundown has maps whatever the keywords.
			coverage->il_maps |= version->details && version->details->il_map_count &&
					     !version->in_rundown;
			if (!tier_is_jitted(version->tier))
				continue;
			if (version->load_ns == TIME_UNKNOWN) {
				first_missed = MIN(first_missed, version->rejit_id);
				continue;
			}
			coverage->method_loads = true;
			last_loaded = MAX(last_loaded, version->rejit_id);
			all_run_down &= version->in_rundown || (*method)->dynamic ||
					version->unload_ns != TIME_UNKNOWN;
		}
		coverage->loads_missed |= first_missed < last_loaded;
	}
	return all_run_down;
}

int64_t rundown_end_ns(const struct process *process)
{
	for (size_t i = process->markers.count; i-- > 0;) {
		if (process->markers.items[i].kind == MARKER_RUNDOWN_END)
			return process->markers.items[i].at.time_ns;
	}
	return TIME_UNKNOWN;
}

// When the last of EventPipe's sessions ended, or TIME_UNKNOWN.
static int64_t sessions_end_ns(const struct trace *trace)
{
	int64_t end_ns = TIME_UNKNOWN;
	vec_each(part, &trace->parts) {
		if (part->format->ends_with_session)
			end_ns = MAX(end_ns, part->end_ns);
	}
	return end_ns;
}

static void find_outlasted(const struct facts *facts)
{
	const struct trace *trace = facts->trace;
	int64_t latest_ns = sessions_end_ns(trace);
	if (latest_ns == TIME_UNKNOWN || !trace->counter || trace->counter->sampler != SAMPLER_PERF)
		return;
	vec_each(thread, &trace->counter->log->threads) {
		struct process *process =
			WRITABLE(trace_process_at(trace, thread->pid, thread->last_ns));
		int64_t end_ns = rundown_end_ns(process);
		end_ns = end_ns == TIME_UNKNOWN ? latest_ns : end_ns;
		struct coverage *coverage = &process->coverage;
		// The events of a file that is cut end early too, and that has its own finding.
		bool stopped = coverage->rundown_complete ||
			       (coverage->method_loads && !coverage->only_cut);
		coverage->outlasted |= stopped && thread->last_ns - STOPPING_NS > end_ns;
	}
	// An exit compiles nothing, however long it takes. Only then is the core library unloaded.
	vec_each(module, &facts->modules) {
		if (module->kind == EVENT_UNLOAD && module->path &&
		    same_text(path_base(module->path), "System.Private.CoreLib.dll"))
			process_of(facts, module->at)->coverage.outlasted = false;
	}
}

bool events_may_be_lost(const struct trace *trace)
{
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (kind != LOSS_TRUNCATED && loss_kinds[kind].hides_events &&
		    trace->losses[kind].count)
			return true;
	}
	return false;
}

struct clrtrace_error *link_coverage(struct facts *facts)
{
	const struct trace *trace = facts->trace;
	bool cut = trace->losses[LOSS_TRUNCATED].count, lossy = events_may_be_lost(trace);

	vec_each(item, &trace->processes) {
		struct process *process = WRITABLE(*item);
		struct coverage *coverage = &process->coverage;
		coverage->from_start = saw_start(process);
		coverage->lossless = !cut && !lossy;
		coverage->only_cut = cut && !lossy;
		// After a loss, a rundown is trusted only if it can be checked against the loads.
		bool all_run_down = scan_versions(process);
		// A precompiled program may jit nothing at all.
		coverage->method_loads |=
			trace->rundown_omitted && coverage->from_start && coverage->entry_points;
		coverage->rundown_complete = coverage->rundown &&
					     rundown_end_ns(process) != TIME_UNKNOWN &&
					     (!lossy || (coverage->method_loads && all_run_down));
	}
	find_outlasted(facts);
	return NULL;
}
