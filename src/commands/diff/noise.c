// The test of one method. Three replicates estimate a variance badly, so Welch's test gets a floor
// under it: counting noise, plus the scatter that is usual for the hottest methods of these runs.
// The floor is known better than a method's own scatter, and adds degrees of freedom.
#include "commands/diff/table.h"
#include "profile/statistics.h"

#include <math.h>

enum {
	METHODS_FOR_USUAL_SCATTER = 9,
	METHODS_FOR_OVERDISPERSED_SHARE = 30,
};

// In standard deviations: chance takes one method in a thousand this far.
#define OVERDISPERSED_SCATTER 3.1

// A few replicates often scatter somewhat more than the floor by chance. Only what passes this
// multiple of it is the method's own.
#define OWN_SCATTER_FROM 1.5

// A standard deviation, as a share of the cost.
#define HIDDEN_SCATTER_MAX 0.025

// A method's cost on one side, in any unit.
struct side_cost {
	double cost;
	double scatter;	  // the variance of `cost`, by the replicates
	double exposure;  // the samples that a cost of 1 would have given
	double reference; // the samples that it was measured against, or infinity
	double replicates;
};

struct method_costs {
	struct side_cost sides[SIDES];
};

// One replicate's part in a cost, which is the sum of `factor * samples` over that of `against`.
struct ratio_term {
	double samples, factor, against;
};

// On a busy machine a thread that waits for a processor is sampled again and again in one place, so
// a replicate with more than the `usual` samples counts for no more than a usual one.
static struct ratio_term term_of(const struct diff_row *row, enum side side,
				 const struct replicate *replicate, enum diff_reference reference,
				 double usual)
{
	double samples = row_weighted_in(row, side, replicate);
	if (reference == AGAINST_NOTHING)
		return (struct ratio_term){samples, replicate->sample_cost, 1};
	double others = replicate->steady - (row->steady ? samples : 0);
	double factor = others + samples > usual ? usual / (others + samples) : 1;
	double against = reference == AGAINST_OTHER_STEADY ? others : replicate->steady;
	return (struct ratio_term){samples, factor, factor * against};
}

// As row_mean_weight(), of the steady methods that `row` is measured against.
static double reference_mean_weight(const struct diff_table *table, const struct diff_row *row,
				    enum side side, enum diff_reference reference)
{
	double own = row->steady && reference == AGAINST_OTHER_STEADY ? row->weighted[side] : 0;
	double variance = table->steady[side].variance - own * row_mean_weight(row, side);
	double weighted = table->steady[side].weighted - own;
	return variance > 0 && weighted > 0 ? variance / weighted : 1;
}

// A ratio estimator, which is the plain mean where there is no reference.
static struct side_cost measure_side(const struct diff_table *table, const struct diff_row *row,
				     enum side side, enum diff_reference reference)
{
	double n = (double)table->replicates[side].count;
	double usual = row->steady ? 0 : row->weighted[side] / n;
	vec_each(replicate, &table->replicates[side])
		usual += replicate->steady / n;

	double above = 0, below = 0, factors = 0, squares = 0;
	vec_each(replicate, &table->replicates[side]) {
		struct ratio_term term = term_of(row, side, replicate, reference, usual);
		above += term.factor * term.samples;
		below += term.against;
		factors += term.factor * term.against;
	}
	vec_each(replicate, &table->replicates[side]) {
		struct ratio_term term = term_of(row, side, replicate, reference, usual);
		squares += pow(term.factor * term.samples - above / below * term.against, 2);
	}
	double exposure = below * below / factors;
	return (struct side_cost){
		.cost = above / below,
		.scatter = n > 1 ? squares * n / (n - 1) / (below * below) : 0,
		.exposure = exposure / row_mean_weight(row, side),
		.reference =
			reference == AGAINST_NOTHING
				? (double)INFINITY
				: exposure / reference_mean_weight(table, row, side, reference),
		.replicates = n,
	};
}

static struct method_costs measure(const struct diff_table *table, const struct diff_row *row,
				   enum diff_reference reference)
{
	return (struct method_costs){{measure_side(table, row, SIDE_BASE, reference),
				      measure_side(table, row, SIDE_COMPARE, reference)}};
}

static bool is_usable(const struct method_costs *measures)
{
	return measures->sides[SIDE_BASE].exposure > 0 &&
	       measures->sides[SIDE_COMPARE].exposure > 0;
}

// The variance that counting alone gives the measure, if the true cost is `cost`.
static double counting_noise(const struct side_cost *measure, double cost)
{
	return cost / measure->exposure + cost * cost / measure->reference;
}

static double usual_noise(const struct noise_model *noise, const struct side_cost *measure,
			  double cost)
{
	return noise->usual_scatter * cost * cost / measure->replicates;
}

static struct estimate estimate_of(const struct noise_model *noise, const struct side_cost *measure,
				   double least_cost)
{
	double cost = fmax(measure->cost, least_cost);
	struct estimate estimate = {measure->cost, counting_noise(measure, cost), 0};
	if (noise->counting_only)
		return estimate;
	double usual = usual_noise(noise, measure, cost);
	double own = fmax(0, measure->scatter - OWN_SCATTER_FROM * (estimate.variance + usual));
	estimate.variance += usual + own;
	estimate.freedom_terms =
		own * own / (measure->replicates - 1) + usual * usual / noise->usual_freedom;
	return estimate;
}

