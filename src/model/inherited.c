// A child has its parent's memory from the fork until it execs. Most never run there, so each gets
// a copy of only the mappings that its addresses fall in.
#include "base/limits.h"
#include "model/survey.h"
#include "model/writable.h"

// What the child was given at `address` by its fork. `*mapping` may be an ancestor's, or NULL.
static struct clrtrace_error *find_inherited(const struct process *child, uint64_t address,
					     const struct mapping **mapping)
{
	*mapping = NULL;
	const struct process *process = child;
	for (unsigned forks = 0;
	     process->parent && process->parent != child && forks < LIMIT_FORK_DEPTH; forks++) {
		int64_t fork_ns = process->inherited.from_ns;
		process = process->parent;
		TRY(process_refresh(process));
		*mapping = process_mapping_at(process, address, fork_ns);
		if (*mapping || fork_ns >= process->inherited.until_ns)
			break;
	}
	return NULL;
}

struct clrtrace_error *copy_inherited_mappings(struct trace *trace, const struct process *process,
					       const observed_list *addresses)
{
	// The copy of a runtime that a process has between fork and exec never runs.
	bool ran_runtime = process->runtime.present;
	SCOPED(idmap_deinit) struct idmap copied = {0};
	vec_each(observed, addresses) {
		const struct mapping *mapping = NULL;
		if (observed->first_ns < process->inherited.until_ns)
			TRY(find_inherited(process, observed->address, &mapping));
		if (!mapping || idmap_get(&copied, mapping->location) != ID_NONE)
			continue;
		TRY(idmap_put(&copied, mapping->location, 0));
		struct mapping copy = *mapping;
		copy.live.until_ns = process->inherited.until_ns;
		if (copy.module)
			TRY(process_file_module(trace, process, copy.module->path,
						&copy.module->identity, &copy.module));
		TRY(process_add_mapping(trace, process, &copy));
	}
	WRITABLE(process)->runtime.present = ran_runtime;
	return NULL;
}
