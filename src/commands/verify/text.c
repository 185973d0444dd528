#include "commands/verify/verify.h"
#include "render/names.h"
#include "render/trace_text.h"

static const enum style styles[] = {[PROOF_PROVED] = STYLE_GOOD,
				    [PROOF_INCONCLUSIVE] = STYLE_WARNING,
				    [PROOF_REFUTED] = STYLE_BAD};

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
		bool with_process =
			!match->method || verification->analysis->profile.processes.count > 1;
		table_text(page,
			   with_process ? page_string(page, text_add_process, match->process) : "");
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
	if (check->method)
		text_printf(text, "%s: ", pattern_source(check->method));
	text_add(text, result->expected);
	if (!detailed || result->verdict != result->matches.items[0].verdict)
		text_printf(text, " (%s)", result->reason);
	page_item(page, styles[result->verdict], proof_name(result->verdict), "%s",
		  text_string(text));
	if (detailed)
		write_matches(page, verification, result, top);
	write_near_names(page, result);
	if (check->method && !result->matches.count && !result->near_names.count && alone)
		page_pattern_hint(page);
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
		page_findings(page, analysis, NULL);
	else if (trace_has_losses(analysis->trace))
		page_losses(page, analysis->trace);
	enum proof verdict = verification->verdict;
	page_paragraph(page, styles[verdict], "Verdict: %s (%zu of %s).", proof_name(verdict),
		       counts[verdict], counted(checks, "check").text);
}
