#include "parsers/ctf/babeltrace.h"

#include "model/event.h"

// The runtime packs an event of ten or more fields itself, into a byte array of this name.
#define PACKED_FIELD "__data__"

struct flattener {
	const struct babeltrace *bt;
	struct text *to;
	unsigned depth;
};

static bool is_a(const struct babeltrace *bt, const bt_field *field, bt_field_class_type type)
{
	return field && bt_field_class_type_is(bt->field_get_class_type(field), type);
}

static uint64_t integer_of(const struct babeltrace *bt, const bt_field *field, bool is_signed)
{
	return is_signed ? (uint64_t)bt->field_integer_signed_get_value(field)
			 : bt->field_integer_unsigned_get_value(field);
}

static const bt_field *member(const struct babeltrace *bt, const bt_field *group, const char *name)
{
	return group ? bt->field_structure_borrow_member_field_by_name_const(group, name) : NULL;
}

static const char *member_name(const struct babeltrace *bt, const bt_field_class *group,
			       uint64_t index)
{
	return bt->field_class_structure_member_get_name(
		bt->field_class_structure_borrow_member_by_index_const(group, index));
}

static uint32_t find_member(const struct babeltrace *bt, const bt_field *group, const char *name,
			    bt_field_class_type type)
{
	if (!is_a(bt, member(bt, group, name), type))
		return ID_NONE;
	uint32_t index = 0;
	while (!same_text(member_name(bt, bt->field_borrow_class_const(group), index), name))
		index++;
	return index;
}

// User-space traces have the id as the process sees it; kernel traces may have either.
static uint32_t find_id(const struct babeltrace *bt, const bt_field *context, const char *inner,
			const char *outer)
{
	uint32_t index = find_member(bt, context, inner, BT_FIELD_CLASS_TYPE_INTEGER);
	return index != ID_NONE ? index
				: find_member(bt, context, outer, BT_FIELD_CLASS_TYPE_INTEGER);
}

struct ctf_layout ctf_layout_of(const struct babeltrace *bt, const bt_event *event)
{
	const bt_field *context = bt->event_borrow_common_context_field_const(event);
	return (struct ctf_layout){{
		[CONTEXT_PID] = find_id(bt, context, "vpid", "pid"),
		[CONTEXT_TID] = find_id(bt, context, "vtid", "tid"),
		[CONTEXT_THREAD_NAME] =
			find_member(bt, context, "procname", BT_FIELD_CLASS_TYPE_STRING),
	}};
}

static uint64_t context_id(const struct babeltrace *bt, const bt_field *context, uint32_t index)
{
	if (index == ID_NONE)
		return WIRE_UNKNOWN;
	const bt_field *id = bt->field_structure_borrow_member_field_by_index_const(context, index);
	return integer_of(bt, id, is_a(bt, id, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER));
}

// The clock's own value, without the offset that would make it a wall-clock time.
static uint64_t ticks_of(const struct babeltrace *bt, const bt_message *message)
{
	if (!bt->message_event_borrow_stream_class_default_clock_class_const(message))
		return WIRE_UNKNOWN;
	return bt->clock_snapshot_get_value(
		bt->message_event_borrow_default_clock_snapshot_const(message));
}

void ctf_flatten_header(const struct babeltrace *bt, const bt_message *message,
			const struct ctf_layout *layout, struct text *to)
{
	const bt_field *context = bt->event_borrow_common_context_field_const(
		bt->message_event_borrow_event_const(message));
	uint64_t origin[] = {
		htole64(ticks_of(bt, message)),
		htole64(context_id(bt, context, layout->members[CONTEXT_PID])),
		htole64(context_id(bt, context, layout->members[CONTEXT_TID])),
	};
	text_add_bytes(to, origin, sizeof(origin));
	uint32_t name = layout->members[CONTEXT_THREAD_NAME];
	const bt_field *thread_name =
		name == ID_NONE
			? NULL
			: bt->field_structure_borrow_member_field_by_index_const(context, name);
	wire_add_string(to, thread_name ? bt->field_string_get_value(thread_name) : "");
}

static void begin_field(struct flattener *f, unsigned kind, const char *name)
{
	wire_add_number(f->to, kind, 1);
	wire_add_string(f->to, name);
}

static void add_number(struct flattener *f, enum field_kind kind, const char *name, uint64_t width,
		       uint64_t value)
{
	begin_field(f, kind, name);
	wire_add_number(f->to, width, 1);
	wire_add_number(f->to, value, 8);
}

