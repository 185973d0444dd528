#include "model/replay.h"

#include "base/limits.h"
#include "model/groups.h"
#include "model/sample_log.h"
#include "model/stacks.h"

enum {
	GROUPS_READ = SPILL_PIECE_MAX / sizeof(struct group) // at a time
};

// The last answer for one address id. All zero is no answer, as its span is empty.
struct cached_answer {
	struct span stable;
	uint32_t process;
	location_id location;
};

// An answer that holds at all times at which the address was seen, as nearly every one does.
struct lasting_answer {
	uint32_t process_plus_one;
	location_id location;
};

// The last path of one stack in one process.
struct cached_path {
	struct span stable;
	uint32_t id;
};

struct replay {
	const struct trace *trace;
	struct stack_reader reader;
	struct cached_answer *answers;
	struct lasting_answer *lasting;
	location_id *locations;
	bool fold_native, leaves_only;
	VEC(struct address) addresses;

	struct idmap path_slots; // by process and stack, into `paths`
	VEC(struct cached_path) paths;
	uint32_t path_count;

	struct clrtrace_error *(*visit)(void *context, struct replay *replay,
					const struct sample *sample);
	void *context;
};

static struct clrtrace_error *replay_init(struct replay *replay, const struct trace *trace,
					  const struct sample_filter *filter)
{
	replay->fold_native = filter && filter->fold_native;
	replay->leaves_only = filter && filter->leaves_only;
	replay->trace = trace;
	replay->reader = stack_reader_of(trace->stacks);
	replay->answers = new_array(trace->stacks->addresses.count, sizeof(*replay->answers));
	replay->lasting = new_array(trace->stacks->addresses.count, sizeof(*replay->lasting));
	replay->locations = new_array(LIMIT_STACK_DEPTH, sizeof(*replay->locations));
	TRY_ALLOC(replay->answers && replay->lasting && replay->locations);
	return NULL;
}

static void replay_deinit(struct replay *replay)
{
	stack_reader_deinit(&replay->reader);
	free(replay->answers);
	free(replay->lasting);
	free(replay->locations);
	vec_free(&replay->addresses);
	idmap_deinit(&replay->path_slots);
	vec_free(&replay->paths);
}

static location_id look_up_in_time(struct replay *replay, const struct process *process,
				   uint32_t id, int64_t time_ns, struct span *stable)
{
	const struct stacks *stacks = replay->trace->stacks;
	struct cached_answer *answer = &replay->answers[id];
	if (answer->process != process->index || !span_holds(answer->stable, time_ns)) {
		*answer = (struct cached_answer){SPAN_ALWAYS, process->index, LOCATION_UNKNOWN};
		answer->location = process_find(process, stacks->addresses.items[id].lookup,
						time_ns, &answer->stable);
		struct span seen = stacks->seen ? stacks->seen[id] : SPAN_ALWAYS;
		if (answer->stable.from_ns <= seen.from_ns &&
		    seen.until_ns <= answer->stable.until_ns)
			replay->lasting[id] =
				(struct lasting_answer){process->index + 1, answer->location};
	}
	*stable = span_overlap(*stable, answer->stable);
	return answer->location;
}

// Narrows `*stable` to a span in which no sample gets another answer.
ALWAYS_INLINE void look_up_all(struct replay *replay, const struct process *process,
			       const uint32_t *ids, size_t count, int64_t time_ns,
			       location_id *locations, struct span *stable)
{
	const struct lasting_answer *lasting = replay->lasting;
	uint32_t process_plus_one = process->index + 1;
	for (size_t i = 0; i < count; i++) {
		struct lasting_answer answer = lasting[ids[i]];
		locations[i] = UNLIKELY(answer.process_plus_one != process_plus_one)
				       ? look_up_in_time(replay, process, ids[i], time_ns, stable)
				       : answer.location;
	}
}

static inline location_id look_up(struct replay *replay, const struct sample *sample, uint32_t id)
{
	location_id location;
	look_up_all(replay, sample->thread->process, &id, 1, sample->time_ns, &location,
		    &SPAN_ALWAYS);
	return location;
}

static bool is_native(const struct trace *trace, location_id location)
{
	enum area area = trace->locations.items[location].area;
	return area != AREA_MANAGED && area != AREA_UNKNOWN;
}

static void fold_native(const struct trace *trace, const uint32_t *ids, struct frames *frames)
{
	uint32_t native = 0;
	while (native < frames->depth && is_native(trace, frames->locations[native]))
		native++;
	if (native == frames->depth ||
	    trace->locations.items[frames->locations[native]].area != AREA_MANAGED)
		return;
	frames->locations += native;
	frames->depth -= native;
	frames->leaf_address = trace->stacks->addresses.items[ids[native]].lookup;
	frames->kernel_depth = 0;
	frames->user_address = frames->leaf_address;
}

