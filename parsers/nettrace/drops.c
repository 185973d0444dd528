#include "parsers/nettrace/reader.h"

#include "base/limits.h"
#include "parsers/common.h"

void drops_forget_threads(struct drops *drops)
{
	idmap_deinit(&drops->by_thread);
	vec_free(&drops->counters);
	drops->running = false;
}

void drops_deinit(struct drops *drops)
{
	drops_forget_threads(drops);
	idmap_deinit(&drops->samplers);
	vec_free(&drops->gaps);
}

static void end_run(struct drops *drops)
{
	if (drops->running) {
		drops->counters.items[drops->counter].last = drops->last;
		drops->counters.items[drops->counter].ticks = drops->ticks;
	}
	drops->running = false;
}

static struct clrtrace_error *add_counter(struct drops *drops, const struct nettrace_file *file,
					  const struct sequence_mark *mark)
{
	if (drops->counters.count >= LIMIT_THREADS)
		return error_at(CLRTRACE_ERROR_LIMIT, file->name, mark->offset,
				"more than the limit of %d threads", LIMIT_THREADS);
	TRY(vec_push(&drops->counters, (struct drop_counter){.thread = mark->thread,
							     .ticks = drops->checkpoint_ticks}));
	return idmap_put(&drops->by_thread, mark->thread, (uint32_t)drops->counters.count - 1);
}

// NULL if the reading has failed.
static struct drop_counter *counter_of(struct drops *drops, const struct nettrace_file *file,
				       const struct sequence_mark *mark)
{
	end_run(drops);
	uint32_t index = idmap_get(&drops->by_thread, mark->thread);
	if (index != ID_NONE)
		return &drops->counters.items[index];
	struct clrtrace_error *error = add_counter(drops, file, mark);
	facts_fail(file->facts, error);
	return error ? NULL : vec_last(&drops->counters);
}

static void add_gap(struct nettrace_reader *reader, uint64_t thread, uint64_t from_ticks,
		    int64_t until_ns)
{
	const struct nettrace_file *file = &reader->file;
	struct origin at = {nettrace_time(file, MAX(from_ticks, file->start_ticks)), file->pid,
			    thread};
	if (file->version >= NETTRACE_PLAIN_VERSION &&
	    !nettrace_threads_locate(&reader->threads, file->facts, thread, &at))
		at.tid = TID_ANY;
	struct gap_fact gap = {GAP_EVENTS, {at.time_ns, until_ns}, at.pid, at.tid};
	if (reader->drops.gaps.count < LIMIT_GAPS)
		facts_fail(file->facts,
			   vec_push(&reader->drops.gaps, (struct thread_gap){thread, gap}));
	else
		facts_gap(file->facts, gap_in_all(GAP_EVERYTHING, gap.span));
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

// Returns whether the number is to be believed.
static bool take_jump(struct nettrace_reader *reader, const struct drop_counter *counter,
		      const struct sequence_mark *mark, uint32_t missing)
{
	add_gap(reader, mark->thread, counter->ticks, nettrace_time(&reader->file, mark->ticks));
	return counter->damages != reader->drops.damages ||
	       count_missing(&reader->file, mark, missing);
}

void drops_event(struct nettrace_reader *reader, struct sequence_mark event)
{
	struct drops *drops = &reader->drops;
	struct drop_counter *counter = counter_of(drops, &reader->file, &event);
	if (!counter)
		return;
	uint32_t missing = event.number - 1 - counter->last;
	// A new thread that got a dead one's id starts again at 1.
	bool restarted = event.number == 1;
	bool overtaken = counter->from_checkpoint && missing > INT32_MAX;
	if (missing && !restarted && !overtaken)
		take_jump(reader, counter, &event, missing);
	counter->from_checkpoint = false;
	counter->damages = drops->damages;
	drops->running = true;
	drops->thread = event.thread;
	drops->counter = (uint32_t)(counter - drops->counters.items);
	drops->last = event.number;
	drops->ticks = event.ticks;
}

void drops_checkpoint(struct nettrace_reader *reader, struct sequence_mark mark)
{
	struct drop_counter *counter = counter_of(&reader->drops, &reader->file, &mark);
	if (!counter)
		return;
	// The number is a lower bound, so one that is behind is no damage.
	uint32_t missing = mark.number - counter->last;
	bool behind = mark.number <= counter->last && (!missing || missing > INT32_MAX);
	if (!behind && take_jump(reader, counter, &mark, missing)) {
		counter->last = mark.number;
		counter->from_checkpoint = true;
	}
	counter->ticks = MAX(counter->ticks, mark.ticks);
	counter->damages = reader->drops.damages;
}

void drops_damage(struct nettrace_reader *reader)
{
	struct drops *drops = &reader->drops;
	end_run(drops);
	drops->damages++;
	// Version 3 numbers nothing, and version 6 may have given its threads new indexes.
	drops->unnumbered_gap |= reader->file.version == NETPERF_VERSION ||
				 reader->file.version >= NETTRACE_PLAIN_VERSION;
}

static void close_unnumbered_gap(struct nettrace_reader *reader, int64_t until_ns)
{
	const struct nettrace_file *file = &reader->file;
	struct span span = {nettrace_time(file, reader->drops.checkpoint_ticks), until_ns};
	if (reader->drops.unnumbered_gap)
		facts_gap(file->facts, gap_in_all(GAP_EVERYTHING, span));
	reader->drops.unnumbered_gap = false;
}

void drops_sequence_point(struct nettrace_reader *reader, uint64_t ticks)
{
	close_unnumbered_gap(reader, nettrace_time(&reader->file, ticks));
	reader->drops.checkpoint_ticks = reader->drops.sorted_ticks = ticks;
}

void drops_finish(struct nettrace_reader *reader, bool cut)
{
	struct drops *drops = &reader->drops;
	end_run(drops);
	close_unnumbered_gap(reader, TIME_NEVER);
	vec_each(counter, &drops->counters) {
		if (counter->damages != drops->damages)
			add_gap(reader, counter->thread, counter->ticks, TIME_NEVER);
		else if (cut)
			add_gap(reader, counter->thread, MAX(counter->ticks, drops->sorted_ticks),
				TIME_NEVER);
	}
	vec_each(gap, &drops->gaps) {
		if (drops->universal)
			gap->fact = gap_in_all(GAP_EVERYTHING, gap->fact.span);
		else if (idmap_get(&drops->samplers, gap->thread) != ID_NONE)
			gap->fact.hides |= GAP_EVENTPIPE_SAMPLES;
		facts_gap(reader->file.facts, gap->fact);
	}
}
