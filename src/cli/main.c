// Picks the command, runs it, and turns its error into a message and an exit status.
#include "cli/cli.h"
#include "commands/terminal.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t stop_signal, reader_left;

static void on_failed_write(int number)
{
	if (number == SIGPIPE)
		reader_left = true;
}

static void on_stop(int number)
{
	stop_signal = number;
	interrupt_request();
}

// A signal that the caller ignores stays so, also for the program that `record` runs.
static void handle(int number, void (*handler)(int), unsigned flags)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, inherited;
	if (sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static void handle_signals(void)
{
	// The first lets the work unwind and clean up. A second one kills. Without SA_RESTART, a
	// read that waits on a pipe ends too.
	handle(SIGINT, on_stop, SA_RESETHAND);
	handle(SIGTERM, on_stop, SA_RESETHAND);
	handle(SIGHUP, on_stop, SA_RESETHAND);
	// Both become errors of the write that met them.
	handle(SIGPIPE, on_failed_write, SA_RESTART);
	handle(SIGXFSZ, on_failed_write, SA_RESTART);
}

// The next file to be opened would take the number of a closed stream, and get what is meant for
// that. The stand-in can be neither read nor written, and no program inherits it.
static void hold_closed_streams(void)
{
	int fd;
	while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		continue;
	if (fd >= 0)
		close(fd);
}

// Left to itself, glibc moves ever larger tables onto its heap, which keeps them once they are
// freed.
static void tune_allocator(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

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
	if (reader_left && error->code == CLRTRACE_ERROR_OUTPUT)
		return EXIT_IO;
	terminal_say(stop_signal ? "interrupted" : error->message);
	if (error->code != CLRTRACE_ERROR_USAGE)
		return EXIT_IO;
	fprintf(stderr, "See: clrtrace %s%s--help\n", command ? command->name : "",
		command ? " " : "");
	return EXIT_USAGE;
}

int main(int count, char **words)
{
	handle_signals();
	hold_closed_streams();
	tune_allocator();
	struct invocation invocation = {0};
	struct clrtrace_error *error = run(count - 1, words + 1, &invocation);
	int status = error ? fail(error, invocation.command) : invocation.status;
	bool stopped = error && stop_signal;
	clrtrace_error_free(error);
	invocation_deinit(&invocation);
	// A shell stops its own script only if the child died of the signal.
	if (stopped)
		raise(stop_signal);
	return status;
}
