#include "parsers/metadata/signature.h"

// The first byte of a method signature.
enum {
	CALL_KIND = 0x0f,
	CALL_GENERIC = 0x10,
	CALL_HAS_THIS = 0x20,
	CALL_EXPLICIT_THIS = 0x40,
};

uint32_t method_owner(const struct metadata *metadata, uint32_t row)
{
	// A MethodPtr table would reorder the methods. Only edit-and-continue makes one.
	if (!metadata_has_row(metadata, TABLE_METHOD_DEF, row) ||
	    metadata->tables[TABLE_METHOD_PTR].count)
		return 0;
	uint32_t type = metadata_search(metadata, TABLE_TYPE_DEF, TYPE_DEF_METHODS, row);
	return type ? token_make(TABLE_TYPE_DEF, type) : 0;
}

uint32_t type_enclosing(const struct metadata *metadata, uint32_t token)
{
	uint32_t row = token_row(token);
	if (token_table(token) == TABLE_TYPE_REF) {
		uint32_t scope = metadata_cell(metadata, TABLE_TYPE_REF, row, TYPE_REF_SCOPE);
		return token_table(scope) == TABLE_TYPE_REF ? scope : 0;
	}
	uint32_t nesting = metadata_search(metadata, TABLE_NESTED_CLASS, NESTED_CLASS_NESTED, row);
	if (metadata_cell(metadata, TABLE_NESTED_CLASS, nesting, NESTED_CLASS_NESTED) != row)
		return 0;
	return token_make(TABLE_TYPE_DEF, metadata_cell(metadata, TABLE_NESTED_CLASS, nesting,
							NESTED_CLASS_ENCLOSING));
}

static void add_escaped(struct text *text, const char *name, const char *special)
{
	for (size_t plain; name[plain = strcspn(name, special)]; name += plain + 1) {
		text_add_bytes(text, name, plain);
		text_add_char(text, '\\');
		text_add_char(text, name[plain]);
	}
	text_add(text, name);
}

// The namespace and name in the type's own row.
static bool add_own_name(struct text *text, const struct metadata *metadata, uint32_t token,
			 const char *special)
{
	enum metadata_table table = token_table(token);
	if (table != TABLE_TYPE_DEF && table != TABLE_TYPE_REF)
		return false;
	const char *space = metadata_string(metadata, table, token_row(token), TYPE_NAMESPACE);
	const char *name = metadata_string(metadata, table, token_row(token), TYPE_NAME);
	if (*space) {
		add_escaped(text, space, special);
		text_add_char(text, '.');
	}
	add_escaped(text, name, special);
	return *name && text->size <= NAME_BYTES_MAX;
}

static bool add_nested(struct text *text, const struct metadata *metadata, uint32_t token,
		       unsigned depth)
{
	uint32_t outer = type_enclosing(metadata, token);
	if (outer) {
		if (depth > TYPE_DEPTH_MAX || !add_nested(text, metadata, outer, depth + 1))
			return false;
		text_add_char(text, '+');
	}
	return add_own_name(text, metadata, token, ",[]&*+\\");
}

bool spell_type(struct text *text, const struct metadata *metadata, uint32_t token)
{
	return add_nested(text, metadata, token, 0);
}

void spell_rank(struct text *text, uint32_t rank)
{
	text_add_char(text, '[');
	for (uint32_t i = 1; i < rank; i++)
		text_add_char(text, ',');
	text_add_char(text, ']');
}

struct spelling {
	struct text *text;
	const struct metadata *metadata;
	struct cursor blob; // fails when anything does
	unsigned depth;
};

static void add_type(struct spelling *s);

// In a signature, a nested type goes without the types around it.
static void add_named_type(struct spelling *s, const char *keyword)
{
	text_add(s->text, keyword);
	if (!add_own_name(s->text, s->metadata, cursor_type_token(&s->blob), ""))
		cursor_fail(&s->blob);
}

static void add_list(struct spelling *s, uint32_t count, const char brackets[2])
{
	text_add_char(s->text, brackets[0]);
	for (uint32_t i = 0; i < count && !cursor_failed(&s->blob); i++) {
		if (i)
			text_add_char(s->text, ',');
		if (cursor_accept(&s->blob, &(uint8_t){ELEMENT_SENTINEL}, 1))
			text_add(s->text, "...,");
		add_type(s);
	}
	text_add_char(s->text, brackets[1]);
}

