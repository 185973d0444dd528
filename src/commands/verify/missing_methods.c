// A check must hold for every method that its pattern matches, also for one that the trace fails to
// list. A pattern that spells out one method's name is taken to mean the methods that were found.
#include "commands/verify/verify.h"

#include "model/startup.h"

// Where `name` ends if `pattern` begins with it, escaped or not; else NULL.
static const char *skip_name(const char *pattern, const char *name)
{
	for (; *name; name++, pattern++) {
		pattern += *pattern == '\\';
		if (*pattern != *name)
			return NULL;
	}
	return pattern;
}

// Whether the pattern ends with the name of the method itself, or with that and its parameters, and
// has it in each alternative.
static bool spells_out(const char *pattern, const struct method *method)
{
	const char *name = method->name.method ? method->name.method : method->full_name;
	const char *rest = NULL;
	for (const char *at = pattern; *at; at++) {
		if (*at == '|' && (at == pattern || at[-1] != '\\') && !TAKE(rest))
			return false;
		const char *end = skip_name(at, name);
		rest = end ? end : rest;
	}
	return rest && (!*rest || same_text(rest, "$") || same_text(rest, "\\b") ||
			starts_with(rest + (*rest == '\\'), "("));
}

static bool means_one_method(const struct check_result *result, const struct match_list *all)
{
	const struct method *first = result->matches.items[0].method;
	// Any number of stubs have one name, such as IL_STUB_PInvoke.
	if (method_is_il_stub(first))
		return false;
	vec_each(match, &all->matches) {
		if (!same_text(match->method->full_name, first->full_name))
			return false;
	}
	const char *pattern = pattern_source(result->check->method);
	// A name as it is shown goes on with its parameters.
	SCOPED(text_deinit) struct text shown = {0};
	text_add_method(&shown, first);
	size_t size = strlen(pattern);
	return spells_out(pattern, first) || (strchr(pattern, '(') && size <= shown.size &&
					      same_text(shown.bytes + shown.size - size, pattern));
}

static bool lists_all_jitted(const struct process *process)
{
	const struct coverage *coverage = &process->coverage;
	if (coverage->rundown_complete && !coverage->outlasted)
		return true;
	if (!coverage->lossless)
		return false;
	bool events = coverage->exit_unloads || (coverage->method_loads && coverage->from_start);
	return (events && !coverage->outlasted) ||
	       process_has_version(process, version_listed_with_all);
}

static bool is_precompiled_in_jitdump(const struct version *version)
{
	return version->evidence == EVIDENCE_JITDUMP && version->tier == TIER_READY_TO_RUN;
}

static bool lists_all_precompiled(const struct process *process)
{
	const struct coverage *coverage = &process->coverage;
	return coverage->rundown_complete || (coverage->entry_points && coverage->from_start) ||
	       process_has_version(process, is_precompiled_in_jitdump);
}

struct clrtrace_error *listed_code_init(struct listed_code *listed, const struct process *process)
{
	listed->all_jitted = lists_all_jitted(process);
	listed->all_precompiled = lists_all_precompiled(process);
	if (process->coverage.method_loads)
		return NULL;
	vec_each(item, &process->methods) {
		const struct method *method = *item;
		const struct version *first = method->versions, *last = method->last_version;
		listed->in_side_file |= tier_is_jitted(last->tier) && version_listed_with_all(last);
		bool lacks_start = first->evidence == EVIDENCE_IMPLIED || first->tier == TIER_JIT ||
				   tier_is_promotion(first->tier);
		if (lacks_start && method->name.method)
			TRY(idmap_put(&listed->names_without_start, pool_id(method->name.method),
				      0));
	}
	return NULL;
}

// Whether a method that only ever ran precompiled code could fail the check.
static bool precompiled_could_fail(const struct check *check)
{
	if (check->kind == CHECK_SIZE || check->kind == CHECK_INLINES)
		return true;
	if (check->kind != CHECK_SEQUENCE)
		return check->kind == CHECK_TIER_SHARE && check->tier != TIER_READY_TO_RUN;
	return !tier_pattern_accepts(check->sequence,
				     tier_pattern_step(check->sequence, TIER_PROGRESS_START,
						       TIER_BIT(TIER_READY_TO_RUN)));
}

// The process's matches are the `count` at `matches`.
static bool may_lack_match(const struct checked_process *checked, const struct check *check,
			   const struct check_match *matches, size_t count)
{
	const struct process *process = checked->profile->process;
	if (!process->runtime.present ||
	    (check_counts_samples(check) && !may_have_hidden_samples(checked)))
		return false;
	bool in_image = false;
	for (size_t i = 0; i < count; i++) {
		const struct method *method = matches[i].method;
		// It has no JIT, and no tiers.
		if (method->versions->tier == TIER_NATIVE_AOT)
			return false;
		in_image |= !method->module || !method->module->described ||
			    method->module->ready_to_run;
	}
	// A whole trace of a machine has processes of which the recorder asked nothing.
	if (!count && process->coverage.lossless)
		return false;
	return !checked->listed.all_jitted ||
	       (in_image && precompiled_could_fail(check) && !checked->listed.all_precompiled);
}

const char *why_matches_may_be_missing(const check_scope *scope, const struct check_result *result,
				       const struct match_list *all)
{
	const struct method *first = result->matches.items[0].method;
	if (!first || result->verdict == PROOF_INCONCLUSIVE)
		return NULL;
	// Stubs and native symbols count only where no managed method matches.
	bool stands_in = first->versions->tier == TIER_STUB ||
			 (!method_is_managed(first) && result->verdict == PROOF_REFUTED);
	if (!stands_in && (result->verdict == PROOF_REFUTED || means_one_method(result, all)))
		return NULL;
	const struct check_match *next = all->matches.items, *end = next + all->matches.count;
	vec_each(checked, scope) {
		const struct check_match *own = next;
		while (next < end && next->checked == *checked)
			next++;
		if (may_lack_match(*checked, result->check, own, (size_t)(next - own)))
			return stands_in ? "only a stub or native code matches, and the trace may "
					   "lack the method itself"
					 : "the trace may lack other methods that match; a pattern "
					   "that spells out one method's name is not in doubt";
	}
	return NULL;
}
