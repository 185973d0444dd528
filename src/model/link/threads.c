// Splits each thread id into lifetimes, and finds the thread of every sample.
#include "base/limits.h"
#include "model/link/store.h"
#include "model/sample_log.h"

struct thread_linker {
	struct trace *trace;
	VEC(struct thread *) reported; // from thread facts, by tid and time
	VEC(struct thread *) inferred; // known only from their samples
	struct idmap inferred_by_id;
};

static void thread_linker_deinit(struct thread_linker *linker)
{
	vec_free(&linker->reported);
	vec_free(&linker->inferred);
	idmap_deinit(&linker->inferred_by_id);
}

static struct clrtrace_error *too_many(const struct trace *trace)
{
	return error_new(CLRTRACE_ERROR_LIMIT, "%s: is past the limit of %d threads", trace->path,
			 LIMIT_THREADS);
}

static struct clrtrace_error *add_thread(struct trace *trace, const struct process *process,
					 uint64_t tid, int64_t from_ns, struct thread **thread)
{
	if (trace->thread_count == LIMIT_THREADS)
		return too_many(trace);
	*thread = arena_new(&trace->arena, struct thread);
	TRY_ALLOC(*thread);
	**thread =
		(struct thread){trace->thread_count++, tid, NULL, {from_ns, TIME_NEVER}, process};
	return vec_push(&WRITABLE(process)->threads, *thread);
}

static int compare_facts(const void *first, const void *second)
{
	const struct thread_fact *a = first, *b = second;
	ORDER_BY(a->at.tid, b->at.tid);
	ORDER_BY(a->at.time_ns, b->at.time_ns);
	ORDER_BY(a->life, b->life);
	ORDER_BY(a->at.pid, b->at.pid);
	return compare_text(a->name, b->name);
}

static struct clrtrace_error *split_lifetimes(struct thread_linker *linker, struct facts *facts)
{
	vec_sort(&facts->threads, compare_facts);
	struct thread *thread = NULL;
	vec_each(fact, &facts->threads) {
		if (fact->at.pid == PID_UNKNOWN)
			continue;
		const struct process *process = process_of(facts, fact->at);
		int64_t time_ns = fact->at.time_ns;
		bool same_tid = thread && thread->tid == fact->at.tid;
		// Every processor has an idle thread 0, and they are one to us.
		bool began = fact->life == LIFE_BEGAN && fact->at.tid;
		if (!same_tid || thread->process != process ||
		    (began && time_ns != thread->live.from_ns)) {
			// One that was not seen to begin did so no earlier than the last one ended.
			int64_t from_ns = began	     ? time_ns
					  : same_tid ? MIN(thread->live.until_ns, time_ns)
						     : TIME_DAWN;
			TRY(add_thread(linker->trace, process, fact->at.tid, from_ns, &thread));
			TRY(vec_push(&linker->reported, thread));
		}
		if (fact->life == LIFE_ENDED)
			thread->live.until_ns = time_ns;
		thread->name = fact->name ? fact->name : thread->name;
	}
	return NULL;
}

static struct clrtrace_error *infer_thread(struct thread_linker *linker,
					   const struct process *process, uint64_t tid,
					   const struct thread **thread)
{
	uint64_t key = tid * 0xff51afd7ed558ccd + process->index;
	for (uint32_t known; (known = idmap_get(&linker->inferred_by_id, key)) != ID_NONE; key++) {
		*thread = linker->inferred.items[known];
		if ((*thread)->tid == tid && (*thread)->process == process)
			return NULL;
	}
	struct thread *added = NULL;
	TRY(add_thread(linker->trace, process, tid, TIME_DAWN, &added));
	TRY(idmap_put(&linker->inferred_by_id, key, (uint32_t)linker->inferred.count));
	*thread = added;
	return vec_push(&linker->inferred, added);
}

// The thread that `sampled` stood for at `interval->from_ns`, and when that may next change.
static struct clrtrace_error *find_thread(struct thread_linker *linker,
					  const struct sampled_thread *sampled,
					  struct thread_interval *interval, int64_t *next_ns)
{
	size_t begun = vec_partition(&linker->reported, item,
				     (*item)->tid < sampled->tid ||
					     ((*item)->tid == sampled->tid &&
					      (*item)->live.from_ns <= interval->from_ns));
	struct thread **reported = linker->reported.items;
	bool again = begun < linker->reported.count && reported[begun]->tid == sampled->tid;
	*next_ns = again ? reported[begun]->live.from_ns : TIME_NEVER;
	interval->thread =
		begun && reported[begun - 1]->tid == sampled->tid ? reported[begun - 1] : NULL;
	if (interval->thread && sampled->pid == PID_UNKNOWN)
		return NULL;

	const struct trace *trace = linker->trace;
	const struct process *process = trace_process_at(trace, sampled->pid, interval->from_ns);
	const struct process *successor = process->index + 1 < trace->processes.count
						  ? trace->processes.items[process->index + 1]
						  : NULL;
	if (successor && successor->pid == process->pid)
		*next_ns = MIN(*next_ns, successor->live.from_ns);
	if (interval->thread && interval->thread->process == process)
		return NULL;
	return infer_thread(linker, process, sampled->tid, &interval->thread);
}

static struct clrtrace_error *link_log(struct thread_linker *linker, struct sample_log *log)
{
	idmap_deinit(&log->thread_ids);
	vec_each(sampled, &log->threads) {
		sampled->first_interval = (uint32_t)log->intervals.count;
		for (int64_t time_ns = sampled->first_ns; time_ns <= sampled->last_ns;
		     sampled->interval_count++) {
			if (log->intervals.count == LIMIT_THREADS)
				return too_many(linker->trace);
			struct thread_interval interval = {.from_ns = time_ns};
			TRY(find_thread(linker, sampled, &interval, &time_ns));
			TRY(vec_push(&log->intervals, interval));
		}
	}
	return NULL;
}

// The text of perf script can name a thread without saying whose it is. The last name holds.
static void name_inferred(struct thread_linker *linker, const struct facts *facts)
{
	vec_each(thread, &linker->inferred) {
		size_t end = vec_partition(&facts->threads, fact, fact->at.tid <= (*thread)->tid);
		const struct thread_fact *last = end ? &facts->threads.items[end - 1] : NULL;
		if (last && last->at.tid == (*thread)->tid && last->at.pid == PID_UNKNOWN)
			(*thread)->name = last->name;
	}
}

struct clrtrace_error *link_threads(struct facts *facts)
{
	struct trace *trace = facts->trace;
	SCOPED(thread_linker_deinit) struct thread_linker linker = {.trace = trace};
	TRY(split_lifetimes(&linker, facts));
	vec_each(counter, &trace->counters)
		TRY(link_log(&linker, counter->log));
	name_inferred(&linker, facts);
	return NULL;
}
