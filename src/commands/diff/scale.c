// A machine's speed differs from run to run, and moves every method alike. Most methods do not
// change, so the median of their ratios finds that common factor, and those near it are the
// reference for the rest.
#include "commands/diff/table.h"
#include "profile/statistics.h"

#include <math.h>

enum {
	MEDIAN_SAMPLES_MIN = 10,
	MEDIAN_WEIGHT_MAX = 200, // so that one hot method cannot outweigh the others
};

// A method is steady within this many standard errors of the median, or within this fraction.
#define STEADY_ERRORS 2.5
#define STEADY_MARGIN 0.05

// How many samples a method of cost 1 collects on a side.
static double exposure(const struct diff_table *table, enum side side)
{
	double samples = 0;
	vec_each(replicate, &table->replicates[side])
		samples += 1 / replicate->sample_cost;
	return samples;
}

// `ratio` is that of the steady methods' samples, compare over base. `excess` is its relative
// variance beyond counting.
static bool is_steady(const struct diff_row *row, double ratio, double excess)
{
	double base = row->weighted[SIDE_BASE], compare = row->weighted[SIDE_COMPARE];
	double mean_weight =
		(row_mean_weight(row, SIDE_COMPARE) + ratio * row_mean_weight(row, SIDE_BASE)) /
		(1 + ratio);
	double error =
		sqrt(ratio * (base + compare) * mean_weight + excess * compare * ratio * base);
	return row_is_judged(row) &&
	       fabs(compare - ratio * base) <= fmax(STEADY_ERRORS * error, STEADY_MARGIN * compare);
}

static void mark_steady(struct diff_table *table, double ratio, double excess)
{
	vec_each(row, &table->rows)
		row->steady = is_steady(row, ratio, excess);
}

// Of the steady methods' samples, or NaN.
static double steady_ratio(const struct diff_table *table)
{
	double samples[SIDES] = {0}, sums[SIDES] = {0};
	vec_each(row, &table->rows) {
		each_side(side) {
			samples[side] += row->steady ? row->samples[side] : 0;
			sums[side] += row->steady ? row->weighted[side] : 0;
		}
	}
	bool enough = MIN(samples[SIDE_BASE], samples[SIDE_COMPARE]) >= MEDIAN_SAMPLES_MIN;
	return enough ? sums[SIDE_COMPARE] / sums[SIDE_BASE] : (double)NAN;
}

// A method that outweighs all the others is no majority. Either it moved or they did, and the
// likelier is the one that leaves the machine's speed nearer to `even`.
static double common_ratio(struct weighted *ratios, size_t count, double even)
{
	double total = 0;
	struct weighted *heaviest = ratios;
	for (struct weighted *each = ratios; each < ratios + count; each++) {
		total += each->weight;
		heaviest = each->weight > heaviest->weight ? each : heaviest;
	}
	if (count == 1 || 2 * heaviest->weight < total)
		return weighted_median(ratios, count);
	double alone = heaviest->value;
	*heaviest = ratios[count - 1];
	double others = weighted_median(ratios, count - 1);
	return fabs(log(alone / even)) < fabs(log(others / even)) ? alone : others;
}

// The ratio of samples at equal costs.
static double even_ratio(const struct diff_table *table)
{
	return exposure(table, SIDE_COMPARE) / exposure(table, SIDE_BASE);
}

double sum_steady_methods(struct diff_table *table)
{
	each_side(side) {
		vec_each(replicate, &table->replicates[side]) {
			replicate->steady = 0;
			vec_each(row, &table->rows)
				replicate->steady +=
					row->steady ? row_weighted_in(row, side, replicate) : 0;
		}
		table->steady[side] = (struct steady_sum){0};
		vec_each(row, &table->rows) {
			double weighted = row->steady ? row->weighted[side] : 0;
			table->steady[side].weighted += weighted;
			table->steady[side].variance += weighted * row_mean_weight(row, side);
		}
	}
	return steady_ratio(table) / even_ratio(table);
}

struct clrtrace_error *find_steady_methods(struct diff_table *table, double scatter)
{
	AUTO_VEC VEC(struct weighted) ratios = {0};
	vec_each(row, &table->rows) {
		double base = row->samples[SIDE_BASE], compare = row->samples[SIDE_COMPARE];
		double weight = fmin(fmin(base, compare), MEDIAN_WEIGHT_MAX);
		if (!row_is_judged(row) || weight < MEDIAN_SAMPLES_MIN)
			continue;
		double ratio = row->weighted[SIDE_COMPARE] / row->weighted[SIDE_BASE];
		TRY(vec_push(&ratios, (struct weighted){ratio, weight}));
	}
	if (!ratios.count)
		return NULL;
	double excess = 0;
	each_side(side)
		excess += scatter / (double)table->replicates[side].count;
	// The second round centres on the steady methods' sum, which is less noisy than a median.
	mark_steady(table, common_ratio(ratios.items, ratios.count, even_ratio(table)), 0);
	mark_steady(table, steady_ratio(table), excess);
	return NULL;
}
