// Merges the readers' gaps into sorted lists, and pairs the markers that no gap divides.
#include "model/gaps.h"

#include "base/sort.h"
#include "model/link/store.h"

#include <math.h>

// Each gap is filed under every question that it answers.
enum gap_list {
	LIST_ONE_THREAD,
	LIST_ANY_THREAD,
	LIST_SAMPLES,
};

struct filed_gap {
	uint32_t pid;
	enum gap_list list;
	uint64_t tid;
	struct span span;
};

struct gap_index {
	size_t count;
	struct filed_gap *items; // by list and time; those of one list do not overlap
};

typedef VEC(struct filed_gap) filed_gap_list;

static int compare_lists(const struct filed_gap *a, const struct filed_gap *b)
{
	ORDER_BY(a->pid, b->pid);
	ORDER_BY(a->list, b->list);
	return COMPARE(a->tid, b->tid);
}

static int compare_gaps(const void *first, const void *second)
{
	const struct filed_gap *a = first, *b = second;
	ORDER_BY(compare_lists(a, b), 0);
	ORDER_BY(a->span.from_ns, b->span.from_ns);
	return COMPARE(a->span.until_ns, b->span.until_ns);
}

// From the last gap of `key`'s list that ends by its start, to the beginning of the next.
static struct span between_gaps(const struct gap_index *gaps, struct filed_gap key)
{
	size_t next = vec_partition(
		gaps, gap,
		compare_lists(gap, &key) < 0 ||
			(compare_lists(gap, &key) == 0 && gap->span.until_ns <= key.span.from_ns));
	struct span span = SPAN_ALWAYS;
	if (next && compare_lists(&gaps->items[next - 1], &key) == 0)
		span.from_ns = gaps->items[next - 1].span.until_ns;
	if (next < gaps->count && compare_lists(&gaps->items[next], &key) == 0)
		span.until_ns = gaps->items[next].span.from_ns;
	return span;
}

static struct span around(const struct process *process, enum gap_list list, uint64_t tid,
			  int64_t time_ns)
{
	if (!process->gaps)
		return SPAN_ALWAYS;
	struct filed_gap own = {process->pid, list, tid, {time_ns, time_ns}}, shared = own;
	shared.pid = PID_UNKNOWN;
	return span_overlap(between_gaps(process->gaps, own), between_gaps(process->gaps, shared));
}

bool events_lost_in(const struct process *process, uint64_t tid, struct span span)
{
	if (tid == TID_ANY)
		return around(process, LIST_ANY_THREAD, TID_ANY, span.from_ns).until_ns <
		       span.until_ns;
	return around(process, LIST_ONE_THREAD, tid, span.from_ns).until_ns < span.until_ns ||
	       around(process, LIST_ONE_THREAD, TID_ANY, span.from_ns).until_ns < span.until_ns;
}

bool samples_lost_in(const struct process *process, struct span span)
{
	return around(process, LIST_SAMPLES, TID_ANY, span.from_ns).until_ns < span.until_ns;
}

double trace_samples_lost(const struct trace *trace)
{
	bool counted = trace_is_complete(trace) && !trace->losses[LOSS_BUFFERS_DROPPED].count;
	return counted ? (double)trace_events_lost(trace) : (double)INFINITY;
}

struct span gapless_span(const struct process *process, int64_t time_ns)
{
	struct span span = around(process, LIST_ANY_THREAD, TID_ANY, time_ns);
	return span.until_ns < time_ns ? (struct span){time_ns, time_ns} : span;
}

static struct clrtrace_error *file_gap(const struct facts *facts, const struct gap_fact *gap,
				       filed_gap_list *filed)
{
	uint32_t pid = outer_pid(facts, gap->pid);
	if (gap->hides & GAP_EVENTS) {
		TRY(vec_push(filed, (struct filed_gap){pid, LIST_ONE_THREAD, gap->tid, gap->span}));
		TRY(vec_push(filed, (struct filed_gap){pid, LIST_ANY_THREAD, TID_ANY, gap->span}));
	}
	if (gap->hides &
	    (trace_samples_all_threads(facts->trace) ? GAP_EVENTPIPE_SAMPLES : GAP_SYSTEM_SAMPLES))
		TRY(vec_push(filed, (struct filed_gap){pid, LIST_SAMPLES, TID_ANY, gap->span}));
	return NULL;
}

