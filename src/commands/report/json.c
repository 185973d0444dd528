// clrtrace.report/1.
#include "commands/report/report.h"
#include "render/trace_json.h"

void write_report_json(struct out *out, const struct analysis *analysis, size_t top,
		       const struct process_extras *extras)
{
	struct json json = json_begin_analysis(out, "clrtrace.report/1", analysis);
	vec_each(profile, &analysis->profile.processes) {
		json_begin_process(&json, analysis, profile);
		if (extras)
			extras->write(extras->context, &json, profile);
		json_begin_list(&json, "methods");
		for (size_t i = 0; i < MIN(top, profile->methods.count) && !out->error; i++)
			json_method(&json, analysis, profile, &profile->methods.items[i]);
		json_end_list(&json);
		json_end_object(&json);
	}
	json_end_analysis(&json);
}
