// Compilations and the like, as the markers of the exports that have a time axis.
#pragma once

#include "commands/export/export.h"
#include "render/json.h"

enum activity_kind {
	ACTIVITY_COMPILATION,
	ACTIVITY_TIERING_PAUSE,
	ACTIVITY_BACKGROUND_BATCH,
	ACTIVITY_ITERATION, // only with --benchmark
};

struct export_activity {
	enum activity_kind kind;
	int64_t start_ns, end_ns;      // equal where the trace has only one of the two
	const struct version *version; // of a compilation, else NULL
	const char *name;	       // "Compile Tier1"; in the export's strings
	const char *method;	       // with `version`
};

typedef VEC(struct export_activity) activity_list;

// Fills the empty list with those of one process that meet the selected times, by start.
MUST_USE struct clrtrace_error *export_activities(struct sample_export *export,
						  const struct process *process,
						  activity_list *activities);

// For a compilation, the members "method", "tier", "size" and, if it is known, "thread".
void json_activity_details(struct json *json, const struct export_activity *activity);
