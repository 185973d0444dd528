#include "parsers/nettrace/reader.h"

#include "base/limits.h"
#include "parsers/common.h"

void drops_deinit(struct drops *drops)
{
	idmap_deinit(&drops->by_thread);
	vec_free(&drops->counters);
}

void drops_reset(struct drops *drops, bool after_damage)
{
	drops_deinit(drops);
	*drops = (struct drops){.after_damage = after_damage};
}

static struct clrtrace_error *add_counter(struct drops *drops, const struct nettrace_file *file,
					  const struct sequence_mark *mark, uint32_t last)
{
	if (drops->counters.count >= LIMIT_THREADS)
		return error_at(CLRTRACE_ERROR_LIMIT, file->name, mark->offset,
				"more than the limit of %d threads", LIMIT_THREADS);
	TRY(vec_push(&drops->counters, (struct drop_counter){.last = last}));
	return idmap_put(&drops->by_thread, mark->thread, (uint32_t)drops->counters.count - 1);
}

// NULL if the reading has failed. `lossless` is the count at which nothing would be missing.
static struct drop_counter *counter_of(struct drops *drops, const struct nettrace_file *file,
				       const struct sequence_mark *mark, uint32_t lossless)
{
	if (drops->running)
		drops->counters.items[drops->counter].last = drops->last;
	drops->running = false;
	uint32_t index = idmap_get(&drops->by_thread, mark->thread);
	if (index != ID_NONE)
		return &drops->counters.items[index];
	struct clrtrace_error *error =
		add_counter(drops, file, mark, drops->after_damage ? lossless : 0);
	facts_fail(file->facts, error);
	return error ? NULL : vec_last(&drops->counters);
}

// Returns whether the count is possible.
static bool count_missing(const struct nettrace_file *file, const struct sequence_mark *mark,
			  uint32_t missing)
{
	int64_t elapsed_ns =
		nettrace_time(file, mark->ticks) - nettrace_time(file, file->start_ticks);
	if (missing > INT32_MAX || !lost_count_is_plausible(missing, elapsed_ns)) {
		NETTRACE_LOSS(file, LOSS_BAD_COUNT, mark->offset,
			      "the event numbers of thread %" PRIu64 " jump by %" PRId32,
			      mark->thread, (int32_t)missing);
		return false;
	}
	facts_loss(file->facts, LOSS_EVENTS_DROPPED, missing, file->name, mark->offset,
		   "thread %" PRIu64 " lost %" PRIu32, mark->thread, missing);
	return true;
}

void drops_event(struct drops *drops, const struct nettrace_file *file, struct sequence_mark event)
{
	struct drop_counter *counter = counter_of(drops, file, &event, event.number - 1);
	if (!counter)
		return;
	uint32_t missing = event.number - 1 - counter->last;
	// A new thread that got a dead one's id starts again at 1.
	bool restarted = event.number == 1;
	bool overtaken = counter->from_checkpoint && missing > INT32_MAX;
	if (missing && !restarted && !overtaken)
		count_missing(file, &event, missing);
	counter->from_checkpoint = false;
	drops->running = true;
	drops->thread = event.thread;
	drops->counter = (uint32_t)(counter - drops->counters.items);
	drops->last = event.number;
}

void drops_checkpoint(struct drops *drops, const struct nettrace_file *file,
		      struct sequence_mark mark)
{
	struct drop_counter *counter = counter_of(drops, file, &mark, mark.number);
	if (!counter)
		return;
	// The number is a lower bound, so one that is behind is no damage.
	uint32_t missing = mark.number - counter->last;
	bool behind = mark.number <= counter->last && (!missing || missing > INT32_MAX);
	if (!behind && count_missing(file, &mark, missing))
		*counter = (struct drop_counter){mark.number, true};
}
