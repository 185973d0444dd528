// The verdicts: which test each method gets, and what its result must show.
#include "commands/diff/table.h"
#include "profile/statistics.h"

#include <math.h>

#define ERROR_RATE 0.05
#define ROUNDING 1e-6 // of the times in a stored report
#define DOMINANT_SHARE 0.8

// A steady method with this share of the reference leaves it, if it differs from the rest by this
// much, at this level.
#define OUTLIER_SHARE 0.1
#define OUTLIER_CHANGE 0.05
#define OUTLIER_P 0.02

// "Unchanged" needs an interval that ends within this much of the threshold.
#define UNCHANGED_SLACK 0.15

struct diff_tests {
	const struct diff_table *table;
	struct diff *diff;
	double judged[SIDES];
	struct noise_model noise;
};

static bool dominates(const struct diff_tests *tests, const struct diff_row *row)
{
	return row->weighted[SIDE_BASE] >= DOMINANT_SHARE * tests->judged[SIDE_BASE] &&
	       row->weighted[SIDE_COMPARE] >= DOMINANT_SHARE * tests->judged[SIDE_COMPARE];
}

static bool is_sharper(const struct change *a, const struct change *b)
{
	return a->high * b->low < b->high * a->low || !isfinite(b->high) || b->low == 0;
}

static void withhold(struct change *change, enum diff_verdict verdict, const char *reason)
{
	change->p_value = NAN;
	change->verdict = verdict;
	change->reason = reason;
}

// Without a reference a method's cost is as exposed to the machine's speed as the whole run's is,
// and needs replicates and periods as that does.
static void test_method(const struct diff_tests *tests, const struct diff_row *row,
			struct method_diff *method)
{
	bool replicated = !tests->diff->counting_noise_only && !tests->diff->unknown_period;
	bool dominant = dominates(tests, row);
	const struct noise_model *noise = &tests->noise;
	method->scaled = test_change(noise, row, AGAINST_OTHER_STEADY, &method->change) ||
			 (!dominant && test_change(noise, row, AGAINST_STEADY, &method->change));
	struct change change;
	if ((method->scaled && !(dominant && replicated)) ||
	    !test_change(noise, row, AGAINST_NOTHING, &change))
		return;
	if (method->scaled && !is_sharper(&change, &method->change))
		return;
	method->scaled = false;
	method->change = change;
	if (!replicated)
		withhold(&method->change, DIFF_INCONCLUSIVE,
			 "no steady method separates it from the machine's speed");
}

// Why the two sides' samples cannot be compared, or NULL.
static const char *mismatch_of(const struct diff_tests *tests)
{
	if (tests->table->mixed_benchmarks)
		return "the benchmarks differ";
	if (tests->table->no_whole_iteration)
		return "lost events left a run no whole iteration";
	if (tests->table->mixed_samplers)
		return "the samplers differ";
	return diff_mixes_counters(tests->diff) ? "the counters differ" : NULL;
}

static void judge_method(const struct diff_tests *tests, const struct diff_row *row)
{
	struct change *change = &row->listed->change;
	*change = (struct change){NAN, NAN, NAN, NAN, NAN, DIFF_INCONCLUSIVE, NULL, 0};
	if (row_samples(row) > 0 && !row->unknown && !diff_mixes_counters(tests->diff))
		test_method(tests, row, row->listed);
	if (row->any->waiting || row->any->safepoint)
		withhold(change, DIFF_NO_VERDICT,
			 row->any->safepoint ? "an artefact of the sampler" : "waiting");
	else if (mismatch_of(tests))
		withhold(change, DIFF_INCONCLUSIVE, mismatch_of(tests));
	else if (row->unknown)
		withhold(change, DIFF_INCONCLUSIVE, "a stored report leaves it out");
	else if (row_samples(row) < SAMPLES_TO_TEST)
		withhold(change, DIFF_INCONCLUSIVE, "too few samples");
}

static struct clrtrace_error *estimate_whole(const struct diff_tests *tests, enum side side,
					     struct estimate *estimate)
{
	size_t count = tests->table->replicates[side].count;
	AUTO(free) double *costs = new_array(count, sizeof(*costs));
	TRY_ALLOC(costs);
	double counting = 0, n = (double)count;
	for (size_t i = 0; i < count; i++) {
		const struct replicate *replicate = &tests->table->replicates[side].items[i];
		costs[i] = replicate->whole_cost;
		counting += replicate->whole_variance / (n * n);
	}
	*estimate = estimate_mean(costs, count);
	if (counting > estimate->variance && count > 1)
		*estimate =
			(struct estimate){estimate->mean, counting, counting * counting / (n - 1)};
	return NULL;
}

