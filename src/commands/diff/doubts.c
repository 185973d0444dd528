// Why a significant change may be no evidence against the code after all.
#include "commands/diff/judge.h"

// Up to this factor, the cost of unchanged code may follow from what is around it.
#define MODEST_FACTOR 1.5
// Another method makes up for a change with this part of it.
#define OFFSET_SHARE (1.0 / 3)

// With one run on a side, a change below this factor needs new code.
#define ONE_BUILD_FACTOR 1.6

// With few runs of EventPipe's, a change needs the whole run's support unless it is this sure, or
// this much of the run.
#define BEYOND_SHIFT_P 0.001
#define BEYOND_SHIFT_SHARE 0.15

// Up to this factor, a machine may slow one method more than the rest. Another method moved with it
// if it has this share of the samples, and changed by this power of that factor.
#define UNEVEN_FACTOR 2.5
#define COMPANY_SHARE 0.08
#define COMPANY_POWER 0.4

// New code moves samples to and from the code around it: a processor works on both at once, and
// the rest is laid out anew.
static bool is_offset_by_new_code(const struct diff *diff, const struct method_diff *method)
{
	vec_each(other, &diff->methods) {
		if (method_has_new_code(other) && !other->group &&
		    -method_impact(other) / method_impact(method) >= OFFSET_SHARE)
			return true;
	}
	return false;
}

// A neighbour on the core, or in the caches, slows some loops and not others. Few runs show that
// only by its slowing more than one.
static bool has_company(const struct diff *diff, const struct method_diff *method)
{
	vec_each(other, &diff->methods) {
		if (other != method && other->change.verdict < DIFF_MOVED && !other->group &&
		    !method_has_new_code(other) &&
		    fmin(other->sides[SIDE_BASE].share, other->sides[SIDE_COMPARE].share) >=
			    COMPANY_SHARE &&
		    log(other->change.ratio) / log(method->change.ratio) >= COMPANY_POWER &&
		    fabs(log(other->change.ratio)) >= 2 * other->change.error)
			return true;
	}
	return false;
}

static double factor_of(const struct change *change)
{
	return fmax(change->ratio, 1 / change->ratio);
}

// Where EventPipe stops a thread differs from one process to the next, which adds nothing to the
// total.
static bool may_have_shifted(const struct diff *diff, const struct diff_part *part, double impact)
{
	return !run_samples_cpu(diff->sides[SIDE_BASE].runs.items[0]) &&
	       part->change->p_value > BEYOND_SHIFT_P && fabs(impact) < BEYOND_SHIFT_SHARE &&
	       !(change_impact(diff->whole.ratio, 1, 1) / impact >= OFFSET_SHARE);
}

// Its code grew and its callees cost less. Few runs may not show which of them it took in, as that
// one is still called until the method is optimized.
static bool may_have_inlined(const struct method_diff *method)
{
	enum side dearer = method->change.ratio > 1 ? SIDE_COMPARE : SIDE_BASE;
	const struct method_side *with = &method->sides[dearer], *without = &method->sides[!dearer];
	double gain = with->share - without->share,
	       inclusive_gain = with->inclusive.share - without->inclusive.share;
	return method_is_larger_on(method, dearer) && inclusive_gain <= (1 - OFFSET_SHARE) * gain &&
	       with->inclusive.share < ONE_BUILD_FACTOR * without->inclusive.share;
}

static const char *doubt_few_runs(const struct diff *diff, const struct diff_part *part,
				  double impact)
{
	if (!diff->few_runs)
		return NULL;
	if (part->method && method_has_new_code(part->method))
		return may_have_inlined(part->method) ? "its callees make up for it" : NULL;
	if (MIN(diff->sides[SIDE_BASE].runs.count, diff->sides[SIDE_COMPARE].runs.count) == 1 &&
	    factor_of(part->change) < ONE_BUILD_FACTOR)
		return "runs of one build can differ as much";
	if (may_have_shifted(diff, part, impact))
		return "EventPipe's samples shift between methods, and the whole run does not bear "
		       "it out";
	bool uneven = part->method && factor_of(part->change) < UNEVEN_FACTOR &&
		      has_company(diff, part->method);
	return uneven ? "other unchanged code moved with it" : NULL;
}

static const char *doubt_unchanged_code(const struct diff *diff, const struct method_diff *method)
{
	if (method_has_new_code(method) || factor_of(&method->change) > MODEST_FACTOR)
		return NULL;
	if (is_offset_by_new_code(diff, method))
		return "new code in another method makes up for it";
	bool tested = !isnan(diff_judged_whole(diff)->p_value);
	return diff->per_operation && tested && whole_run_opposes(diff, method->change.ratio)
		       ? "the whole run went the other way"
		       : NULL;
}

