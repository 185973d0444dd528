// Finds the methods that a check applies to.
#include "commands/verify/verify.h"

#include <math.h>

enum {
	CHECKS_WORTH_AN_INDEX = 32
};

struct clrtrace_error *prepare_matching(struct verification *verification, const check_list *checks)
{
	const struct analysis *analysis = verification->scopes.analysis;
	struct name_index *names = &verification->names;
	vec_each(process, &analysis->trace->processes) {
		if (!selection_has_process(&analysis->selection, *process))
			continue;
		vec_each(method, &(*process)->methods)
			TRY(vec_push(&names->methods, (struct indexed_method){*method, *process}));
	}
	if (checks->count < CHECKS_WORTH_AN_INDEX)
		return NULL;
	TRY(name_index_count(names));
	vec_each(check, checks) {
		name_index_expect(names, check->method);
		name_index_expect(names, check->jitted.method);
	}
	return name_index_fill(names);
}

static struct clrtrace_error *add_match(const struct checked_process *checked,
					const struct method *method, struct match_list *list)
{
	return vec_push(&list->matches, (struct check_match){.checked = checked,
							     .process = checked->profile->process,
							     .method = method,
							     .share = NAN});
}

static struct clrtrace_error *add_methods(const struct checked_process *checked,
					  struct indexed_run own, struct match_list *list)
{
	const struct analysis *analysis = checked->analysis;
	vec_each(each, &own) {
		struct method_row row = profile_row(&analysis->profile, each->method);
		if (method_row_is_listed(&row) &&
		    selection_has_method(&analysis->selection, each->method))
			TRY(add_match(checked, each->method, list));
	}
	return NULL;
}

struct clrtrace_error *find_matches(const struct verification *verification,
				    const struct check *check, const check_scope *scope,
				    struct match_list *list)
{
	if (check->method || check->jitted.method)
		TRY(name_index_search(&verification->names,
				      check->method ? check->method : check->jitted.method,
				      &list->named));
	vec_each(checked, scope)
		TRY(check->method
			    ? add_methods(*checked,
					  methods_in(&list->named, (*checked)->profile->process),
					  list)
			    : add_match(*checked, NULL, list));
	return NULL;
}
