// One entry of a stored report's "processes". Members may come in any order, and unknown ones are
// passed over, as a later release may add some.
#pragma once

#include "parsers/input/json_reader.h"
#include "profile/run.h"

struct stored_process {
	struct run *run;     // finished, but without what the report says of the whole trace
	json_t *description; // its short members: "pid", "name" and the like
	bool managed;
	bool states_waits; // else the report leaves it to the methods' names
};

// Start `*process` as all zero, and deinit it always.
MUST_USE struct clrtrace_error *stored_process_read(struct json_reader *reader,
						    struct stored_process *process);
void stored_process_deinit(struct stored_process *process);
