// The checks that count samples.
#include "commands/verify/verify.h"
#include "profile/benchmark.h"

#include <math.h>

// Each is a weight.
struct share_count {
	double good, bad;
	double unstated; // in code that may or may not be what the check wants
	double unnamed;	 // in no known method, so perhaps in one of these
	double unverified,
		unverified_here; // named by an unverified image: all, and as one of these
	double native;		 // without a symbol; with one it would count as good
	uint64_t samples, good_samples;
	bool may_be_bad; // some known body is not what the check wants

	// The heaviest of the unwanted bodies, taking those of one method and tier together.
	const struct version *worst;
	struct sample_tally worst_self;
	unsigned worst_bodies;
};

// Without tiers all code is final, whether the trace shows it or not.
static bool is_all_final(const struct check *check, const struct process_profile *profile)
{
	return check->kind == CHECK_FINAL_TIER && profile->tiering.enabled == MAYBE_NO;
}

static enum maybe is_wanted(const struct check *check, const struct checked_process *checked,
			    const struct version *version)
{
	if (check->kind == CHECK_TIER_SHARE && version->tier == check->tier)
		return MAYBE_YES;
	if (check->kind == CHECK_TIER_SHARE)
		return version->tier == TIER_JIT && tier_is_jitted(check->tier) ? MAYBE_UNKNOWN
										: MAYBE_NO;
	if (version_is_early(version))
		return MAYBE_NO;
	bool never_tiered = checked->profile->tiering.enabled == MAYBE_NO;
	bool may_be_replaced =
		version->tier == TIER_JIT ||
		(version->tier == TIER_READY_TO_RUN && why_end_is_open(checked, version->method));
	return may_be_replaced && !never_tiered ? MAYBE_UNKNOWN : MAYBE_YES;
}

static void keep_worst(const struct profile *all, const struct method *method, tier_set unwanted,
		       struct share_count *count)
{
	struct sample_tally self[TIER_COUNT] = {0};
	unsigned bodies[TIER_COUNT] = {0};
	method_each_version(version, method) {
		enum tier tier = version->tier;
		if (!(unwanted & TIER_BIT(tier)) || !all->locations[version->location].samples)
			continue;
		tally_add(&self[tier], all->locations[version->location]);
		bodies[tier]++;
		if (self[tier].weight > count->worst_self.weight) {
			count->worst = version;
			count->worst_self = self[tier];
			count->worst_bodies = bodies[tier];
		}
	}
}

static void count_method(const struct analysis *analysis, const struct checked_process *checked,
			 const struct check *check, const struct method *method,
			 struct share_count *count)
{
	tier_set unwanted = 0;
	method_each_version(version, method) {
		struct sample_tally self = analysis->profile.locations[version->location];
		enum maybe wanted = is_wanted(check, checked, version);
		double weight = (double)shown_weight(analysis->trace, self.samples, self.weight);
		// Without tiers, a process's code is final under any name.
		if (version->unverified &&
		    (check->method || !is_all_final(check, checked->profile))) {
			count->unverified_here += weight;
			count->samples += self.samples;
			continue;
		}
		count->good += wanted == MAYBE_YES ? weight : 0;
		count->bad += wanted == MAYBE_NO ? weight : 0;
		count->unstated += wanted == MAYBE_UNKNOWN ? weight : 0;
		count->samples += self.samples;
		count->good_samples += wanted == MAYBE_YES ? self.samples : 0;
		count->may_be_bad |= wanted != MAYBE_YES;
		unwanted |= wanted == MAYBE_NO ? TIER_BIT(version->tier) : 0;
	}
	if (unwanted)
		keep_worst(&analysis->profile, method, unwanted, count);
}

static void count_working_methods(const struct analysis *analysis,
				  const struct checked_process *checked, const struct check *check,
				  struct share_count *count)
{
	vec_each(row, &checked->profile->methods) {
		if (!row->waiting && !row->safepoint)
			count_method(analysis, checked, check, row->method, count);
	}
}

// Of the samples without a name, those that can be managed code; of `method`, unless it is NULL.
static void count_unnamed(const struct analysis *analysis, const struct process_profile *profile,
			  const struct method *method, struct share_count *count)
{
	vec_each(row, &profile->unresolved_rows) {
		// An instantiation's code may lie in the image of whoever uses it.
		bool elsewhere = method && !method->generic && row->module && method->module &&
				 row->module != method->module;
		bool managed = unresolved_may_be_managed(row->reason) &&
			       !(method && row->reason == UNRESOLVED_NAMELESS);
		struct sample_tally running = unresolved_running(row);
		double weight =
			(double)shown_weight(analysis->trace, running.samples, running.weight);
		count->unnamed += managed && !elsewhere ? weight : 0;
		if (!method && row->reason == UNRESOLVED_NO_SYMBOL &&
		    pattern_matches(analysis->selection.options->module,
				    row->module ? row->module->name : NULL))
			count->native += weight;
	}
}

bool may_have_hidden_samples(const struct checked_process *checked)
{
	vec_each(row, &checked->profile->unresolved_rows) {
		if (unresolved_may_be_managed(row->reason))
			return true;
	}
	return checked->doubts.lost > 0 || checked->doubts.unverified.samples;
}

static double unknown_weight(const struct share_count *count)
{
	return count->unstated + count->unnamed + count->unverified;
}

// Whether the good samples reach the share once `more_good` and `more_bad` have joined the named.
static bool reaches(const struct check *check, const struct share_count *count, double more_good,
		    double more_bad)
{
	double good = count->good + more_good;
	return isinf(good) || good / (good + count->bad + more_bad) >= check->min_share;
}

