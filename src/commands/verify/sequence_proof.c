// A trace may miss some of a method's versions, so several sequences can agree with it. The pattern
// is refuted if none of them matches.
#include "commands/verify/verify.h"

#define UNPAIRED "it shares its name with others, and nothing says which bodies belong together"

// What a step that the trace does not describe can have been. Only a first one is precompiled.
static tier_set unknown_tiers(bool first)
{
	tier_set tiers = 0;
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		if (tier_is_jitted(tier) || (first && tier_is_precompiled(tier)))
			tiers |= TIER_BIT(tier);
	}
	return tiers;
}

// Whether a perf map or a jitdump would list a successor of the method's precompiled body. An image
// spells names in its own way, so a promotion under the same bare name may be that successor.
static bool successor_would_be_listed(const struct listed_code *listed, const struct method *method)
{
	return method->last_version->tier == TIER_READY_TO_RUN && method->name.method &&
	       listed->in_side_file &&
	       idmap_get(&listed->names_without_start, pool_id(method->name.method)) == ID_NONE;
}

// Why the trace would not show a body that followed the last one that is known, or NULL.
static const char *why_end_is_hidden(const struct checked_process *checked,
				     const struct method *method)
{
	const struct process_profile *profile = checked->profile;
	const struct coverage *coverage = &profile->process->coverage;
	const struct version *last = method->last_version;
	if (method->unpaired)
		return UNPAIRED;
	if (coverage->outlasted && !version_listed_with_all(last))
		return "the samples go on after the runtime's events, and a later version may be "
		       "missing";
	if (coverage->rundown_complete)
		return NULL;
	if (coverage->only_cut)
		return "the trace is cut short, and a later version may be missing";
	if (!coverage->lossless)
		return "events were lost, and no whole rundown rules out a later version";

	if (coverage->exit_unloads || version_listed_with_all(last))
		return NULL;
	if (!coverage->method_loads)
		return successor_would_be_listed(&checked->listed, method)
			       ? NULL
			       : "the trace has neither method loads nor a rundown to show a later "
				 "version";
	bool observed = last->load_ns != TIME_UNKNOWN || last->in_rundown;
	if (observed || process_saw_every_load(profile->process, method))
		return NULL;
	return "the trace began late and has no rundown, so a later version may be missing";
}

// Where a profiler is seen to ask for ReJITs, no tier is final.
const char *why_end_is_open(const struct checked_process *checked, const struct method *method)
{
	const struct process_profile *profile = checked->profile;
	bool final = tier_is_final(method->last_version->tier, &profile->tiering) &&
		     !profile->tiering.rejit_requested;
	return method->dynamic || final ? NULL : why_end_is_hidden(checked, method);
}

// A perf map neither numbers bodies nor lists precompiled ones. These tiers can follow one.
static bool start_is_open(const struct process_profile *profile, const struct method *method)
{
	const struct version *first = method->versions;
	bool follows = first->tier == TIER_1 || first->tier == TIER_1_INSTRUMENTED ||
		       first->tier == TIER_JIT;
	bool jitted_only =
		method->module && method->module->described && !method->module->ready_to_run;
	return first->rejit_id == REJIT_ID_UNKNOWN && follows && !jitted_only && !method->dynamic &&
	       profile->tiering.enabled != MAYBE_NO;
}

const char *why_steps_may_be_missing(const struct process_profile *profile,
				     const struct method *method)
{
	const struct coverage *coverage = &profile->process->coverage;
	if (method->versions->tier == TIER_STUB)
		return "only the stubs that samples fell in are listed";
	method_each_version(version, method) {
		bool always_first = version->tier == TIER_0 || version->tier == TIER_FULL_OPTS ||
				    version->tier == TIER_MIN_OPTS || method->dynamic;
		if (version->rejit_id != REJIT_ID_UNKNOWN || !tier_is_jitted(version->tier) ||
		    always_first)
			continue;
		if (method->unpaired)
			return UNPAIRED;
		if (version_listed_for_samples(version))
			return "the trace lists only the bodies that samples fell in";
		if (!coverage->lossless && !coverage->rundown_complete &&
		    !version_listed_with_all(version))
			return "events were lost, and the bodies have no numbers to show a gap";
	}
	return NULL;
}

bool may_end_in_late_osr(const struct checked_process *checked, const struct method *method)
{
	enum tier first = method->versions->tier, last = method->last_version->tier;
	bool first_body = !method->last_version->rejit_id;
	return last == TIER_1 && !first_body && !tier_is_precompiled(first) &&
	       (why_end_is_hidden(checked, method) ||
		why_steps_may_be_missing(checked->profile, method));
}

// A call that began in Tier0 can get an OSR body after Tier1, which a pattern may leave out.
static bool matches_as_seen(const struct tier_pattern *pattern, tier_progress progress,
			    const struct method *method)
{
	bool after_tier1 = false;
	method_each_version(version, method) {
		bool late_osr = after_tier1 && version->tier == TIER_1_OSR;
		progress = tier_pattern_step(pattern, progress, TIER_BIT(version->tier)) |
			   (late_osr ? progress : 0);
		after_tier1 = late_osr || version->tier == TIER_1;
	}
	return tier_pattern_accepts(pattern, progress);
}

