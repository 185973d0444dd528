// The test of the whole run. It is never scaled, so it has all the noise of the machine.
#include "commands/diff/judge.h"
#include "profile/statistics.h"

// The least standard deviations of one run, as shares of its cost. They are doubled if nothing
// shows how busy the machine was.
#define LEAST_DEVIATION 0.03
#define FEW_RUNS_DEVIATION 0.13

// A benchmark with less CPU time than this, of its time by the clock, waits by its nature.
#define WAITING_BENCHMARK 0.03

// The machine's load explains a change if it delayed the sampler by this power of it.
#define LOAD_SHARE (1.0 / 3)

enum measure {
	BY_CLOCK,
	BY_SAMPLES
};

// The mean of iterations, or a count of samples, is itself uncertain.
struct run_total {
	double cost, relative_variance;
};

static struct run_total total_by_clock(const struct run *run)
{
	double cost = run_ns_per_op(run), squares = 0, n = 0;
	vec_each(iteration, &run->iterations) {
		if (!(iteration->operations > 0))
			continue;
		squares += pow(iteration->ns / iteration->operations / cost - 1, 2);
		n++;
	}
	return (struct run_total){cost, n > 1 ? squares / (n - 1) / n : 0};
}

// Heavy samples make the variance more than their number.
static struct run_total total_by_samples(const struct run *run, double sample_cost)
{
	double samples = (double)run_working_samples(run), variance = samples;
	vec_each(method, &run->methods) {
		if (method->self)
			variance +=
				method->weighted * (method->weighted / (double)method->self - 1);
	}
	return (struct run_total){samples * sample_cost,
				  samples > 0 ? variance / (samples * samples) : 0};
}

// Both variances are those of one run, over the squared mean.
struct side_total {
	double mean, between_runs, within_run, runs;
};

static struct side_total total_of(const struct diff_table *table, enum side side,
				  enum measure measure)
{
	struct side_total total = {.runs = (double)table->runs[side].count};
	double squares = 0;
	for (size_t i = 0; i < table->runs[side].count; i++) {
		const struct run *run = table->runs[side].items[i];
		struct run_total one =
			measure == BY_CLOCK ? total_by_clock(run)
					    : total_by_samples(run, table->sample_costs[side][i]);
		double step = one.cost - total.mean;
		total.mean += step / (double)(i + 1);
		squares += step * (one.cost - total.mean);
		total.within_run += one.relative_variance / total.runs;
	}
	if (total.runs > 1 && total.mean > 0)
		total.between_runs = squares / (total.runs - 1) / (total.mean * total.mean);
	return total;
}

// A thread that waits for a processor adds to the time by the clock, and to EventPipe's samples.
static double least_scatter(const struct diff_table *table, enum measure measure, bool few_runs)
{
	bool known = true;
	vec_each(run, &table->all_runs)
		known &= run_sampler_delay(*run) > 0 ||
			 (measure == BY_SAMPLES ? run_samples_cpu(*run)
						: run_cpu_ns_per_op(*run) > 0);
	return pow((few_runs ? FEW_RUNS_DEVIATION : LEAST_DEVIATION) * (known ? 1 : 2), 2);
}

struct machine_scatter machine_scatter(const struct diff_table *table, const struct diff *diff)
{
	double squares = 0, freedom = 0;
	each_side(side) {
		struct side_total total = total_of(table, side, BY_SAMPLES);
		squares += (total.between_runs - total.within_run) * (total.runs - 1);
		freedom += total.runs - 1;
	}
	double measured = freedom > 0 ? fmax(0, squares / freedom) : 0;
	return (struct machine_scatter){
		measured,
		diff->few_runs ? fmax(measured, least_scatter(table, BY_SAMPLES, true)) : measured};
}

// Welch's test of the logarithms of the two means.
static struct change test_total(const struct diff_table *table, const struct diff *diff,
				enum measure measure)
{
	struct side_total totals[SIDES] = {total_of(table, SIDE_BASE, measure),
					   total_of(table, SIDE_COMPARE, measure)};
	struct change change = NO_CHANGE;
	change.ratio = change.raw_ratio = totals[SIDE_COMPARE].mean / totals[SIDE_BASE].mean;
	if (!(change.ratio > 0 && isfinite(change.ratio))) {
		change.reason = "a side has no samples";
		return change;
	}
	double allowed =
		fmax(least_scatter(table, measure, true),
		     fmax(totals[SIDE_BASE].between_runs, totals[SIDE_COMPARE].between_runs));
	struct estimate estimates[SIDES];
	double shown = 0;
	each_side(side) {
		const struct side_total *total = &totals[side];
		double variance = fmax(fmax(total->between_runs, total->within_run),
				       least_scatter(table, measure, false)) /
				  total->runs;
		shown += variance;
		estimates[side] =
			diff->few_runs
				? (struct estimate){log(total->mean),
						    (allowed + total->within_run) / total->runs, 0}
				: (struct estimate){log(total->mean), variance,
						    variance * variance / (total->runs - 1)};
	}
	struct estimate a = estimates[SIDE_BASE], b = estimates[SIDE_COMPARE];
	double margin =
		exp(student_critical(0.05, welch_freedom(a, b)) * sqrt(a.variance + b.variance));
	change.low = change.ratio / margin;
	change.high = change.ratio * margin;
	change.error = sqrt(shown);
	change.p_value = welch_p(a, b);
	return change;
}

