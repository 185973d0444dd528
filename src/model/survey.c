#include "model/survey.h"

#include "base/sort.h"
#include "model/groups.h"
#include "model/sample_log.h"
#include "model/stacks.h"
#include "model/writable.h"

enum {
	SEEN = 1,
	SEEN_SAMPLED = 2,
	SEEN_AS_LEAF = 4,
	SEEN_AS_EVENT_TOP = 8
};

static const struct span NO_TIME = {TIME_NEVER, TIME_DAWN};

// What one process's stacks show of each address id. It is wiped for the next process.
struct address_marks {
	struct stacks *stacks;
	struct stack_reader reader;
	uint8_t *flags;
	struct span *in_samples, *in_others;
	VEC(uint32_t) touched;
};

static struct span *new_times(size_t count)
{
	struct span *times = new_array(count, sizeof(*times));
	for (size_t i = 0; times && i < count; i++)
		times[i] = NO_TIME;
	return times;
}

static struct span span_over(struct span a, struct span b)
{
	return (struct span){MIN(a.from_ns, b.from_ns), MAX(a.until_ns, b.until_ns)};
}

static struct clrtrace_error *marks_init(struct address_marks *marks, struct stacks *stacks)
{
	size_t count = stacks->addresses.count;
	*marks = (struct address_marks){.stacks = stacks,
					.reader = stack_reader_of(stacks),
					.flags = new_array(count, sizeof(*marks->flags)),
					.in_samples = new_times(count),
					.in_others = new_times(count)};
	stacks->seen = new_times(count);
	TRY_ALLOC(marks->flags && marks->in_samples && marks->in_others && stacks->seen);
	return vec_reserve(&marks->touched, count);
}

static void marks_deinit(struct address_marks *marks)
{
	stack_reader_deinit(&marks->reader);
	free(marks->flags);
	free(marks->in_samples);
	free(marks->in_others);
	vec_free(&marks->touched);
}

// Afterwards only the chosen counter's groups have samples.
static struct clrtrace_error *gather(struct groups *groups, const struct trace *trace)
{
	TRY(groups_next_turn(groups, trace));
	vec_each(counter, &trace->counters) {
		if (counter == trace->counter)
			continue;
		TRY(groups_add_samples(groups, counter, NULL));
		vec_each(group, &groups->all)
			group->tally = (struct sample_tally){0};
	}
	if (trace->counter)
		TRY(groups_add_samples(groups, trace->counter, NULL));
	return groups_add_event_stacks(groups, trace);
}

static struct clrtrace_error *mark_group(struct address_marks *marks, const struct group *group)
{
	const struct stack *stack = &marks->stacks->all.items[group->stack];
	const uint32_t *ids;
	TRY(stack_read(&marks->reader, stack, &ids));
	bool sampled = group->tally.samples;
	struct span *times = sampled ? marks->in_samples : marks->in_others;
	struct span own = {group->first_ns, group->last_ns + 1};
	for (const uint32_t *id = ids, *end = ids + stack->depth; id < end; id++) {
		struct span *seen = &times[*id];
		// This is rare, as stacks are numbered in the order in which they appear.
		if (UNLIKELY(own.from_ns < seen->from_ns)) {
			if (!marks->flags[*id])
				marks->touched.items[marks->touched.count++] = *id;
			marks->flags[*id] |= sampled ? SEEN_SAMPLED : SEEN;
			seen->from_ns = own.from_ns;
		}
		seen->until_ns = MAX(seen->until_ns, own.until_ns);
	}
	if (stack->depth && (sampled || group->tally.external))
		marks->flags[stack->leaf] |= sampled ? SEEN_AS_LEAF : SEEN_AS_EVENT_TOP;
	return NULL;
}

static unsigned kind_of(const struct observed_address *observed)
{
	return 2U * observed->is_return + observed->sampled;
}

