#include "render/json.h"

#include <stdio.h>

static const char hex_digits[] = "0123456789abcdef";

// Sixteen bytes, which the compiler compares at once.
typedef int8_t lanes __attribute__((vector_size(16)));

// Of a signed byte or of lanes: not printable ASCII, or one of `"`, `<` and the backslash.
#define IS_SPECIAL(bytes) \
	(((bytes) < ' ') | ((bytes) == 0x7f) | ((bytes) == '"') | ((bytes) == '<') | \
	 ((bytes) == '\\'))

static inline bool lanes_are_plain(const char *text)
{
	lanes bytes;
	memcpy(&bytes, text, sizeof(bytes));
	lanes special = IS_SPECIAL(bytes);
	uint64_t halves[2];
	memcpy(halves, &special, sizeof(halves));
	return !(halves[0] | halves[1]);
}

// How many leading bytes need no escape.
static inline size_t count_plain(const char *text, size_t size)
{
	size_t count = 0;
	while (size - count >= sizeof(lanes) && lanes_are_plain(text + count))
		count += sizeof(lanes);
	if (count && size - count < sizeof(lanes) && lanes_are_plain(text + size - sizeof(lanes)))
		return size;
	while (count < size && !IS_SPECIAL((int8_t)text[count]))
		count++;
	return count;
}

static size_t write_special(struct out *out, const char *bytes, size_t size)
{
	uint32_t character;
	size_t length = utf8_next(bytes, size, &character);
	if (character == '"' || character == '\\') {
		out_write(out, (char[]){'\\', (char)character}, 2);
	} else if (character == '<' || is_invisible(character) || character == UTF8_REPLACEMENT) {
		char escape[] = "\\u0000";
		for (int i = 5; character; i--, character >>= 4)
			escape[i] = hex_digits[character & 15];
		out_write(out, escape, sizeof(escape) - 1);
	} else {
		out_write(out, bytes, length);
	}
	return length;
}

void out_json_text(struct out *out, const char *text)
{
	out_char(out, '"');
	for (const char *end = text + strlen(text); text < end;) {
		size_t plain = count_plain(text, (size_t)(end - text));
		out_write(out, text, plain);
		text += plain;
		if (text < end)
			text += write_special(out, text, (size_t)(end - text));
	}
	out_char(out, '"');
}

ALWAYS_INLINE void write_digits(struct out *out, uint64_t value, unsigned base, unsigned least)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;
	do {
		*--first = hex_digits[value % base];
		value /= base;
	} while (first > digits && (value || end - first < least));
	out_write(out, first, (size_t)(end - first));
}

// Writes the sign and returns the magnitude.
static uint64_t write_sign(struct out *out, int64_t value)
{
	if (value >= 0)
		return (uint64_t)value;
	out_char(out, '-');
	return -(uint64_t)value;
}

void out_json_uint(struct out *out, uint64_t value)
{
	if (value < 10)
		out_char(out, hex_digits[value]);
	else
		write_digits(out, value, 10, 1);
}

void out_json_int(struct out *out, int64_t value)
{
	out_json_uint(out, write_sign(out, value));
}

void out_json_hex(struct out *out, uint64_t value, unsigned digits)
{
	out_string(out, "\"0x");
	write_digits(out, value, 16, digits);
	out_char(out, '"');
}

void out_json_double(struct out *out, double value)
{
	char number[32];
	snprintf(number, sizeof(number), "%.9g", value);
	char *comma = strchr(number, ',');
	if (comma)
		*comma = '.';
	out_string(out, number);
	if (!strpbrk(number, ".e"))
		out_string(out, ".0");
}

void out_json_ms(struct out *out, int64_t ns)
{
	uint64_t magnitude = write_sign(out, ns), fraction = magnitude % 1000000;
	unsigned digits = 6;
	for (; digits > 1 && fraction % 10 == 0; digits--)
		fraction /= 10;
	out_json_uint(out, magnitude / 1000000);
	out_char(out, '.');
	write_digits(out, fraction, 10, digits);
}
