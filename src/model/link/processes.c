// Splits each process id into lifetimes, so that every fact has a process.
#include "base/limits.h"
#include "model/link/store.h"
#include "model/sample_log.h"

// A fact this shortly before a process began is taken as its own, and not an earlier process's.
enum {
	EARLY_NS = 10 * 1000 * 1000
};

// Records the first mention of each pid in the other facts.
static void mention(struct facts *facts, uint32_t pid, int64_t time_ns)
{
	if (pid == PID_KERNEL || facts->error)
		return;
	// A fact without a time says nothing about an earlier process.
	time_ns = time_ns == TIME_UNKNOWN ? TIME_MAX : time_ns;
	uint32_t position = idmap_get(&facts->first_mentions, pid);
	if (position != ID_NONE) {
		int64_t *first_ns = &facts->processes.items[position].time_ns;
		*first_ns = MIN(*first_ns, time_ns);
		return;
	}
	facts_fail(facts, idmap_put(&facts->first_mentions, pid, (uint32_t)facts->processes.count));
	facts_process(facts,
		      &(struct process_fact){.life = LIFE_SEEN, .time_ns = time_ns, .pid = pid});
}

// The same for a pid as the process itself knew it.
static void mention_own(struct facts *facts, uint32_t *pid, int64_t time_ns)
{
	*pid = outer_pid(facts, *pid);
	mention(facts, *pid, time_ns);
}

static struct clrtrace_error *mention_all(struct facts *facts)
{
	vec_each(note, &facts->code)
		mention_own(facts, &note->code.at.pid, note->code.at.time_ns);
	vec_each(note, &facts->inlined)
		mention_own(facts, &note->at.pid, note->at.time_ns);
	vec_each(interval, &facts->intervals)
		mention_own(facts, &interval->at.pid, interval->at.time_ns);
	vec_each(module, &facts->modules)
		mention_own(facts, &module->at.pid, module->at.time_ns);
	vec_each(assembly, &facts->assemblies)
		mention_own(facts, &assembly->at.pid, assembly->at.time_ns);
	vec_each(runtime, &facts->runtimes)
		mention_own(facts, &runtime->at.pid, runtime->at.time_ns);
	vec_each(marker, &facts->markers)
		mention_own(facts, &marker->at.pid, marker->at.time_ns);
	vec_each(symbol, &facts->symbols)
		mention_own(facts, &symbol->pid, symbol->time_ns);
	vec_each(event_stack, &facts->trace->event_stacks) {
		if (event_stack->pid < PID_KERNEL)
			mention_own(facts, &event_stack->pid, event_stack->first_ns);
	}
	vec_each(thread, &facts->threads) {
		if (thread->at.pid != PID_UNKNOWN)
			mention(facts, thread->at.pid, thread->at.time_ns);
	}
	vec_each(mapping, &facts->mappings)
		mention(facts, mapping->pid, mapping->time_ns);
	vec_each(counter, &facts->trace->counters) {
		vec_each(thread, &counter->log->threads) {
			if (thread->pid >= PID_KERNEL)
				thread->pid = PID_UNKNOWN;
			if (counter->sampler == SAMPLER_EVENTPIPE)
				mention_own(facts, &thread->pid, thread->first_ns);
			else
				mention(facts, thread->pid, thread->first_ns);
		}
	}
	return facts_check(facts);
}

static int compare_facts(const void *first, const void *second)
{
	const struct process_fact *a = first, *b = second;
	ORDER_BY(a->pid, b->pid);
	ORDER_BY(a->time_ns, b->time_ns);
	ORDER_BY(a->life, b->life);
	ORDER_BY(a->exec, b->exec);
	return compare_text(a->name, b->name);
}

static struct clrtrace_error *add_process(struct trace *trace, uint32_t pid, int64_t from_ns)
{
	if (trace->processes.count == LIMIT_PROCESSES)
		return error_new(CLRTRACE_ERROR_LIMIT, "%s: is past the limit of %d processes",
				 trace->path, LIMIT_PROCESSES);
	struct process *process = arena_new(&trace->arena, struct process);
	TRY_ALLOC(process);
	process->index = (uint32_t)trace->processes.count;
	process->pid = pid;
	process->kernel_at_2_gib = trace->pointer_size == 4 && trace->format->windows;
	process->live = (struct span){from_ns, TIME_NEVER};
	return vec_push(&trace->processes, process);
}

static bool is_named_otherwise(const struct process *process, const struct process_fact *fact)
{
	return process->name && fact->name && process->name != fact->name && !fact->exec;
}

// Whether `fact` ends the lifetime before the last, which began in the same instant.
static bool ends_predecessor(const struct trace *trace, const struct process_fact *fact)
{
	size_t count = trace->processes.count;
	const struct process *before = count > 1 ? trace->processes.items[count - 2] : NULL;
	return before && fact->life == LIFE_ENDED && before->pid == fact->pid &&
	       before->live.until_ns == fact->time_ns &&
	       trace->processes.items[count - 1]->live.from_ns == fact->time_ns;
}

struct clrtrace_error *link_processes(struct facts *facts)
{
	struct trace *trace = facts->trace;
	TRY(mention_all(facts));
	vec_sort(&facts->processes, compare_facts);

	int64_t first_fact_ns = 0;
	vec_each(fact, &facts->processes) {
		if (ends_predecessor(trace, fact))
			continue;
		struct process *last =
			trace->processes.count ? WRITABLE(*vec_last(&trace->processes)) : NULL;
		bool began = fact->life == LIFE_BEGAN && fact->time_ns != TIME_UNKNOWN;
		bool same_pid = last && last->pid == fact->pid;
		bool just_before = same_pid && began && last->live.until_ns == TIME_NEVER &&
				   fact->time_ns - EARLY_NS <= first_fact_ns &&
				   !is_named_otherwise(last, fact);
		if (!same_pid || (began && !just_before)) {
			if (same_pid)
				last->live.until_ns = MIN(last->live.until_ns, fact->time_ns);
			TRY(add_process(trace, fact->pid, began ? fact->time_ns : TIME_DAWN));
			first_fact_ns = fact->time_ns;
		} else if (last->live.until_ns < fact->time_ns && is_named_otherwise(last, fact)) {
			// Its start was lost.
			TRY(add_process(trace, fact->pid, last->live.until_ns + 1));
			first_fact_ns = fact->time_ns;
		} else if (just_before && last->live.from_ns == TIME_DAWN) {
			last->live.from_ns = first_fact_ns;
		}
		struct process *process = WRITABLE(*vec_last(&trace->processes));
		if (fact->life == LIFE_ENDED && fact->time_ns != TIME_UNKNOWN)
			process->live.until_ns = MIN(process->live.until_ns, fact->time_ns);
		process->name = fact->name ? fact->name : process->name;
		process->command_line =
			fact->command_line ? fact->command_line : process->command_line;
		process->runtime.arch = fact->arch ? fact->arch : process->runtime.arch;
	}
	return NULL;
}
