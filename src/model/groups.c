#include "model/groups.h"

#include "base/large_array.h"
#include "model/sample_log.h"
#include "model/stacks.h"

enum {
	AHEAD = 64, // how many samples' groups are fetched into the cache at once
	STACKS_A_TURN = 1 << 19,
	TURNS_MAX = 8, // each scans all samples
};

bool groups_have_more(const struct groups *groups, const struct trace *trace)
{
	return groups->first_stack + groups->stack_count < trace->stacks->all.count;
}

struct clrtrace_error *groups_next_turn(struct groups *groups, const struct trace *trace)
{
	groups_deinit(groups);
	groups->first_stack += groups->stack_count;
	size_t total = trace->stacks->all.count;
	size_t count = MIN(total - groups->first_stack, MAX(STACKS_A_TURN, total / TURNS_MAX + 1));
	groups->stack_count = (stack_id)count;
	groups->all.count = count;
	groups->all.capacity = count + trace->event_stacks.count;
	TRY_ALLOC(groups->all.items = new_table(groups->all.capacity, sizeof(struct group)));
	return NULL;
}

void groups_deinit(struct groups *groups)
{
	vec_free(&groups->all);
	idmap_deinit(&groups->others);
}

static struct clrtrace_error *find_other(struct groups *groups, const struct group *empty,
					 struct group **group)
{
	uint64_t key = idmap_pair(empty->process_plus_one, empty->stack);
	uint32_t index;
	TRY_ALLOC(groups->all.count < INT32_MAX);
	TRY(idmap_intern(&groups->others, key, groups->all.count, &index));
	if (index == groups->all.count)
		TRY(vec_push(&groups->all, *empty));
	*group = &groups->all.items[index];
	return NULL;
}

static inline struct clrtrace_error *touch(struct groups *groups, uint32_t process, stack_id stack,
					   int64_t time_ns, struct group **group)
{
	*group = &groups->all.items[stack - groups->first_stack];
	if (UNLIKELY((*group)->process_plus_one != process + 1)) {
		struct group empty = {process + 1, stack, time_ns, time_ns, {0}};
		if ((*group)->process_plus_one)
			TRY(find_other(groups, &empty, group));
		else
			**group = empty;
	}
	(*group)->first_ns = MIN((*group)->first_ns, time_ns);
	(*group)->last_ns = MAX((*group)->last_ns, time_ns);
	return NULL;
}

static inline bool holds(const struct groups *groups, stack_id stack)
{
	return stack - groups->first_stack < groups->stack_count;
}

static struct clrtrace_error *add_event_group(struct groups *groups, const struct process *process,
					      stack_id stack, int64_t first_ns, int64_t last_ns)
{
	if (!process)
		return NULL;
	return vec_push(
		&groups->all,
		(struct group){process->index + 1, stack, first_ns, last_ns, {.external = 1}});
}

struct clrtrace_error *groups_add_event_stacks(struct groups *groups, const struct trace *trace)
{
	vec_each(seen, &trace->event_stacks) {
		if (!holds(groups, seen->stack))
			continue;
		const struct process *first = trace_process_at(trace, seen->pid, seen->first_ns);
		const struct process *last = trace_process_at(trace, seen->pid, seen->last_ns);
		TRY(add_event_group(groups, first, seen->stack, seen->first_ns,
				    first == last ? seen->last_ns : seen->first_ns));
		if (first != last)
			TRY(add_event_group(groups, last, seen->stack, seen->last_ns,
					    seen->last_ns));
	}
	return NULL;
}

ALWAYS_INLINE void prefetch_groups(const struct groups *groups, const struct sample *samples,
				   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		stack_id index =
			MIN(samples[i].stack - groups->first_stack, groups->stack_count - 1);
		__builtin_prefetch(&groups->all.items[index], 1);
		__builtin_prefetch(&groups->all.items[index].tally.weight, 1);
	}
}

static struct clrtrace_error *add_batch(void *context, const struct sample *samples, size_t count)
{
	struct groups *groups = context;
	for (size_t i = 0; i < count; i++) {
		const struct sample *sample = &samples[i];
		if (i % AHEAD == 0)
			prefetch_groups(groups, sample, MIN(count - i, AHEAD));
		if (!holds(groups, sample->stack))
			continue;
		struct group *group;
		TRY(touch(groups, sample->thread->process->index, sample->stack, sample->time_ns,
			  &group));
		tally_add(&group->tally, tally_of(sample));
		if (groups->by_thread)
			tally_add(&groups->by_thread[sample->thread->index], tally_of(sample));
	}
	return NULL;
}

struct clrtrace_error *groups_add_samples(struct groups *groups, const struct counter *counter,
					  const struct sample_filter *filter)
{
	return sample_log_scan(counter, filter, add_batch, groups);
}

struct clrtrace_error *groups_order(const struct groups *groups, const struct trace *trace,
				    group_order *order)
{
	AUTO(free) size_t *next = new_array(trace->processes.count + 1, sizeof(*next));
	TRY_ALLOC(next);
	vec_each(group, &groups->all)
		next[group->process_plus_one]++;
	size_t count = 0;
	for (size_t i = 1; i <= trace->processes.count; i++) {
		size_t own = next[i];
		next[i] = count;
		count += own;
	}
	TRY(vec_reserve(order, count));
	order->count = count;
	for (uint32_t i = 0; i < groups->all.count; i++) {
		if (groups->all.items[i].process_plus_one)
			order->items[next[groups->all.items[i].process_plus_one]++] = i;
	}
	return NULL;
}
