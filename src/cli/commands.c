#include "cli/cli.h"

// A line for each folder of src/commands, in the order of the help.
#define COMMANDS(X) \
	X(report) \
	X(rejit) \
	X(startup) \
	X(verify) \
	X(doctor) \
	X(events) \
	X(annotate) \
	X(diff) \
	X(trend) \
	X(batch) \
	X(export) \
	X(image) \
	X(record)

#define DECLARE(name) extern const struct command name##_command;
COMMANDS(DECLARE)

#define LIST(name) &name##_command,
const struct command *const commands[] = {COMMANDS(LIST) NULL};
