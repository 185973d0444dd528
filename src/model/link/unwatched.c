// In a process that frees code, an address may have held any number of other bodies while no event
// could tell: before and after the runtime's events, if perf sampled then, and where events were
// lost. This takes such times away from the bodies that can be freed.
#include "model/link/store.h"

struct freeable {
	VEC(struct version *) bodies;
	bool any_freed;
	int64_t last_change_ns; // of the process's code
};

static void freeable_deinit(struct freeable *freeable)
{
	vec_free(&freeable->bodies);
}

static struct clrtrace_error *freeable_fill(struct freeable *freeable,
					    const struct process *process, int64_t exit_ns)
{
	vec_each(method, &process->methods) {
		const struct module *module = (*method)->module;
		method_each_version(version, *method) {
			bool freed = freed_ns(version, exit_ns) != TIME_NEVER;
			freeable->any_freed |= freed;
			freeable->last_change_ns = MAX(freeable->last_change_ns,
						       MAX(version->load_ns, version->unload_ns));
			if (freed || (*method)->dynamic ||
			    (module && module->collectible == MAYBE_YES))
				TRY(vec_push(&freeable->bodies, WRITABLE(version)));
		}
	}
	return NULL;
}

// The time in which the events would have told of a change in the process's code.
static struct span watched_span(const struct trace *trace, const struct process *process,
				int64_t exit_ns, int64_t last_change_ns)
{
	struct span span = {TIME_NEVER, TIME_DAWN};
	vec_each(part, &trace->parts) {
		if (!part->format->samples_only)
			span = (struct span){MIN(span.from_ns, part->start_ns),
					     MAX(span.until_ns, part->end_ns)};
	}
	int64_t rundown_ns = rundown_end_ns(process);
	if (exit_ns != TIME_NEVER)
		span.until_ns = TIME_NEVER;
	else if (rundown_ns != TIME_UNKNOWN)
		span.until_ns = rundown_ns;
	else if (trace->losses[LOSS_TRUNCATED].count)
		span.until_ns = last_change_ns;
	return span;
}

static int compare_by_address(const void *first, const void *second)
{
	const struct version *a = *(struct version *const *)first;
	const struct version *b = *(struct version *const *)second;
	ORDER_BY(a->address, b->address);
	return COMPARE(a->location, b->location);
}

// Where an address had several bodies, the load or the unload that one lacks may be among the lost
// events, with whole other bodies.
static void doubt_open_ends(struct freeable *freeable)
{
	vec_sort(&freeable->bodies, compare_by_address);
	uint64_t reached = 0;
	vec_each(body, &freeable->bodies) {
		struct version *version = *body;
		uint64_t end = add_saturating(version->address, version->size);
		bool shared = version->address < reached ||
			      (body != vec_last(&freeable->bodies) && body[1]->address < end);
		reached = MAX(reached, end);
		bool closed = version->load_ns != TIME_UNKNOWN &&
			      (version->unload_ns != TIME_UNKNOWN || version->in_rundown);
		if (shared && !closed)
			version->live.until_ns = version->live.from_ns;
	}
}

struct clrtrace_error *doubt_unwatched_code(const struct trace *trace,
					    const struct process *process, int64_t exit_ns)
{
	bool with_perf = find_part(trace, true), lossy = events_may_be_lost(trace);
	SCOPED(freeable_deinit) struct freeable freeable = {.last_change_ns = TIME_DAWN};
	if (with_perf || lossy)
		TRY(freeable_fill(&freeable, process, exit_ns));
	if (lossy)
		doubt_open_ends(&freeable);
	if (!with_perf || !freeable.any_freed)
		return NULL;
	struct span watched = watched_span(trace, process, exit_ns, freeable.last_change_ns);
	vec_each(body, &freeable.bodies)
		(*body)->live = span_overlap((*body)->live, watched);
	return NULL;
}
