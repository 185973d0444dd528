// Glushkov's construction: each name in the pattern is a state, and position 0 is the start.
#include "commands/verify/tier_pattern.h"

#include "base/text.h"

#include <ctype.h>

enum {
	NESTING_MAX = 32
};

struct tier_pattern {
	unsigned positions;
	tier_set tiers[TIER_PATTERN_NAMES_MAX + 1];
	tier_progress follow[TIER_PATTERN_NAMES_MAX + 1];
	tier_progress accepting;
	char source[];
};

// A part of the pattern: where it can begin and end, and whether it can match no step.
struct tier_fragment {
	tier_progress first, last;
	bool optional;
};

struct tier_parser {
	const char *what, *at;
	struct tier_pattern *pattern;
	unsigned depth;
};

struct clrtrace_error *tier_parse(const char *what, const char *name, size_t size, enum tier *tier)
{
	*tier = tier_from_name(name, size);
	if (*tier != TIER_COUNT)
		return NULL;
	SCOPED(text_deinit) struct text names = {0};
	for (enum tier known = 0; known < TIER_UNSEEN; known++)
		text_printf(&names, "%s%s", known ? ", " : "", tier_name(known));
	return error_new(CLRTRACE_ERROR_USAGE, "%s: \"%.*s\" is not a tier; the tiers are %s", what,
			 (int)MIN(size, 60), name, text_string(&names));
}

static struct clrtrace_error *refuse(const struct tier_parser *parser, const char *cause)
{
	if (!*parser->at)
		return error_new(CLRTRACE_ERROR_USAGE, "%s: %s at the end of \"%.200s\"",
				 parser->what, cause, parser->pattern->source);
	return error_new(CLRTRACE_ERROR_USAGE, "%s: %s at \"%.40s\"", parser->what, cause,
			 parser->at);
}

static size_t separator_size(const char *text)
{
	static const char *const separators[] = {",", "->", "\u2192", "\u00a0"};
	for (size_t i = 0; i < COUNT_OF(separators); i++) {
		if (starts_with(text, separators[i]))
			return strlen(separators[i]);
	}
	return isspace((unsigned char)*text) ? 1 : 0;
}

static char peek(struct tier_parser *parser)
{
	while (separator_size(parser->at))
		parser->at += separator_size(parser->at);
	return *parser->at;
}

static void let_follow(struct tier_pattern *pattern, tier_progress from, tier_progress to)
{
	for (unsigned i = 0; i < pattern->positions; i++) {
		if (from >> i & 1)
			pattern->follow[i] |= to;
	}
}

static struct clrtrace_error *parse_name(struct tier_parser *parser, struct tier_fragment *fragment)
{
	struct tier_pattern *pattern = parser->pattern;
	if (pattern->positions > TIER_PATTERN_NAMES_MAX)
		return error_new(CLRTRACE_ERROR_USAGE, "%s: a pattern may hold at most %d names",
				 parser->what, TIER_PATTERN_NAMES_MAX);
	size_t size = 0;
	while (parser->at[size] && !strchr("().|?*+", parser->at[size]) &&
	       !separator_size(parser->at + size))
		size++;
	tier_set tiers = TIERS_ALL;
	if (size) {
		enum tier tier;
		TRY(tier_parse(parser->what, parser->at, size, &tier));
		tiers = TIER_BIT(tier);
	} else if (*parser->at && strchr("?*+", *parser->at)) {
		return refuse(parser,
			      "a quantifier must follow what it repeats (\".*\" is any steps)");
	} else if (*parser->at != '.') {
		return refuse(parser, "expected a tier name, \".\" or \"(\"");
	}
	parser->at += size ? size : 1;
	tier_progress position = (tier_progress)1 << pattern->positions;
	pattern->tiers[pattern->positions++] = tiers;
	*fragment = (struct tier_fragment){position, position, false};
	return NULL;
}

static struct clrtrace_error *parse_choice(struct tier_parser *parser,
					   struct tier_fragment *fragment);

