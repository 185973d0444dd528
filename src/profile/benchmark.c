#include "profile/benchmark.h"

#include "profile/leaves.h"

#include "model/gaps.h"

#include <math.h>

// A loss of less than this share of the measured samples is left alone.
#define NEGLIGIBLE_LOSS 0.01

struct measuring {
	const struct selection *selection;
	const struct profile *profile;
	struct benchmark **by_process;
	struct idmap entries; // by iteration and method: the position in the iteration's list
	bool *waiting;	      // by method index
};

static void measuring_deinit(struct measuring *measuring)
{
	free(measuring->by_process);
	free(measuring->waiting);
	idmap_deinit(&measuring->entries);
}

void benchmark_free(struct benchmark *benchmark)
{
	if (!benchmark)
		return;
	vec_each(iteration, &benchmark->iterations)
		vec_free(&iteration->methods);
	vec_free(&benchmark->iterations);
	free(benchmark->lossy_units);
	free(benchmark);
}

static struct iteration_profile *iteration_at(const struct benchmark *benchmark, int64_t time_ns)
{
	size_t ended = vec_partition(&benchmark->iterations, item,
				     item->iteration.span.until_ns <= time_ns);
	if (ended == benchmark->iterations.count)
		return NULL;
	struct iteration_profile *next = &benchmark->iterations.items[ended];
	return span_holds(next->iteration.span, time_ns) ? next : NULL;
}

static struct clrtrace_error *count_sample(void *context, struct replay *replay,
					   const struct sample *sample)
{
	struct measuring *measuring = context;
	struct benchmark *benchmark = measuring->by_process[sample->thread->process->index];
	struct iteration_profile *iteration =
		benchmark ? iteration_at(benchmark, sample->time_ns) : NULL;
	if (!iteration)
		return NULL;
	iteration->samples++;
	add_weight(&iteration->weight, sample->weight);
	uint64_t units = benchmark->weights_vary ? sample->weight : 1;
	if (iteration->samples_lost && sample->thread == benchmark->busiest)
		add_weight(&benchmark->lossy_units_of_busiest, units);
	location_id leaf;
	TRY(replay_charged_leaf(replay, sample, &leaf));
	const struct version *version = measuring->selection->trace->locations.items[leaf].version;
	if (!version) {
		bool waits;
		TRY(unnamed_sample_waits(measuring->selection->trace, replay, sample, &waits));
		iteration->waiting += waits;
		return NULL;
	}
	if (iteration->samples_lost)
		add_weight(&benchmark->lossy_units[version->method->index], units);
	if (measuring->waiting[version->method->index]) {
		iteration->waiting++;
	} else {
		add_weight(&iteration->weight_by_tier[version->tier], sample->weight);
		iteration->by_tier[version->tier]++;
	}
	uint64_t key = idmap_pair((uint32_t)(iteration - benchmark->iterations.items),
				  version->method->index);
	uint32_t entry;
	TRY(idmap_intern(&measuring->entries, key, iteration->methods.count, &entry));
	if (entry == iteration->methods.count)
		TRY(vec_push(&iteration->methods,
			     (struct iteration_method){version->method, 0, 0}));
	struct iteration_method *method = &iteration->methods.items[entry];
	method->self++;
	add_weight(&method->self_weight, sample->weight);
	return NULL;
}

double iteration_ns_per_op(const struct iteration *iteration)
{
	double ns = (double)(iteration->span.until_ns - iteration->span.from_ns);
	return iteration->operations ? ns / (double)iteration->operations : (double)NAN;
}

bool version_is_early(const struct version *version)
{
	switch (version->tier) {
	case TIER_0:
	case TIER_0_INSTRUMENTED:
	case TIER_1_OSR:
	case TIER_1_INSTRUMENTED:
		return true;
	case TIER_READY_TO_RUN:
		return version->next;
	default:
		return false;
	}
}

static void survey_versions(struct measuring *measuring, const struct process *process,
			    struct benchmark *benchmark)
{
	const struct sample_tally *locations = measuring->profile->locations;
	vec_each(method, &process->methods) {
		struct method_row row = profile_row(measuring->profile, *method);
		measuring->waiting[(*method)->index] = row.waiting;
		method_each_version(version, *method) {
			struct iteration_profile *during =
				iteration_at(benchmark, version->load_ns);
			if (during && tier_is_jitted(version->tier))
				during->compilations++;
			struct sample_tally self = locations[version->location];
			// A GC poll's samples were taken from other code, so its tier says nothing.
			if (row.waiting || row.safepoint || !self.samples ||
			    !version_is_early(version))
				continue;
			benchmark->early_samples += self.samples;
			add_weight(&benchmark->early_weight, self.weight);
			if (!benchmark->hottest_early ||
			    self.weight > locations[benchmark->hottest_early->location].weight)
				benchmark->hottest_early = version;
		}
	}
}

