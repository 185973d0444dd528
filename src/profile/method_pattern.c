#include "profile/method_pattern.h"

#include <ctype.h>

// Whether the text could be a name as shown, and not a slip in a regular expression.
static bool is_like_a_name(const char *text)
{
	if (strchr("(*?+", *text) || strchr(text, '\\') || !strpbrk(text, "(["))
		return false;
	size_t round = 0, square = 0;
	for (; *text; text++) {
		if ((*text == ')' && !round--) || (*text == ']' && !square--))
			return false;
		round += *text == '(';
		square += *text == '[';
	}
	return !round && !square;
}

// Whether the text has the form Type.Method(parameters). As a regular expression, Job.Run() would
// also match Job.RunOnce, and Job.Read(Token) would match Job.ReadToken. Only the form decides, or
// the pattern would mean those methods in a trace that lacks its own.
static bool is_name_with_parameters(const char *text)
{
	const char *open = strchr(text, '(');
	if (!open || !is_like_a_name(text) || text[strlen(text) - 1] != ')')
		return false;
	if (!memchr(text, '.', (size_t)(open - text)) || open[-1] == '.' || strpbrk(text, "^?{") ||
	    strstr(text, ".*") || strstr(text, ".+"))
		return false;
	// A local function is called <Main>g__Local|10_0.
	for (const char *bar = text; (bar = strchr(bar, '|')); bar++) {
		if (!isdigit((unsigned char)bar[1]) ||
		    !memmem(text, (size_t)(bar - text), ">g__", 4))
			return false;
	}
	return true;
}

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_' ||
	       (unsigned char)character > 0x7f;
}

// A name with parameters does not begin inside a word: Job.Run() is no part of BigJob.Run().
static bool has_text(const char *name, const char *source)
{
	for (const char *at = name; *at && (at = strstr(at, source)); at++) {
		if (at == name || !is_in_word(at[-1]) || !is_in_word(*source) ||
		    !is_name_with_parameters(source))
			return true;
	}
	return false;
}

struct clrtrace_error *method_pattern_compile(const char *what, const char *source,
					      struct pattern **pattern)
{
	if (is_name_with_parameters(source))
		return pattern_of_text(source, pattern);
	struct clrtrace_error *error = pattern_compile(what, source, pattern);
	if (!error || error->code != CLRTRACE_ERROR_USAGE || !is_like_a_name(source))
		return error;
	clrtrace_error_free(error);
	return pattern_of_text(source, pattern);
}

// A method's own type arguments and its parameters are searched only by a pattern that opens their
// bracket. Otherwise `Parser`, in a trace without that class, would select each Run(Parser).
static bool matches_as_shown(struct pattern *pattern, enum pattern_reading reading,
			     const struct spelled_method *method)
{
	const char *source = pattern_source(pattern);
	bool plain = reading == READING_PLAIN_TEXT;
	bool arguments = method->type_arguments && strchr(source, '<');
	bool parameters =
		plain ? *source != '(' && strchr(source, '(') : strstr(source, "\\(") != NULL;
	SCOPED(text_deinit) struct text shown = {0};
	bool variables =
		parameters && method->name.signature && strchr(method->name.signature, '!');
	// diff shows no type arguments, so a name is also tried without them.
	enum {
		WITH_ARGUMENTS = 1,
		NUMBERED = 2
	};
	for (int way = 0; way <= (WITH_ARGUMENTS | NUMBERED); way++) {
		if ((way & WITH_ARGUMENTS && !arguments) || (way & NUMBERED && !variables))
			continue;
		struct spelled_method part = *method;
		part.type_arguments = way & WITH_ARGUMENTS ? method->type_arguments : NULL;
		part.name.signature = parameters ? method->name.signature : NULL;
		text_cut(&shown, 0);
		text_add_method_spelling(&shown, &part, way & NUMBERED);
		if (shown.failed)
			pattern_lacked_memory(pattern);
		else if (plain ? has_text(text_string(&shown), source)
			       : pattern_matches(pattern, text_string(&shown)))
			return true;
	}
	return false;
}

bool spelled_method_matches(struct pattern *pattern, enum pattern_reading reading,
			    const struct spelled_method *method)
{
	if (!pattern || !method->full_name || reading == READING_RUNTIME)
		return pattern_matches(pattern, method->full_name);
	if (reading == READING_PLAIN_TEXT && has_text(method->full_name, pattern_source(pattern)))
		return true;
	return matches_as_shown(pattern, reading, method);
}
