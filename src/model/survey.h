// Observed addresses: the distinct ones that each process's stacks hold. Symbolizers name these and
// no others, so an image is read only when an address needs it.
#pragma once

#include "model/model.h"

struct observed_address {
	uint64_t address;	   // to look up: a return address is already stepped back by one
	int64_t first_ns, last_ns; // it was seen no earlier and no later
	bool is_return;		   // `address + 1` follows a call. One address may come both ways.
	bool sampled; // in a sample of the chosen counter, and not only in other stacks
	bool sampled_leaf;
};

typedef VEC(struct observed_address) observed_list;

struct survey {
	observed_list *by_process; // by process index, each sorted by address
	size_t process_count;
};

// Also gives each process a copy of the kernel's and its parent's mappings that its addresses fall
// in.
MUST_USE struct clrtrace_error *survey_init(struct survey *survey, struct trace *trace);
void survey_deinit(struct survey *survey);

// For survey_init().
MUST_USE struct clrtrace_error *copy_inherited_mappings(struct trace *trace,
							const struct process *process,
							const observed_list *addresses);
