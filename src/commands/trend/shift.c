// Whether some consecutive runs differ from the rest: the test of circular binary segmentation
// (Olshen, Venkatraman, Lucito and Wigler, Biostatistics 5, 2004). Its reference is the same runs
// in random orders, so outliers and a second speed, which any order has, raise no alarm.
#include "commands/trend/segments.h"

#include <math.h>

// The chance that Student's test takes a steady series for changed. The random orders have twice
// that. The series share both.
#define ALPHA 0.01

enum {
	ORDERS_AS_EXTREME = 10, // with so many, a test has failed; it sets how many are drawn
	ORDERS_MAX = 50000,
	ORDERS_TO_BE_SURE = 200, // of a step three times as strong as in any of them
	SHORT_SERIES = 12,
	LATEST_RUNS = 6, // more are found by their ranks
};

// Both have the mean 0. Values show a few runs that are far off, and ranks a small shift among
// large outliers.
struct run_score {
	double value, rank;
};

// In the order in which they are trusted to say where the shift is.
enum shift_test {
	TEST_STEP,	 // of ranks
	TEST_LATEST,	 // the last few runs are all among the slowest, or the fastest
	TEST_ARC,	 // a shift that was undone
	TEST_NEIGHBOURS, // several of those: the serial correlation
	SHIFT_TESTS
};

struct test_result {
	double statistic;
	struct run_range range;
};

struct sorted_run {
	double log_value;
	size_t index;
};

static int compare_runs(const void *first, const void *second)
{
	const struct sorted_run *a = first, *b = second;
	ORDER_BY(a->log_value, b->log_value);
	return COMPARE(a->index, b->index);
}

static bool are_consecutive(const struct sorted_run *runs, size_t count)
{
	size_t first = SIZE_MAX, last = 0;
	for (size_t i = 0; i < count; i++) {
		first = MIN(first, runs[i].index);
		last = MAX(last, runs[i].index);
	}
	return last - first + 1 == count;
}

static double mean_of(const struct sorted_run *runs, size_t count)
{
	double sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += runs[i].log_value;
	return sum / (double)count;
}

static double squares_of(const struct sorted_run *runs, size_t count)
{
	double mean = mean_of(runs, count), squares = 0;
	for (size_t i = 0; i < count; i++)
		squares += pow(runs[i].log_value - mean, 2);
	return squares;
}

// The same, but a step of their own is no noise.
static double noise_squares(const struct sorted_run *sorted, size_t count)
{
	double least = squares_of(sorted, count);
	for (size_t low = RUNS_TO_LAST; count <= SHORT_SERIES && low + RUNS_TO_LAST <= count;
	     low++) {
		if (are_consecutive(sorted, low) && are_consecutive(sorted + low, count - low))
			least = fmin(least, squares_of(sorted, low) +
						    squares_of(sorted + low, count - low));
	}
	return least;
}

// Student's test, with one variance, of the `low` smallest values against the others.
static double pooled_p(const struct sorted_run *sorted, size_t low, size_t count)
{
	size_t high = count - low;
	double freedom = (double)count - 2;
	double variance =
		(noise_squares(sorted, low) + noise_squares(sorted + low, high)) / freedom;
	return student_p((mean_of(sorted + low, high) - mean_of(sorted, low)) /
				 sqrt(variance * (1 / (double)low + 1 / (double)high)),
			 freedom);
}

// A short series has too few orders to make any rare. There, consecutive runs that are all slower
// than every other, or all faster, are put to Student's test, corrected for the places they might
// have had.
static struct run_range find_clean_shift(const struct sorted_run *sorted, size_t count,
					 double alpha)
{
	struct run_range best = {0};
	double places = (double)(count - RUNS_TO_TELL + 1), best_p = alpha;
	for (int slow = 0; slow < 2; slow++) {
		struct run_range range = {count, 0};
		for (size_t taken = 1; taken + RUNS_TO_LAST <= count; taken++) {
			size_t index = sorted[slow ? count - taken : taken - 1].index;
			range = (struct run_range){MIN(range.first, index),
						   MAX(range.end, index + 1)};
			size_t low = slow ? count - taken : taken;
			if (taken < RUNS_TO_LAST || range.end - range.first != taken ||
			    sorted[low - 1].log_value == sorted[low].log_value)
				continue;
			bool inside = range.first && range.end < count;
			double p = pooled_p(sorted, low, count) * places *
				   (inside ? (double)count : 1);
			if (p < best_p) {
				best_p = p;
				best = range;
			}
		}
	}
	return best;
}