static struct clrtrace_error *judge_whole(const struct diff_tests *tests, struct change *change)
{
	struct estimate a = {0}, b = {0};
	TRY(estimate_whole(tests, SIDE_BASE, &a));
	TRY(estimate_whole(tests, SIDE_COMPARE, &b));
	*change = (struct change){
		b.mean / a.mean, b.mean / a.mean, NAN, NAN, NAN, DIFF_NO_VERDICT, NULL, 0};
	const struct diff *diff = tests->diff;
	if (!diff->per_operation &&
	    (diff_mixes_counters(diff) || diff->unknown_period || tests->table->no_whole_iteration))
		change->ratio = NAN;
	// The time of an operation does not come from the sampler.
	if (tests->table->mixed_benchmarks || (mismatch_of(tests) && !diff->per_operation)) {
		withhold(change, DIFF_INCONCLUSIVE, mismatch_of(tests));
	} else if (diff->unknown_period) {
		withhold(change, DIFF_INCONCLUSIVE, "a run does not state its period");
	} else if (diff->counting_noise_only) {
		change->reason = "a verdict needs three replicates a side";
	} else if (!(a.mean > 0 && b.mean > 0)) {
		withhold(change, DIFF_INCONCLUSIVE, "a side has no samples");
	} else {
		change->p_value = welch_p(a, b);
		ratio_interval(a, b, &change->low, &change->high);
	}
	return NULL;
}

static void give_verdict(struct change *change, double threshold)
{
	if (isnan(change->p_value))
		return;
	double limit = 1 + threshold, slack = limit + UNCHANGED_SLACK;
	bool within = change->ratio <= limit && change->ratio >= 1 / limit;
	if (!within && change->p_value <= ERROR_RATE) {
		change->verdict = change->ratio > 1 ? DIFF_REGRESSED : DIFF_IMPROVED;
	} else if (within && change->high <= slack && change->low >= 1 / slack) {
		change->verdict = DIFF_UNCHANGED;
	} else {
		change->verdict = DIFF_INCONCLUSIVE;
		change->reason = within ? "too few samples, or too much noise" : "within the noise";
	}
}

// The low side's named samples for each of the high side's, without those of a method that only the
// high side has.
static double scale_of_named(const struct diff *diff, enum side low, enum side high, double own)
{
	double rest = diff->sides[high].samples - diff->sides[high].hidden - own;
	double named = diff->sides[low].samples - diff->sides[low].hidden;
	return rest > 0 && named > 0 ? named / rest
				     : diff->sides[low].samples / diff->sides[high].samples;
}

// Whether the side on which the method costs less has enough more unnamed samples to hold half of
// the difference, as when it lacked an image or a rundown.
static bool may_be_hidden(const struct diff *diff, const struct method_diff *method)
{
	bool rose = method->change.ratio > 1;
	enum side low = rose ? SIDE_BASE : SIDE_COMPARE, high = rose ? SIDE_COMPARE : SIDE_BASE;
	double own = method->sides[low].weighted, other = method->sides[high].weighted;
	double factor = rose ? method->change.ratio : 1 / method->change.ratio;
	// What a sample of the high side is worth on the low one.
	double worth = own > 0 ? own * factor / other : scale_of_named(diff, low, high, other);
	return diff->sides[low].hidden - worth * diff->sides[high].hidden >=
	       (worth * other - own) / 2;
}

// A loss takes a stretch of time, in which any one method may have done all its work. That is half
// of a change if the side on which the method costs less lost enough of its samples, or if the
// other side lost enough of those that it is measured against, or their names.
static bool may_be_lost(const struct diff_table *table, const struct diff *diff,
			const struct method_diff *method)
{
	bool rose = method->change.ratio > 1;
	enum side low = rose ? SIDE_BASE : SIDE_COMPARE, high = rose ? SIDE_COMPARE : SIDE_BASE;
	double own = method->sides[low].weighted, other = method->sides[high].weighted;
	double factor = rose ? method->change.ratio : 1 / method->change.ratio;
	double missing = own > 0 ? own * (factor - 1) : other;
	if (diff->sides[low].lost >= missing / 2)
		return true;
	// Without them other methods may pass for steady, so the method's own size bounds the
	// reference.
	double reference = fmin(table->steady[high].weighted, other);
	double gone = diff->sides[high].lost + diff->sides[high].hidden - diff->sides[low].hidden;
	return gone > 0 && other <= own * (1 + diff->threshold) &&
	       gone >= reference * (sqrt(factor) - 1);
}

// Whether the mean cost of `side` lies among those of the other side's iterations, of which it
// could thus be a part.
static bool may_be_some_iterations(const struct diff_table *table, const struct diff *diff,
				   enum side side)
{
	bool lost = false, below = false, above = false;
	vec_each(run, &table->runs[side])
		lost |= (*run)->iterations_lost;
	vec_each(run, &table->runs[!side]) {
		vec_each(iteration, &(*run)->iterations) {
			double excess = iteration->ns / iteration->operations /
						diff->sides[side].ns_per_op -
					1;
			below |= excess <= ROUNDING;
			above |= excess >= -ROUNDING;
		}
	}
	return lost && below && above;
}

