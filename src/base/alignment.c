#include "base/alignment.h"

#include "base/idmap.h"

#define SEARCHED_CELLS_MAX (UINT64_C(1) << 34)

enum {
	WORD_BITS = 64
};

struct aligner {
	uint32_t *a, *b; // dense symbols
	uint32_t *partners;
	uint64_t *positions; // by symbol: where it is in one word's worth of `a`
	bool *carries;	     // by index in `b`, from one word to the next
	uint32_t *forward, *backward;
	struct idmap symbols;
};

// Half-open.
struct index_range {
	uint32_t from, to;
};

static void aligner_deinit(struct aligner *aligner)
{
	free(aligner->a);
	free(aligner->b);
	free(aligner->positions);
	free(aligner->carries);
	free(aligner->forward);
	free(aligner->backward);
	idmap_deinit(&aligner->symbols);
}

// `lengths[i]` becomes that of the longest subsequence common to `b` and the first i items of `a`.
// With `reversed` both are read from their ends.
static void measure_prefixes(struct aligner *aligner, struct index_range a, struct index_range b,
			     bool reversed, uint32_t *lengths)
{
	ptrdiff_t step = reversed ? -1 : 1;
	const uint32_t *columns = aligner->a + (reversed ? a.to - 1 : a.from);
	const uint32_t *rows = aligner->b + (reversed ? b.to - 1 : b.from);
	uint32_t width = a.to - a.from, height = b.to - b.from;
	uint64_t *positions = aligner->positions;
	bool *carries = memset(aligner->carries, 0, height);
	lengths[0] = 0;
	for (uint32_t first = 0; first < width; first += WORD_BITS) {
		uint32_t bits = MIN(width - first, WORD_BITS);
		for (uint32_t i = 0; i < bits; i++)
			positions[columns[step * (first + i)]] |= UINT64_C(1) << i;
		uint64_t level = UINT64_MAX; // a bit is clear where the length grows
		for (uint32_t row = 0; row < height; row++) {
			uint64_t equal = positions[rows[step * row]];
			uint64_t sum = level + (level & equal) + carries[row];
			carries[row] = sum < level || (carries[row] && sum == level);
			level = sum | (level & ~equal);
		}
		for (uint32_t i = 0; i < bits; i++) {
			positions[columns[step * (first + i)]] = 0;
			lengths[first + i + 1] = lengths[first + i] + !(level >> i & 1);
		}
	}
}

// Where a longest subsequence leaves `a` when it leaves `b` at `middle`.
static uint32_t find_cut(struct aligner *aligner, struct index_range a, struct index_range b,
			 uint32_t middle)
{
	uint32_t width = a.to - a.from, best = 0;
	if ((uint64_t)width * (b.to - b.from) > SEARCHED_CELLS_MAX)
		return a.from + width / 2;
	uint32_t *before = aligner->forward, *after = aligner->backward;
	measure_prefixes(aligner, a, (struct index_range){b.from, middle}, false, before);
	measure_prefixes(aligner, a, (struct index_range){middle, b.to}, true, after);
	// Of equally good cuts, the one nearest to the middle keeps both halves small.
	for (uint32_t i = 1; i <= width; i++) {
		uint32_t length = before[i] + after[width - i];
		uint32_t longest = before[best] + after[width - best];
		if (length > longest || (length == longest && i <= width / 2))
			best = i;
	}
	return a.from + best;
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves `b`.
static void align_ranges(struct aligner *aligner, struct index_range a, struct index_range b)
{
	while (a.from < a.to && b.from < b.to && aligner->a[a.from] == aligner->b[b.from])
		aligner->partners[a.from++] = b.from++;
	while (a.from < a.to && b.from < b.to && aligner->a[a.to - 1] == aligner->b[b.to - 1])
		aligner->partners[--a.to] = --b.to;
	if (a.from == a.to || b.from == b.to)
		return;
	if (b.to - b.from == 1) {
		while (a.from < a.to && aligner->a[a.from] != aligner->b[b.from])
			a.from++;
		if (a.from < a.to)
			aligner->partners[a.from] = b.from;
		return;
	}
	uint32_t middle = b.from + (b.to - b.from) / 2, cut = find_cut(aligner, a, b, middle);
	align_ranges(aligner, (struct index_range){a.from, cut},
		     (struct index_range){b.from, middle});
	align_ranges(aligner, (struct index_range){cut, a.to}, (struct index_range){middle, b.to});
}

static struct clrtrace_error *number_keys(struct idmap *symbols, struct key_list list,
					  uint32_t **numbers)
{
	TRY_ALLOC(*numbers = new_array((size_t)list.count + 1, sizeof(**numbers)));
	for (uint32_t i = 0; i < list.count; i++)
		TRY(idmap_intern(symbols, list.keys[i], symbols->count, &(*numbers)[i]));
	return NULL;
}

struct clrtrace_error *align_keys(struct key_list a, struct key_list b, uint32_t *partners)
{
	SCOPED(aligner_deinit) struct aligner aligner = {.partners = partners};
	TRY(number_keys(&aligner.symbols, a, &aligner.a));
	TRY(number_keys(&aligner.symbols, b, &aligner.b));
	TRY_ALLOC(aligner.positions = new_array(aligner.symbols.count + 1, sizeof(uint64_t)));
	TRY_ALLOC(aligner.carries = new_array((size_t)b.count + 1, sizeof(bool)));
	TRY_ALLOC(aligner.forward = new_array((size_t)a.count + 1, sizeof(uint32_t)));
	TRY_ALLOC(aligner.backward = new_array((size_t)a.count + 1, sizeof(uint32_t)));
	for (uint32_t i = 0; i < a.count; i++)
		partners[i] = ID_NONE;
	align_ranges(&aligner, (struct index_range){0, a.count}, (struct index_range){0, b.count});
	return NULL;
}
