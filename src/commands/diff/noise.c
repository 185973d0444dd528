// The test of one method, group or area. Three runs estimate a variance badly, so Welch's test gets
// a floor under it: counting noise, plus the scatter that is usual for the hottest methods of these
// runs. The floor is known better than a part's own scatter, and adds degrees of freedom. With
// fewer runs it is at least the scatter that runs of one build are known to have.
#include "commands/diff/judge.h"
#include "profile/statistics.h"

enum {
	METHODS_FOR_USUAL_SCATTER = 9,
	METHODS_FOR_OVERDISPERSED_SHARE = 30,
};

// In standard deviations: chance takes one method in a thousand this far.
#define OVERDISPERSED_SCATTER 3.1

// A few runs often scatter somewhat more than the floor by chance. Only what passes this
// multiple of it is the method's own.
#define OWN_SCATTER_FROM 1.5

// The least standard deviation of one run, as a share of the cost. Counting noise counts towards
// it: a timer samples more evenly than chance would, which leaves room for the rest where counts
// are low.
#define LEAST_DEVIATION 0.035
#define FEW_RUNS_DEVIATION 0.10
#define AREA_DEVIATION 0.15
#define FEW_RUNS_AREA_DEVIATION 0.30
// Colder methods scatter more. Below this share of the run, the deviation no longer shrinks with
// the cost.
#define LEAST_SHARE 0.08
#define FEW_RUNS_LEAST_SHARE 0.12
// The samples in safepoint frames belong to other methods, and a varying part reaches each. This is
// its deviation, as a share of those samples.
#define SAFEPOINT_DEVIATION 0.08

// EventPipe samples a thread that waits for a processor again and again in one place, which
// multiplies counting noise. That outweighs all other scatter if no method has so many samples a
// run.
#define CLUMPED_SAMPLES 600
#define ONE_RUN_DISPERSION 1.4 // the factor, where no side has two runs to show it
#define BUSY_DISPERSION 2.2    // the same, if the sampler fell behind

// A part's cost on one side, in any unit.
struct side_cost {
	double cost;
	double scatter;	  // the variance of `cost`, by the runs
	double exposure;  // the samples that a cost of 1 would have given
	double reference; // the samples that it was measured against, or infinity
	double runs;
};

struct part_costs {
	struct side_cost sides[SIDES];
};

// One run's part in a cost, which is the sum of `samples` over that of `against`.
struct ratio_term {
	double samples, against;
	double factor; // which both were multiplied by
};

// On a busy machine a thread that waits for a processor is sampled again and again in one place, so
// a run with more than the `usual` samples counts for no more than a usual one.
static struct ratio_term term_of(const struct diff_table *table, struct change_test test,
				 enum side side, size_t run, double usual)
{
	double samples = test.series->by_run[side][run], cost = table->sample_costs[side][run];
	if (!test.scaled)
		return (struct ratio_term){cost * samples, 1, cost};
	double others = fmax(0, table->reference.by_run[side][run] -
					(test.series->in_reference ? samples : 0));
	double factor = others + samples > usual ? usual / (others + samples) : 1;
	return (struct ratio_term){factor * samples, factor * others, factor};
}

// As series_mean_weight(), of the rest of the reference.
static double reference_mean_weight(const struct diff_table *table, const struct series *series,
				    enum side side)
{
	double own = series->in_reference ? series->weighted[side] : 0;
	double variance = table->reference_variance[side] - own * series_mean_weight(series, side);
	double weighted = table->reference.weighted[side] - own;
	return variance > 0 && weighted > 0 ? variance / weighted : 1;
}

// A ratio estimator, which is the plain mean where there is no reference.
static struct side_cost measure_side(const struct diff_table *table, struct change_test test,
				     enum side side)
{
	const struct series *series = test.series;
	double n = (double)table->runs[side].count;
	double usual = (table->reference.weighted[side] +
			(series->in_reference ? 0 : series->weighted[side])) /
		       n;
	double above = 0, below = 0, factors = 0, squares = 0;
	for (size_t i = 0; i < table->runs[side].count; i++) {
		struct ratio_term term = term_of(table, test, side, i, usual);
		above += term.samples;
		below += term.against;
		factors += term.factor * term.against;
	}
	for (size_t i = 0; i < table->runs[side].count; i++) {
		struct ratio_term term = term_of(table, test, side, i, usual);
		squares += pow(term.samples - above / below * term.against, 2);
	}
	double exposure = below * below / factors;
	return (struct side_cost){
		.cost = above / below,
		.scatter = n > 1 ? squares * n / (n - 1) / (below * below) : 0,
		.exposure = exposure / series_mean_weight(series, side),
		.reference = test.scaled ? exposure / reference_mean_weight(table, series, side)
					 : (double)INFINITY,
		.runs = n,
	};
}

