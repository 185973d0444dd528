// The section is a sparse array by runtime function. An element is a distance back to an equal
// record, or 0 and then the record: the sizes of its parts, the bounds, the variables. The layouts
// are those that "debuginfostore.cpp" in dotnet/runtime reads.
#include "parsers/r2r/debug_info.h"

#include "parsers/r2r/encodings.h"

enum {
	PACKED_MAJOR = 16, // from here on bounds are bit fields, and no longer nibbles
	FAT_MAJOR = 17,	   // adds a long form of the sizes, and a third flag
	FAT_OTHER_SIZES = 4,
	IL_BIAS = 3,
	NIBBLE_CALL_SITE = 0x10,
	PACKED_CALL_SITE = 0x1,
};

static struct cursor find_bounds(const struct image *image, struct cursor section,
				 struct cursor element)
{
	size_t position = cursor_left(&section) - cursor_left(&element);
	uint32_t back = cursor_native_uint(&element);
	if (back > position)
		cursor_fail(&element);
	if (cursor_failed(&element))
		return element;
	struct bit_reader sizes = {.bytes =
					   back ? cursor_from(&section, position - back) : element};
	uint32_t size = take_nibbles(&sizes);
	if (image->major >= FAT_MAJOR && !size) {
		size = take_nibbles(&sizes);
		for (int i = 0; i < FAT_OTHER_SIZES; i++)
			take_nibbles(&sizes);
	}
	take_nibbles(&sizes); // of the variables
	return cursor_take(&sizes.bytes, size);
}

struct bounds_layout {
	bool packed;
	unsigned flag_bits, step_bits, il_bits;
};

static struct bounds_layout read_layout(const struct image *image, struct bit_reader *bits)
{
	if (image->major < PACKED_MAJOR)
		return (struct bounds_layout){0};
	uint32_t step_bits = take_nibbles(bits), il_bits = take_nibbles(bits);
	if (step_bits >= 32 || il_bits >= 32)
		cursor_fail(&bits->bytes);
	*bits = (struct bit_reader){.bytes = bits->bytes}; // the entries start at a whole byte
	return (struct bounds_layout){true, image->major < FAT_MAJOR ? 2 : 3, step_bits % 32 + 1,
				      il_bits % 32 + 1};
}

// Moves `bound` on to the next entry. Gives false for one that only marks a call instruction.
static bool read_bound(struct bit_reader *bits, const struct bounds_layout *layout,
		       struct image_bound *bound)
{
	bool call = layout->packed && take_bits(bits, layout->flag_bits) & PACKED_CALL_SITE;
	uint32_t step = layout->packed ? take_bits(bits, layout->step_bits) : take_nibbles(bits);
	uint32_t il = layout->packed ? take_bits(bits, layout->il_bits) : take_nibbles(bits);
	if (!layout->packed)
		call = take_nibbles(bits) & NIBBLE_CALL_SITE;
	if (step > UINT32_MAX - bound->native_offset || il > INT32_MAX)
		cursor_fail(&bits->bytes);
	bound->native_offset += step;
	bound->il_offset = (int32_t)(il & INT32_MAX) - IL_BIAS;
	return !call;
}

struct clrtrace_error *image_read_bounds(const struct image *image, struct cursor section,
					 const struct image_body *body, image_bound_list *bounds)
{
	// The layout has changed twice, and a misread one would give wrong lines.
	if (image->major > R2R_NEWEST_MAJOR)
		return error_new(CLRTRACE_ERROR_UNSUPPORTED,
				 "%s: the debug information of ReadyToRun %u is not read",
				 image->file->name, image->major);
	struct cursor c = section, element;
	struct native_array array = cursor_native_array(&c);
	if (cursor_failed(&c))
		return pe_damaged(image->pe, &c, "the debug information");
	if (!native_array_get(&array, body->function, &element))
		return NULL;
	struct bit_reader bits = {.bytes = find_bounds(image, section, element)};
	if (cursor_left(&bits.bytes)) {
		uint32_t count = take_nibbles(&bits);
		struct bounds_layout layout = read_layout(image, &bits);
		struct image_bound bound = {0};
		for (; count && !cursor_failed(&bits.bytes); count--) {
			if (read_bound(&bits, &layout, &bound))
				TRY(vec_push(bounds, bound));
		}
	}
	if (cursor_failed(&bits.bytes))
		return pe_damaged(image->pe, &bits.bytes, "the debug information");
	return NULL;
}
