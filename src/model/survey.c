#include "model/survey.h"

#include "model/groups.h"
#include "model/stacks.h"
#include "model/writable.h"

enum {
	SEEN = 1,
	SEEN_SAMPLED = 2,
	SEEN_AS_LEAF = 4,
	SEEN_AS_EVENT_TOP = 8
};

// What one process's stacks show of each address id. It is wiped for the next process.
struct address_marks {
	const struct stacks *stacks;
	struct stack_reader reader;
	uint8_t *flags;
	struct seen_times {
		int64_t first_ns, last_ns;
	} * times;
	VEC(uint32_t) touched;
};

static void marks_deinit(struct address_marks *marks)
{
	stack_reader_deinit(&marks->reader);
	free(marks->flags);
	free(marks->times);
	vec_free(&marks->touched);
}

// Afterwards only the chosen counter's groups have samples, and `external` marks an event's stack.
static struct clrtrace_error *gather(struct groups *groups, const struct trace *trace)
{
	TRY(groups_next_turn(groups, trace));
	vec_each(counter, &trace->counters) {
		if (counter != trace->counter)
			TRY(groups_add_samples(groups, counter, NULL));
	}
	vec_each(group, &groups->all)
		group->tally.samples = 0;
	if (trace->counter)
		TRY(groups_add_samples(groups, trace->counter, NULL));
	vec_each(group, &groups->all)
		group->tally.external = 0;

	vec_each(event_stack, &trace->event_stacks) {
		int64_t times[] = {event_stack->first_ns, event_stack->last_ns};
		for (size_t i = 0; i < COUNT_OF(times); i++) {
			const struct process *process =
				trace_process_at(trace, event_stack->pid, times[i]);
			struct group *group;
			if (!process || !groups_hold(groups, event_stack->stack))
				continue;
			TRY(groups_touch(groups, process->index, event_stack->stack, times[i],
					 &group));
			group->tally.external = 1;
		}
	}
	return NULL;
}

static struct clrtrace_error *mark_group(struct address_marks *marks, const struct group *group)
{
	const struct stack *stack = &marks->stacks->all.items[group->stack];
	const uint32_t *ids;
	TRY(stack_read(&marks->reader, stack, &ids));
	TRY(vec_reserve(&marks->touched, stack->depth));
	uint8_t flags = group->tally.samples ? SEEN | SEEN_SAMPLED : SEEN;
	struct seen_times own = {group->first_ns, group->last_ns};
	for (const uint32_t *id = ids, *end = ids + stack->depth; id < end; id++) {
		struct seen_times *times = &marks->times[*id];
		if (UNLIKELY(!marks->flags[*id])) {
			marks->touched.items[marks->touched.count++] = *id;
			*times = own;
		}
		marks->flags[*id] |= flags;
		times->first_ns = MIN(times->first_ns, own.first_ns);
		times->last_ns = MAX(times->last_ns, own.last_ns);
	}
	if (stack->depth && group->tally.samples)
		marks->flags[stack->leaf] |= SEEN_AS_LEAF;
	if (stack->depth && group->tally.external)
		marks->flags[stack->leaf] |= SEEN_AS_EVENT_TOP;
	return NULL;
}

static int compare_observed(const void *first, const void *second)
{
	const struct observed_address *a = first, *b = second;
	ORDER_BY(a->address, b->address);
	ORDER_BY(a->is_return, b->is_return);
	return COMPARE(a->sampled, b->sampled);
}

// Several passes may have seen one address.
static void merge_observed(observed_list *addresses)
{
	size_t kept = 0;
	vec_each(observed, addresses) {
		struct observed_address *last = kept ? &addresses->items[kept - 1] : NULL;
		if (!last || compare_observed(last, observed) != 0) {
			addresses->items[kept++] = *observed;
			continue;
		}
		last->first_ns = MIN(last->first_ns, observed->first_ns);
		last->last_ns = MAX(last->last_ns, observed->last_ns);
		last->sampled_leaf |= observed->sampled_leaf;
	}
	addresses->count = kept;
}

