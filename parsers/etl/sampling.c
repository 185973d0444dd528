#include "parsers/etl/sampling.h"

#include "base/limits.h"

#include <stdio.h>

enum {
	TIMER_UNITS_PER_MS = 10000
};

#define SPAN_NEVER ((struct span){TIME_NEVER, TIME_DAWN})

struct sample_source {
	enum sampler sampler;
	uint16_t number;
	uint64_t idle, idle_in_overlap;
	struct span in_this_file;
	struct span covered; // by the earlier file that covers most

	counter_id counter;
	bool weighted;
	uint64_t fates[STACK_FATES];
};

struct sample_interval {
	int64_t time_ns;
	uint32_t number, interval;
	const char *name;
};

struct sample_emitter {
	struct etl_sampling *sampling;
	struct facts *facts;
};

void sampling_deinit(struct etl_sampling *sampling)
{
	join_deinit(&sampling->join);
	sorter_deinit(&sampling->keys.timeline);
	idmap_deinit(&sampling->by_number);
	vec_free(&sampling->sources);
	vec_free(&sampling->intervals);
	pool_deinit(&sampling->names);
	idmap_deinit(&sampling->without_pid);
}

static struct clrtrace_error *find_source(struct etl_sampling *sampling,
					  const struct raw_sample *sample, uint32_t *index)
{
	uint64_t key = idmap_pair(sample->sampler, sample->number);
	*index = idmap_get(&sampling->by_number, key);
	if (*index != ID_NONE)
		return NULL;
	if (sampling->sources.count == LIMIT_COUNTERS)
		return error_new(CLRTRACE_ERROR_LIMIT,
				 "the ETL samples are of more than the limit of %d counters",
				 LIMIT_COUNTERS);
	*index = (uint32_t)sampling->sources.count;
	TRY(vec_push(&sampling->sources, (struct sample_source){.sampler = sample->sampler,
								.number = sample->number,
								.in_this_file = SPAN_NEVER}));
	return idmap_put(&sampling->by_number, key, *index);
}

struct clrtrace_error *sampling_add(struct etl_sampling *sampling, const struct raw_sample *sample)
{
	uint32_t index;
	TRY(find_source(sampling, sample, &index));
	struct sample_source *source = &sampling->sources.items[index];
	int64_t time_ns = sample->taken.time_ns;
	source->in_this_file.from_ns = MIN(source->in_this_file.from_ns, time_ns);
	source->in_this_file.until_ns = MAX(source->in_this_file.until_ns, time_ns + 1);

	bool overlaps = span_holds(source->covered, time_ns);
	sampling->join.files_overlap |= overlaps;
	// A DPC or an interrupt borrows whichever thread was running, and is work even on the idle
	// one.
	if (sample->in_dpc || !join_thread_is_idle(sample->taken.thread))
		return join_add_sample(
			&sampling->join, sample->taken, sample->address,
			(struct sample_origin){index, sampling->files_ended, sample->in_dpc});
	(*(overlaps ? &source->idle_in_overlap : &source->idle))++;
	return NULL;
}

struct clrtrace_error *sampling_set_interval(struct etl_sampling *sampling, int64_t time_ns,
					     uint32_t number, uint32_t interval, const char *name)
{
	if (interval == 0 && !*name)
		return NULL;
	const char *pooled = pool_add(&sampling->names, name);
	TRY_ALLOC(pooled);
	return vec_push(&sampling->intervals,
			(struct sample_interval){time_ns, number, interval, pooled});
}

static int64_t length_ns(struct span span)
{
	return span.from_ns < span.until_ns ? span.until_ns - span.from_ns : 0;
}

void sampling_end_file(struct etl_sampling *sampling)
{
	sampling->files_ended++;
	vec_each(source, &sampling->sources) {
		if (length_ns(source->in_this_file) > length_ns(source->covered))
			source->covered = source->in_this_file;
		source->in_this_file = SPAN_NEVER;
	}
}

static int compare_intervals(const void *first, const void *second)
{
	const struct sample_interval *a = first, *b = second;
	ORDER_BY(a->number, b->number);
	ORDER_BY(a->time_ns, b->time_ns);
	return COMPARE(a->interval, b->interval);
}

// The interval in force, or 0. Samples can precede the first that is stated.
static uint32_t interval_at(const struct etl_sampling *sampling, uint32_t number, int64_t time_ns)
{
	const struct sample_interval *all = sampling->intervals.items;
	size_t next = vec_partition(&sampling->intervals, item,
				    item->number < number ||
					    (item->number == number && item->time_ns <= time_ns));
	if (next > 0 && all[next - 1].number == number && all[next - 1].interval)
		return all[next - 1].interval;
	return next < sampling->intervals.count && all[next].number == number ? all[next].interval
									      : 0;
}