static struct clrtrace_error *parse_group(struct tier_parser *parser,
					  struct tier_fragment *fragment)
{
	if (++parser->depth > NESTING_MAX)
		return refuse(parser, "parentheses are nested past the limit of 32");
	parser->at++;
	TRY(parse_choice(parser, fragment));
	if (peek(parser) != ')')
		return refuse(parser, "expected \")\"");
	parser->at++;
	parser->depth--;
	return NULL;
}

// Only blanks may stand before a quantifier: "Tier0 -> * -> Tier1" is meant as "Tier0 .* Tier1".
static bool at_quantifier(struct tier_parser *parser)
{
	parser->at += strspn(parser->at, " \t");
	return *parser->at && strchr("?*+", *parser->at);
}

static struct clrtrace_error *parse_repeat(struct tier_parser *parser,
					   struct tier_fragment *fragment)
{
	TRY(peek(parser) == '(' ? parse_group(parser, fragment) : parse_name(parser, fragment));
	for (; at_quantifier(parser); parser->at++) {
		if (*parser->at != '?')
			let_follow(parser->pattern, fragment->last, fragment->first);
		fragment->optional |= *parser->at != '+';
	}
	return NULL;
}

static struct clrtrace_error *parse_run(struct tier_parser *parser, struct tier_fragment *fragment)
{
	*fragment = (struct tier_fragment){.optional = true};
	do {
		struct tier_fragment next = {0};
		TRY(parse_repeat(parser, &next));
		let_follow(parser->pattern, fragment->last, next.first);
		fragment->first |= fragment->optional ? next.first : 0;
		fragment->last = next.last | (next.optional ? fragment->last : 0);
		fragment->optional &= next.optional;
	} while (peek(parser) && !strchr("|)", *parser->at));
	return NULL;
}

static struct clrtrace_error *parse_choice(struct tier_parser *parser,
					   struct tier_fragment *fragment)
{
	TRY(parse_run(parser, fragment));
	while (peek(parser) == '|') {
		parser->at++;
		struct tier_fragment other;
		TRY(parse_run(parser, &other));
		fragment->first |= other.first;
		fragment->last |= other.last;
		fragment->optional |= other.optional;
	}
	return NULL;
}

struct clrtrace_error *tier_pattern_compile(const char *what, const char *source,
					    struct tier_pattern **pattern)
{
	size_t size = strlen(source) + 1;
	AUTO(tier_pattern_free) struct tier_pattern *made = calloc(1, sizeof(*made) + size);
	TRY_ALLOC(made);
	memcpy(made->source, source, size);
	made->positions = 1;

	struct tier_parser parser = {.what = what, .at = source, .pattern = made};
	struct tier_fragment whole;
	TRY(parse_choice(&parser, &whole));
	if (peek(&parser))
		return refuse(&parser, "a \")\" closes nothing");
	made->follow[0] = whole.first;
	made->accepting = whole.last | (whole.optional ? TIER_PROGRESS_START : 0);
	*pattern = TAKE(made);
	return NULL;
}

void tier_pattern_free(struct tier_pattern *pattern)
{
	free(pattern);
}

const char *tier_pattern_source(const struct tier_pattern *pattern)
{
	return pattern->source;
}

tier_progress tier_pattern_step(const struct tier_pattern *pattern, tier_progress progress,
				tier_set tiers)
{
	tier_progress reached = 0, fitting = 0;
	for (unsigned i = 0; i < pattern->positions; i++) {
		if (progress >> i & 1)
			reached |= pattern->follow[i];
		if (pattern->tiers[i] & tiers)
			fitting |= (tier_progress)1 << i;
	}
	return reached & fitting;
}

tier_progress tier_pattern_steps(const struct tier_pattern *pattern, tier_progress progress,
				 tier_set tiers)
{
	for (tier_progress before = 0; before != progress;) {
		before = progress;
		progress |= tier_pattern_step(pattern, progress, tiers);
	}
	return progress;
}

bool tier_pattern_accepts(const struct tier_pattern *pattern, tier_progress progress)
{
	return progress & pattern->accepting;
}
