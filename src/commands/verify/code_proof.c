// The checks of a method's last version: its size, and what was inlined into it. They give a
// verdict only if the trace shows which version was the last.
#include "commands/verify/verify.h"

#include "base/brief.h"
#include "profile/inlining_tree.h"

enum {
	INLINEES_NAMED = 3
};

// An OSR body after Tier1 serves one call that began in Tier0. Every later call runs the Tier1
// code.
static const struct version *last_entered(const struct method *method)
{
	const struct version *last = method->versions;
	method_each_version(version, method) {
		if (version->tier != TIER_1_OSR || last->tier != TIER_1)
			last = version;
	}
	return last;
}

static const char *why_last_is_unsure(const struct checked_process *checked,
				      const struct version *last)
{
	const struct method *method = last->method;
	if (last->tier == TIER_UNSEEN)
		return "the trace missed the last version";
	if (last->unverified)
		return "only an unverified image shows the last version";
	if (last->tier == TIER_1 && !checked->profile->tiering.rejit_requested)
		return NULL;
	if (last->tier == TIER_1_OSR && method_has_tier(method, TIER_UNSEEN))
		return "the trace may have missed Tier1 code before the last OSR body";
	const char *why = why_end_is_open(checked, method);
	return why ? why : why_steps_may_be_missing(checked->profile, method);
}

// Only precompiled code is split, and its cold part has an event of its own.
static bool may_lack_cold_part(const struct process *process, const struct version *version)
{
	return tier_is_precompiled(version->tier) && !version->cold_size &&
	       (version->evidence == EVIDENCE_EVENT || version->evidence == EVIDENCE_RUNDOWN) &&
	       !process->coverage.lossless;
}

static void prove_size(const struct version *last, uint64_t max, struct check_match *match,
		       struct text *reason)
{
	match->verdict = PROOF_INCONCLUSIVE;
	match->size = last->size ? reported_size(last) : 0;
	if (!match->size) {
		text_add(reason, "has a size that the trace does not give");
		return;
	}
	text_printf(reason, "has %s", counted(match->size, "byte").text);
	if (match->size > max)
		match->verdict = PROOF_REFUTED;
	else if (may_lack_cold_part(match->process, last))
		text_add(reason, ", and perhaps a cold part that the trace lost");
	else
		match->verdict = PROOF_PROVED;
}

// In any reading. To choose one by what else the trace holds would let less data change a verdict.
static bool inlinee_matches(struct pattern *pattern, const struct method_name *name,
			    struct text *full_name)
{
	text_cut(full_name, 0);
	text_add_full_name(full_name, name);
	if (full_name->failed) {
		pattern_lacked_memory(pattern);
		return false;
	}
	struct spelled_method inlinee = {.full_name = text_string(full_name), .name = *name};
	for (enum pattern_reading reading = 0; reading < READING_COUNT; reading++) {
		if (spelled_method_matches(pattern, reading, &inlinee))
			return true;
	}
	return false;
}

// They show whether the pattern is misspelt.
static void add_other_inlinees(struct text *reason, const inlining_tree *tree)
{
	text_add(reason, "inlines no such method, and the JIT refused none");
	const struct method_name *last = NULL;
	size_t named = 0;
	vec_each(node, tree) {
		const struct method_name *name = &node->inlining->inlinee;
		if (node->inlining->refusal || (last && same_method_name(last, name)))
			continue;
		if (named++ == INLINEES_NAMED) {
			text_add(reason, " and more");
			return;
		}
		text_add(reason, last ? ", " : "; it inlines ");
		text_add_readable_name(reason, last = name, NULL);
	}
}

static struct clrtrace_error *search_inlinees(const struct version *last, struct pattern *pattern,
					      struct check_match *match, struct text *reason)
{
	AUTO_VEC inlining_tree tree = {0};
	TRY(inlining_tree_fill(&tree, last));
	const struct inlining *inlined = NULL, *refused = NULL;
	SCOPED(text_deinit) struct text full_name = {0};
	vec_each(node, &tree) {
		const struct inlining **first = node->inlining->refusal ? &refused : &inlined;
		if (!*first && inlinee_matches(pattern, &node->inlining->inlinee, &full_name))
			*first = node->inlining;
	}
	match->verdict = inlined ? PROOF_PROVED : PROOF_REFUTED;
	if (inlined) {
		text_add(reason, "inlines ");
		text_add_readable_name(reason, &inlined->inlinee, NULL);
	}
	if (refused) {
		text_add(reason, inlined ? ", but also calls " : "calls ");
		text_add_readable_name(reason, &refused->inlinee, NULL);
		text_printf(reason, " (refused: %s)", refused->refusal);
	}
	if (!inlined && !refused)
		add_other_inlinees(reason, &tree);
	return pattern_check(pattern);
}

static struct clrtrace_error *prove_inlinee(const struct version *last, struct pattern *pattern,
					    struct check_match *match, struct text *reason)
{
	if (last->tier == TIER_MIN_OPTS || last->tier == TIER_0 ||
	    last->tier == TIER_0_INSTRUMENTED) {
		match->verdict = PROOF_REFUTED;
		text_add(reason, "is not optimized, and inlines nothing");
		return NULL;
	}
	if (version_inlinings_known(match->process, last))
		return search_inlinees(last, pattern, match, reason);
	match->verdict = PROOF_INCONCLUSIVE;
	text_add(reason, "has unknown inlinees: ");
	if (!tier_is_jitted(last->tier))
		text_add(reason, "only the JIT reports them");
	else if (match->process->coverage.inlining)
		text_add(reason, "the trace lacks events of its compilation");
	else
		text_add(reason, "they need `clrtrace record --inlining`, or the runtime's keyword "
				 "0x1000 at level 5");
	return NULL;
}

struct clrtrace_error *prove_last_version(const struct checked_process *checked,
					  const struct check *check, struct check_match *match,
					  struct text *reason)
{
	const struct version *last = last_entered(match->method);
	match->reason = why_last_is_unsure(checked, last);
	if (match->reason) {
		match->verdict = PROOF_INCONCLUSIVE;
		return NULL;
	}
	text_printf(reason, "its %s code ", tier_name(last->tier));
	if (check->kind == CHECK_INLINES)
		return prove_inlinee(last, check->inlinee, match, reason);
	prove_size(last, check->max_size, match, reason);
	return NULL;
}
