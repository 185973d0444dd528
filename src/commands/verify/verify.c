#include "commands/verify/verify.h"

#include "base/brief.h"

enum {
	CASES_NAMED = 4
};

const char *proof_name(enum proof proof)
{
	static const char *const names[] = {"proved", "inconclusive", "refuted"};
	return names[proof];
}

static const char *describe_bound(struct arena *arena, const struct jitted_bound *bound)
{
	SCOPED(text_deinit) struct text text = {0};
	text_add_jitted_bound(&text, bound);
	return text.failed ? NULL : arena_string(arena, text_string(&text));
}

static const char *describe(struct arena *arena, const struct check *check)
{
	double percent = 100 * check->min_share;
	switch (check->kind) {
	case CHECK_SEQUENCE:
		return tier_pattern_source(check->sequence);
	case CHECK_TIER_SHARE:
		return arena_printf(arena, "at least %g%% of samples in %s", percent,
				    tier_name(check->tier));
	case CHECK_FINAL_TIER:
		return arena_printf(arena, "at least %g%% of samples at the final tier", percent);
	case CHECK_TIERING:
		return arena_printf(
			arena, "tiering %s",
			tiering_state_name(&(struct tiering){.enabled = check->tiering}));
	case CHECK_JITTED:
		return describe_bound(arena, &check->jitted);
	case CHECK_SIZE:
		return arena_printf(arena, "at most %s", counted(check->max_size, "byte").text);
	case CHECK_INLINES:
		return arena_printf(arena, "inlines %s", pattern_source(check->inlinee));
	default:
		return arena_printf(arena, "at least %g%% of samples named", percent);
	}
}

static enum proof prove_tiering(const struct tiering *tiering, enum maybe wanted,
				struct text *reason)
{
	text_printf(reason, "tiering is %s", tiering_state_name(tiering));
	if (tiering->evidence_count)
		text_printf(reason, ": %s", tiering->evidence[0]);
	if (tiering->enabled == wanted)
		return PROOF_PROVED;
	return tiering->enabled == MAYBE_UNKNOWN ? PROOF_INCONCLUSIVE : PROOF_REFUTED;
}

static struct clrtrace_error *prove(const struct check *check, struct check_match *match,
				    struct match_list *list)
{
	const struct checked_process *checked = match->checked;
	SCOPED(text_deinit) struct text reason = {0};
	if (check->kind == CHECK_SEQUENCE)
		match->verdict =
			prove_sequence(check->sequence, checked, match->method, &match->reason);
	else if (check->kind == CHECK_TIERING)
		match->verdict = prove_tiering(&checked->profile->tiering, check->tiering, &reason);
	else if (check->kind == CHECK_JITTED)
		TRY(prove_max_jitted(&check->jitted, methods_in(&list->named, match->process),
				     match, &reason));
	else if (check->kind == CHECK_SIZE || check->kind == CHECK_INLINES)
		TRY(prove_last_version(checked, check, match, &reason));
	else if (check->kind == CHECK_NAMED)
		prove_named_share(checked, check, match, &reason);
	else
		prove_tier_share(checked->analysis, checked, check, match, &reason);
	TRY(text_check(&reason));
	if (!match->reason)
		TRY_ALLOC(match->reason = arena_string(&list->reasons, text_string(&reason)));
	return NULL;
}

// A machine's trace has processes that never ran .NET.
static bool is_managed(const struct check_match *match)
{
	return match->method ? method_is_managed(match->method) : match->process->runtime.present;
}

static bool has_samples(const struct check_match *match)
{
	return match->samples;
}

static bool may_have_run(const struct check_match *match)
{
	return !match->idle;
}

// Drops the other matches, unless that would leave none.
static void prefer(struct match_list *list, bool (*wanted)(const struct check_match *))
{
	size_t kept = 0;
	vec_each(match, &list->matches) {
		if (wanted(match))
			list->matches.items[kept++] = *match;
	}
	if (kept)
		list->matches.count = kept;
}

