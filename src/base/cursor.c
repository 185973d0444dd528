#include "base/cursor.h"

const char *cursor_string(struct cursor *c)
{
	const uint8_t *zero = memchr(c->at, 0, cursor_left(c));
	if (!zero) {
		cursor_fail(c);
		return "";
	}
	return (const char *)cursor_bytes(c, (size_t)(zero - c->at) + 1);
}

struct cursor cursor_utf16(struct cursor *c)
{
	size_t size = 0, left = cursor_left(c);
	// Names are most of a rundown's bytes, so look for the zero four units at a time.
	for (uint64_t units; size + 8 <= left; size += 8) {
		memcpy(&units, c->at + size, 8);
		units = le64toh(units);
		uint64_t zeros = (units - 0x0001000100010001) & ~units & 0x8000800080008000;
		if (zeros) {
			size += (size_t)__builtin_ctzll(zeros) / 16 * 2;
			break;
		}
	}
	while (size + 2 <= left && (c->at[size] || c->at[size + 1]))
		size += 2;
	struct cursor units = cursor_take(c, size + 2 <= left ? size : UINT64_MAX);
	cursor_skip(c, 2);
	return units;
}
