#include "parsers/r2r/encodings.h"

#include "parsers/metadata/signature.h"

enum {
	HAS_ARGUMENTS = 0x04,
	ROW_IS_SLOT = 0x08,
	ROW_IS_MEMBER_REF = 0x10,
	HAS_CONSTRAINT = 0x20,
	HAS_OWNER = 0x40,
	HAS_MODULE = 0x80,
	IS_ASYNC_VARIANT = 0x100,
	// The others mark unboxing and instantiating stubs, and add no field.
	KNOWN_FLAGS = 0x1ff,
};

static void skip_types(struct cursor *c, uint32_t count, unsigned depth);

static void skip_type(struct cursor *c, unsigned depth)
{
	uint8_t element = cursor_u8(c);
	if (element == ELEMENT_VALUE_TYPE || element == ELEMENT_CLASS) {
		cursor_type_token(c);
	} else if (element == ELEMENT_MODULE) {
		cursor_compressed(c);
		skip_types(c, 1, depth);
	} else if (element == ELEMENT_GENERIC) {
		skip_types(c, 1, depth);
		skip_types(c, cursor_compressed(c), depth);
	} else if (element == ELEMENT_ARRAY) {
		skip_types(c, 1, depth);
		cursor_array_shape(c);
	} else if (element_suffix(element)) {
		skip_types(c, 1, depth);
	} else if (!element_simple_type(element)) {
		cursor_fail(c);
	}
}

static void skip_types(struct cursor *c, uint32_t count, unsigned depth)
{
	if (depth > TYPE_DEPTH_MAX)
		cursor_fail(c);
	for (; count && !cursor_failed(c); count--)
		skip_type(c, depth + 1);
}

struct cursor cursor_types(struct cursor *c, uint32_t count)
{
	struct cursor start = *c;
	skip_types(c, count, 0);
	return cursor_take(&start, cursor_offset(c) - cursor_offset(&start));
}

struct instance cursor_instance(struct cursor *c)
{
	uint32_t flags = cursor_compressed(c);
	struct instance instance = {.has_module = flags & HAS_MODULE,
				    .async_variant = flags & IS_ASYNC_VARIANT};
	if (flags & ~(uint32_t)KNOWN_FLAGS)
		cursor_fail(c);
	if (instance.has_module)
		instance.module = cursor_compressed(c);
	instance.owner = cursor_types(c, flags & HAS_OWNER ? 1 : 0);
	uint32_t row = cursor_compressed(c);
	if (!(flags & ROW_IS_SLOT))
		*(flags & ROW_IS_MEMBER_REF ? &instance.member_ref : &instance.method_def) = row;
	if (flags & HAS_ARGUMENTS)
		instance.argument_count = cursor_compressed(c);
	instance.arguments = cursor_types(c, instance.argument_count);
	cursor_types(c, flags & HAS_CONSTRAINT ? 1 : 0);
	return instance;
}
