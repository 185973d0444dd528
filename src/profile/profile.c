#include "profile/profile.h"

#include "profile/benchmark.h"
#include "profile/iterations.h"
#include "profile/leaves.h"

struct profile_counting {
	const struct trace *trace;
	struct profile *profile;
	struct process_profile *by_process; // the profile's list, while it still has all
	struct idmap unresolved_rows;	    // by process, module, reason and area

	// By method index. Every frame comes here, so it holds no more than it must.
	struct inclusive_count {
		uint64_t samples;
		uint64_t last_stack; // the last of `stacks` that had the method
	} * inclusive;
	uint64_t uniform_weight; // or 0
	uint64_t stacks;
	enum tracing_samples tracing;
	bool in_tracing; // those samples are being counted
};

static void counting_deinit(struct profile_counting *counting)
{
	free(counting->inclusive);
	idmap_deinit(&counting->unresolved_rows);
}

static void add_both(uint64_t *samples, uint64_t *weight, struct sample_tally tally)
{
	*samples += tally.samples;
	*weight = add_saturating(*weight, tally.weight);
}

// Adds to a count of a process_profile, and to the weight of the same name.
#define ADD_TALLY(profile, sum, tally) add_both(&(profile)->sum, &(profile)->weights.sum, tally)

static struct clrtrace_error *count_unresolved(struct profile_counting *counting,
					       struct process_profile *profile,
					       const struct location *location, bool waits,
					       struct sample_tally tally)
{
	uint32_t module = location->module ? location->module->index + 1 : 0;
	uint64_t key = idmap_pair(
		module, (profile->process->index * UNRESOLVED_REASON_COUNT + location->reason) *
					AREA_COUNT +
				location->area);
	uint32_t row;
	TRY(idmap_intern(&counting->unresolved_rows, key, profile->unresolved_rows.count, &row));
	if (row == profile->unresolved_rows.count)
		TRY(vec_push(&profile->unresolved_rows,
			     (struct unresolved_row){.module = location->module,
						     .reason = location->reason,
						     .area = location->area}));
	struct unresolved_row *found = &profile->unresolved_rows.items[row];
	add_both(&found->samples, &found->weight, tally);
	profile->unresolved += tally.samples;
	found->tracing += counting->in_tracing ? tally.samples : 0;
	if (waits) {
		tally_add(&found->waiting, tally);
		ADD_TALLY(profile, waiting, tally);
		ADD_TALLY(profile, unnamed_waiting[location->area], tally);
	}
	return NULL;
}

static void count_inclusive(struct profile_counting *counting, const struct frames *frames,
			    struct sample_tally tally)
{
	const uint32_t *method_of = counting->trace->method_of;
	struct inclusive_count *counts = counting->inclusive;
	struct sample_tally *weights =
		counting->uniform_weight ? NULL : counting->profile->inclusive;
	struct sample_tally *tracing =
		counting->in_tracing ? counting->profile->tracing_inclusive : NULL;
	uint64_t stack = ++counting->stacks;
	for (const location_id *at = frames->locations, *end = at + frames->depth; at < end; at++) {
		uint32_t method = method_of[*at];
		if (UNLIKELY(method == ID_NONE || counts[method].last_stack == stack))
			continue;
		counts[method].last_stack = stack;
		counts[method].samples += tally.samples;
		if (weights)
			add_weight(&weights[method].weight, tally.weight);
		if (tracing)
			tally_add(&tracing[method], tally);
	}
}

static void conclude_inclusive(const struct profile_counting *counting)
{
	for (uint32_t method = 0; method < counting->trace->method_count; method++) {
		uint64_t samples = counting->inclusive[method].samples;
		if (!samples)
			continue;
		struct sample_tally *sum = &counting->profile->inclusive[method];
		sum->samples = samples;
		if (counting->uniform_weight &&
		    __builtin_mul_overflow(samples, counting->uniform_weight, &sum->weight))
			sum->weight = UINT64_MAX;
	}
}

