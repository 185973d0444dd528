#include "model/groups.h"

#include "base/large_array.h"
#include "model/sample_log.h"
#include "model/stacks.h"

enum {
	AHEAD = 12, // how many samples ahead a group is fetched into the cache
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
	TRY_ALLOC(groups->all.items = new_table(count, sizeof(struct group)));
	groups->all.count = groups->all.capacity = count;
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

struct clrtrace_error *groups_touch(struct groups *groups, uint32_t process, stack_id stack,
				    int64_t time_ns, struct group **group)
{
	return touch(groups, process, stack, time_ns, group);
}

static struct clrtrace_error *add_batch(void *context, const struct sample *samples, size_t count)
{
	struct groups *groups = context;
	for (size_t i = 0; i < count; i++) {
		stack_id ahead = samples[MIN(i + AHEAD, count - 1)].stack - groups->first_stack;
		const struct group *coming =
			&groups->all.items[MIN(ahead, groups->stack_count - 1)];
		__builtin_prefetch(coming, 1);
		__builtin_prefetch(&coming->tally.weight, 1);
		const struct sample *sample = &samples[i];
		if (!groups_hold(groups, sample->stack))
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
