// Decides which findings the profile calls for.
#include "profile/analysis.h"

#include "base/brief.h"
#include "profile/benchmark.h"
#include "profile/nativeaot_samples.h"
#include "profile/recording_setup.h"

// Shares of the weight that is not waiting, in percent, from which a lack is worth a warning.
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

static bool reaches(const struct process_profile *profile, struct sample_tally part,
		    unsigned percent)
{
	return part.samples > 1 &&
	       (double)part.weight * 100 >= (double)running_weight(profile) * percent;
}

static struct brief share_of_all(const struct process_profile *profile, struct sample_tally part)
{
	return percent(part.weight, profile->weights.total);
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

static struct sample_tally unresolved_samples(const struct process_profile *profile,
					      enum unresolved_reason reason)
{
	struct sample_tally samples = {0};
	vec_each(row, &profile->unresolved_rows) {
		if (row->reason == reason)
			tally_add(&samples, unresolved_running(row));
	}
	return samples;
}

static struct sample_tally withheld_samples(const struct subject *subject, enum withheld cause)
{
	location_id location = subject->profile->process->withheld[cause];
	return location ? subject->analysis->profile.locations[location] : (struct sample_tally){0};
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
	struct sample_tally unnamed = unresolved_samples(profile, UNRESOLVED_NO_IMAGE);
	if (!only_stubs)
		tally_add(&unnamed, unresolved_samples(profile, UNRESOLVED_UNKNOWN_CODE));
	if (reaches(profile, unnamed, UNNAMED_PERCENT))
		add(subject,
		    FINDING(NO_RUNDOWN_COSTS_NAMES, lack, counted(unnamed.samples, "sample").text,
			    share_of_all(profile, unnamed).text));
	else if (!subject->analysis->trace->rundown_omitted || !coverage->from_start)
		add(subject, FINDING(NO_RUNDOWN, lack));
}

static void judge_method_events(struct subject *subject)
{
	const struct process *process = subject->profile->process;
	uint64_t nameless = unresolved_samples(subject->profile, UNRESOLVED_NAMELESS).samples;
	if (nameless)
		add(subject, FINDING(NAMELESS_METHODS, counted(nameless, "sample").text));
	if (process->coverage.method_loads)
		return;
	const struct process_profile *profile = subject->profile;
	// Other samplers also meet the runtime's stubs, which no event names.
	struct sample_tally freed = unresolved_samples(profile, UNRESOLVED_UNKNOWN_CODE);
	struct sample_tally withheld = withheld_samples(subject, WITHHELD_NO_UNLOADS);
	freed.samples -= MIN(freed.samples, withheld.samples);
	freed.weight -= MIN(freed.weight, withheld.weight);
	if (process->coverage.rundown_complete && subject->analysis->profile.all_threads &&
	    reaches(profile, freed, UNNAMED_PERCENT))
		add(subject, FINDING(NO_LOADS_OF_FREED_CODE, counted(freed.samples, "sample").text,
				     share_of_all(profile, freed).text));
	else if (process->coverage.rundown)
		add(subject, FINDING(NO_LOADS_BUT_RUNDOWN));
	else if (process_has_version(process, version_timed_by_jitdump))
		add(subject, FINDING(NO_LOADS_BUT_JITDUMP));
	else if (process->methods.count)
		add(subject, FINDING(NO_LOADS_BUT_NAMES));
	else
		add(subject, FINDING(NO_LOADS));
}

static void judge_withheld(struct subject *subject, enum withheld cause)
{
	struct sample_tally samples = withheld_samples(subject, cause);
	if (!samples.samples)
		return;
	struct brief count = counted(samples.samples, "sample"),
		     share = share_of_all(subject->profile, samples);
	if (!reaches(subject->profile, samples, UNNAMED_PERCENT))
		add(subject, FINDING(FEW_WITHHELD, count.text, share.text));
	else if (cause == WITHHELD_NO_UNLOADS)
		add(subject, FINDING(WITHHELD_WITHOUT_UNLOADS, count.text, share.text));
	else if (cause == WITHHELD_BY_GAP)
		add(subject, FINDING(WITHHELD_AT_GAP, count.text, share.text));
	else
		add(subject, FINDING(WITHHELD_OUTSIDE_EVENTS, count.text, share.text));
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

// It has no JIT to tell of.
static void judge_nativeaot(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	struct sample_tally unnamed = nativeaot_unnamed_samples(profile);
	if (!unnamed.samples || process_has_version(profile->process, version_is_nativeaot))
		return;
	struct brief count = counted(unnamed.samples, "sample"),
		     share = share_of_all(profile, unnamed);
	if (subject->analysis->profile.all_threads &&
	    same_text(profile->process->runtime.os, "Windows"))
		add(subject, FINDING(NATIVEAOT_ON_WINDOWS, count.text, share.text));
	else
		add(subject, FINDING(NATIVEAOT_UNNAMED, count.text, share.text));
}

// .NET Core 3.1 calls itself 4.0.
static bool never_sends_settings(const struct runtime *runtime)
{
	// Only a self-contained .NET Core 3.1 describes itself and gives no version.
	if (!runtime->version)
		return runtime->library_path;
	long major = strtol(runtime->version, NULL, 10);
	return major == 3 || major == 4 || major >= 10;
}

static void judge_tiering_settings(struct subject *subject)
{
	enum maybe enabled = subject->profile->tiering.enabled;
	bool never = never_sends_settings(&subject->profile->process->runtime);
	if (enabled == MAYBE_NO)
		add(subject, FINDING(SETTINGS_NOT_NEEDED, "shows that tiering was off"));
	else if (enabled == MAYBE_YES && never)
		add(subject, FINDING(SETTINGS_NOT_NEEDED, "shows that tiering was on"));
	else if (never)
		add(subject, FINDING(SETTINGS_NEVER_SENT));
	else
		add(subject,
		    FINDING(NO_TIERING_SETTINGS, enabled == MAYBE_YES
							 ? "shows that tiering was on"
							 : "does not show whether tiering was on"));
}

// Other unknown code is in no file.
static void judge_single_files(struct subject *subject)
{
	vec_each(row, &subject->profile->unresolved_rows) {
		struct sample_tally part = {.samples = row->samples, .weight = row->weight};
		if (row->reason == UNRESOLVED_UNKNOWN_CODE && row->module && row->module->path &&
		    row->area == AREA_UNKNOWN)
			add(subject,
			    FINDING(SINGLE_FILE_MISSING, counted(part.samples, "sample").text,
				    share_of_all(subject->profile, part).text, row->module->path));
	}
}

static void judge_events(struct subject *subject)
{
	const struct process *process = subject->profile->process;
	const struct coverage *coverage = &process->coverage;
	const struct tiering *tiering = &subject->profile->tiering;
	if (process_is_nativeaot(process)) {
		judge_nativeaot(subject);
		return;
	}
	judge_rundown(subject);
	judge_method_events(subject);
	judge_pairing(subject);
	for (enum withheld cause = WITHHELD_NO_UNLOADS; cause < WITHHELD_CAUSES; cause++)
		judge_withheld(subject, cause);
	judge_single_files(subject);
	if (!coverage->from_start && coverage->rundown)
		add(subject, FINDING(STARTED_LATE_BUT_RUNDOWN));
	else if (!coverage->from_start && coverage->method_loads)
		add(subject, FINDING(STARTED_LATE));
	if (coverage->outlasted)
		add(subject, FINDING(ENDED_EARLY));
	if (tiering->basis != BASIS_EVENT && !process->runtime.framework)
		judge_tiering_settings(subject);
	if (!coverage->entry_points && tiering->ready_to_run == MAYBE_YES)
		add(subject, FINDING(NO_ENTRY_POINTS));
}

static void judge_bias(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	uint64_t running = running_weight(profile);
	struct sample_tally polls = {.samples = profile->at_safepoints,
				     .weight = profile->weights.at_safepoints};
	if (polls.samples >= SAFEPOINT_SAMPLES && reaches(profile, polls, SAFEPOINT_PERCENT))
		add(subject, FINDING(SAFEPOINT_BIAS, percent(polls.weight, running).text,
				     profile->top_safepoint->full_name));
	else if (profile->benchmark && running && subject->analysis->profile.all_threads)
		add(subject, FINDING(SAFEPOINT_COSTS));
}

static void judge_samples(struct subject *subject)
{
	const struct process_profile *profile = subject->profile;
	const struct benchmark *benchmark = profile->benchmark;
	judge_bias(subject);
	uint64_t tracing = profile->tracing.samples;
	if (tracing)
		add(subject, FINDING(TRACING_SAMPLES, counted(tracing, "sample").text,
				     percent(tracing, profile->total + tracing).text));
	struct sample_tally cut = {.samples = profile->cut, .weight = profile->weights.cut};
	struct brief count = counted(cut.samples, "sample"), share = share_of_all(profile, cut);
	if (reaches(profile, cut, CUT_PERCENT))
		add(subject, FINDING(MANY_STACKS_CUT, count.text, share.text));
	else if (cut.samples)
		add(subject, FINDING(FEW_STACKS_CUT, count.text, share.text));
	if (!benchmark)
		return;
	if (profile->process->coverage.iterations_lost)
		add(subject, FINDING(ITERATIONS_LOST, commas(benchmark->iterations.count).text));
	if (benchmark->lossy_iterations)
		add(subject,
		    FINDING(MEASURED_SAMPLES_LOST, commas(benchmark->lossy_iterations).text,
			    counted(benchmark->iterations.count, "iteration").text));
	struct sample_tally early = {.samples = benchmark->early_samples,
				     .weight = benchmark->early_weight};
	if (reaches(profile, early, EARLY_PERCENT))
		add(subject,
		    FINDING(NOT_FINAL_TIER, percent(early.weight, running_weight(profile)).text,
			    commas(profile->total - profile->waiting).text,
			    benchmark->hottest_early->method->full_name,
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
	const struct recording_setup of_trace = recording_setup_of(analysis->trace, PID_UNKNOWN);
	for (enum severity severity = SEVERITY_ERROR; severity <= SEVERITY_INFO; severity++) {
		vec_each(finding, findings) {
			if (finding->severity != severity)
				continue;
			struct recording_setup setup =
				finding->pid == PID_UNKNOWN
					? of_trace
					: recording_setup_of(analysis->trace, finding->pid);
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
