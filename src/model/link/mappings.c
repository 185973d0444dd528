// Gives each mapping its lifetime and its module, and follows forks and execs.
#include "model/link/store.h"

static int compare_mappings(const void *first, const void *second)
{
	const struct mapping_fact *a = first, *b = second;
	ORDER_BY(a->pid, b->pid);
	ORDER_BY(a->start, b->start);
	ORDER_BY(compare_text(a->path, b->path), 0);
	ORDER_BY(a->time_ns, b->time_ns);
	ORDER_BY(a->life, b->life);
	return COMPARE(a->size, b->size);
}

static struct process *owner(const struct facts *facts, const struct mapping_fact *fact)
{
	return process_of(facts, (struct origin){fact->time_ns, fact->pid, 0});
}

// Merges the run of facts that tell of one mapping, and returns the fact after them.
static const struct mapping_fact *merge_run(const struct facts *facts,
					    const struct mapping_fact *first,
					    struct mapping_fact *merged, struct span *live)
{
	const struct mapping_fact *fact = first,
				  *end = facts->mappings.items + facts->mappings.count;
	*merged = *first;
	*live = (struct span){first->life == LIFE_BEGAN ? first->time_ns : TIME_DAWN, TIME_NEVER};
	for (; fact < end; fact++) {
		if (fact->start != first->start || fact->path != first->path ||
		    owner(facts, fact) != owner(facts, first) ||
		    (fact->life == LIFE_BEGAN && fact->time_ns != first->time_ns))
			break;
		merged->size = MAX(merged->size, fact->size);
		identity_fill(&merged->identity, &fact->identity);
		if (fact->life != LIFE_BEGAN)
			live->until_ns = fact->life == LIFE_ENDED ? fact->time_ns : TIME_NEVER;
	}
	return fact;
}

static struct clrtrace_error *add_mapping(struct trace *trace, struct process *process,
					  struct mapping draft, const char *path,
					  const struct file_identity *identity)
{
	if (path)
		TRY(process_file_module(trace, process, path, identity, &draft.module));
	return process_add_mapping(trace, process, &draft);
}

static struct clrtrace_error *add_event(struct facts *facts)
{
	vec_sort(&facts->mappings, compare_mappings);
	for (size_t i = 0; i < facts->mappings.count;) {
		struct mapping_fact fact;
		struct span live;
		i = (size_t)(merge_run(facts, &facts->mappings.items[i], &fact, &live) -
			     facts->mappings.items);
		struct mapping draft = {
			.start = fact.start,
			.end = add_saturating(fact.start, fact.size),
			.file_offset = fact.file_offset,
			.whole_image = fact.whole_image,
			.made_up = fact.made_up,
			.live = live,
		};
		if (fact.size)
			TRY(add_mapping(facts->trace, owner(facts, &fact), draft, fact.path,
					&fact.identity));
	}
	vec_free(&facts->mappings);
	return NULL;
}

// Each fork and exec goes over a process's mappings. This bounds the sum.
enum {
	LIMIT_FOLLOW_STEPS = 1 << 30
};

static struct clrtrace_error *inherit(struct trace *trace, struct process *child,
				      const struct process *parent, int64_t time_ns)
{
	// The copy of a runtime that a process has between fork and exec never runs.
	bool ran_runtime = child->runtime.present;
	child->name = child->name ? child->name : parent->name;
	vec_each(item, &parent->mappings) {
		struct mapping copy = **item;
		if (!span_holds(copy.live, time_ns))
			continue;
		copy.live.until_ns = TIME_NEVER;
		const struct module *module = copy.module;
		TRY(add_mapping(trace, child, copy, module ? module->path : NULL,
				module ? &module->identity : NULL));
	}
	child->runtime.present = ran_runtime;
	return NULL;
}

static void end_mappings(struct process *process, int64_t time_ns)
{
	vec_each(mapping, &process->mappings) {
		if ((*mapping)->live.from_ns < time_ns)
			WRITABLE(*mapping)->live.until_ns = MIN((*mapping)->live.until_ns, time_ns);
	}
}

static int compare_by_time(const void *first, const void *second)
{
	const struct process_fact *a = first, *b = second;
	ORDER_BY(a->time_ns, b->time_ns);
	ORDER_BY(a->exec, b->exec);
	return COMPARE(a->pid, b->pid);
}

struct clrtrace_error *link_mappings(struct facts *facts)
{
	struct trace *trace = facts->trace;
	TRY(add_event(facts));
	vec_sort(&facts->processes, compare_by_time);
	uint64_t steps = 0;
	vec_each(fact, &facts->processes) {
		struct process *process =
			process_of(facts, (struct origin){fact->time_ns, fact->pid, 0});
		const struct process *parent =
			fact->life == LIFE_BEGAN && fact->forked_from &&
					fact->forked_from != fact->pid
				? trace_process_at(trace, fact->forked_from, fact->time_ns)
				: NULL;
		steps += (parent ? parent->mappings.count : 0) +
			 (fact->exec ? process->mappings.count : 0);
		if (steps > LIMIT_FOLLOW_STEPS)
			return error_new(
				CLRTRACE_ERROR_LIMIT,
				"%s: its forks and execs are past the limit of %d mappings touched",
				trace->path, LIMIT_FOLLOW_STEPS);
		if (parent)
			TRY(inherit(trace, process, parent, fact->time_ns));
		if (fact->exec)
			end_mappings(process, fact->time_ns);
	}
	return NULL;
}
