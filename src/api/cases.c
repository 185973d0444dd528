// The public API: benchmark cases.
#include "api/handles.h"

struct clrtrace_error *make_case_handles(struct clrtrace *owner)
{
	AUTO_VEC case_list launches = {0};
	TRY(trace_cases(owner->analysis->trace, &owner->analysis->arena, &launches));
	vec_each(launch, &launches) {
		const struct clrtrace_process *process = &owner->processes[launch->process->index];
		if (process->profile && selection_has_case(&owner->selected, launch->id))
			TRY(vec_push(&owner->cases, (struct clrtrace_case){process, *launch}));
	}
	return NULL;
}

size_t clrtrace_case_count(const struct clrtrace *trace)
{
	return trace->cases.count;
}

const struct clrtrace_case *clrtrace_case_at(const struct clrtrace *trace, size_t index)
{
	return index < trace->cases.count ? &trace->cases.items[index] : NULL;
}

const char *clrtrace_case_name(const struct clrtrace_case *measured)
{
	return measured->launch.id.name;
}

const char *clrtrace_case_job(const struct clrtrace_case *measured)
{
	return measured->launch.id.job;
}

const struct clrtrace_process *clrtrace_case_process(const struct clrtrace_case *measured)
{
	return measured->process;
}

size_t clrtrace_case_iterations(const struct clrtrace_case *measured)
{
	return measured->launch.iterations;
}

double clrtrace_case_ns_per_op(const struct clrtrace_case *measured)
{
	return measured_case_ns_per_op(&measured->launch);
}