// The time that a unit of weight stands for. EventPipe misses its nominal interval by a third, but
// takes every thread each time, so the busiest thread shows the true one.
static double unit_ns(const struct measuring *measuring, const struct process_profile *profile,
		      double measured_ns)
{
	if (!profile->threads.count)
		return NAN;
	const struct counter_fact *counter = &measuring->selection->trace->counter->description;
	bool vary = profile->benchmark->weights_vary;
	if (vary && same_text(counter->weight_unit, "ns"))
		return 1;
	if (measuring->profile->all_threads || !(counter->interval_ms > 0)) {
		struct sample_tally busiest =
			measuring->profile->threads[profile->threads.items[0]->index];
		uint64_t units = (vary ? busiest.weight : busiest.samples) -
				 profile->benchmark->lossy_units_of_busiest;
		return units ? measured_ns / (double)units : (double)NAN;
	}
	double interval_ns = counter->interval_ms * 1e6;
	if (!vary || same_text(counter->weight_unit, "intervals"))
		return interval_ns;
	// perf in frequency mode adjusts the period so that a sample of mean weight is one
	// interval.
	return interval_ns * (double)profile->total / (double)profile->weights.total;
}

static struct clrtrace_error *find_lossy_iterations(const struct trace *trace,
						    const struct process_profile *profile)
{
	struct benchmark *benchmark = profile->benchmark;
	if (trace_samples_lost(trace) <= NEGLIGIBLE_LOSS * (double)profile->total)
		return NULL;
	vec_each(iteration, &benchmark->iterations) {
		iteration->samples_lost =
			samples_lost_in(profile->process, iteration->iteration.span);
		benchmark->lossy_iterations += iteration->samples_lost;
	}
	if (benchmark->lossy_iterations)
		TRY_ALLOC(benchmark->lossy_units =
				  new_array(trace->method_count, sizeof(uint64_t)));
	return NULL;
}

static void set_unit_cost(const struct measuring *measuring, const struct process_profile *profile)
{
	double ns = 0, operations = 0;
	vec_each(each, &profile->benchmark->iterations) {
		if (each->samples_lost)
			continue;
		ns += (double)(each->iteration.span.until_ns - each->iteration.span.from_ns);
		operations += (double)each->iteration.operations;
	}
	profile->benchmark->ns_per_op_unit =
		operations > 0 ? unit_ns(measuring, profile, ns) / operations : (double)NAN;
}

static struct clrtrace_error *begin_benchmark(struct measuring *measuring,
					      struct process_profile *profile)
{
	const struct selected_process *selected =
		&measuring->selection->processes[profile->process->index];
	struct benchmark *benchmark = profile->benchmark = calloc(1, sizeof(*benchmark));
	TRY_ALLOC(benchmark);
	measuring->by_process[profile->process->index] = benchmark;
	benchmark->name = selected->measured.name;
	benchmark->job = selected->measured.job;
	benchmark->weights_vary = !trace_uniform_weight(measuring->selection->trace);
	double measured_ns = 0;
	vec_each(iteration, &selected->iterations) {
		TRY(vec_push(&benchmark->iterations,
			     (struct iteration_profile){.iteration = *iteration}));
		benchmark->operations =
			add_saturating(benchmark->operations, iteration->operations);
		measured_ns += (double)(iteration->span.until_ns - iteration->span.from_ns);
	}
	double operations = benchmark->operations ? (double)benchmark->operations : (double)NAN;
	benchmark->ns_per_op = measured_ns / operations;
	benchmark->busiest = profile->threads.count ? profile->threads.items[0] : NULL;
	TRY(find_lossy_iterations(measuring->selection->trace, profile));
	survey_versions(measuring, profile->process, benchmark);
	return NULL;
}

struct clrtrace_error *benchmarks_measure(struct profile *profile,
					  const struct selection *selection)
{
	if (!selection->options->benchmark)
		return NULL;
	const struct trace *trace = selection->trace;
	SCOPED(measuring_deinit)
	struct measuring measuring = {
		.selection = selection,
		.profile = profile,
		.by_process = new_array(trace->processes.count, sizeof(struct benchmark *)),
		.waiting = new_array(trace->method_count, sizeof(bool)),
	};
	TRY_ALLOC(measuring.by_process && measuring.waiting);
	vec_each(process, &profile->processes)
		TRY(begin_benchmark(&measuring, process));
	TRY(replay_samples(trace, &selection->filter, count_sample, &measuring));
	vec_each(process, &profile->processes)
		set_unit_cost(&measuring, process);
	return NULL;
}

double benchmark_method_cost(const struct benchmark *benchmark, const struct method_row *row)
{
	if (!benchmark)
		return NAN;
	uint64_t units = benchmark->weights_vary ? row->self.weight : row->self.samples;
	if (benchmark->lossy_units)
		units -= MIN(units, benchmark->lossy_units[row->method->index]);
	return (double)units * benchmark->ns_per_op_unit;
}
