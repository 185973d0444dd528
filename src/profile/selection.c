#include "profile/selection.h"

#include "profile/iterations.h"

enum {
	CHOICES_LISTED = 12
};

void selection_options_deinit(struct selection_options *options)
{
	pattern_free(TAKE(options->method));
	pattern_free(TAKE(options->module));
	pattern_free(TAKE(options->process));
	pattern_free(TAKE(options->benchmark_case));
}

struct span selection_window(const struct selection_options *options, int64_t start_ns)
{
	return (struct span){
		options->has_from ? time_after_ms(start_ns, options->from_ms) : TIME_DAWN,
		options->has_to ? time_after_ms(start_ns, options->to_ms) : TIME_NEVER};
}

static bool process_matches(const struct selection_options *options, const struct process *process)
{
	return (!options->has_pid || process->pid == options->pid) &&
	       (pattern_matches(options->process, process->name) ||
		pattern_matches(options->process, process->command_line));
}

// Those that ran .NET come first.
static struct clrtrace_error *no_such_process(const struct trace *trace)
{
	SCOPED(text_deinit) struct text list = {0};
	size_t count = 0;
	for (int managed = 1; managed >= 0; managed--) {
		vec_each(item, &trace->processes) {
			const struct process *process = *item;
			if (process->runtime.present != managed || process->pid == PID_UNKNOWN ||
			    count++ >= CHOICES_LISTED)
				continue;
			text_printf(&list, "%s%s (pid %" PRIu32 ")", list.size ? ", " : "",
				    process->name ? process->name : "unnamed", process->pid);
		}
	}
	if (count > CHOICES_LISTED)
		text_printf(&list, " and %zu more", count - CHOICES_LISTED);
	return error_new(CLRTRACE_ERROR_USAGE, "%s: no process matches; the trace has %s",
			 trace->path, count ? text_string(&list) : "none");
}

static struct clrtrace_error *select_processes(struct selection *selection)
{
	const struct selection_options *options = selection->options;
	bool any = false;
	vec_each(process, &selection->trace->processes) {
		bool matches = process_matches(options, *process);
		selection->processes[(*process)->index].selected = matches;
		any |= matches;
	}
	TRY(pattern_check(options->process));
	return any || !(options->has_pid || options->process) ? NULL
							      : no_such_process(selection->trace);
}

static const char *why_no_iterations(const struct selection *selection)
{
	const struct selection_options *options = selection->options;
	bool narrowed =
		options->has_from || options->has_to || options->has_pid || options->process;
	vec_each(process, &selection->trace->processes) {
		vec_each(marker, &(*process)->markers) {
			if (marker->kind == MARKER_ITERATION_STOP)
				return narrowed ? "what the other options select holds none"
						: "the trace holds none that is whole";
		}
	}
	if (selection->trace->recorder == RECORDER_CLRTRACE)
		return "the trace holds none. Their events were on, so no benchmark was measured";
	return "the trace holds none. Record with BenchmarkDotNet's --profiler EP or ETW, or add "
	       "the provider BenchmarkDotNet.EngineEventSource";
}

static struct clrtrace_error *check_case_exists(struct selection *selection)
{
	AUTO_VEC case_list cases = {0};
	TRY(trace_cases(selection->trace, &selection->arena, &cases));
	vec_sort(&cases, measured_case_order);
	SCOPED(text_deinit) struct text list = {0};
	size_t count = 0;
	vec_each(each, &cases) {
		if (case_matches(selection->options->benchmark_case, each->id))
			return NULL;
		if ((each == cases.items || measured_case_order(each, each - 1)) &&
		    count++ < CHOICES_LISTED) {
			text_add(&list, list.size ? "; " : "");
			text_add_case(&list, each->id);
		}
	}
	if (count > CHOICES_LISTED)
		text_printf(&list, "; and %zu more", count - CHOICES_LISTED);
	return count ? error_new(CLRTRACE_ERROR_USAGE,
				 "%s: no benchmark case matches; the trace has %s",
				 selection->trace->path, text_string(&list))
		     : NULL;
}

static struct clrtrace_error *select_iterations(struct selection *selection, struct span window)
{
	const struct trace *trace = selection->trace;
	bool any = false;
	vec_each(process, &trace->processes) {
		struct selected_process *selected = &selection->processes[(*process)->index];
		if (selected->selected)
			TRY(iterations_find(selection, *process, window, selected));
		any |= selected->selected;
		vec_each(iteration, &selected->iterations)
			TRY(vec_push(&selected->spans, iteration->span));
	}
	if (any)
		return NULL;
	TRY(check_case_exists(selection));
	return error_new(CLRTRACE_ERROR_USAGE,
			 "%s: %s needs BenchmarkDotNet's WorkloadActual intervals, and %s",
			 trace->path, selection->options->benchmark_case ? "--case" : "--benchmark",
			 why_no_iterations(selection));
}

static struct clrtrace_error *select_times(struct selection *selection)
{
	const struct selection_options *options = selection->options;
	if (!options->benchmark && !options->has_from && !options->has_to)
		return NULL;
	size_t count = selection->trace->processes.count;
	struct span window = selection_window(options, selection->trace->start_ns);
	if (options->benchmark)
		TRY(select_iterations(selection, window));
	struct span_list *lists = new_array(count, sizeof(*lists));
	TRY_ALLOC(lists);
	selection->filter.spans = lists;
	for (size_t i = 0; i < count; i++) {
		struct selected_process *selected = &selection->processes[i];
		if (!options->benchmark)
			TRY(vec_push(&selected->spans, window));
		lists[i] = (struct span_list){selected->spans.items, selected->spans.count};
	}
	return NULL;
}

