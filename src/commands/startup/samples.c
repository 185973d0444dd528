// Charges each sample to the compilation that its thread was in. The time from a compilation's
// start to its load also holds the time in which the thread did not run, and its samples do not.
#include "commands/startup/causes.h"

struct timed_compilation {
	uint64_t tid;
	struct span span;
	struct startup_method *method; // NULL if it is not listed
	const struct timed_compilation *outer;
};

struct sampled_process {
	struct startup_process *process; // or NULL
	VEC(struct timed_compilation) compilations;
};
typedef VEC(struct sampled_process) sampled_process_list; // by process index

static void sampled_processes_deinit(sampled_process_list *processes)
{
	vec_each(process, processes)
		vec_free(&process->compilations);
	vec_free(processes);
}

static int compare_compilations(const void *first, const void *second)
{
	const struct timed_compilation *a = first, *b = second;
	ORDER_BY(a->tid, b->tid);
	ORDER_BY(a->span.from_ns, b->span.from_ns);
	ORDER_BY(b->span.until_ns, a->span.until_ns);
	return COMPARE(a->method, b->method);
}

// `last` is the compilation that began last before that time, or NULL.
static const struct timed_compilation *innermost(const struct timed_compilation *last, uint64_t tid,
						 int64_t time_ns)
{
	if (last && last->tid != tid)
		return NULL;
	while (last && !span_holds(last->span, time_ns))
		last = last->outer;
	return last;
}

static struct clrtrace_error *index_compilations(struct sampled_process *sampled)
{
	struct startup_process *process = sampled->process;
	size_t listed = 0;
	vec_each(jitted, &process->jitted.methods) {
		struct startup_method *method = NULL;
		if (listed < process->methods.count &&
		    process->methods.items[listed].jitted == jitted)
			method = &process->methods.items[listed++];
		const struct version *version = jitted->version;
		if (version->jit_ns == TIME_UNKNOWN || !version->details)
			continue;
		struct span span = {version->load_ns - version->jit_ns, version->load_ns};
		TRY(vec_push(&sampled->compilations,
			     (struct timed_compilation){version->details->compiler_tid, span,
							method, NULL}));
	}
	vec_sort(&sampled->compilations, compare_compilations);
	const struct timed_compilation *last = NULL;
	vec_each(compilation, &sampled->compilations) {
		compilation->outer = innermost(last, compilation->tid, compilation->span.from_ns);
		last = compilation;
	}
	return NULL;
}

static struct clrtrace_error *count_sample(void *context, struct replay *replay,
					   const struct sample *sample)
{
	(void)replay;
	const sampled_process_list *processes = context;
	const struct sampled_process *sampled = &processes->items[sample->thread->process->index];
	if (!sampled->process || !span_holds(sampled->process->window.span, sample->time_ns))
		return NULL;
	tally_add(&sampled->process->samples, tally_of(sample));
	uint64_t tid = sample->thread->tid;
	size_t next = vec_partition(
		&sampled->compilations, item,
		item->tid < tid || (item->tid == tid && item->span.from_ns <= sample->time_ns));
	const struct timed_compilation *compilation = innermost(
		next ? &sampled->compilations.items[next - 1] : NULL, tid, sample->time_ns);
	if (compilation && compilation->method)
		tally_add(&compilation->method->cost.samples, tally_of(sample));
	sampled->process->sampled |= compilation != NULL;
	return NULL;
}

static bool has_true_samples(const struct trace *trace)
{
	vec_each(finding, &trace->findings) {
		if (finding->id == FINDING_CLOCKS_DIFFER)
			return false;
	}
	return trace->counter && !trace_samples_all_threads(trace);
}

struct clrtrace_error *startup_count_samples(struct startup *startup)
{
	const struct trace *trace = startup->analysis->trace;
	if (!startup->primary || !has_true_samples(trace))
		return NULL;
	SCOPED(sampled_processes_deinit) sampled_process_list processes = {0};
	do
		TRY(vec_push(&processes, (struct sampled_process){0}));
	while (processes.count < trace->processes.count);
	vec_each(process, &startup->processes) {
		struct sampled_process *sampled =
			&processes.items[process->profile->process->index];
		sampled->process = process;
		TRY(index_compilations(sampled));
	}
	TRY(replay_samples(trace, &startup->analysis->selection.filter, count_sample, &processes));
	return startup_measure_cpu_time(startup);
}
