#include "commands/startup/causes.h"

#include "model/startup.h"

#include <math.h>

struct startup_bounds startup_bounds_of(const struct selection_options *options,
					const struct pattern *until)
{
	return (struct startup_bounds){.from_ms =
					       options->has_from ? options->from_ms : (double)NAN,
				       .to_ms = options->has_to ? options->to_ms : (double)NAN,
				       .until = until ? pattern_source(until) : NULL};
}

static void cost_add(struct jit_cost *sum, const struct jit_cost *more)
{
	sum->methods += more->methods;
	sum->timed += more->timed;
	sum->jit_ns = time_clamp(sum->jit_ns + more->jit_ns);
	tally_add(&sum->samples, more->samples);
}

static int compare_costs(const struct jit_cost *a, const struct jit_cost *b)
{
	ORDER_BY(b->samples.weight, a->samples.weight);
	ORDER_BY(b->jit_ns, a->jit_ns);
	return COMPARE(b->methods, a->methods);
}

// Emitted code is compiled as its delegate is made, and these frames are the same for all of it.
static bool emits_code(const struct method *method)
{
	const char *type = method->name.type;
	return (type && starts_with(type, "System.Reflection.Emit.")) ||
	       (type && starts_with(type, "System.Linq.Expressions.")) ||
	       same_text(type, "System.Runtime.CompilerServices.RuntimeHelpers");
}

// ETW's stacks begin with native frames. A frame that has no name may be the caller, so none beyond
// it is taken for that.
static const struct method *nearest_caller(const struct trace *trace, const struct method *callee,
					   const caller_list *callers)
{
	vec_each(id, callers) {
		const struct location *location = &trace->locations.items[*id];
		const struct method *method = location->version ? location->version->method : NULL;
		if (method && method_is_managed(method) && !(callee->dynamic && emits_code(method)))
			return method;
		if (unresolved_may_be_managed(location->reason))
			break;
	}
	return NULL;
}

static struct clrtrace_error *list_methods(struct startup_process *process)
{
	const struct selection *selection = process->window.selection;
	const struct trace *trace = selection->trace;
	SCOPED(stack_reader_deinit) struct stack_reader reader = stack_reader_of(trace->stacks);
	AUTO_VEC caller_list callers = {0};
	vec_each(jitted, &process->jitted.methods) {
		if (jitted_window_holds(&process->window, jitted->version) != MAYBE_YES)
			continue;
		if (!selection_has_method(selection, jitted->method)) {
			process->unselected += !jitted->from_tracing;
			continue;
		}
		TRY(version_callers(trace, process->window.process, jitted->version, &reader,
				    &callers));
		bool timed = jitted->version->jit_ns != TIME_UNKNOWN;
		struct startup_method method = {
			.jitted = jitted,
			.caller = nearest_caller(trace, jitted->method, &callers),
			.cost = {.methods = 1,
				 .timed = timed,
				 .jit_ns = timed ? time_clamp(jitted->version->jit_ns) : 0}};
		TRY(vec_push(&process->methods, method));
	}
	startup_advise(process);
	return selection_check(selection);
}

static struct clrtrace_error *add_process(struct startup *startup,
					  const struct process_profile *profile,
					  const struct jitted_window *window)
{
	const struct trace *trace = startup->analysis->trace;
	TRY(vec_push(&startup->processes,
		     (struct startup_process){.profile = profile, .window = *window}));
	struct startup_process *process = vec_last(&startup->processes);
	TRY(jitted_list_init(&process->jitted, profile->process));
	process->incomplete = why_jitted_may_be_missing(window, &process->jitted);
	process->end_ns =
		MIN(MIN(window->span.until_ns, profile->process->live.until_ns), trace->end_ns);
	if (window->until)
		process->end_ns = MIN(process->end_ns, window->until->versions->load_ns);
	if (startup->sliced && (startup->processes.count <= STARTUP_PAGE_PROCESSES ||
				profile == startup->analysis->profile.primary))
		TRY_ALLOC(process->slices = calloc(1, sizeof(*process->slices)));
	TRY(phases_measure(&process->phases, trace, profile->process, &process->jitted,
			   (struct span){window->span.from_ns, process->end_ns}, process->slices));
	return list_methods(process);
}

static struct clrtrace_error *no_end(const struct trace *trace, bool untimed_match)
{
	if (untimed_match)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: --until matches, but no event says when such a method was "
				 "first used. Give --to MS, or record as `clrtrace doctor` says",
				 trace->path);
	return error_new(CLRTRACE_ERROR_USAGE,
			 "%s: --until matches no method. One that is inlined has no event, nor has "
			 "a precompiled one without the keyword 0x2000000000",
			 trace->path);
}