static struct clrtrace_error *count_stack(void *context, const struct stack_total *total)
{
	struct profile_counting *counting = context;
	struct process_profile *profile = &counting->by_process[total->process->index];
	const struct frames *frames = &total->frames;
	struct sample_tally tally = total->tally;
	if (!profile->total)
		profile->sampled = total->times;
	profile->sampled.from_ns = MIN(profile->sampled.from_ns, total->times.from_ns);
	profile->sampled.until_ns = MAX(profile->sampled.until_ns, total->times.until_ns);
	ADD_TALLY(profile, total, tally);
	profile->external += tally.external;
	if (frames->cut)
		ADD_TALLY(profile, cut, tally);
	if (!frames->depth) {
		ADD_TALLY(profile, no_stack, tally);
		ADD_TALLY(profile, by_area[AREA_UNKNOWN], tally);
		return NULL;
	}
	count_inclusive(counting, frames, tally);
	const struct location *leaf = &counting->trace->locations.items[frames->locations[0]];
	ADD_TALLY(profile, by_area[leaf->area], tally);
	if (leaf->module)
		tally_add(&counting->profile->modules[leaf->module->index], tally);
	// A body without a name has a location too, but its samples are unresolved.
	if (leaf->reason != UNRESOLVED_NAMELESS)
		tally_add(&counting->profile->locations[frames->locations[0]], tally);
	if (!leaf->version)
		return count_unresolved(counting, profile, leaf,
					unnamed_leaf_waits(counting->trace, frames), tally);
	ADD_TALLY(profile, named, tally);
	ADD_TALLY(profile, by_tier[leaf->version->tier], tally);
	return NULL;
}

static struct clrtrace_error *count_tracing_stack(void *context, const struct stack_total *total)
{
	struct profile_counting *counting = context;
	struct process_profile *profile = &counting->by_process[total->process->index];
	tally_add(&profile->tracing, total->tally);
	if (counting->tracing == TRACING_APART)
		return NULL;
	location_id leaf = total->frames.depth ? total->frames.locations[0] : LOCATION_UNKNOWN;
	if (counting->trace->locations.items[leaf].version) {
		tally_add(&counting->profile->tracing[leaf], total->tally);
		profile->tracing_named += total->tally.samples;
	}
	return count_stack(context, total);
}

// Only a benchmark's own samples are selected at all, as its iterations must add up to the total.
static struct clrtrace_error *count_tracing(struct profile_counting *counting,
					    const struct selection *selection)
{
	struct sample_filter filter = selection->filter;
	if (!filter.apart || selection->options->benchmark)
		return NULL;
	struct profile *profile = counting->profile;
	const struct trace *trace = counting->trace;
	bool included = counting->tracing == TRACING_INCLUDED;
	if (included) {
		profile->tracing = new_array(trace->locations.count, sizeof(*profile->tracing));
		profile->tracing_inclusive =
			new_array(trace->method_count, sizeof(*profile->tracing_inclusive));
		TRY_ALLOC(profile->tracing && profile->tracing_inclusive);
	}
	filter.only_apart = counting->in_tracing = true;
	return replay_stacks(trace, &filter, included ? profile->threads : NULL,
			     count_tracing_stack, counting);
}

static struct clrtrace_error *count_samples(struct profile_counting *counting,
					    const struct selection *selection)
{
	const struct trace *trace = counting->trace;
	struct profile *profile = counting->profile;
	profile->locations = new_array(trace->locations.count, sizeof(*profile->locations));
	profile->inclusive = new_array(trace->method_count, sizeof(*profile->inclusive));
	profile->threads = new_array(trace->thread_count, sizeof(*profile->threads));
	profile->modules = new_array(trace->module_count, sizeof(*profile->modules));
	TRY(vec_reserve(&profile->processes, trace->processes.count));
	counting->by_process = profile->processes.items;
	counting->inclusive = new_array(trace->method_count, sizeof(*counting->inclusive));
	counting->uniform_weight = trace_uniform_weight(trace);
	TRY_ALLOC(profile->locations && profile->inclusive && profile->threads &&
		  profile->modules && counting->inclusive);
	vec_each(process, &trace->processes)
		TRY(vec_push(&profile->processes, (struct process_profile){.process = *process}));
	TRY(replay_stacks(trace, &selection->filter, profile->threads, count_stack, counting));
	TRY(count_tracing(counting, selection));
	conclude_inclusive(counting);
	return NULL;
}

