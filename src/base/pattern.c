#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
	MATCH_LIMIT = 1000000
};

struct pattern {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *context;
	int failure;
	char source[];
};

struct clrtrace_error *pattern_of_text(const char *source, struct pattern **pattern)
{
	size_t size = strlen(source) + 1;
	TRY_ALLOC(*pattern = calloc(1, sizeof(**pattern) + size));
	memcpy((*pattern)->source, source, size);
	return NULL;
}

struct clrtrace_error *pattern_compile(const char *what, const char *source,
				       struct pattern **pattern)
{
	AUTO(pattern_free) struct pattern *made = NULL;
	TRY(pattern_of_text(source, &made));

	int code;
	PCRE2_SIZE offset;
	made->code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
				   PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &offset, NULL);
	if (!made->code && code == PCRE2_ERROR_HEAP_FAILED)
		return error_no_memory();
	if (!made->code) {
		PCRE2_UCHAR reason[256];
		pcre2_get_error_message(code, reason, sizeof(reason));
		return error_new(CLRTRACE_ERROR_USAGE,
				 "%s: '%s' is not a regular expression: %s, at character %zu", what,
				 source, (const char *)reason, offset);
	}
	pcre2_jit_compile(made->code, PCRE2_JIT_COMPLETE); // on failure the interpreter serves
	made->match = pcre2_match_data_create(1, NULL);
	made->context = pcre2_match_context_create(NULL);
	TRY_ALLOC(made->match && made->context);
	pcre2_set_match_limit(made->context, MATCH_LIMIT);
	*pattern = TAKE(made);
	return NULL;
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_match_context_free(pattern->context);
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	free(pattern);
}

bool pattern_matches(struct pattern *pattern, const char *text)
{
	if (!pattern)
		return true;
	if (!text || !pattern->code || pattern->failure)
		return false;
	int result = pcre2_match(pattern->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
				 pattern->match, pattern->context);
	if (result < PCRE2_ERROR_NOMATCH)
		pattern->failure = result;
	return result >= 0;
}

void pattern_lacked_memory(struct pattern *pattern)
{
	pattern->failure = PCRE2_ERROR_NOMEMORY;
}

struct clrtrace_error *pattern_check(const struct pattern *pattern)
{
	if (!pattern || !pattern->failure)
		return NULL;
	if (pattern->failure == PCRE2_ERROR_NOMEMORY)
		return error_no_memory();
	return error_new(
		CLRTRACE_ERROR_USAGE,
		"the pattern '%s' backtracks past the match limit of %d steps: simplify it",
		pattern->source, MATCH_LIMIT);
}

bool pattern_is_text(const struct pattern *pattern)
{
	return !pattern->code;
}

const char *pattern_source(const struct pattern *pattern)
{
	return pattern->source;
}
