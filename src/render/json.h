// Writes JSON as a stream, with no tree in memory. Each call takes the member's key, or NULL inside
// a list. Text that is not UTF-8 is repaired, and `<`, controls and direction marks are escaped, so
// the result is safe in a terminal and in a script element.
//
// Half the bytes of a report are keys. The calls are inline so that a key which is a literal is
// copied whole: it must need no escape. Any other key is escaped like text.
#pragma once

#include "base/clock.h"
#include "model/terms.h"
#include "os/out.h"

#include <math.h>

// Single values, without a key.
void out_json_text(struct out *out, const char *text);
void out_json_uint(struct out *out, uint64_t value);
void out_json_int(struct out *out, int64_t value);
// "0x1f", with at least `digits` digits.
void out_json_hex(struct out *out, uint64_t value, unsigned digits);
// A finite one, with nine significant digits, whatever the locale.
void out_json_double(struct out *out, double value);
// A duration as milliseconds, exact to the nanosecond.
void out_json_ms(struct out *out, int64_t ns);

// Start one as `{.out = out, .line_depth = N}`.
struct json {
	struct out *out;
	unsigned line_depth; // members of the outermost N levels each start a line
	unsigned depth;
	bool after_member;
};

// Opens the outermost object, with its member "schema".
struct json json_begin_document(struct out *out, const char *schema, unsigned line_depth);

// What comes before a member's value. Only this file and json.c need these two.
void json_begin_member_slowly(struct json *json, const char *key);

ALWAYS_INLINE void json_begin_member(struct json *json, const char *key)
{
	char *at = json->out->at;
	if (!key || !__builtin_constant_p(strlen(key)) || json->depth <= json->line_depth ||
	    (size_t)(json->out->end - at) < strlen(key) + strlen(",\"\":")) {
		json_begin_member_slowly(json, key);
		return;
	}
	*at = ',';
	at += json->after_member;
	*at = '"';
	at = mempcpy(at + 1, key, strlen(key));
	json->out->at = mempcpy(at, "\":", 2);
	json->after_member = true;
}

ALWAYS_INLINE void json_begin_level(struct json *json, const char *key, char bracket)
{
	json_begin_member(json, key);
	out_char(json->out, bracket);
	json->depth++;
	json->after_member = false;
}

ALWAYS_INLINE void json_begin_object(struct json *json, const char *key)
{
	json_begin_level(json, key, '{');
}

ALWAYS_INLINE void json_begin_list(struct json *json, const char *key)
{
	json_begin_level(json, key, '[');
}

// Closing the outermost level ends the line.
void json_end_object(struct json *json);
void json_end_list(struct json *json);

// Begins a member, and writes null unless its value is `known`. Returns `known`.
ALWAYS_INLINE bool json_begin_known(struct json *json, const char *key, bool known)
{
	json_begin_member(json, key);
	if (!known)
		out_string(json->out, "null");
	return known;
}

ALWAYS_INLINE void json_unknown(struct json *json, const char *key)
{
	json_begin_known(json, key, false);
}

ALWAYS_INLINE void json_maybe(struct json *json, const char *key, enum maybe value)
{
	if (json_begin_known(json, key, value != MAYBE_UNKNOWN))
		out_string(json->out, value == MAYBE_YES ? "true" : "false");
}

ALWAYS_INLINE void json_bool(struct json *json, const char *key, bool value)
{
	json_maybe(json, key, maybe_from(value));
}

ALWAYS_INLINE void json_uint_if(struct json *json, const char *key, bool known, uint64_t value)
{
	if (json_begin_known(json, key, known))
		out_json_uint(json->out, value);
}

ALWAYS_INLINE void json_uint(struct json *json, const char *key, uint64_t value)
{
	json_uint_if(json, key, true, value);
}

ALWAYS_INLINE void json_int(struct json *json, const char *key, int64_t value)
{
	json_begin_member(json, key);
	out_json_int(json->out, value);
}

ALWAYS_INLINE void json_hex_if(struct json *json, const char *key, bool known, uint64_t value,
			       unsigned digits)
{
	if (json_begin_known(json, key, known))
		out_json_hex(json->out, value, digits);
}

ALWAYS_INLINE void json_hex(struct json *json, const char *key, uint64_t value, unsigned digits)
{
	json_hex_if(json, key, true, value, digits);
}

// NULL gives null.
ALWAYS_INLINE void json_text(struct json *json, const char *key, const char *text)
{
	if (json_begin_known(json, key, text))
		out_json_text(json->out, text);
}

// NaN and infinities give null.
ALWAYS_INLINE void json_double(struct json *json, const char *key, double value)
{
	if (json_begin_known(json, key, isfinite(value)))
		out_json_double(json->out, value);
}

// TIME_UNKNOWN gives null.
ALWAYS_INLINE void json_ms(struct json *json, const char *key, int64_t ns)
{
	if (json_begin_known(json, key, ns != TIME_UNKNOWN))
		out_json_ms(json->out, ns);
}

// An object with a member for each tier whose count is not 0.
void json_tier_counts(struct json *json, const char *key, const uint64_t counts[TIER_COUNT]);
// A list of strings.
void json_texts(struct json *json, const char *key, const char *const *texts, size_t count);
// A list of the tiers' names.
void json_tiers(struct json *json, const char *key, const enum tier *tiers, size_t count);
