#include "cli/cli.h"

#include "render/columns.h"

const char tool_summary[] = "attribute .NET CPU samples to methods and to their compiled versions";

const char *const exit_meanings[] = {
	[EXIT_DONE] = "Done. Missing or lost data is a finding, not a failure.",
	[EXIT_CHECK_FAILED] = "A check failed: verify refuted it, or diff found a regression.",
	[EXIT_USAGE] = "Bad usage.",
	[EXIT_IO] = "An input could not be read at all, or output could not be written.",
	[EXIT_CANNOT_TELL] = "Cannot tell: verify is inconclusive, or --strict met a loss.",
};

enum {
	HELP_COLUMN = 26,
	HELP_WIDTH = 80
};

void write_tool_help(struct out *out)
{
	out_printf(out, "clrtrace: %s\n\nUsage: clrtrace COMMAND [OPTION]... [ARGUMENT]...\n\n",
		   tool_summary);
	out_string(out, "Commands:\n");
	for (const struct command *const *command = commands; *command; command++)
		out_printf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
	out_string(out, "\nA trace is a file from EventPipe, ETW, LTTng or perf, a folder or an "
			"archive\nof such files, or - for standard input.\n\nExit status:\n");
	for (size_t status = 0; status < COUNT_OF(exit_meanings); status++)
		out_printf(out, "  %zu  %s\n", status, exit_meanings[status]);
	out_string(out, "\nclrtrace COMMAND --help lists a command's options. "
			"--version prints the version.\n");
}

void text_add_option_value(struct text *text, const struct command *command,
			   const struct cli_option *option)
{
	if (command->formats && strcmp(option->name, "format") == 0)
		text_add_formats(text, command->formats);
	else if (option->value)
		text_printf(text, "%s%s", option->value, option->arity == ARITY_MANY ? "..." : "");
}

static void write_wrapped(struct out *out, const char *words, size_t indent)
{
	SCOPED(text_deinit) struct text text = {0};
	text_add_wrapped(&text, words, indent, indent, HELP_WIDTH);
	out_printf(out, "%s\n", text_string(&text));
	out_fail(out, text_check(&text));
}

// Paragraphs are filled anew. Indented lines are examples, and stay as they are.
static void write_description(struct out *out, const char *text)
{
	SCOPED(text_deinit) struct text paragraph = {0};
	while (*text) {
		int size = (int)strcspn(text, "\n");
		const char *next = text + size + (text[size] == '\n');
		if (size && *text != ' ')
			text_printf(&paragraph, "%s%.*s", paragraph.size ? " " : "", size, text);
		else
			out_printf(out, "%.*s\n", size, text);
		if (paragraph.size && strchr(" \n", *next)) {
			write_wrapped(out, paragraph.bytes, 0);
			text_cut(&paragraph, 0);
		}
		text = next;
	}
	out_fail(out, text_check(&paragraph));
}

static void write_option(struct out *out, const struct command *command,
			 const struct cli_option *option)
{
	SCOPED(text_deinit) struct text usage = {0};
	if (option->letter)
		text_printf(&usage, "  -%c, --%s ", option->letter, option->name);
	else
		text_printf(&usage, "      --%s ", option->name);
	text_add_option_value(&usage, command, option);
	out_fail(out, text_check(&usage));
	if (usage.size < HELP_COLUMN)
		out_printf(out, "%-*s", HELP_COLUMN, text_string(&usage));
	else
		out_printf(out, "%.*s\n%*s", (int)usage.size - !option->value, text_string(&usage),
			   HELP_COLUMN, "");
	write_wrapped(out, option->help, HELP_COLUMN);
}

void write_command_help(struct out *out, const struct command *command)
{
	out_printf(out, "Usage: clrtrace %s [OPTION]... %s\n\n", command->name, command->operands);
	write_description(out, command->description);
	out_string(out, "\nOptions:\n");
	struct option_set set = options_of(command);
	for (size_t i = 0; i < set.count; i++)
		write_option(out, command, set.items[i]);
}
