#include "os/signals.h"

#include <signal.h>
#include <sys/prctl.h>

static volatile sig_atomic_t stop_signal, pipe_broke;
static sigset_t held, blocked_before;
static bool holding;

static void on_failed_write(int number)
{
	if (number == SIGPIPE)
		pipe_broke = true;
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

void signals_catch(void)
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

int signals_stop_request(void)
{
	return stop_signal;
}

bool signals_pipe_broke(void)
{
	return pipe_broke;
}

void signals_reset(void)
{
	for (int number = 1; number < NSIG; number++)
		handle(number, SIG_DFL, 0);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_die_of(int number)
{
	prctl(PR_SET_DUMPABLE, 0);
	signals_reset();
	signal(number, SIG_DFL);
	raise(number);
}

void signals_hold(void)
{
	static const int numbers[] = {SIGHUP,  SIGINT,	SIGQUIT, SIGTERM, SIGUSR1,
				      SIGUSR2, SIGALRM, SIGCHLD, SIGIO};
	sigemptyset(&held);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaddset(&held, numbers[i]);
	holding = sigprocmask(SIG_BLOCK, &held, &blocked_before) == 0;
}

// The terminal sends its keys to the whole foreground group, so the program has had those. A second
// Ctrl-C often means "stop without tidying up".
static bool should_pass_on(const siginfo_t *signal)
{
	if (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT)
		return signal->si_code != SI_KERNEL;
	return signal->si_signo != SIGCHLD;
}

bool signals_forward(const struct child *child, int timeout_ms)
{
	siginfo_t signal;
	struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
	if (sigtimedwait(&held, &signal, &timeout) > 0 && should_pass_on(&signal))
		kill(child->pid, signal.si_signo);
	return child_is_running(child);
}

bool signals_take_stop(void)
{
	bool stop = false;
	for (int number; (number = sigtimedwait(&held, NULL, &(struct timespec){0})) > 0;) {
		// A held signal waits even if it is ignored, as SIGHUP is under nohup.
		struct sigaction action;
		stop |= (number == SIGINT || number == SIGTERM || number == SIGHUP ||
			 number == SIGQUIT) &&
			sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
	}
	return stop;
}

void signals_release(void)
{
	if (!holding)
		return;
	while (sigtimedwait(&held, NULL, &(struct timespec){0}) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &blocked_before, NULL);
	holding = false;
}
