// Gives each mapping its lifetime and its module, and follows forks and execs.
#include "model/link/store.h"

struct exec {
	uint32_t process;
	int64_t time_ns;
};

typedef VEC(struct exec) exec_list; // by process and time, as link_processes() leaves the facts

// An exec ends all earlier mappings.
static int64_t exec_after(const exec_list *execs, const struct process *process, int64_t time_ns)
{
	size_t next =
		vec_partition(execs, exec,
			      exec->process == process->index ? exec->time_ns <= time_ns
							      : exec->process < process->index);
	bool found = next < execs->count && execs->items[next].process == process->index;
	return found ? execs->items[next].time_ns : TIME_NEVER;
}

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
static struct clrtrace_error *add_mapping(struct facts *facts, const exec_list *execs, size_t *next)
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
	draft.live.until_ns =
		MIN(draft.live.until_ns, exec_after(execs, process, draft.live.from_ns));
	draft.end = add_saturating(merged.start, merged.size);
	if (merged.path)
		TRY(process_file_module(facts->trace, process, merged.path, &merged.identity,
					&draft.module));
	return process_add_mapping(facts->trace, process, &draft);
}

static int compare_by_time(const void *first, const void *second)
{
	const struct process_fact *a = first, *b = second;
	ORDER_BY(a->time_ns, b->time_ns);
	ORDER_BY(a->exec, b->exec);
	return COMPARE(a->pid, b->pid);
}

// In the order of time, so that a name is handed down through several forks.
static void follow_forks(struct facts *facts, const exec_list *execs)
{
	vec_sort(&facts->processes, compare_by_time);
	vec_each(fact, &facts->processes) {
		if (fact->life != LIFE_BEGAN || !fact->forked_from ||
		    fact->forked_from == fact->pid)
			continue;
		struct process *child =
			process_of(facts, (struct origin){fact->time_ns, fact->pid, 0});
		const struct process *parent =
			trace_process_at(facts->trace, fact->forked_from, fact->time_ns);
		if (!parent || child->parent)
			continue;
		child->parent = parent;
		child->inherited =
			(struct span){fact->time_ns, exec_after(execs, child, fact->time_ns - 1)};
		child->name = child->name ? child->name : parent->name;
	}
}

struct clrtrace_error *link_mappings(struct facts *facts)
{
	AUTO_VEC exec_list execs = {0};
	vec_each(fact, &facts->processes) {
		if (fact->exec)
			TRY(vec_push(&execs,
				     (struct exec){process_of(facts, (struct origin){fact->time_ns,
										     fact->pid, 0})
							   ->index,
						   fact->time_ns}));
	}
	follow_forks(facts, &execs);
	vec_free(&facts->processes);
	vec_sort(&facts->mappings, compare_mappings);
	for (size_t next = 0; next < facts->mappings.count;)
		TRY(add_mapping(facts, &execs, &next));
	vec_free(&facts->mappings);
	return NULL;
}