static void add_method(struct spelling *s, const char *before_parameters)
{
	static const char *const kinds[] = {"",
					    "unmanaged cdecl ",
					    "unmanaged stdcall ",
					    "unmanaged thiscall ",
					    "unmanaged fastcall ",
					    "vararg "};
	uint8_t call = cursor_u8(&s->blob);
	if (call & CALL_HAS_THIS)
		text_add(s->text, "instance ");
	if (call & CALL_EXPLICIT_THIS)
		text_add(s->text, "explicit ");
	if (call & CALL_GENERIC) {
		text_add(s->text, "generic ");
		cursor_compressed(&s->blob);
	}
	if ((call & CALL_KIND) < COUNT_OF(kinds))
		text_add(s->text, kinds[call & CALL_KIND]);
	uint32_t count = cursor_compressed(&s->blob);
	add_type(s);
	text_add(s->text, before_parameters);
	add_list(s, count, "()");
}

static void add_composed_type(struct spelling *s, uint8_t element)
{
	switch (element) {
	case ELEMENT_VALUE_TYPE:
	case ELEMENT_CLASS:
		add_named_type(s, element == ELEMENT_CLASS ? "class " : "value class ");
		break;
	case ELEMENT_REQUIRED_MODIFIER:
	case ELEMENT_OPTIONAL_MODIFIER:
		add_named_type(s, element == ELEMENT_REQUIRED_MODIFIER ? "required_modifier "
								       : "optional_modifier ");
		text_add_char(s->text, ' ');
		add_type(s);
		break;
	case ELEMENT_TYPE_VARIABLE:
	case ELEMENT_METHOD_VARIABLE:
		text_add(s->text, element == ELEMENT_TYPE_VARIABLE ? "!" : "!!");
		text_printf(s->text, "%" PRIu32, cursor_compressed(&s->blob));
		break;
	case ELEMENT_GENERIC:
		add_type(s);
		add_list(s, cursor_compressed(&s->blob), "<>");
		break;
	case ELEMENT_ARRAY:
		add_type(s);
		spell_rank(s->text, cursor_array_shape(&s->blob));
		break;
	case ELEMENT_FUNCTION_POINTER:
		text_add(s->text, "fnptr ");
		add_method(s, "");
		break;
	default:
		cursor_fail(&s->blob);
	}
}

static void add_type(struct spelling *s)
{
	if (++s->depth > TYPE_DEPTH_MAX || s->text->size > NAME_BYTES_MAX)
		cursor_fail(&s->blob);
	uint8_t element = cursor_u8(&s->blob);
	const struct simple_type *simple = element_simple_type(element);
	const char *suffix = element_suffix(element);
	if (simple) {
		text_add(s->text, simple->in_signature);
	} else if (suffix) {
		add_type(s);
		text_add(s->text, suffix);
	} else {
		add_composed_type(s, element);
	}
	s->depth--;
}

bool spell_signature(struct text *text, const struct metadata *metadata, struct cursor blob)
{
	struct spelling spelling = {.text = text, .metadata = metadata, .blob = blob};
	add_method(&spelling, "  ");
	return !cursor_failed(&spelling.blob);
}

bool spell_async_signature(struct text *text, const char *declared)
{
	struct cursor c = cursor_over(declared, strlen(declared), 0);
	cursor_accept_text(&c, "instance ");
	cursor_accept_text(&c, "generic ");
	size_t convention = (size_t)((const char *)c.at - declared);
	if (!cursor_accept_text(&c, "class System.Threading.Tasks.Task") &&
	    !cursor_accept_text(&c, "value class System.Threading.Tasks.ValueTask"))
		return false;
	bool has_result = cursor_accept_text(&c, "`1<");
	const char *result = (const char *)c.at, *parameters = strstr(result, "  (");
	if (!parameters || (has_result ? parameters[-1] != '>' : parameters != result))
		return false;
	text_add_bytes(text, declared, convention);
	if (has_result)
		text_add_bytes(text, result, (size_t)(parameters - 1 - result));
	else
		text_add(text, "void");
	text_add(text, parameters);
	return true;
}