static struct clrtrace_error *add_processes(struct startup *startup, struct pattern *until)
{
	const struct analysis *analysis = startup->analysis;
	bool untimed_match = false;
	vec_each(profile, &analysis->profile.processes) {
		if (!profile->process->runtime.present)
			continue;
		struct jitted_window window;
		TRY(jitted_window_init(&window, &analysis->selection, profile->process, until));
		untimed_match |= window.untimed_match;
		if (!until || window.until)
			TRY(add_process(startup, profile, &window));
		TRY(interrupt_check());
	}
	vec_each(process, &startup->processes) {
		if (!startup->primary || process->profile == analysis->profile.primary)
			startup->primary = process;
	}
	return until && !startup->primary ? no_end(analysis->trace, untimed_match) : NULL;
}

static int compare_methods(const void *first, const void *second)
{
	const struct startup_method *a = *(const struct startup_method *const *)first,
				    *b = *(const struct startup_method *const *)second;
	ORDER_BY(compare_costs(&a->cost, &b->cost), 0);
	return COMPARE(a, b);
}

static int compare_part_texts(const void *first, const void *second)
{
	const struct cause_part *a = first, *b = second;
	return compare_text(a->text, b->text);
}

static int compare_parts(const void *first, const void *second)
{
	const struct cause_part *a = first, *b = second;
	ORDER_BY(compare_costs(&a->cost, &b->cost), 0);
	return compare_text(a->text, b->text);
}

static int compare_causes(const void *first, const void *second)
{
	const struct startup_cause *a = first, *b = second;
	ORDER_BY(compare_costs(&a->cost, &b->cost), 0);
	return COMPARE(a->cause, b->cause);
}

// Adds up the parts that have one text, and ranks them.
static void merge_parts(cause_part_list *parts)
{
	vec_sort(parts, compare_part_texts);
	size_t kept = 0;
	vec_each(part, parts) {
		if (kept && !compare_text(parts->items[kept - 1].text, part->text))
			cost_add(&parts->items[kept - 1].cost, &part->cost);
		else
			parts->items[kept++] = *part;
	}
	parts->count = kept;
	vec_sort(parts, compare_parts);
}

static struct clrtrace_error *add_to_cause(struct startup_process *process,
					   const struct startup_method *method,
					   const struct jit_cost *cost)
{
	size_t i = 0;
	while (i < process->causes.count && process->causes.items[i].cause != method->jitted->cause)
		i++;
	if (i == process->causes.count)
		TRY(vec_push(&process->causes,
			     (struct startup_cause){.cause = method->jitted->cause}));
	struct startup_cause *cause = &process->causes.items[i];
	const struct module *module = method->jitted->method->module;
	cost_add(&cause->cost, cost);
	TRY(vec_push(&cause->modules, (struct cause_part){module ? module->name : NULL, *cost}));
	TRY(vec_push(&cause->remedies, (struct cause_part){method->remedy, *cost}));
	return vec_push(&cause->methods, method);
}

static struct clrtrace_error *add_up(struct startup_process *process)
{
	AUTO_VEC VEC(struct startup_method *) ranked = {0};
	size_t timed = 0;
	vec_each(method, &process->methods) {
		TRY(vec_push(&ranked, method));
		timed += method->cost.timed;
	}
	// Where a rundown gives most methods, the cost of the few others would rank the causes.
	bool counts_only = 2 * timed < ranked.count;
	process->sampled &= !counts_only;
	vec_sort(&ranked, compare_methods);
	for (size_t i = 0; i < ranked.count; i++) {
		struct startup_method *method = ranked.items[i];
		method->rank = i;
		struct jit_cost cost = counts_only ? (struct jit_cost){.methods = 1} : method->cost;
		bool tracing = method->jitted->from_tracing;
		cost_add(tracing ? &process->tracing : &process->total, &cost);
		if (!tracing)
			TRY(add_to_cause(process, method, &cost));
	}
	vec_each(cause, &process->causes) {
		merge_parts(&cause->modules);
		merge_parts(&cause->remedies);
	}
	vec_sort(&process->causes, compare_causes);
	return NULL;
}

struct clrtrace_error *startup_init(struct startup *startup, struct analysis *analysis,
				    struct pattern *until)
{
	startup->analysis = analysis;
	startup->bounds = startup_bounds_of(analysis->selection.options, until);
	TRY(add_processes(startup, until));
	TRY(startup_count_samples(startup));
	vec_each(process, &startup->processes)
		TRY(add_up(process));
	return startup_diagnose(startup);
}

void startup_deinit(struct startup *startup)
{
	vec_each(process, &startup->processes) {
		vec_each(cause, &process->causes) {
			vec_free(&cause->methods);
			vec_free(&cause->modules);
			vec_free(&cause->remedies);
		}
		vec_free(&process->causes);
		vec_free(&process->methods);
		jitted_list_deinit(&process->jitted);
		free(process->slices);
	}
	vec_free(&startup->processes);
}
