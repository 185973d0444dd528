// The verdicts: which test each part gets, and what its result must show. A part is a group of
// methods between which work moved, a method that is in none, or an area.
#include "commands/diff/judge.h"
#include "profile/statistics.h"

#define ERROR_RATE 0.05
#define POWER_ERRORS 0.84 // standard errors, for a change to be found four times in five

// "Unchanged" needs an interval that ends within this much of the threshold.
#define UNCHANGED_SLACK 0.15

// A reference with less than this part of a method's samples may be worse than none.
#define THIN_REFERENCE 0.25

// Up to this factor, the cost of unchanged code may follow from new code next to it.
#define NEIGHBOUR_FACTOR 1.5

enum {
	RUNS_WORTH_ASKING_FOR = 1000
};

struct part {
	const struct series *series;
	struct change *change;
	struct method_diff *method; // or NULL
	bool is_area;
};

typedef VEC(struct part) part_list;

double change_impact(double ratio, double base_share, double compare_share)
{
	double impact = ratio > 1 ? compare_share * (1 - 1 / ratio) : base_share * (ratio - 1);
	return isnan(impact) ? 0 : impact;
}

bool whole_run_contradicts(const struct diff *diff, double ratio)
{
	const struct change *whole = diff_judged_whole(diff);
	return !isnan(whole->p_value) && (ratio > 1 ? whole->high < 1 : whole->low > 1);
}

static bool is_sharper(const struct change *a, const struct change *b)
{
	return a->high * b->low < b->high * a->low || !isfinite(b->high) || b->low == 0;
}

static bool outweighs_reference(const struct diff_table *table, const struct series *series)
{
	double own = series_weighted(series);
	return series_weighted(&table->reference) - (series->in_reference ? own : 0) <
	       THIN_REFERENCE * own;
}

// If the whole run went the other way, the scale may be a true change and not the machine's speed.
static void test_part(const struct noise_model *noise, const struct diff *diff,
		      const struct part *part)
{
	struct change *change = part->change, plain;
	*change = NO_CHANGE;
	if (!(series_samples(part->series) > 0) || diff_mixes_counters(diff))
		return;
	struct change_test test = {part->series, .scaled = true, .is_area = part->is_area};
	bool scaled = test_change(noise, test, change);
	if (diff->unknown_period) {
		change->raw_ratio = NAN;
		change->reason = scaled ? NULL : "a run does not state its period";
		return;
	}
	bool unfit = !scaled || ((change->low > 1 || change->high < 1) &&
				 whole_run_contradicts(diff, change->ratio));
	test.scaled = false;
	if ((unfit || outweighs_reference(noise->table, part->series)) &&
	    test_change(noise, test, &plain) && (unfit || is_sharper(&plain, change)))
		*change = plain;
}

static struct clrtrace_error *add_part(const struct noise_model *noise, const struct diff *diff,
				       part_list *parts, struct part part)
{
	const char *mismatch = reason_not_to_compare(noise->table, diff);
	test_part(noise, diff, &part);
	if (mismatch)
		withhold(part.change, DIFF_INCONCLUSIVE, mismatch);
	else if (series_samples(part.series) < SAMPLES_TO_TEST)
		withhold(part.change, DIFF_INCONCLUSIVE, "too few samples");
	return isnan(part.change->p_value) ? NULL : vec_push(parts, part);
}

static struct clrtrace_error *add_method(const struct noise_model *noise, const struct diff *diff,
					 part_list *parts, const struct diff_row *row)
{
	struct part part = {&row->self, &row->listed->change, row->listed, false};
	const char *reason = reason_not_to_judge(row->any);
	if (!row->unknown && !reason && !row->listed->group && row->wanted)
		return add_part(noise, diff, parts, part);
	*part.change = NO_CHANGE;
	if (!row->unknown)
		test_part(noise, diff, &part);
	if (reason)
		withhold(part.change, DIFF_NO_VERDICT, reason);
	else
		withhold(part.change, DIFF_INCONCLUSIVE,
			 row->unknown ? "a stored report leaves it out" : NULL);
	return NULL;
}

static struct clrtrace_error *test_parts(const struct diff_table *table, struct diff *diff,
					 part_list *parts)
{
	struct noise_model noise;
	TRY(noise_init(&noise, table, diff));
	vec_each(row, &table->rows) {
		if (row->listed)
			TRY(add_method(&noise, diff, parts, row));
		TRY(interrupt_check());
	}
	for (size_t i = 0; i < diff->groups.count; i++)
		TRY(add_part(
			&noise, diff, parts,
			(struct part){&table->groups[i], .change = &diff->groups.items[i].change}));
	vec_each(area, &diff->areas)
		TRY(add_part(
			&noise, diff, parts,
			(struct part){&table->areas[area->area], &area->change, .is_area = true}));
	return NULL;
}

// A third of the error rate is the whole run's. The parts share the rest by their samples, so that
// a long tail of cold methods does not blunt the test of a hot one.
static struct clrtrace_error *correct_for_many_tests(struct diff *diff, const part_list *parts)
{
	AUTO_VEC VEC(struct hypothesis) family = {0};
	double samples = 0, untested = 1;
	vec_each(part, parts)
		samples += series_samples(part->series);
	vec_each(part, parts)
		TRY(vec_push(&family, (struct hypothesis){&part->change->p_value,
							  series_samples(part->series) / samples}));
	// Only one of the clock and the CPU time decides, so the other needs no share.
	double *judged = diff->off_cpu ? &diff->cpu.p_value : &diff->whole.p_value;
	double *other = diff->off_cpu ? &diff->whole.p_value : &diff->cpu.p_value;
	TRY(vec_push(&family, (struct hypothesis){isnan(*judged) ? &untested : judged, 0.5}));
	holm_adjust(family.items, family.count);
	vec_each(test, &family)
		*test->p = fmin(1, *test->p * (double)diff->comparisons);
	if (!isnan(*other))
		*other = fmin(1, *other * 3 * (double)diff->comparisons);
	return NULL;
}

