#include "profile/diagnose.h"

#include "base/brief.h"
#include "findings/remedies.h"
#include "profile/benchmark.h"

// Shares of the samples that are not waiting, in percent, from which a lack is worth a warning.
enum {
	UNNAMED_PERCENT = 1,
	SAFEPOINT_PERCENT = 10,
	CUT_PERCENT = 1,
	EARLY_PERCENT = 1,
};

// Fewer samples in GC polls may be chance.
enum {
	SAFEPOINT_SAMPLES = 25
};

// What is being judged. The first failure sticks.
struct subject {
	struct analysis *analysis;
	const struct process_profile *profile; // NULL for the whole trace
	struct clrtrace_error *error;
};

PRINTF_LIKE(5, 6)
static void add(struct subject *subject, const char *code, enum severity severity, enum lack lack,
		const char *format, ...)
{
	struct analysis *analysis = subject->analysis;
	va_list arguments;
	va_start(arguments, format);
	const char *message = arena_vprintf(&analysis->arena, format, arguments);
	va_end(arguments);
	uint32_t pid = subject->profile ? subject->profile->process->pid : PID_UNKNOWN;
	struct finding finding = {code, severity, pid, message, remedy_for(lack, analysis->trace)};
	error_keep(&subject->error,
		   message ? vec_push(&analysis->findings, finding) : error_no_memory());
}

static bool reaches(uint64_t part, uint64_t whole, unsigned percent)
{
	return part > 1 && (double)part * 100 >= (double)whole * percent;
}

static void judge_loss(struct subject *subject, const char *code, enum severity severity,
		       enum lack lack)
{
	SCOPED(text_deinit) struct text text = {0};
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		const struct loss_tally *tally = &subject->analysis->trace->losses[kind];
		if (!tally->count || !same_text(loss_kinds[kind].finding_code, code))
			continue;
		text_add(&text, text.size ? " " : "");
		if (kind == LOSS_TRUNCATED)
			text_add(&text, "The trace is cut short");
		else
			text_printf(&text, "%s: %s", loss_kinds[kind].what,
				    commas(tally->count).text);
		for (size_t i = 0; i < MIN(tally->reports, LOSS_CAUSES_KEPT); i++)
			text_printf(&text, "%s%s", i ? "; " : " (", tally->causes[i]);
		text_add(&text, tally->reports > LOSS_CAUSES_KEPT ? "; and more)." : ").");
	}
	error_keep(&subject->error, text_check(&text));
	if (text.size)
		add(subject, code, severity, lack, "%s%s", text.bytes,
		    lack == LACK_END ? " All that came before the cut is reported." : "");
}

static void judge_trace(struct subject *subject)
{
	const struct trace *trace = subject->analysis->trace;
	judge_loss(subject, "damaged", SEVERITY_WARNING, LACK_INTEGRITY);
	judge_loss(subject, "truncated", SEVERITY_WARNING, LACK_END);
	judge_loss(subject, "events_lost", SEVERITY_WARNING, LACK_BUFFERS);
	judge_loss(subject, "stacks_dropped", SEVERITY_INFO, LACK_STACKS);
	bool managed = false;
	vec_each(process, &trace->processes)
		managed |= (*process)->runtime.present;
	if (!trace->counter || !trace->counter->samples)
		add(subject, "no_samples", SEVERITY_WARNING, LACK_SAMPLES,
		    "The trace has no CPU samples, so it cannot show where time went.");
	if (!managed)
		add(subject, "no_method_events", SEVERITY_WARNING, LACK_METHOD_EVENTS,
		    "The trace has no events of the .NET runtime, so it cannot name jitted code or "
		    "show what was compiled.");
}

static uint64_t unresolved_samples(const struct process_profile *profile,
				   enum unresolved_reason reason)
{
	uint64_t samples = 0;
	vec_each(row, &profile->unresolved_rows)
		samples += row->reason == reason ? row->samples : 0;
	return samples;
}

