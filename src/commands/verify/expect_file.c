#include "commands/verify/verify.h"

#include "base/limits.h"
#include "parsers/input/json_reader.h"
#include "profile/tiering.h"

#include <ctype.h>
#include <math.h>

#define SCHEMA "clrtrace.expect/1"

enum check_key {
	KEY_METHOD,
	KEY_SEQUENCE,
	KEY_TIER,
	KEY_MIN_SHARE,
	KEY_FINAL_TIER,
	KEY_TIERING,
	KEY_MIN_NAMED,
	KEY_MAX_JITTED,
	KEY_MODULE,
	KEY_CAUSE,
	KEY_UNTIL,
	KEY_MAX_SIZE,
	KEY_INLINES,
	KEY_CASE,
	KEY_COMMENT,
	KEY_COUNT
};

#define HAS(key) (1U << KEY_##key)

static const char *const key_names[KEY_COUNT] = {
	"method",  "sequence",	"tier",	      "min_share", "final_tier",
	"tiering", "min_named", "max_jitted", "module",	   "cause",
	"until",   "max_size",	"inlines",    "case",	   "comment"};

static const struct check_shape {
	enum check_kind kind;
	unsigned required, optional;
} shapes[] = {
	{CHECK_SEQUENCE, HAS(METHOD) | HAS(SEQUENCE), 0},
	{CHECK_TIER_SHARE, HAS(METHOD) | HAS(TIER) | HAS(MIN_SHARE), 0},
	{CHECK_FINAL_TIER, HAS(FINAL_TIER), HAS(METHOD) | HAS(MIN_SHARE)},
	{CHECK_TIERING, HAS(TIERING), 0},
	{CHECK_NAMED, HAS(MIN_NAMED), 0},
	{CHECK_JITTED, HAS(MAX_JITTED), HAS(METHOD) | HAS(MODULE) | HAS(CAUSE) | HAS(UNTIL)},
	{CHECK_SIZE, HAS(METHOD) | HAS(MAX_SIZE), 0},
	{CHECK_INLINES, HAS(METHOD) | HAS(INLINES), 0},
};

struct check_draft {
	struct check *check;
	unsigned keys;
};

static struct clrtrace_error *refuse(const char *where, const char *wanted)
{
	return error_new(CLRTRACE_ERROR_USAGE, "%s must be %s", where, wanted);
}

// A pattern, or a list of steps as a report gives it.
static struct clrtrace_error *take_sequence(const char *where, const json_t *value,
					    struct check *check)
{
	if (json_is_string(value))
		return tier_pattern_compile(where, json_string_value(value), &check->sequence);
	SCOPED(text_deinit) struct text source = {0};
	size_t i = 0;
	for (; json_is_string(json_array_get(value, i)); i++) {
		const char *step = json_string_value(json_array_get(value, i));
		text_add(&source, i ? " " : "");
		text_printf(&source, strchr(step, '|') ? "(%s)" : "%s", step);
	}
	if (!i || i < json_array_size(value))
		return refuse(where, "a pattern such as \"Tier0 .* Tier1\", or a list of tiers");
	TRY(text_check(&source));
	return tier_pattern_compile(where, text_string(&source), &check->sequence);
}

// Whether `typed` is the word, whatever its letter case, blanks, underscores and hyphens:
// serializers write min_share as MinShare or minShare.
static bool spells(const char *typed, const char *word)
{
	for (;; typed++, word++) {
		typed += strspn(typed, " \t_-");
		word += *word == '_';
		if (tolower((unsigned char)*typed) != *word)
			return false;
		if (!*word)
			return true;
	}
}

// A number, or the same in quotes, where it may be a percentage.
static struct clrtrace_error *take_share(const char *where, const json_t *value, double *share)
{
	*share = json_is_number(value) ? json_number_value(value) : NAN;
	const char *text = json_string_value(value);
	if (text) {
		char *end;
		double number = strtod(text, &end);
		if (end != text && (spells(end, "") || spells(end, "%")))
			*share = strchr(end, '%') ? number / 100 : number;
	}
	return *share >= 0 && *share <= 1 ? NULL
					  : refuse(where, "a number from 0 to 1: 0.95 means 95%");
}

