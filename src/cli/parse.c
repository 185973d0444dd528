#include "cli/cli.h"

#include "base/similar.h"

#include <getopt.h>
#include <strings.h>

enum {
	OPERAND_CODE = 1, // as getopt_long() returns it
	FIRST_LONG_CODE = 256
};

#define usage_error(...) error_new(CLRTRACE_ERROR_USAGE, __VA_ARGS__)

struct clrtrace_error *command_find(const char *name, const struct command **command)
{
	struct suggestion near = {.typed = name};
	for (const struct command *const *each = commands; *each; each++) {
		*command = *each;
		if (strcmp((*each)->name, name) == 0)
			return NULL;
		suggestion_offer(&near, (*each)->name);
	}
	*command = NULL;
	if (near.best)
		return usage_error("there is no command '%s'; did you mean '%s'?", name, near.best);
	if (name[0] != '-' && strpbrk(name, "./"))
		return usage_error("a command comes first, as in: clrtrace report %s", name);
	return usage_error("there is no command '%s'", name);
}

static struct clrtrace_error *unknown_option(const struct invocation *invocation,
					     const struct option_set *set, const char *word)
{
	AUTO(free) char *typed = strndup(word, strcspn(word, "="));
	TRY_ALLOC(typed);
	struct suggestion near = {.typed = typed + strspn(typed, "-")};
	for (size_t i = 0; i < set->count; i++)
		suggestion_offer(&near, set->items[i]->name);
	if (near.best)
		return usage_error("%s has no option %s; did you mean --%s?",
				   invocation->command->name, typed, near.best);
	return usage_error("%s has no option %s", invocation->command->name, typed);
}

// Whether the word is "--NAME" or "--NAME=VALUE". getopt_long() also takes abbreviations, but a
// script that used one would break when a later option began alike.
static bool spells_out(const char *word, const struct cli_option *option)
{
	return starts_with(word, "--") && starts_with(word + 2, option->name) &&
	       strcspn(word + 2, "=") == strlen(option->name);
}

// What getopt_long() returns for an option of the set.
static int code_of(const struct option_set *set, size_t index)
{
	return set->items[index]->letter ? set->items[index]->letter : FIRST_LONG_CODE + (int)index;
}

// Takes what getopt_long() made of `words[0]`.
static struct clrtrace_error *take_option(struct invocation *invocation,
					  const struct option_set *set, char **words, int code)
{
	const char *word = words[0];
	const struct cli_option *option = NULL;
	bool lacks_value = code == ':';
	for (size_t i = 0; i < set->count; i++) {
		if (code_of(set, i) == (code == ':' || code == '?' ? optopt : code))
			option = set->items[i];
		// The next word was taken for the value, but is an option.
		lacks_value |= optarg && optarg == words[1] && spells_out(optarg, set->items[i]);
	}
	if (!option || (word[1] == '-' && !spells_out(word, option)))
		return unknown_option(invocation, set, word);
	if (code == '?')
		return usage_error("--%s takes no value", option->name);
	if (option->value && option->arity == ARITY_ONCE && option_given(invocation, option->name))
		return usage_error("--%s was given twice", option->name);
	if (lacks_value)
		return usage_error("--%s needs a value: %s", option->name, option->value);
	return vec_push(&invocation->given, (struct given_option){option, optarg});
}

static struct clrtrace_error *take_words(struct invocation *invocation, int count, char **words)
{
	struct option_set set = options_of(invocation->command);
	struct option names[COMMAND_OPTIONS_MAX + 1] = {0};
	// "-" keeps the operands in their places, and ":" leaves the messages to us.
	char letters[2 * COMMAND_OPTIONS_MAX + 3] = "-:", *end = letters + 2;
	for (size_t i = 0; i < set.count; i++) {
		const struct cli_option *option = set.items[i];
		names[i] = (struct option){option->name,
					   option->value ? required_argument : no_argument, NULL,
					   code_of(&set, i)};
		if (option->letter)
			end = stpcpy(end, (char[]){option->letter, option->value ? ':' : 0, 0});
	}
	while (!invocation->command->runs_program || !invocation->operands.count) {
		char **at = words + optind;
		int code = getopt_long(count, words, letters, names, NULL);
		if (code == -1)
			break;
		const struct cli_option *last =
			invocation->given.count ? vec_last(&invocation->given)->option : NULL;
		if (code != OPERAND_CODE)
			TRY(take_option(invocation, &set, at, code));
		else if (last && last->arity == ARITY_MANY)
			TRY(vec_push(&invocation->given, (struct given_option){last, optarg}));
		else
			TRY(vec_push(&invocation->operands, optarg));
	}
	while (optind < count)
		TRY(vec_push(&invocation->operands, words[optind++]));
	return NULL;
}

static unsigned format_of_path(const char *path, unsigned offered)
{
	static const struct {
		const char *extension;
		enum output_format format;
	} known[] = {{".json", FORMAT_JSON},   {".jsonl", FORMAT_JSON},
		     {".md", FORMAT_MARKDOWN}, {".markdown", FORMAT_MARKDOWN},
		     {".html", FORMAT_HTML},   {".htm", FORMAT_HTML}};
	for (size_t i = 0; path && i < COUNT_OF(known); i++) {
		if (ends_with_nocase(path, known[i].extension))
			return known[i].format;
	}
	return path && ends_with_nocase(path, ".xml") ? offered & FORMAT_JUNIT : 0;
}

static unsigned format_by_name(const char *name)
{
	for (unsigned format = FORMAT_TEXT; format <= FORMAT_JUNIT; format <<= 1) {
		if (strcasecmp(name, format_name(format)) == 0)
			return format;
	}
	return strcasecmp(name, "md") == 0 ? FORMAT_MARKDOWN : 0;
}

static struct clrtrace_error *choose_format(struct invocation *invocation)
{
	unsigned offered = invocation->command->formats;
	if (!offered)
		return NULL;
	const char *name = option_text(invocation, "format");
	bool json = option_given(invocation, "json");
	unsigned format = name	 ? format_by_name(name)
			  : json ? FORMAT_JSON
				 : format_of_path(option_text(invocation, "output"), offered);
	if (name && json && format != FORMAT_JSON)
		return usage_error("--json and --format %s contradict each other", name);
	invocation->format = format || name ? format : offered & -offered;
	if (invocation->format & offered)
		return NULL;
	SCOPED(text_deinit) struct text choices = {0};
	text_add_formats(&choices, offered);
	return usage_error("%s has no format '%s'; --format takes %s", invocation->command->name,
			   name ? name : format_name(format), text_string(&choices));
}

static struct clrtrace_error *check_operands(const struct invocation *invocation)
{
	const struct command *command = invocation->command;
	if (invocation->operands.count < command->min_operands)
		return usage_error("%s needs %s", command->name, command->operands);
	if (invocation->operands.count > command->max_operands)
		return usage_error("'%s' is one argument too many for: %s %s",
				   invocation->operands.items[command->max_operands], command->name,
				   command->operands);
	return NULL;
}

struct clrtrace_error *invocation_init(struct invocation *invocation, const struct command *command,
				       int count, char **words)
{
	invocation->command = command;
	invocation->format = FORMAT_TEXT;
	TRY(take_words(invocation, count, words));
	if (option_given(invocation, "help"))
		return NULL;
	TRY(check_operands(invocation));
	return choose_format(invocation);
}

void invocation_deinit(struct invocation *invocation)
{
	vec_free(&invocation->operands);
	vec_free(&invocation->given);
}
