// The textbook parts of a diff. Degrees of freedom need not be whole, and may be infinite.
#pragma once

#include "base/error.h"

// Two-sided: the chance that |T| is at least |t|.
double student_p(double t, double freedom);

// The t whose two-sided chance is `p`, for 0 < p < 1.
double student_critical(double p, double freedom);

// A mean and the variance of that mean. `freedom_terms` is the sum, over the parts of the variance
// that were estimated, of each one's square over its degrees of freedom: Satterthwaite's
// denominator.
struct estimate {
	double mean, variance, freedom_terms;
};

// From at least one value; one has a variance of 0.
struct estimate estimate_mean(const double *values, size_t count);

double welch_freedom(struct estimate a, struct estimate b);

// Welch's two-sided test of equal means.
double welch_p(struct estimate a, struct estimate b);

// Fieller's 95% interval for b.mean / a.mean, of means that cannot be negative.
void ratio_interval(struct estimate a, struct estimate b, double *low, double *high);

struct hypothesis {
	double *p;
	double weight; // above 0: its part of the error rate, against that of the others
};

// Holm's step-down correction, in place. Reorders `tests`.
void holm_adjust(struct hypothesis *tests, size_t count);

struct weighted {
	double value, weight;
};

// Of at least one item, which it reorders. Of two in the middle, it is the larger.
double weighted_median(struct weighted *items, size_t count);
