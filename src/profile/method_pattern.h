// A pattern that a user gives for methods. What a report shows can be typed back, although
// "List<byte>.Add(byte)" is neither the runtime's spelling nor a faithful regular expression.
//
// So a pattern has several readings. The first in which it matches any method holds for all of
// them.
#pragma once

#include "base/pattern.h"
#include "profile/readable_name.h"

enum pattern_reading {
	READING_RUNTIME,	  // a regular expression, in the runtime's spelling
	READING_PLAIN_TEXT,	  // a part of the name as shown, in text or in JSON
	READING_SHOWN_EXPRESSION, // a regular expression, in the name as shown
	READING_COUNT
};

// As pattern_compile(), but Type.Method(parameters) is only plain text, and another name with
// parameters need not be a regular expression.
MUST_USE struct clrtrace_error *method_pattern_compile(const char *what, const char *source,
						       struct pattern **pattern);

// As pattern_matches(): a NULL pattern matches all, and pattern_check() reports failures.
bool spelled_method_matches(struct pattern *pattern, enum pattern_reading reading,
			    const struct spelled_method *method);

static inline bool method_matches(struct pattern *pattern, enum pattern_reading reading,
				  const struct method *method)
{
	if (reading == READING_RUNTIME)
		return pattern_matches(pattern, method->full_name);
	struct spelled_method spelled = spelled_method_of(method);
	return spelled_method_matches(pattern, reading, &spelled);
}
