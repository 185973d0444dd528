#include "profile/statistics.h"

#include <math.h>

// The regularized incomplete beta function, by the continued fraction of Abramowitz and Stegun
// 26.5.8 and Lentz's method. It converges quickly for x below (a + 1) / (a + b + 2).
static double beta_fraction(double x, double a, double b)
{
	double value = 1, c = 1, d = 0;
	for (unsigned step = 1; step < 2000; step++) {
		double m = floor(step / 2.0);
		double term = step % 2 ? -(a + m) * (a + b + m) : m * (b - m);
		term *= x / ((a + step - 1) * (a + step));
		d = 1 + term * d;
		c = 1 + term / c;
		d = 1 / (fabs(d) < 1e-300 ? 1e-300 : d);
		c = fabs(c) < 1e-300 ? 1e-300 : c;
		value *= c * d;
		if (fabs(c * d - 1) < 1e-14)
			break;
	}
	int sign;
	double log_beta = lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
	return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * value);
}

double student_p(double t, double freedom)
{
	if (freedom > 1e6 || t == 0 || isinf(t))
		return erfc(fabs(t) / M_SQRT2);
	double a = freedom / 2, x = freedom / (freedom + t * t);
	if (x < (a + 1) / (a + 2.5))
		return beta_fraction(x, a, 0.5);
	return 1 - beta_fraction(t * t / (freedom + t * t), 0.5, a);
}

double student_critical(double p, double freedom)
{
	double low = 0, high = 4;
	while (student_p(high, freedom) > p)
		high *= 2;
	for (unsigned step = 0; step < 36; step++) {
		double middle = (low + high) / 2;
		*(student_p(middle, freedom) > p ? &low : &high) = middle;
	}
	return high;
}

struct estimate estimate_mean(const double *values, size_t count)
{
	double n = (double)count, sum = 0, squares = 0;
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	double mean = sum / n;
	if (count < 2)
		return (struct estimate){.mean = mean};
	for (size_t i = 0; i < count; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	double variance = squares / (n - 1) / n;
	return (struct estimate){mean, variance, variance * variance / (n - 1)};
}

double welch_freedom(struct estimate a, struct estimate b)
{
	double variance = a.variance + b.variance,
	       freedom_terms = a.freedom_terms + b.freedom_terms;
	return freedom_terms > 0 ? fmax(1, variance * variance / freedom_terms) : (double)INFINITY;
}

double welch_p(struct estimate a, struct estimate b)
{
	if (a.mean == b.mean)
		return 1;
	return student_p((b.mean - a.mean) / sqrt(a.variance + b.variance), welch_freedom(a, b));
}

void ratio_interval(struct estimate a, struct estimate b, double *low, double *high)
{
	// The roots of (b - ratio a)^2 = t^2 (var b + ratio^2 var a).
	double t = student_critical(0.05, welch_freedom(a, b));
	double square = a.mean * a.mean - t * t * a.variance;
	double constant = b.mean * b.mean - t * t * b.variance;
	double cross = a.mean * b.mean;
	double sum = cross + sqrt(fmax(0, cross * cross - square * constant));
	*low = constant > 0 ? constant / sum : 0;
	*high = square > 0 ? sum / square : (double)INFINITY;
}

static int compare_hypotheses(const void *first, const void *second)
{
	const struct hypothesis *a = first, *b = second;
	ORDER_BY(*a->p / a->weight, *b->p / b->weight);
	return COMPARE(b->weight, a->weight);
}

void holm_adjust(struct hypothesis *tests, size_t count)
{
	qsort(tests, count, sizeof(*tests), compare_hypotheses);
	double weight_left = 0, largest = 0;
	for (size_t i = count; i-- > 0;) {
		weight_left += tests[i].weight;
		*tests[i].p *= weight_left / tests[i].weight;
	}
	for (size_t i = 0; i < count; i++)
		*tests[i].p = largest = fmax(largest, fmin(1, *tests[i].p));
}

static int compare_weighted(const void *first, const void *second)
{
	const struct weighted *a = first, *b = second;
	ORDER_BY(a->value, b->value);
	return COMPARE(a->weight, b->weight);
}

double weighted_median(struct weighted *items, size_t count)
{
	qsort(items, count, sizeof(*items), compare_weighted);
	double total = 0, below = 0;
	for (size_t i = 0; i < count; i++)
		total += items[i].weight;
	for (size_t i = 0; i + 1 < count; i++) {
		below += items[i].weight;
		if (2 * below > total)
			return items[i].value;
	}
	return items[count - 1].value;
}
