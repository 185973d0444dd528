// A growing string or byte buffer, and UTF-8. All zero is an empty text. A failed allocation sets
// `failed` and drops what follows, so build straight down and call text_check() once.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <stdarg.h>

struct text {
	char *bytes; // NULL, or `size` bytes and a zero
	size_t size, capacity;
	bool failed;
};

void text_deinit(struct text *text);

// Borrowed until the text next changes.
static inline const char *text_string(const struct text *text)
{
	return text->bytes ? text->bytes : "";
}

MUST_USE static inline struct clrtrace_error *text_check(const struct text *text)
{
	return text->failed ? error_no_memory() : NULL;
}

// Shortens the text to `size` bytes; 0 empties it.
void text_cut(struct text *text, size_t size);

// Counted from 1.
size_t text_line_at(const struct text *text, size_t offset);

void text_add_bytes(struct text *text, const void *bytes, size_t size);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char character);
PRINTF_LIKE(2, 3) void text_printf(struct text *text, const char *format, ...);
PRINTF_LIKE(2, 0) void text_vprintf(struct text *text, const char *format, va_list arguments);

// "b72d0890-7a18-5b01-3bbd-89af5f3b954f".
void text_add_guid(struct text *text, const struct guid *guid);

// Converts little-endian UTF-16. A lone surrogate becomes U+FFFD.
void text_add_utf16(struct text *text, struct cursor units);

// Adds bytes that should be UTF-8. Each that is not, and each zero, becomes U+FFFD.
void text_add_repaired(struct text *text, const char *bytes, size_t size);

enum {
	UTF8_REPLACEMENT = 0xfffd
};

// Decodes one character of `size` > 0 bytes and returns its length. A bad byte has length 1 and
// gives UTF8_REPLACEMENT.
size_t utf8_next(const char *bytes, size_t size, uint32_t *character);

// Controls, line separators and direction marks: what could change how a terminal shows the rest.
static inline bool is_invisible(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == 0x61c ||
	       character == 0x200e || character == 0x200f ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

// Whether the bytes are UTF-8 without a zero.
bool utf8_valid(const char *bytes, size_t size);

// What follows the last `/` or `\`.
const char *path_base(const char *path);

// Ignores the case of ASCII letters.
bool ends_with_nocase(const char *text, const char *suffix);
