#include "commands/verify/verify.h"
#include "render/trace_json.h"

static void json_match(struct json *json, const struct check *check,
		       const struct check_match *match)
{
	json_begin_object(json, NULL);
	if (match->method) {
		json_method_identity(json, match->method);
		json_sequence(json, match->method);
	} else {
		json_text(json, "name", match->process->name);
		json_unknown(json, "sequence");
	}
	json_uint_if(json, "pid", match->process->pid != PID_UNKNOWN, match->process->pid);
	json_text(json, "case", match->checked->label);
	json_uint_if(json, "samples", check_counts_samples(check), match->samples);
	json_double(json, "share", match->share);
	if (check->kind == CHECK_JITTED)
		json_uint(json, "jitted", match->jitted);
	if (check->kind == CHECK_SIZE)
		json_uint_if(json, "size", match->size, match->size);
	json_text(json, "verdict", proof_name(match->verdict));
	json_text(json, "reason", match->reason);
	json_end_object(json);
}

static void json_check(struct json *json, const struct verification *verification,
		       const struct check_result *result)
{
	static const char *const kinds[] = {"sequence",	 "tier",       "final_tier", "tiering",
					    "min_named", "max_jitted", "max_size",   "inlines"};
	const struct check *check = result->check;
	json_begin_object(json, NULL);
	json_text(json, "kind", kinds[check->kind]);
	json_uint_if(json, "line", check->line, check->line);
	json_text(json, "method", check->method ? pattern_source(check->method) : NULL);
	json_text(json, "case",
		  check->benchmark_case ? pattern_source(check->benchmark_case) : NULL);
	json_text(json, "expected", result->expected);
	json_text(json, "verdict", proof_name(result->verdict));
	json_text(json, "reason", result->reason);
	json_begin_list(json, "matches");
	SCOPED(match_list_deinit) struct match_list all = {0};
	out_fail(json->out, list_matches(verification, result, SIZE_MAX, &all));
	vec_each(match, &all.matches)
		json_match(json, check, match);
	json_end_list(json);
	json_texts(json, "near_names", result->near_names.items, result->near_names.count);
	json_end_object(json);
}

void write_verify_json(struct out *out, const struct analysis *analysis,
		       const struct verification *verification)
{
	struct json json = json_begin_document(out, "clrtrace.verify/1", 4);
	json_text(&json, "verdict", proof_name(verification->verdict));
	json_begin_list(&json, "checks");
	vec_each(result, &verification->results)
		json_check(&json, verification, result);
	json_end_list(&json);
	json_uint(&json, "passed_over", verification->passed_over);
	json_trace(&json, analysis->trace);
	json_findings(&json, analysis->findings.items, analysis->findings.count);
	json_end_object(&json);
}
