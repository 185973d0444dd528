#include "commands/verify/verify.h"
#include "render/names.h"
#include "render/trace_text.h"

static const enum style styles[] = {[PROOF_PROVED] = STYLE_GOOD,
				    [PROOF_INCONCLUSIVE] = STYLE_WARNING,
				    [PROOF_REFUTED] = STYLE_BAD};

void text_add_checked(struct text *text, const struct checked_process *checked)
{
	if (checked->label)
		text_printf(text, "%s in ", checked->label);
	text_add_process(text, checked->profile->process);
}

void text_add_check(struct text *text, const struct check_result *result)
{
	const struct check *check = result->check;
	if (check->method)
		text_printf(text, "%s: ", pattern_source(check->method));
	text_add(text, result->expected);
	if (check->benchmark_case)
		text_printf(text, ", in case %s", pattern_source(check->benchmark_case));
}

static void write_matches(struct page *page, const struct verification *verification,
			  const struct check_result *result, size_t top)
{
	static const struct column columns[] = {
		{"Verdict", COLUMN_TEXT},  {"Process", COLUMN_TEXT}, {"Method", COLUMN_NAME},
		{"Sequence", COLUMN_TEXT}, {"Why", COLUMN_NOTE},
	};
	SCOPED(match_list_deinit) struct match_list shown = {0};
	out_fail(page->out, list_matches(verification, result, top, &shown));
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(match, &shown.matches) {
		table_text(page, proof_name(match->verdict));
		if (!match->method || verification->scopes.analysis->profile.processes.count > 1 ||
		    verification->scopes.views.count)
			table_text(page, page_string(page, text_add_checked, match->checked));
		else
			table_empty_cells(page, 1);
		if (match->method) {
			table_text(page, page_string(page, text_add_method, match->method));
			table_text(page, page_string(page, text_add_sequence, match->method));
		} else {
			table_empty_cells(page, 2);
		}
		bool evident = result->check->kind == CHECK_SEQUENCE &&
			       match->verdict != PROOF_INCONCLUSIVE;
		table_text(page, evident ? "" : match->reason);
	}
	table_end(page);
	if (top < result->match_count)
		page_paragraph(page, STYLE_FAINT, "%s more; --top shows them.",
			       commas(result->match_count - top).text);
}

// What a regular expression would not take literally is escaped, so that a name can be pasted.
static void add_as_pattern(struct text *text, const char *name)
{
	for (; *name; name++) {
		text_add(text, strchr("\\^$|?*+()[]{}", *name) ? "\\" : "");
		text_add_char(text, *name);
	}
}

static void write_near_names(struct page *page, const struct check_result *result)
{
	static const struct column columns[] = {{"Near names, as patterns", COLUMN_NAME}};
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(name, &result->near_names)
		table_text(page, page_string(page, add_as_pattern, *name));
	table_end(page);
}

static void write_check(struct page *page, const struct verification *verification,
			const struct check_result *result, bool alone, size_t top)
{
	const struct check *check = result->check;
	bool listed = result->matches.count > 1 || (check->method && result->matches.count);
	bool detailed = listed && top && (alone || result->verdict != PROOF_PROVED);
	struct text *text = page_scratch(page);
	if (check->line && result->verdict != PROOF_PROVED)
		text_printf(text, "line %zu: ", check->line);
	text_add_check(text, result);
	if (!detailed || result->verdict != result->matches.items[0].verdict)
		text_printf(text, " (%s)", result->reason);
	page_item(page, styles[result->verdict], proof_name(result->verdict), "%s",
		  text_string(text));
	if (detailed)
		write_matches(page, verification, result, top);
	write_near_names(page, result);
	if (check->method && !result->matches.count && !result->near_names.count && alone &&
	    !check->benchmark_case)
		page_pattern_hint(page);
}

// Those of a benchmark's host and of its build would bury the others.
static struct clrtrace_error *write_findings(struct page *page, const struct scopes *scopes)
{
	SCOPED(idmap_deinit) struct idmap pids = {0};
	vec_each(checked, &scopes->processes)
		TRY(idmap_put(&pids, checked->profile->process->pid, 0));
	AUTO_VEC finding_list findings = {0};
	vec_each(finding, &scopes->analysis->findings) {
		if (finding->pid == PID_UNKNOWN || finding_is_a_loss(finding) ||
		    idmap_get(&pids, finding->pid) != ID_NONE)
			TRY(vec_push(&findings, *finding));
	}
	struct analysis narrowed = *scopes->analysis;
	narrowed.findings = findings;
	page_findings(page, &narrowed, NULL);
	return NULL;
}

void write_verify_page(struct page *page, const struct analysis *analysis,
		       const struct verification *verification, size_t top)
{
	size_t checks = verification->results.count, counts[COUNT_OF(styles)] = {0};
	bool inconclusive = false;
	vec_each(result, &verification->results) {
		write_check(page, verification, result, checks == 1, top);
		counts[result->verdict]++;
		inconclusive |= result->verdict == PROOF_INCONCLUSIVE && !result->near_names.count;
	}
	// The findings say how to record a trace that can tell. A misspelt name needs none.
	if (inconclusive)
		out_fail(page->out, write_findings(page, &verification->scopes));
	else if (trace_has_losses(analysis->trace))
		page_losses(page, analysis->trace);
	if (verification->passed_over)
		page_paragraph(page, STYLE_FAINT, "Passed over: %s of cases that are not selected.",
			       counted(verification->passed_over, "check").text);
	enum proof verdict = verification->verdict;
	page_paragraph(page, styles[verdict], "Verdict: %s (%zu of %s).", proof_name(verdict),
		       counts[verdict], counted(checks, "check").text);
}
