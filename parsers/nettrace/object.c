#include "parsers/nettrace/file.h"

static bool is_type_name(struct cursor name)
{
	while (cursor_left(&name)) {
		int character = cursor_u8(&name), letter = character | ' ';
		if ((letter < 'a' || letter > 'z') && (character < '.' || character > '9'))
			return false;
	}
	return true;
}

bool object_type_read(struct cursor *c, struct object_type *type)
{
	uint8_t tag = cursor_u8(c);
	if ((tag != TAG_BEGIN_OBJECT && tag != TAG_BEGIN_PRIVATE_OBJECT) || cursor_u8(c) != tag ||
	    cursor_u8(c) != TAG_NULL)
		return false;
	type->version = cursor_u32(c);
	type->oldest_reader = cursor_u32(c);
	uint32_t name_size = cursor_u32(c);
	if (!name_size || name_size > OBJECT_NAME_BYTES)
		return false;
	type->name = cursor_take(c, name_size);
	return is_type_name(type->name) && cursor_u8(c) == TAG_END_OBJECT;
}
