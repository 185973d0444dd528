#include "base/alignment.h"
#include "base/idmap.h"
#include "unit.h"

enum {
	LONGEST = 300
};

// The textbook's table, one row at a time.
static uint32_t longest_common_length(struct key_list a, struct key_list b)
{
	uint32_t row[LONGEST + 1] = {0};
	for (uint32_t i = 0; i < a.count; i++) {
		for (uint32_t j = 0, diagonal = 0; j < b.count; j++) {
			uint32_t above = row[j + 1];
			row[j + 1] = a.keys[i] == b.keys[j] ? diagonal + 1 : MAX(above, row[j]);
			diagonal = above;
		}
	}
	return row[b.count];
}

static uint32_t checked_pairs(struct key_list a, struct key_list b, uint32_t *partners)
{
	assert_ok(align_keys(a, b, partners));
	uint32_t pairs = 0;
	for (uint32_t i = 0, next = 0; i < a.count; i++) {
		if (partners[i] == ID_NONE)
			continue;
		assert_true(partners[i] >= next && partners[i] < b.count);
		assert_true(a.keys[i] == b.keys[partners[i]]);
		next = partners[i] + 1;
		pairs++;
	}
	return pairs;
}

static void random_lists_keep_a_longest_subsequence(void **state)
{
	(void)state;
	uint64_t seed = 1, keys[2][LONGEST];
	uint32_t partners[LONGEST];
	for (unsigned round = 0; round < 400; round++) {
		uint64_t alphabet = UINT64_C(1) << random_below(&seed, 10);
		struct key_list lists[2];
		for (size_t side = 0; side < 2; side++) {
			lists[side].keys = keys[side];
			lists[side].count = (uint32_t)random_below(&seed, round % 2 ? LONGEST : 5);
			// Long runs of one key carry from word to word.
			for (uint32_t i = 0; i < lists[side].count; i++)
				keys[side][i] = i && round % 3 == 0 && random_below(&seed, 70)
							? keys[side][i - 1]
							: random_below(&seed, alphabet);
		}
		assert_int_equal(checked_pairs(lists[0], lists[1], partners),
				 longest_common_length(lists[0], lists[1]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_lists_keep_a_longest_subsequence),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
