#include "profile/readable_name.h"

#include <ctype.h>

// As signatures spell them, and as type arguments do.
static const struct {
	const char *spelled, *keyword;
} keywords[] = {
	{"unsigned int8", "byte"},
	{"unsigned int16", "ushort"},
	{"unsigned int32", "uint"},
	{"unsigned int64", "ulong"},
	{"native unsigned int", "nuint"},
	{"native int", "nint"},
	{"unsigned int", "nuint"},
	{"int", "nint"},
	{"int8", "sbyte"},
	{"int16", "short"},
	{"int32", "int"},
	{"int64", "long"},
	{"uint8", "byte"},
	{"uint16", "ushort"},
	{"uint32", "uint"},
	{"uint64", "ulong"},
	{"float32", "float"},
	{"float64", "double"},
	{"wchar", "char"},
	{"System.String", "string"},
	{"System.Object", "object"},
	{"System.Boolean", "bool"},
	{"System.Char", "char"},
	{"System.Byte", "byte"},
	{"System.SByte", "sbyte"},
	{"System.Int16", "short"},
	{"System.UInt16", "ushort"},
	{"System.Int32", "int"},
	{"System.UInt32", "uint"},
	{"System.Int64", "long"},
	{"System.UInt64", "ulong"},
	{"System.Single", "float"},
	{"System.Double", "double"},
	{"System.IntPtr", "nint"},
	{"System.UIntPtr", "nuint"},
};

// Words that only say what kind of type follows.
static const char *const dropped[] = {"value class ", "valuetype ", "class "};

// These go together with the attribute that follows them.
static const char *const modifiers[] = {"required_modifier ", "optional_modifier "};

static bool ends_word(char character)
{
	return strchr(",[]()<>&* `", character);
}

// The length of a word, in which a compiler's "<Main>d__0" counts whole.
static size_t word_size(const char *at, const char *end)
{
	const char *start = at;
	for (unsigned depth = 0; at < end; at++) {
		if (*at == '<' && (depth || at == start || at[-1] == '.' || at[-1] == '+'))
			depth++;
		else if (*at == '>' && depth)
			depth--;
		else if (!depth && ends_word(*at))
			break;
	}
	return (size_t)(at - start);
}

static size_t add_keyword(struct text *text, const char *at, const char *end)
{
	for (size_t i = 0; i < COUNT_OF(dropped); i++) {
		if (starts_with(at, dropped[i]))
			return MIN(strlen(dropped[i]), (size_t)(end - at));
	}
	for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
		if (!starts_with(at, modifiers[i]))
			continue;
		size_t size = strlen(modifiers[i]);
		size += strcspn(at + size, " ,)");
		return MIN(size + (at[size] == ' '), (size_t)(end - at));
	}
	for (size_t i = 0; i < COUNT_OF(keywords); i++) {
		size_t size = strlen(keywords[i].spelled);
		if (size <= (size_t)(end - at) && starts_with(at, keywords[i].spelled) &&
		    ends_word(at[size])) {
			text_add(text, keywords[i].keyword);
			return size;
		}
	}
	return 0;
}

// A dynamic method's signature gives some types only by address, as "pMT: 0x7fd45a8393d0".
static size_t add_unknown_type(struct text *text, const char *at, const char *end)
{
	static const char mark[] = "pMT: ";
	if (!starts_with(at, mark))
		return 0;
	size_t size = strlen(mark) + strspn(at + strlen(mark), "0123456789abcdefABCDEFx");
	bool generic = at[size] == '<';
	text_add(text, generic ? "?<" : "?");
	return MIN(size + generic, (size_t)(end - at));
}

static size_t add_word(struct text *text, const char *at, const char *end, bool qualified)
{
	size_t size = qualified ? 0 : add_keyword(text, at, end);
	size = size || qualified ? size : add_unknown_type(text, at, end);
	if (size)
		return size;
	size = word_size(at, end);
	const char *angle = memchr(at, '<', size);
	const char *dot = qualified ? NULL : memrchr(at, '.', angle ? (size_t)(angle - at) : size);
	const char *start = dot && dot + 1 < at + size ? dot + 1 : at;
	text_add_bytes(text, start, (size_t)(at + size - start));
	return size;
}

enum {
	VARIABLES_MAX = 32,
	// A longer argument is in the name already, and would only bury the parameters.
	SHOWN_ARGUMENT_BYTES = 80
};

// The arguments for which a signature has "!0" and so on, or "!!0".
struct type_variables {
	char letter; // stands in for those that are not known
	size_t count;
	struct type_argument {
		const char *at, *end;
	} arguments[VARIABLES_MAX];
};

// `at` is a row of types, up to its end or a closing bracket; or NULL.
static void find_arguments(struct type_variables *variables, const char *at)
{
	size_t depth = 0;
	for (const char *start = at; at && variables->count < VARIABLES_MAX; at++) {
		if (!*at || (!depth && (*at == ',' || *at == ']'))) {
			variables->arguments[variables->count++] =
				(struct type_argument){start, at};
			if (*at != ',')
				return;
			start = at + 1;
		}
		depth += (size_t)((*at == '[') - (*at == ']'));
		at += *at == '\\' && at[1];
	}
}

static void add_types(struct text *text, const char *at, const char *end, bool qualified,
		      const struct type_variables *variables);

