#include "parsers/etl/sampling.h"

#include "base/sort.h"

enum {
	RUN_ROWS = 256 * 1024,
	WINDOW_ROWS = 256,
};

// Sorted rows in the spill, and a window on the next few.
struct sorter_run {
	uint64_t order; // of the next row, turned so that the least comes first
	uint64_t rank;	// breaks ties between runs
	uint64_t offset;
	size_t unread, at, filled;
	struct sorter_row window[WINDOW_ROWS];
};

void sorter_deinit(struct sorter *sorter)
{
	vec_each(run, &sorter->runs)
		free(*run);
	vec_free(&sorter->runs);
	vec_free(&sorter->unsorted);
	spill_deinit(&sorter->spill);
}

static uint64_t turned(const struct sorter *sorter, uint64_t value)
{
	return sorter->backward ? ~value : value;
}

static struct clrtrace_error *spill_run(struct sorter *sorter)
{
	size_t count = sorter->unsorted.count;
	AUTO(free) struct keyed *keys = new_array(count, sizeof(*keys));
	AUTO(free) struct sorter_run *run = calloc(1, sizeof(*run));
	TRY_ALLOC(keys && run);
	for (uint32_t i = 0; i < count; i++)
		keys[i] = (struct keyed){sorter->unsorted.items[i].order, i};
	TRY(sort_keyed(keys, count));

	run->rank = turned(sorter, sorter->runs.count);
	run->offset = spill_size(&sorter->spill);
	run->unread = count;
	for (size_t i = 0; i < count; i++) {
		uint32_t index = keys[sorter->backward ? count - 1 - i : i].index;
		TRY(spill_append(&sorter->spill, &sorter->unsorted.items[index],
				 sizeof(struct sorter_row)));
	}
	sorter->unsorted.count = 0;
	TRY(vec_reserve(&sorter->runs, 1));
	sorter->runs.items[sorter->runs.count++] = TAKE(run);
	return NULL;
}

struct clrtrace_error *sorter_add(struct sorter *sorter, const struct sorter_row *row)
{
	TRY(vec_push(&sorter->unsorted, *row));
	return sorter->unsorted.count == RUN_ROWS ? spill_run(sorter) : NULL;
}

// Brings the run's next row, which must exist, into its window.
static struct clrtrace_error *advance(const struct sorter *sorter, struct spill_reader *reader,
				      struct sorter_run *run)
{
	if (run->at == run->filled) {
		TRY(interrupt_check());
		run->at = 0;
		run->filled = MIN(run->unread, WINDOW_ROWS);
		size_t size = run->filled * sizeof(struct sorter_row);
		const void *rows;
		TRY(spill_read(reader, run->offset, size, &rows));
		memcpy(run->window, rows, size);
		run->offset += size;
		run->unread -= run->filled;
	}
	run->order = turned(sorter, run->window[run->at].order);
	return NULL;
}

static bool comes_before(const struct sorter_run *a, const struct sorter_run *b)
{
	return a->order != b->order ? a->order < b->order : a->rank < b->rank;
}

static void sift_down(struct sorter_run **heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && comes_before(heap[child + 1], heap[child]))
			child++;
		if (!comes_before(heap[child], heap[at]))
			return;
		struct sorter_run *parent = heap[at];
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static struct clrtrace_error *merge(struct sorter *sorter, row_visitor *visit, void *context)
{
	SCOPED(spill_reader_deinit) struct spill_reader reader = {.spill = &sorter->spill};
	struct sorter_run **heap = sorter->runs.items;
	for (size_t i = sorter->runs.count; i-- > 0;) {
		TRY(advance(sorter, &reader, heap[i]));
		sift_down(heap, sorter->runs.count, i);
	}
	while (sorter->runs.count > 0) {
		struct sorter_run *run = heap[0];
		TRY(visit(context, &run->window[run->at++]));
		if (run->at < run->filled || run->unread > 0) {
			TRY(advance(sorter, &reader, run));
		} else {
			heap[0] = heap[--sorter->runs.count];
			free(run);
		}
		sift_down(heap, sorter->runs.count, 0);
	}
	return NULL;
}

struct clrtrace_error *sorter_drain(struct sorter *sorter, row_visitor *visit, void *context)
{
	if (sorter->unsorted.count > 0)
		TRY(spill_run(sorter));
	vec_free(&sorter->unsorted);
	TRY(merge(sorter, visit, context));
	sorter_deinit(sorter);
	return NULL;
}
