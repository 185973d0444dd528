// What stands in front of a block: up to version 5 the type of a FastSerialization object, and from
// version 6 one 32-bit word.
#pragma once

#include "parsers/nettrace/file.h"

enum {
	TAG_NULL = 1, // the type of a type, and the end of the file
	TAG_BEGIN_OBJECT = 4,
	TAG_BEGIN_PRIVATE_OBJECT = 5,
	TAG_END_OBJECT = 6,
	OBJECT_NAME_BYTES = 64,
	OBJECT_TYPE_BYTES = OBJECT_NAME_BYTES + 16,
};

struct object_type {
	uint32_t version, oldest_reader;
	struct cursor name;
};

// Whether these bytes open an object. If they only end too early, the cursor fails.
bool object_type_read(struct cursor *c, struct object_type *type);

static inline bool object_is(const struct object_type *type, const char *name)
{
	return cursor_is_text(type->name, name);
}

static inline uint32_t block_word_kind(uint32_t word)
{
	return word >> 24;
}

static inline uint32_t block_word_size(uint32_t word)
{
	return word & 0xffffff;
}