// The matches that decide a check, in the order of their processes.
static struct clrtrace_error *judge_matches(const struct verification *verification,
					    const struct check *check, const check_scope *scope,
					    struct match_list *list)
{
	TRY(find_matches(verification, check, scope, list));
	vec_each(match, &list->matches)
		TRY(prove(check, match, list));
	prefer(list, is_managed);
	// A match without samples matters only if it alone stands in the way of a proof.
	bool settled = false;
	vec_each(match, &list->matches)
		settled |= match->samples && match->verdict != PROOF_PROVED;
	prefer(list, settled ? has_samples : may_have_run);
	return interrupt_check();
}

static int compare_matches(const void *first, const void *second)
{
	const struct check_match *a = first, *b = second;
	ORDER_BY(b->verdict, a->verdict);
	ORDER_BY(a->process->index, b->process->index);
	ORDER_BY(a->checked, b->checked);
	if (!a->method || !b->method)
		return 0;
	ORDER_BY(strcmp(a->method->full_name, b->method->full_name), 0);
	return COMPARE(a->method->index, b->method->index);
}

// Keeps the worst MATCHES_KEPT, in order, by insertion.
static struct clrtrace_error *keep_worst(const struct match_list *all, struct arena *arena,
					 struct check_result *result)
{
	const struct check_match *worst[MATCHES_KEPT + 1];
	size_t count = 0;
	vec_each(match, &all->matches) {
		size_t at = count;
		for (; at && compare_matches(match, worst[at - 1]) < 0; at--)
			worst[at] = worst[at - 1];
		worst[at] = match;
		count = MIN(count + 1, MATCHES_KEPT);
	}
	result->match_count = all->matches.count;
	for (size_t i = 0; i < count; i++) {
		TRY(vec_push(&result->matches, *worst[i]));
		TRY_ALLOC(vec_last(&result->matches)->reason =
				  arena_string(arena, worst[i]->reason));
	}
	return NULL;
}

struct clrtrace_error *list_matches(const struct verification *verification,
				    const struct check_result *result, size_t count,
				    struct match_list *list)
{
	if (MIN(count, result->match_count) > result->matches.count) {
		AUTO_VEC check_scope scope = {0};
		TRY(scope_of(&verification->scopes, result->check, &scope));
		TRY(judge_matches(verification, result->check, &scope, list));
		vec_sort(&list->matches, compare_matches);
	} else {
		vec_each(match, &result->matches)
			TRY(vec_push(&list->matches, *match));
	}
	list->matches.count = MIN(list->matches.count, count);
	return NULL;
}

void match_list_deinit(struct match_list *list)
{
	vec_free(&list->matches);
	vec_free(&list->named);
	arena_deinit(&list->reasons);
}

static struct clrtrace_error *conclude_without_case(struct verification *verification,
						    struct check_result *result)
{
	const case_list *launches = &verification->scopes.launches;
	SCOPED(text_deinit) struct text reason = {0};
	text_add(&reason, launches->count ? "no benchmark case matches; the trace has "
					  : "the trace has no benchmark case");
	for (size_t i = 0; i < MIN(launches->count, CASES_NAMED); i++) {
		text_add(&reason, i ? "; " : "");
		text_add_case(&reason, launches->items[i].id);
	}
	if (launches->count > CASES_NAMED)
		text_printf(&reason, "; and %zu more", launches->count - CASES_NAMED);
	TRY(text_check(&reason));
	TRY_ALLOC(result->reason = arena_string(&verification->arena, text_string(&reason)));
	return NULL;
}

static struct clrtrace_error *conclude_without_matches(struct verification *verification,
						       const check_scope *scope,
						       struct check_result *result)
{
	const struct profile *profile = &verification->scopes.analysis->profile;
	result->verdict = PROOF_INCONCLUSIVE;
	if (result->check->benchmark_case && !scope->count)
		return conclude_without_case(verification, result);
	result->reason = "the trace has no process";
	if (!result->check->method)
		return NULL;
	result->reason = "the trace names no method at all";
	vec_each(process, &profile->processes) {
		if (process->process->methods.count)
			result->reason = result->check->benchmark_case
						 ? "no method of that case matches"
					 : scope->count == profile->processes.count
						 ? "no method matches"
						 : "no benchmark ran such a method; --process "
						   "chooses other processes";
	}
	return find_near_names(verification, scope, result);
}

