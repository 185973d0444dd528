// A machine's speed differs from run to run, and moves every method alike. Most methods do not
// change, so the median of their ratios finds that common factor, and those near it are the
// yardstick for the rest.
#include "commands/diff/table.h"
#include "profile/statistics.h"

#include <math.h>

enum {
	SAMPLES_TO_VOTE = 10,
	SAMPLES_FOR_A_FULL_VOTE = 200, // so that one hot method cannot outvote the others
};

// A method is steady within this many standard errors of the median, or within this fraction.
#define STEADY_ERRORS 2.5
#define STEADY_MARGIN 0.05

// How many samples a method of cost 1 collects on a side.
static double exposure(const struct table *table, enum side side)
{
	double samples = 0;
	vec_each(replicate, &table->replicates[side])
		samples += 1 / replicate->sample_cost;
	return samples;
}

// `ratio` is that of the steady methods' samples, compare over base. `excess` is its relative
// variance beyond counting.
static bool is_steady(const struct row *row, double ratio, double excess)
{
	double base = row->samples[SIDE_BASE], compare = row->samples[SIDE_COMPARE];
	double error = sqrt(ratio * (base + compare) + excess * compare * ratio * base);
	return row_is_judged(row) &&
	       fabs(compare - ratio * base) <= fmax(STEADY_ERRORS * error, STEADY_MARGIN * compare);
}

static void mark_steady(struct table *table, double ratio, double excess)
{
	vec_each(row, &table->rows)
		row->steady = is_steady(row, ratio, excess);
}

// Of the steady methods' samples, or NaN.
static double steady_ratio(const struct table *table)
{
	double sums[SIDES] = {0};
	vec_each(row, &table->rows) {
		each_side(side)
			sums[side] += row->steady ? row->samples[side] : 0;
	}
	bool enough = MIN(sums[SIDE_BASE], sums[SIDE_COMPARE]) >= SAMPLES_TO_VOTE;
	return enough ? sums[SIDE_COMPARE] / sums[SIDE_BASE] : (double)NAN;
}

// A method that outweighs all the others is no majority. Either it moved or they did, and the
// likelier is the one that leaves the machine's speed nearer to `even`.
static double elect(struct weighted *votes, size_t count, double even)
{
	double total = 0;
	struct weighted *heaviest = votes;
	for (struct weighted *vote = votes; vote < votes + count; vote++) {
		total += vote->weight;
		heaviest = vote->weight > heaviest->weight ? vote : heaviest;
	}
	if (count == 1 || 2 * heaviest->weight < total)
		return weighted_median(votes, count);
	double alone = heaviest->value;
	*heaviest = votes[count - 1];
	double others = weighted_median(votes, count - 1);
	return fabs(log(alone / even)) < fabs(log(others / even)) ? alone : others;
}

// The ratio of samples at equal costs.
static double even_ratio(const struct table *table)
{
	return exposure(table, SIDE_COMPARE) / exposure(table, SIDE_BASE);
}

double sum_steady_methods(struct table *table)
{
	each_side(side) {
		vec_each(replicate, &table->replicates[side]) {
			replicate->steady_samples = 0;
			vec_each(row, &table->rows)
				replicate->steady_samples +=
					row->steady ? row_samples_in(row, side, replicate) : 0;
		}
	}
	return steady_ratio(table) / even_ratio(table);
}

struct clrtrace_error *find_steady_methods(struct table *table, double scatter)
{
	AUTO_VEC VEC(struct weighted) votes = {0};
	vec_each(row, &table->rows) {
		double base = row->samples[SIDE_BASE], compare = row->samples[SIDE_COMPARE];
		double weight = fmin(fmin(base, compare), SAMPLES_FOR_A_FULL_VOTE);
		if (!row_is_judged(row) || weight < SAMPLES_TO_VOTE)
			continue;
		TRY(vec_push(&votes, (struct weighted){compare / base, weight}));
	}
	if (!votes.count)
		return NULL;
	double excess = 0;
	each_side(side)
		excess += scatter / (double)table->replicates[side].count;
	// The second round centres on the steady methods' sum, which is less noisy than a median.
	mark_steady(table, elect(votes.items, votes.count, even_ratio(table)), 0);
	mark_steady(table, steady_ratio(table), excess);
	return NULL;
}
