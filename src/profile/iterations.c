#include "profile/iterations.h"

// A session that attached after BenchmarkStart still has the name in the command line.
static struct clrtrace_error *name_from_arguments(struct arena *arena, const char *command,
						  const char **name)
{
	static const char option[] = "--benchmarkName ";
	const char *start = command ? strstr(command, option) : NULL;
	if (!start)
		return NULL;
	start += strlen(option);
	const char *end = strstr(start, " --job");
	size_t size = end ? (size_t)(end - start) : strcspn(start, " ");
	size_t quoted = size >= 2 && start[0] == '"' && start[size - 1] == '"';
	*name = arena_copy(arena, start + quoted, size - 2 * quoted);
	TRY_ALLOC(*name);
	return NULL;
}

static struct clrtrace_error *several_benchmarks(const struct trace *trace, const char *first,
						 const char *second, int64_t between_ns)
{
	return error_new(CLRTRACE_ERROR_USAGE,
			 "%s: one process ran several benchmarks: %s before %.0f ms, then %s. "
			 "Choose one with --from and --to",
			 trace->path, first ? first : "one without a name",
			 trace_ms(trace, between_ns), second ? second : "one without a name");
}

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

struct clrtrace_error *iterations_find(struct selection *selection, const struct process *process,
				       struct span window, struct selected_process *selected)
{
	const struct marker *open = NULL, *running = NULL, *measured = NULL;
	vec_each(marker, &process->markers) {
		if (marker->kind == MARKER_BENCHMARK_START)
			running = marker;
		if (marker->kind == MARKER_BENCHMARK_STOP && selected->iterations.count &&
		    !selected->benchmark_name && !running)
			selected->benchmark_name = marker->name;
		struct iteration iteration;
		if (!iteration_ends_at(marker, &open, &iteration) ||
		    iteration.span.from_ns < window.from_ns ||
		    iteration.span.until_ns > window.until_ns)
			continue;
		if (running && selected->iterations.count && running != measured &&
		    !same_text(running->name, selected->benchmark_name))
			return several_benchmarks(selection->trace, selected->benchmark_name,
						  running->name, running->at.time_ns);
		measured = running;
		if (running)
			selected->benchmark_name = running->name;
		TRY(vec_push(&selected->iterations, iteration));
	}
	if (selected->benchmark_name || !selected->iterations.count)
		return NULL;
	return name_from_arguments(&selection->arena, process->command_line,
				   &selected->benchmark_name);
}
