// The base library's containers and text.
#include "base/brief.h"
#include "base/pool.h"
#include "base/similar.h"
#include "base/sort.h"
#include "base/text.h"
#include "os/spill.h"
#include "tests/unit/unit.h"

static int compare_keyed(const void *first, const void *second)
{
	const struct keyed *a = first, *b = second;
	ORDER_BY(a->key, b->key);
	return COMPARE(a->index, b->index);
}

static void radix_sort_is_stable_and_agrees_with_qsort(void **state)
{
	(void)state;
	static struct keyed ours[3000], theirs[COUNT_OF(ours)];
	for (uint64_t round = 0, seed = 1; round < 100; round++) {
		size_t count = random_below(&seed, round % 4 ? 70 : COUNT_OF(ours));
		uint64_t mask = random_below(&seed, 0) >> random_below(&seed, 64)
								  << random_below(&seed, 32);
		for (uint32_t i = 0; i < count; i++)
			ours[i] = theirs[i] = (struct keyed){random_below(&seed, 0) & mask, i};
		assert_ok(sort_keyed(ours, count));
		qsort(theirs, count, sizeof(*theirs), compare_keyed);
		for (size_t i = 0; i < count; i++)
			assert_int_equal(ours[i].index, theirs[i].index);
	}
}

static void a_spill_gives_back_what_was_put_in(void **state)
{
	(void)state;
	const uint64_t count = 1500000; // 12 MB, most of it on disk
	SCOPED(spill_deinit) struct spill spill = {0};
	for (uint64_t i = 0; i < count; i++)
		assert_ok(spill_append(&spill, &i, sizeof(i)));
	assert_non_null(spill.file);
	SCOPED(spill_reader_deinit) struct spill_reader reader = {.spill = &spill};
	for (uint64_t seed = 2, first = 0, round = 0; round < 3000; round++) {
		uint64_t length = 1 + random_below(&seed, 4000);
		first = (round % 8 ? first + length : random_below(&seed, 0)) % (count - length);
		const void *bytes;
		assert_ok(spill_read(&reader, first * 8, length * 8, &bytes));
		assert_int_equal(((const uint64_t *)bytes)[0], first);
		assert_int_equal(((const uint64_t *)bytes)[length - 1], first + length - 1);
	}
}

// The ill-formed sequences are those of table 3-7 in the Unicode Standard.
static void a_pool_holds_only_utf8(void **state)
{
	(void)state;
	SCOPED(pool_deinit) struct pool pool = {0};
	assert_string_equal(pool_add(&pool, "Größe計算😀"), "Größe計算😀");
	assert_string_equal(pool_add(&pool, "a\xc0\xafz"), "a\ufffd\ufffdz");
	assert_string_equal(pool_add(&pool, "\xed\xa0\x80"), "\ufffd\ufffd\ufffd");
	assert_string_equal(pool_add(&pool, "\xf4\x90\x80\x80"), "\ufffd\ufffd\ufffd\ufffd");
	assert_string_equal(pool_add_bytes(&pool, "a\0b", 3), "a\ufffdb");
	assert_ptr_equal(pool_add(&pool, "x\xff"), pool_add(&pool, "x\ufffd"));
}

// U+0141 has the low byte of an A, so a block that was taken for ASCII would show.
static void utf16_is_converted_at_every_length_and_position(void **state)
{
	(void)state;
	for (size_t length = 0; length < 50; length++) {
		for (size_t foreign = 0; foreign <= length; foreign++) {
			uint8_t units[2 * 56] = {0};
			SCOPED(text_deinit) struct text expected = {0}, converted = {0};
			for (size_t i = 0; i < length; i++) {
				char letter = (char)('a' + i % 26);
				units[2 * i] = i == foreign ? 0x41 : (uint8_t)letter;
				units[2 * i + 1] = i == foreign;
				text_add(&expected, i == foreign ? "Ł" : (char[]){letter, 0});
			}
			struct cursor c = cursor_over(units, sizeof(units), 0);
			text_add_utf16(&converted, cursor_utf16(&c));
			assert_string_equal(text_string(&converted), text_string(&expected));
			assert_int_equal(cursor_offset(&c), 2 * length + 2);
		}
	}
}

static void edit_distance_counts_edits(void **state)
{
	(void)state;
	assert_int_equal(edit_distance("kitten", "sitting"), 3);
	assert_int_equal(edit_distance("reprot", "Report"), 1);
	assert_int_equal(edit_distance("", "abc"), 3);
}

static void a_share_never_rounds_to_none_or_all(void **state)
{
	(void)state;
	assert_string_equal(percent(1, 1000000).text, "<0.1%");
	assert_string_equal(percent(999999, 1000000).text, ">99.9%");
	assert_string_equal(percent(7, 7).text, "100%");
	assert_string_equal(commas(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_string_equal(duration(999600).text, "1.00 ms");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(radix_sort_is_stable_and_agrees_with_qsort),
		cmocka_unit_test(a_spill_gives_back_what_was_put_in),
		cmocka_unit_test(a_pool_holds_only_utf8),
		cmocka_unit_test(utf16_is_converted_at_every_length_and_position),
		cmocka_unit_test(edit_distance_counts_edits),
		cmocka_unit_test(a_share_never_rounds_to_none_or_all),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