struct method_row profile_row(const struct profile *profile, const struct method *method)
{
	struct sample_tally inclusive = profile->inclusive[method->index];
	struct method_row row = {.method = method,
				 .inclusive = inclusive.samples,
				 .inclusive_weight = inclusive.weight};
	if (!row.inclusive)
		return row;
	method_each_version(version, method)
		tally_add(&row.self, profile->locations[version->location]);
	row.waiting = profile->all_threads &&
		      method_waits(&method->name, row.self.samples, row.self.external);
	row.safepoint = profile->all_threads && !row.waiting && is_safepoint_frame(&method->name);
	return row;
}

bool method_row_is_listed(const struct method_row *row)
{
	const struct version *first = row->method->versions;
	return row->inclusive ||
	       (first->tier != TIER_NATIVE &&
		(first->tier != TIER_STUB || first->evidence <= EVIDENCE_RUNDOWN));
}

static int compare_methods(const void *first, const void *second)
{
	const struct method_row *a = first, *b = second;
	ORDER_BY(b->self.weight, a->self.weight);
	ORDER_BY(b->self.samples, a->self.samples);
	ORDER_BY(b->inclusive_weight, a->inclusive_weight);
	int by_name = strcmp(a->method->full_name, b->method->full_name);
	return by_name ? by_name : COMPARE(a->method->index, b->method->index);
}

struct sample_tally profile_self_in_tiers(const struct profile *profile,
					  const struct selection_options *options,
					  const struct method *method)
{
	struct sample_tally self = {0};
	method_each_version(version, method) {
		if (selection_has_tier(options, version->tier))
			tally_add(&self, profile->locations[version->location]);
	}
	return self;
}

struct tier_ranking {
	const struct profile *profile;
	const struct selection_options *options;
};

static int compare_in_tiers(const void *first, const void *second, void *context)
{
	const struct method_row *a = first, *b = second;
	const struct tier_ranking *by = context;
	ORDER_BY(profile_self_in_tiers(by->profile, by->options, b->method).weight,
		 profile_self_in_tiers(by->profile, by->options, a->method).weight);
	return compare_methods(a, b);
}

static struct clrtrace_error *list_methods(const struct profile *all,
					   const struct selection *selection,
					   struct process_profile *profile)
{
	uint64_t heaviest = 0;
	vec_each(method, &profile->process->methods) {
		if (!all->inclusive[(*method)->index].samples)
			continue;
		TRY(vec_push(&profile->sampled_methods, *method));
		struct method_row row = profile_row(all, *method);
		if (row.safepoint && row.self.weight > heaviest) {
			heaviest = row.self.weight;
			profile->top_safepoint = *method;
		}
		if (row.safepoint)
			ADD_TALLY(profile, at_safepoints, row.self);
		if (row.waiting) {
			ADD_TALLY(profile, waiting, row.self);
			method_each_version(version, *method)
				ADD_TALLY(profile, waiting_by_tier[version->tier],
					  all->locations[version->location]);
		}
		if (selection_has_method(selection, *method))
			TRY(vec_push(&profile->methods, row));
	}
	if (selection->options->tiers && profile->methods.count)
		qsort_r(profile->methods.items, profile->methods.count, sizeof(struct method_row),
			compare_in_tiers, &(struct tier_ranking){all, selection->options});
	else
		vec_sort(&profile->methods, compare_methods);
	if (selection->options->only_sampled)
		return NULL;
	vec_each(method, &profile->process->methods) {
		struct method_row row = {.method = *method};
		if (!all->inclusive[(*method)->index].samples && method_row_is_listed(&row) &&
		    selection_has_method(selection, *method))
			TRY(vec_push(&profile->methods, row));
	}
	return NULL;
}

static int compare_unresolved_rows(const void *first, const void *second)
{
	const struct unresolved_row *a = first, *b = second;
	ORDER_BY(unresolved_running(b).weight, unresolved_running(a).weight);
	ORDER_BY(a->reason, b->reason);
	ORDER_BY(a->area, b->area);
	return COMPARE(a->module ? a->module->index : ID_NONE,
		       b->module ? b->module->index : ID_NONE);
}

