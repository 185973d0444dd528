#include "render/columns.h"

// wcwidth() would need a UTF-8 locale, which a library must not set and a container may lack.
static size_t character_columns(uint32_t character)
{
	static const struct {
		uint32_t first, last, columns;
	} ranges[] = {{0x300, 0x36f, 0},   {0x1100, 0x115f, 2},	  {0x200b, 0x200d, 0},
		      {0x2e80, 0xa4cf, 2}, {0xac00, 0xd7a3, 2},	  {0xf900, 0xfaff, 2},
		      {0xfe00, 0xfe0f, 0}, {0xfe30, 0xfe6f, 2},	  {0xff00, 0xff60, 2},
		      {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2}};
	for (size_t i = 0; i < COUNT_OF(ranges) && character >= ranges[i].first; i++) {
		if (character <= ranges[i].last)
			return ranges[i].columns;
	}
	return 1;
}

size_t columns_of(const char *text, size_t size)
{
	size_t columns = 0;
	for (size_t at = 0; at < size;) {
		uint32_t character;
		at += utf8_next(text + at, size - at, &character);
		columns += character_columns(character);
	}
	return columns;
}

size_t text_add_shortened(struct text *text, const char *whole, size_t width)
{
	size_t size = strlen(whole), columns = columns_of(whole, size);
	if (columns <= width) {
		text_add(text, whole);
		return columns;
	}
	// The method's own name matters most. Its parameters go first, and then its namespace.
	const char *parameters = strchr(whole, '(');
	size_t kept = parameters && parameters > whole ? (size_t)(parameters - whole) : size;
	const char *ending = kept < size ? "(…)" : "";
	size_t ending_columns = columns_of(ending, strlen(ending));
	size_t at = 0, left = columns_of(whole, kept) + ending_columns;
	bool cut = left > width;
	while (at < kept && left + cut > width) {
		uint32_t character;
		at += utf8_next(whole + at, kept - at, &character);
		left -= character_columns(character);
	}
	text_printf(text, "%s%.*s%s", cut ? "…" : "", (int)(kept - at), whole + at, ending);
	return left + cut;
}

void text_add_spaces(struct text *text, size_t count)
{
	while (count--)
		text_add_char(text, ' ');
}

void text_add_wrapped(struct text *text, const char *words, size_t column, size_t indent,
		      size_t width)
{
	for (bool first = true; *words; first = false) {
		size_t reason = strspn(words, " "), size = strcspn(words + reason, " ");
		size_t columns = columns_of(words + reason, size);
		if (!first && column + reason + columns > width) {
			text_add_char(text, '\n');
			text_add_spaces(text, column = indent);
		} else {
			text_add_spaces(text, reason);
			column += reason;
		}
		text_add_bytes(text, words + reason, size);
		column += columns;
		words += reason + size;
	}
}
