#include "profile/statistics.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define assert_near(value, wanted, error) assert_true(fabs((value) - (wanted)) <= (error))

// Rows of the printed table of Student's t, two-sided.
static void critical_values_are_the_tables(void **state)
{
	(void)state;
	static const double chances[] = {0.2, 0.05, 0.01, 0.002};
	static const struct {
		double freedom, t[4];
	} table[] = {
		{1, {3.078, 12.706, 63.657, 318.309}},	{2, {1.886, 4.303, 9.925, 22.327}},
		{4, {1.533, 2.776, 4.604, 7.173}},	{10, {1.372, 2.228, 3.169, 4.144}},
		{30, {1.310, 2.042, 2.750, 3.385}},	{100, {1.290, 1.984, 2.626, 3.174}},
		{999999, {1.282, 1.960, 2.576, 3.090}}, {INFINITY, {1.282, 1.960, 2.576, 3.090}},
	};
	for (size_t i = 0; i < COUNT_OF(table); i++) {
		for (size_t j = 0; j < COUNT_OF(chances); j++)
			assert_near(student_critical(chances[j], table[i].freedom), table[i].t[j],
				    0.0006);
	}
}

// With one or two degrees of freedom the distribution has a closed form.
static void far_tails_keep_their_digits(void **state)
{
	(void)state;
	for (int power = -6; power <= 12; power++) {
		double t = pow(10, power / 2.0), root = sqrt(2 + t * t);
		assert_near(student_p(t, 1) / (2 / M_PI * atan(1 / t)), 1, 1e-9);
		assert_near(student_p(-t, 2) / (2 / (root * (root + t))), 1, 1e-9);
	}
}

// Student's sleep data (1908). R's t.test gives t = -1.8608, df = 17.776 and p = 0.07939.
static void welchs_test_agrees_with_r(void **state)
{
	(void)state;
	static const double first[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
	static const double second[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
	struct estimate a = estimate_mean(first, 10), b = estimate_mean(second, 10);
	assert_near((a.mean - b.mean) / sqrt(a.variance + b.variance), -1.8608, 0.00005);
	assert_near(welch_freedom(a, b), 17.776, 0.0005);
	assert_near(welch_p(a, b), 0.07939, 0.000005);
}

// Fieller's interval holds the ratios r for which the test of b against r times a passes.
static void the_ends_of_an_interval_are_just_significant(void **state)
{
	(void)state;
	struct estimate a = {10, 2, 0}, b = {25, 7, 0};
	double ends[2];
	ratio_interval(a, b, &ends[0], &ends[1]);
	assert_true(ends[0] < 2.5 && 2.5 < ends[1]);
	for (size_t i = 0; i < 2; i++) {
		struct estimate scaled = {a.mean * ends[i], a.variance * ends[i] * ends[i], 0};
		assert_near(welch_p(scaled, b), 0.05, 1e-9);
	}
	ratio_interval((struct estimate){0, 1, 0}, b, &ends[0], &ends[1]);
	assert_true(ends[0] > 1 && isinf(ends[1]));
}

// The usual textbook example, with the results of R's p.adjust.
static void holm_steps_down(void **state)
{
	(void)state;
	double p[] = {0.01, 0.04, 0.03, 0.005};
	static const double adjusted[] = {0.03, 0.06, 0.06, 0.02};
	struct hypothesis tests[] = {{&p[0], 1}, {&p[1], 1}, {&p[2], 1}, {&p[3], 1}};
	holm_adjust(tests, COUNT_OF(tests));
	for (size_t i = 0; i < COUNT_OF(p); i++)
		assert_near(p[i], adjusted[i], 1e-12);

	double heavy = 0.03, light = 0.5;
	holm_adjust((struct hypothesis[]){{&light, 1}, {&heavy, 3}}, 2);
	assert_near(heavy, 0.04, 1e-12);
	assert_near(light, 0.5, 1e-12);
}

static void the_median_heeds_weights(void **state)
{
	(void)state;
	assert_true(weighted_median((struct weighted[]){{3, 1}, {9, 1}, {1, 1}}, 3) == 3);
	assert_true(weighted_median((struct weighted[]){{3, 1}, {9, 5}, {1, 1}}, 3) == 9);
	assert_true(weighted_median((struct weighted[]){{3, 1}, {2, 1}}, 2) == 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_are_the_tables),
		cmocka_unit_test(far_tails_keep_their_digits),
		cmocka_unit_test(welchs_test_agrees_with_r),
		cmocka_unit_test(the_ends_of_an_interval_are_just_significant),
		cmocka_unit_test(holm_steps_down),
		cmocka_unit_test(the_median_heeds_weights),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
