#include "render/junit.h"

void junit_deinit(struct junit *junit)
{
	vec_free(&junit->tests);
	arena_deinit(&junit->arena);
}

void junit_add(struct junit *junit, struct junit_test test)
{
	const char **texts[] = {&test.group, &test.name, &test.message, &test.details};
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (*texts[i] && !(*texts[i] = arena_string(&junit->arena, *texts[i])))
			junit->failed = true;
	}
	AUTO(clrtrace_error_free) struct clrtrace_error *error = vec_push(&junit->tests, test);
	junit->failed |= error != NULL;
}

// XML has no way to write most controls, U+FFFE or U+FFFF, so they are spelled out as on a
// terminal.
static void out_xml(struct out *out, const char *text, bool keep_lines)
{
	for (size_t left = strlen(text), size; left; text += size, left -= size) {
		uint32_t character;
		size = utf8_next(text, left, &character);
		if (character == '\n' && keep_lines)
			out_char(out, '\n');
		else if (character == UTF8_REPLACEMENT && size == 1)
			out_printf(out, "\\x%02x", (unsigned char)*text);
		else if (is_invisible(character) || character == 0xfffe || character == 0xffff)
			out_printf(out, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
		else if (character == '<')
			out_string(out, "&lt;");
		else if (character == '>')
			out_string(out, "&gt;");
		else if (character == '&')
			out_string(out, "&amp;");
		else if (character == '"')
			out_string(out, "&quot;");
		else
			out_write(out, text, size);
	}
}

static void out_attribute(struct out *out, const char *key, const char *value)
{
	out_printf(out, " %s=\"", key);
	out_xml(out, value, false);
	out_char(out, '"');
}

static void out_test(struct out *out, const struct junit_test *test, const char *suite)
{
	static const char *const elements[] = {[JUNIT_PASSED] = "system-out",
					       [JUNIT_FAILED] = "failure",
					       [JUNIT_ERROR] = "error",
					       [JUNIT_SKIPPED] = "skipped"};
	out_string(out, "    <testcase");
	out_attribute(out, "classname", test->group ? test->group : suite);
	out_attribute(out, "name", test->name);
	if (test->outcome == JUNIT_PASSED && !test->message && !test->details) {
		out_string(out, "/>\n");
		return;
	}
	out_printf(out, ">\n      <%s", elements[test->outcome]);
	if (test->outcome != JUNIT_PASSED && test->message)
		out_attribute(out, "message", test->message);
	out_char(out, '>');
	// GitLab shows only the content, so the message is there too.
	if (test->message)
		out_xml(out, test->message, false);
	if (test->details) {
		out_string(out, test->message ? "\n" : "");
		out_xml(out, test->details, true);
	}
	out_printf(out, "</%s>\n    </testcase>\n", elements[test->outcome]);
}

static void out_suite_start(struct out *out, const char *element, const struct junit *junit,
			    const char *suite)
{
	size_t counts[JUNIT_SKIPPED + 1] = {0};
	vec_each(test, &junit->tests)
		counts[test->outcome]++;
	out_string(out, element);
	out_attribute(out, "name", suite);
	out_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		   junit->tests.count, counts[JUNIT_FAILED], counts[JUNIT_ERROR],
		   counts[JUNIT_SKIPPED]);
}

void junit_write(struct out *out, const struct junit *junit, const char *suite)
{
	if (junit->failed) {
		out_fail(out, error_no_memory());
		return;
	}
	out_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	out_suite_start(out, "<testsuites", junit, suite);
	out_suite_start(out, "  <testsuite", junit, suite);
	vec_each(test, &junit->tests)
		out_test(out, test, suite);
	out_string(out, "  </testsuite>\n</testsuites>\n");
}
