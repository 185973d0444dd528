#include "parsers/etl/dispatch.h"

#include "base/limits.h"

void threads_deinit(struct threads *threads)
{
	idmap_deinit(&threads->by_tid);
	vec_free(&threads->hints);
}

static struct clrtrace_error *note(struct threads *threads, struct origin at)
{
	uint32_t index = idmap_get(&threads->by_tid, at.tid);
	if (index != ID_NONE) {
		if (threads->hints.items[index].pid != at.pid)
			threads->hints.items[index].pid = PID_UNKNOWN;
		return NULL;
	}
	if (threads->hints.count == LIMIT_THREADS)
		return NULL;
	TRY(vec_push(&threads->hints, at));
	return idmap_put(&threads->by_tid, at.tid, (uint32_t)threads->hints.count - 1);
}

struct clrtrace_error *threads_note_record(struct threads *threads, uint64_t tid)
{
	return note(threads, (struct origin){TIME_UNKNOWN, PID_UNKNOWN, tid});
}

struct clrtrace_error *threads_note_hint(struct threads *threads, struct origin at)
{
	return at.tid && at.pid < PID_KERNEL ? note(threads, at) : NULL;
}

void threads_emit(const struct threads *threads, const struct idmap *wanted, struct facts *facts)
{
	vec_each(at, &threads->hints) {
		if (at->pid != PID_UNKNOWN && idmap_get(wanted, at->tid) != ID_NONE)
			facts_thread(facts, &(struct thread_fact){.life = LIFE_SEEN, .at = *at});
	}
}
