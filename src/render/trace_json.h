// clrtrace.report/1, clrtrace.rejit/1 and clrtrace.doctor/1, and the parts that others share.
#pragma once

#include "profile/analysis.h"
#include "profile/rejit_summary.h"
#include "render/json.h"

// Adds members of its own to each process of a report.
struct process_extras {
	void (*write)(void *context, struct json *json, const struct process_profile *profile);
	void *context;
};

// `top` cuts each list of methods; SIZE_MAX keeps all. `extras` may be NULL.
void write_report_json(struct out *out, const struct analysis *analysis, size_t top,
		       const struct process_extras *extras);

// `summaries` has one entry for each process of the profile.
void write_rejit_json(struct out *out, const struct analysis *analysis,
		      const struct rejit_summary *summaries, size_t top);

void write_doctor_json(struct out *out, const struct analysis *analysis);

// Milliseconds from the start of the trace; null for TIME_UNKNOWN.
ALWAYS_INLINE void json_time(struct json *json, const char *key, const struct trace *trace,
			     int64_t time_ns)
{
	json_ms(json, key, time_ns == TIME_UNKNOWN ? TIME_UNKNOWN : time_ns - trace->start_ns);
}

// The members "trace" and "findings".
void json_trace(struct json *json, const struct trace *trace);
void json_findings(struct json *json, const struct finding *findings, size_t count);

// The members from "name" to "token", and "sequence".
void json_method_identity(struct json *json, const struct method *method);
void json_sequence(struct json *json, const struct method *method);

// The members of a version from "tier" to "source".
void json_version_identity(struct json *json, const struct trace *trace,
			   const struct version *version);