// With which a change of the size seen would be significant, or its absence shown; or 0. The last
// term makes up for the few degrees of freedom (Guenther, 1981).
static size_t runs_to_decide(const struct diff *diff, const struct change *change, bool within)
{
	double base = (double)diff->sides[SIDE_BASE].runs.count,
	       compare = (double)diff->sides[SIDE_COMPARE].runs.count;
	double size = fabs(log(change->ratio));
	double distance = within ? log1p(diff->threshold + UNCHANGED_SLACK) - size : size;
	double z = student_critical(
		within ? ERROR_RATE : ERROR_RATE / 10 / (double)diff->comparisons, INFINITY);
	double runs = 2 / (1 / base + 1 / compare) *
			      pow((z + POWER_ERRORS) * change->error / distance, 2) +
		      z * z / 4;
	if (!(runs <= RUNS_WORTH_ASKING_FOR))
		return 0;
	return (size_t)fmax(ceil(runs), fmax(RUNS_TO_MEASURE_NOISE, fmin(base, compare) + 1));
}

static void give_verdict(const struct diff *diff, struct change *change)
{
	if (isnan(change->p_value))
		return;
	double limit = 1 + diff->threshold, slack = limit + UNCHANGED_SLACK;
	bool within = change->ratio <= limit && change->ratio >= 1 / limit;
	if (!within && change->p_value <= ERROR_RATE) {
		change->verdict = change->ratio > 1 ? DIFF_REGRESSED : DIFF_IMPROVED;
	} else if (within && change->high <= slack && change->low >= 1 / slack) {
		change->verdict = DIFF_UNCHANGED;
	} else {
		change->reason = !within	  ? "within the noise"
				 : diff->few_runs ? "too few runs"
						  : "too few samples, or too much noise";
		change->runs_needed = runs_to_decide(diff, change, within);
	}
}

// New code moves samples to and from the code around it: a processor works on both at once, and
// the rest is laid out anew.
static bool is_offset_by_new_code(const struct diff *diff, const struct method_diff *method)
{
	if (method_has_new_code(method) || fabs(log(method->change.ratio)) > log(NEIGHBOUR_FACTOR))
		return false;
	vec_each(other, &diff->methods) {
		if (method_has_new_code(other) && !other->group &&
		    -method_impact(other) / method_impact(method) >= 1.0 / 3)
			return true;
	}
	return false;
}

// Why a significant change is no evidence after all, or NULL.
static const char *doubt_part(const struct diff_table *table, const struct diff *diff,
			      const struct part *part)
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
	if ((ratio > 1 ? raw < 1 / limit : raw > limit) &&
	    run_samples_cpu(table->all_runs.items[0]))
		return "its plain cost went the other way";
	if (part->method && is_offset_by_new_code(diff, part->method))
		return "new code in another method makes up for it";
	double impact =
		change_impact(ratio, series_cost(part->series, table, diff, SIDE_BASE).share,
			      series_cost(part->series, table, diff, SIDE_COMPARE).share);
	return part->is_area && fabs(impact) < diff->threshold ? "too small a part of the run"
							       : NULL;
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
		double ratio = group->change.ratio;
		double impact = change_impact(ratio, group->sides[SIDE_BASE].share,
					      group->sides[SIDE_COMPARE].share);
		doubt_by_pgo(&group->change, ratio);
		if (!(impact / change_impact(diff_judged_whole(diff)->ratio, 1, 1) >= CAUSE_SHARE))
			continue;
		doubt_by_pgo(&diff->whole, ratio);
		doubt_by_pgo(&diff->cpu, ratio);
		vec_each(area, &diff->areas)
			doubt_by_pgo(&area->change, ratio);
	}
}

// Only a member that went the way of its group's total shares that verdict.
static void judge_member(struct method_diff *method)
{
	const struct change *total = &method->group->change;
	struct change *own = &method->change;
	if (change_is_found(total) && (own->ratio > 1) == (total->ratio > 1)) {
		own->verdict = total->verdict;
		own->p_value = total->p_value;
	} else {
		withhold(own, DIFF_MOVED, method->group->cause);
	}
}

struct clrtrace_error *judge_changes(struct diff_table *table, struct diff *diff)
{
	test_whole_run(table, diff);
	TRY(find_reference(table, diff));
	if (!reason_not_to_compare(table, diff))
		TRY(find_moved_work(table, diff));
	sum_reference(table);
	const double *samples = table->reference.samples;
	bool has_scale = fmin(samples[SIDE_BASE], samples[SIDE_COMPARE]) >= SAMPLES_TO_TEST &&
			 !diff_mixes_counters(diff) && !diff->unknown_period;
	diff->scale = has_scale ? series_raw_ratio(&table->reference, table) : (double)NAN;

	AUTO_VEC part_list parts = {0};
	TRY(test_parts(table, diff, &parts));
	TRY(correct_for_many_tests(diff, &parts));
	give_verdict(diff, &diff->whole);
	give_verdict(diff, &diff->cpu);
	doubt_whole_run(table, diff);
	vec_each(part, &parts) {
		give_verdict(diff, part->change);
		const char *doubt =
			change_is_found(part->change) ? doubt_part(table, diff, part) : NULL;
		if (doubt)
			withhold(part->change, DIFF_INCONCLUSIVE, doubt);
	}
	doubt_inlining_by_pgo(diff);
	vec_each(method, &diff->methods) {
		if (method->group)
			judge_member(method);
	}
	return NULL;
}