// Then the clock mostly tells how busy the machine was.
static bool waited_for_processor(const struct diff_table *table, const struct diff *diff)
{
	bool off_cpu = false;
	vec_each(run, &table->all_runs)
		off_cpu |= run_was_off_cpu(*run);
	each_side(side)
		off_cpu &= diff->sides[side].cpu_ns_per_op >=
			   WAITING_BENCHMARK * diff->sides[side].ns_per_op;
	return off_cpu;
}

// EventPipe gives no CPU time. But its sampler is a thread too, and falls behind on a busy machine.
bool may_be_load(const struct diff_table *table, const struct diff *diff, double ratio)
{
	double delays[SIDES] = {0};
	each_side(side) {
		vec_each(run, &table->runs[side])
			delays[side] += run_sampler_delay(*run) / (double)table->runs[side].count;
	}
	return diff->per_operation && fabs(log(ratio)) > log1p(diff->threshold) &&
	       log(delays[SIDE_COMPARE] / delays[SIDE_BASE]) / log(ratio) >= LOAD_SHARE;
}

// Runs that were kept off the CPU may be measured before the JIT has promoted their methods.
bool may_be_late_tiering(const struct diff_table *table, const struct diff *diff, double ratio)
{
	enum side slower = ratio > 1 ? SIDE_COMPARE : SIDE_BASE;
	bool early = false;
	vec_each(run, &table->runs[slower])
		early |= (*run)->not_final_tier;
	return early && diff->few_runs && diff->off_cpu &&
	       table->areas[DIFF_AREA_JIT].samples[slower] > 0 &&
	       same_text(table->runs[SIDE_BASE].items[0]->settings,
			 table->runs[SIDE_COMPARE].items[0]->settings);
}

void test_whole_run(const struct diff_table *table, struct diff *diff)
{
	const char *mismatch = reason_not_to_compare(table, diff);
	diff->cpu = NO_CHANGE;
	if (!mismatch && diff->sides[SIDE_BASE].cpu_ns_per_op > 0 &&
	    diff->sides[SIDE_COMPARE].cpu_ns_per_op > 0) {
		diff->cpu = test_total(table, diff, BY_SAMPLES);
		diff->off_cpu = waited_for_processor(table, diff);
	}
	diff->whole = test_total(table, diff, diff->per_operation ? BY_CLOCK : BY_SAMPLES);
	if (may_be_load(table, diff, diff->whole.ratio))
		withhold(&diff->whole, DIFF_INCONCLUSIVE, LOAD_REASON);
	// The time of an operation does not come from the sampler.
	if (diff->per_operation && !table->mixed_benchmarks)
		return;
	double ratio = diff->whole.ratio;
	if (mismatch || diff->unknown_period) {
		diff->whole = NO_CHANGE;
		diff->whole.reason = mismatch ? mismatch : "a run does not state its period";
	}
	if (diff->per_operation ||
	    !(diff_mixes_counters(diff) || diff->unknown_period || table->no_whole_iteration))
		diff->whole.ratio = diff->whole.raw_ratio = ratio;
}

static void doubt_total(const struct diff_table *table, const struct diff *diff,
			struct change *change)
{
	if (!change_is_found(change))
		return;
	const char *loss = whole_run_loss(table, diff, change);
	if (loss) {
		withhold(change, DIFF_INCONCLUSIVE, loss);
	} else if (may_be_late_tiering(table, diff, change->ratio)) {
		withhold(change, DIFF_INCONCLUSIVE, LATE_TIERING_REASON);
		change->runs_needed = RUNS_TO_MEASURE_NOISE;
	}
}

void doubt_whole_run(const struct diff_table *table, struct diff *diff)
{
	struct change *whole = &diff->whole, *cpu = &diff->cpu;
	doubt_total(table, diff, whole);
	doubt_total(table, diff, cpu);
	diff->unknown_waits =
		change_is_found(whole) && !diff->per_operation && may_be_unknown_waits(diff);
	if (diff->unknown_waits)
		withhold(whole, DIFF_INCONCLUSIVE, "one side's unnamed samples may be waiting");
	if (!diff->off_cpu || whole->verdict == cpu->verdict)
		return;
	// Work that was spread over threads costs more CPU time, and less by the clock.
	if (change_is_found(whole) && cpu->verdict != DIFF_INCONCLUSIVE)
		withhold(cpu, DIFF_INCONCLUSIVE, "the clock disagrees");
	if (whole->verdict != DIFF_INCONCLUSIVE) {
		withhold(whole, DIFF_INCONCLUSIVE, "time off the CPU could explain it");
	} else if (change_is_found(cpu) && (cpu->ratio > 1) == (whole->ratio > 1)) {
		withhold(whole, cpu->verdict, "by its CPU time");
		whole->runs_needed = 0;
	}
}

bool whole_run_contradicts(const struct diff *diff, double ratio)
{
	const struct change *whole = diff_judged_whole(diff);
	return !isnan(whole->p_value) && (ratio > 1 ? whole->high < 1 : whole->low > 1);
}

// Whole runs of a fixed length cost about the same whatever changed.
bool whole_run_opposes(const struct diff *diff, double ratio)
{
	double whole = diff_judged_whole(diff)->ratio,
	       margin = diff->per_operation ? 1 : 1 + diff->threshold;
	return ratio > 1 ? whole < 1 / margin : whole > margin;
}