static struct clrtrace_error *take_tier(const char *where, const char *text, enum tier *tier)
{
	if (!text)
		return refuse(where, "the name of a tier in quotes");
	text += strspn(text, " \t");
	size_t size = strlen(text);
	while (size && isblank((unsigned char)text[size - 1]))
		size--;
	return tier_parse(where, text, size, tier);
}

static struct clrtrace_error *take_tiering(const char *where, const char *text, enum maybe *state)
{
	for (*state = MAYBE_UNKNOWN; text && *state <= MAYBE_YES; ++*state) {
		if (spells(text, tiering_state_name(&(struct tiering){.enabled = *state})))
			return NULL;
	}
	return refuse(where, "\"enabled\" or \"disabled\"");
}

// A whole number, or the same in quotes.
static struct clrtrace_error *take_count(const char *where, const json_t *value, uint64_t *count)
{
	double number = json_is_number(value) ? json_number_value(value) : NAN;
	const char *text = json_string_value(value);
	if (text) {
		char *end;
		number = strtod(text, &end);
		number = end == text || end[strspn(end, " \t")] ? NAN : number;
	}
	if (!(number >= 0 && number <= UINT32_MAX) || number != floor(number))
		return refuse(where, "a whole number, 0 or more");
	*count = (uint64_t)number;
	return NULL;
}

// "unknown" is no cause to bound: less data would make more of it.
static struct clrtrace_error *take_cause(const char *where, const char *text, enum jit_cause *cause)
{
	SCOPED(text_deinit) struct text names = {0};
	for (*cause = CAUSE_UNKNOWN + 1; *cause < CAUSE_COUNT; ++*cause) {
		if (text && spells(text, jit_cause_name(*cause)))
			return NULL;
		text_printf(&names, "%s%s", names.size ? ", " : "one of ", jit_cause_name(*cause));
	}
	return refuse(where, text_string(&names));
}

typedef struct clrtrace_error *pattern_compiler(const char *what, const char *source,
						struct pattern **pattern);

static struct clrtrace_error *take_pattern(const char *where, const char *text,
					   pattern_compiler *compile, struct pattern **pattern)
{
	if (text && strchr(text, '\b'))
		return refuse(where, "written with each backslash twice: \\\\b, not \\b");
	if (!text || !*text)
		return refuse(where, "a regular expression in quotes");
	return compile(where, text, pattern);
}

// Errors leave out the file and the line.
static struct clrtrace_error *take_member(enum check_key key, const json_t *value,
					  struct check *check)
{
	char where[32];
	snprintf(where, sizeof(where), "\"%s\"", key_names[key]);
	const char *text = json_string_value(value);
	switch (key) {
	case KEY_METHOD:
		return take_pattern(where, text, method_pattern_compile, &check->method);
	case KEY_MODULE:
		return take_pattern(where, text, pattern_compile, &check->jitted.module);
	case KEY_UNTIL:
		return take_pattern(where, text, method_pattern_compile, &check->jitted.until);
	case KEY_MAX_JITTED:
		return take_count(where, value, &check->jitted.max);
	case KEY_MAX_SIZE:
		return take_count(where, value, &check->max_size);
	case KEY_INLINES:
		return take_pattern(where, text, method_pattern_compile, &check->inlinee);
	case KEY_CASE:
		return take_pattern(where, text, case_pattern_compile, &check->benchmark_case);
	case KEY_CAUSE:
		return take_cause(where, text, &check->jitted.cause);
	case KEY_SEQUENCE:
		return take_sequence(where, value, check);
	case KEY_TIER:
		return take_tier(where, text, &check->tier);
	case KEY_MIN_SHARE:
	case KEY_MIN_NAMED:
		return take_share(where, value, &check->min_share);
	case KEY_FINAL_TIER:
		return json_is_true(value) ? NULL : refuse(where, "true");
	case KEY_TIERING:
		return take_tiering(where, text, &check->tiering);
	default:
		return NULL;
	}
}