static struct clrtrace_error *judge(struct verification *verification, const check_scope *scope,
				    struct check_result *result)
{
	struct arena *arena = &verification->arena;
	SCOPED(match_list_deinit) struct match_list all = {0};
	TRY(judge_matches(verification, result->check, scope, &all));
	TRY(keep_worst(&all, arena, result));
	if (!result->matches.count)
		return conclude_without_matches(verification, scope, result);
	result->verdict = result->matches.items[0].verdict;
	result->reason = why_matches_may_be_missing(scope, result, &all);
	if (result->verdict == PROOF_PROVED &&
	    scope_may_lack_case(&verification->scopes, result->check))
		result->reason = "the trace lost the name, the job or the iterations of a "
				 "benchmark, and its case may match";
	if (result->reason) {
		result->verdict = PROOF_INCONCLUSIVE;
		return NULL;
	}

	const struct check_match *worst = result->matches.items;
	size_t alike = 0;
	vec_each(match, &all.matches)
		alike += match->verdict == worst->verdict;
	const char *nouns = !worst->method ? "processes" : scope->count > 1 ? "matches" : "methods";
	if (result->match_count == 1)
		result->reason = worst->reason;
	else if (worst->verdict == PROOF_PROVED)
		result->reason = arena_printf(arena, "it holds for all %zu %s", alike, nouns);
	else
		result->reason = arena_printf(arena, "for %zu of %zu %s: %s", alike,
					      result->match_count, nouns, worst->reason);
	TRY_ALLOC(result->reason);
	return NULL;
}

bool checks_count_jitted(const check_list *checks)
{
	vec_each(check, checks) {
		if (check->kind == CHECK_JITTED)
			return true;
	}
	return false;
}

void check_list_prepare(const check_list *checks, struct load_options *load)
{
	if (checks_count_jitted(checks))
		load_with_jit_causes(load);
}

// A case that is nowhere may be misspelt, and must not pass.
static bool is_for_other_cases(const struct verification *verification, const struct check *check,
			       const check_scope *scope)
{
	const struct scopes *scopes = &verification->scopes;
	return check->benchmark_case && !scope->count && !scope_may_lack_case(scopes, check) &&
	       (verification->part_of_run || trace_has_case(scopes, check->benchmark_case));
}

struct clrtrace_error *verify(const struct analysis *analysis, const check_list *checks,
			      struct verification *verification)
{
	TRY(scopes_init(&verification->scopes, analysis, checks));
	TRY(prepare_matching(verification, checks));
	AUTO_VEC check_scope scope = {0};
	vec_each(check, checks) {
		scope.count = 0;
		TRY(scope_of(&verification->scopes, check, &scope));
		if (is_for_other_cases(verification, check, &scope)) {
			verification->passed_over++;
			continue;
		}
		TRY(vec_push(&verification->results, (struct check_result){.check = check}));
		struct check_result *result = vec_last(&verification->results);
		TRY_ALLOC(result->expected = describe(&verification->arena, check));
		TRY(judge(verification, &scope, result));
		verification->verdict = MAX(verification->verdict, result->verdict);
	}
	if (!verification->results.count)
		verification->verdict = PROOF_INCONCLUSIVE;
	return NULL;
}

void verification_deinit(struct verification *verification)
{
	vec_each(result, &verification->results) {
		vec_free(&result->matches);
		vec_free(&result->near_names);
	}
	vec_free(&verification->results);
	scopes_deinit(&verification->scopes);
	name_index_deinit(&verification->names);
	arena_deinit(&verification->arena);
}

void check_list_deinit(check_list *checks)
{
	vec_each(check, checks) {
		pattern_free(check->method);
		pattern_free(check->inlinee);
		pattern_free(check->benchmark_case);
		tier_pattern_free(check->sequence);
		pattern_free(check->jitted.method);
		pattern_free(check->jitted.module);
		pattern_free(check->jitted.until);
	}
	vec_free(checks);
}
