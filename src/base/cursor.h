// The one way to read input bytes. A read past the end gives zeros and marks the cursor failed, so
// a decoder reads straight down and checks once before it uses any value. All is little-endian.
#pragma once

#include "base/common.h"

#include <endian.h>

struct cursor {
	const uint8_t *at, *end;
	uint64_t end_offset; // of `end` in its file, for messages
	bool failed;
};

// The bytes are borrowed. `offset` is where they lie in their file.
static inline struct cursor cursor_over(const void *bytes, size_t size, uint64_t offset)
{
	const uint8_t *at = bytes ? bytes : (const void *)"";
	return (struct cursor){at, at + size, offset + size, false};
}

static inline size_t cursor_left(const struct cursor *c)
{
	return (size_t)(c->end - c->at);
}

// The file offset of the next byte; after a failure, of the read that failed.
static inline uint64_t cursor_offset(const struct cursor *c)
{
	return c->end_offset - cursor_left(c);
}

static inline bool cursor_failed(const struct cursor *c)
{
	return c->failed;
}

// Nothing is left in a failed cursor, so loops over it end.
static inline void cursor_fail(struct cursor *c)
{
	c->end_offset = cursor_offset(c);
	c->end = c->at;
	c->failed = true;
}

// Steps over `size` bytes and returns them, or NULL.
static inline const uint8_t *cursor_bytes(struct cursor *c, uint64_t size)
{
	if (UNLIKELY(size > cursor_left(c))) {
		cursor_fail(c);
		return NULL;
	}
	const uint8_t *bytes = c->at;
	c->at += size;
	return bytes;
}

static inline void cursor_skip(struct cursor *c, uint64_t size)
{
	cursor_bytes(c, size);
}

// Copies `size` bytes, or zeros.
static inline void cursor_copy(struct cursor *c, void *to, size_t size)
{
	const uint8_t *bytes = cursor_bytes(c, size);
	if (bytes)
		memcpy(to, bytes, size);
	else
		memset(to, 0, size);
}

// Splits off the next `size` bytes. If they are not there, both cursors fail.
static inline struct cursor cursor_take(struct cursor *c, uint64_t size)
{
	const uint8_t *bytes = cursor_bytes(c, size);
	if (UNLIKELY(c->failed))
		return *c;
	return (struct cursor){bytes, c->at, cursor_offset(c), false};
}

// A cursor that starts `offset` bytes further on. `c` does not move.
static inline struct cursor cursor_from(const struct cursor *c, uint64_t offset)
{
	struct cursor moved = *c;
	cursor_skip(&moved, offset);
	return moved;
}

// The same, ending after `size` bytes.
static inline struct cursor cursor_slice(const struct cursor *c, uint64_t offset, uint64_t size)
{
	struct cursor moved = cursor_from(c, offset);
	return cursor_take(&moved, size);
}

// Whether `count` items of at least `item_size` bytes can follow; if not, the cursor fails.
static inline bool cursor_holds(struct cursor *c, uint64_t count, size_t item_size)
{
	if (count > cursor_left(c) / item_size)
		cursor_fail(c);
	return !c->failed;
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	uint8_t value;
	cursor_copy(c, &value, sizeof(value));
	return value;
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	uint16_t value;
	cursor_copy(c, &value, sizeof(value));
	return le16toh(value);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	uint32_t value;
	cursor_copy(c, &value, sizeof(value));
	return le32toh(value);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	uint64_t value;
	cursor_copy(c, &value, sizeof(value));
	return le64toh(value);
}

// `size` is 4 or 8.
static inline uint64_t cursor_pointer(struct cursor *c, unsigned size)
{
	return size == 4 ? cursor_u32(c) : cursor_u64(c);
}

// An IEEE number of 4 or 8 bytes.
static inline double cursor_real(struct cursor *c, unsigned size)
{
	union {
		uint32_t narrow_bits;
		uint64_t wide_bits;
		float narrow;
		double wide;
	} value;
	if (size == 4)
		value.narrow_bits = cursor_u32(c);
	else
		value.wide_bits = cursor_u64(c);
	return size == 4 ? value.narrow : value.wide;
}

static inline struct guid cursor_guid(struct cursor *c)
{
	struct guid guid;
	cursor_copy(c, &guid, sizeof(guid));
	return guid;
}

// Unsigned LEB128, of at most ten bytes.
static inline uint64_t cursor_varint(struct cursor *c)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(c);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(c);
	return 0;
}

// Steps over `size` bytes if they are these; otherwise nothing changes.
static inline bool cursor_accept(struct cursor *c, const void *bytes, size_t size)
{
	if (size > cursor_left(c) || memcmp(c->at, bytes, size) != 0)
		return false;
	c->at += size;
	return true;
}

static inline bool cursor_accept_text(struct cursor *c, const char *text)
{
	return cursor_accept(c, text, strlen(text));
}

// Whether exactly `text` is left.
static inline bool cursor_is_text(struct cursor c, const char *text)
{
	return cursor_accept_text(&c, text) && !cursor_left(&c);
}

// A string that ends in a zero byte, borrowed from the input and not yet checked for UTF-8.
// A failed read gives "".
const char *cursor_string(struct cursor *c);

// A UTF-16 string that ends in a zero unit: its units, without the zero. See text_add_utf16().
struct cursor cursor_utf16(struct cursor *c);
