// The tables of commands and options, and what is made from them: an invocation, and help.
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

// `words` begin with the command's name. With --help, no more is checked. Call it once in a
// process.
MUST_USE struct clrtrace_error *invocation_init(struct invocation *invocation,
						const struct command *command, int count,
						char **words);
void invocation_deinit(struct invocation *invocation);

extern const char tool_summary[];

// Each exit status and its meaning, by status.
extern const char *const exit_meanings[EXIT_CANNOT_TELL + 1];

void write_tool_help(struct out *out);
void write_command_help(struct out *out, const struct command *command);

// What stands for the option's value: "FILE", or "text|json" for the shared --format.
void text_add_option_value(struct text *text, const struct command *command,
			   const struct cli_option *option);