static struct part_costs measure(const struct diff_table *table, struct change_test test)
{
	return (struct part_costs){
		{measure_side(table, test, SIDE_BASE), measure_side(table, test, SIDE_COMPARE)}};
}

static bool is_usable(const struct part_costs *measures)
{
	return measures->sides[SIDE_BASE].exposure > 0 &&
	       measures->sides[SIDE_BASE].reference >= 1 &&
	       measures->sides[SIDE_COMPARE].exposure > 0 &&
	       measures->sides[SIDE_COMPARE].reference >= 1;
}

// The variance that counting alone gives the measure, if the true cost is `cost`.
static double counting_noise(const struct side_cost *measure, double cost)
{
	return cost / measure->exposure + cost * cost / measure->reference;
}

// How much of one method's scatter the rest of the reference has: all if it is one method, and
// little if it is many.
static double reference_concentration(const struct diff_table *table, const struct series *series)
{
	double own = series->in_reference ? series_weighted(series) : 0;
	double rest = series_weighted(&table->reference) - own;
	return fmin(1, fmax(0, table->reference_squares - own * own) / (rest * rest));
}

struct scatter {
	double measured;
	double least; // with counting noise
};

static struct scatter scatter_of(const struct noise_model *noise, struct change_test test)
{
	double deviation = noise->few_runs ? FEW_RUNS_DEVIATION : LEAST_DEVIATION;
	double area = noise->few_runs ? FEW_RUNS_AREA_DEVIATION : AREA_DEVIATION;
	double share = series_weighted(test.series) / noise->weighted;
	double cold = deviation * (noise->few_runs ? FEW_RUNS_LEAST_SHARE : LEAST_SHARE);
	double of_run = fmax(cold, SAFEPOINT_DEVIATION * noise->at_safepoints / noise->weighted);
	double measured = noise->usual_scatter,
	       least = pow(fmax(test.is_area ? area : deviation, of_run / share), 2);
	if (test.scaled) {
		least += deviation * deviation * reference_concentration(noise->table, test.series);
	} else {
		measured += noise->machine.measured;
		least += noise->machine.allowed;
	}
	return (struct scatter){measured, least};
}

static struct estimate estimate_of(const struct noise_model *noise, struct scatter scatter,
				   const struct side_cost *measure, double least_cost)
{
	double cost = fmax(measure->cost, least_cost), unit = cost * cost / measure->runs;
	double counting = counting_noise(measure, cost);
	double usual = scatter.measured * unit + (noise->dispersion - 1) * counting;
	double floor = fmax(counting + usual, scatter.least * unit);
	double own = fmax(0, measure->scatter - OWN_SCATTER_FROM * floor);
	if (noise->few_runs)
		return (struct estimate){measure->cost, floor + own, 0};
	return (struct estimate){measure->cost, floor + own,
				 own * own / (measure->runs - 1) +
					 usual * usual / noise->usual_freedom};
}

// A count that is low by chance must not also shrink its own noise.
static double common_cost(const struct part_costs *measures)
{
	const struct side_cost *a = &measures->sides[SIDE_BASE],
			       *b = &measures->sides[SIDE_COMPARE];
	return (a->cost * a->exposure + b->cost * b->exposure) / (a->exposure + b->exposure);
}

// With only the degrees of freedom that the part's own runs give.
static struct estimate with_own_freedom(struct estimate estimate, const struct side_cost *measure)
{
	estimate.freedom_terms = estimate.variance * estimate.variance / (measure->runs - 1);
	return estimate;
}

double change_in_errors(const struct noise_model *noise, struct change_test test)
{
	struct part_costs measures = measure(noise->table, test);
	if (!is_usable(&measures))
		return 0;
	const struct side_cost *a = &measures.sides[SIDE_BASE], *b = &measures.sides[SIDE_COMPARE];
	struct scatter scatter = scatter_of(noise, test);
	double common = common_cost(&measures);
	return fabs(b->cost - a->cost) / sqrt(estimate_of(noise, scatter, a, common).variance +
					      estimate_of(noise, scatter, b, common).variance);
}

bool test_change(const struct noise_model *noise, struct change_test test, struct change *change)
{
	struct part_costs measures = measure(noise->table, test);
	if (!is_usable(&measures))
		return false;
	const struct side_cost *a = &measures.sides[SIDE_BASE], *b = &measures.sides[SIDE_COMPARE];
	struct scatter scatter = scatter_of(noise, test), shown = {.measured = scatter.measured};
	*change = NO_CHANGE;
	change->ratio = b->cost / a->cost;
	change->raw_ratio = series_raw_ratio(test.series, noise->table);
	change->scaled = test.scaled;
	ratio_interval(estimate_of(noise, scatter, a, 1 / a->exposure),
		       estimate_of(noise, scatter, b, 1 / b->exposure), &change->low,
		       &change->high);

	double common = common_cost(&measures);
	if (!noise->few_runs)
		shown = scatter;
	change->error = sqrt(estimate_of(noise, shown, a, common).variance +
			     estimate_of(noise, shown, b, common).variance) /
			common;
	struct estimate base = estimate_of(noise, scatter, a, common),
			compare = estimate_of(noise, scatter, b, common);
	change->p_value = welch_p(base, compare);
	// This may be one of the overdispersed methods, whose runs agree by luck.
	if (noise->overdispersed_share > 0 && !noise->few_runs)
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
	ORDER_BY(series_samples(&b->self), series_samples(&a->self));
	return COMPARE(a, b);
}