static void add_integer(struct flattener *f, const char *name, const bt_field *field)
{
	const struct babeltrace *bt = f->bt;
	const bt_field_class *class = bt->field_borrow_class_const(field);
	bool is_signed = is_a(bt, field, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
	bool hex = bt->field_class_integer_get_preferred_display_base(class) ==
		   BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL;
	enum field_kind kind = is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
	add_number(f, hex ? FIELD_HEX : kind, name,
		   (bt->field_class_integer_get_field_value_range(class) + 7) / 8,
		   integer_of(bt, field, is_signed));
}

static void add_real(struct flattener *f, const char *name, uint64_t width, double value)
{
	struct event_field real = {.real = value};
	add_number(f, FIELD_REAL, name, width, real.number);
}

static void add_field(struct flattener *f, const char *name, const bt_field *field);

// LTTng stores the length of a sequence `x` in a field `_x_length` of its own making.
static bool is_sequence_length(const char *name)
{
	return name[0] == '_' && ends_with_nocase(name, "_length");
}

static void add_members(struct flattener *f, const bt_field *group)
{
	const struct babeltrace *bt = f->bt;
	const bt_field_class *class = bt->field_borrow_class_const(group);
	for (uint64_t i = 0; i < bt->field_class_structure_get_member_count(class); i++) {
		const char *name = member_name(bt, class, i);
		if (!is_sequence_length(name))
			add_field(f, name,
				  bt->field_structure_borrow_member_field_by_index_const(group, i));
	}
}

static void add_group(struct flattener *f, enum field_kind kind, const char *name,
		      const bt_field *group)
{
	if (f->depth == WIRE_MAX_DEPTH)
		return;
	f->depth++;
	begin_field(f, kind, name);
	if (kind == FIELD_OBJECT)
		add_members(f, group);
	else
		for (uint64_t i = 0; i < f->bt->field_array_get_length(group); i++)
			add_field(f, "",
				  f->bt->field_array_borrow_element_field_by_index_const(group, i));
	begin_field(f, FIELD_END, "");
	f->depth--;
}

static void add_field(struct flattener *f, const char *name, const bt_field *field)
{
	const struct babeltrace *bt = f->bt;
	if (is_a(bt, field, BT_FIELD_CLASS_TYPE_INTEGER)) {
		add_integer(f, name, field);
	} else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_STRING)) {
		begin_field(f, FIELD_TEXT, name);
		wire_add_string(f->to, bt->field_string_get_value(field));
	} else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL)) {
		add_real(f, name, sizeof(float), bt->field_real_single_precision_get_value(field));
	} else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_DOUBLE_PRECISION_REAL)) {
		add_real(f, name, sizeof(double), bt->field_real_double_precision_get_value(field));
	} else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_STRUCTURE)) {
		add_group(f, FIELD_OBJECT, name, field);
	} else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_ARRAY)) {
		add_group(f, FIELD_LIST, name, field);
	} else if (is_a(bt, field, BT_FIELD_CLASS_TYPE_VARIANT)) {
		add_field(f, name, bt->field_variant_borrow_selected_option_field_const(field));
	}
}

// False if the array is not one of integers.
static bool add_packed(struct flattener *f, const bt_field *array)
{
	const struct babeltrace *bt = f->bt;
	uint64_t size = bt->field_array_get_length(array);
	const bt_field *first =
		size ? bt->field_array_borrow_element_field_by_index_const(array, 0) : NULL;
	if (first && !is_a(bt, first, BT_FIELD_CLASS_TYPE_INTEGER))
		return false;
	// The runtime declares `char`, whose sign depends on the processor.
	bool is_signed = is_a(bt, first, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER);
	begin_field(f, WIRE_FIELD_PACKED, "");
	wire_add_number(f->to, size, 4);
	uint8_t piece[256];
	for (uint64_t done = 0; done < size;) {
		size_t count = 0;
		while (count < sizeof(piece) && done < size)
			piece[count++] = (uint8_t)integer_of(
				bt,
				bt->field_array_borrow_element_field_by_index_const(array, done++),
				is_signed);
		text_add_bytes(f->to, piece, count);
	}
	return true;
}

void ctf_flatten_fields(const struct babeltrace *bt, const bt_event *event, struct text *to)
{
	struct flattener flattener = {bt, to, 0};
	const bt_field *payload = bt->event_borrow_payload_field_const(event);
	const bt_field *packed = member(bt, payload, PACKED_FIELD);
	if (is_a(bt, packed, BT_FIELD_CLASS_TYPE_ARRAY) && add_packed(&flattener, packed))
		return;
	if (payload)
		add_members(&flattener, payload);
}
