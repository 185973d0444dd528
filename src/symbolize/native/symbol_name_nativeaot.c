// NativeAOT calls a method Assembly_Namespace_Type<Arguments>__Method<Arguments>, after turning
// each character that is no letter or digit into an underscore. That cannot be undone exactly: here
// an underscore in a type's name becomes a dot, and a method's name keeps its own.
#include "symbolize/native/symbol_name.h"

#include <ctype.h>

enum {
	DEEPEST_ARGUMENTS = 16,
	LONGEST_SYMBOL = 4096,
};

struct cursor nativeaot_program(const char *symbol)
{
	const char *rest = strstr(symbol, "__Module___");
	bool starts =
		rest && (strstr(rest, "StartupCodeMain") || strstr(rest, "NativeLibraryStartup"));
	return cursor_over(symbol, starts ? (size_t)(rest - symbol) : 0, 0);
}

static bool comes(struct cursor c, const char *text)
{
	return cursor_accept_text(&c, text);
}

static void add_cursor(struct text *text, struct cursor c)
{
	text_add_bytes(text, c.at, cursor_left(&c));
}

static bool in_word(const struct cursor *c)
{
	return cursor_left(c) && *c->at != '_' && *c->at != '<' && *c->at != '>';
}

static struct cursor take_word(struct cursor *c)
{
	struct cursor start = *c;
	while (in_word(c))
		cursor_skip(c, 1);
	return cursor_take(&start, (size_t)(c->at - start.at));
}

// Whether a namespace can start with `word`, in an assembly whose name starts with `first`.
static bool starts_namespace(struct cursor word, struct cursor first)
{
	if (cursor_is_text(first, "S") || cursor_is_text(first, "System") ||
	    cursor_is_text(first, "Microsoft"))
		return cursor_is_text(word, "System") || cursor_is_text(word, "Microsoft") ||
		       cursor_is_text(word, "Internal") || cursor_is_text(word, "Interop") ||
		       cursor_is_text(word, "MS");
	return cursor_accept(&word, first.at, cursor_left(&first)) && !cursor_left(&word);
}

// The compiler's own types that lie in no namespace. Returns the name, or NULL.
static const char *take_hidden_type(struct cursor *c)
{
	if (cursor_accept_text(c, "_Module_"))
		return "<Module>";
	return cursor_accept_text(c, "_PrivateImplementationDetails_")
		       ? "<PrivateImplementationDetails>"
		       : NULL;
}

static bool hidden_type_comes(struct cursor c)
{
	return take_hidden_type(&c);
}

// The types that are written without assembly and namespace. Returns the name, or NULL.
static const char *take_primitive(struct cursor *c)
{
	static const char *const names[][2] = {
		{"Bool", "Boolean"}, {"Int8", "SByte"}, {"UInt8", "Byte"}, {"Char"},
		{"Int16"},	     {"UInt16"},	{"Int32"},	   {"UInt32"},
		{"Int64"},	     {"UInt64"},	{"IntPtr"},	   {"UIntPtr"},
		{"Single"},	     {"Double"},	{"String"},	   {"Object"},
	};
	struct cursor word = take_word(c);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (cursor_is_text(word, names[i][0]))
			return names[i][1] ? names[i][1] : names[i][0];
	}
	return NULL;
}

// Returns false for a type that is written without its assembly, such as String.
static bool skip_assembly(struct cursor *c, struct cursor program)
{
	struct cursor rest = *c;
	if (cursor_accept_text(c, "S_P_CoreLib_") ||
	    cursor_accept_text(c, "Internal_CompilerGenerated_"))
		return true;
	struct cursor first = take_word(&rest);
	if (!cursor_accept_text(&rest, "_") || (comes(rest, "_") && !hidden_type_comes(rest)))
		return false;
	struct cursor after = rest, own = *c;
	if (cursor_left(&program) && cursor_accept(&own, program.at, cursor_left(&program)) &&
	    cursor_accept_text(&own, "_"))
		after = rest = own;
	// A library's name can start with the program's.
	do {
		struct cursor from = rest, word = take_word(&rest);
		if (hidden_type_comes(from) || starts_namespace(word, first)) {
			after = from;
			break;
		}
		if (!cursor_left(&word))
			break;
	} while (cursor_accept_text(&rest, "_"));
	*c = after;
	return true;
}

// The compiler's "<Owner>k__Rest", which comes as "_Owner_k__Rest". `kinds` are the letters for k.
static bool add_generated(struct text *text, struct cursor *c, const char *kinds)
{
	struct cursor rest = *c;
	if (!cursor_accept_text(&rest, "_"))
		return false;
	// What top-level statements hold belongs to "<Main>$".
	struct cursor top = rest;
	if (cursor_accept_text(&top, "_Main___") && cursor_left(&top) && strchr(kinds, *top.at) &&
	    comes(cursor_from(&top, 1), "__")) {
		text_printf(text, "<<Main>$>%c__", *top.at);
		*c = cursor_from(&top, 3);
		return true;
	}
	for (struct cursor owner = rest; cursor_left(&rest) > 4 && *rest.at != '<';
	     cursor_skip(&rest, 1)) {
		if (rest.at[0] == '_' && strchr(kinds, rest.at[1]) &&
		    comes(cursor_from(&rest, 2), "__")) {
			text_printf(text, "<%.*s>%c__", (int)(rest.at - owner.at), owner.at,
				    rest.at[1]);
			*c = cursor_from(&rest, 4);
			return true;
		}
		if (comes(rest, "__") && rest.at - owner.at > 1 && !comes(rest, "__d__") &&
		    !comes(rest, "__b__") && !comes(rest, "__g__"))
			break;
	}
	return false;
}

