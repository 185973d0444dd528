// Seeded pairs of run sets whose true change is known: how often the diff cries wolf, how often it
// finds a change, and whether its intervals hold the truth.
#include "commands/diff/diff.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum {
	PAIRS = 400,
	RUNS_MAX = 5,
	WATCHED = 1 // the method that may change; method i has 4,000 / (i + 1) samples
};

struct world {
	size_t methods, runs[SIDES];
	double machine; // the standard deviation of a run's log speed
	double jitter;	// the same of each method's, beyond counting
	double wild;	// the same of every fifth method's
	double cooler;	// the share of their samples that all but the watched method lose
};

static const struct world worlds[] = {
	// Quiet enough for a change of a fifth to show.
	{3, {3, 3}, 0.2, 0, 0, 0},
	{3, {3, 3}, 0.2, 0.02, 0, 0},
	{30, {3, 3}, 0, 0, 0, 0},
	{30, {3, 3}, 0.2, 0.02, 0, 0},
	{200, {3, 3}, 0.2, 0, 0, 0},
	{30, {5, 3}, 0.2, 0.02, 0, 0},
	// Too noisy for that, or with too few runs, but no excuse for false alarms.
	{30, {1, 2}, 0.2, 0, 0, 0},
	{30, {1, 1}, 0.2, 0.08, 0, 0},
	{3, {3, 3}, 0.2, 0.1, 0, 0},
	{4, {5, 5}, 0.2, 0.2, 0, 0},
	{30, {3, 3}, 0.2, 0.1, 0, 0},
	{30, {3, 3}, 0.2, 0.01, 0.2, 0},
	{3, {3, 3}, 0.2, 0, 0, 0.75},
};

enum {
	QUIET_WORLDS = 6
};

static double uniform(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005 + 1442695040888963407;
	return ((double)(*seed >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));
	return radius * cos(2 * M_PI * uniform(seed));
}

static uint64_t poisson(uint64_t *seed, double mean)
{
	if (mean > 50)
		return (uint64_t)llround(fmax(0, mean + sqrt(mean) * normal(seed)));
	uint64_t count = 0;
	double left = mean + log(uniform(seed));
	for (; left > 0; count++)
		left += log(uniform(seed));
	return count;
}

static struct run *simulate_run(const struct world *world, double factor, uint64_t *seed)
{
	struct run *run = calloc(1, sizeof(*run));
	assert_non_null(run);
	run->path = "simulated";
	double speed = exp(world->machine * normal(seed));
	for (size_t i = 0; i < world->methods; i++) {
		char name[32];
		snprintf(name, sizeof(name), "M%zu", i);
		double spread = i % 5 == 2 && world->wild ? world->wild : world->jitter;
		double mean = 4000 / (double)(i + 1) * speed * exp(spread * normal(seed));
		uint64_t self = poisson(seed, mean * (i == WATCHED ? factor : 1 - world->cooler));
		assert_null(run_add_method(
			run, (struct run_method){.id = i, .full_name = name, .self = self}));
	}
	assert_null(run_finish(run));
	return run;
}

struct outcome {
	unsigned alarms, found, covered, blamed; // of PAIRS
};

static void score(const struct diff *diff, double factor, struct outcome *outcome)
{
	outcome->alarms += diff->verdict <= DIFF_IMPROVED;
	bool blamed = false;
	vec_each(method, &diff->methods) {
		if (!same_text(method->method->full_name, "M1")) {
			blamed |= method->change.verdict <= DIFF_IMPROVED;
			continue;
		}
		outcome->found +=
			method->change.verdict == (factor > 1 ? DIFF_REGRESSED : DIFF_IMPROVED);
		outcome->covered += method->change.low <= factor && factor <= method->change.high;
	}
	outcome->blamed += blamed;
}

static struct outcome simulate(const struct world *world, double factor)
{
	struct outcome outcome = {0};
	uint64_t seed = 1 + (uint64_t)(world - worlds);
	for (unsigned pair = 0; pair < PAIRS; pair++) {
		struct run *runs[SIDES][RUNS_MAX];
		struct run_set sets[SIDES];
		each_side(side) {
			for (size_t i = 0; i < world->runs[side]; i++)
				runs[side][i] = simulate_run(world, side ? factor : 1, &seed);
			sets[side] = (struct run_set){(const struct run *const *)runs[side],
						      world->runs[side]};
		}
		struct diff diff;
		assert_null(diff_init(&diff, sets[SIDE_BASE], sets[SIDE_COMPARE],
				      &(struct diff_options){.threshold = DIFF_DEFAULT_THRESHOLD}));
		score(&diff, factor, &outcome);
		diff_deinit(&diff);
		each_side(side) {
			for (size_t i = 0; i < sets[side].count; i++)
				run_destroy(runs[side][i]);
		}
	}
	print_message(
		"world %td, x%.2f: of %d, %u alarms, %u found, %u covered, %u blamed another\n",
		world - worlds, factor, PAIRS, outcome.alarms, outcome.found, outcome.covered,
		outcome.blamed);
	return outcome;
}

static void at_most_one_in_twenty_equal_pairs_raises_an_alarm(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(worlds); i++)
		assert_in_range(simulate(&worlds[i], 1).alarms, 0, PAIRS / 20);
}

static void a_fifth_more_or_less_is_found_nine_times_in_ten(void **state)
{
	(void)state;
	for (size_t i = 0; i < QUIET_WORLDS; i++) {
		struct outcome outcome = simulate(&worlds[i], i == 2 ? 0.8 : 1.2);
		assert_in_range(outcome.found, PAIRS * 9 / 10, PAIRS);
		assert_in_range(outcome.covered, PAIRS * 92 / 100, PAIRS);
		assert_in_range(outcome.blamed, 0, PAIRS / 20);
	}
}

static void a_change_is_not_blamed_on_other_methods(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT_OF(worlds); i++)
		assert_in_range(simulate(&worlds[i], 1.5).blamed, 0, PAIRS / 20);
}

static void the_hottest_method_does_not_drag_the_scale_along(void **state)
{
	(void)state;
	assert_in_range(simulate(&worlds[COUNT_OF(worlds) - 1], 1.2).blamed, 0, PAIRS / 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(at_most_one_in_twenty_equal_pairs_raises_an_alarm),
		cmocka_unit_test(a_fifth_more_or_less_is_found_nine_times_in_ten),
		cmocka_unit_test(a_change_is_not_blamed_on_other_methods),
		cmocka_unit_test(the_hottest_method_does_not_drag_the_scale_along),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
