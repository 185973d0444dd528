// Chooses the processes that a check applies to. One with a case sees the trace as --case does.
#include "commands/verify/verify.h"

// The samples of measured iterations, for the checks that have a case.
struct case_view {
	struct selection_options options;
	struct analysis analysis; // only its trace, which it borrows, its selection and its profile
};

// A trace that is cut or began late may lack the markers, and still have the command line.
static bool ran_benchmark(const struct process *process)
{
	return process_has_iterations(process) || process_first_benchmark(process) ||
	       (process->command_line && strstr(process->command_line, " --benchmarkName "));
}

// The recording of a benchmark also holds its host and the builds before it.
static struct clrtrace_error *add_processes(struct scopes *scopes, const struct analysis *analysis,
					    const check_list *checks, checked_list *list)
{
	const struct selection *selection = &analysis->selection;
	bool only_benchmarks = false, jitted = checks_count_jitted(checks);
	vec_each(profile, &analysis->profile.processes)
		only_benchmarks |= !selection->options->process && ran_benchmark(profile->process);
	size_t first = list->count;
	vec_each(profile, &analysis->profile.processes) {
		const struct process *process = profile->process;
		if (only_benchmarks && !ran_benchmark(process))
			continue;
		TRY(vec_push(list,
			     (struct checked_process){.analysis = analysis, .profile = profile}));
		struct checked_process *checked = vec_last(list);
		checked->measured = selection->processes[process->index].measured;
		if (selection->options->benchmark)
			TRY_ALLOC(checked->label =
					  benchmark_case_label(&scopes->arena, checked->measured));
		TRY(listed_code_init(&checked->listed, process));
		if (jitted)
			TRY(jitted_list_init(&checked->jitted, process));
	}
	return list->count > first ? sample_doubts_fill(list->items + first, list->count - first)
				   : NULL;
}

// Of all cases, unless `only` is given.
static struct clrtrace_error *add_view(struct scopes *scopes, const check_list *checks,
				       const struct benchmark_case *only)
{
	const struct analysis *whole = scopes->analysis;
	struct case_view *view = arena_new(&scopes->arena, struct case_view);
	TRY_ALLOC(view);
	TRY(vec_push(&scopes->views, view));
	view->options = *whole->selection.options;
	view->options.benchmark = true;
	view->options.only_case = only;
	struct analysis *part = &view->analysis;
	part->trace = whole->trace;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		selection_init(&part->selection, part->trace, &view->options);
	// The other options may select none of its iterations.
	if (error)
		return error->code == CLRTRACE_ERROR_USAGE ? NULL : TAKE(error);
	part->selection.filter.apart = whole->selection.filter.apart;
	TRY(profile_init(&part->profile, &part->selection, TRACING_APART));
	return add_processes(scopes, part, checks, &scopes->measured);
}

// The pattern would also match the word that a label has in place of a name.
static bool surely_matches(struct pattern *pattern, struct benchmark_case measured)
{
	return measured.name && case_matches(pattern, measured);
}

static bool is_wanted(const check_list *checks, struct benchmark_case measured)
{
	vec_each(check, checks) {
		if (check->benchmark_case && surely_matches(check->benchmark_case, measured))
			return true;
	}
	return false;
}

static int compare_launches(const void *first, const void *second)
{
	const struct measured_case *a = first, *b = second;
	ORDER_BY(benchmark_case_order(a->id, b->id), 0);
	return COMPARE(a->process->index, b->process->index);
}

// One replay serves all cases, unless a process ran several.
static struct clrtrace_error *add_views(struct scopes *scopes, const check_list *checks)
{
	case_list *launches = &scopes->launches;
	bool in_process = false;
	for (size_t i = 1; i < launches->count; i++)
		in_process |= launches->items[i].process == launches->items[i - 1].process;
	if (!in_process)
		return add_view(scopes, checks, NULL);
	vec_sort(launches, compare_launches);
	vec_each(launch, launches) {
		bool again = launch > launches->items &&
			     !benchmark_case_order(launch->id, launch[-1].id);
		if (!again && is_wanted(checks, launch->id))
			TRY(add_view(scopes, checks, &launch->id));
	}
	return NULL;
}

