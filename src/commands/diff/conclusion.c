// The verdict of the diff as a whole, its likeliest cause, and the line that says both.
#include "commands/diff/judge.h"

struct candidate {
	struct diff_cause cause;
	const struct change *change; // NULL if there is none
	double impact;
	bool new_code;
};

typedef bool candidate_filter(const struct diff *diff, const struct candidate *candidate);

static void consider(const struct diff *diff, candidate_filter *fits, struct candidate candidate,
		     struct candidate *best)
{
	if (fits(diff, &candidate) &&
	    (!best->change || fabs(candidate.impact) > fabs(best->impact)))
		*best = candidate;
}

// Of the parts that fit, the one that changed the run most.
static struct candidate largest(const struct diff *diff, candidate_filter *fits)
{
	struct candidate best = {0};
	vec_each(method, &diff->methods) {
		if (!method->group && method->change.verdict != DIFF_NO_VERDICT)
			consider(diff, fits,
				 (struct candidate){{.method = method},
						    &method->change,
						    method_impact(method),
						    method_has_new_code(method) &&
							    method_is_hot(method)},
				 &best);
	}
	vec_each(group, &diff->groups)
		consider(diff, fits,
			 (struct candidate){{.group = group},
					    &group->change,
					    impact_of(&group->change, group->sides),
					    true},
			 &best);
	vec_each(area, &diff->areas)
		consider(diff, fits,
			 (struct candidate){{.area = area},
					    &area->change,
					    impact_of(&area->change, area->sides),
					    false},
			 &best);
	return best;
}

static bool has_regressed(const struct diff *diff, const struct candidate *candidate)
{
	(void)diff;
	return candidate->change->verdict == DIFF_REGRESSED;
}

static bool has_improved(const struct diff *diff, const struct candidate *candidate)
{
	(void)diff;
	return candidate->change->verdict == DIFF_IMPROVED;
}

static bool explains_whole_run(const struct diff *diff, const struct candidate *candidate)
{
	return candidate->impact / change_impact(diff_judged_whole(diff)->ratio, 1, 1) >=
		       CAUSE_SHARE ||
	       candidate->change->verdict == diff->verdict;
}

// The scale alone can make a change, if the methods that set it are few or noisy.
static bool plain_cost_opposes(const struct change *change)
{
	return change->ratio > 1 ? change->raw_ratio <= 1 : change->raw_ratio >= 1;
}

static bool is_suspect(const struct diff *diff, const struct candidate *candidate)
{
	const struct change *change = candidate->change;
	// Beside a whole run that is unchanged, such a part still stands in the way of that
	// verdict.
	if (diff_judged_whole(diff)->verdict == DIFF_INCONCLUSIVE && plain_cost_opposes(change))
		return false;
	return (candidate->new_code || change_stands_out(change)) && change->runs_needed &&
	       (change->ratio > 1 || !whole_run_opposes(diff, change->ratio)) &&
	       fabs(log(change->ratio)) > log1p(diff->threshold) &&
	       fabs(candidate->impact) >= diff->threshold / 2;
}

void conclude_diff(struct diff *diff)
{
	const struct change *whole = diff_judged_whole(diff);
	struct candidate regressed = largest(diff, has_regressed),
			 improved = largest(diff, has_improved);
	struct candidate suspect = largest(diff, is_suspect);
	diff->verdict = whole->verdict;
	if (change_is_found(whole)) {
		diff->cause = largest(diff, explains_whole_run).cause;
	} else if (regressed.change && !whole_run_contradicts(diff, regressed.change->ratio)) {
		diff->verdict = DIFF_REGRESSED;
		diff->cause = regressed.cause;
	} else if (improved.change && !regressed.change &&
		   !whole_run_opposes(diff, improved.change->ratio)) {
		diff->verdict = DIFF_IMPROVED;
		diff->cause = improved.cause;
	} else if (regressed.change || whole->verdict == DIFF_INCONCLUSIVE ||
		   (suspect.new_code && suspect.cause.method)) {
		diff->verdict = DIFF_INCONCLUSIVE;
		diff->cause = suspect.cause;
		diff->runs_needed = whole->runs_needed;
		if (suspect.change &&
		    (!diff->runs_needed || suspect.change->runs_needed < diff->runs_needed))
			diff->runs_needed = suspect.change->runs_needed;
	}
}

static bool has_cause(const struct diff *diff)
{
	return diff->cause.method || diff->cause.group || diff->cause.area;
}

static void add_cause(struct text *text, struct diff_cause cause)
{
	if (cause.area) {
		text_printf(text, "%s %s", diff_area_title(cause.area->area),
			    ratio_as_change(cause.area->change.ratio).text);
	} else if (cause.group) {
		text_add_group(text, cause.group);
		text_printf(text, " %s (%s)", ratio_as_change(cause.group->change.ratio).text,
			    cause.group->cause);
	} else {
		text_add_run_method(text, cause.method->method);
		text_printf(text, " %s", ratio_as_change(cause.method->change.ratio).text);
		if (!method_code_changed(cause.method))
			return;
		text_add(text, " (");
		text_add_main_code_change(text, cause.method);
		text_add(text, ")");
	}
}

static void add_whole_run(struct text *text, const struct diff *diff, bool explained)
{
	const struct change *whole = diff_judged_whole(diff);
	const char *reason = explained || isnan(whole->ratio) ? whole->reason : NULL;
	if (!isnan(whole->ratio))
		text_printf(text, "%s %s%s", diff_judged_measure(diff),
			    ratio_as_change(whole->ratio).text, reason ? ", " : "");
	text_add(text, reason ? reason : "");
}

void text_add_diff_headline(struct text *text, const struct diff *diff)
{
	static const char *const verdicts[] = {"Regressed", "Improved", "Inconclusive",
					       "Unchanged"};
	bool part_decides =
		diff->verdict < DIFF_INCONCLUSIVE && !change_is_found(diff_judged_whole(diff));
	text_printf(text, "%s: ", verdicts[diff->verdict]);
	if (part_decides) {
		add_cause(text, diff->cause);
		text_add(text, "; ");
	}
	bool agrees = (diff_judged_whole(diff)->ratio > 1) == (diff->verdict == DIFF_REGRESSED);
	add_whole_run(text, diff, !part_decides || !agrees);
	if (!part_decides && has_cause(diff)) {
		text_add(text, diff->verdict == DIFF_INCONCLUSIVE ? ". Suspect: "
								  : ". Likeliest cause: ");
		add_cause(text, diff->cause);
	}
	if (!has_cause(diff) && diff->groups.count &&
	    diff->groups.items->sides[SIDE_BASE].share >= diff->threshold) {
		text_printf(text, ". Work moved (%s): ", diff->groups.items->cause);
		text_add_group(text, diff->groups.items);
	}
	if (diff->runs_needed)
		text_printf(text, ". %s %zu runs a side would decide",
			    diff->few_runs ? "At least" : "About", diff->runs_needed);
	text_add(text, ".");
}
