// jansson collects each token in one buffer. If that fails to grow, it drops the character and goes
// on, to a wrong value, an assertion or a read past the end. Its allocator is not ours to replace,
// as the whole process shares it. So a value is fed as {"xx...x":VALUE}, with a key longer than any
// of its tokens: the buffer grows only inside that key, where the feed can still break off.
#include "base/json_parse.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

struct feed {
	size_t key_left;
	struct cursor parts[4]; // the key goes after the first
	size_t part;
};

static bool is_in_word(uint8_t byte)
{
	return isalnum(byte) || byte == '.' || byte == '+' || byte == '-';
}

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

static size_t token_size(const uint8_t *at, size_t left)
{
	size_t size = 1;
	if (*at == '"') {
		while (size < left && at[size] != '"')
			size += at[size] == '\\' ? 2 : 1;
		return MIN(size + 1, left);
	}
	while (size < left && is_in_word(*at) && is_in_word(at[size]))
		size++;
	return size;
}

// Where the first value ends, if it is sound. If it is not, jansson stops no later.
static size_t measure(struct cursor text, size_t *longest_token)
{
	size_t size = 0, left = cursor_left(&text);
	for (int64_t depth = 0; size < left;) {
		uint8_t first = text.at[size];
		size_t token = token_size(text.at + size, left - size);
		*longest_token = MAX(*longest_token, token);
		size += token;
		depth += (first == '{' || first == '[') - (first == '}' || first == ']');
		if (depth <= 0 && !is_blank(first))
			break;
	}
	return size;
}

// jansson asks for more only when it has stored all that it got.
static size_t feed_more(void *to, size_t size, void *context)
{
	struct feed *feed = context;
	while (feed->part < COUNT_OF(feed->parts) && errno != ENOMEM) {
		if (feed->part && feed->key_left) {
			size = MIN(size, feed->key_left);
			memset(to, 'x', size);
			feed->key_left -= size;
			return size;
		}
		struct cursor *part = &feed->parts[feed->part];
		if (cursor_left(part)) {
			size = MIN(size, cursor_left(part));
			cursor_copy(part, to, size);
			return size;
		}
		feed->part++;
	}
	return 0;
}

struct clrtrace_error *json_parse_first(struct cursor text, size_t flags, json_t **value,
					json_error_t *problem)
{
	size_t longest_token = 0, size = measure(text, &longest_token);
	// The buffer's sizes are even, so it does not grow for the quote that ends an odd key.
	size_t key_size = longest_token | 1;
	struct feed feed = {.key_left = key_size,
			    .parts = {cursor_over("{\"", 2, 0), cursor_over("\":", 2, 0),
				      cursor_slice(&text, 0, size), cursor_over("}", 1, 0)}};
	errno = 0;
	json_auto_t *wrapper = json_load_callback(feed_more, &feed, flags, problem);
	// jansson does not describe every failed allocation, and takes some for a fault in the
	// text.
	if (!wrapper && (errno == ENOMEM || !problem->text[0] ||
			 json_error_code(problem) == json_error_out_of_memory))
		return error_no_memory();
	*value = json_incref(json_object_iter_value(json_object_iter(wrapper)));
	size_t position = (size_t)problem->position - key_size - strlen("{\"\":");
	if (!wrapper && position > size)
		snprintf(problem->text, sizeof(problem->text), "premature end of input");
	problem->position = (int)MIN(position, size);
	return NULL;
}

struct clrtrace_error *json_parse(const char *file, struct cursor text, json_t **root)
{
	json_error_t problem;
	TRY(json_parse_first(text, 0, root, &problem));
	size_t at = (size_t)problem.position;
	if (!*root)
		return error_at(CLRTRACE_ERROR_INPUT, file, at, "%s", problem.text);
	for (; at < cursor_left(&text); at++)
		if (!is_blank(text.at[at]))
			return error_at(CLRTRACE_ERROR_INPUT, file, at, "end of file expected");
	return NULL;
}
