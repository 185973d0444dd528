// Preloaded into a program, this makes one call go wrong, in it or in any library of its.
//
// FAULT names the kind, and FAULT_AT which call of that kind, from 1. Once the fault has happened
// the file FAULT_MARK exists, so that a test can count up until it no longer does. With FAULT_FORKS
// set, the calls of its forked children count too. Programs that it runs are left alone.
//
//	allocation  that allocation fails. Those that a shared library makes do not count, and of
//	            the program's own only the first few from each call stack
//	disk        that write to a file is cut short, and every later one fails with ENOSPC
//	interrupt   at that read, write or rename, SIGINT comes to the process group, as from Ctrl-C
//	terminate   the same with SIGTERM, to the first process alone
//	death       a child gets SIGKILL at such a call of its own
//	shrink      before that read, the file FAULT_FILE loses all but its first bytes
#include "base/common.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	SHRUNK_SIZE = 200,
	STACK_FRAMES = 12,
	STACK_SLOTS = 1 << 16,
	TIMES_PER_STACK = 3,
};

static const char *fault;
static unsigned long fault_at;
static unsigned long *calls; // shared with the children
static pid_t tool;
static bool forks;
static uintptr_t code_start, code_end; // of the program itself

static int find_code(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	(void)context;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
			code_start = object->dlpi_addr + segment->p_vaddr;
			code_end = code_start + segment->p_memsz;
		}
	}
	return 1; // the program comes first
}

// What the loader and the libraries do before main() is not the tool's to survive.
__attribute__((constructor)) static void arm(void)
{
	const char *at = getenv("FAULT_AT");
	fault_at = at ? strtoul(at, NULL, 10) : 0;
	calls = mmap(NULL, sizeof(*calls), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	backtrace(&(void *){NULL}, 1); // its first call allocates
	dl_iterate_phdr(find_code, NULL);
	unsetenv("LD_PRELOAD");
	tool = getpid();
	forks = getenv("FAULT_FORKS");
	fault = getenv("FAULT");
}

static bool strikes(const char *kind)
{
	if (!same_text(fault, kind) || (getpid() != tool && !forks) ||
	    __atomic_add_fetch(calls, 1, __ATOMIC_RELAXED) != fault_at)
		return false;
	const char *mark = getenv("FAULT_MARK");
	if (mark)
		close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	return true;
}

#define NEXT(function, symbol) \
	__extension__({ \
		static __typeof__(function) *next; \
		if (!next) \
			next = (__typeof__(function) *)dlsym(RTLD_NEXT, symbol); \
		next; \
	})

// A loop over a folder of this machine would otherwise cost a run for each of its files.
static bool stack_is_fresh(void)
{
	static struct {
		uintptr_t hash;
		unsigned times;
	} seen[STACK_SLOTS];
	void *frames[STACK_FRAMES];
	uintptr_t hash = 0;
	for (int depth = backtrace(frames, STACK_FRAMES); depth > 0; depth--)
		hash = hash * 1000003 + (uintptr_t)frames[depth - 1];
	size_t slot = hash % STACK_SLOTS;
	while (seen[slot].times && seen[slot].hash != hash)
		slot = (slot + 1) % STACK_SLOTS;
	seen[slot].hash = hash;
	return ++seen[slot].times <= TIMES_PER_STACK;
}

static bool allocation_fails(uintptr_t caller)
{
	if (caller < code_start || caller >= code_end || !same_text(fault, "allocation") ||
	    *calls >= fault_at || !stack_is_fresh() || !strikes("allocation"))
		return false;
	errno = ENOMEM;
	return true;
}

#define LACKS_MEMORY() allocation_fails((uintptr_t)__builtin_return_address(0))

static void maybe_signal(void)
{
	if (strikes("interrupt"))
		kill(0, SIGINT);
	if (strikes("terminate"))
		kill(tool, SIGTERM);
	if (getpid() != tool && strikes("death"))
		raise(SIGKILL);
}

static void before_read(void)
{
	const char *path = getenv("FAULT_FILE");
	maybe_signal();
	if (strikes("shrink") && (!path || truncate(path, SHRUNK_SIZE) != 0))
		abort();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.

void *malloc(size_t size)
{
	return LACKS_MEMORY() ? NULL : NEXT(malloc, "malloc")(size);
}

void *calloc(size_t count, size_t size)
{
	return LACKS_MEMORY() ? NULL : NEXT(calloc, "calloc")(count, size);
}

void *realloc(void *old, size_t size)
{
	return LACKS_MEMORY() ? NULL : NEXT(realloc, "realloc")(old, size);
}

void *reallocarray(void *old, size_t count, size_t size)
{
	return LACKS_MEMORY() ? NULL : NEXT(reallocarray, "reallocarray")(old, count, size);
}

char *strdup(const char *text)
{
	return LACKS_MEMORY() ? NULL : NEXT(strdup, "strdup")(text);
}

char *strndup(const char *text, size_t size)
{
	return LACKS_MEMORY() ? NULL : NEXT(strndup, "strndup")(text, size);
}

int vasprintf(char **text, const char *format, va_list arguments)
{
	return LACKS_MEMORY() ? -1 : NEXT(vasprintf, "vasprintf")(text, format, arguments);
}

ssize_t read(int fd, void *to, size_t size)
{
	before_read();
	return NEXT(read, "read")(fd, to, size);
}

ssize_t pread(int fd, void *to, size_t size, off_t offset)
{
	before_read();
	return NEXT(pread, "pread64")(fd, to, size, offset);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
	if (fd != STDERR_FILENO)
		maybe_signal();
	struct stat status;
	if (same_text(fault, "disk") && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
		if (*calls >= fault_at || (strikes("disk") && !(size /= 2))) {
			errno = ENOSPC;
			return -1;
		}
	}
	return NEXT(write, "write")(fd, bytes, size);
}

int rename(const char *from, const char *to)
{
	maybe_signal();
	return NEXT(rename, "rename")(from, to);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