static void explain(const struct analysis *analysis, const struct check *check,
		    const struct share_count *count, const struct check_match *match,
		    struct text *reason)
{
	text_printf(reason, "%" PRIu64 " of %" PRIu64 " samples", count->good_samples,
		    match->samples);
	if (!trace_uniform_weight(analysis->trace))
		text_printf(reason, ", %.1f%% by weight,", 100 * match->share);
	text_printf(reason, " are in %s",
		    check->kind == CHECK_TIER_SHARE ? tier_name(check->tier) : "final code");
	if (match->verdict == PROOF_PROVED || !count->worst)
		return;
	text_printf(reason, "; %" PRIu64 " in %s", count->worst_self.samples,
		    tier_name(count->worst->tier));
	if (!match->method)
		text_printf(reason, " code of %s", count->worst->method->full_name);
	if (count->worst_bodies > 1)
		text_printf(reason, ", in %u bodies", count->worst_bodies);
}

// Names the first doubt that is enough to leave the share open.
static void explain_doubt(const struct check *check, const struct share_count *count,
			  const struct sample_doubts *doubts, struct text *reason)
{
	double unknown = unknown_weight(count);
	bool at_worst = reaches(check, count, 0, unknown);
	if (!at_worst && reaches(check, count, unknown, 0) &&
	    count->unverified > MAX(count->unnamed, count->unstated))
		text_add(reason, "; samples that an unverified image names could decide it");
	else if (!at_worst && reaches(check, count, unknown, 0))
		text_add(reason, count->unnamed > count->unstated
					 ? "; samples without a name could decide it"
					 : "; samples of unknown tier could decide it");
	else if (!at_worst && reaches(check, count, unknown + count->native, 0))
		text_add(reason, "; samples in native code without symbols could decide it");
	else if (isinf(doubts->lost))
		text_add(reason, "; samples that the trace lost could decide it");
	else
		text_printf(reason, "; the %.0f that the trace may have lost could decide it",
			    doubts->lost);
}

void prove_tier_share(const struct analysis *analysis, const struct checked_process *checked,
		      const struct check *check, struct check_match *match, struct text *reason)
{
	const struct process_profile *profile = checked->profile;
	const struct method *method = match->method;
	struct share_count count = {0};
	if (method)
		count_method(analysis, checked, check, method, &count);
	else
		count_working_methods(analysis, checked, check, &count);
	bool hidden_code =
		!is_all_final(check, profile) && (!method || may_have_hidden_code(checked, method));
	bool hidden_osr = method && !hidden_code && may_end_in_late_osr(checked, method);
	if (hidden_code || hidden_osr)
		count_unnamed(analysis, profile, method, &count);
	struct sample_tally unverified = checked->doubts.unverified;
	if (hidden_code || count.unverified_here > 0)
		count.unverified = (double)shown_weight(analysis->trace, unverified.samples,
							unverified.weight);
	double unknown = unknown_weight(&count), lost = checked->doubts.lost_weight;
	double lost_bad = hidden_code || hidden_osr || count.may_be_bad ? lost : 0;
	bool wants_osr = check->kind == CHECK_TIER_SHARE && check->tier == TIER_1_OSR;
	double unknown_good = hidden_osr && !wants_osr ? unknown - count.unnamed : unknown;

	match->samples = count.samples;
	match->verdict = PROOF_INCONCLUSIVE;
	double whole = count.good + count.bad + count.unstated + count.unverified_here;
	if (!(whole > 0)) {
		match->idle = !(unknown + lost_bad > 0);
		text_add(reason, count.unnamed > 0 ? "no samples have a name"
				 : lost > 0	   ? "no samples, but the trace lost some"
						   : "no samples");
		return;
	}
	match->share = count.good / whole;

	// If each part of a method reaches the share, so does the whole. One that fails says
	// nothing.
	bool is_part = method && method->unpaired;
	if (reaches(check, &count, 0, unknown + lost_bad))
		match->verdict = PROOF_PROVED;
	else if (!is_part && !reaches(check, &count, unknown_good + count.native + lost, 0))
		match->verdict = PROOF_REFUTED;
	explain(analysis, check, &count, match, reason);
	if (match->verdict == PROOF_INCONCLUSIVE && is_part)
		text_add(reason, "; its other bodies may be listed under a namesake");
	else if (match->verdict == PROOF_INCONCLUSIVE)
		explain_doubt(check, &count, &checked->doubts, reason);
}

// This one is about the trace itself, so what the trace lost excuses nothing.
void prove_named_share(const struct checked_process *checked, const struct check *check,
		       struct check_match *match, struct text *reason)
{
	const struct process_profile *profile = checked->profile;
	match->samples = profile->total;
	if (!profile->weights.total) {
		match->verdict = PROOF_INCONCLUSIVE;
		match->idle = true;
		text_add(reason, "no samples");
		return;
	}
	match->share = (double)profile->weights.named / (double)profile->weights.total;
	match->verdict = match->share >= check->min_share ? PROOF_PROVED : PROOF_REFUTED;
	text_printf(reason, "%" PRIu64 " of %" PRIu64 " samples have a name", profile->named,
		    profile->total);
	struct sample_tally unverified = checked->doubts.unverified;
	double sure = (double)profile->weights.named - (double)unverified.weight;
	if (match->verdict == PROOF_PROVED &&
	    sure / (double)profile->weights.total < check->min_share) {
		match->verdict = PROOF_INCONCLUSIVE;
		text_printf(reason, ", but %" PRIu64 " only by an unverified image",
			    unverified.samples);
	}
	uint64_t native = 0;
	vec_each(row, &profile->unresolved_rows)
		native += row->reason == UNRESOLVED_NO_SYMBOL ? row->samples : 0;
	if (native && match->verdict == PROOF_REFUTED)
		text_printf(reason, "; %" PRIu64 " are in native code without symbols", native);
}