typedef VEC(const char *) thread_name_list;

static int compare_names(const void *first, const void *second)
{
	return compare_text(*(const char *const *)first, *(const char *const *)second);
}

static struct clrtrace_error *no_such_thread_name(const struct selection *selection)
{
	AUTO_VEC thread_name_list names = {0};
	vec_each(process, &selection->trace->processes) {
		vec_each(thread, &(*process)->threads) {
			if (selection_has_process(selection, *process) && (*thread)->name)
				TRY(vec_push(&names, (*thread)->name));
		}
	}
	vec_sort(&names, compare_names);
	SCOPED(text_deinit) struct text list = {0};
	size_t count = 0;
	for (size_t i = 0; i < names.count; i++) {
		if ((!i || names.items[i] != names.items[i - 1]) && count++ < CHOICES_LISTED)
			text_printf(&list, "%s'%s'", list.size ? ", " : "there are ",
				    names.items[i]);
	}
	if (count > CHOICES_LISTED)
		text_printf(&list, " and %zu more", count - CHOICES_LISTED);
	return error_new(CLRTRACE_ERROR_USAGE, "%s: no thread is named '%s'; %s",
			 selection->trace->path, selection->options->thread_name,
			 count ? text_string(&list)
			       : "none has a name, so give --thread its number");
}

static struct clrtrace_error *no_such_thread(const struct selection *selection)
{
	SCOPED(text_deinit) struct text list = {0};
	size_t count = 0;
	vec_each(process, &selection->trace->processes) {
		vec_each(thread, &(*process)->threads) {
			if (selection_has_process(selection, *process) && count++ < CHOICES_LISTED)
				text_printf(&list, "%s%" PRIu64, list.size ? ", " : "",
					    (*thread)->tid);
		}
	}
	if (count > CHOICES_LISTED)
		text_printf(&list, " and %zu more", count - CHOICES_LISTED);
	return error_new(CLRTRACE_ERROR_USAGE, "%s: there is no thread %" PRIu64 "; there are %s",
			 selection->trace->path, selection->options->tid,
			 count ? text_string(&list) : "none");
}

static struct clrtrace_error *select_threads(struct selection *selection)
{
	const struct selection_options *options = selection->options;
	if (!options->has_tid && !options->has_pid && !options->process && !options->benchmark)
		return NULL;
	bool *threads = new_array(selection->trace->thread_count, sizeof(*threads));
	TRY_ALLOC(threads);
	selection->filter.threads = threads;
	bool any = false;
	vec_each(process, &selection->trace->processes) {
		vec_each(thread, &(*process)->threads) {
			threads[(*thread)->index] =
				selection_has_process(selection, *process) &&
				(!options->has_tid || selection_names_thread(options, *thread));
			any |= threads[(*thread)->index];
		}
	}
	if (!options->has_tid)
		return NULL;
	if (!any)
		return options->thread_name ? no_such_thread_name(selection)
					    : no_such_thread(selection);
	vec_each(process, &selection->trace->processes) {
		bool has_thread = false;
		vec_each(thread, &(*process)->threads)
			has_thread |= threads[(*thread)->index];
		selection->processes[(*process)->index].selected = has_thread;
	}
	return NULL;
}

struct clrtrace_error *selection_init(struct selection *selection, const struct trace *trace,
				      const struct selection_options *options)
{
	*selection = (struct selection){.trace = trace, .options = options};
	selection->filter.fold_native = options->fold_native;
	selection->processes = new_array(trace->processes.count, sizeof(*selection->processes));
	TRY_ALLOC(selection->processes);
	TRY(select_processes(selection));
	TRY(select_times(selection));
	TRY(select_threads(selection));
	selection->method_reading = selection_reading(selection, options->method);
	return NULL;
}

void selection_deinit(struct selection *selection)
{
	for (size_t i = 0; selection->processes && i < selection->trace->processes.count; i++) {
		vec_free(&selection->processes[i].iterations);
		vec_free(&selection->processes[i].spans);
	}
	free(selection->processes);
	free((void *)selection->filter.threads);
	free((void *)selection->filter.spans);
	arena_deinit(&selection->arena);
	*selection = (struct selection){0};
}

enum pattern_reading selection_reading(const struct selection *selection, struct pattern *pattern)
{
	for (enum pattern_reading reading = 0; pattern && reading < READING_COUNT; reading++) {
		vec_each(process, &selection->trace->processes) {
			if (!selection_has_process(selection, *process))
				continue;
			vec_each(method, &(*process)->methods) {
				if (method_matches(pattern, reading, *method))
					return reading;
			}
		}
	}
	return READING_RUNTIME;
}

static bool has_selected_tier(const struct selection_options *options, const struct method *method)
{
	method_each_version(version, method) {
		if (selection_has_tier(options, version->tier))
			return true;
	}
	return false;
}

bool selection_has_method(const struct selection *selection, const struct method *method)
{
	return (!selection->options->tiers || has_selected_tier(selection->options, method)) &&
	       method_matches(selection->options->method, selection->method_reading, method) &&
	       pattern_matches(selection->options->module,
			       method->module ? method->module->name : NULL);
}

struct clrtrace_error *selection_check(const struct selection *selection)
{
	TRY(pattern_check(selection->options->method));
	return pattern_check(selection->options->module);
}
