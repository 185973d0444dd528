#include "commands/verify/verify.h"

#include "base/brief.h"
#include "profile/iterations.h"

#include <math.h>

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

static struct clrtrace_error *add_match(const struct analysis *analysis, const struct check *check,
					struct checked_method subject, struct match_list *list)
{
	const struct checked_process *checked = subject.checked;
	const struct process_profile *profile = checked->profile;
	const struct method *method = subject.method;
	struct check_match match = {.process = profile->process, .method = method, .share = NAN};
	SCOPED(text_deinit) struct text reason = {0};
	if (check->kind == CHECK_SEQUENCE)
		match.verdict = prove_sequence(check->sequence, checked, method, &match.reason);
	else if (check->kind == CHECK_TIERING)
		match.verdict = prove_tiering(&profile->tiering, check->tiering, &reason);
	else if (check->kind == CHECK_JITTED)
		TRY(prove_max_jitted(analysis, checked, &check->jitted, &match, &reason));
	else if (check->kind == CHECK_SIZE || check->kind == CHECK_INLINES)
		TRY(prove_last_version(checked, check, &match, &reason));
	else if (check->kind == CHECK_NAMED)
		prove_named_share(checked, check, &match, &reason);
	else
		prove_tier_share(analysis, checked, check, &match, &reason);
	TRY(text_check(&reason));
	if (!match.reason)
		TRY_ALLOC(match.reason = arena_string(&list->reasons, text_string(&reason)));
	return vec_push(&list->matches, match);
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
					    const struct check *check, struct match_list *list)
{
	AUTO_VEC checked_method_list subjects = {0};
	if (check->method) {
		TRY(find_methods(verification, check->method, &subjects));
	} else {
		vec_each(checked, &verification->processes)
			TRY(vec_push(&subjects, (struct checked_method){.checked = checked}));
	}
	vec_each(subject, &subjects)
		TRY(add_match(verification->analysis, check, *subject, list));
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
		TRY(judge_matches(verification, result->check, list));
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
	arena_deinit(&list->reasons);
}

static struct clrtrace_error *conclude_without_matches(struct verification *verification,
						       struct check_result *result)
{
	const struct profile *profile = &verification->analysis->profile;
	const checked_list *processes = &verification->processes;
	result->verdict = PROOF_INCONCLUSIVE;
	result->reason = "the trace has no process";
	if (!result->check->method)
		return NULL;
	result->reason = "the trace names no method at all";
	vec_each(process, &profile->processes) {
		if (process->process->methods.count)
			result->reason = processes->count == profile->processes.count
						 ? "no method matches"
						 : "no benchmark ran such a method; --process "
						   "chooses other processes";
	}
	return find_near_names(verification, result);
}

static struct clrtrace_error *judge(struct verification *verification, struct check_result *result)
{
	struct arena *arena = &verification->arena;
	SCOPED(match_list_deinit) struct match_list all = {0};
	TRY(judge_matches(verification, result->check, &all));
	TRY(keep_worst(&all, arena, result));
	if (!result->matches.count)
		return conclude_without_matches(verification, result);
	result->verdict = result->matches.items[0].verdict;
	result->reason = why_matches_may_be_missing(&verification->processes, result, &all);
	if (result->reason) {
		result->verdict = PROOF_INCONCLUSIVE;
		return NULL;
	}

	const struct check_match *worst = result->matches.items;
	size_t alike = 0;
	vec_each(match, &all.matches)
		alike += match->verdict == worst->verdict;
	const char *nouns = worst->method ? "methods" : "processes";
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

// A trace that is cut or began late may lack the markers, and still have the command line.
static bool ran_benchmark(const struct process *process)
{
	return process_has_iterations(process) || process_first_benchmark(process) ||
	       (process->command_line && strstr(process->command_line, " --benchmarkName "));
}

// The recording of a benchmark also holds its host and the builds before it.
static struct clrtrace_error *choose_processes(const struct analysis *analysis,
					       checked_list *processes)
{
	const struct selection_options *options = analysis->selection.options;
	bool only_benchmarks = false;
	vec_each(profile, &analysis->profile.processes)
		only_benchmarks |= !options->process && ran_benchmark(profile->process);
	vec_each(profile, &analysis->profile.processes) {
		if (!only_benchmarks || ran_benchmark(profile->process))
			TRY(vec_push(processes, (struct checked_process){.profile = profile}));
	}
	return sample_doubts_fill(processes, analysis);
}

static bool counts_jitted(const check_list *checks)
{
	vec_each(check, checks) {
		if (check->kind == CHECK_JITTED)
			return true;
	}
	return false;
}

void check_list_prepare(const check_list *checks, struct load_options *load)
{
	if (counts_jitted(checks))
		load_with_jit_causes(load);
}

struct clrtrace_error *verify(const struct analysis *analysis, const check_list *checks,
			      struct verification *verification)
{
	verification->analysis = analysis;
	TRY(choose_processes(analysis, &verification->processes));
	bool jitted = counts_jitted(checks);
	vec_each(checked, &verification->processes) {
		const struct process *process = checked->profile->process;
		TRY(listed_code_init(&checked->listed, process));
		if (jitted)
			TRY(jitted_list_init(&checked->jitted, process));
	}
	TRY(prepare_matching(verification, checks));
	vec_each(check, checks) {
		TRY(vec_push(&verification->results, (struct check_result){.check = check}));
		struct check_result *result = vec_last(&verification->results);
		TRY_ALLOC(result->expected = describe(&verification->arena, check));
		TRY(judge(verification, result));
		verification->verdict = MAX(verification->verdict, result->verdict);
	}
	return NULL;
}

void verification_deinit(struct verification *verification)
{
	vec_each(result, &verification->results) {
		vec_free(&result->matches);
		vec_free(&result->near_names);
	}
	vec_free(&verification->results);
	vec_each(checked, &verification->processes) {
		idmap_deinit(&checked->listed.names_without_start);
		jitted_list_deinit(&checked->jitted);
	}
	vec_free(&verification->processes);
	name_index_deinit(&verification->names);
	free((void *)verification->process_by_method);
	arena_deinit(&verification->arena);
}

void check_list_deinit(check_list *checks)
{
	vec_each(check, checks) {
		pattern_free(check->method);
		pattern_free(check->inlinee);
		tier_pattern_free(check->sequence);
		pattern_free(check->jitted.method);
		pattern_free(check->jitted.module);
		pattern_free(check->jitted.until);
	}
	vec_free(checks);
}
