// The parts of a trace that the JSON of several commands shares.
#pragma once

#include "profile/analysis.h"
#include "profile/rejit_summary.h"
#include "render/json.h"

// Between the two, add the entries of "processes".
struct json json_begin_analysis(struct out *out, const char *schema,
				const struct analysis *analysis);
void json_end_analysis(struct json *json);
// Opens an entry of "processes", with its members up to "benchmark".
void json_begin_process(struct json *json, const struct analysis *analysis,
			const struct process_profile *profile);
// An entry of "methods".
void json_method(struct json *json, const struct analysis *analysis,
		 const struct process_profile *profile, const struct method_row *row);

// Milliseconds from the start of the trace; null for TIME_UNKNOWN.
ALWAYS_INLINE void json_time(struct json *json, const char *key, const struct trace *trace,
			     int64_t time_ns)
{
	json_ms(json, key, time_ns == TIME_UNKNOWN ? TIME_UNKNOWN : time_ns - trace->start_ns);
}

// A member beside a count of samples, which is there only where weights vary.
ALWAYS_INLINE void json_weight(struct json *json, const char *key, const struct trace *trace,
			       uint64_t weight)
{
	if (!trace_uniform_weight(trace))
		json_uint(json, key, weight);
}

// The members "trace" and "findings".
void json_trace(struct json *json, const struct trace *trace);
void json_findings(struct json *json, const struct finding *findings, size_t count);
// One item of the latter.
void json_finding(struct json *json, const struct finding *finding);

// The members from "name" to "token", and "sequence".
void json_method_identity(struct json *json, const struct method *method);
void json_sequence(struct json *json, const struct method *method);

// The members of a version from "tier" to "source".
void json_version_identity(struct json *json, const struct trace *trace,
			   const struct version *version);

// From "pid" to "tiering".
void json_process_identity(struct json *json, const struct analysis *analysis,
			   const struct process_profile *profile);

// From "samples" to "benchmark".
void json_process_samples(struct json *json, const struct analysis *analysis,
			  const struct process_profile *profile);

// "sequences", "jit", "pauses" and "batches".
void json_rejit_summary(struct json *json, const struct trace *trace,
			const struct rejit_summary *summary);

// An item of a list "not_inlined".
void json_refusal(struct json *json, const char *name, const char *reason);

// The members "parameters", "job" and "case", which is its label.
void json_case(struct json *json, struct benchmark_case measured);
// The first of them alone.
void json_parameters(struct json *json, struct benchmark_case measured);
