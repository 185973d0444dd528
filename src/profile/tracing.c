#include "profile/tracing.h"

// The thread that serves the diagnostics socket, and so writes the rundown of a running process.
#define DIAGNOSTICS_THREAD ".NET EventPipe"

struct tracing_work {
	const struct thread *thread;
	struct span span;
};

typedef VEC(struct tracing_work) tracing_work_list;

// In a container the runtime's thread ids are not the sampler's, and only a name can tell.
static const struct thread *thread_of(const struct process *process, const struct marker *marker)
{
	const struct thread *by_id = NULL, *by_name = NULL;
	vec_each(item, &process->threads) {
		const struct thread *thread = *item;
		if (thread->tid == marker->at.tid &&
		    (!by_id || thread->live.from_ns <= marker->at.time_ns))
			by_id = thread;
		if (marker->kind == MARKER_RUNDOWN_BEGIN &&
		    same_text(thread->name, DIAGNOSTICS_THREAD))
			by_name = thread;
	}
	return by_id ? by_id : by_name;
}

// But for its rundown an exiting process would be gone, so nothing in it is the program's work.
static struct clrtrace_error *add_all_threads(const struct process *process, int64_t from_ns,
					      tracing_work_list *work)
{
	vec_each(thread, &process->threads)
		TRY(vec_push(work, (struct tracing_work){*thread, {from_ns, TIME_NEVER}}));
	return NULL;
}

static struct clrtrace_error *find_work(const struct trace *trace, const struct process *process,
					tracing_work_list *work)
{
	size_t open = SIZE_MAX; // the rundown under way
	bool exiting = false;
	vec_each(marker, &process->markers) {
		exiting |= marker->kind == MARKER_EXITING;
		if (exiting && marker->kind == MARKER_RUNDOWN_BEGIN)
			return add_all_threads(process, marker->at.time_ns, work);
		if (marker->kind == MARKER_RUNDOWN_END && open != SIZE_MAX) {
			work->items[open].span.until_ns = marker->at.time_ns;
			open = SIZE_MAX;
		}
		bool rundown = marker->kind == MARKER_RUNDOWN_BEGIN;
		const struct thread *thread = rundown || marker->kind == MARKER_SAMPLER_THREAD
						      ? thread_of(process, marker)
						      : NULL;
		if (!thread)
			continue;
		// A rundown without an end lasted for good, unless ETW only borrowed its thread.
		struct span span = SPAN_ALWAYS;
		if (rundown) {
			span.from_ns = marker->at.time_ns;
			span.until_ns = trace->format->windows ? span.from_ns : TIME_NEVER;
			open = work->count;
		}
		TRY(vec_push(work, (struct tracing_work){thread, span}));
	}
	return NULL;
}

static int compare_work(const void *first, const void *second)
{
	const struct tracing_work *a = first, *b = second;
	ORDER_BY(a->thread->index, b->thread->index);
	ORDER_BY(a->span.from_ns, b->span.from_ns);
	return COMPARE(a->span.until_ns, b->span.until_ns);
}

struct clrtrace_error *tracing_find(const struct trace *trace, struct arena *arena,
				    const struct span_list **by_thread)
{
	*by_thread = NULL;
	if (!trace->counter || trace_samples_all_threads(trace))
		return NULL;
	AUTO_VEC tracing_work_list work = {0};
	vec_each(process, &trace->processes)
		TRY(find_work(trace, *process, &work));
	if (!work.count)
		return NULL;
	vec_sort(&work, compare_work);
	struct span_list *lists = arena_array(arena, trace->thread_count, sizeof(struct span_list));
	struct span *next = arena_array(arena, work.count, sizeof(struct span));
	TRY_ALLOC(lists && next);
	vec_each(item, &work) {
		struct span_list *list = &lists[item->thread->index];
		if (list->count && item->span.from_ns <= next[-1].until_ns) {
			next[-1].until_ns = MAX(next[-1].until_ns, item->span.until_ns);
			continue;
		}
		list->items = list->count ? list->items : next;
		list->count++;
		*next++ = item->span;
	}
	*by_thread = lists;
	return NULL;
}
