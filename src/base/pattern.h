// A regular expression that the user typed (PCRE2), searched unanchored in UTF-8.
// A search changes the pattern's scratch space, so one thread uses it at a time.
#pragma once

#include "base/error.h"

struct pattern;

// `what` names its place for the usage error, such as "--method".
MUST_USE struct clrtrace_error *pattern_compile(const char *what, const char *source,
						struct pattern **pattern);
// For a text that is no regular expression. It matches nothing, and only has its source.
MUST_USE struct clrtrace_error *pattern_of_text(const char *source, struct pattern **pattern);
void pattern_free(struct pattern *pattern);
DEFINE_AUTO(pattern_free, struct pattern)

// A NULL pattern matches all, and a NULL text matches no pattern. A search that runs into the
// match limit counts as no match and is remembered: call pattern_check() after the last one.
bool pattern_matches(struct pattern *pattern, const char *text);
// A text to be searched could not be made. That is remembered too.
void pattern_lacked_memory(struct pattern *pattern);
MUST_USE struct clrtrace_error *pattern_check(const struct pattern *pattern);

// Lives as long as the pattern.
bool pattern_is_text(const struct pattern *pattern);
const char *pattern_source(const struct pattern *pattern);
