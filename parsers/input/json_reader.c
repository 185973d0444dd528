#include "parsers/input/json_reader.h"

#include "parsers/input/text_file.h"

#include <limits.h>

static char *after_string(char *quote)
{
	char *at = quote + 1;
	while (*at && *at != '"' && *at != '\n')
		at += at[0] == '\\' && at[1] ? 2 : 1;
	return at + (*at != 0);
}

// The size of the comment, Markdown fence or no-break space at `at`, or 0.
static size_t filler_size(const char *at)
{
	if (starts_with(at, "\u00a0"))
		return strlen("\u00a0");
	if (starts_with(at, "//") || starts_with(at, "```"))
		return strcspn(at, "\n");
	if (!starts_with(at, "/*"))
		return 0;
	const char *end = strstr(at + 2, "*/");
	return end ? (size_t)(end + 2 - at) : SIZE_MAX;
}

// Turns those and trailing commas into blanks, which keeps every offset.
static void blank_extras(char *at)
{
	char *comma = NULL;
	while (*at) {
		size_t size = *at == '/' || *at == '`' || *at == '\xc2' ? filler_size(at) : 0;
		if (size == SIZE_MAX)
			return;
		for (; size; size--, at++)
			*at = *at == '\n' ? '\n' : ' ';
		if (!*at)
			return;
		if (comma && (*at == '}' || *at == ']'))
			*comma = ' ';
		if (*at != ' ' && *at != '\n' && *at != '\t')
			comma = *at == ',' ? at : NULL;
		at = *at == '"' ? after_string(at) : at + 1;
	}
}

struct clrtrace_error *json_reader_load(struct json_reader *reader, size_t max_bytes)
{
	TRY(text_file_read(reader->path, reader->encoding, max_bytes, &reader->text));
	if (reader->text.size)
		blank_extras(reader->text.bytes);
	if (!json_reader_peek(reader))
		return json_reader_fail(reader, 0, "the file is empty");
	return NULL;
}

void json_reader_deinit(struct json_reader *reader)
{
	text_deinit(&reader->text);
}

static const char *rest(const struct json_reader *reader)
{
	return text_string(&reader->text) + reader->at;
}

char json_reader_peek(struct json_reader *reader)
{
	reader->at += strspn(rest(reader), " \t\n");
	return *rest(reader);
}

size_t json_reader_line(const struct json_reader *reader, size_t offset)
{
	// The end of the file belongs to its last line.
	return text_line_at(&reader->text, MIN(offset, MAX(reader->text.size, 1) - 1));
}

static struct clrtrace_error *unexpected(struct json_reader *reader, const char *wanted)
{
	if (!json_reader_peek(reader))
		return json_reader_fail(reader, reader->at, "the file ends where %s should be",
					wanted);
	const char *found = rest(reader);
	bool quote = *found == '\'' || starts_with(found, "\u201c") || starts_with(found, "\u201d");
	uint32_t character;
	size_t size = 0;
	while (size < 24 && found[size] && found[size] != '\n')
		size += utf8_next(found + size, strnlen(found + size, 4), &character);
	return json_reader_fail(reader, reader->at, "expected %s before: %.*s%s", wanted, (int)size,
				found, quote ? " (JSON takes only straight double quotes)" : "");
}

static bool take(struct json_reader *reader, char wanted)
{
	bool found = json_reader_peek(reader) == wanted;
	reader->at += found;
	return found;
}

struct clrtrace_error *json_read_value(struct json_reader *reader, json_t **value)
{
	char first = json_reader_peek(reader);
	if (!first || !strchr("{[\"-0123456789tfn", first))
		return unexpected(reader, "a value");
	json_error_t error;
	json_auto_t *read = json_loadb(rest(reader), MIN(reader->text.size - reader->at, INT_MAX),
				       JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK |
					       JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES,
				       &error);
	if (!read)
		return json_reader_fail(reader, reader->at + (size_t)MAX(error.position, 1) - 1,
					"%s%s", error.text,
					starts_with(error.text, "invalid escape")
						? " (in JSON, write each backslash twice)"
						: "");
	reader->at += (size_t)error.position;
	if (value)
		*value = TAKE(read);
	return NULL;
}

struct clrtrace_error *json_read_members(struct json_reader *reader, json_visitor *visit,
					 void *context)
{
	if (!take(reader, '{'))
		return unexpected(reader, "\"{\"");
	if (take(reader, '}'))
		return NULL;
	do {
		json_auto_t *key = NULL;
		if (json_reader_peek(reader) != '"')
			return unexpected(reader, "a key in double quotes");
		TRY(json_read_value(reader, &key));
		if (!take(reader, ':'))
			return unexpected(reader, "\":\"");
		json_reader_peek(reader);
		TRY(visit(context, reader, json_string_value(key)));
	} while (take(reader, ','));
	return take(reader, '}') ? NULL : unexpected(reader, "\",\" or \"}\"");
}

struct clrtrace_error *json_read_items(struct json_reader *reader, json_visitor *visit,
				       void *context)
{
	if (!take(reader, '['))
		return unexpected(reader, "\"[\"");
	if (take(reader, ']'))
		return NULL;
	do {
		TRY(interrupt_check());
		json_reader_peek(reader);
		TRY(visit(context, reader, NULL));
	} while (take(reader, ','));
	return take(reader, ']') ? NULL : unexpected(reader, "\",\" or \"]\"");
}

struct clrtrace_error *json_read_end(struct json_reader *reader)
{
	return json_reader_peek(reader) ? unexpected(reader, "the end of the file") : NULL;
}
