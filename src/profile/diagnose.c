// Decides which findings the profile calls for.
#include "profile/analysis.h"

#include "base/brief.h"
#include "profile/benchmark.h"
#include "profile/recording_setup.h"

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

PRINTF_LIKE(3, 4)
static void add(struct subject *subject, enum finding_id id, const char *message, ...)
{
	struct analysis *analysis = subject->analysis;
	uint32_t pid = subject->profile ? subject->profile->process->pid : PID_UNKNOWN;
	va_list facts;
	va_start(facts, message);
	error_keep(&subject->error,
		   findings_add(&analysis->findings, &analysis->arena, pid, id, message, facts));
	va_end(facts);
}

static bool reaches(uint64_t part, uint64_t whole, unsigned percent)
{
	return part > 1 && (double)part * 100 >= (double)whole * percent;
}

static void judge_loss(struct subject *subject, enum finding_id id, const char *message)
{
	SCOPED(text_deinit) struct text text = {0};
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		const struct loss_tally *tally = &subject->analysis->trace->losses[kind];
		if (!tally->count || loss_kinds[kind].finding != id)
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
		add(subject, id, message, text.bytes);
}

static void judge_trace(struct subject *subject)
{
	const struct trace *trace = subject->analysis->trace;
	judge_loss(subject, FINDING(DAMAGED));
	judge_loss(subject, FINDING(TRUNCATED));
	judge_loss(subject, FINDING(EVENTS_LOST));
	judge_loss(subject, FINDING(STACKS_DROPPED));
	bool managed = false;
	vec_each(process, &trace->processes)
		managed |= (*process)->runtime.present;
	if (!trace->counter || !trace->counter->samples)
		add(subject, FINDING(NO_SAMPLES));
	if (!managed)
		add(subject, FINDING(NO_RUNTIME_EVENTS));
}

static uint64_t unresolved_samples(const struct process_profile *profile,
				   enum unresolved_reason reason)
{
	uint64_t samples = 0;
	vec_each(row, &profile->unresolved_rows)
		samples += row->reason == reason ? unresolved_running(row).samples : 0;
	return samples;
}

static void judge_rundown(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	const struct coverage *coverage = &profile->process->coverage;
	if (coverage->rundown && (coverage->rundown_complete || !coverage->only_cut))
		return;
	const char *lack = coverage->rundown ? "cut short" : "missing";
	// Where the system's mappings and every JIT load are known, the rest is the runtime's
	// stubs.
	bool only_stubs = profile->process->mappings.count &&
			  !subject->analysis->profile.all_threads && coverage->from_start &&
			  coverage->method_loads && coverage->lossless;
	uint64_t unnamed = unresolved_samples(profile, UNRESOLVED_NO_IMAGE) +
			   (only_stubs ? 0 : unresolved_samples(profile, UNRESOLVED_UNKNOWN_CODE));
	if (reaches(unnamed, profile->total - profile->waiting, UNNAMED_PERCENT))
		add(subject, FINDING(NO_RUNDOWN_COSTS_NAMES, lack, counted(unnamed, "sample").text,
				     percent(unnamed, profile->total).text));
	else
		add(subject, FINDING(NO_RUNDOWN, lack));
}

static void judge_method_events(struct subject *subject)
{
	const struct process *process = subject->profile->process;
	uint64_t nameless = unresolved_samples(subject->profile, UNRESOLVED_NAMELESS);
	if (nameless)
		add(subject, FINDING(NAMELESS_METHODS, counted(nameless, "sample").text));
	if (process->coverage.method_loads)
		return;
	const struct process_profile *profile = subject->profile;
	// Other samplers also meet the runtime's stubs, which no event names.
	uint64_t freed = subject->analysis->profile.all_threads
				 ? unresolved_samples(profile, UNRESOLVED_UNKNOWN_CODE)
				 : 0;
	if (process->coverage.rundown_complete &&
	    reaches(freed, profile->total - profile->waiting, UNNAMED_PERCENT))
		add(subject, FINDING(NO_LOADS_OF_FREED_CODE, counted(freed, "sample").text,
				     percent(freed, profile->total).text));
	else if (process->coverage.rundown)
		add(subject, FINDING(NO_LOADS_BUT_RUNDOWN));
	else if (process_has_version(process, version_timed_by_jitdump))
		add(subject, FINDING(NO_LOADS_BUT_JITDUMP));
	else if (process->methods.count)
		add(subject, FINDING(NO_LOADS_BUT_NAMES));
	else
		add(subject, FINDING(NO_LOADS));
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
		add(subject, FINDING(BODIES_UNPAIRED, counted(count, "listed method").text,
				     first->full_name));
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
	if (!coverage->from_start && coverage->rundown)
		add(subject, FINDING(STARTED_LATE_BUT_RUNDOWN));
	else if (!coverage->from_start && coverage->method_loads)
		add(subject, FINDING(STARTED_LATE));
	if (coverage->outlasted)
		add(subject, FINDING(ENDED_EARLY));
	if (tiering->basis != BASIS_EVENT && !process->runtime.framework)
		add(subject, FINDING(NO_TIERING_SETTINGS,
				     tiering->enabled == MAYBE_YES ? "shows that tiering was on"
				     : tiering->enabled == MAYBE_NO
					     ? "shows that tiering was off"
					     : "does not show whether tiering was on"));
	if (!coverage->entry_points && tiering->ready_to_run == MAYBE_YES)
		add(subject, FINDING(NO_ENTRY_POINTS));
}

static void judge_bias(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	uint64_t running = profile->total - profile->waiting;
	if (profile->at_safepoints >= SAFEPOINT_SAMPLES &&
	    reaches(profile->at_safepoints, running, SAFEPOINT_PERCENT))
		add(subject, FINDING(SAFEPOINT_BIAS, percent(profile->at_safepoints, running).text,
				     profile->top_safepoint->full_name));
	else if (profile->benchmark && running && subject->analysis->profile.all_threads)
		add(subject, FINDING(SAFEPOINT_COSTS));
}

static void judge_samples(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	const struct benchmark *benchmark = profile->benchmark;
	uint64_t running = profile->total - profile->waiting;
	judge_bias(subject);
	struct brief cut = counted(profile->cut, "sample"),
		     share = percent(profile->cut, profile->total);
	if (reaches(profile->cut, running, CUT_PERCENT))
		add(subject, FINDING(MANY_STACKS_CUT, cut.text, share.text));
	else if (profile->cut)
		add(subject, FINDING(FEW_STACKS_CUT, cut.text, share.text));
	if (benchmark && reaches(benchmark->early_samples, running, EARLY_PERCENT))
		add(subject,
		    FINDING(NOT_FINAL_TIER, percent(benchmark->early_samples, running).text,
			    commas(running).text, benchmark->hottest_early->method->full_name,
			    tier_name(benchmark->hottest_early->tier)));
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

struct clrtrace_error *analysis_settle_findings(struct analysis *analysis)
{
	finding_list *findings = &analysis->findings;
	AUTO_VEC finding_list sorted = {0};
	for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_INFO; severity++) {
		vec_each(finding, findings) {
			if (finding->severity != severity)
				continue;
			struct recording_setup setup =
				recording_setup_of(analysis->trace, finding->pid);
			TRY(finding_advise(finding, &setup, &analysis->arena));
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
	return analysis_settle_findings(analysis);
}
