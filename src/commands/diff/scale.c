// A machine's speed differs from run to run, and moves every method alike. The reference stands for
// that speed: the methods whose code did not change, less those that stand out from the rest.
#include "commands/diff/judge.h"

// A method with this share of the reference leaves it, if it is so many standard errors from the
// rest. Colder ones cannot move it.
#define OUTLIER_SHARE 0.01
#define OUTLIER_ERRORS 2.3

void sum_reference(struct diff_table *table)
{
	struct series *sum = &table->reference;
	table->reference_squares = 0;
	each_side(side) {
		memset(sum->by_run[side], 0, table->runs[side].count * sizeof(double));
		sum->samples[side] = sum->weighted[side] = table->reference_variance[side] = 0;
	}
	vec_each(row, &table->rows) {
		const struct series *self = &row->self;
		if (!self->in_reference)
			continue;
		series_add(sum, table, self);
		table->reference_squares += pow(series_weighted(self), 2);
		each_side(side)
			table->reference_variance[side] +=
				self->weighted[side] * series_mean_weight(self, side);
	}
}

static bool may_be_reference(const struct diff_row *row)
{
	return row_is_judged(row) && !method_has_new_code(row->listed) &&
	       !method_appeared(row->listed) && !method_vanished(row->listed);
}

// How far from 1 a series puts the machine's speed.
static double distance_from_even(const struct series *series, const struct diff_table *table)
{
	return fabs(log(series_raw_ratio(series, table)));
}

typedef VEC(struct series *) series_list;

// The one that stands out most, or NULL. Two methods stand out from each other alike, and then it
// is the one whose plain cost changed more.
static struct series *find_outlier(const struct noise_model *noise, const series_list *hot)
{
	struct series *outlier = NULL, *other = NULL;
	double most = OUTLIER_ERRORS;
	size_t left = 0;
	vec_each(each, hot) {
		if (!(*each)->in_reference)
			continue;
		left++;
		struct series *lesser = *each;
		double errors =
			change_in_errors(noise, (struct change_test){*each, .scaled = true});
		if (errors > most) {
			most = errors;
			lesser = outlier;
			outlier = *each;
		}
		other = lesser ? lesser : other;
	}
	if (!outlier || left < 2)
		return NULL;
	bool swap = left == 2 && distance_from_even(other, noise->table) >
					 distance_from_even(outlier, noise->table);
	return swap ? other : outlier;
}

struct clrtrace_error *find_reference(struct diff_table *table, const struct diff *diff)
{
	vec_each(row, &table->rows)
		row->self.in_reference = may_be_reference(row);
	sum_reference(table);
	AUTO_VEC series_list hot = {0};
	vec_each(row, &table->rows) {
		if (row->self.in_reference && series_samples(&row->self) >= SAMPLES_TO_TEST &&
		    series_weighted(&row->self) >=
			    OUTLIER_SHARE * series_weighted(&table->reference))
			TRY(vec_push(&hot, &row->self));
	}
	struct noise_model noise;
	TRY(noise_init(&noise, table, diff));
	for (struct series *outlier; (outlier = find_outlier(&noise, &hot));) {
		outlier->in_reference = false;
		sum_reference(table);
	}
	return NULL;
}
