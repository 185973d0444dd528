#include "parsers/ctf/sandbox.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	POLL_MS = 100,
	// For a child that blocks, and so never reaches its limit of CPU time. A disk may be slow.
	SILENT_POLLS = 5 * 60 * 1000 / POLL_MS,
};

// The child has one thread, so nobody would ever release a lock that it waits for: one that another
// thread held at the fork, or one that GLib holds itself while it reports a failed allocation.
// Where the kernel has no such filters, SILENT_POLLS ends the wait.
static void die_rather_than_wait_for_a_lock(void)
{
	const uint32_t low_half = BYTE_ORDER == BIG_ENDIAN ? sizeof(uint32_t) : 0;
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args[1]) + low_half),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, (uint32_t)FUTEX_CMD_MASK),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_WAIT, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FUTEX_WAIT_BITSET, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
	};
	// Without the flag, older kernels slow a filtered process down against speculation.
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			&(struct sock_fprog){COUNT_OF(steps), steps});
}

static void confine(struct sandbox_limits limits)
{
	// A signal for the parent's group would leave the child no time to remove its files.
	setpgid(0, 0);
	child_reset_signals();
	signal(SIGPIPE, SIG_IGN);
	child_limit_cpu(limits.cpu_seconds);
	child_limit_memory(limits.memory_bytes);
	child_forbid_core();
	die_rather_than_wait_for_a_lock();

	int nowhere = open("/dev/null", O_WRONLY);
	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
}

struct clrtrace_error *sandbox_start(struct child *child, struct sandbox_limits limits,
				     sandbox_work *work, void *context)
{
	TRY(child_start(child, 0));
	if (child->pid)
		return NULL;
	confine(limits);
	work(context, child->link);
	_exit(EXIT_SUCCESS);
}

static struct clrtrace_error *read_output(void *context, void *to, size_t size, size_t *got)
{
	const struct child *child = context;
	struct pollfd readable = {.fd = child->link, .events = POLLIN};
	*got = 0;
	for (int polls = 0; polls < SILENT_POLLS; polls++) {
		TRY(interrupt_check());
		ssize_t count = poll(&readable, 1, POLL_MS) > 0 ? read(child->link, to, size) : -1;
		if (count >= 0) {
			*got = (size_t)count;
			break;
		}
	}
	return NULL;
}

struct stream sandbox_output(struct child *child)
{
	return stream_from_source("the CTF decoder", read_output, child);
}