static void judge_rundown(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	const struct coverage *coverage = &profile->process->coverage;
	if (coverage->rundown && (coverage->rundown_complete || !coverage->only_cut))
		return;
	const char *lack = coverage->rundown ? "The rundown is cut short" : "There is no rundown";
	// Where the system's mappings and every JIT load are known, the rest is the runtime's
	// stubs.
	bool only_stubs = profile->process->mappings.count &&
			  !subject->analysis->profile.all_threads && coverage->from_start &&
			  coverage->method_loads && coverage->lossless;
	uint64_t unnamed = unresolved_samples(profile, UNRESOLVED_NO_IMAGE) +
			   (only_stubs ? 0 : unresolved_samples(profile, UNRESOLVED_UNKNOWN_CODE));
	if (reaches(unnamed, profile->total - profile->waiting, UNNAMED_PERCENT))
		add(subject, "no_rundown", SEVERITY_WARNING, LACK_RUNDOWN,
		    "%s, and %s (%s) fell in code that nothing else names.", lack,
		    counted(unnamed, "sample").text, percent(unnamed, profile->total).text);
	else
		add(subject, "no_rundown", SEVERITY_INFO, LACK_RUNDOWN,
		    "%s, so names rest on load events, maps and images alone.", lack);
}

static void judge_method_events(struct subject *subject)
{
	const struct process *process = subject->profile->process;
	uint64_t nameless = unresolved_samples(subject->profile, UNRESOLVED_NAMELESS);
	if (nameless)
		add(subject, "nameless_methods", SEVERITY_WARNING, LACK_METHOD_EVENTS,
		    "%s fell in methods whose events carry a token but no name.",
		    counted(nameless, "sample").text);
	if (process->coverage.method_loads)
		return;
	const struct process_profile *profile = subject->profile;
	// Other samplers also meet the runtime's stubs, which no event names.
	uint64_t freed = subject->analysis->profile.all_threads
				 ? unresolved_samples(profile, UNRESOLVED_UNKNOWN_CODE)
				 : 0;
	if (process->coverage.rundown_complete &&
	    reaches(freed, profile->total - profile->waiting, UNNAMED_PERCENT))
		add(subject, "no_method_events", SEVERITY_WARNING, LACK_METHOD_EVENTS,
		    "No method load was recorded; the runtime sends them only at level 5. %s (%s) "
		    "fell in code that the rundown does not list: it omits unloaded assemblies and "
		    "collected dynamic methods.",
		    counted(freed, "sample").text, percent(freed, profile->total).text);
	else if (process->coverage.rundown)
		add(subject, "no_method_events", SEVERITY_INFO, LACK_METHOD_EVENTS,
		    "No method load was recorded; the runtime sends them only at level 5. The "
		    "rundown gives names and sequences, but no load or JIT times.");
	else if (process_has_version(process, version_timed_by_jitdump))
		add(subject, "no_method_events", SEVERITY_INFO, LACK_METHOD_EVENTS,
		    "No method load event was recorded. The jitdump gives names, sequences and "
		    "load times, but no JIT times.");
	else
		add(subject, "no_method_events", SEVERITY_WARNING, LACK_METHOD_EVENTS,
		    "No method load was recorded; the runtime sends them only at level 5. %s",
		    process->methods.count ? "Sequences may lack steps, and JIT times are unknown."
					   : "Jitted code cannot be named.");
}

static void judge_pairing(struct subject *subject)
{
	const struct method *first = NULL;
	uint64_t count = 0;
	vec_each(method, &subject->profile->process->methods) {
		if ((*method)->unpaired && !count++)
			first = *method;
	}
	if (first)
		add(subject, "bodies_unpaired", SEVERITY_INFO, LACK_METHOD_IDS,
		    "Generic instantiations share a name, and so do the methods of an assembly "
		    "that is loaded twice. Nothing says which of their bodies belong together, so "
		    "%s, such as %s, may each be only a part of a method.",
		    counted(count, "listed method").text, first->full_name);
}

static bool is_native_aot(const struct version *version)
{
	return version->tier == TIER_NATIVE_AOT;
}

