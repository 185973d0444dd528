// The public API: traces, findings and processes.
#include "api/handles.h"
#include "profile/load.h"

#include <math.h>

DEFINE_AUTO(clrtrace_close, struct clrtrace)

const char *clrtrace_library_version(void)
{
	return CLRTRACE_VERSION;
}

static size_t count_paths(const char *const *paths)
{
	size_t count = 0;
	while (paths && paths[count])
		count++;
	return count;
}

// A program built against a later header may pass more members, as long as it leaves them zero.
static struct clrtrace_error *take_options(const struct clrtrace_options *given,
					   struct load_options *load,
					   struct selection_options *selected)
{
	if (!given)
		return NULL;
	if (given->size < sizeof(given->size))
		return error_new(CLRTRACE_ERROR_USAGE, "clrtrace_options.size is not set");
	struct clrtrace_options options = {0};
	memcpy(&options, given, MIN(given->size, sizeof(options)));
	bool unknown = options.flags & ~(CLRTRACE_NO_IMAGES | CLRTRACE_JIT_CAUSES);
	for (size_t i = sizeof(options); i < given->size; i++)
		unknown |= ((const char *)given)[i] != 0;
	if (unknown)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "an option is newer than clrtrace " CLRTRACE_VERSION);
	load->input.with = options.with;
	load->input.with_count = count_paths(options.with);
	load->counter = options.counter;
	load->symbolize =
		(struct symbolize_options){.no_images = options.flags & CLRTRACE_NO_IMAGES,
					   .images = options.images,
					   .image_count = count_paths(options.images)};
	if (options.flags & CLRTRACE_JIT_CAUSES)
		load_with_jit_causes(load);
	selected->benchmark = options.benchmark_case != NULL;
	return selected->benchmark ? case_pattern_compile("benchmark_case", options.benchmark_case,
							  &selected->benchmark_case)
				   : NULL;
}

static struct clrtrace_error *make_handles(struct clrtrace *owner)
{
	const struct trace *trace = owner->analysis->trace;
	owner->processes = new_array(trace->processes.count, sizeof(*owner->processes));
	owner->methods = new_array(trace->method_count, sizeof(*owner->methods));
	owner->versions = new_array(trace->locations.count, sizeof(*owner->versions));
	TRY_ALLOC(owner->processes && owner->methods && owner->versions);
	vec_each(profile, &owner->analysis->profile.processes) {
		owner->processes[profile->process->index] =
			(struct clrtrace_process){owner, profile};
		vec_each(method, &profile->process->methods) {
			owner->methods[(*method)->index] =
				(struct clrtrace_method){owner, *method, profile->benchmark};
			method_each_version(version, *method)
				owner->versions[version->location] =
					(struct clrtrace_version){owner, version};
		}
	}
	return make_case_handles(owner);
}

struct clrtrace_error *clrtrace_open(const char *path, const struct clrtrace_options *options,
				     struct clrtrace **trace)
{
	if (trace)
		*trace = NULL;
	if (!path || !trace)
		return error_new(CLRTRACE_ERROR_USAGE,
				 "clrtrace_open() needs a path and a place for the trace");
	struct load_options load = {.input.path = path};
	AUTO(clrtrace_close) struct clrtrace *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	TRY(take_options(options, &load, &opened->selected));
	opened->jit_causes = load.symbolize.jit_causes;
	struct trace *model = NULL;
	TRY(trace_load(&load, &model));
	struct analysis *analysis = NULL;
	TRY(analysis_create(model, &opened->selected, &analysis));
	opened->analysis = analysis;
	TRY(analysis_include_tracing(analysis));
	TRY(make_handles(opened));
	*trace = TAKE(opened);
	return NULL;
}

void clrtrace_close(struct clrtrace *trace)
{
	if (!trace)
		return;
	analysis_destroy(trace->analysis);
	selection_options_deinit(&trace->selected);
	vec_free(&trace->cases);
	free(trace->processes);
	free(trace->methods);
	free(trace->versions);
	free(trace);
}

const char *clrtrace_format(const struct clrtrace *trace)
{
	return trace->analysis->trace->format->name;
}

double clrtrace_duration_ms(const struct clrtrace *trace)
{
	const struct trace *model = trace->analysis->trace;
	return model->end_ns == TIME_UNKNOWN ? (double)NAN : trace_ms(model, model->end_ns);
}

bool clrtrace_is_complete(const struct clrtrace *trace)
{
	return trace_is_complete(trace->analysis->trace);
}

uint64_t clrtrace_events_lost(const struct clrtrace *trace)
{
	return trace_events_lost(trace->analysis->trace);
}

const char *clrtrace_weight_unit(const struct clrtrace *trace)
{
	return trace_weight_unit(trace->analysis->trace);
}

size_t clrtrace_finding_count(const struct clrtrace *trace)
{
	return trace->analysis->findings.count;
}

const struct clrtrace_finding *clrtrace_finding_at(const struct clrtrace *trace, size_t index)
{
	const finding_list *findings = &trace->analysis->findings;
	return index < findings->count ? (const struct clrtrace_finding *)&findings->items[index]
				       : NULL;
}

const char *clrtrace_finding_code(const struct clrtrace_finding *finding)
{
	return finding->finding.code;
}

const char *clrtrace_finding_severity(const struct clrtrace_finding *finding)
{
	return severity_name(finding->finding.severity);
}

static int64_t public_pid(uint32_t pid)
{
	return pid == PID_UNKNOWN ? -1 : (int64_t)pid;
}

int64_t clrtrace_finding_pid(const struct clrtrace_finding *finding)
{
	return public_pid(finding->finding.pid);
}

const char *clrtrace_finding_message(const struct clrtrace_finding *finding)
{
	return finding->finding.message;
}

const char *clrtrace_finding_remedy(const struct clrtrace_finding *finding)
{
	return finding->finding.remedy;
}

size_t clrtrace_process_count(const struct clrtrace *trace)
{
	return trace->analysis->profile.processes.count;
}

const struct clrtrace_process *clrtrace_process_at(const struct clrtrace *trace, size_t index)
{
	const struct profile *profile = &trace->analysis->profile;
	return index < profile->processes.count
		       ? &trace->processes[profile->processes.items[index].process->index]
		       : NULL;
}

int64_t clrtrace_process_pid(const struct clrtrace_process *process)
{
	return public_pid(process->profile->process->pid);
}

const char *clrtrace_process_name(const struct clrtrace_process *process)
{
	return process->profile->process->name;
}

const char *clrtrace_process_command_line(const struct clrtrace_process *process)
{
	return process->profile->process->command_line;
}

uint64_t clrtrace_process_samples(const struct clrtrace_process *process)
{
	return process->profile->total;
}

uint64_t clrtrace_process_weight(const struct clrtrace_process *process)
{
	return process->profile->weights.total;
}

const char *clrtrace_process_tiering(const struct clrtrace_process *process)
{
	return tiering_state_name(&process->profile->tiering);
}

const struct clrtrace_version *clrtrace_process_resolve(const struct clrtrace_process *process,
							uint64_t address, double time_ms)
{
	if (isnan(time_ms))
		return NULL;
	int64_t time_ns = time_after_ms(process->owner->analysis->trace->start_ns, time_ms);
	return version_of_location(process->owner,
				   process_find(process->profile->process, address, time_ns, NULL));
}