// The estimate of a variance over its true value, at `z` standard deviations (Wilson and Hilferty).
static double variance_quantile(double z, double freedom)
{
	double spread = 2 / (9 * freedom);
	return pow(1 - spread + z * sqrt(spread), 3);
}

// The usual scatter at which the method's own would be `quantile` times its expectation.
static double excess_scatter(const struct part_costs *measures, double quantile, double freedom)
{
	double sum = 0;
	each_side(side) {
		const struct side_cost *m = &measures->sides[side];
		sum += (m->scatter / quantile - counting_noise(m, m->cost)) * m->runs *
		       (m->runs - 1) / (m->cost * m->cost);
	}
	return sum / freedom;
}

// The factor on counting noise at which the method's own scatter would be `quantile` times its
// expectation.
static double dispersion_of(const struct part_costs *measures, double quantile, double freedom)
{
	double sum = 0;
	each_side(side) {
		const struct side_cost *m = &measures->sides[side];
		sum += m->scatter / quantile / counting_noise(m, m->cost) * (m->runs - 1);
	}
	return sum / freedom;
}

static void estimate_scatter(struct noise_model *noise, const struct part_costs *hottest,
			     size_t count, double freedom)
{
	const struct side_cost *top = &hottest->sides[SIDE_BASE];
	bool clumped = !run_samples_cpu(noise->table->all_runs.items[0]) &&
		       top->cost * top->exposure < CLUMPED_SAMPLES * top->runs;
	double (*excess_of)(const struct part_costs *, double, double) =
		clumped ? dispersion_of : excess_scatter;
	double *usual = clumped ? &noise->dispersion : &noise->usual_scatter;
	struct weighted excess[METHODS_FOR_USUAL_SCATTER];
	size_t used = MIN(count, COUNT_OF(excess));
	for (size_t i = 0; i < used; i++)
		excess[i] = (struct weighted){
			excess_of(&hottest[i], variance_quantile(0, freedom), freedom), 1};
	*usual = fmax(*usual, weighted_median(excess, used));
	// Both sides share this estimate, so each has half of its degrees of freedom.
	noise->usual_freedom = freedom * (double)used / 2;

	double overdispersed = variance_quantile(OVERDISPERSED_SCATTER, freedom);
	for (size_t i = 0; i < count; i++) {
		if (excess_of(&hottest[i], overdispersed, freedom) > *usual)
			noise->overdispersed_share += 1 / (double)count;
	}
}

struct clrtrace_error *noise_init(struct noise_model *noise, const struct diff_table *table,
				  const struct diff *diff)
{
	*noise = (struct noise_model){table, diff->few_runs, machine_scatter(table, diff),
				      .dispersion = 1, .usual_freedom = 1};
	vec_each(run, &table->all_runs)
		noise->weighted += (double)run_working_samples(*run) - (*run)->hidden;
	vec_each(row, &table->rows)
		noise->at_safepoints += row->any->safepoint ? series_weighted(&row->self) : 0;
	vec_each(run, &table->all_runs) {
		if (table->all_runs.count == SIDES && !run_samples_cpu(*run))
			noise->dispersion = fmax(noise->dispersion, run_sampler_fell_behind(*run)
									    ? BUSY_DISPERSION
									    : ONE_RUN_DISPERSION);
	}
	double freedom = (double)table->all_runs.count - SIDES;
	if (freedom < 1)
		return NULL;
	AUTO_VEC VEC(const struct diff_row *) rows = {0};
	vec_each(row, &table->rows) {
		double least = MIN(row->self.samples[SIDE_BASE], row->self.samples[SIDE_COMPARE]);
		if (row_is_judged(row) && least >= SAMPLES_TO_TEST)
			TRY(vec_push(&rows, row));
	}
	vec_sort(&rows, compare_by_samples);
	struct part_costs hottest[METHODS_FOR_OVERDISPERSED_SHARE];
	size_t count = 0;
	for (size_t i = 0; i < MIN(rows.count, COUNT_OF(hottest)); i++) {
		hottest[count] =
			measure(table, (struct change_test){&rows.items[i]->self, .scaled = true});
		count += is_usable(&hottest[count]);
	}
	if (count)
		estimate_scatter(noise, hottest, count, freedom);
	return NULL;
}
