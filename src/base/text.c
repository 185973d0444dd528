#include "base/text.h"

#include "base/vec.h"

#include <stdio.h>
#include <strings.h>
#include <unistr.h>

void text_deinit(struct text *text)
{
	free(text->bytes);
	*text = (struct text){0};
}

// Room for `size` more bytes and the zero, or NULL.
static char *reserve(struct text *text, size_t size)
{
	if (!text->failed && text->capacity - text->size <= size)
		text->failed = vec_grow(&text->bytes, &text->capacity, text->size, size + 1, 1);
	return text->failed ? NULL : text->bytes + text->size;
}

static void end_at(struct text *text, char *end)
{
	*end = '\0';
	text->size = (size_t)(end - text->bytes);
}

void text_cut(struct text *text, size_t size)
{
	if (size < text->size)
		end_at(text, text->bytes + size);
}

size_t text_line_at(const struct text *text, size_t offset)
{
	size_t line = 1;
	for (size_t i = 0; i < offset; i++)
		line += text->bytes[i] == '\n';
	return line;
}

void text_add_bytes(struct text *text, const void *bytes, size_t size)
{
	char *to = reserve(text, size);
	if (to)
		end_at(text, size ? mempcpy(to, bytes, size) : to);
}

void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char character)
{
	text_add_bytes(text, &character, 1);
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
	va_list again;
	va_copy(again, arguments);
	int size = vsnprintf(NULL, 0, format, again);
	va_end(again);
	char *to = size < 0 ? NULL : reserve(text, (size_t)size);
	if (to)
		end_at(text, to + vsnprintf(to, (size_t)size + 1, format, arguments));
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	text_vprintf(text, format, arguments);
	va_end(arguments);
}

void text_add_guid(struct text *text, const struct guid *guid)
{
	static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		bool dash = i == 4 || i == 6 || i == 8 || i == 10;
		text_printf(text, "%s%02x", dash ? "-" : "", guid->bytes[order[i]]);
	}
}

static char *put_utf8(char *to, uint32_t character)
{
	return to + u8_uctomb((uint8_t *)to, character, 4);
}

static uint32_t next_utf16(struct cursor *units)
{
	struct cursor ahead = *units;
	uint16_t pair[2];
	pair[0] = cursor_u16(&ahead);
	pair[1] = cursor_u16(&ahead);
	ucs4_t character;
	cursor_skip(units, u16_mbtouc(&character, pair, 2) == 2 ? 4 : 2);
	return character;
}

enum {
	BLOCK_UNITS = 16 // which the compiler converts at once
};

// Copies the low byte of each unit, and adds its bits to `bits`.
ALWAYS_INLINE void narrow_units(char *restrict to, const uint8_t *restrict units, size_t count,
				uint16_t *restrict bits)
{
	for (size_t i = 0; i < count; i++) {
		uint16_t unit;
		memcpy(&unit, units + 2 * i, sizeof(unit));
		to[i] = (char)le16toh(unit);
		bits[i] |= le16toh(unit);
	}
}

// Nearly all names are ASCII. The last two blocks may overlap.
static bool copy_if_ascii(char *to, const uint8_t *units, size_t count)
{
	uint16_t bits[BLOCK_UNITS] = {0}, all = 0;
	if (count < BLOCK_UNITS)
		narrow_units(to, units, count, bits);
	for (size_t done = 0; count >= BLOCK_UNITS && done < count; done += BLOCK_UNITS) {
		size_t first = MIN(done, count - BLOCK_UNITS);
		narrow_units(to + first, units + 2 * first, BLOCK_UNITS, bits);
	}
	for (size_t i = 0; i < BLOCK_UNITS; i++)
		all |= bits[i];
	return all < 0x80;
}

void text_add_utf16(struct text *text, struct cursor units)
{
	size_t count = cursor_left(&units) / 2;
	char *to = reserve(text, count * 3);
	if (!to)
		return;
	if (copy_if_ascii(to, units.at, count)) {
		end_at(text, to + count);
		return;
	}
	while (cursor_left(&units) >= 2)
		to = put_utf8(to, next_utf16(&units));
	end_at(text, to);
}

size_t utf8_next(const char *bytes, size_t size, uint32_t *character)
{
	*character = (uint8_t)bytes[0];
	int length = *character < 0x80 ? 1 : u8_mbtoucr(character, (const uint8_t *)bytes, size);
	return (size_t)MAX(length, 1);
}

bool utf8_valid(const char *bytes, size_t size)
{
	return !size || (!u8_check((const uint8_t *)bytes, size) && !memchr(bytes, 0, size));
}

void text_add_repaired(struct text *text, const char *bytes, size_t size)
{
	char *to = reserve(text, size * 3);
	if (!to)
		return;
	for (size_t i = 0; i < size;) {
		uint32_t character;
		i += utf8_next(bytes + i, size - i, &character);
		to = put_utf8(to, character ? character : UTF8_REPLACEMENT);
	}
	end_at(text, to);
}

const char *path_base(const char *path)
{
	const char *base = path;
	for (; *path; path++) {
		if (*path == '/' || *path == '\\')
			base = path + 1;
	}
	return base;
}

bool ends_with_nocase(const char *text, const char *suffix)
{
	size_t size = strlen(text), suffix_size = strlen(suffix);
	return size >= suffix_size && strcasecmp(text + size - suffix_size, suffix) == 0;
}
