// Scanning a line of text with a cursor. A scan that finds nothing leaves the cursor where it was.
#pragma once

#include "base/cursor.h"
#include "base/limits.h"
#include "parsers/input/stream.h"

static inline bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

// Whether there were any.
bool scan_blanks(struct cursor *c);

// Without blanks at either end.
struct cursor scan_trimmed(struct cursor c);

// Steps over blanks, then splits off what comes before the next blank.
struct cursor scan_word(struct cursor *c);

// At most 16 digits, with or without "0x".
bool scan_hex(struct cursor *c, uint64_t *value);

// At most 19 digits.
bool scan_decimal(struct cursor *c, uint64_t *value);

// Takes `text` off the end, if it is there.
bool scan_suffix(struct cursor *c, const char *text);

// Whether the file ends in `line`, which stream_line() has just given, and not in a newline.
static inline bool line_is_cut(const struct stream *stream, struct cursor line)
{
	return stream_offset(stream) == cursor_offset(&line) + cursor_left(&line) &&
	       cursor_left(&line) < LIMIT_LINE_BYTES;
}

// The next line of bytes in memory, without its ending. False at their end.
bool scan_line(struct cursor *c, struct cursor *line);

static inline const char *cursor_chars(const struct cursor *c)
{
	return (const char *)c->at;
}
