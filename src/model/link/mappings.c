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

// Adds one mapping for the run of facts at `*next` that report it, and steps over them.
static struct clrtrace_error *add_mapping(struct facts *facts, size_t *next)
{
	struct mapping_fact merged = facts->mappings.items[*next];
	struct process *process = owner(facts, &merged);
	struct mapping draft = {
		.start = merged.start,
		.file_offset = merged.file_offset,
		.whole_image = merged.whole_image,
		.made_up = merged.made_up,
		.live = {merged.life == LIFE_BEGAN ? merged.time_ns : TIME_DAWN, TIME_NEVER},
	};
	for (; *next < facts->mappings.count; ++*next) {
		const struct mapping_fact *fact = &facts->mappings.items[*next];
		if (fact->start != merged.start || fact->path != merged.path ||
		    owner(facts, fact) != process ||
		    (fact->life == LIFE_BEGAN && fact->time_ns != merged.time_ns))
			break;
		merged.size = MAX(merged.size, fact->size);
		identity_fill(&merged.identity, &fact->identity);
		if (fact->life != LIFE_BEGAN)
			draft.live.until_ns = fact->life == LIFE_ENDED ? fact->time_ns : TIME_NEVER;
	}
	if (!merged.size)
		return NULL;
	draft.end = add_saturating(merged.start, merged.size);
	if (merged.path)
		TRY(process_file_module(facts->trace, process, merged.path, &merged.identity,
					&draft.module));
	return process_add_mapping(facts->trace, process, &draft);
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
		if (copy.module)
			TRY(process_file_module(trace, child, copy.module->path,
						&copy.module->identity, &copy.module));
		TRY(process_add_mapping(trace, child, &copy));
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
	vec_sort(&facts->mappings, compare_mappings);
	for (size_t next = 0; next < facts->mappings.count;)
		TRY(add_mapping(facts, &next));
	vec_free(&facts->mappings);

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