// How many runs at one end of the sorted ones lie beyond a gap, if too few to be a change.
static size_t count_strays(const struct sorted_run *end, ptrdiff_t inward, double gap)
{
	ptrdiff_t count = RUNS_TO_LAST - 1;
	while (count &&
	       fabs(end[count * inward].log_value - end[(count - 1) * inward].log_value) <= gap)
		count--;
	return (size_t)count;
}

// The same as if the series had none of those. That makes the rest look steadier than it is, so
// the test is stricter.
static struct clrtrace_error *find_shift_among_strays(const struct sorted_run *sorted, size_t count,
						      double gap, double alpha,
						      struct run_range *shift)
{
	size_t low = count_strays(sorted, 1, gap), high = count_strays(sorted + count - 1, -1, gap);
	size_t kept = count - low - high;
	if (kept == count || kept < RUNS_TO_TELL)
		return NULL;
	AUTO(free) struct sorted_run *rest = new_array(kept, sizeof(*rest));
	AUTO(free) size_t *origins = new_array(kept, sizeof(*origins));
	TRY_ALLOC(rest && origins);
	for (size_t i = 0; i < kept; i++) {
		rest[i] = sorted[low + i];
		for (size_t stray = 0; stray < low + high; stray++)
			rest[i].index -= sorted[stray < low ? stray : kept + stray].index <
					 sorted[low + i].index;
		origins[rest[i].index] = sorted[low + i].index;
	}
	struct run_range found = find_clean_shift(rest, kept, alpha / 5);
	if (found.end)
		*shift = (struct run_range){found.first ? origins[found.first] : 0,
					    found.end < kept ? origins[found.end] : count};
	return NULL;
}

// Fewer runs than make a change cannot outweigh the rest: the most extreme are pulled in.
static void score_runs(const struct sorted_run *sorted, size_t count, struct run_score *scores)
{
	double low = sorted[RUNS_TO_LAST - 1].log_value,
	       high = sorted[count - RUNS_TO_LAST].log_value, mean = 0;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && sorted[end].log_value == sorted[first].log_value)
			end++;
		struct run_score score = {fmin(fmax(sorted[first].log_value, low), high),
					  ((double)(first + end) - (double)count) / 2};
		for (size_t i = first; i < end; i++)
			scores[sorted[i].index] = score;
		mean += score.value * (double)(end - first) / (double)count;
	}
	for (size_t i = 0; i < count; i++)
		scores[i].value -= mean;
}

// `sum` is that of the range's scores. The statistic rises with the t of the range against the
// rest.
static void try_range(struct test_result *result, double sum, size_t first, size_t end,
		      size_t count)
{
	double sizes = (double)((end - first) * (count - (end - first)));
	if (sum * sum > result->statistic * sizes)
		*result = (struct test_result){sum * sum / sizes, {first, end}};
}

// One over the chance that so many runs are all as far out as the least extreme of them.
static struct test_result test_latest(const struct run_score *scores, size_t count)
{
	struct test_result result = {0};
	double lowest = INFINITY, highest = -INFINITY, all = (double)count;
	for (size_t size = 1; size <= MIN(count / 2, LATEST_RUNS); size++) {
		lowest = fmin(lowest, scores[count - size].rank);
		highest = fmax(highest, scores[count - size].rank);
		double as_far_out = (all + 1) / 2 - fmax(lowest, -highest), odds = 1;
		for (size_t i = 0; i < size; i++)
			odds *= (all - (double)i) / fmax(1, as_far_out - (double)i);
		if (size >= RUNS_TO_LAST && odds > result.statistic)
			result = (struct test_result){odds, {count - size, count}};
	}
	return result;
}