static void add_type(struct text *text, struct cursor *c, struct cursor program, unsigned depth);

// From just after the "<" to just after the ">".
static void add_arguments(struct text *text, struct cursor *c, struct cursor program,
			  unsigned depth)
{
	if (depth == DEEPEST_ARGUMENTS)
		cursor_fail(c);
	while (cursor_left(c)) {
		add_type(text, c, program, depth + 1);
		if (!cursor_accept_text(c, "__"))
			break;
		text_add_char(text, ',');
	}
	if (!cursor_accept_text(c, ">"))
		cursor_fail(c);
}

// One more part of a type's name, if one follows.
static bool add_nested(struct text *text, struct cursor *c)
{
	struct cursor rest = *c;
	if (cursor_accept_text(&rest, "___c__DisplayClass")) {
		text_add(text, "+<>c__DisplayClass");
		add_cursor(text, take_word(&rest));
		if (cursor_accept_text(&rest, "_"))
			text_add_char(text, '_');
	} else if (comes(rest, "___c___") || comes(rest, "___c>") || comes(rest, "___c<")) {
		text_add(text, "+<>c");
		cursor_skip(&rest, strlen("___c"));
	} else if (cursor_accept_text(&rest, "___c__")) {
		// That of a generic method has the method's number.
		if (!cursor_left(&rest) || !isdigit(*rest.at))
			return false;
		text_add(text, "+<>c__");
	} else if (!cursor_accept_text(&rest, "_")) {
		return false;
	} else if (in_word(&rest)) {
		text_add_char(text, isdigit(*rest.at) ? '`' : '.');
	} else {
		size_t size = text->size;
		text_add_char(text, '+');
		if (!add_generated(text, &rest, "d")) {
			text_cut(text, size);
			return false;
		}
	}
	add_cursor(text, take_word(&rest));
	*c = rest;
	return true;
}

static void add_type(struct text *text, struct cursor *c, struct cursor program, unsigned depth)
{
	if (cursor_accept_text(c, "System___Canon")) {
		text_add(text, "System.__Canon");
		return;
	}
	if (cursor_accept_text(c, "__Array<")) {
		add_arguments(text, c, program, depth);
		text_add(text, "[]");
		return;
	}
	if (!skip_assembly(c, program) && !depth) {
		const char *primitive = take_primitive(c);
		if (primitive)
			text_printf(text, "System.%s", primitive);
		else
			cursor_fail(c);
		return;
	}
	const char *hidden = take_hidden_type(c);
	if (hidden)
		text_add(text, hidden);
	else if (in_word(c))
		add_cursor(text, take_word(c));
	else
		cursor_fail(c);
	while (add_nested(text, c))
		;
	if (cursor_accept_text(c, "<")) {
		text_add_char(text, '[');
		add_arguments(text, c, program, depth);
		text_add_char(text, ']');
	}
}

static void add_method(struct symbol_name *name, struct cursor *c, struct cursor program)
{
	if (cursor_is_text(*c, "_Main__") || cursor_is_text(*c, "_Main_")) {
		text_add(&name->method, comes(*c, "_Main__") ? "<Main>$" : "<Main>");
		cursor_skip(c, cursor_left(c));
	} else if (comes(*c, "_ctor") || comes(*c, "_cctor")) {
		text_add_char(&name->method, '.');
		cursor_skip(c, 1);
	} else {
		add_generated(&name->method, c, "bg");
	}
	const uint8_t *bracket = memchr(c->at, '<', cursor_left(c));
	bool generic = bracket && bracket > c->at;
	add_cursor(&name->method,
		   cursor_take(c, generic ? (size_t)(bracket - c->at) : cursor_left(c)));
	if (cursor_accept_text(c, "<"))
		add_arguments(&name->type_arguments, c, program, 0);
}

void symbol_name_from_nativeaot(struct symbol_name *name, const char *symbol, struct cursor program)
{
	symbol_name_clear(name, TIER_NATIVE_AOT);
	struct cursor c = cursor_over(symbol, strnlen(symbol, LONGEST_SYMBOL), 0);
	add_type(&name->type, &c, program, 0);
	if (cursor_accept_text(&c, "__"))
		add_method(name, &c, program);
	if (cursor_failed(&c) || *c.at || !name->method.size) {
		symbol_name_clear(name, TIER_NATIVE_AOT);
		text_add(&name->method, symbol);
	}
}
