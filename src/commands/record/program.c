#include "commands/record/program.h"

#include "commands/record/environment.h"
#include "os/file.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

sigset_t program_signals(void)
{
	static const int numbers[] = {SIGHUP,  SIGINT,	SIGQUIT, SIGTERM, SIGUSR1,
				      SIGUSR2, SIGALRM, SIGCHLD, SIGIO};
	sigset_t signals;
	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaddset(&signals, numbers[i]);
	return signals;
}

static _Noreturn void become_program(int gate, const struct record_options *options,
				     const char *folder)
{
	child_reset_signals();
	bool eventpipe_samples = false;
	if (read(gate, &eventpipe_samples, sizeof(eventpipe_samples)) > 0) {
		errno = ENOMEM;
		if (record_set_environment(options, folder, eventpipe_samples))
			execvp(options->command[0], (char *const *)options->command);
		int failure = errno;
		write_all(gate, &failure, sizeof(failure));
	}
	_exit(EXIT_FAILURE);
}

struct clrtrace_error *program_fork(struct program *program, const struct record_options *options,
				    const char *folder)
{
	// SIGKILL is the one signal that the recorder cannot pass on itself.
	TRY(child_start(&program->process, SIGKILL));
	if (!program->process.pid)
		become_program(program->process.link, options, folder);
	return NULL;
}

void program_deinit(struct program *program)
{
	child_deinit(&program->process);
}

int program_release(const struct program *program, bool eventpipe_samples)
{
	// If a signal has ended it already, program_wait() will say so.
	int failure = 0, gate = program->process.link;
	send(gate, &eventpipe_samples, sizeof(eventpipe_samples), MSG_NOSIGNAL);
	return recv(gate, &failure, sizeof(failure), MSG_WAITALL) > 0 ? failure : 0;
}

// The terminal sends its keys to the whole foreground group, so the program has had those. A second
// Ctrl-C often means "stop without tidying up".
static bool should_pass_on(const siginfo_t *signal)
{
	if (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT)
		return signal->si_code != SI_KERNEL;
	return signal->si_signo != SIGCHLD;
}

int program_wait(struct program *program)
{
	sigset_t signals = program_signals();
	while (child_is_running(&program->process)) {
		siginfo_t signal;
		if (sigwaitinfo(&signals, &signal) > 0 && should_pass_on(&signal))
			kill(program->process.pid, signal.si_signo);
	}
	return child_wait(&program->process);
}
