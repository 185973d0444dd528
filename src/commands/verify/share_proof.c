// The checks that count samples.
#include "commands/verify/verify.h"
#include "profile/benchmark.h"

#include <math.h>

struct share_count {
	uint64_t good, bad;
	uint64_t unstated; // in code that may or may not be what the check wants
	uint64_t unnamed;  // in no known method, so perhaps in one of these
	const struct version *worst;
	uint64_t worst_samples;
};

static enum maybe is_wanted(const struct check *check, const struct process_profile *profile,
			    const struct version *version)
{
	if (check->kind == CHECK_TIER_SHARE && version->tier == check->tier)
		return MAYBE_YES;
	if (check->kind == CHECK_TIER_SHARE)
		return version->tier == TIER_JIT && tier_is_jitted(check->tier) ? MAYBE_UNKNOWN
										: MAYBE_NO;
	if (version_is_early(version))
		return MAYBE_NO;
	bool never_tiered = profile->tiering.enabled == MAYBE_NO;
	bool may_be_replaced =
		version->tier == TIER_JIT || (version->tier == TIER_READY_TO_RUN &&
					      may_have_later_version(profile, version->method));
	return may_be_replaced && !never_tiered ? MAYBE_UNKNOWN : MAYBE_YES;
}

static void count_method(const struct analysis *analysis, const struct process_profile *profile,
			 const struct check *check, const struct method *method,
			 struct share_count *count)
{
	method_each_version(version, method) {
		uint64_t samples = analysis->profile.locations[version->location].samples;
		enum maybe wanted = is_wanted(check, profile, version);
		count->good += wanted == MAYBE_YES ? samples : 0;
		count->bad += wanted == MAYBE_NO ? samples : 0;
		count->unstated += wanted == MAYBE_UNKNOWN ? samples : 0;
		if (wanted == MAYBE_NO && samples > count->worst_samples) {
			count->worst = version;
			count->worst_samples = samples;
		}
	}
}

static void count_working_methods(const struct analysis *analysis,
				  const struct process_profile *profile, const struct check *check,
				  struct share_count *count)
{
	vec_each(row, &profile->methods) {
		if (!row->waiting && !row->safepoint)
			count_method(analysis, profile, check, row->method, count);
	}
}

// Of the samples without a name, those that can be managed code; of `method`, unless it is NULL.
static uint64_t count_unnamed(const struct process_profile *profile, const struct method *method)
{
	if (method && !may_have_hidden_code(profile, method))
		return 0;
	uint64_t samples = 0;
	vec_each(row, &profile->unresolved_rows) {
		bool elsewhere =
			method && row->module && method->module && row->module != method->module;
		bool managed = unresolved_may_be_managed(row->reason) &&
			       !(method && row->reason == UNRESOLVED_NAMELESS);
		samples += managed && !elsewhere ? row->samples : 0;
	}
	return samples;
}

// How many samples the trace may have lost; infinite if nothing bounds it.
static double count_lost(const struct analysis *analysis, const struct process *process)
{
	const struct trace *trace = analysis->trace;
	// Only whole iterations are measured, so a cut takes nothing from them.
	if (process->coverage.only_cut && analysis->selection.options->benchmark)
		return 0;
	if (!trace_is_complete(trace) || trace->losses[LOSS_BUFFERS_DROPPED].count)
		return INFINITY;
	return (double)trace_events_lost(trace);
}

static bool reaches(double part, double whole, double share)
{
	return isinf(part) || part / whole >= share;
}

static void explain(const struct check *check, const struct share_count *count,
		    const struct check_match *match, struct text *reason)
{
	text_printf(reason, "%" PRIu64 " of %" PRIu64 " samples are in %s", count->good,
		    match->samples,
		    check->kind == CHECK_TIER_SHARE ? tier_name(check->tier) : "final code");
	if (match->verdict == PROOF_PROVED || !count->worst)
		return;
	text_printf(reason, "; %" PRIu64 " in %s", count->worst_samples,
		    tier_name(count->worst->tier));
	if (!match->method)
		text_printf(reason, " code of %s", count->worst->method->full_name);
}

void prove_tier_share(const struct analysis *analysis, const struct process_profile *profile,
		      const struct check *check, struct check_match *match, struct text *reason)
{
	// Without tiers all code is final, whether it has a name or not.
	bool all_final = check->kind == CHECK_FINAL_TIER && profile->tiering.enabled == MAYBE_NO;
	struct share_count count = {.unnamed =
					    all_final ? 0 : count_unnamed(profile, match->method)};
	if (match->method)
		count_method(analysis, profile, check, match->method, &count);
	else
		count_working_methods(analysis, profile, check, &count);
	match->samples = count.good + count.bad + count.unstated;
	match->verdict = PROOF_INCONCLUSIVE;
	if (!match->samples) {
		text_add(reason, count.unnamed ? "no samples have a name" : "no samples");
		return;
	}
	match->share = (double)count.good / (double)match->samples;

	double whole = (double)(match->samples + count.unnamed);
	double undecided = (double)(count.unstated + count.unnamed);
	double lost = count_lost(analysis, profile->process);
	// If each part of a method reaches the share, so does the whole. One that fails says
	// nothing.
	bool is_part = match->method && match->method->unpaired;
	if (reaches((double)count.good, whole, check->min_share))
		match->verdict = PROOF_PROVED;
	else if (!is_part &&
		 !reaches((double)count.good + undecided + lost, whole + lost, check->min_share))
		match->verdict = PROOF_REFUTED;
	explain(check, &count, match, reason);
	if (match->verdict != PROOF_INCONCLUSIVE)
		return;
	if (is_part)
		text_add(reason, "; its other bodies may be listed under a namesake");
	else if (reaches((double)count.good + undecided, whole, check->min_share))
		text_printf(reason, "; %.0f samples of unknown tier could decide it", undecided);
	else
		text_add(reason, "; samples that the trace lost could make up the rest");
}

// This one is about the trace itself, so what the trace lost excuses nothing.
void prove_named_share(const struct process_profile *profile, const struct check *check,
		       struct check_match *match, struct text *reason)
{
	match->samples = profile->total;
	if (!profile->total) {
		match->verdict = PROOF_INCONCLUSIVE;
		text_add(reason, "no samples");
		return;
	}
	match->share = (double)profile->named / (double)profile->total;
	match->verdict = match->share >= check->min_share ? PROOF_PROVED : PROOF_REFUTED;
	text_printf(reason, "%" PRIu64 " of %" PRIu64 " samples have a name", profile->named,
		    profile->total);
	uint64_t native = 0;
	vec_each(row, &profile->unresolved_rows)
		native += row->reason == UNRESOLVED_NO_SYMBOL ? row->samples : 0;
	if (native && match->verdict == PROOF_REFUTED)
		text_printf(reason, "; %" PRIu64 " are in native code without symbols", native);
}
