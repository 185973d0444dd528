#include "parsers/r2r/encodings.h"

enum {
	BLOCK_ELEMENTS = 16
};

// `*bits` is the width in which the value was stored.
ALWAYS_INLINE uint32_t read_integer(struct cursor *c, unsigned *bits)
{
	uint32_t value = cursor_u8(c);
	unsigned size = 1 + (unsigned)__builtin_ctz(~value);
	*bits = size < 5 ? 7 * size : 32;
	if (size > 5)
		cursor_fail(c);
	if (size >= 5)
		return cursor_u32(c);
	for (unsigned i = 1; i < size; i++)
		value |= (uint32_t)cursor_u8(c) << 8 * i;
	return value >> size;
}

uint32_t cursor_native_uint(struct cursor *c)
{
	unsigned bits;
	return read_integer(c, &bits);
}

static int64_t read_signed(struct cursor *c)
{
	unsigned bits;
	int64_t value = read_integer(c, &bits);
	return value >> (bits - 1) ? value - (INT64_C(1) << bits) : value;
}

// Item `index` of a table of offsets at `base`. If it is not there, it is past every end.
static uint64_t read_offset(const struct cursor *base, unsigned size, uint64_t index)
{
	struct cursor c = cursor_from(base, index * size);
	uint32_t offset = size == 1 ? cursor_u8(&c) : size == 2 ? cursor_u16(&c) : cursor_u32(&c);
	return cursor_failed(&c) || size > 4 ? UINT64_MAX : offset;
}

struct native_array cursor_native_array(struct cursor *c)
{
	uint32_t header = cursor_native_uint(c);
	struct native_array array = {*c, header >> 2, 1U << (header & 3)};
	if (!cursor_holds(c, (array.count + BLOCK_ELEMENTS - 1) / BLOCK_ELEMENTS,
			  array.offset_size))
		array.count = 0;
	return array;
}

bool native_array_get(const struct native_array *array, uint32_t index, struct cursor *element)
{
	enum {
		LOW_FOLLOWS = 1,
		HIGH_IS_AHEAD = 2
	};
	if (index >= array->count)
		return false;
	*element = cursor_from(&array->base, read_offset(&array->base, array->offset_size,
							 index / BLOCK_ELEMENTS));
	for (unsigned bit = BLOCK_ELEMENTS / 2; bit; bit /= 2) {
		const struct cursor at = *element;
		unsigned bits;
		uint32_t node = read_integer(element, &bits);
		if (cursor_failed(element))
			return true;
		if (index & bit && node & HIGH_IS_AHEAD)
			*element = cursor_from(&at, node >> 2);
		else if (index & bit || !(node & LOW_FOLLOWS))
			return node == (index % BLOCK_ELEMENTS) << 2; // a leaf: its only element
	}
	return true;
}

struct native_records native_hashtable_records(struct cursor table)
{
	struct cursor base = table;
	uint8_t header = cursor_u8(&base);
	unsigned offset_size = 1U << (header & 3);
	// Each bucket starts where the one before ends.
	uint64_t first = read_offset(&base, offset_size, 0);
	uint64_t end = read_offset(&base, offset_size, UINT64_C(1) << MIN(header >> 2, 32));
	return (struct native_records){table, cursor_slice(&base, first, end - first)};
}

bool native_records_next(struct native_records *records, struct cursor *record)
{
	struct cursor *entries = &records->entries;
	if (!cursor_left(entries))
		return false;
	cursor_skip(entries, 1); // a byte of the hash
	uint64_t offset = cursor_offset(entries) - cursor_offset(&records->table);
	*record = cursor_from(&records->table, offset + (uint64_t)read_signed(entries));
	if (cursor_failed(record))
		cursor_fail(entries);
	return !cursor_failed(entries);
}

uint32_t take_bits(struct bit_reader *bits, unsigned count)
{
	for (; bits->count < count; bits->count += 8)
		bits->held |= (uint64_t)cursor_u8(&bits->bytes) << bits->count;
	uint32_t value = (uint32_t)(bits->held & ((UINT64_C(1) << count) - 1));
	bits->held >>= count;
	bits->count -= count;
	return value;
}

uint32_t take_nibbles(struct bit_reader *bits)
{
	uint32_t value = 0, nibble;
	do {
		if (value >> 29)
			cursor_fail(&bits->bytes);
		nibble = take_bits(bits, 4);
		value = value << 3 | (nibble & 7);
	} while (nibble & 8 && !cursor_failed(&bits->bytes));
	return value;
}
