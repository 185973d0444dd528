// From the words of a command line to an invocation, and the tables of options behind it.
#pragma once

#include "commands/command.h"

// Ends with NULL.
extern const struct command *const commands[];

enum {
	COMMAND_OPTIONS_MAX = 64
};

// A command's own options, then the shared ones that it takes.
struct option_set {
	const struct cli_option *items[COMMAND_OPTIONS_MAX];
	size_t count, own_count;
};

struct option_set options_of(const struct command *command);

// What --format calls one output format.
const char *format_name(enum output_format format);

// "text|json".
void text_add_formats(struct text *text, unsigned formats);

MUST_USE struct clrtrace_error *command_find(const char *name, const struct command **command);

// `words` are those after the command's name, and end with NULL. With --help, no more is checked.
MUST_USE struct clrtrace_error *invocation_init(struct invocation *invocation,
						const struct command *command, char **words);
void invocation_deinit(struct invocation *invocation);