static struct clrtrace_error *index_gaps(struct facts *facts)
{
	AUTO_VEC filed_gap_list filed = {0};
	vec_each(gap, &facts->gaps)
		TRY(file_gap(facts, gap, &filed));
	if (!filed.count)
		return NULL;
	vec_sort(&filed, compare_gaps);
	struct filed_gap *last = filed.items;
	vec_each(gap, &filed) {
		if (compare_lists(last, gap) == 0 && gap->span.from_ns <= last->span.until_ns)
			last->span.until_ns = MAX(last->span.until_ns, gap->span.until_ns);
		else
			*++last = *gap;
	}
	struct trace *trace = facts->trace;
	struct gap_index *index = arena_new(&trace->arena, struct gap_index);
	TRY_ALLOC(index);
	index->count = (size_t)(last - filed.items) + 1;
	TRY_ALLOC(index->items =
			  arena_copy(&trace->arena, filed.items, index->count * sizeof(*last)));
	vec_each(process, &trace->processes)
		WRITABLE(*process)->gaps = index;
	return NULL;
}

// The thread that wrote every marker from `first` to `last` in their enum, or TID_ANY.
static uint64_t sole_writer(const struct process *process, enum marker_kind first,
			    enum marker_kind last)
{
	const struct marker *seen = NULL;
	vec_each(marker, &process->markers) {
		if (marker->kind < first || marker->kind > last)
			continue;
		if (seen && seen->at.tid != marker->at.tid)
			return TID_ANY;
		seen = marker;
	}
	return seen ? seen->at.tid : TID_ANY;
}

static void pair_markers(struct process *process, enum marker_kind start_kind,
			 enum marker_kind stop_kind, uint64_t tid)
{
	const struct marker *start = NULL;
	vec_each(marker, &process->markers) {
		if (marker->kind == start_kind)
			start = marker;
		if (marker->kind != stop_kind || !start)
			continue;
		marker->paired = !events_lost_in(
			process, tid, (struct span){start->at.time_ns, marker->at.time_ns});
		start = NULL;
	}
}

// Measured iterations may lie anywhere between the first benchmark's start and the last one's stop.
static bool may_lack_iterations(const struct process *process, uint64_t tid)
{
	const struct marker *first = NULL, *last = NULL;
	vec_each(marker, &process->markers) {
		if (marker->kind < MARKER_BENCHMARK_START || marker->kind > MARKER_ITERATION_STOP)
			continue;
		first = first ? first : marker;
		last = marker;
	}
	if (!first)
		return false;
	struct span span = {first->kind == MARKER_BENCHMARK_START ? first->at.time_ns : TIME_DAWN,
			    last->kind == MARKER_BENCHMARK_STOP ? last->at.time_ns : TIME_NEVER};
	return events_lost_in(process, tid, span);
}

struct clrtrace_error *link_gaps(struct facts *facts)
{
	TRY(index_gaps(facts));
	vec_each(item, &facts->trace->processes) {
		struct process *process = WRITABLE(*item);
		// Any thread that calls a new method may begin a pause.
		pair_markers(process, MARKER_TIERING_PAUSE, MARKER_TIERING_RESUME, TID_ANY);
		pair_markers(process, MARKER_BATCH_START, MARKER_BATCH_STOP,
			     sole_writer(process, MARKER_BATCH_START, MARKER_BATCH_STOP));
		uint64_t tid = sole_writer(process, MARKER_BENCHMARK_START, MARKER_ITERATION_STOP);
		pair_markers(process, MARKER_ITERATION_START, MARKER_ITERATION_STOP, tid);
		process->coverage.iterations_lost = may_lack_iterations(process, tid);
	}
	return NULL;
}