static void judge_events(struct subject *subject)
{
	const struct process *process = subject->profile->process;
	const struct coverage *coverage = &process->coverage;
	const struct tiering *tiering = &subject->profile->tiering;
	// NativeAOT has no JIT to tell of.
	if (!coverage->method_loads && !coverage->rundown &&
	    process_has_version(process, is_native_aot))
		return;
	judge_rundown(subject);
	judge_method_events(subject);
	judge_pairing(subject);
	if (!coverage->from_start && (coverage->method_loads || coverage->rundown))
		add(subject, "started_late", coverage->rundown ? SEVERITY_INFO : SEVERITY_WARNING,
		    LACK_START, "Recording began after the runtime had started. %s",
		    coverage->rundown
			    ? "Earlier code is known from the rundown, without times."
			    : "Code compiled earlier has no name, and shows as Unseen steps.");
	if (coverage->outlasted)
		add(subject, "ended_early", SEVERITY_WARNING, LACK_LATER_EVENTS,
		    "perf went on sampling after the runtime's events had ended. No event names "
		    "code that was compiled later, and sequences may lack their last steps.");
	if (tiering->basis != BASIS_EVENT && !process->runtime.framework)
		add(subject, "no_tiering_settings", SEVERITY_INFO, LACK_SETTINGS,
		    "The runtime did not send its tiering settings, which proves nothing. %s",
		    tiering->enabled == MAYBE_YES  ? "What it compiled shows that tiering was on."
		    : tiering->enabled == MAYBE_NO ? "What it compiled shows that tiering was off."
						   : "Whether tiering was on cannot be told.");
	if (!coverage->entry_points && tiering->ready_to_run == MAYBE_YES)
		add(subject, "r2r_loads_not_traced", SEVERITY_INFO, LACK_ENTRY_POINTS,
		    "No event tells when a ReadyToRun method was first used. Such a step is known "
		    "from a rundown, a sampled frame or a later body, and has no load time.");
}

static void judge_bias(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	uint64_t running = profile->total - profile->waiting;
	if (profile->at_safepoints >= SAFEPOINT_SAMPLES &&
	    reaches(profile->at_safepoints, running, SAFEPOINT_PERCENT))
		add(subject, "safepoint_bias", SEVERITY_WARNING, LACK_TRUE_LEAVES,
		    "%s of the samples that are not waiting end in a GC poll or a native "
		    "transition, most in %s. EventPipe stops a thread only at such safe points, so "
		    "top frames are biased: short methods lose their samples to these.",
		    percent(profile->at_safepoints, running).text,
		    profile->top_safepoint->full_name);
}

static void judge_samples(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	const struct benchmark *benchmark = profile->benchmark;
	uint64_t running = profile->total - profile->waiting;
	judge_bias(subject);
	if (profile->cut)
		add(subject, "stacks_cut",
		    reaches(profile->cut, running, CUT_PERCENT) ? SEVERITY_WARNING : SEVERITY_INFO,
		    LACK_DEPTH,
		    "The stacks of %s (%s) end at the recorder's limit. They lack their roots, so "
		    "the inclusive counts of outer methods are too low.",
		    counted(profile->cut, "sample").text,
		    percent(profile->cut, profile->total).text);
	if (benchmark && reaches(benchmark->early_samples, running, EARLY_PERCENT))
		add(subject, "not_final_tier", SEVERITY_WARNING, LACK_WARMUP,
		    "%s of the %s measured samples that were not waiting ran code that was not yet "
		    "at its final tier, most in %s at %s.",
		    percent(benchmark->early_samples, running).text, commas(running).text,
		    benchmark->hottest_early->method->full_name,
		    tier_name(benchmark->hottest_early->tier));
}

static bool concerns_selection(const struct analysis *analysis, const struct finding *finding)
{
	const struct trace *trace = analysis->trace;
	size_t first = vec_partition(&trace->processes, item, (*item)->pid < finding->pid);
	bool known = false;
	for (size_t i = first;
	     i < trace->processes.count && trace->processes.items[i]->pid == finding->pid; i++) {
		known = true;
		if (selection_has_process(&analysis->selection, trace->processes.items[i]))
			return true;
	}
	return !known || finding->pid == PID_UNKNOWN;
}

static struct clrtrace_error *put_worst_first(finding_list *findings)
{
	AUTO_VEC finding_list sorted = {0};
	for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_INFO; severity++) {
		vec_each(finding, findings) {
			if (finding->severity == severity)
				TRY(vec_push(&sorted, *finding));
		}
	}
	vec_free(findings);
	*findings = sorted;
	sorted.items = NULL;
	return NULL;
}

struct clrtrace_error *diagnose(struct analysis *analysis)
{
	struct subject subject = {.analysis = analysis};
	judge_trace(&subject);
	vec_each(finding, &analysis->trace->findings) {
		if (concerns_selection(analysis, finding))
			error_keep(&subject.error, vec_push(&analysis->findings, *finding));
	}
	vec_each(profile, &analysis->profile.processes) {
		subject.profile = profile;
		if (profile->process->runtime.present)
			judge_events(&subject);
		judge_samples(&subject);
	}
	TRY(subject.error);
	return put_worst_first(&analysis->findings);
}
