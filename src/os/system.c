#include "os/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

void system_init(void)
{
	// The next file to be opened would take the number of a closed stream, and get what is
	// meant for that. The stand-in can be neither read nor written, and no program inherits it.
	int fd;
	while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		continue;
	if (fd >= 0)
		close(fd);
#ifdef M_MMAP_THRESHOLD
	// Left to itself, glibc moves ever larger tables onto its heap, which keeps them once they
	// are freed.
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

bool stderr_is_terminal(void)
{
	return isatty(STDERR_FILENO);
}

int64_t monotonic_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void sleep_ms(int duration_ms)
{
	poll(NULL, 0, duration_ms);
}

size_t processor_count(void)
{
	cpu_set_t allowed;
	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
								    : 1;
}

const char *library_load(const char *name, const struct library_function *functions,
			 struct path_buffer *folder)
{
	void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
	if (!library || (folder && dlinfo(library, RTLD_DI_ORIGIN, folder->text) != 0))
		return dlerror();
	for (; functions->name; functions++) {
		void *address = dlsym(library, functions->name);
		if (!address)
			return dlerror();
		memcpy(functions->pointer, &address, sizeof(address));
	}
	return NULL;
}
