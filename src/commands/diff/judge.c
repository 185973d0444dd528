// The verdicts: which test each part gets, and what its result must show.
#include "commands/diff/judge.h"
#include "profile/statistics.h"

#define ERROR_RATE 0.05
#define POWER_ERRORS 0.84 // standard errors, for a change to be found four times in five

// "Unchanged" needs an interval that ends within this much of the threshold.
#define UNCHANGED_SLACK 0.15

// A reference with less than this part of a method's samples may be worse than none.
#define THIN_REFERENCE 0.25

enum {
	RUNS_WORTH_ASKING_FOR = 1000
};

double change_impact(double ratio, double base_share, double compare_share)
{
	double impact = ratio > 1 ? compare_share * (1 - 1 / ratio) : base_share * (ratio - 1);
	return isnan(impact) ? 0 : impact;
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
		      const struct diff_part *part)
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
	bool unfit = !scaled ||
		     (change_stands_out(change) && whole_run_contradicts(diff, change->ratio));
	test.scaled = false;
	if ((unfit || outweighs_reference(noise->table, part->series)) &&
	    test_change(noise, test, &plain) && (unfit || is_sharper(&plain, change)))
		*change = plain;
}

static struct clrtrace_error *add_part(const struct noise_model *noise, const struct diff *diff,
				       part_list *parts, struct diff_part part)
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
	struct diff_part part = {&row->self, &row->listed->change, row->listed, false};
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
		TRY(add_part(&noise, diff, parts,
			     (struct diff_part){&table->groups[i],
						.change = &diff->groups.items[i].change}));
	vec_each(area, &diff->areas)
		TRY(add_part(&noise, diff, parts,
			     (struct diff_part){&table->areas[area->area], &area->change,
						.is_area = true}));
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

static const char *why_undecided(const struct diff *diff, const struct change *change, bool within)
{
	if (within)
		return diff->few_runs ? "too few runs" : "too few samples, or too much noise";
	return change_stands_out(change) ? "not significant among so many tests"
					 : "within the noise";
}

static void give_verdict(const struct diff *diff, struct change *change)
{
	double limit = 1 + diff->threshold, slack = limit + UNCHANGED_SLACK;
	bool within = change->ratio <= limit && change->ratio >= 1 / limit;
	if (isnan(change->p_value)) {
		change->runs_needed = runs_to_decide(diff, change, within);
	} else if (!within && change->p_value <= ERROR_RATE) {
		change->verdict = change->ratio > 1 ? DIFF_REGRESSED : DIFF_IMPROVED;
	} else if (within && change->high <= slack && change->low >= 1 / slack) {
		change->verdict = DIFF_UNCHANGED;
	} else {
		change->reason = why_undecided(diff, change, within);
		change->runs_needed = runs_to_decide(diff, change, within);
	}
}

// Only a member that went the way of its group's total shares that verdict. Nor has its work merely
// moved while the total seems to have changed.
static void judge_member(struct method_diff *method)
{
	const struct change *total = &method->group->change;
	struct change *own = &method->change;
	bool same_way = (own->ratio > 1) == (total->ratio > 1);
	if (same_way && change_is_found(total)) {
		own->verdict = total->verdict;
		own->p_value = total->p_value;
	} else if (same_way && total->verdict == DIFF_INCONCLUSIVE && change_stands_out(total)) {
		withhold(own, DIFF_INCONCLUSIVE, total->reason);
	} else {
		withhold(own, DIFF_MOVED, method->group->cause);
	}
}

struct clrtrace_error *judge_changes(struct diff_table *table, struct diff *diff)
{
	test_whole_run(table, diff);
	TRY(find_reference(table, diff));
	if (!reason_not_to_compare(table, diff) && diff->sides[SIDE_BASE].samples > 0)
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
	vec_each(part, &parts)
		give_verdict(diff, part->change);
	doubt_parts(table, diff, &parts);
	vec_each(method, &diff->methods) {
		if (method->group)
			judge_member(method);
	}
	return NULL;
}