// A profiler's ReJIT skips a number. But a promotion has followed some body.
static bool may_be_no_body(const struct version *version)
{
	return version->tier == TIER_UNSEEN &&
	       !(version == version->method->versions && version->next &&
		 tier_is_promotion(version->next->tier));
}

// Events flag all precompiled code alike, and only its module's event tells NGEN's.
static bool may_be_ngen(const struct version *version)
{
	const struct module *module = version->method->module;
	return version->tier == TIER_READY_TO_RUN && version->evidence == EVIDENCE_RUNDOWN &&
	       !(module && module->described);
}

// As matches_as_seen(), with each unknown step standing for all that it can have been.
static tier_progress step_through_unknowns(const struct tier_pattern *pattern,
					   tier_progress progress, const struct method *method,
					   bool gaps)
{
	bool after_tier1 = false;
	method_each_version(version, method) {
		tier_set unknown = unknown_tiers(version == method->versions);
		tier_set tiers = TIER_BIT(version->tier);
		if (may_be_ngen(version))
			tiers |= TIER_BIT(TIER_NGEN);
		if (version->tier == TIER_UNSEEN)
			tiers |= unknown;
		else if (version->tier == TIER_JIT)
			tiers |= unknown_tiers(false);
		if (gaps)
			progress = tier_pattern_steps(pattern, progress, unknown);
		bool late_osr = (after_tier1 || gaps) && tiers & TIER_BIT(TIER_1_OSR);
		progress = tier_pattern_step(pattern, progress, tiers) |
			   (late_osr || may_be_no_body(version) ? progress : 0);
		if (version->tier == TIER_UNSEEN && version->rejit_id == REJIT_ID_UNKNOWN)
			progress = tier_pattern_steps(pattern, progress, unknown_tiers(false));
		after_tier1 = late_osr || tiers & TIER_BIT(TIER_1);
	}
	return progress;
}

static enum proof because(enum proof proof, const char *why, const char **reason)
{
	*reason = why;
	return proof;
}

enum proof prove_sequence(const struct tier_pattern *pattern, const struct checked_process *checked,
			  const struct method *method, const char **reason)
{
	const struct process_profile *profile = checked->profile;
	if (method->versions->unverified && method->versions->evidence == EVIDENCE_IMAGE &&
	    !method_has_tier(method, TIER_1_INSTRUMENTED))
		return because(PROOF_INCONCLUSIVE,
			       "only an unverified image says that its precompiled code ran",
			       reason);
	const char *open_end = why_end_is_open(checked, method);
	bool open_start = start_is_open(profile, method);
	const char *gaps = why_steps_may_be_missing(profile, method);
	tier_progress precompiled =
		tier_pattern_step(pattern, TIER_PROGRESS_START, TIER_BIT(TIER_READY_TO_RUN));

	tier_progress known = step_through_unknowns(
		pattern, TIER_PROGRESS_START | (open_start ? precompiled : 0), method, gaps);
	tier_progress end =
		open_end ? tier_pattern_steps(pattern, known, unknown_tiers(false)) : known;
	bool only_with_late_osr = !tier_pattern_accepts(pattern, end);
	if (may_end_in_late_osr(checked, method))
		end = tier_pattern_steps(pattern, end, TIER_BIT(TIER_1_OSR));
	if (!tier_pattern_accepts(pattern, end))
		return because(PROOF_REFUTED,
			       open_end || gaps || method_has_tier(method, TIER_UNSEEN)
				       ? "the sequence differs, whatever the trace may have missed"
				       : "the sequence differs",
			       reason);

	if (method_has_tier(method, TIER_UNSEEN))
		return because(PROOF_INCONCLUSIVE, "the trace may have missed one of the steps",
			       reason);
	const char *runtime = profile->process->runtime.version;
	bool has_ngen = !runtime || strtol(runtime, NULL, 10) < 3;
	if (has_ngen && !profile->process->coverage.lossless && may_be_ngen(method->versions))
		return because(PROOF_INCONCLUSIVE,
			       "the trace lacks the event that tells ReadyToRun from NGEN", reason);
	if (only_with_late_osr)
		return because(PROOF_INCONCLUSIVE,
			       "the trace may have missed an OSR body after Tier1", reason);
	if (gaps)
		return because(PROOF_INCONCLUSIVE, gaps, reason);
	if (open_end)
		return because(PROOF_INCONCLUSIVE, open_end, reason);
	if (open_start && !(matches_as_seen(pattern, precompiled, method) &&
			    matches_as_seen(pattern, TIER_PROGRESS_START, method)))
		return because(PROOF_INCONCLUSIVE,
			       "the trace cannot show whether precompiled code came first", reason);
	if (!matches_as_seen(pattern, TIER_PROGRESS_START, method))
		return because(PROOF_INCONCLUSIVE, "the runtime did not state a tier", reason);
	return because(PROOF_PROVED, "the whole sequence matches", reason);
}

bool may_have_hidden_code(const struct checked_process *checked, const struct method *method)
{
	const struct process_profile *profile = checked->profile;
	method_each_version(version, method) {
		if (version->tier == TIER_UNSEEN || !version->address || !version->size ||
		    version->unverified)
			return true;
	}
	return why_end_is_open(checked, method) || start_is_open(profile, method) ||
	       why_steps_may_be_missing(profile, method);
}
