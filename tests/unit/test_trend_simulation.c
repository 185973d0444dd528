// Seeded series whose true changes are known: how often one is made up, and how often one is found
// at the right run.
#include "commands/trend/segments.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
	SERIES = 400,
	RUNS_MAX = 60
};

struct world {
	double noise;		    // the standard deviation of a run's log time
	double slow_share, slow_by; // of runs with the second speed
	double outliers;	    // the share of runs that take 1.1 to 2 times as long
};

static const struct world quiet = {.noise = 0.01}, busy = {.noise = 0.15},
			  spiky = {.noise = 0.01, .outliers = 0.08},
			  two_speeds = {0.01, 0.5, 1.3, 0}, rarely_slow = {0.01, 0.2, 1.15, 0};

static unsigned short seed[3];

static double draw(const struct world *world)
{
	double normal = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
	double time = exp(world->noise * normal);
	time *= erand48(seed) < world->slow_share ? world->slow_by : 1;
	return time * (erand48(seed) < world->outliers ? 1.1 + 0.9 * erand48(seed) : 1);
}

// Shares of the series.
struct outcome {
	double steady, at_the_step, two_modes;
};

// The runs from `step` on are an eighth slower.
static struct outcome simulate(const struct world *world, size_t runs, size_t step, size_t series)
{
	struct outcome outcome = {0};
	SCOPED(segmented_deinit) struct segmented levels = {0};
	memcpy(seed, (unsigned short[]){1, (unsigned short)runs, 3}, sizeof(seed));
	for (size_t each = 0; each < SERIES; each++) {
		double times[RUNS_MAX];
		for (size_t i = 0; i < runs; i++)
			times[i] = draw(world) * (i >= step ? 1.125 : 1);
		assert_null(segment_values(times, runs, &(struct segment_options){0.05, series},
					   &levels));
		const struct segment *segments = levels.segments.items;
		size_t count = levels.segments.count;
		outcome.steady += (double)(count == 1) / SERIES;
		outcome.at_the_step += (double)(count == 2 && segments[1].first == step) / SERIES;
		outcome.two_modes += (double)(segments->modes == 2) / SERIES;
	}
	return outcome;
}

static void steady_series_have_no_change(void **state)
{
	(void)state;
	const struct world *worlds[] = {&quiet, &busy, &spiky, &two_speeds, &rarely_slow};
	for (size_t i = 0; i < COUNT_OF(worlds); i++) {
		for (size_t runs = 6; runs <= RUNS_MAX; runs += runs)
			assert_true(simulate(worlds[i], runs, runs, 1).steady >= 0.95);
	}
}

static void many_series_share_the_chance_of_a_false_alarm(void **state)
{
	(void)state;
	assert_true(simulate(&busy, 30, 30, 20).steady >= 0.99);
}

static void a_step_is_found_at_its_run(void **state)
{
	(void)state;
	assert_true(simulate(&quiet, 6, 3, 1).at_the_step >= 0.95);
	assert_true(simulate(&quiet, 43, 40, 1).at_the_step >= 0.95);
	assert_true(simulate(&(struct world){.noise = 0.03}, 20, 10, 1).at_the_step >= 0.9);
	assert_true(simulate(&spiky, 50, 30, 1).at_the_step >= 0.8);
}

static void two_speeds_are_told_from_noise(void **state)
{
	(void)state;
	assert_true(simulate(&two_speeds, 20, 20, 1).two_modes >= 0.95);
	assert_true(simulate(&rarely_slow, 60, 60, 1).two_modes >= 0.9);
	for (size_t runs = 6; runs <= RUNS_MAX; runs += runs) {
		assert_true(simulate(&busy, runs, runs, 1).two_modes <= 0.02);
		assert_true(simulate(&spiky, runs, runs, 1).two_modes <= 0.07);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_series_have_no_change),
		cmocka_unit_test(many_series_share_the_chance_of_a_false_alarm),
		cmocka_unit_test(a_step_is_found_at_its_run),
		cmocka_unit_test(two_speeds_are_told_from_noise),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
