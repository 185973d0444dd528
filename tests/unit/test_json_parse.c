// json_parse against jansson's own loader, and with jansson's allocations failing.
#include "unit.h"

#include "base/json_parse.h"

#include <errno.h>
#include <stdio.h>

static unsigned allocations, first_failure, failures;

static void *allocate(size_t size)
{
	if (++allocations < first_failure || allocations - first_failure >= failures)
		return malloc(size);
	errno = ENOMEM;
	return NULL;
}

static struct clrtrace_error *parse(const char *text, json_t **root)
{
	return json_parse("a.json", cursor_over(text, strlen(text), 0), root);
}

static void it_takes_what_jansson_takes(void **state)
{
	(void)state;
	static const char sound[] =
		" {\"a\\\"]\": [1, -2.5e+3, true, \"\\\\\", {}], \"\u00fc\": null}\n";
	static const char others[] = "\"\\{}[],: 1x";
	for (size_t at = 0; at < strlen(sound); at++) {
		// The last of the others is the zero, which cuts the text.
		for (size_t other = 0; other < sizeof(others); other++) {
			char text[sizeof(sound)];
			memcpy(text, sound, sizeof(sound));
			text[at] = others[other];
			json_auto_t *expected = json_loads(text, JSON_DECODE_ANY, NULL);
			json_auto_t *root = NULL;
			AUTO(clrtrace_error_free) struct clrtrace_error *error = parse(text, &root);
			assert_true(expected ? !error && json_equal(root, expected)
					     : error && error->code == CLRTRACE_ERROR_INPUT);
		}
	}
}

static void fail_each_allocation(const char *text, unsigned how_many)
{
	failures = 0;
	json_auto_t *expected = json_loads(text, 0, NULL);
	assert_non_null(expected);
	failures = how_many;
	first_failure = 0;
	do {
		allocations = 0;
		first_failure++;
		json_auto_t *root = NULL;
		AUTO(clrtrace_error_free) struct clrtrace_error *error = parse(text, &root);
		assert_true(error ? error->code == CLRTRACE_ERROR_NO_MEMORY
				  : json_equal(root, expected));
	} while (allocations >= first_failure);
	assert_true(first_failure > 1);
}

static void a_token_of_any_length_is_right_or_lacks_memory(void **state)
{
	(void)state;
	json_set_alloc_funcs(allocate, free);
	for (int length = 1; length < 140; length++) {
		char text[200];
		for (unsigned how_many = 1; how_many < 1000; how_many *= 3) {
			snprintf(text, sizeof(text), "[\"%0*d\"]", length, 7);
			fail_each_allocation(text, how_many);
			snprintf(text, sizeof(text), "[1.%0*d]", length, 7);
			fail_each_allocation(text, how_many);
		}
	}
	json_set_alloc_funcs(malloc, free);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_takes_what_jansson_takes),
		cmocka_unit_test(a_token_of_any_length_is_right_or_lacks_memory),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
