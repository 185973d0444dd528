// The test of one method, group or area. Three runs estimate a variance badly, so the t-test gets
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

// The least standard deviation of one run, as a share of the cost. Counting noise counts towards
// it: a timer samples more evenly than chance would, which leaves room for the rest where counts
// are low.
#define LEAST_DEVIATION 0.035
#define FEW_RUNS_DEVIATION 0.10
#define AREA_DEVIATION 0.15
#define FEW_RUNS_AREA_DEVIATION 0.30

// A stall, or a late promotion, gives a method samples whatever its own cost. So does a varying
// part of those in safepoint frames, which belong to other methods. The standard deviation of these
// stray samples is the largest of a count, a share of the run, and a share of those frames.
#define STRAY_SAMPLES 10
#define STRAY_OF_RUN 0.004
#define STRAY_OF_SAFEPOINTS 0.06

// EventPipe samples a thread that waits for a processor again and again in one place, which
// multiplies counting noise. That outweighs all other scatter if no method has so many samples a
// run.
#define CLUMPED_SAMPLES 600
#define BUSY_DISPERSION 2.2 // the factor, if the sampler fell behind and no side has two runs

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

// A count that is low by chance must not also shrink its own noise.
static double common_cost(const struct part_costs *measures)
{
	const struct side_cost *a = &measures->sides[SIDE_BASE],
			       *b = &measures->sides[SIDE_COMPARE];
	return (a->cost * a->exposure + b->cost * b->exposure) / (a->exposure + b->exposure);
}

// The noise of one run.
struct part_noise {
	double measured, least; // scatters. `least` includes counting noise
	double stray;		// a standard deviation, whatever the part's cost
	double own;		// what the part's own runs add, as a multiple of the floor
	double own_freedom;
};

// Of the side's cost, if that truly is `cost`. `*usual` is the part that other methods showed.
static double floor_of(const struct noise_model *noise, const struct part_noise *part,
		       const struct side_cost *measure, double cost, double *usual)
{
	double unit = cost * cost / measure->runs, counting = counting_noise(measure, cost);
	double stray =
		fmin(cost, fmax(part->stray, STRAY_SAMPLES * measure->runs / measure->exposure));
	*usual = part->measured * unit + (noise->dispersion - 1) * counting;
	// A reference that is small by chance inflates the cost that was measured.
	double by_reference =
		measure->cost * fmin(1, STRAY_SAMPLES * measure->runs / measure->reference);
	double least = fmax(part->least * unit, by_reference * by_reference / measure->runs);
	return fmax(counting + *usual, least) + stray * stray / measure->runs;
}

static struct part_noise noise_of_part(const struct noise_model *noise, struct change_test test,
				       const struct part_costs *measures, bool few_runs)
{
	double deviation = few_runs ? FEW_RUNS_DEVIATION : LEAST_DEVIATION;
	double area = few_runs ? FEW_RUNS_AREA_DEVIATION : AREA_DEVIATION;
	double whole = common_cost(measures) * noise->weighted / series_weighted(test.series);
	double of_run =
		fmax(STRAY_OF_RUN, STRAY_OF_SAFEPOINTS * noise->at_safepoints / noise->weighted);
	struct part_noise part = {.measured = noise->usual_scatter,
				  .least = pow(test.is_area ? area : deviation, 2),
				  .stray = of_run * whole,
				  .own_freedom = (double)noise->table->all_runs.count - SIDES};
	if (test.scaled) {
		part.least +=
			deviation * deviation * reference_concentration(noise->table, test.series);
	} else {
		part.measured += noise->machine.measured;
		part.least += noise->machine.allowed;
	}
	double multiple = 0, usual;
	each_side(side) {
		const struct side_cost *m = &measures->sides[side];
		if (m->scatter > 0)
			multiple += m->scatter / floor_of(noise, &part, m, m->cost, &usual) *
				    (m->runs - 1) / part.own_freedom;
	}
	part.own = fmax(0, multiple - 1);
	return part;
}

// Both sides share the estimate of the part's own scatter, so each has half of its degrees of
// freedom.
static struct estimate estimate_at(const struct noise_model *noise, const struct part_noise *part,
				   const struct side_cost *measure, double cost)
{
	double usual, floor = floor_of(noise, part, measure, cost, &usual), own = part->own * floor;
	if (noise->few_runs)
		return (struct estimate){measure->cost, floor + own, 0};
	return (struct estimate){measure->cost, floor + own,
				 own * own / (part->own_freedom / 2) +
					 usual * usual / noise->usual_freedom};
}

// The standard error of the difference, if there is none.
static double error_of(const struct noise_model *noise, const struct part_noise *part,
		       const struct part_costs *measures)
{
	double variance = 0;
	each_side(side)
		variance += estimate_at(noise, part, &measures->sides[side], common_cost(measures))
				    .variance;
	return sqrt(variance);
}

// With only the degrees of freedom that the part's own runs give.
static struct estimate with_own_freedom(struct estimate estimate, const struct part_noise *part)
{
	estimate.freedom_terms = estimate.variance * estimate.variance / (part->own_freedom / 2);
	return estimate;
}

double change_in_errors(const struct noise_model *noise, struct change_test test)
{
	struct part_costs measures = measure(noise->table, test);
	if (!is_usable(&measures) || !(common_cost(&measures) > 0))
		return 0;
	struct part_noise part = noise_of_part(noise, test, &measures, noise->few_runs);
	return fabs(measures.sides[SIDE_COMPARE].cost - measures.sides[SIDE_BASE].cost) /
	       error_of(noise, &part, &measures);
}

// Where safepoint frames have most samples, the few of the reference come and go by chance.
static bool reference_may_be_strays(const struct noise_model *noise,
				    const struct side_cost *measure)
{
	return measure->reference / measure->runs <
	       STRAY_OF_SAFEPOINTS * noise->at_safepoints / (double)noise->table->all_runs.count;
}

bool test_change(const struct noise_model *noise, struct change_test test, struct change *change)
{
	struct part_costs measures = measure(noise->table, test);
	const struct side_cost *a = &measures.sides[SIDE_BASE], *b = &measures.sides[SIDE_COMPARE];
	if (!is_usable(&measures) || reference_may_be_strays(noise, a) ||
	    reference_may_be_strays(noise, b))
		return false;
	struct part_noise part = noise_of_part(noise, test, &measures, noise->few_runs),
			  with_more_runs = noise->few_runs
						   ? noise_of_part(noise, test, &measures, false)
						   : part;
	double common = common_cost(&measures);
	*change = NO_CHANGE;
	change->ratio = b->cost / a->cost;
	change->raw_ratio = series_raw_ratio(test.series, noise->table);
	change->scaled = test.scaled;
	change->error = error_of(noise, &with_more_runs, &measures) / common;
	ratio_interval(estimate_at(noise, &part, a, fmax(a->cost, 1 / a->exposure)),
		       estimate_at(noise, &part, b, fmax(b->cost, 1 / b->exposure)), &change->low,
		       &change->high);
	struct estimate base = estimate_at(noise, &part, a, common),
			compare = estimate_at(noise, &part, b, common);
	change->p_value = welch_p(base, compare);
	// This may be one of the overdispersed methods, whose runs agree by luck.
	if (noise->overdispersed_share > 0 && !noise->few_runs)
		change->p_value =
			fmax(change->p_value, noise->overdispersed_share *
						      welch_p(with_own_freedom(base, &part),
							      with_own_freedom(compare, &part)));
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
		if (table->all_runs.count == SIDES && run_sampler_fell_behind(*run))
			noise->dispersion = BUSY_DISPERSION;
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