static struct clrtrace_error *read_check_member(void *context, struct json_reader *reader,
						const char *name)
{
	struct check_draft *draft = context;
	size_t at = reader->at;
	enum check_key key = 0;
	while (key < KEY_COUNT && !spells(name, key_names[key]))
		key++;
	if (key == KEY_COUNT)
		return json_reader_fail(
			reader, at,
			"a check has no key \"%.60s\"; the keys are method, sequence, "
			"tier, min_share, final_tier, tiering, min_named, max_jitted, module, "
			"cause, until, max_size, inlines, case and comment",
			name);
	if (draft->keys >> key & 1)
		return json_reader_fail(reader, at, "\"%s\" is given twice in one check", name);

	json_auto_t *value = NULL;
	TRY(json_read_value(reader, &value));
	// A serializer writes null for each member that a check does not use.
	if (json_is_null(value))
		return NULL;
	draft->keys |= 1U << key;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = take_member(key, value, draft->check);
	if (!error || error->code != CLRTRACE_ERROR_USAGE)
		return TAKE(error);
	return json_reader_fail(reader, at, "%s", error->message);
}

struct expect_reading {
	check_list *checks;
	size_t line, counted; // the line at that offset, so that each byte is counted once
};

static struct clrtrace_error *read_check(void *context, struct json_reader *reader, const char *key)
{
	(void)key;
	struct expect_reading *reading = context;
	check_list *checks = reading->checks;
	size_t at = reader->at;
	for (; reading->counted < at; reading->counted++)
		reading->line += reader->text.bytes[reading->counted] == '\n';
	if (checks->count >= LIMIT_CHECKS)
		return json_reader_fail(reader, at, "more checks than the limit of %d",
					LIMIT_CHECKS);
	TRY(vec_push(checks,
		     (struct check){.line = reading->line, .min_share = FINAL_TIER_DEFAULT_SHARE}));
	struct check_draft draft = {.check = vec_last(checks)};
	TRY(json_read_members(reader, read_check_member, &draft));
	for (const struct check_shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
		if ((draft.keys & ~(shape->optional | HAS(CASE) | HAS(COMMENT))) ==
		    shape->required) {
			draft.check->kind = shape->kind;
			// A bound is on a whole process, and its pattern only says which methods
			// count.
			if (shape->kind == CHECK_JITTED)
				draft.check->jitted.method = TAKE(draft.check->method);
			return NULL;
		}
	}
	return json_reader_fail(reader, at,
				"a check must be one of {method, sequence}, {method, tier, "
				"min_share}, {final_tier}, {tiering}, {min_named}, {max_jitted}, "
				"{method, max_size} and {method, inlines}");
}

static struct clrtrace_error *read_member(void *context, struct json_reader *reader,
					  const char *key)
{
	size_t at = reader->at;
	if (spells(key, "checks"))
		return json_read_items(reader, read_check, context);
	if (spells(key, "comment") || same_text(key, "$schema"))
		return json_read_value(reader, NULL);
	if (!spells(key, "schema"))
		return json_reader_fail(
			reader, at, "unknown key \"%.60s\"; the file is {\"checks\": [...]}", key);
	json_auto_t *value = NULL;
	TRY(json_read_value(reader, &value));
	const char *schema = json_string_value(value);
	if (!same_text(schema, SCHEMA))
		return json_reader_fail(reader, at, "the schema is \"%.60s\", and not " SCHEMA,
					schema ? schema : "");
	return NULL;
}

struct clrtrace_error *expect_file_read(const char *path, const char *encoding, check_list *checks)
{
	SCOPED(json_reader_deinit)
	struct json_reader reader = {
		.path = path, .encoding = encoding, .code = CLRTRACE_ERROR_USAGE};
	TRY(json_reader_load(&reader, LIMIT_EXPECT_BYTES));
	struct expect_reading reading = {.checks = checks, .line = 1};
	size_t before = checks->count, start = reader.at;
	TRY(json_reader_peek(&reader) == '[' ? json_read_items(&reader, read_check, &reading)
					     : json_read_members(&reader, read_member, &reading));
	TRY(json_read_end(&reader));
	return checks->count > before
		       ? NULL
		       : json_reader_fail(&reader, start, "the file holds no checks");
}