static struct clrtrace_error *collect(struct address_marks *marks, observed_list *addresses)
{
	vec_each(id, &marks->touched) {
		const struct address *address = &marks->stacks->addresses.items[*id];
		uint8_t flags = marks->flags[*id];
		struct observed_address observed = {
			address->lookup,    marks->times[*id].first_ns, marks->times[*id].last_ns,
			address->is_return, flags & SEEN_SAMPLED,	flags & SEEN_AS_LEAF};
		if (!(flags & SEEN_AS_EVENT_TOP) || observed.sampled)
			TRY(vec_push(addresses, observed));
		if (flags & SEEN_AS_EVENT_TOP && observed.address)
			TRY(vec_push(addresses, (struct observed_address){
							observed.address - 1, observed.first_ns,
							observed.last_ns, true, false, false}));
		marks->flags[*id] = 0;
	}
	marks->touched.count = 0;
	vec_sort(addresses, compare_observed);
	merge_observed(addresses);
	return NULL;
}

static struct clrtrace_error *copy_kernel_mappings(struct trace *trace,
						   const struct process *process,
						   const observed_list *addresses)
{
	SCOPED(idmap_deinit) struct idmap copied = {0};
	for (size_t i = 0; i < 2 * addresses->count; i++) {
		const struct observed_address *observed = &addresses->items[i / 2];
		const struct mapping *shared =
			process_mapping_at(&trace->kernel, observed->address,
					   i % 2 ? observed->last_ns : observed->first_ns);
		if (!shared || idmap_get(&copied, shared->location) != ID_NONE)
			continue;
		TRY(idmap_put(&copied, shared->location, 0));
		struct mapping copy = *shared;
		if (shared->module) {
			TRY(process_file_module(trace, process, shared->module->path,
						&shared->module->identity, &copy.module));
			WRITABLE(copy.module)->area = AREA_KERNEL;
		}
		TRY(process_add_mapping(trace, process, &copy));
	}
	return NULL;
}

static struct clrtrace_error *mark_groups(struct survey *survey, struct address_marks *marks,
					  const struct groups *groups, const struct trace *trace)
{
	AUTO_VEC group_order order = {0};
	TRY(groups_order(groups, trace, &order));
	for (size_t i = 0; i < order.count; i++) {
		const struct group *group = &groups->all.items[order.items[i]];
		TRY(mark_group(marks, group));
		if (i + 1 == order.count ||
		    groups->all.items[order.items[i + 1]].process_plus_one !=
			    group->process_plus_one)
			TRY(collect(marks, &survey->by_process[group->process_plus_one - 1]));
	}
	return NULL;
}

struct clrtrace_error *survey_init(struct survey *survey, struct trace *trace)
{
	survey->by_process = new_array(trace->processes.count, sizeof(*survey->by_process));
	TRY_ALLOC(survey->by_process);
	survey->process_count = trace->processes.count;
	TRY(process_refresh(&trace->kernel));

	SCOPED(groups_deinit) struct groups groups = {0};
	SCOPED(marks_deinit)
	struct address_marks marks = {.stacks = trace->stacks,
				      .reader = stack_reader_of(trace->stacks)};
	marks.flags = new_array(trace->stacks->addresses.count, sizeof(*marks.flags));
	marks.times = new_array(trace->stacks->addresses.count, sizeof(*marks.times));
	TRY_ALLOC(marks.flags && marks.times);
	while (groups_have_more(&groups, trace)) {
		TRY(gather(&groups, trace));
		TRY(mark_groups(survey, &marks, &groups, trace));
	}
	vec_each(process, &trace->processes)
		TRY(copy_inherited_mappings(trace, *process,
					    &survey->by_process[(*process)->index]));
	vec_each(process, &trace->processes)
		TRY(copy_kernel_mappings(trace, *process, &survey->by_process[(*process)->index]));
	return NULL;
}

void survey_deinit(struct survey *survey)
{
	for (size_t i = 0; i < survey->process_count; i++)
		vec_free(&survey->by_process[i]);
	free(survey->by_process);
	*survey = (struct survey){0};
}
