// JUnit XML, as CI servers show it: one suite of tests. Its counts come first, so tests are
// gathered and then written. Whatever is passed in stays text. All zero is an empty suite.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "os/out.h"

enum junit_outcome {
	JUNIT_PASSED,
	JUNIT_FAILED,  // the answer is no
	JUNIT_ERROR,   // the input could not be read
	JUNIT_SKIPPED, // cannot tell
};

struct junit_test {
	const char *group; // its "classname", by which servers group tests; NULL for the suite's
	const char *name;
	enum junit_outcome outcome;
	const char *message; // one line, or NULL
	const char *details; // any number of lines, or NULL
};

struct junit {
	VEC(struct junit_test) tests;
	struct arena arena;
	bool failed;
};

void junit_deinit(struct junit *junit);

// Copies the texts. A lack of memory is kept until junit_write(), which makes `out` fail.
void junit_add(struct junit *junit, struct junit_test test);

// `suite` names it: "clrtrace diff".
void junit_write(struct out *out, const struct junit *junit, const char *suite);
