// The files of a trend, in order, and the runs in each.
#pragma once

#include "commands/request.h"
#include "profile/run.h"

struct trend_input {
	const char *path;
	// Of a batch's report: the name of its trace, if another batch has that too. Else NULL.
	const char *subject;
	size_t batch;		  // tells batch folders apart
	struct batch_case *cases; // as its summary lists them
	size_t case_count;
	run_list kept; // those of a pipe, which cannot be read again
};

// An input, or a run of one, that is in no series.
struct skipped_input {
	const char *path, *reason;
	bool unreadable;
};

// Start it with only `request` set.
struct trend_inputs {
	struct request *request;
	VEC(struct trend_input) files;
	VEC(struct skipped_input) skipped;
	bool unreadable; // one was skipped for that
	struct pool strings;
};

// From the command's operands. A batch folder gives its reports, and a folder of runs each of them.
MUST_USE struct clrtrace_error *trend_inputs_list(struct trend_inputs *inputs);

// Adds a run for each launch of a selected case; for a plain program, one. With `for_diff` it is
// the second and last reading, which gives the same runs with the fingerprints of their code.
MUST_USE struct clrtrace_error *trend_input_read(struct trend_inputs *inputs,
						 struct trend_input *input, bool for_diff,
						 run_list *runs);

// Whether trend_input_read() needs the runs of the first reading in `kept`.
bool trend_input_is_pipe(const struct trend_input *input);

// Makes the text last as long as the inputs. It may be NULL.
MUST_USE struct clrtrace_error *trend_keep(struct trend_inputs *inputs, const char **text);

MUST_USE struct clrtrace_error *trend_skip(struct trend_inputs *inputs, const char *path,
					   const char *reason);
void trend_inputs_deinit(struct trend_inputs *inputs);
