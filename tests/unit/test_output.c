// Readable names, and the JSON writer against jansson as its reader.
#include "render/json.h"
#include "render/names.h"
#include "tests/unit/unit.h"

#include <jansson.h>
#include <math.h>

static void names_read_as_in_csharp(void **state)
{
	(void)state;
	static const struct {
		struct method_name name;
		const char *arguments, *expected;
	} cases[] = {
		{{"A.B", "M", "int64  (int32,unsigned int8*,unsigned int)"},
		 NULL,
		 "A.B.M(int, byte*, nuint)"},
		{{"A.Cache`1[System.__Canon]", "Find",
		  "instance !0  (class System.String[],int32[,])"},
		 "System.Int32,A.B",
		 "A.Cache<__Canon>.Find<int, B>(string[], int[,])"},
		{{"A", "M",
		  "void  (value class System.ReadOnlySpan`1<wchar>,class N.List`1<class "
		  "System.Object>&)"},
		 NULL,
		 "A.M(ReadOnlySpan<char>, List<object>&)"},
		{{"A.B+<Main>d__0", "MoveNext", "instance void  ()"},
		 NULL,
		 "A.B+<Main>d__0.MoveNext()"},
		{{"", "main", NULL}, NULL, "main"},
		{{"A`", "M", ")]]>>(("}, NULL, "A.M"},
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(text_deinit) struct text text = {0};
		text_add_readable_name(&text, &cases[i].name, cases[i].arguments);
		assert_string_equal(text_string(&text), cases[i].expected);
	}
}

static json_t *write_and_read(const char *text, double real, int64_t ns)
{
	SCOPED(text_deinit) struct text memory = {0};
	AUTO(out_close) struct out *out = NULL;
	assert_ok(out_open_memory(&memory, &out));
	struct json json = {.out = out};
	json_begin_list(&json, NULL);
	json_text(&json, NULL, text);
	json_double(&json, NULL, real);
	json_ms(&json, NULL, ns);
	json_end_list(&json);
	assert_ok(out_commit(out));
	assert_null(strpbrk(text_string(&memory), "<\x1b\x7f"));
	return json_loads(text_string(&memory), 0, NULL);
}

static void any_value_survives_json(void **state)
{
	(void)state;
	for (uint64_t seed = 3, round = 0; round < 3000; round++) {
		char bytes[40] = {0};
		for (size_t i = random_below(&seed, sizeof(bytes)); i--;)
			bytes[i] = (char)(1 + random_below(&seed, round % 2 ? 127 : 255));
		double real = ldexp((double)random_below(&seed, 1000000),
				    (int)random_below(&seed, 200) - 100);
		int64_t ns = (int64_t)random_below(&seed, UINT64_C(1) << 40) - (INT64_C(1) << 39);
		json_t *read = write_and_read(bytes, real, ns);
		assert_non_null(read);
		SCOPED(text_deinit) struct text repaired = {0};
		text_add_repaired(&repaired, bytes, strlen(bytes));
		assert_string_equal(json_string_value(json_array_get(read, 0)),
				    text_string(&repaired));
		assert_true(fabs(json_number_value(json_array_get(read, 1)) - real) <= real * 1e-8);
		assert_int_equal(llround(json_number_value(json_array_get(read, 2)) * 1e6), ns);
		json_decref(read);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_read_as_in_csharp),
		cmocka_unit_test(any_value_survives_json),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
