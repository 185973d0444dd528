// Runs the stages of linking, and picks the counter.
#include "model/link/store.h"
#include "model/sample_log.h"
#include "model/stacks.h"

#include <strings.h>

static struct clrtrace_error *name_counters(struct trace *trace)
{
	vec_each(counter, &trace->counters) {
		counter->samples = counter->log->count;
		if (counter->description.name)
			continue;
		counter->description.name =
			arena_printf(&trace->arena, "%s-%" PRIu64, sampler_name(counter->sampler),
				     counter->number);
		TRY_ALLOC(counter->description.name);
	}
	return NULL;
}

// A timer comes first, then cycles, then any other counter, and EventPipe last.
static int rank(const struct counter *counter)
{
	if (!counter->samples)
		return 0;
	if (counter->sampler == SAMPLER_EVENTPIPE)
		return 1;
	if (!counter->description.measures_cpu)
		return 2;
	return counter->sampler == SAMPLER_ETW_PMC ? 3 : 4;
}

static struct clrtrace_error *no_such_counter(const struct trace *trace, const char *name)
{
	SCOPED(text_deinit) struct text known = {0};
	vec_each(counter, &trace->counters) {
		if (counter->samples)
			text_printf(&known, "%s%s", known.size ? ", " : "",
				    counter->description.name);
	}
	TRY(text_check(&known));
	return error_new(CLRTRACE_ERROR_USAGE, "--counter: %s has no samples of '%s'. It has: %s",
			 trace->path, name, known.size ? text_string(&known) : "none");
}

// Windows' tools also know a hardware counter by its number.
static bool has_name(const struct counter *counter, const char *name)
{
	char *end;
	return strcasecmp(name, counter->description.name) == 0 ||
	       strcasecmp(name, sampler_name(counter->sampler)) == 0 ||
	       (counter->sampler == SAMPLER_ETW_PMC &&
		strtoull(name, &end, 10) == counter->number && end != name && !*end);
}

static struct clrtrace_error *choose_counter(struct trace *trace, const char *name)
{
	vec_each(counter, &trace->counters) {
		const struct counter *best = trace->counter;
		if (!counter->samples && !counter->idle_samples)
			continue;
		if (name && !has_name(counter, name))
			continue;
		if (!best || rank(counter) > rank(best) ||
		    (rank(counter) == rank(best) && counter->samples > best->samples))
			trace->counter = counter;
	}
	return name && !trace->counter ? no_such_counter(trace, name) : NULL;
}

struct clrtrace_error *facts_link(struct facts *facts, const char *counter, struct trace **trace)
{
	static struct clrtrace_error *(*const stages[])(struct facts *) = {
		link_parts,	link_perf,    link_processes, link_threads,   link_runtimes,
		link_gaps,	link_modules, link_methods,   link_inlinings, link_intervals,
		link_lifetimes, link_types,   link_mappings,  link_coverage,
	};
	TRY(facts_check(facts));
	stacks_close(facts->trace->stacks);
	idmap_deinit(&facts->event_stack_ids);
	event_tally_sort(&facts->trace->event_counts);
	TRY(name_counters(facts->trace));
	TRY(choose_counter(facts->trace, counter));
	for (size_t i = 0; i < COUNT_OF(stages); i++) {
		TRY(stages[i](facts));
		TRY(interrupt_check());
	}
	facts->trace->pid_aliases = facts->pid_aliases;
	facts->pid_aliases = (struct idmap){0};
	*trace = TAKE(facts->trace);
	return NULL;
}