static const char *doubt_part(const struct diff_table *table, const struct diff *diff,
			      const struct diff_part *part)
{
	double ratio = part->change->ratio, raw = part->change->raw_ratio,
	       limit = 1 + diff->threshold;
	bool named_in_any_case = part->method && run_method_is_native(part->method->method);
	if (!named_in_any_case && may_be_hidden(table, diff, part->series, ratio)) {
		if (part->method)
			part->method->may_be_hidden = true;
		return "one side's unnamed samples could explain it";
	}
	if (may_be_lost(table, diff, part->series, ratio))
		return "missing samples or names could explain it";
	if (!part->change->scaled && may_be_load(table, diff, ratio))
		return LOAD_REASON;
	struct cost sides[SIDES] = {series_cost(part->series, table, diff, SIDE_BASE),
				    series_cost(part->series, table, diff, SIDE_COMPARE)};
	// EventPipe's plain costs also follow the machine's load, so the share must agree.
	if ((ratio > 1 ? raw < 1 / limit : raw > limit) &&
	    (run_samples_cpu(table->all_runs.items[0]) ||
	     (ratio > 1) == (sides[SIDE_COMPARE].share < sides[SIDE_BASE].share)))
		return "its plain cost went the other way";

	double impact = impact_of(part->change, sides);
	if (part->is_area && fabs(impact) < diff->threshold)
		return "too small a part of the run";
	const char *doubt = may_be_late_tiering(table, diff, ratio)
				    ? LATE_TIERING_REASON
				    : doubt_few_runs(diff, part, impact);
	part->change->runs_needed = doubt ? RUNS_TO_MEASURE_NOISE : 0;
	return doubt || !part->method ? doubt : doubt_unchanged_code(diff, part->method);
}

// Dynamic PGO inlines the targets of the virtual calls that it happened to count, and may choose
// others in the next process. A refusal for which the JIT gave a reason is no such chance.
static bool may_be_chosen_by_pgo(const struct diff *diff, const struct method_diff *method)
{
	const struct run *base = diff->sides[SIDE_BASE].runs.items[0],
			 *compare = diff->sides[SIDE_COMPARE].runs.items[0];
	bool chance = diff->few_runs &&
		      same_text(base->runtime_version, compare->runtime_version) &&
		      same_text(base->settings, compare->settings);
	each_side(side) {
		const struct run_code *code = method->sides[side].code;
		bool profiled = false;
		for (size_t i = 0; code && i < code->steps; i++)
			profiled |= code->sequence[i] == TIER_0_INSTRUMENTED ||
				    code->sequence[i] == TIER_1_INSTRUMENTED;
		chance &= profiled && !method->refused[side].count;
	}
	return chance && method_has_new_code(method);
}

static void doubt_by_pgo(struct change *change, double ratio)
{
	if (!change_is_found(change) || (change->ratio > 1) != (ratio > 1))
		return;
	withhold(change, DIFF_INCONCLUSIVE, "PGO may inline otherwise in each process");
	change->runs_needed = RUNS_TO_MEASURE_NOISE;
}

// The calls that were not inlined also go through stubs, and all that shows in the whole run.
static void doubt_inlining_by_pgo(struct diff *diff)
{
	vec_each(method, &diff->methods) {
		if (!method->group || !may_be_chosen_by_pgo(diff, method))
			continue;
		struct method_group *group =
			&diff->groups.items[method->group - diff->groups.items];
		double ratio = group->change.ratio,
		       impact = impact_of(&group->change, group->sides);
		doubt_by_pgo(&group->change, ratio);
		if (!(impact / change_impact(diff_judged_whole(diff)->ratio, 1, 1) >= CAUSE_SHARE))
			continue;
		doubt_by_pgo(&diff->whole, ratio);
		doubt_by_pgo(&diff->cpu, ratio);
		vec_each(area, &diff->areas)
			doubt_by_pgo(&area->change, ratio);
	}
}

void doubt_parts(const struct diff_table *table, struct diff *diff, const part_list *parts)
{
	vec_each(part, parts) {
		const char *doubt =
			change_is_found(part->change) ? doubt_part(table, diff, part) : NULL;
		if (doubt)
			withhold(part->change, DIFF_INCONCLUSIVE, doubt);
	}
	doubt_inlining_by_pgo(diff);
}
