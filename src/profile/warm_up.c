#include "profile/warm_up.h"

#include "profile/benchmark.h"
#include "profile/leaves.h"
#include "profile/timeline.h"

enum {
	STEPS_AT_MOST = 2000,
	// A steady state has so many managed samples, and one for so many of the warm-up's.
	STEADY_SAMPLES = 20,
	STEADY_RATIO = 50,
	SAMPLES_PER_CHECK = 1 << 15, // of how far the reading must go
};

enum leaf_kind {
	LEAF_OTHER,
	LEAF_WAITING,
	LEAF_JIT,
	LEAF_FINAL,
	LEAF_EARLY,
	LEAF_KINDS
};

struct warm_up_step {
	struct leaf_sum {
		uint64_t samples, weight;
	} by_kind[LEAF_KINDS];
};

struct warming_process {
	struct warm_up *warm_up;
	struct time_grid grid;
	struct warm_up_step *steps; // NULL if its samples need not be read
	size_t compiling_steps;	    // until the JIT's events fall quiet
};

struct warm_up_search {
	const struct trace *trace;
	uint8_t *kinds;			   // by location
	struct warming_process *processes; // by index
	VEC(struct warming_process *) read;
	int64_t horizon_ns; // no warm-up reaches this far
	uint64_t until_check;
};

static void warm_up_search_deinit(struct warm_up_search *search)
{
	vec_each(process, &search->read)
		free((*process)->steps);
	vec_free(&search->read);
	free(search->processes);
	free(search->kinds);
}

const char *warm_up_state_name(enum warm_up_state state)
{
	static const char *const names[] = {"unknown", "none", "over", "not_over"};
	return names[state];
}

static void add_leaves(struct warm_up_samples *sum, enum leaf_kind kind, struct sample_tally tally)
{
	if (kind == LEAF_JIT)
		tally_add(&sum->jit, tally);
	if (kind == LEAF_EARLY)
		tally_add(&sum->early, tally);
	if (kind == LEAF_EARLY || kind == LEAF_FINAL)
		tally_add(&sum->managed, tally);
}

static void add_step(struct warm_up_samples *sum, const struct warm_up_step *step)
{
	for (enum leaf_kind kind = 0; kind < LEAF_KINDS; kind++) {
		struct sample_tally tally = {.samples = step->by_kind[kind].samples,
					     .weight = step->by_kind[kind].weight};
		add_leaves(sum, kind, tally);
		if (kind != LEAF_WAITING)
			tally_add(&sum->running, tally);
	}
}

static struct warm_up_samples classify_leaves(struct warm_up_search *search,
					      const struct profile *profile,
					      const struct process_profile *process)
{
	struct warm_up_samples all = {.running = {.samples = process->total - process->waiting,
						  .weight = running_weight(process)},
				      .jit = {.samples = process->by_area[AREA_JIT],
					      .weight = process->weights.by_area[AREA_JIT]}};
	vec_each(method, &process->sampled_methods) {
		struct method_row row = profile_row(profile, *method);
		if (!row.self.samples)
			continue;
		method_each_version(version, *method) {
			if (search->trace->locations.items[version->location].area != AREA_MANAGED)
				continue;
			enum leaf_kind kind = row.waiting		  ? LEAF_WAITING
					      : version_is_early(version) ? LEAF_EARLY
									  : LEAF_FINAL;
			search->kinds[version->location] = (uint8_t)kind;
			add_leaves(&all, kind, profile->locations[version->location]);
		}
	}
	return all;
}

static double excess(uint64_t part, uint64_t whole)
{
	return (double)part * 100 - (double)whole * WARM_PERCENT;
}

