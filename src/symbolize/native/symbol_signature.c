// Respells the signature in a perf map or a jitdump as the runtime's events spell it.
#include "symbolize/native/symbol_name.h"

enum {
	DEEPEST_TYPE = 32
};

static bool ends_word(const struct cursor *c)
{
	return !cursor_left(c) || strchr(" ,()<>[]&*", *c->at);
}

static bool accept_word(struct cursor *c, const char *word)
{
	struct cursor rest = *c;
	if (!cursor_accept_text(&rest, word) || !ends_word(&rest))
		return false;
	*c = rest;
	return true;
}

static void skip_past(struct cursor *c, uint8_t last)
{
	while (cursor_left(c) && cursor_u8(c) != last)
		;
}

// Events leave out the assembly and the enclosing types.
static void add_type_name(struct text *text, struct cursor *c)
{
	if (cursor_accept_text(c, "["))
		skip_past(c, ']');
	const uint8_t *start = c->at;
	for (size_t open = 0; cursor_left(c);) {
		// The compiler's own types start with a bracket.
		if (*c->at == '<' && (open || c->at == start))
			open++;
		else if (*c->at == '>' && open)
			open--;
		else if (!open && ends_word(c))
			break;
		if (cursor_u8(c) == '/')
			start = c->at;
	}
	text_add_bytes(text, start, (size_t)(c->at - start));
}

static bool add_primitive(struct text *text, struct cursor *c)
{
	static const char *const names[][2] = {
		{"string", "class System.String"},
		{"object", "class System.Object"},
		{"char", "wchar"},
		{"uint8", "unsigned int8"},
		{"uint16", "unsigned int16"},
		{"uint32", "unsigned int32"},
		{"uint64", "unsigned int64"},
		{"native int", "int"},
		{"native uint", "unsigned int"},
		{"typedref", "refany"},
	};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (accept_word(c, names[i][0])) {
			text_add(text, names[i][1]);
			return true;
		}
	}
	return false;
}

static void add_type(struct text *text, struct cursor *c, unsigned depth);

static void add_list(struct text *text, struct cursor *c, const char *brackets, unsigned depth)
{
	text_add_char(text, brackets[0]);
	while (cursor_left(c) && *c->at != (uint8_t)brackets[1]) {
		add_type(text, c, depth + 1);
		if (!cursor_accept_text(c, ","))
			break;
		text_add_char(text, ',');
	}
	if (cursor_u8(c) != (uint8_t)brackets[1])
		cursor_fail(c);
	text_add_char(text, brackets[1]);
}

static void add_function_pointer(struct text *text, struct cursor *c, unsigned depth)
{
	text_add(text, "fnptr ");
	if (cursor_accept_text(c, "instance "))
		text_add(text, "instance ");
	cursor_accept_text(c, "unmanaged ");
	add_type(text, c, depth + 1);
	if (!cursor_accept_text(c, " *("))
		cursor_fail(c);
	add_list(text, c, "()", depth);
}

static void add_element(struct text *text, struct cursor *c, unsigned depth)
{
	if (cursor_accept_text(c, "method ")) {
		add_function_pointer(text, c, depth);
		return;
	}
	if (cursor_accept_text(c, "valuetype "))
		text_add(text, "value class ");
	else if (cursor_accept_text(c, "class "))
		text_add(text, "class ");
	else if (add_primitive(text, c))
		return;
	add_type_name(text, c);
}

// A modifier follows its type here, and comes before it in events.
static void add_modifier(struct text *text, size_t type_start, const char *kind, struct cursor *c)
{
	SCOPED(text_deinit) struct text type = {0};
	text_add(&type, text_string(text) + type_start);
	text_cut(text, type_start);
	text_add(text, kind);
	add_type_name(text, c);
	text_printf(text, " %s", text_string(&type));
	text->failed |= type.failed;
	skip_past(c, ')');
}

static void add_type(struct text *text, struct cursor *c, unsigned depth)
{
	size_t start = text->size;
	if (depth >= DEEPEST_TYPE)
		cursor_fail(c);
	add_element(text, c, depth);
	for (unsigned parts = 0; cursor_left(c) && parts < DEEPEST_TYPE; parts++) {
		struct cursor from = *c;
		if (cursor_accept_text(c, "<")) {
			add_list(text, c, "<>", depth);
		} else if (cursor_accept_text(c, " modreq(")) {
			add_modifier(text, start, "required_modifier ", c);
		} else if (cursor_accept_text(c, " modopt(")) {
			add_modifier(text, start, "optional_modifier ", c);
		} else if (cursor_accept_text(c, "[")) {
			text_add_char(text, '[');
			for (uint8_t byte; (byte = cursor_u8(c)) && byte != ']';)
				text_add(text, byte == ',' ? "," : "");
			text_add_char(text, ']');
		} else if (cursor_accept_text(c, "&") || cursor_accept_text(c, "*")) {
			text_add_char(text, (char)*from.at);
		} else {
			return;
		}
	}
}

static bool mentions(struct cursor c, const char *text)
{
	return memmem(c.at, cursor_left(&c), text, strlen(text));
}

void text_add_event_signature(struct text *text, struct cursor result, struct cursor parameters)
{
	size_t start = text->size;
	struct cursor head = result, list = parameters;
	if (cursor_accept_text(&head, "instance "))
		text_add(text, "instance ");
	if (mentions(result, "!!") || mentions(parameters, "!!"))
		text_add(text, "generic ");
	add_type(text, &head, 0);
	text_add(text, "  ");
	if (cursor_accept_text(&list, "("))
		add_list(text, &list, "()", 0);
	if (!cursor_failed(&head) && !cursor_left(&head) && !cursor_failed(&list) &&
	    !cursor_left(&list))
		return;
	// What is not understood stays as it was written.
	text_cut(text, start);
	text_add_bytes(text, result.at, cursor_left(&result));
	text_add(text, "  ");
	text_add_bytes(text, parameters.at, cursor_left(&parameters));
}
