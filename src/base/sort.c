#include "base/sort.h"

#include "base/large_array.h"

enum {
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS
};

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count, unsigned shift)
{
	size_t starts[DIGITS + 1] = {0};
	for (size_t i = 0; i < count; i++)
		starts[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

struct clrtrace_error *sort_keyed(struct keyed *items, size_t count)
{
	uint64_t varying = 0;
	bool sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= items[i].key ^ items[0].key;
		sorted &= items[i - 1].key <= items[i].key;
	}
	if (sorted)
		return NULL;

	AUTO(free) struct keyed *spare = new_table(count, sizeof(*spare));
	TRY_ALLOC(spare);
	struct keyed *from = items, *to = spare;
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((varying >> shift) % DIGITS == 0)
			continue;
		sort_by_digit(from, to, count, shift);
		struct keyed *done = to;
		to = from;
		from = done;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
	return NULL;
}