// Tools set the interval just before or just after they start, and put it back at the end. So the
// one that describes a source is in force halfway through.
static struct sample_interval settle_interval(const struct etl_sampling *sampling,
					      const struct sample_source *source)
{
	int64_t halfway_ns = source->covered.from_ns + length_ns(source->covered) / 2;
	struct sample_interval settled = {
		.interval = interval_at(sampling, source->number, halfway_ns)};
	vec_each(stated, &sampling->intervals) {
		if (stated->number == source->number && *stated->name)
			settled.name = stated->name;
	}
	return settled;
}

static void describe(const struct etl_sampling *sampling, struct sample_source *source,
		     struct facts *facts)
{
	struct sample_interval settled = settle_interval(sampling, source);
	char numbered[sizeof("Source65535")];
	snprintf(numbered, sizeof(numbered), "Source%u", source->number);
	struct counter_fact description = {.name = settled.name ? settled.name : numbered};
	if (source->number == 0) {
		description.name = "Timer";
		description.interval_ms = (double)settled.interval / TIMER_UNITS_PER_MS;
		description.measures_cpu = true;
	} else {
		description.interval = settled.interval;
		source->weighted = settled.interval != 0;
		description.weight_unit = settled.interval ? description.name : NULL;
		description.measures_cpu = strstr(description.name, "Cycles") != NULL;
	}
	source->counter = facts_counter(facts, source->sampler, source->number);
	facts_describe_counter(facts, source->counter, &description);
}

static void emit_sample(void *context, const struct joined_sample *sample)
{
	const struct sample_emitter *emitter = context;
	struct sample_source *source = &emitter->sampling->sources.items[sample->source];
	source->fates[sample->fate]++;
	if (sample->at.pid == PID_UNKNOWN)
		facts_fail(emitter->facts,
			   idmap_put(&emitter->sampling->without_pid, sample->at.tid, 0));
	uint64_t weight = source->weighted ? interval_at(emitter->sampling, source->number,
							 sample->at.time_ns)
					   : 0;
	facts_sample(emitter->facts, &(struct sample_fact){.at = sample->at,
							   .counter = source->counter,
							   .stack = sample->stack,
							   .weight = weight});
}

static void emit_dropped_stacks(const struct etl_sampling *sampling, struct facts *facts)
{
	static const char *const causes[STACK_FATES] = {
		[STACK_MISSING] = "no stack was recorded",
		[STACK_UNRESOLVED] =
			"the stack's key is undefined or in doubt, or two stacks compete",
		[STACK_ELSEWHERE] = "the stack does not start at the sampled address",
	};
	for (enum stack_fate fate = STACK_MISSING; fate < STACK_FATES; fate++) {
		uint64_t count = 0;
		vec_each(source, &sampling->sources) {
			// Where no stacks were asked for, none is lost.
			const uint64_t *fates = source->fates;
			if (fates[STACK_JOINED] || fates[STACK_UNRESOLVED] ||
			    fates[STACK_ELSEWHERE])
				count += fates[fate];
		}
		if (count)
			facts_loss(facts, LOSS_STACKS_DROPPED, count, NULL, OFFSET_NONE,
				   "for %" PRIu64 ", %s", count, causes[fate]);
	}
}

// Idle samples are only counted. Where files overlap, they are repeats if the others are.
static void emit_repeats(const struct etl_sampling *sampling, struct facts *facts)
{
	bool repeated = sampling->join.repeated > 0;
	vec_each(source, &sampling->sources)
		facts_idle_samples(facts, source->counter,
				   source->idle + (repeated ? 0 : source->idle_in_overlap));
	if (repeated)
		facts_raise(facts, FINDING(SAMPLES_REPEATED));
}

struct clrtrace_error *sampling_emit(struct etl_sampling *sampling, struct facts *facts)
{
	vec_sort(&sampling->intervals, compare_intervals);
	vec_each(source, &sampling->sources)
		describe(sampling, source, facts);
	if (sampling->join.has_samples) {
		TRY(keys_resolve(&sampling->keys, &sampling->join));
		TRY(join_run(&sampling->join, facts, emit_sample,
			     &(struct sample_emitter){sampling, facts}));
		emit_dropped_stacks(sampling, facts);
	}
	emit_repeats(sampling, facts);
	return NULL;
}