// Also finds the span of time in which the stack resolves this way.
static struct clrtrace_error *resolve(struct replay *replay, const struct process *process,
				      stack_id id, int64_t time_ns, struct frames *frames,
				      struct span *stable)
{
	const struct stacks *stacks = replay->trace->stacks;
	const struct stack *stack = &stacks->all.items[id];
	const uint32_t *ids = &stack->leaf;
	uint32_t depth = replay->leaves_only ? MIN(stack->depth, 1U) : stack->depth;
	if (depth > 1)
		TRY(stack_read(&replay->reader, stack, &ids));
	*stable = SPAN_ALWAYS;
	look_up_all(replay, process, ids, depth, time_ns, replay->locations, stable);
	uint32_t limit = replay->trace->counter->description.depth_limit;
	*frames = (struct frames){
		.locations = replay->locations,
		.depth = depth,
		.leaf_address = depth ? stacks->addresses.items[stack->leaf].lookup : 0,
		// A stack deeper than the usual limit shows that the limit was raised.
		.cut = (limit && depth == limit) || depth == LIMIT_STACK_DEPTH,
	};
	frames->user_address = frames->leaf_address;
	while (is_kernel_address(frames->user_address) && ++frames->kernel_depth < depth)
		frames->user_address = stacks->addresses.items[ids[frames->kernel_depth]].lookup;
	if (replay->fold_native)
		fold_native(replay->trace, ids, frames);
	return NULL;
}

static struct clrtrace_error *visit_batch(void *context, const struct sample *samples, size_t count)
{
	struct replay *replay = context;
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&replay->trace->stacks->all.items[samples[i].stack]);
	for (size_t i = 0; i < count; i++)
		TRY(replay->visit(replay->context, replay, &samples[i]));
	return NULL;
}

struct clrtrace_error *replay_samples(const struct trace *trace, const struct sample_filter *filter,
				      struct clrtrace_error *(*visit)(void *context,
								      struct replay *replay,
								      const struct sample *sample),
				      void *context)
{
	if (!trace->counter)
		return NULL;
	SCOPED(replay_deinit) struct replay replay = {.visit = visit, .context = context};
	TRY(replay_init(&replay, trace, filter));
	return sample_log_scan(trace->counter, filter, visit_batch, &replay);
}

location_id replay_leaf(struct replay *replay, const struct sample *sample, uint64_t *address)
{
	const struct stacks *stacks = replay->trace->stacks;
	const struct stack *stack = &stacks->all.items[sample->stack];
	if (address)
		*address = stack->depth ? stacks->addresses.items[stack->leaf].lookup : 0;
	if (!stack->depth)
		return LOCATION_UNKNOWN;
	return look_up(replay, sample, stack->leaf);
}

struct clrtrace_error *replay_charged_leaf(struct replay *replay, const struct sample *sample,
					   location_id *leaf)
{
	*leaf = replay_leaf(replay, sample, NULL);
	if (!replay->fold_native || !is_native(replay->trace, *leaf))
		return NULL;
	struct frames frames;
	struct span stable;
	TRY(resolve(replay, sample->thread->process, sample->stack, sample->time_ns, &frames,
		    &stable));
	*leaf = frames.locations[0];
	return NULL;
}

struct clrtrace_error *replay_caller(struct replay *replay, const struct sample *sample,
				     location_id *caller)
{
	const struct stack *stack = &replay->trace->stacks->all.items[sample->stack];
	*caller = LOCATION_UNKNOWN;
	if (stack->depth < 2)
		return NULL;
	const uint32_t *ids;
	TRY(stack_read(&replay->reader, stack, &ids));
	*caller = look_up(replay, sample, ids[1]);
	return NULL;
}

struct clrtrace_error *replay_path(struct replay *replay, const struct sample *sample,
				   uint32_t *path, bool *is_new, struct frames *frames)
{
	const struct process *process = sample->thread->process;
	uint64_t key = idmap_pair(process->index, sample->stack);
	uint32_t slot;
	TRY(idmap_intern(&replay->path_slots, key, replay->paths.count, &slot));
	if (slot == replay->paths.count)
		TRY(vec_push(&replay->paths, (struct cached_path){0}));
	struct cached_path *last = &replay->paths.items[slot];
	*is_new = !span_holds(last->stable, sample->time_ns);
	if (*is_new) {
		TRY(resolve(replay, process, sample->stack, sample->time_ns, frames,
			    &last->stable));
		last->id = replay->path_count++;
	}
	*path = last->id;
	return NULL;
}