// With only the degrees of freedom that the method's own replicates give.
static struct estimate with_own_freedom(struct estimate estimate, const struct side_cost *measure)
{
	estimate.freedom_terms = estimate.variance * estimate.variance / (measure->replicates - 1);
	return estimate;
}

bool test_change(const struct noise_model *noise, const struct diff_row *row,
		 enum diff_reference reference, struct change *change)
{
	struct method_costs measures = measure(noise->table, row, reference);
	if (!is_usable(&measures))
		return false;
	const struct side_cost *a = &measures.sides[SIDE_BASE], *b = &measures.sides[SIDE_COMPARE];
	*change = (struct change){.ratio = b->cost / a->cost};
	ratio_interval(estimate_of(noise, a, 1 / a->exposure),
		       estimate_of(noise, b, 1 / b->exposure), &change->low, &change->high);

	// A count that is low by chance must not also shrink its own noise.
	double common =
		(a->cost * a->exposure + b->cost * b->exposure) / (a->exposure + b->exposure);
	struct estimate base = estimate_of(noise, a, common),
			compare = estimate_of(noise, b, common);
	change->p_value = welch_p(base, compare);
	// This may be one of the overdispersed methods, whose replicates agree by luck.
	if (noise->overdispersed_share > 0)
		change->p_value =
			fmax(change->p_value,
			     noise->overdispersed_share * welch_p(with_own_freedom(base, a),
								  with_own_freedom(compare, b)));
	return true;
}

static int compare_by_samples(const void *first, const void *second)
{
	const struct diff_row *a = *(const struct diff_row *const *)first;
	const struct diff_row *b = *(const struct diff_row *const *)second;
	ORDER_BY(row_samples(b), row_samples(a));
	return COMPARE(a, b);
}

// The estimate of a variance over its true value, at `z` standard deviations (Wilson and Hilferty).
static double variance_quantile(double z, double freedom)
{
	double spread = 2 / (9 * freedom);
	return pow(1 - spread + z * sqrt(spread), 3);
}

// The usual scatter at which the method's own would be `quantile` times its expectation.
static double excess_scatter(const struct method_costs *measures, double quantile, double freedom)
{
	double sum = 0;
	each_side(side) {
		const struct side_cost *m = &measures->sides[side];
		sum += (m->scatter / quantile - counting_noise(m, m->cost)) * m->replicates *
		       (m->replicates - 1) / (m->cost * m->cost);
	}
	return sum / freedom;
}

// Replicates that agree do not rule out a scatter that even this method's counting noise would
// hide.
static double hidden_scatter(const struct side_cost *hottest)
{
	double counting = counting_noise(hottest, hottest->cost) / (hottest->cost * hottest->cost);
	return fmin(counting * hottest->replicates, HIDDEN_SCATTER_MAX * HIDDEN_SCATTER_MAX);
}

static void estimate_scatter(struct noise_model *noise, const struct method_costs *hottest,
			     size_t count, double freedom)
{
	struct weighted excess[METHODS_FOR_USUAL_SCATTER];
	size_t used = MIN(count, COUNT_OF(excess));
	for (size_t i = 0; i < used; i++)
		excess[i] = (struct weighted){
			excess_scatter(&hottest[i], variance_quantile(0, freedom), freedom), 1};
	noise->usual_scatter =
		fmax(hidden_scatter(&hottest->sides[SIDE_BASE]), weighted_median(excess, used));
	// Both sides share this estimate, so each has half of its degrees of freedom.
	noise->usual_freedom = freedom * (double)used / 2;

	double overdispersed = variance_quantile(OVERDISPERSED_SCATTER, freedom);
	for (size_t i = 0; i < count; i++) {
		if (excess_scatter(&hottest[i], overdispersed, freedom) > noise->usual_scatter)
			noise->overdispersed_share += 1 / (double)count;
	}
}

struct clrtrace_error *noise_init(struct noise_model *noise, const struct diff_table *table,
				  const struct diff *diff)
{
	*noise = (struct noise_model){table, diff->counting_noise_only, .usual_freedom = 1};
	if (noise->counting_only)
		return NULL;
	AUTO_VEC VEC(const struct diff_row *) rows = {0};
	vec_each(row, &table->rows) {
		double least = MIN(row->samples[SIDE_BASE], row->samples[SIDE_COMPARE]);
		if (row_is_judged(row) && least >= SAMPLES_TO_TEST)
			TRY(vec_push(&rows, row));
	}
	vec_sort(&rows, compare_by_samples);
	struct method_costs hottest[METHODS_FOR_OVERDISPERSED_SHARE];
	size_t count = 0;
	for (size_t i = 0; i < MIN(rows.count, COUNT_OF(hottest)); i++) {
		hottest[count] = measure(table, rows.items[i], AGAINST_OTHER_STEADY);
		count += is_usable(&hottest[count]);
	}
	size_t replicates =
		diff->sides[SIDE_BASE].replicates + diff->sides[SIDE_COMPARE].replicates;
	if (count)
		estimate_scatter(noise, hottest, count, (double)(replicates - 2));
	return NULL;
}
