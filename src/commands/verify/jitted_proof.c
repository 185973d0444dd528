// A bound on jitted methods is refuted by those that surely count, and proved only by a list that
// is complete, with every method counted that may.
#include "commands/verify/verify.h"

#include "base/brief.h"
#include "model/cause_details.h"
#include "profile/jitted_window.h"

enum {
	EXAMPLES_NAMED = 3
};

struct jitted_count {
	const struct jitted_bound *bound;
	struct jitted_window window;
	struct idmap named; // the indexes of the methods that the bound's pattern matches
	uint64_t sure, doubtful;
	const struct method *examples[EXAMPLES_NAMED]; // of the sure ones
};

static void jitted_count_deinit(struct jitted_count *count)
{
	idmap_deinit(&count->named);
}

static bool module_matches(const struct jitted_count *count, const char *name)
{
	return pattern_matches(count->bound->module, name) &&
	       pattern_matches(count->window.selection->options->module, name);
}

// Of a method whose cause is unknown.
static bool is_ruled_out(const struct jitted_method *jitted, enum jit_cause cause)
{
	const struct module *module = jitted->method->module;
	if (same_text(jitted->detail, DETAIL_NO_BODY))
		return cause != CAUSE_NOT_COMPILED && cause != CAUSE_GENERIC_INSTANTIATION;
	return cause == CAUSE_MODULE_NOT_PRECOMPILED && module && module->described &&
	       module->ready_to_run;
}

static enum maybe has_cause(const struct jitted_method *jitted, enum jit_cause cause)
{
	if (jitted->cause == CAUSE_UNKNOWN && is_ruled_out(jitted, cause))
		return MAYBE_NO;
	bool shown_by_file = cause == CAUSE_NOT_COMPILED || cause == CAUSE_INTEROP_STUB ||
			     cause == CAUSE_AGGRESSIVE_OPTIMIZATION;
	if (jitted->cause == CAUSE_UNKNOWN ||
	    (jitted->method->cause_is_tentative && (shown_by_file || cause == jitted->cause)))
		return MAYBE_UNKNOWN;
	return maybe_from(jitted->cause == cause);
}

static enum maybe counts(const struct jitted_count *count, const struct jitted_method *jitted)
{
	const struct jitted_bound *bound = count->bound;
	const struct method *method = jitted->method;
	const char *module = method->module ? method->module->name : NULL;
	bool named = !bound->method || idmap_get(&count->named, method->index) != ID_NONE;
	if (!named && method->name.method)
		return MAYBE_NO;
	enum maybe answers[] = {jitted_window_holds(&count->window, jitted->version), MAYBE_YES,
				named ? MAYBE_YES : MAYBE_UNKNOWN, MAYBE_YES};
	if (!module_matches(count, module))
		answers[1] = module ? MAYBE_NO : MAYBE_UNKNOWN;
	if (bound->cause != CAUSE_UNKNOWN)
		answers[3] = has_cause(jitted, bound->cause);
	enum maybe all = MAYBE_YES;
	for (size_t i = 0; i < COUNT_OF(answers); i++) {
		if (answers[i] == MAYBE_NO)
			return MAYBE_NO;
		all = answers[i] == MAYBE_UNKNOWN ? MAYBE_UNKNOWN : all;
	}
	return all;
}

// A pattern that matches nothing may be misspelt, and must not pass.
static const char *why_nothing_matches(const struct jitted_count *count)
{
	const struct process *process = count->window.process;
	bool module = module_matches(count, NULL),
	     method = !count->bound->method || count->named.count;
	vec_each(each, &process->modules)
		module = module || module_matches(count, (*each)->name);
	if (!module || !method)
		return module ? "no method matches" : "no module matches";
	return count->bound->until && !count->window.until
		       ? "the trace shows no first use of a method that \"until\" matches"
		       : NULL;
}

static void add_sure(struct text *reason, const struct jitted_count *count)
{
	text_printf(reason, "%s %s jitted", counted(count->sure, "method").text,
		    count->sure == 1 ? "was" : "were");
}

static void add_examples(struct text *reason, const struct jitted_count *count)
{
	for (size_t i = 0; i < MIN(count->sure, EXAMPLES_NAMED); i++) {
		text_add(reason, i ? ", " : count->sure > EXAMPLES_NAMED ? ", such as " : ": ");
		text_add_method(reason, count->examples[i]);
	}
}

static enum proof judge(const struct jitted_count *count, const char *incomplete,
			struct text *reason)
{
	uint64_t max = count->bound->max;
	bool refuted = count->sure > max && !count->window.may_end_late;
	add_sure(reason, count);
	if (refuted)
		add_examples(reason, count);
	else if (count->sure > max)
		text_add(reason, ", but the trace may lack an earlier match of \"until\"");
	else if (incomplete)
		text_printf(reason, ", and perhaps more: %s", incomplete);
	else if (count->sure + count->doubtful > max)
		text_printf(reason, ", and %s more whose cause, module or name is unknown",
			    commas(count->doubtful).text);
	else
		return PROOF_PROVED;
	return refuted ? PROOF_REFUTED : PROOF_INCONCLUSIVE;
}

struct clrtrace_error *prove_max_jitted(const struct jitted_bound *bound, struct indexed_run named,
					struct check_match *match, struct text *reason)
{
	const struct checked_process *checked = match->checked;
	const struct analysis *analysis = checked->analysis;
	const struct process *process = match->process;
	SCOPED(jitted_count_deinit) struct jitted_count count = {.bound = bound};
	vec_each(each, &named)
		TRY(idmap_put(&count.named, each->method->index, 0));
	TRY(jitted_window_init(&count.window, &analysis->selection, process, bound->until));
	vec_each(jitted, &checked->jitted.methods) {
		enum maybe counted = counts(&count, jitted);
		if (jitted->tracing_unknown && counted == MAYBE_YES)
			counted = MAYBE_UNKNOWN;
		else if (jitted->from_tracing && !jitted->tracing_unknown)
			counted = MAYBE_NO;
		if (counted == MAYBE_YES && count.sure < EXAMPLES_NAMED)
			count.examples[count.sure] = jitted->method;
		count.sure += counted == MAYBE_YES;
		count.doubtful += counted == MAYBE_UNKNOWN;
	}
	const char *incomplete = why_jitted_may_be_missing(&count.window, &checked->jitted);
	const char *unmatched = why_nothing_matches(&count);
	match->jitted = count.sure;
	if (unmatched) {
		match->verdict = PROOF_INCONCLUSIVE;
		match->reason = unmatched;
		match->idle = !incomplete && !count.doubtful && process->coverage.entry_points;
	} else {
		match->verdict = judge(&count, incomplete, reason);
	}
	TRY(pattern_check(bound->module));
	return selection_check(&analysis->selection);
}

void text_add_jitted_bound(struct text *text, const struct jitted_bound *bound)
{
	text_printf(text, "at most %s jitted", counted(bound->max, "method").text);
	if (bound->method)
		text_printf(text, " that match %s", pattern_source(bound->method));
	if (bound->module)
		text_printf(text, " in %s", pattern_source(bound->module));
	if (bound->cause != CAUSE_UNKNOWN)
		text_printf(text, " as %s", jit_cause_name(bound->cause));
	if (bound->until)
		text_printf(text, " until %s", pattern_source(bound->until));
}