// `sums` is room for `count` + 1.
static void run_tests(const struct run_score *scores, size_t count, double *sums,
		      struct test_result results[SHIFT_TESTS])
{
	memset(results, 0, SHIFT_TESTS * sizeof(*results));
	double ranks = 0, neighbours = 0;
	for (size_t end = 1; end <= count; end++) {
		sums[end] = sums[end - 1] + scores[end - 1].value;
		ranks += scores[end - 1].rank;
		neighbours += end < count ? scores[end - 1].value * scores[end].value : 0;
		if (end >= RUNS_TO_LAST && end + RUNS_TO_LAST <= count)
			try_range(&results[TEST_STEP], ranks, 0, end, count);
	}
	results[TEST_LATEST] = test_latest(scores, count);
	// Long arcs are tried at some lengths only, as their ends are placed anew later.
	for (size_t size = RUNS_TO_LAST; size + RUNS_TO_LAST <= count; size += MAX(size / 4, 1)) {
		for (size_t first = 0; first + size <= count; first++)
			try_range(&results[TEST_ARC], sums[first + size] - sums[first], first,
				  first + size, count);
	}
	results[TEST_NEIGHBOURS] = (struct test_result){neighbours, results[TEST_STEP].range};
}

// Fisher and Yates's, by Knuth's linear congruential generator. Its seed is fixed, so that the same
// input gives the same answer.
static void shuffle(struct run_score *scores, size_t count, uint64_t *state)
{
	for (size_t left = count; left > 1; left--) {
		*state = *state * 6364136223846793005U + 1442695040888963407U;
		size_t other = (size_t)((*state >> 32) * left >> 32);
		struct run_score last = scores[left - 1];
		scores[left - 1] = scores[other];
		scores[other] = last;
	}
}

// It stops once every test has failed, which in a steady series is soon, or once a step is sure.
static struct clrtrace_error *test_orders(struct run_score *scores, size_t count, double alpha,
					  struct run_range *shift)
{
	AUTO(free) double *sums = new_array(count + 1, sizeof(*sums));
	TRY_ALLOC(sums);
	struct test_result observed[SHIFT_TESTS], drawn[SHIFT_TESTS];
	run_tests(scores, count, sums, observed);
	size_t orders = (size_t)fmin(ORDERS_AS_EXTREME / alpha, ORDERS_MAX);
	size_t allowed = (size_t)fmax(1, round((double)orders * alpha));
	size_t as_extreme[SHIFT_TESTS] = {0}, failed = 0;
	uint64_t state = 1;
	double strongest = 0;
	for (size_t order = 0; order < orders && failed < SHIFT_TESTS; order++) {
		TRY(interrupt_check());
		shuffle(scores, count, &state);
		run_tests(scores, count, sums, drawn);
		for (enum shift_test test = 0; test < SHIFT_TESTS; test++) {
			double statistic = observed[test].statistic;
			if (drawn[test].statistic >= statistic - 1e-9 * fabs(statistic))
				failed += ++as_extreme[test] == allowed;
		}
		strongest = fmax(strongest, drawn[TEST_STEP].statistic);
		if (order == ORDERS_TO_BE_SURE && observed[TEST_STEP].statistic > 3 * strongest)
			break;
	}
	for (enum shift_test test = 0; test < SHIFT_TESTS && !shift->end; test++) {
		if (as_extreme[test] < allowed)
			*shift = observed[test].range;
	}
	return NULL;
}

struct clrtrace_error *find_shift(const struct measurement *items, size_t count,
				  const struct segment_options *options, struct run_range *shift)
{
	*shift = (struct run_range){0};
	if (count < RUNS_TO_TELL)
		return NULL;
	AUTO(free) struct sorted_run *sorted = new_array(count, sizeof(*sorted));
	AUTO(free) struct run_score *scores = new_array(count, sizeof(*scores));
	TRY_ALLOC(sorted && scores);
	for (size_t i = 0; i < count; i++)
		sorted[i] = (struct sorted_run){log(items[i].value), i};
	qsort(sorted, count, sizeof(*sorted), compare_runs);
	if (sorted[count - 1].log_value - sorted[0].log_value <= log1p(options->threshold))
		return NULL;
	double alpha = ALPHA / (double)options->series;
	*shift = find_clean_shift(sorted, count, alpha);
	if (!shift->end)
		TRY(find_shift_among_strays(sorted, count, log1p(options->threshold), alpha,
					    shift));
	if (shift->end)
		return NULL;
	score_runs(sorted, count, scores);
	return test_orders(scores, count, 2 * alpha / SHIFT_TESTS, shift);
}
