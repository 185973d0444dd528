#include "profile/benchmark.h"

#include <math.h>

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
	free(benchmark);
}

static struct iteration_profile *iteration_at(const struct benchmark *benchmark, int64_t time_ns)
{
	size_t ended = vec_partition(&benchmark->iterations, item,
				     item->iteration.span.until_ns <= time_ns);
	struct iteration_profile *next = benchmark->iterations.items + ended;
	return ended < benchmark->iterations.count && span_holds(next->iteration.span, time_ns)
		       ? next
		       : NULL;
}

static struct clrtrace_error *count_sample(void *context, struct replay *replay,
					   const struct sample *sample)
{
	struct measuring *measuring = context;
	const struct benchmark *benchmark = measuring->by_process[sample->thread->process->index];
	struct iteration_profile *iteration =
		benchmark ? iteration_at(benchmark, sample->time_ns) : NULL;
	if (!iteration)
		return NULL;
	iteration->samples++;
	const struct version *version =
		measuring->selection->trace->locations.items[replay_leaf(replay, sample, NULL)]
			.version;
	if (!version)
		return NULL;
	if (measuring->waiting[version->method->index])
		iteration->waiting++;
	else
		iteration->by_tier[version->tier]++;
	uint64_t key = idmap_pair((uint32_t)(iteration - benchmark->iterations.items),
				  version->method->index);
	uint32_t entry = idmap_get(&measuring->entries, key);
	if (entry == ID_NONE) {
		entry = (uint32_t)iteration->methods.count;
		TRY(vec_push(&iteration->methods, (struct iteration_method){version->method, 0}));
		TRY(idmap_put(&measuring->entries, key, entry));
	}
	iteration->methods.items[entry].self++;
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
	const struct tally *locations = measuring->profile->locations;
	vec_each(method, &process->methods) {
		struct method_row row = profile_row(measuring->profile, *method);
		measuring->waiting[(*method)->index] = row.waiting;
		method_each_version(version, *method) {
			struct iteration_profile *during =
				iteration_at(benchmark, version->load_ns);
			if (during && tier_is_jitted(version->tier))
				during->compilations++;
			uint64_t samples = locations[version->location].samples;
			// A GC poll's samples were taken from other code, so its tier says nothing.
			if (row.waiting || row.safepoint || !samples || !version_is_early(version))
				continue;
			benchmark->early_samples += samples;
			if (!benchmark->hottest_early ||
			    samples > locations[benchmark->hottest_early->location].samples)
				benchmark->hottest_early = version;
		}
	}
}

// The time that one sample stands for. EventPipe misses its nominal interval by a third, but takes
// every thread each time, so the thread with the most samples tells the true one.
static double sample_ns(const struct measuring *measuring, const struct process_profile *profile,
			double measured_ns)
{
	const struct counter *counter = measuring->selection->trace->counter;
	if (!profile->threads.count)
		return NAN;
	if (!measuring->profile->all_threads && counter->description.interval_ms > 0)
		return counter->description.interval_ms * 1e6;
	return measured_ns /
	       (double)measuring->profile->thread_samples[profile->threads.items[0]->index];
}

static struct clrtrace_error *begin_benchmark(struct measuring *measuring,
					      struct process_profile *profile)
{
	const struct selected_process *selected =
		&measuring->selection->processes[profile->process->index];
	struct benchmark *benchmark = profile->benchmark = calloc(1, sizeof(*benchmark));
	TRY_ALLOC(benchmark);
	measuring->by_process[profile->process->index] = benchmark;
	benchmark->name = selected->benchmark_name;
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
	benchmark->ns_per_op_sample = sample_ns(measuring, profile, measured_ns) / operations;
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
	return replay_samples(trace, &selection->filter, count_sample, &measuring);
}

double benchmark_method_cost(const struct benchmark *benchmark, const struct method_row *row)
{
	return benchmark ? (double)row->self.samples * benchmark->ns_per_op_sample : (double)NAN;
}
