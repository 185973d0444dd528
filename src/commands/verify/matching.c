// Finds the methods that a check applies to.
#include "commands/verify/verify.h"

enum {
	CHECKS_WORTH_AN_INDEX = 32
};

static struct clrtrace_error *index_names(struct verification *verification,
					  const check_list *checks)
{
	vec_each(profile, &verification->analysis->profile.processes) {
		vec_each(method, &profile->process->methods)
			TRY(name_index_add(&verification->names, *method));
	}
	vec_each(check, checks) {
		if (check->method)
			name_index_expect(&verification->names, check->method);
	}
	return name_index_fill(&verification->names);
}

struct clrtrace_error *prepare_matching(struct verification *verification, const check_list *checks)
{
	if (checks->count < CHECKS_WORTH_AN_INDEX)
		return NULL;
	verification->process_by_method = new_array(verification->analysis->trace->method_count,
						    sizeof(*verification->process_by_method));
	TRY_ALLOC(verification->process_by_method);
	vec_each(checked, &verification->processes) {
		vec_each(row, &checked->profile->methods)
			verification->process_by_method[row->method->index] = checked;
	}
	return index_names(verification, checks);
}

static struct clrtrace_error *search_all(const struct verification *verification,
					 struct pattern *pattern, checked_method_list *found)
{
	enum pattern_reading reading =
		selection_reading(&verification->analysis->selection, pattern);
	vec_each(checked, &verification->processes) {
		vec_each(row, &checked->profile->methods) {
			if (method_matches(pattern, reading, row->method))
				TRY(vec_push(found, (struct checked_method){checked, row->method}));
		}
	}
	return pattern_check(pattern);
}

// As in selection_reading(), a method that is not checked may also decide the reading.
struct clrtrace_error *find_methods(const struct verification *verification,
				    struct pattern *pattern, checked_method_list *found)
{
	bool matched = false;
	for (enum pattern_reading reading = 0; !matched && reading < READING_COUNT; reading++) {
		if (pattern_is_text(pattern) && reading != READING_PLAIN_TEXT)
			continue;
		struct candidates candidates;
		if (!name_index_find(&verification->names, pattern, reading, &candidates))
			return search_all(verification, pattern, found);
		vec_each(position, &candidates) {
			const struct method *method = verification->names.methods.items[*position];
			if (!method_matches(pattern, reading, method))
				continue;
			matched = true;
			const struct checked_process *checked =
				verification->process_by_method[method->index];
			if (checked)
				TRY(vec_push(found, (struct checked_method){checked, method}));
		}
	}
	return pattern_check(pattern);
}