struct clrtrace_error *replay_addresses(struct replay *replay, const struct sample *sample,
					const struct address **addresses, uint32_t *depth)
{
	const struct stacks *stacks = replay->trace->stacks;
	const struct stack *stack = &stacks->all.items[sample->stack];
	const uint32_t *ids;
	TRY(stack_read(&replay->reader, stack, &ids));
	TRY(vec_reserve(&replay->addresses, stack->depth));
	for (uint32_t i = 0; i < stack->depth; i++)
		replay->addresses.items[i] = stacks->addresses.items[ids[i]];
	*addresses = replay->addresses.items;
	*depth = stack->depth;
	return NULL;
}

struct totalling {
	struct idmap unstable; // by process and stack: the groups that resolve in several ways
	struct clrtrace_error *(*visit)(void *context, const struct stack_total *total);
	void *context;
};

static void totalling_deinit(struct totalling *totalling)
{
	idmap_deinit(&totalling->unstable);
}

// Visits the group if it resolves one way from its first sample to its last.
static struct clrtrace_error *visit_group(struct replay *replay, const struct group *group)
{
	struct totalling *totalling = replay->context;
	struct stack_total total = {
		.process = replay->trace->processes.items[group->process_plus_one - 1],
		.stack = group->stack,
		.tally = group->tally,
		.times = {group->first_ns, group->last_ns + 1}};
	struct span stable;
	TRY(resolve(replay, total.process, group->stack, group->first_ns, &total.frames, &stable));
	if (span_holds(stable, group->last_ns))
		return totalling->visit(totalling->context, &total);
	return idmap_put(&totalling->unstable, idmap_pair(total.process->index, group->stack), 0);
}

static struct clrtrace_error *visit_stored_groups(struct replay *replay,
						  struct sample_tally *by_thread)
{
	const struct sample_log *log = replay->trace->counter->log;
	for (uint32_t i = 0; by_thread && i < replay->trace->thread_count; i++)
		tally_add(&by_thread[i], log->by_thread[i]);
	SCOPED(spill_reader_deinit) struct spill_reader reader = {.spill = &log->groups};
	for (uint64_t count = spill_size(&log->groups) / sizeof(struct group), first = 0;
	     first < count; first += GROUPS_READ) {
		TRY(interrupt_check());
		size_t size = (size_t)MIN(count - first, GROUPS_READ);
		const void *groups;
		TRY(spill_read(&reader, first * sizeof(struct group), size * sizeof(struct group),
			       &groups));
		for (size_t i = 0; i < size; i++)
			TRY(visit_group(replay, (const struct group *)groups + i));
	}
	return NULL;
}

static struct clrtrace_error *visit_filtered_groups(struct replay *replay,
						    const struct sample_filter *filter,
						    struct sample_tally *by_thread)
{
	const struct trace *trace = replay->trace;
	SCOPED(groups_deinit) struct groups groups = {.by_thread = by_thread};
	while (groups_have_more(&groups, trace)) {
		TRY(groups_next_turn(&groups, trace));
		TRY(groups_add_samples(&groups, trace->counter, filter));
		AUTO_VEC group_order order = {0};
		TRY(groups_order(&groups, trace, &order));
		vec_each(index, &order)
			TRY(visit_group(replay, &groups.all.items[*index]));
	}
	return NULL;
}

static struct clrtrace_error *visit_unstable(void *context, struct replay *replay,
					     const struct sample *sample)
{
	struct totalling *totalling = context;
	const struct process *process = sample->thread->process;
	if (idmap_get(&totalling->unstable, idmap_pair(process->index, sample->stack)) == ID_NONE)
		return NULL;
	struct stack_total total = {.process = process,
				    .stack = sample->stack,
				    .tally = tally_of(sample),
				    .times = {sample->time_ns, sample->time_ns + 1}};
	struct span stable;
	TRY(resolve(replay, process, sample->stack, sample->time_ns, &total.frames, &stable));
	return totalling->visit(totalling->context, &total);
}

struct clrtrace_error *
replay_stacks(const struct trace *trace, const struct sample_filter *filter,
	      struct sample_tally *by_thread,
	      struct clrtrace_error *(*visit)(void *context, const struct stack_total *total),
	      void *context)
{
	if (!trace->counter)
		return NULL;
	SCOPED(totalling_deinit) struct totalling totalling = {.visit = visit, .context = context};
	SCOPED(replay_deinit)
	struct replay replay = {.visit = visit_unstable, .context = &totalling};
	TRY(replay_init(&replay, trace, filter));
	bool all = !filter || !(filter->threads || filter->spans || filter->apart);
	TRY(all && trace->counter->log->by_thread
		    ? visit_stored_groups(&replay, by_thread)
		    : visit_filtered_groups(&replay, filter, by_thread));
	return totalling.unstable.count
		       ? sample_log_scan(trace->counter, filter, visit_batch, &replay)
		       : NULL;
}
