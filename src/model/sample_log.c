#include "model/sample_log.h"

#include "base/limits.h"

enum {
	BATCH_ROWS = 512
};

struct sample_row {
	int64_t time_ns;
	uint32_t thread; // times two, plus one for an external sample
	stack_id stack;
};

void sample_log_destroy(struct sample_log *log)
{
	if (!log)
		return;
	spill_deinit(&log->rows);
	spill_deinit(&log->weights);
	spill_deinit(&log->groups);
	free(log->by_thread);
	idmap_deinit(&log->thread_ids);
	vec_free(&log->threads);
	vec_free(&log->intervals);
	free(log);
}

static struct clrtrace_error *find_thread(struct sample_log *log, struct origin at, uint32_t *id)
{
	uint64_t key = at.tid * 0xff51afd7ed558ccd + at.pid;
	for (; (*id = idmap_get(&log->thread_ids, key)) != ID_NONE; key++) {
		const struct sampled_thread *known = &log->threads.items[*id];
		if (known->tid == at.tid && known->pid == at.pid)
			return NULL;
	}
	if (log->threads.count == LIMIT_THREADS)
		return error_new(CLRTRACE_ERROR_LIMIT, "samples are past the limit of %d threads",
				 LIMIT_THREADS);
	*id = (uint32_t)log->threads.count;
	TRY(vec_push(&log->threads, (struct sampled_thread){.pid = at.pid,
							    .tid = at.tid,
							    .first_ns = TIME_NEVER,
							    .last_ns = TIME_DAWN}));
	return idmap_put(&log->thread_ids, key, *id);
}

struct clrtrace_error *sample_log_append(struct sample_log *log, const struct sample_fact *sample)
{
	uint32_t id;
	TRY(find_thread(log, sample->at, &id));
	struct sample_row row = {time_clamp(sample->at.time_ns), id * 2 + sample->external,
				 sample->stack};
	struct sampled_thread *thread = &log->threads.items[id];
	thread->first_ns = MIN(thread->first_ns, row.time_ns);
	thread->last_ns = MAX(thread->last_ns, row.time_ns);
	TRY(spill_append(&log->rows, &row, sizeof(row)));

	if (!log->count)
		log->first_weight = sample->weight;
	if (log->rows_with_first_weight == log->count && sample->weight == log->first_weight)
		log->rows_with_first_weight++;
	else
		TRY(spill_append(&log->weights, &sample->weight, sizeof(sample->weight)));
	log->count++;
	return NULL;
}

static inline const struct thread *thread_of(const struct sample_log *log,
					     const struct sample_row *row)
{
	const struct sampled_thread *sampled = &log->threads.items[row->thread / 2];
	struct {
		const struct thread_interval *items;
		size_t count;
	} later = {&log->intervals.items[sampled->first_interval + 1], sampled->interval_count - 1};
	size_t interval = vec_partition(&later, item, item->from_ns <= row->time_ns);
	return log->intervals.items[sampled->first_interval + interval].thread;
}

static inline bool spans_hold(const struct span_list *spans, int64_t time_ns)
{
	size_t begun = vec_partition(spans, span, span->from_ns <= time_ns);
	return begun && time_ns < spans->items[begun - 1].until_ns;
}

static inline bool passes(const struct sample_filter *filter, const struct sample *sample)
{
	const struct thread *thread = sample->thread;
	if (filter->threads && !filter->threads[thread->index])
		return false;
	if (filter->apart &&
	    spans_hold(&filter->apart[thread->index], sample->time_ns) != filter->only_apart)
		return false;
	return !filter->spans ||
	       spans_hold(&filter->spans[thread->process->index], sample->time_ns);
}

// Weights that are all 0 are as good as none.
static uint64_t uniform_weight(const struct counter *counter)
{
	if (!counter || !counter->description.weight_unit)
		return 1;
	const struct sample_log *log = counter->log;
	return log->rows_with_first_weight == log->count ? MAX(log->first_weight, 1) : 0;
}

uint64_t trace_uniform_weight(const struct trace *trace)
{
	return uniform_weight(trace->counter);
}

static struct clrtrace_error *read_weight(const struct sample_log *log, struct spill_reader *reader,
					  uint64_t row, uint64_t *weight)
{
	*weight = log->first_weight;
	if (row < log->rows_with_first_weight)
		return NULL;
	const void *bytes;
	TRY(spill_read(reader, (row - log->rows_with_first_weight) * sizeof(*weight),
		       sizeof(*weight), &bytes));
	memcpy(weight, bytes, sizeof(*weight));
	return NULL;
}

static bool any_row_before(const struct sample_row *rows, size_t count, int64_t time_ns)
{
	for (size_t i = 0; i < count; i++) {
		if (rows[i].time_ns < time_ns)
			return true;
	}
	return false;
}

struct clrtrace_error *sample_log_scan(
	const struct counter *counter, const struct sample_filter *filter,
	struct clrtrace_error *(*visit)(void *context, const struct sample *samples, size_t count),
	void *context)
{
	const struct sample_log *log = counter->log;
	SCOPED(spill_reader_deinit) struct spill_reader row_reader = {.spill = &log->rows};
	SCOPED(spill_reader_deinit) struct spill_reader weight_reader = {.spill = &log->weights};
	uint64_t uniform = uniform_weight(counter);
	struct sample batch[BATCH_ROWS];
	for (uint64_t first = 0; first < log->count; first += BATCH_ROWS) {
		TRY(interrupt_check());
		size_t count = (size_t)MIN(log->count - first, BATCH_ROWS), kept = 0;
		const void *bytes;
		TRY(spill_read(&row_reader, first * sizeof(struct sample_row),
			       count * sizeof(struct sample_row), &bytes));
		if (filter && filter->horizon_ns &&
		    !any_row_before(bytes, count, *filter->horizon_ns))
			continue;
		for (size_t i = 0; i < count; i++) {
			const struct sample_row *row = (const struct sample_row *)bytes + i;
			struct sample *sample = &batch[kept];
			*sample = (struct sample){row->time_ns, thread_of(log, row), uniform,
						  row->stack, row->thread % 2};
			if (!uniform)
				TRY(read_weight(log, &weight_reader, first + i, &sample->weight));
			kept += !filter || passes(filter, sample);
		}
		TRY(visit(context, batch, kept));
	}
	return NULL;
}