// Why the whole run's change may come from what a trace lacks, or NULL.
static const char *whole_doubt(const struct diff_table *table, const struct diff *diff)
{
	if (diff->per_operation)
		return may_be_some_iterations(table, diff, SIDE_BASE) ||
				       may_be_some_iterations(table, diff, SIDE_COMPARE)
			       ? "lost iterations could explain it"
			       : NULL;
	bool rose = diff->whole.ratio > 1;
	const struct diff_side *low = &diff->sides[rose ? SIDE_BASE : SIDE_COMPARE];
	const struct diff_side *high = &diff->sides[rose ? SIDE_COMPARE : SIDE_BASE];
	double factor = rose ? diff->whole.ratio : 1 / diff->whole.ratio;
	if (low->lost >= low->samples * (factor - 1) / 2)
		return "lost samples could explain it";
	// EventPipe's waiting samples are known by their names.
	bool waits = same_text(high->runs.items[0]->sample_source, sampler_name(SAMPLER_EVENTPIPE));
	return waits && high->hidden - low->hidden * factor >= high->samples * (1 - 1 / factor) / 2
		       ? "one side's unnamed samples may be waiting"
		       : NULL;
}

// A third of the error rate is the whole run's. Of the rest, half is shared evenly and half by
// samples, so that a long tail of cold methods does not blunt the test of a hot one.
static struct clrtrace_error *correct_for_many_tests(const struct diff_tests *tests)
{
	AUTO_VEC VEC(struct hypothesis) family = {0};
	double samples = 0, untested = 1;
	vec_each(row, &tests->table->rows) {
		if (!row->listed || isnan(row->listed->change.p_value))
			continue;
		TRY(vec_push(&family,
			     (struct hypothesis){&row->listed->change.p_value, row_samples(row)}));
		samples += row_samples(row);
	}
	vec_each(item, &family)
		item->weight = (item->weight / samples + 1 / (double)family.count) / 2;
	double *whole = &tests->diff->whole.p_value;
	TRY(vec_push(&family, (struct hypothesis){isnan(*whole) ? &untested : whole, 0.5}));
	holm_adjust(family.items, family.count);
	return NULL;
}

// A hot method that is wrongly held to be steady makes all others seem to move the other way. Gives
// the one that differs most surely from the rest, if any does.
static struct diff_row *find_outlier(struct diff_table *table, const struct noise_model *noise)
{
	double samples = 0, least_p = OUTLIER_P;
	size_t tested = 0;
	vec_each(row, &table->rows) {
		samples += row->steady ? row_weighted(row) : 0;
		tested += row->steady && row_samples(row) >= SAMPLES_TO_TEST;
	}
	struct diff_row *outlier = NULL;
	vec_each(row, &table->rows) {
		struct change change;
		if (tested > 2 && row->steady && row_weighted(row) >= OUTLIER_SHARE * samples &&
		    test_change(noise, row, AGAINST_OTHER_STEADY, &change) &&
		    fabs(log(change.ratio)) > OUTLIER_CHANGE && change.p_value < least_p) {
			least_p = change.p_value;
			outlier = row;
		}
	}
	return outlier;
}

// The noise is measured against the steady methods, and says how far a steady one may stray.
static struct clrtrace_error *find_reference(struct diff_table *table, struct diff *diff,
					     struct noise_model *noise)
{
	for (int round = 0; round < 2; round++) {
		TRY(find_steady_methods(table, noise->usual_scatter));
		diff->scale = sum_steady_methods(table);
		TRY(noise_init(noise, table, diff));
	}
	struct diff_row *outlier = find_outlier(table, noise);
	if (!outlier)
		return NULL;
	outlier->steady = false;
	diff->scale = sum_steady_methods(table);
	return noise_init(noise, table, diff);
}

struct clrtrace_error *judge_changes(struct diff_table *table, struct diff *diff)
{
	struct diff_tests tests = {.table = table, .diff = diff};
	vec_each(row, &table->rows) {
		each_side(side)
			tests.judged[side] += row_is_judged(row) ? row->weighted[side] : 0;
	}
	TRY(find_reference(table, diff, &tests.noise));
	if (diff_mixes_counters(diff) || diff->unknown_period)
		diff->scale = NAN;
	vec_each(row, &table->rows) {
		if (row->listed)
			judge_method(&tests, row);
		TRY(interrupt_check());
	}
	TRY(judge_whole(&tests, &diff->whole));
	TRY(correct_for_many_tests(&tests));
	give_verdict(&diff->whole, diff->threshold);
	const char *doubt =
		diff->whole.verdict < DIFF_INCONCLUSIVE ? whole_doubt(table, diff) : NULL;
	if (doubt)
		withhold(&diff->whole, DIFF_INCONCLUSIVE, doubt);
	vec_each(method, &diff->methods) {
		give_verdict(&method->change, diff->threshold);
		method->may_be_hidden = method_changed(method) &&
					!run_method_is_native(method->method) &&
					may_be_hidden(diff, method);
		if (method->may_be_hidden)
			withhold(&method->change, DIFF_INCONCLUSIVE,
				 "one side's unnamed samples could explain it");
		else if (method_changed(method) && may_be_lost(table, diff, method))
			withhold(&method->change, DIFF_INCONCLUSIVE,
				 "missing samples or names could explain it");
	}
	return NULL;
}