// How many steps pass until the JIT's time so far most exceeds its share of the clock's.
static struct clrtrace_error *count_compiling_steps(struct warming_process *warming,
						    const struct process *process)
{
	struct time_grid grid = warming->grid;
	struct span whole = {grid.start_ns, time_grid_edge(grid, grid.count)};
	AUTO(free) uint64_t *busy_ns = new_array(grid.count, sizeof(*busy_ns));
	TRY_ALLOC(busy_ns);
	vec_each(method, &process->timed_methods) {
		method_each_version(version, *method) {
			if (version->jit_ns == TIME_UNKNOWN || version->load_ns == TIME_UNKNOWN)
				continue;
			struct span left = span_overlap(
				whole, (struct span){version->load_ns - version->jit_ns,
						     version->load_ns});
			while (left.from_ns < left.until_ns) {
				size_t step = time_grid_step(grid, left.from_ns);
				int64_t edge_ns =
					MIN(time_grid_edge(grid, step + 1), left.until_ns);
				add_weight(&busy_ns[step], (uint64_t)(edge_ns - left.from_ns));
				left.from_ns = edge_ns;
			}
		}
	}
	double sum = 0, most = 0;
	for (size_t i = 0; i < grid.count; i++) {
		sum += excess(MIN(busy_ns[i], (uint64_t)grid.step_ns), (uint64_t)grid.step_ns);
		if (sum > most) {
			most = sum;
			warming->compiling_steps = i + 1;
		}
	}
	return NULL;
}

static struct clrtrace_error *prepare(struct warm_up_search *search, const struct profile *profile,
				      const struct process_profile *process,
				      struct warm_up *warm_up)
{
	struct warming_process *warming = &search->processes[process->process->index];
	const struct warm_up_samples *all = &warm_up->all;
	warming->warm_up = warm_up;
	warm_up->all = classify_leaves(search, profile, process);
	if (!all->managed.samples)
		return NULL;
	// Code of no stated tier may be early.
	bool untold = process->tiering.enabled == MAYBE_UNKNOWN ||
		      (process->tiering.enabled == MAYBE_YES && process->by_tier[TIER_JIT]);
	if (untold && !all->early.samples)
		return NULL;
	warm_up->state = WARM_UP_NONE;
	warming->grid =
		time_grid_of(search->trace, process->sampled, all->running.samples, STEPS_AT_MOST);
	if (!all->jit.samples)
		TRY(count_compiling_steps(warming, process->process));
	if (!all->early.samples && !all->jit.samples && !warming->compiling_steps)
		return NULL;
	TRY(vec_push(&search->read, warming));
	TRY_ALLOC(warming->steps = new_array(warming->grid.count, sizeof(*warming->steps)));
	return NULL;
}

// Once all early code together is within its share of what came before some time, no later time can
// show a greater excess; and so for the JIT. Samples that are yet to be read only add to that.
static int64_t reach_of(const struct warming_process *warming)
{
	const struct warm_up_samples *all = &warming->warm_up->all;
	struct warm_up_samples before = {0};
	size_t steps = 0;
	while (steps < warming->grid.count &&
	       (steps < warming->compiling_steps ||
		excess(all->early.weight, before.managed.weight) > 0 ||
		excess(all->jit.weight, before.running.weight) > 0))
		add_step(&before, &warming->steps[steps++]);
	return time_grid_edge(warming->grid, steps);
}

static void lower_horizon(struct warm_up_search *search)
{
	search->horizon_ns = TIME_DAWN;
	search->until_check = 0;
	vec_each(process, &search->read) {
		int64_t reach_ns = reach_of(*process);
		search->horizon_ns = MAX(search->horizon_ns, reach_ns);
		search->until_check += SAMPLES_PER_CHECK;
	}
}