// A loss may have taken all the markers of a process, and its command line too.
static struct clrtrace_error *list_launches(struct scopes *scopes)
{
	vec_each(item, &scopes->analysis->trace->processes) {
		const struct process *process = *item;
		size_t before = scopes->launches.count;
		TRY(process_cases(process, &scopes->arena, &scopes->launches));
		if (scopes->launches.count > before || process->coverage.lossless ||
		    !(ran_benchmark(process) ||
		      (process->runtime.present && !process->command_line)))
			continue;
		struct measured_case lost = {.id.name = process_first_benchmark(process),
					     .process = process};
		TRY(benchmark_case_complete(&lost.id, process->command_line, &scopes->arena));
		TRY(vec_push(&scopes->lost_launches, lost));
	}
	return NULL;
}

struct clrtrace_error *scopes_init(struct scopes *scopes, const struct analysis *analysis,
				   const check_list *checks)
{
	scopes->analysis = analysis;
	TRY(add_processes(scopes, analysis, checks, &scopes->processes));
	TRY(list_launches(scopes));
	bool with_case = false;
	vec_each(check, checks)
		with_case |= check->benchmark_case != NULL;
	return with_case && !analysis->selection.options->benchmark ? add_views(scopes, checks)
								    : NULL;
}

static void checked_list_deinit(checked_list *list)
{
	vec_each(checked, list) {
		idmap_deinit(&checked->listed.names_without_start);
		jitted_list_deinit(&checked->jitted);
	}
	vec_free(list);
}

void scopes_deinit(struct scopes *scopes)
{
	checked_list_deinit(&scopes->processes);
	checked_list_deinit(&scopes->measured);
	vec_each(view, &scopes->views) {
		profile_deinit(&(*view)->analysis.profile);
		selection_deinit(&(*view)->analysis.selection);
	}
	vec_free(&scopes->views);
	vec_free(&scopes->launches);
	vec_free(&scopes->lost_launches);
	arena_deinit(&scopes->arena);
}

struct clrtrace_error *scope_of(const struct scopes *scopes, const struct check *check,
				check_scope *scope)
{
	struct pattern *pattern = check->benchmark_case;
	bool as_selected = !pattern || scopes->analysis->selection.options->benchmark;
	vec_each(checked, as_selected ? &scopes->processes : &scopes->measured) {
		if (!pattern || surely_matches(pattern, checked->measured))
			TRY(vec_push(scope, checked));
	}
	return pattern_check(pattern);
}

bool trace_has_case(const struct scopes *scopes, struct pattern *pattern)
{
	vec_each(launch, &scopes->launches) {
		if (surely_matches(pattern, launch->id))
			return true;
	}
	return false;
}

// Only the command line names the job.
static enum maybe launch_matches(struct pattern *pattern, const struct measured_case *launch)
{
	if (!pattern || surely_matches(pattern, launch->id))
		return MAYBE_YES;
	const struct process *process = launch->process;
	bool job_lost = !process->command_line && !process->coverage.lossless;
	return job_lost || !launch->id.name ? MAYBE_UNKNOWN : MAYBE_NO;
}

static enum maybe launch_is_checked(const struct scopes *scopes, const struct check *check,
				    const struct measured_case *launch)
{
	const struct selection_options *options = scopes->analysis->selection.options;
	enum maybe by_check = launch_matches(check->benchmark_case, launch);
	enum maybe by_option = launch_matches(options->benchmark_case, launch);
	if (by_check == MAYBE_NO || by_option == MAYBE_NO ||
	    (options->has_pid && options->pid != launch->process->pid))
		return MAYBE_NO;
	return by_check == by_option ? by_check : MAYBE_UNKNOWN;
}

bool scope_may_lack_case(const struct scopes *scopes, const struct check *check)
{
	if (!check->benchmark_case && !scopes->analysis->selection.options->benchmark_case)
		return false;
	vec_each(launch, &scopes->launches) {
		if (launch_is_checked(scopes, check, launch) == MAYBE_UNKNOWN)
			return true;
	}
	vec_each(launch, &scopes->lost_launches) {
		if (launch_is_checked(scopes, check, launch) != MAYBE_NO)
			return true;
	}
	return false;
}
