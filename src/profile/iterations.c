#include "profile/iterations.h"

#include <math.h>

static const struct marker *first_marker(const struct process *process, enum marker_kind kind)
{
	vec_each(marker, &process->markers) {
		if (marker->kind == kind)
			return marker;
	}
	return NULL;
}

bool process_has_iterations(const struct process *process)
{
	return first_marker(process, MARKER_ITERATION_STOP) || process->coverage.iterations_lost;
}

const char *process_first_benchmark(const struct process *process)
{
	const struct marker *start = first_marker(process, MARKER_BENCHMARK_START);
	return start ? start->name : NULL;
}

bool iteration_ends_at(const struct marker *marker, const struct marker **start,
		       struct iteration *iteration)
{
	if (marker->kind == MARKER_ITERATION_START)
		*start = marker;
	if (marker->kind != MARKER_ITERATION_STOP || !marker->paired || !*start)
		return false;
	*iteration =
		(struct iteration){{(*start)->at.time_ns, marker->at.time_ns}, (*start)->value};
	*start = NULL;
	return true;
}

// A session that attached after BenchmarkStart has the name at the end, or in the command line.
struct clrtrace_error *process_cases(const struct process *process, struct arena *arena,
				     case_list *cases)
{
	size_t first = cases->count;
	const struct marker *open = NULL, *running = NULL, *measured = NULL;
	vec_each(marker, &process->markers) {
		struct measured_case *last = cases->count > first ? vec_last(cases) : NULL;
		if (marker->kind == MARKER_BENCHMARK_START)
			running = marker;
		if (marker->kind == MARKER_BENCHMARK_STOP && last && !last->id.name && !running)
			last->id.name = marker->name;
		struct iteration iteration;
		if (!iteration_ends_at(marker, &open, &iteration))
			continue;
		if (!last || (running != measured && !same_text(running->name, last->id.name)))
			TRY(vec_push(cases, (struct measured_case){
						    .id.name = running ? running->name : NULL,
						    .process = process,
						    .span = iteration.span}));
		last = vec_last(cases);
		last->span.until_ns = iteration.span.until_ns;
		last->iterations++;
		last->ns += (double)(iteration.span.until_ns - iteration.span.from_ns);
		last->operations += (double)iteration.operations;
		measured = running;
	}
	if (cases->count == first && process->coverage.iterations_lost)
		TRY(vec_push(cases,
			     (struct measured_case){.id.name = process_first_benchmark(process),
						    .process = process,
						    .span = {TIME_DAWN, TIME_NEVER}}));
	for (size_t i = first; i < cases->count; i++)
		TRY(benchmark_case_complete(&cases->items[i].id, process->command_line, arena));
	return NULL;
}

double measured_case_ns_per_op(const struct measured_case *launch)
{
	return launch->operations > 0 ? launch->ns / launch->operations : (double)NAN;
}

struct clrtrace_error *trace_cases(const struct trace *trace, struct arena *arena, case_list *cases)
{
	vec_each(process, &trace->processes)
		TRY(process_cases(*process, arena, cases));
	return NULL;
}

struct clrtrace_error *trace_has_only_other_cases(const struct trace *trace,
						  struct pattern *pattern, bool *only_others)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	AUTO_VEC case_list cases = {0};
	if (pattern)
		TRY(trace_cases(trace, &arena, &cases));
	*only_others = cases.count;
	vec_each(each, &cases)
		*only_others &= !case_matches(pattern, each->id);
	return pattern_check(pattern);
}

int measured_case_order(const void *first, const void *second)
{
	const struct measured_case *a = first, *b = second;
	return benchmark_case_order(a->id, b->id);
}

static struct clrtrace_error *several_benchmarks(const struct trace *trace,
						 struct benchmark_case first,
						 const struct measured_case *second)
{
	return error_new(CLRTRACE_ERROR_USAGE,
			 "%s: one process ran several benchmarks: %s before %.0f ms, then %s. "
			 "Choose one with --case, or with --from and --to",
			 trace->path, first.name ? first.name : "one without a name",
			 trace_ms(trace, second->span.from_ns),
			 second->id.name ? second->id.name : "one without a name");
}

struct clrtrace_error *iterations_find(struct selection *selection, const struct process *process,
				       struct span window, struct selected_process *selected)
{
	AUTO_VEC case_list cases = {0};
	TRY(process_cases(process, &selection->arena, &cases));
	const struct measured_case *current = cases.items;
	if (!current) {
		selected->selected = false;
		return NULL;
	}
	bool wanted = selection_has_case(selection->options, current->id);
	const struct marker *open = NULL;
	vec_each(marker, &process->markers) {
		struct iteration iteration;
		if (!iteration_ends_at(marker, &open, &iteration))
			continue;
		while (current < vec_last(&cases) &&
		       iteration.span.until_ns > current->span.until_ns)
			wanted = selection_has_case(selection->options, (++current)->id);
		if (!wanted || iteration.span.from_ns < window.from_ns ||
		    iteration.span.until_ns > window.until_ns)
			continue;
		if (selected->iterations.count &&
		    benchmark_case_order(selected->measured, current->id))
			return several_benchmarks(selection->trace, selected->measured, current);
		selected->measured = current->id;
		TRY(vec_push(&selected->iterations, iteration));
	}
	if (!selected->iterations.count) {
		selected->measured = current->id;
		selected->selected = wanted && process->coverage.iterations_lost;
	}
	return pattern_check(selection->options->benchmark_case);
}