static int compare_threads(const void *first, const void *second, void *context)
{
	const struct thread *a = *(const struct thread *const *)first;
	const struct thread *b = *(const struct thread *const *)second;
	const struct sample_tally *tallies = context;
	ORDER_BY(tallies[b->index].weight, tallies[a->index].weight);
	ORDER_BY(a->tid, b->tid);
	return COMPARE(a->index, b->index);
}

static int compare_modules(const void *first, const void *second, void *context)
{
	const struct module *a = *(const struct module *const *)first;
	const struct module *b = *(const struct module *const *)second;
	const struct sample_tally *tallies = context;
	ORDER_BY(tallies[b->index].weight, tallies[a->index].weight);
	int by_name = strcmp(a->name, b->name);
	return by_name ? by_name : COMPARE(a->index, b->index);
}

static struct clrtrace_error *fill_process(struct profile *all, const struct selection *selection,
					   struct process_profile *profile)
{
	const struct process *process = profile->process;
	TRY(tiering_judge(selection->trace, process, &all->arena, &profile->tiering));
	vec_sort(&profile->unresolved_rows, compare_unresolved_rows);
	vec_each(thread, &process->threads) {
		if (all->threads[(*thread)->index].samples)
			TRY(vec_push(&profile->threads, *thread));
	}
	vec_each(module, &process->modules) {
		if ((*module)->name)
			TRY(vec_push(&profile->modules, *module));
	}
	if (profile->threads.count)
		qsort_r(profile->threads.items, profile->threads.count, sizeof(void *),
			compare_threads, all->threads);
	if (profile->modules.count)
		qsort_r(profile->modules.items, profile->modules.count, sizeof(void *),
			compare_modules, all->modules);
	return list_methods(all, selection, profile);
}

static int compare_processes(const void *first, const void *second)
{
	const struct process_profile *a = first, *b = second;
	ORDER_BY(b->weights.total, a->weights.total);
	ORDER_BY(b->process->methods.count, a->process->methods.count);
	return COMPARE(a->process->index, b->process->index);
}

// The recording of a benchmark also holds the builds before it, which are often busier.
static int standing(const struct process *process)
{
	return process_has_iterations(process) ? 2 : process->runtime.present;
}

// EventPipe also samples processes that only wait, so waiting does not make one busy.
static const struct process_profile *pick_primary(const struct profile *profile)
{
	const struct process_profile *best = NULL;
	vec_each(each, &profile->processes) {
		int order = best ? standing(each->process) - standing(best->process) : 1;
		if (order > 0 || (!order && running_weight(each) > running_weight(best)))
			best = each;
	}
	return best;
}

struct clrtrace_error *profile_init(struct profile *profile, const struct selection *selection,
				    enum tracing_samples tracing)
{
	const struct trace *trace = selection->trace;
	*profile = (struct profile){.all_threads = trace_samples_all_threads(trace)};
	SCOPED(counting_deinit)
	struct profile_counting counting = {.trace = trace, .profile = profile, .tracing = tracing};
	TRY(count_samples(&counting, selection));
	size_t kept = 0;
	vec_each(counted, &profile->processes) {
		const struct process *process = counted->process;
		bool empty =
			process->pid == PID_UNKNOWN && !counted->total && !process->methods.count;
		if (empty || !selection_has_process(selection, process))
			vec_free(&counted->unresolved_rows);
		else
			profile->processes.items[kept++] = *counted;
	}
	profile->processes.count = kept;
	vec_each(counted, &profile->processes)
		TRY(fill_process(profile, selection, counted));
	vec_sort(&profile->processes, compare_processes);
	profile->primary = pick_primary(profile);
	return selection_check(selection);
}

void profile_deinit(struct profile *profile)
{
	vec_each(process, &profile->processes) {
		vec_free(&process->sampled_methods);
		vec_free(&process->methods);
		vec_free(&process->unresolved_rows);
		vec_free(&process->threads);
		vec_free(&process->modules);
		benchmark_free(process->benchmark);
	}
	vec_free(&profile->processes);
	free(profile->locations);
	free(profile->inclusive);
	free(profile->threads);
	free(profile->modules);
	free(profile->tracing);
	free(profile->tracing_inclusive);
	arena_deinit(&profile->arena);
	*profile = (struct profile){0};
}
