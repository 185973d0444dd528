#include "parsers/perf/scan.h"

bool scan_blanks(struct cursor *c)
{
	const uint8_t *start = c->at;
	while (c->at < c->end && is_blank(*c->at))
		c->at++;
	return c->at != start;
}

struct cursor scan_trimmed(struct cursor c)
{
	scan_blanks(&c);
	size_t size = cursor_left(&c);
	while (size && is_blank(c.at[size - 1]))
		size--;
	return cursor_take(&c, size);
}

struct cursor scan_word(struct cursor *c)
{
	scan_blanks(c);
	size_t size = 0;
	while (size < cursor_left(c) && !is_blank(c->at[size]))
		size++;
	return cursor_take(c, size);
}

// 16 if it is none.
static unsigned digit_value(uint8_t byte)
{
	if (byte >= '0' && byte <= '9')
		return byte - (unsigned)'0';
	byte |= 'a' - 'A';
	return byte >= 'a' && byte <= 'f' ? byte - (unsigned)'a' + 10 : 16;
}

static bool scan_number(struct cursor *c, unsigned base, size_t most_digits, uint64_t *value)
{
	size_t digits = 0;
	uint64_t number = 0;
	for (; digits < cursor_left(c) && digit_value(c->at[digits]) < base; digits++) {
		if (digits == most_digits)
			return false;
		number = number * base + digit_value(c->at[digits]);
	}
	if (!digits)
		return false;
	cursor_skip(c, digits);
	*value = number;
	return true;
}

bool scan_hex(struct cursor *c, uint64_t *value)
{
	struct cursor rest = *c;
	if (!cursor_accept_text(&rest, "0x"))
		cursor_accept_text(&rest, "0X");
	if (!scan_number(&rest, 16, 16, value))
		return false;
	*c = rest;
	return true;
}

bool scan_decimal(struct cursor *c, uint64_t *value)
{
	return scan_number(c, 10, 19, value);
}

bool scan_suffix(struct cursor *c, const char *text)
{
	size_t size = strlen(text);
	if (size > cursor_left(c) || memcmp(c->end - size, text, size) != 0)
		return false;
	*c = cursor_slice(c, 0, cursor_left(c) - size);
	return true;
}

bool scan_line(struct cursor *c, struct cursor *line)
{
	if (!cursor_left(c))
		return false;
	const uint8_t *newline = memchr(c->at, '\n', cursor_left(c));
	*line = cursor_take(c, newline ? (size_t)(newline - c->at) : cursor_left(c));
	cursor_accept_text(c, "\n");
	scan_suffix(line, "\r");
	return true;
}
