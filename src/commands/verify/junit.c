// A test for each check.
#include "render/junit.h"
#include "commands/verify/verify.h"
#include "render/names.h"

static void add_match(struct text *text, const struct check_match *match)
{
	text_printf(text, "%s: ", proof_name(match->verdict));
	if (match->method) {
		text_add_method(text, match->method);
		text_add(text, " (");
		text_add_sequence(text, match->method);
		text_add(text, "), ");
	}
	text_add_checked(text, match->checked);
	text_printf(text, ": %s\n", match->reason);
}

static struct clrtrace_error *add_check(struct junit *junit,
					const struct verification *verification,
					const struct check_result *result, size_t top)
{
	static const enum junit_outcome outcomes[] = {[PROOF_PROVED] = JUNIT_PASSED,
						      [PROOF_INCONCLUSIVE] = JUNIT_SKIPPED,
						      [PROOF_REFUTED] = JUNIT_FAILED};
	SCOPED(text_deinit) struct text name = {0}, details = {0};
	text_add_check(&name, result);
	SCOPED(match_list_deinit) struct match_list shown = {0};
	TRY(list_matches(verification, result, result->verdict == PROOF_PROVED ? 0 : top, &shown));
	vec_each(match, &shown.matches)
		add_match(&details, match);
	vec_each(near, &result->near_names)
		text_printf(&details, "near name: %s\n", *near);
	junit_add(junit,
		  (struct junit_test){.name = text_string(&name),
				      .outcome = outcomes[result->verdict],
				      .message = result->reason,
				      .details = details.size ? text_string(&details) : NULL});
	TRY(text_check(&name));
	return text_check(&details);
}

void write_verify_junit(struct out *out, const struct analysis *analysis,
			const struct verification *verification, size_t top)
{
	SCOPED(junit_deinit) struct junit junit = {0};
	vec_each(result, &verification->results)
		out_fail(out, add_check(&junit, verification, result, top));
	vec_each(finding, &analysis->findings) {
		if (finding_is_a_loss(finding))
			junit_add(&junit, (struct junit_test){.name = finding->code,
							      .outcome = JUNIT_SKIPPED,
							      .message = finding->message});
	}
	junit_write(out, &junit, "clrtrace verify");
}