// `variables` are the type's and then the method's, or NULL.
static size_t add_variable(struct text *text, const char *at, const char *end,
			   const struct type_variables *variables)
{
	size_t marks = variables && *at == '!' ? 1 + (at[1] == '!') : 0;
	if (!marks || !isdigit((unsigned char)at[marks]))
		return 0;
	char *after;
	unsigned long number = strtoul(at + marks, &after, 10);
	if (after > end || number > UINT16_MAX)
		return 0;
	const struct type_variables *own = &variables[marks - 1];
	const struct type_argument *argument = number < own->count ? &own->arguments[number] : NULL;
	if (argument && argument->end - argument->at <= SHOWN_ARGUMENT_BYTES)
		add_types(text, argument->at, argument->end, false, NULL);
	else if (number)
		text_printf(text, "%c%lu", own->letter, number + 1);
	else
		text_add_char(text, own->letter);
	return (size_t)(after - at);
}

// Types in a row. Only the outermost keep their namespace, and only if `qualified`.
static void add_types(struct text *text, const char *at, const char *end, bool qualified,
		      const struct type_variables *variables)
{
	uint64_t arguments = 0; // a bit for each open bracket: whether it holds type arguments
	unsigned depth = 0;
	while (at < end) {
		size_t size = add_variable(text, at, end, variables);
		size = size ? size : add_word(text, at, end, qualified && !depth);
		at += size;
		// A type nested in a generic one has arguments and no arity: "Tables<!0,!1>".
		if (size && at < end && *at == '<' && !ends_word(at[-1]))
			text_add_char(text, *at++);
		if (size)
			continue;
		char mark = *at++;
		if (mark == '`') {
			while (at < end && isdigit((unsigned char)*at))
				at++;
			// Signatures put arguments here, where they could pass for a compiler's
			// name.
			if (at < end && *at == '<')
				text_add_char(text, *at++);
		} else if (mark == '[') {
			bool generic = at < end && (isalpha((unsigned char)*at) || *at & 0x80 ||
						    *at == '_' || *at == '<');
			arguments = arguments << 1 | generic;
			depth++;
			text_add_char(text, generic ? '<' : '[');
		} else if (mark == ']') {
			text_add_char(text, arguments & 1 ? '>' : ']');
			arguments >>= 1;
			depth -= depth > 0;
		} else if (mark == ',' && at < end && !strchr(",] ", *at)) {
			text_add(text, ", ");
		} else {
			text_add_char(text, mark);
		}
	}
}

// The parameters are the last bracketed part; a function pointer's come earlier, or inside.
static const char *parameters_of(const char *signature)
{
	const char *at = signature + strlen(signature);
	if (at == signature || at[-1] != ')')
		return NULL;
	for (size_t depth = 0; at-- > signature;) {
		depth += *at == ')';
		if (*at == '(' && !--depth)
			return at;
	}
	return NULL;
}

static void add_parameters(struct text *text, const char *parameters, const char *type,
			   const char *type_arguments)
{
	const char *bracket = type ? strchr(type, '[') : NULL;
	bool generic_type = type && strchr(type, '`');
	struct type_variables variables[] = {{.letter = 'T'}, {.letter = generic_type ? 'U' : 'T'}};
	find_arguments(&variables[0], bracket && generic_type ? bracket + 1 : NULL);
	find_arguments(&variables[1], type_arguments);
	add_types(text, parameters, strchr(parameters, 0), false, variables);
}

static void add_name(struct text *text, const struct method_name *name, const char *type_arguments,
		     bool numbered)
{
	if (name->type && *name->type) {
		add_types(text, name->type, strchr(name->type, 0), true, NULL);
		text_add_char(text, '.');
	}
	text_add(text, name->method ? name->method : "?");
	if (type_arguments) {
		text_add_char(text, '<');
		add_types(text, type_arguments, strchr(type_arguments, 0), false, NULL);
		text_add_char(text, '>');
	}
	const char *parameters = name->signature ? parameters_of(name->signature) : NULL;
	if (parameters && (numbered || !strchr(parameters, '!')))
		add_types(text, parameters, strchr(parameters, 0), false, NULL);
	else if (parameters)
		add_parameters(text, parameters, name->type, type_arguments);
}

void text_add_readable_name(struct text *text, const struct method_name *name,
			    const char *type_arguments)
{
	add_name(text, name, type_arguments, false);
}

void text_add_method_spelling(struct text *text, const struct spelled_method *method, bool numbered)
{
	if (!method->name.method) {
		text_add(text, method->full_name);
		return;
	}
	if (method->native_module)
		text_printf(text, "%s!", method->native_module);
	add_name(text, &method->name, method->type_arguments, numbered);
}

void text_add_spelled_method(struct text *text, const struct spelled_method *method)
{
	text_add_method_spelling(text, method, false);
}

struct spelled_method spelled_method_of(const struct method *method)
{
	bool native = method->versions && method->versions->tier == TIER_NATIVE && method->module;
	return (struct spelled_method){method->full_name, method->name, method->type_arguments,
				       native ? method->module->name : NULL};
}

void text_add_method(struct text *text, const struct method *method)
{
	struct spelled_method spelled = spelled_method_of(method);
	text_add_spelled_method(text, &spelled);
}
