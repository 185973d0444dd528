// What each run's counter counts, and how much of it a sample stands for. Stored reports give only
// a counter's name and unit, so these are all that is used.
#include "commands/diff/table.h"

#include <strings.h>

// perf spells an event "name:modifiers", or "pmu/name,terms/modifiers".
struct event_name {
	const char *text;
	size_t length;
	bool user, kernel;
};

static bool is_named(struct event_name event, const char *text, size_t length)
{
	return event.length == length && strncasecmp(event.text, text, length) == 0;
}

static bool is_called(struct event_name event, const char *name)
{
	return is_named(event, name, strlen(name));
}

static struct event_name parse_event(const char *name)
{
	static const char *const aliases[][2] = {
		{"cpu-cycles", "cycles"},
		{"branch-instructions", "branches"},
		{"faults", "page-faults"},
		{"cs", "context-switches"},
	};
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');
	const char *end = last ? last : strrchr(name, ':');
	// What follows the colon of a tracepoint, such as "sched:sched_switch", is part of its
	// name.
	if (!end || end[1 + strspn(end + 1, "ukhIGHpPSDWebR")])
		end = name + strlen(name);
	bool user = strchr(end, 'u'), kernel = strchr(end, 'k');
	const char *start = first && first < end ? first + 1 : name;
	// Terms only tune a named event, but they are what tells raw ones apart.
	size_t named = strcspn(start, ",=");
	if (start[named] == ',')
		end = MIN(end, start + named);
	// A PMU other than the processor's own has events of its own.
	if (!starts_with(name, "cpu") && !starts_with(name, "arm"))
		start = name;
	struct event_name event = {start, (size_t)(end - start), user || !kernel, kernel || !user};
	for (size_t i = 0; i < COUNT_OF(aliases); i++) {
		if (is_called(event, aliases[i][0])) {
			event.text = aliases[i][1];
			event.length = strlen(event.text);
		}
	}
	return event;
}

static bool is_from(const struct run *run, enum sampler sampler)
{
	return same_text(run->sample_source, sampler_name(sampler));
}

static bool counts_time(const struct run *run)
{
	if (is_from(run, SAMPLER_EVENTPIPE) || is_from(run, SAMPLER_ETW_TIMER))
		return true;
	struct event_name event = parse_event(run->counter);
	return is_called(event, "cpu-clock") || is_called(event, "task-clock") ||
	       is_called(event, "cpu") || is_called(event, "Timer");
}

static bool same_counter(const struct run *a, const struct run *b)
{
	if (counts_time(a) || counts_time(b))
		return counts_time(a) && counts_time(b);
	struct event_name x = parse_event(a->counter), y = parse_event(b->counter);
	return is_named(x, y.text, y.length) && x.user == y.user && x.kernel == y.kernel;
}

// What a sample stands for on average, in nanoseconds or else in the counter's events; 0 if
// unknown.
static double period_of(const struct run *run, bool as_time)
{
	double weight = run_mean_weight(run), interval_ns = run->sample_interval_ms * 1e6;
	if (!as_time || (weight > 0 && same_text(run->weight_unit, "ns")))
		return weight;
	return weight > 0 && same_text(run->weight_unit, "intervals") ? weight * interval_ns
								      : interval_ns;
}

static void compare_counters(struct diff_table *table, struct diff *diff)
{
	const struct run *sampled = NULL, *counted = NULL;
	vec_each(each, &table->all_runs) {
		const struct run *run = *each;
		if (!sampled && run->sample_source)
			sampled = run;
		if (!counted && run->counter)
			counted = run;
		table->mixed_samplers |=
			run->sample_source &&
			is_from(run, SAMPLER_EVENTPIPE) != is_from(sampled, SAMPLER_EVENTPIPE);
		if (run->counter && !same_counter(counted, run)) {
			diff->different_counters[0] = counted->counter;
			diff->different_counters[1] = run->counter;
		}
	}
	table->periods_are_time = !counted || counts_time(counted);
}

// The period of the first run with samples, if each such run has one. Else 0.
static double first_period(const struct diff_table *table)
{
	double first = 0;
	vec_each(run, &table->all_runs) {
		double period = period_of(*run, table->periods_are_time);
		if ((*run)->total && !(period > 0))
			return 0;
		if ((*run)->total && !(first > 0))
			first = period;
	}
	return first;
}

void match_counters(struct diff_table *table, struct diff *diff)
{
	compare_counters(table, diff);
	if (diff_mixes_counters(diff))
		return;
	// Events that were sampled at a frequency, and without their periods, still measure time.
	table->periods_are_time |= !(first_period(table) > 0);
	table->first_period = first_period(table);
	bool weighted = false, unweighted = false;
	vec_each(run, &table->all_runs) {
		weighted |= run_mean_weight(*run) > 0;
		unweighted |= (*run)->total && (*run)->counter && !(run_mean_weight(*run) > 0);
		diff->uneven_periods |= relative_period(table, *run) != 1;
	}
	diff->unknown_period =
		!(table->first_period > 0) && weighted && unweighted && !diff->per_operation;
}

double relative_period(const struct diff_table *table, const struct run *run)
{
	double period = period_of(run, table->periods_are_time);
	return period > 0 && table->first_period > 0 ? period / table->first_period : 1;
}
