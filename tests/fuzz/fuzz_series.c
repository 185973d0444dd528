// A series of stored reports. The first part of the input has a byte for each run, which picks one
// of the files that follow it. Each of those is also held against jansson.
#include "commands/trend/trend.h"
#include "os/path.h"
#include "parsers/input/json_tree.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

enum {
	FILES_MAX = 8,
	RUNS_MAX = 24
};

static void require_equal(const struct json_node *node, const json_t *value)
{
	FUZZ_REQUIRE(node && same_text(node_text(node), json_string_value(value)));
	FUZZ_REQUIRE(node_number(node) == json_number_value(value));
	FUZZ_REQUIRE(node_is(node, NODE_TRUE) == json_is_true(value));
	size_t index = 0;
	node_each(item, node, NODE_LIST)
		require_equal(item, json_array_get(value, index++));
	FUZZ_REQUIRE(index == json_array_size(value));
	const char *key;
	const json_t *member;
	json_object_foreach((json_t *)value, key, member)
		require_equal(node_member(node, key), member);
}

// The tree takes more than jansson: a key twice, and a number that no double holds.
static void compare_with_jansson(const char *path)
{
	SCOPED(json_reader_deinit)
	struct json_reader reader = {.path = path, .code = CLRTRACE_ERROR_INPUT};
	json_auto_t *value = NULL;
	if (!fuzz_passed(json_reader_load(&reader, 1 << 20)) ||
	    !fuzz_passed(json_read_value(&reader, &value)))
		return;
	size_t end = reader.at;
	reader.at = 0;
	SCOPED(json_tree_deinit) struct json_tree tree = {0};
	AUTO(clrtrace_error_free) struct clrtrace_error *error = json_read_tree(&reader, &tree);
	FUZZ_REQUIRE(error ? strstr(error->message, "nested") != NULL : reader.at == end);
	if (!error)
		require_equal(tree.nodes.items, value);
}

static void require_sound(const struct trend_series *series)
{
	size_t next = 0;
	vec_each(segment, &series->levels.segments) {
		FUZZ_REQUIRE(segment->first == next && segment->level.mean > 0);
		next = segment->end;
	}
	FUZZ_REQUIRE(next == series->points.count);
	vec_each(change, &series->changes) {
		FUZZ_REQUIRE(MIN(change->before->runs, change->after->runs) >= RUNS_TO_LAST);
		FUZZ_REQUIRE(fabs(log(change->ratio)) > DIFF_DEFAULT_THRESHOLD / 2 &&
			     change->p_value < 0.05);
	}
}

static struct clrtrace_error *find_trend(struct invocation *invocation, bool markdown)
{
	SCOPED(request_deinit) struct request request = {0};
	TRY(request_init(&request, invocation));
	request.load.symbolize.no_images = true;
	SCOPED(trend_deinit)
	struct trend trend = {.threshold = DIFF_DEFAULT_THRESHOLD,
			      .sampled_threshold = DIFF_DEFAULT_THRESHOLD,
			      .top = 2,
			      .inputs.request = &request};
	TRY(trend_find(&trend));
	TRY(trend_explain(&trend));
	vec_each(series, &trend.series)
		require_sound(series);
	AUTO(out_close) struct out *out = fuzz_out();
	write_trend_json(out, &trend);
	write_trend_html(out, &trend);
	write_trend_junit(out, &trend);
	struct page page = page_begin(out, markdown);
	write_trend_page(&page, &trend);
	page_end(&page);
	return out_commit(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor rest = cursor_over(bytes, size, 0), order = fuzz_next_part(&rest);
	struct file *files[FILES_MAX];
	struct path_buffer paths[FILES_MAX];
	size_t count = 0;
	for (; count < FILES_MAX && cursor_left(&rest); count++) {
		struct cursor content = fuzz_next_part(&rest);
		files[count] = fuzz_file("report", content.at, cursor_left(&content));
		paths[count] = path_printf("/proc/self/fd/%d", files[count]->fd);
		compare_with_jansson(paths[count].text);
	}
	const char *operands[RUNS_MAX];
	struct given_option quiet = {&(struct cli_option){.name = "quiet"}, NULL};
	struct invocation invocation = {.operands.items = operands, .given = {&quiet, 1, 1}};
	while (count && cursor_left(&order) && invocation.operands.count < RUNS_MAX)
		operands[invocation.operands.count++] = paths[cursor_u8(&order) % count].text;
	fuzz_passed(find_trend(&invocation, size % 2));
	while (count)
		file_close(files[--count]);
	return 0;
}
