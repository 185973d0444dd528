#include "render/columns.h"

#include <uniwidth.h>

// wcwidth() would need a UTF-8 locale, which a library must not set and a container may lack.
size_t columns_of(const char *text, size_t size)
{
	return (size_t)u8_width((const uint8_t *)text, size, "UTF-8");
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
		size_t length = utf8_next(whole + at, kept - at, &character);
		left -= columns_of(whole + at, length);
		at += length;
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
		size_t blanks = strspn(words, " "), size = strcspn(words + blanks, " ");
		size_t columns = columns_of(words + blanks, size);
		if (!first && column + blanks + columns > width) {
			text_add_char(text, '\n');
			text_add_spaces(text, column = indent);
		} else {
			text_add_spaces(text, blanks);
			column += blanks;
		}
		text_add_bytes(text, words + blanks, size);
		column += columns;
		words += blanks + size;
	}
}
