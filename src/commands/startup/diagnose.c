// The findings that only `startup` raises: what the list lacks, and which recording tells more.
#include "commands/startup/causes.h"

#include "base/brief.h"
#include "model/nativeaot.h"
#include "model/stacks.h"

PRINTF_LIKE(4, 5)
static struct clrtrace_error *add(struct analysis *analysis, const struct startup_process *process,
				  enum finding_id id, const char *message, ...)
{
	va_list facts;
	va_start(facts, message);
	struct clrtrace_error *error =
		findings_add(&analysis->findings, &analysis->arena, process->profile->process->pid,
			     id, message, facts);
	va_end(facts);
	return error;
}

static struct clrtrace_error *judge_list(struct analysis *analysis,
					 const struct startup_process *process)
{
	const struct coverage *coverage = &process->profile->process->coverage;
	if (process->window.may_end_late)
		TRY(add(analysis, process, FINDING(STARTUP_MAY_END_LATE)));
	if (!process->incomplete || process_is_nativeaot(process->profile->process))
		return NULL;
	if (!coverage->method_loads)
		return add(analysis, process, FINDING(JITTED_WITHOUT_LOADS, process->incomplete));
	if (!coverage->from_start)
		return add(analysis, process, FINDING(JITTED_BEFORE_START, process->incomplete));
	return add(analysis, process, FINDING(JITTED_LOST, process->incomplete));
}

static struct clrtrace_error *judge_methods(struct analysis *analysis,
					    const struct startup_process *process)
{
	bool callers = false;
	vec_each(jitted, &process->jitted.methods) {
		const struct version_details *details = jitted->version->details;
		callers |= details && details->caller_stack != STACK_NONE;
	}
	vec_each(cause, &process->causes) {
		if (cause->cause == CAUSE_UNKNOWN)
			TRY(add(analysis, process,
				FINDING(CAUSES_UNKNOWN, counted(cause->cost.methods, "method").text,
					percent(cause->cost.methods, process->total.methods)
						.text)));
	}
	if (!process->total.timed)
		return NULL;
	if (!callers)
		TRY(add(analysis, process, FINDING(NO_JIT_CALLERS)));
	if (!process->sampled &&
	    (!analysis->trace->counter || trace_samples_all_threads(analysis->trace)))
		TRY(add(analysis, process, FINDING(JIT_COST_IS_WALL_TIME)));
	return NULL;
}

struct clrtrace_error *startup_diagnose(struct startup *startup)
{
	vec_each(process, &startup->processes) {
		TRY(judge_list(startup->analysis, process));
		TRY(judge_methods(startup->analysis, process));
	}
	return analysis_settle_findings(startup->analysis);
}
