// Picks the command, runs it, and turns its error into a message and an exit status.
#include "cli/cli.h"
#include "commands/terminal.h"
#include "os/signals.h"
#include "os/system.h"

#include <stdio.h>

static struct clrtrace_error *print_help(const struct command *command)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(NULL, &out));
	if (command)
		write_command_help(out, command);
	else
		write_tool_help(out);
	return out_commit(out);
}

static struct clrtrace_error *print_version(void)
{
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(NULL, &out));
	out_string(out, "clrtrace " CLRTRACE_VERSION "\n");
	return out_commit(out);
}

static struct clrtrace_error *run(int count, char **words, struct invocation *invocation)
{
	if (count < 1) {
		TRY(print_help(NULL));
		invocation->status = EXIT_USAGE;
		return NULL;
	}
	if (same_text(words[0], "--version") || same_text(words[0], "-V"))
		return print_version();
	const struct command *command = NULL;
	if (same_text(words[0], "help") || same_text(words[0], "--help") ||
	    same_text(words[0], "-h")) {
		if (words[1])
			TRY(command_find(words[1], &command));
		return print_help(command);
	}
	TRY(command_find(words[0], &command));
	TRY(invocation_init(invocation, command, count, words));
	return option_given(invocation, "help") ? print_help(command) : command->run(invocation);
}

static int fail(const struct clrtrace_error *error, const struct command *command)
{
	// `clrtrace events T | head` is no fault worth a word.
	if (signals_pipe_broke() && error->code == CLRTRACE_ERROR_OUTPUT)
		return EXIT_IO;
	terminal_say(signals_stop_request() ? "interrupted" : error->message);
	if (error->code != CLRTRACE_ERROR_USAGE)
		return EXIT_IO;
	fprintf(stderr, "See: clrtrace %s%s--help\n", command ? command->name : "",
		command ? " " : "");
	return EXIT_USAGE;
}

int main(int count, char **words)
{
	signals_catch();
	system_init();
	struct invocation invocation = {0};
	struct clrtrace_error *error = run(count - 1, words + 1, &invocation);
	int status = error ? fail(error, invocation.command) : invocation.status;
	int stop_signal = error ? signals_stop_request() : 0;
	clrtrace_error_free(error);
	invocation_deinit(&invocation);
	if (stop_signal)
		signals_die_of(stop_signal);
	return status;
}
