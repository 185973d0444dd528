// Pairs the starts and stops of look-ups, type loads and assembly loads, thread by thread.
#include "base/sort.h"
#include "model/gaps.h"
#include "model/link/store.h"
#include "model/startup.h"

// Work that ends in an exception has no stop. A stop looks past so many such starts for its own.
enum {
	STARTS_SEARCHED = 256
};

typedef VEC(const struct interval_fact *) start_list;

static bool same_work(const struct interval_fact *a, const struct interval_fact *b)
{
	return a->kind == b->kind && a->id == b->id &&
	       (a->kind != INTERVAL_ASSEMBLY_LOAD || a->name == b->name);
}

// Takes the stop's start off `open`, with all that began after it.
static int64_t find_start(const struct process *process, start_list *open,
			  const struct interval_fact *stop)
{
	for (size_t back = 1; back <= MIN(open->count, STARTS_SEARCHED); back++) {
		const struct interval_fact *start = open->items[open->count - back];
		if (!same_work(start, stop))
			continue;
		open->count -= back;
		struct span span = {start->at.time_ns, stop->at.time_ns};
		return events_lost_in(process, stop->at.tid, span) ? TIME_UNKNOWN : span.from_ns;
	}
	return TIME_UNKNOWN;
}

// By process, thread and time. Events of one time stay in the order of the file.
static struct clrtrace_error *order_facts(const struct facts *facts, struct keyed *order)
{
	const struct interval_fact *all = facts->intervals.items;
	size_t count = facts->intervals.count;
	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed){signed_key(all[i].at.time_ns), i};
	TRY(sort_keyed(order, count));
	for (size_t i = 0; i < count; i++)
		order[i].key = all[order[i].index].at.tid;
	TRY(sort_keyed(order, count));
	for (size_t i = 0; i < count; i++)
		order[i].key = process_of(facts, all[order[i].index].at)->index;
	return sort_keyed(order, count);
}

struct clrtrace_error *link_intervals(struct facts *facts)
{
	size_t count = facts->intervals.count;
	AUTO(free)
	struct keyed *order = count < UINT32_MAX ? new_array(count, sizeof(*order)) : NULL;
	TRY_ALLOC(order);
	TRY(order_facts(facts, order));
	AUTO_VEC start_list open = {0};
	for (size_t i = 0; i < count; i++) {
		const struct interval_fact *fact = &facts->intervals.items[order[i].index];
		struct process *process = WRITABLE(facts->trace->processes.items[order[i].key]);
		if (open.count &&
		    (order[i - 1].key != order[i].key || open.items[0]->at.tid != fact->at.tid))
			open.count = 0;
		if (!fact->stop) {
			TRY(vec_push(&open, fact));
			continue;
		}
		struct interval interval = {
			.kind = fact->kind,
			.succeeded = fact->succeeded,
			.tid = fact->at.tid,
			.span = {find_start(process, &open, fact), fact->at.time_ns},
			.method_id = fact->kind == INTERVAL_LOOKUP ? fact->id : 0,
			.name = fact->name,
			.path = fact->path,
		};
		TRY(vec_push(&process->intervals, interval));
	}
	vec_free(&facts->intervals);
	return NULL;
}
