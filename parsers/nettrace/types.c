#include "parsers/nettrace/types.h"
#include "base/text.h"

// ---- The fields of a type ----

enum schema_layout {
	SCHEMA_TYPE_FIRST, // from version 3
	SCHEMA_NAME_FIRST, // the tag of version 5 that allows arrays
	SCHEMA_COMPACT,	   // version 6
};

enum {
	LIMIT_NETTRACE_FIELD_DEPTH = 16
};

struct schema_reader {
	enum schema_layout layout;
	struct arena *arena;
};

// A copy in the arena, as a string. NULL means no memory.
static const char *schema_text(struct arena *arena, struct cursor bytes, bool utf16)
{
	SCOPED(text_deinit) struct text text = {0};
	if (utf16)
		text_add_utf16(&text, bytes);
	else
		text_add_repaired(&text, (const char *)bytes.at, cursor_left(&bytes));
	return text.failed ? NULL : arena_string(arena, text_string(&text));
}

static struct clrtrace_error *read_fields(const struct schema_reader *reader, struct cursor *c,
					  unsigned depth, const struct schema_field **first);

static struct clrtrace_error *read_type(const struct schema_reader *reader, struct cursor *c,
					unsigned depth, struct schema_field *field)
{
	if (depth > LIMIT_NETTRACE_FIELD_DEPTH)
		cursor_fail(c);
	field->code = reader->layout == SCHEMA_COMPACT ? cursor_u8(c) : cursor_u32(c);
	if (field->code == TYPE_OBJECT)
		return read_fields(reader, c, depth + 1, &field->inner);
	if (field->code != TYPE_ARRAY && field->code != TYPE_FIXED_ARRAY &&
	    field->code != TYPE_RELATIVE_ARRAY && field->code != TYPE_ABSOLUTE_ARRAY)
		return NULL;
	if (reader->layout == SCHEMA_TYPE_FIRST)
		cursor_fail(c);
	struct schema_field *element = arena_new(reader->arena, struct schema_field);
	TRY_ALLOC(element);
	field->inner = element;
	TRY(read_type(reader, c, depth + 1, element));
	if (field->code == TYPE_FIXED_ARRAY)
		field->length = cursor_u16(c);
	return NULL;
}

static struct clrtrace_error *read_field(const struct schema_reader *reader, struct cursor *c,
					 unsigned depth, struct schema_field *field)
{
	bool compact = reader->layout == SCHEMA_COMPACT;
	struct cursor name;
	if (reader->layout == SCHEMA_TYPE_FIRST) {
		TRY(read_type(reader, c, depth, field));
		name = cursor_utf16(c);
	} else {
		// The size of version 5 counts its own four bytes.
		struct cursor row = compact ? nettrace_sized(c) : cursor_take(c, cursor_u32(c) - 4);
		name = compact ? nettrace_string(&row) : cursor_utf16(&row);
		TRY(read_type(reader, &row, depth, field));
		if (cursor_failed(&row))
			cursor_fail(c);
	}
	field->name = schema_text(reader->arena, name, !compact);
	TRY_ALLOC(field->name);
	return NULL;
}

static struct clrtrace_error *read_fields(const struct schema_reader *reader, struct cursor *c,
					  unsigned depth, const struct schema_field **first)
{
	*first = NULL;
	uint32_t count = reader->layout == SCHEMA_COMPACT ? cursor_u16(c) : cursor_u32(c);
	for (const struct schema_field **link = first; count && !cursor_failed(c); count--) {
		struct schema_field *field = arena_new(reader->arena, struct schema_field);
		TRY_ALLOC(field);
		TRY(read_field(reader, c, depth, field));
		*link = field;
		link = &field->next;
	}
	return NULL;
}

// Reads a list of fields into the arena. A list that cannot be understood fails the cursor.
static struct clrtrace_error *schema_read(struct cursor *c, enum schema_layout layout,
					  struct arena *arena, const struct schema_field **first)
{
	TRY(read_fields(&(struct schema_reader){layout, arena}, c, 0, first));
	if (cursor_failed(c))
		*first = NULL;
	return NULL;
}

// ---- Types ----

enum {
	TAG_FIELDS_WITH_ARRAYS = 2
};

// The optional properties of version 6.
enum type_property {
	PROPERTY_OPCODE = 1,
	PROPERTY_KEYWORDS = 3,
	PROPERTY_MESSAGE = 4,
	PROPERTY_DESCRIPTION = 5,
	PROPERTY_KEY_VALUE = 6,
	PROPERTY_PROVIDER_GUID = 7,
	PROPERTY_LEVEL = 8,
	PROPERTY_VERSION = 9,
};

struct type_metadata {
	uint64_t id;
	uint32_t event_id;
	struct cursor provider, name;
	struct guid provider_guid;
	int version;
	const struct schema_field *fields;
};

void event_types_deinit(struct event_types *types)
{
	vec_free(&types->list);
	id_table_deinit(&types->by_id);
	arena_deinit(&types->arena);
}

void event_types_flush(struct event_types *types, struct facts *facts)
{
	vec_each(type, &types->list) {
		if (type->count)
			facts_count_events(facts, type->key, type->count);
	}
	event_types_deinit(types);
	*types = (struct event_types){0};
}

