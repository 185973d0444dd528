// A comparison is one test, so that its name is the same whatever regressed.
#include "commands/diff/diff.h"

static void add_line_end(struct text *text, const struct change *change)
{
	text_printf(text, ": %s, %s (%s)\n", diff_verdict_name(change->verdict),
		    ratio_as_change(change->ratio).text, change_interval(change).text);
}

static void add_details(struct text *text, const struct diff *diff)
{
	vec_each(method, &diff->methods) {
		if (!method_changed(method) || method->group)
			continue;
		text_add_run_method(text, method->method);
		add_line_end(text, &method->change);
	}
	vec_each(group, &diff->groups) {
		if (!change_is_found(&group->change))
			continue;
		text_add_group(text, group);
		add_line_end(text, &group->change);
	}
	vec_each(area, &diff->areas) {
		if (!change_is_found(&area->change))
			continue;
		text_add(text, diff_area_title(area->area));
		add_line_end(text, &area->change);
	}
	vec_each(note, &diff->notes)
		text_printf(text, "note: %s\n", note->message);
}

void junit_add_diff(struct junit *junit, const struct diff *diff, const char *name)
{
	static const enum junit_outcome outcomes[] = {[DIFF_REGRESSED] = JUNIT_FAILED,
						      [DIFF_IMPROVED] = JUNIT_PASSED,
						      [DIFF_INCONCLUSIVE] = JUNIT_SKIPPED,
						      [DIFF_UNCHANGED] = JUNIT_PASSED};
	SCOPED(text_deinit) struct text headline = {0};
	SCOPED(text_deinit) struct text details = {0};
	text_add_diff_headline(&headline, diff);
	add_details(&details, diff);
	junit->failed |= headline.failed || details.failed;
	junit_add(junit,
		  (struct junit_test){.name = name ? name : "whole run",
				      .outcome = outcomes[diff->verdict],
				      .message = text_string(&headline),
				      .details = details.size ? text_string(&details) : NULL});
}
