// The members of a process in a report, apart from its methods.
#pragma once

#include "profile/rejit_summary.h"
#include "render/json.h"

// From "pid" to "tiering".
void json_process_identity(struct json *json, const struct analysis *analysis,
			   const struct process_profile *profile);

// From "samples" to "benchmark".
void json_process_samples(struct json *json, const struct analysis *analysis,
			  const struct process_profile *profile);

// "sequences", "jit", "pauses" and "batches".
void json_rejit_summary(struct json *json, const struct trace *trace,
			const struct rejit_summary *summary);
