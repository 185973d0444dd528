#include "commands/batch/describe.h"

#include "commands/batch/names.h"
#include "commands/verify/verify.h"
#include "profile/benchmark.h"

static struct clrtrace_error *take_findings(const finding_list *findings, struct arena *arena,
					    struct batch_trace *entry)
{
	TRY_ALLOC(entry->findings = arena_array(arena, findings->count + 1, sizeof(const char *)));
	vec_each(finding, findings) {
		size_t at = 0;
		while (at < entry->finding_count && !same_text(entry->findings[at], finding->code))
			at++;
		if (at == entry->finding_count)
			entry->findings[entry->finding_count++] = finding->code;
		if (!entry->missing && finding_makes_incomplete(finding))
			entry->missing = finding->message;
	}
	return NULL;
}

static const char *hottest_method(const struct process_profile *process)
{
	vec_each(row, &process->methods)
		if (row->self.samples && !row->waiting)
			return row->method->full_name;
	return NULL;
}

struct clrtrace_error *describe_analysis(const struct analysis *analysis, struct arena *arena,
					 struct batch_trace *entry)
{
	entry->format = analysis->trace->format->name;
	entry->has_losses = trace_has_losses(analysis->trace);
	vec_each(process, &analysis->profile.processes) {
		entry->samples += process->total;
		entry->named += process->named;
	}
	const struct process_profile *primary = analysis->profile.primary;
	if (primary)
		entry->hottest = hottest_method(primary);
	if (primary && primary->benchmark) {
		entry->benchmark = primary->benchmark->name;
		entry->ns_per_op = primary->benchmark->ns_per_op;
	}
	TRY(take_findings(&analysis->findings, arena, entry));
	entry->status = entry->missing ? BATCH_INCOMPLETE : BATCH_OK;
	return NULL;
}

struct clrtrace_error *describe_subjects(const struct analysis *analysis, const char *file,
					 struct arena *arena, struct batch_trace *entry)
{
	TRY_ALLOC(entry->subjects = arena_array(arena, analysis->profile.processes.count + 1,
						sizeof(*entry->subjects)));
	vec_each(process, &analysis->profile.processes)
		if (process->benchmark && process->benchmark->name)
			entry->subjects[entry->subject_count++] = (struct batch_subject){
				process->benchmark->name, process->process->pid};
	if (entry->subject_count)
		return NULL;
	const char *name = arena_copy(arena, file, undated_stem_size(file));
	TRY_ALLOC(name);
	entry->subjects[entry->subject_count++] = (struct batch_subject){name, PID_UNKNOWN};
	return NULL;
}

struct clrtrace_error *describe_checks(const struct analysis *analysis, const check_list *checks,
				       struct arena *arena, struct batch_trace *entry)
{
	SCOPED(verification_deinit) struct verification verification = {0};
	TRY(verify(analysis, checks, &verification));
	entry->verdict = proof_name(verification.verdict);
	vec_each(result, &verification.results) {
		if (result->verdict == PROOF_PROVED || result->verdict != verification.verdict)
			continue;
		const struct pattern *method = result->check->method;
		entry->reason =
			arena_printf(arena, "%s%s%s: %s", method ? pattern_source(method) : "",
				     method ? ", " : "", result->expected, result->reason);
		TRY_ALLOC(entry->reason);
		break;
	}
	return NULL;
}
