// The public API: methods and their versions.
#include "api/handles.h"
#include "profile/benchmark.h"

#include <math.h>

size_t clrtrace_method_count(const struct clrtrace_process *process)
{
	return process->profile->methods.count;
}

const struct clrtrace_method *clrtrace_method_at(const struct clrtrace_process *process,
						 size_t index)
{
	if (index >= clrtrace_method_count(process))
		return NULL;
	return &process->owner->methods[process->profile->methods.items[index].method->index];
}

const char *clrtrace_method_name(const struct clrtrace_method *method)
{
	return method->method->full_name;
}

const char *clrtrace_method_signature(const struct clrtrace_method *method)
{
	return method->method->name.signature;
}

const char *clrtrace_method_type_arguments(const struct clrtrace_method *method)
{
	return method->method->type_arguments;
}

const char *clrtrace_method_module(const struct clrtrace_method *method)
{
	return method->method->module ? method->method->module->name : NULL;
}

uint64_t clrtrace_method_self(const struct clrtrace_method *method)
{
	return profile_row(&method->owner->analysis->profile, method->method).self.samples;
}

uint64_t clrtrace_method_inclusive(const struct clrtrace_method *method)
{
	return method->owner->analysis->profile.inclusive[method->method->index].samples;
}

uint64_t clrtrace_method_self_weight(const struct clrtrace_method *method)
{
	return profile_row(&method->owner->analysis->profile, method->method).self.weight;
}

uint64_t clrtrace_method_inclusive_weight(const struct clrtrace_method *method)
{
	return method->owner->analysis->profile.inclusive[method->method->index].weight;
}

double clrtrace_method_ns_per_op(const struct clrtrace_method *method)
{
	struct method_row row = profile_row(&method->owner->analysis->profile, method->method);
	return benchmark_method_cost(method->benchmark, &row);
}

bool clrtrace_method_is_waiting(const struct clrtrace_method *method)
{
	return profile_row(&method->owner->analysis->profile, method->method).waiting;
}

bool clrtrace_method_is_unpaired(const struct clrtrace_method *method)
{
	return method->method->unpaired;
}

static bool has_jit_cause(const struct clrtrace_method *method)
{
	return method->owner->jit_causes && version_is_first_jitted(method->method->versions);
}

const char *clrtrace_method_jit_cause(const struct clrtrace_method *method)
{
	return has_jit_cause(method) ? jit_cause_name(method->method->cause) : NULL;
}

const char *clrtrace_method_jit_cause_detail(const struct clrtrace_method *method)
{
	return has_jit_cause(method) ? method->method->cause_detail : NULL;
}

const struct clrtrace_version *clrtrace_version_first(const struct clrtrace_method *method)
{
	return &method->owner->versions[method->method->versions->location];
}

const struct clrtrace_version *clrtrace_version_next(const struct clrtrace_version *version)
{
	const struct version *next = version->version->next;
	return next ? &version->owner->versions[next->location] : NULL;
}

const struct clrtrace_method *clrtrace_version_method(const struct clrtrace_version *version)
{
	return &version->owner->methods[version->version->method->index];
}

const char *clrtrace_version_tier(const struct clrtrace_version *version)
{
	return tier_name(version->version->tier);
}

const char *clrtrace_version_source(const struct clrtrace_version *version)
{
	return evidence_name(version->version->evidence);
}

uint64_t clrtrace_version_address(const struct clrtrace_version *version)
{
	return reported_address(version->version);
}

uint64_t clrtrace_version_size(const struct clrtrace_version *version)
{
	return reported_size(version->version);
}

double clrtrace_version_load_ms(const struct clrtrace_version *version)
{
	int64_t load_ns = version->version->load_ns;
	return load_ns == TIME_UNKNOWN ? (double)NAN
				       : trace_ms(version->owner->analysis->trace, load_ns);
}

double clrtrace_version_jit_ms(const struct clrtrace_version *version)
{
	int64_t jit_ns = version->version->jit_ns;
	return jit_ns == TIME_UNKNOWN ? (double)NAN : ns_to_ms(jit_ns);
}

uint64_t clrtrace_version_self(const struct clrtrace_version *version)
{
	return version->owner->analysis->profile.locations[version->version->location].samples;
}

uint64_t clrtrace_version_self_weight(const struct clrtrace_version *version)
{
	return version->owner->analysis->profile.locations[version->version->location].weight;
}