// Sorts them. Several turns may have seen one address.
static struct clrtrace_error *merge_observed(observed_list *addresses)
{
	if (addresses->count < 2)
		return NULL;
	AUTO(free) struct keyed *order = new_array(addresses->count, sizeof(*order));
	TRY_ALLOC(order);
	for (uint32_t i = 0; i < addresses->count; i++)
		order[i] = (struct keyed){kind_of(&addresses->items[i]), i};
	TRY(sort_keyed(order, addresses->count));
	for (size_t i = 0; i < addresses->count; i++)
		order[i].key = addresses->items[order[i].index].address;
	TRY(sort_keyed(order, addresses->count));

	observed_list merged = {0};
	TRY(vec_reserve(&merged, addresses->count));
	for (size_t i = 0; i < addresses->count; i++) {
		const struct observed_address *observed = &addresses->items[order[i].index];
		struct observed_address *last = merged.count ? vec_last(&merged) : NULL;
		if (!last || last->address != observed->address ||
		    kind_of(last) != kind_of(observed)) {
			merged.items[merged.count++] = *observed;
			continue;
		}
		last->first_ns = MIN(last->first_ns, observed->first_ns);
		last->last_ns = MAX(last->last_ns, observed->last_ns);
		last->sampled_leaf |= observed->sampled_leaf;
	}
	vec_free(addresses);
	*addresses = merged;
	return NULL;
}

static struct clrtrace_error *collect(struct address_marks *marks, observed_list *addresses)
{
	vec_each(id, &marks->touched) {
		const struct address *address = &marks->stacks->addresses.items[*id];
		uint8_t flags = marks->flags[*id];
		struct span seen = span_over(marks->in_samples[*id], marks->in_others[*id]);
		struct observed_address observed = {address->lookup,	  seen.from_ns,
						    seen.until_ns - 1,	  address->is_return,
						    flags & SEEN_SAMPLED, flags & SEEN_AS_LEAF};
		if (!(flags & SEEN_AS_EVENT_TOP) || observed.sampled)
			TRY(vec_push(addresses, observed));
		if (flags & SEEN_AS_EVENT_TOP && observed.address)
			TRY(vec_push(addresses, (struct observed_address){
							observed.address - 1, observed.first_ns,
							observed.last_ns, true, false, false}));
		marks->stacks->seen[*id] = span_over(marks->stacks->seen[*id], seen);
		marks->flags[*id] = 0;
		marks->in_samples[*id] = marks->in_others[*id] = NO_TIME;
	}
	marks->touched.count = 0;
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
		if (groups->by_thread && group->tally.samples)
			TRY(spill_append(&trace->counter->log->groups, group, sizeof(*group)));
		if (i + 1 == order.count ||
		    groups->all.items[order.items[i + 1]].process_plus_one !=
			    group->process_plus_one)
			TRY(collect(marks, &survey->by_process[group->process_plus_one - 1]));
	}
	return NULL;
}

// A few samples are quickly summed again, and those of another counter would widen the groups'
// times.
static struct clrtrace_error *start_storing(struct groups *groups, const struct trace *trace)
{
	struct sample_log *log = trace->counter ? trace->counter->log : NULL;
	if (!log || !log->rows.file || trace->counters.count > 1)
		return NULL;
	TRY_ALLOC(log->by_thread = new_array(trace->thread_count, sizeof(*log->by_thread)));
	groups->by_thread = log->by_thread;
	return spill_start_on_disk(&log->groups);
}

struct clrtrace_error *survey_init(struct survey *survey, struct trace *trace)
{
	survey->by_process = new_array(trace->processes.count, sizeof(*survey->by_process));
	TRY_ALLOC(survey->by_process);
	survey->process_count = trace->processes.count;
	TRY(process_refresh(&trace->kernel));

	SCOPED(groups_deinit) struct groups groups = {0};
	SCOPED(marks_deinit) struct address_marks marks = {0};
	TRY(marks_init(&marks, trace->stacks));
	TRY(start_storing(&groups, trace));
	while (groups_have_more(&groups, trace)) {
		TRY(gather(&groups, trace));
		TRY(mark_groups(survey, &marks, &groups, trace));
	}
	groups_deinit(&groups);
	for (size_t i = 0; i < survey->process_count; i++)
		TRY(merge_observed(&survey->by_process[i]));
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
