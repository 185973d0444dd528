// Compilations and the like, as the markers of the exports that have a time axis.
#pragma once

#include "commands/export/export.h"
#include "render/json.h"

struct labelled_activity {
	const char *name; // "Compile Tier1"; in the export's strings
	int64_t start_ns, end_ns;
	const struct version *version; // of a compilation, else NULL
	const char *method;	       // with `version`
};

typedef VEC(struct labelled_activity) labelled_activity_list;

// Adds those of one process, by start.
MUST_USE struct clrtrace_error *export_activities(struct sample_export *export,
						  const struct process *process,
						  labelled_activity_list *labelled);

// For a compilation, the members "method", "tier", "size" and, if it is known, "thread".
void json_activity_details(struct json *json, const struct labelled_activity *activity);
