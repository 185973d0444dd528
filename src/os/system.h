// The process and its machine: start-up, the clock, processors and shared libraries.
#pragma once

#include "os/path.h"

// For a program's main(), before it opens a file.
void system_init(void);

bool stderr_is_terminal(void);

// CLOCK_MONOTONIC, for deadlines.
int64_t monotonic_ms(void);

// A signal may end it early.
void sleep_ms(int duration_ms);

// Those that this process may run on.
size_t processor_count(void);

struct library_function {
	const char *name; // NULL ends a list
	void *pointer;	  // the address of the function pointer to set
};

// Loads a shared library for good, and finds its functions and, unless `folder` is NULL, where it
// lies. Returns NULL, or the cause of a failure, which lasts until the next call.
const char *library_load(const char *name, const struct library_function *functions,
			 struct path_buffer *folder);