// Versions 3 to 5. Fields that cannot be understood cost only their listing.
static struct clrtrace_error *read_wide_metadata(struct cursor *c, struct arena *arena,
						 struct type_metadata *metadata)
{
	metadata->id = cursor_u32(c);
	metadata->provider = cursor_utf16(c);
	metadata->event_id = cursor_u32(c);
	metadata->name = cursor_utf16(c);
	cursor_skip(c, 8); // keywords
	metadata->version = (uint8_t)cursor_u32(c);
	cursor_skip(c, 4); // level
	struct cursor rest = *c;
	TRY(schema_read(&rest, SCHEMA_TYPE_FIRST, arena, &metadata->fields));
	while (cursor_left(&rest)) {
		uint32_t size = cursor_u32(&rest);
		uint8_t tag = cursor_u8(&rest);
		struct cursor value = cursor_take(&rest, size);
		if (tag == TAG_FIELDS_WITH_ARRAYS)
			TRY(schema_read(&value, SCHEMA_NAME_FIRST, arena, &metadata->fields));
	}
	return NULL;
}

static void read_properties(struct cursor c, struct type_metadata *metadata)
{
	while (cursor_left(&c)) {
		switch (cursor_u8(&c)) {
		case PROPERTY_OPCODE:
		case PROPERTY_LEVEL:
			cursor_skip(&c, 1);
			break;
		case PROPERTY_KEYWORDS:
			cursor_skip(&c, 8);
			break;
		case PROPERTY_KEY_VALUE:
			nettrace_string(&c);
			// fall through
		case PROPERTY_MESSAGE:
		case PROPERTY_DESCRIPTION:
			nettrace_string(&c);
			break;
		case PROPERTY_PROVIDER_GUID:
			metadata->provider_guid = cursor_guid(&c);
			break;
		case PROPERTY_VERSION:
			metadata->version = cursor_u8(&c);
			break;
		default: // its size is not known, so nothing after it is
			return;
		}
	}
}

static struct clrtrace_error *read_compact_metadata(struct cursor *c, struct arena *arena,
						    struct type_metadata *metadata)
{
	metadata->id = cursor_varint(c);
	metadata->provider = nettrace_string(c);
	metadata->event_id = (uint32_t)cursor_varint(c);
	metadata->name = nettrace_string(c);
	struct cursor rest = *c;
	TRY(schema_read(&rest, SCHEMA_COMPACT, arena, &metadata->fields));
	read_properties(nettrace_sized(&rest), metadata);
	return NULL;
}

static void assign_role(struct event_type *type, const char *provider,
			const struct type_metadata *metadata)
{
	enum clr_provider known = clr_provider_by_name(provider);
	if (known == CLR_PROVIDER_NONE && guid_known(&metadata->provider_guid))
		known = clr_provider_by_guid(&metadata->provider_guid);
	type->runtime_event = clr_event_by_id(known, metadata->event_id);
	type->decode_universal = universal_decoder_for(provider, type->name);
	if (type->runtime_event)
		type->role = ROLE_RUNTIME;
	else if (type->decode_universal)
		type->role = ROLE_UNIVERSAL;
	else if (same_text(provider, "Microsoft-DotNETCore-SampleProfiler") && !metadata->event_id)
		type->role = ROLE_SAMPLE;
}

static struct clrtrace_error *add_type(struct event_types *types,
				       const struct type_metadata *metadata, bool compact)
{
	const char *provider = schema_text(&types->arena, metadata->provider, !compact);
	const char *name = schema_text(&types->arena, metadata->name, !compact);
	TRY_ALLOC(provider && name);
	struct event_type type = {
		.key = arena_printf(&types->arena, "%s/%" PRIu32, provider, metadata->event_id),
		.name = *name ? name : NULL,
		.version = metadata->version,
		.fields = metadata->fields,
		.rules = {.may_trail = compact, .bare_strings = universal_provides(provider)},
	};
	TRY_ALLOC(type.key);
	assign_role(&type, provider, metadata);
	TRY(vec_push(&types->list, type));
	return id_table_put(&types->by_id, metadata->id, (uint32_t)types->list.count - 1);
}

struct clrtrace_error *event_types_define(struct event_types *types,
					  const struct nettrace_file *file, struct cursor row)
{
	uint64_t offset = cursor_offset(&row);
	if (types->list.count >= LIMIT_NETTRACE_EVENT_TYPES)
		return error_at(CLRTRACE_ERROR_LIMIT, file->name, offset,
				"more than the limit of %d event types",
				LIMIT_NETTRACE_EVENT_TYPES);
	bool compact = file->version >= NETTRACE_PLAIN_VERSION;
	struct type_metadata metadata = {.version = -1};
	TRY((compact ? read_compact_metadata : read_wide_metadata)(&row, &types->arena, &metadata));
	if (!cursor_failed(&row))
		return add_type(types, &metadata, compact);
	NETTRACE_LOSS(file, LOSS_BAD_EVENT, offset, "the definition of an event type is cut short");
	return NULL;
}
