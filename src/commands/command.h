// What a command provides, and what it gets. To add one, define a `struct command` in a folder of
// its own and list it in cli/commands.c. Help, the manual page and completions come from these
// tables.
#pragma once

#include "base/pattern.h"
#include "base/vec.h"
#include "os/out.h"
#include "render/page.h"

enum exit_status {
	EXIT_DONE = 0,
	EXIT_CHECK_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_IO = 3,
	EXIT_CANNOT_TELL = 4,
};

enum arity {
	ARITY_ONCE,    // a flag, or one value
	ARITY_REPEATS, // one value each time it is given
	ARITY_MANY,    // every word up to the next option
};

struct cli_option {
	const char *name;  // without its dashes; NULL ends a table
	const char *value; // what help calls its value, or NULL for a flag
	const char *help;
	char letter; // its short form, or 0
	enum arity arity;
};

// The groups of shared options. --help and --quiet are always there.
enum {
	SHARED_OUTPUT = 1 << 0,	   // --json, --format, -o
	SHARED_INPUT = 1 << 1,	   // --with, --strict
	SHARED_IMAGES = 1 << 2,	   // --images, --no-images, --symbol-server
	SHARED_PROCESS = 1 << 3,   // --process, --pid
	SHARED_METHOD = 1 << 4,	   // --method, --module
	SHARED_SAMPLES = 1 << 5,   // --thread, --from, --to, --benchmark, --case, --counter
	SHARED_TOP = 1 << 6,	   // --top
	SHARED_ALL = (1 << 7) - 1, // all of the above, which are about a trace
	SHARED_ENCODING = 1 << 7,  // --encoding
	SHARED_TIER = 1 << 8,	   // --tier
	SHARED_FOLD = 1 << 9,	   // --fold-native
};

enum output_format {
	FORMAT_TEXT = 1 << 0,
	FORMAT_JSON = 1 << 1,
	FORMAT_MARKDOWN = 1 << 2,
	FORMAT_HTML = 1 << 3,
	FORMAT_JUNIT = 1 << 4,
};

struct invocation {
	const struct command *command;
	VEC(const char *) operands;
	VEC(struct given_option) given;
	enum output_format format;
	int status; // a command sets it for a failed or inconclusive check
};

struct given_option {
	const struct cli_option *option;
	const char *value;
};

struct command {
	const char *name;
	const char *operands; // for the usage line: "TRACE"
	const char *summary;
	const char *description; // for --help: paragraphs and examples, ending in a newline
	size_t min_operands, max_operands;
	bool runs_program; // the first operand ends the options
	unsigned shared;   // SHARED_*
	unsigned formats;  // FORMAT_*, with SHARED_OUTPUT
	const struct cli_option
		*options; // its own, or NULL; they hide shared ones of the same name
	// An error is printed by main(), and its code picks the exit status.
	struct clrtrace_error *(*run)(struct invocation *invocation);
};

// Options by long name. Values live as long as the program.
bool option_given(const struct invocation *invocation, const char *name);
const char *option_text(const struct invocation *invocation, const char *name); // or NULL

typedef VEC(const char *) text_list;

// Adds each value that was given.
MUST_USE struct clrtrace_error *option_list(const struct invocation *invocation, const char *name,
					    text_list *values);

// These leave `*value` alone if the option was not given. Integers are decimal, or hex after "0x".
MUST_USE struct clrtrace_error *option_uint(const struct invocation *invocation, const char *name,
					    uint64_t max, uint64_t *value);
MUST_USE struct clrtrace_error *option_real(const struct invocation *invocation, const char *name,
					    double *value);

// `dashed` is the option's name with its dashes. Without the option, `*pattern` is left alone.
MUST_USE struct clrtrace_error *option_pattern(const struct invocation *invocation,
					       const char *dashed, struct pattern **pattern);

// The same for a pattern of methods, which may also be a name as it is shown.
MUST_USE struct clrtrace_error *option_method_pattern(const struct invocation *invocation,
						      const char *dashed, struct pattern **pattern);

// Opens what -o names, or stdout. Open it before long work, so that a bad path fails early.
MUST_USE struct clrtrace_error *invocation_open_output(const struct invocation *invocation,
						       struct out **out);

// A page in the format that was asked for: text or Markdown.
struct page invocation_page(const struct invocation *invocation, struct out *out);

// One line on stderr, made safe for a terminal, unless --quiet was given.
PRINTF_LIKE(2, 3)
void invocation_warn(const struct invocation *invocation, const char *format, ...);