static struct clrtrace_error *count_sample(void *context, struct replay *replay,
					   const struct sample *sample)
{
	struct warm_up_search *search = context;
	const struct warming_process *warming = &search->processes[sample->thread->process->index];
	if (!warming->steps)
		return NULL;
	location_id leaf = replay_leaf(replay, sample, NULL);
	enum leaf_kind kind = search->kinds[leaf];
	if (kind == LEAF_OTHER && !search->trace->locations.items[leaf].version) {
		bool waits;
		TRY(unnamed_sample_waits(search->trace, replay, sample, &waits));
		kind = waits ? LEAF_WAITING : kind;
	}
	struct leaf_sum *sum =
		&warming->steps[time_grid_step(warming->grid, sample->time_ns)].by_kind[kind];
	sum->samples++;
	add_weight(&sum->weight, sample->weight);
	if (UNLIKELY(!--search->until_check))
		lower_horizon(search);
	return NULL;
}

static int64_t edge_if_any(struct time_grid grid, size_t steps)
{
	return steps ? time_grid_edge(grid, steps) : TIME_UNKNOWN;
}

static void conclude(const struct warming_process *warming)
{
	struct warm_up *warm_up = warming->warm_up;
	size_t early_steps = 0, jit_steps = warming->compiling_steps;
	double most_early = 0, most_jit = 0;
	struct warm_up_samples before = {0};
	int64_t reach_ns = reach_of(warming);
	for (size_t i = 0; time_grid_edge(warming->grid, i) < reach_ns; i++) {
		add_step(&before, &warming->steps[i]);
		double early = excess(before.early.weight, before.managed.weight);
		double jit = excess(before.jit.weight, before.running.weight);
		early_steps = early > most_early ? i + 1 : early_steps;
		jit_steps = jit > most_jit ? i + 1 : jit_steps;
		most_early = MAX(most_early, early);
		most_jit = MAX(most_jit, jit);
	}
	size_t steps = MAX(early_steps, jit_steps);
	if (!steps)
		return;
	warm_up->early_until_ns = edge_if_any(warming->grid, early_steps);
	warm_up->jit_until_ns = edge_if_any(warming->grid, jit_steps);
	for (size_t i = 0; i < steps; i++)
		add_step(&warm_up->during, &warming->steps[i]);
	uint64_t during = warm_up->during.managed.samples;
	uint64_t after = warm_up->all.managed.samples - during;
	if (after >= STEADY_SAMPLES && after * STEADY_RATIO >= during) {
		warm_up->state = WARM_UP_OVER;
		warm_up->end_ns = time_grid_edge(warming->grid, steps);
	} else {
		warm_up->state = WARM_UP_NOT_OVER;
		warm_up->during = warm_up->all;
	}
}

struct clrtrace_error *warm_ups_find(const struct selection *selection,
				     const struct profile *profile, struct arena *arena,
				     const struct warm_up **by_process)
{
	const struct trace *trace = selection->trace;
	SCOPED(warm_up_search_deinit) struct warm_up_search search = {.trace = trace};
	struct warm_up *found = arena_array(arena, trace->processes.count, sizeof(struct warm_up));
	search.kinds = new_array(trace->locations.count, sizeof(*search.kinds));
	search.processes = new_array(trace->processes.count, sizeof(*search.processes));
	TRY_ALLOC(found && search.kinds && search.processes);
	for (size_t i = 0; i < trace->processes.count; i++)
		found[i] = (struct warm_up){.end_ns = TIME_UNKNOWN,
					    .early_until_ns = TIME_UNKNOWN,
					    .jit_until_ns = TIME_UNKNOWN};
	for (size_t i = 0; i < trace->locations.count; i++)
		search.kinds[i] =
			trace->locations.items[i].area == AREA_JIT ? LEAF_JIT : LEAF_OTHER;
	vec_each(process, &profile->processes)
		TRY(prepare(&search, profile, process, &found[process->process->index]));
	lower_horizon(&search);
	struct sample_filter filter = selection->filter;
	filter.horizon_ns = &search.horizon_ns;
	if (search.read.count)
		TRY(replay_samples(trace, &filter, count_sample, &search));
	vec_each(process, &search.read)
		conclude(*process);
	*by_process = found;
	return NULL;
}
