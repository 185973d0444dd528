// The diffs of many benchmark cases, in each format.
#include "commands/diff/cases.h"
#include "render/trace_json.h"

enum {
	METHODS_SHOWN = 20,
	METHODS_SHOWN_OF_A_CASE = 10,
	CASES_DETAILED = 10
};

static const char *outcome_of(const struct case_diff *item)
{
	if (item->compared)
		return diff_verdict_name(item->diff.verdict);
	return item->runs[SIDE_BASE].count ? "only in the base" : "not in the base";
}

static size_t changed_cases(const struct case_diffs *cases)
{
	return cases->by_verdict[DIFF_REGRESSED] + cases->by_verdict[DIFF_IMPROVED];
}

static void add_cause(struct text *text, const struct diff_cause *cause)
{
	if (cause->method)
		text_add_run_method(text, cause->method->method);
	else if (cause->group)
		text_add_group(text, cause->group);
	else if (cause->area)
		text_add(text, diff_area_title(cause->area->area));
}

// "Regressed: 2 of 80 cases; 78 unchanged. Most of all A.B, time an operation +30%."
static void add_headline(struct text *text, const struct case_diffs *cases)
{
	static const char *const leads[] = {[DIFF_REGRESSED] = "Regressed",
					    [DIFF_IMPROVED] = "Improved",
					    [DIFF_INCONCLUSIVE] = "Inconclusive",
					    [DIFF_UNCHANGED] = "Unchanged"};
	const struct case_diff *first = cases->items.items;
	enum diff_verdict worst = first->diff.verdict;
	text_printf(text, "%s: %s of %s", leads[worst], commas(cases->by_verdict[worst]).text,
		    counted(cases->compared, "case").text);
	for (enum diff_verdict verdict = worst + 1; verdict <= DIFF_UNCHANGED; verdict++) {
		if (cases->by_verdict[verdict])
			text_printf(text, "; %s %s", commas(cases->by_verdict[verdict]).text,
				    diff_verdict_name(verdict));
	}
	if (cases->compared < cases->items.count)
		text_printf(text, "; %s more on one side only",
			    commas(cases->items.count - cases->compared).text);
	if (changed_cases(cases)) {
		const struct diff_cause *cause = &first->diff.cause;
		text_printf(text, ". %s%s, %s %s",
			    cases->by_verdict[worst] > 1 ? "Most of all " : "", first->label,
			    diff_judged_measure(&first->diff),
			    ratio_as_change(diff_judged_whole(&first->diff)->ratio).text);
		text_add(text,
			 cause->method || cause->group || cause->area ? ". Likeliest cause: " : "");
		add_cause(text, cause);
	}
	text_add_char(text, '.');
}

static void write_table(struct page *page, const struct case_diff *items, size_t count)
{
	static const struct column columns[] = {
		{"Verdict", COLUMN_TEXT},	{"Case", COLUMN_NAME},
		{"Base", COLUMN_NUMBER},	{"Compare", COLUMN_NUMBER},
		{"Change", COLUMN_NUMBER},	{"CPU time", COLUMN_NUMBER},
		{"Runs needed", COLUMN_NUMBER}, {"Likeliest cause", COLUMN_NAME},
		{"Suspect", COLUMN_NAME}};
	table_begin(page, columns, COUNT_OF(columns));
	for (const struct case_diff *item = items; item < items + count; item++) {
		const struct diff *diff = &item->diff;
		table_text(page, outcome_of(item));
		table_text(page, item->label);
		if (!item->compared) {
			table_empty_cells(page, COUNT_OF(columns) - 2);
			continue;
		}
		each_side(side) {
			double ns = diff->sides[side].ns_per_op;
			table_text(page, isnan(ns) ? NULL : duration(ns).text);
		}
		table_text(page, ratio_as_change(diff->whole.ratio).text);
		table_text(page, diff->off_cpu ? ratio_as_change(diff->cpu.ratio).text : NULL);
		table_text(page, diff->runs_needed ? commas(diff->runs_needed).text : NULL);
		bool undecided = diff->verdict == DIFF_INCONCLUSIVE;
		table_text(page, undecided ? NULL : page_string(page, add_cause, &diff->cause));
		table_text(page, undecided ? page_string(page, add_cause, &diff->cause) : NULL);
	}
	table_end(page);
}

static bool has_note(const struct diff *diff, const struct diff_note *wanted)
{
	vec_each(note, &diff->notes) {
		if (same_text(note->message, wanted->message))
			return true;
	}
	return false;
}

static bool all_have_note(const struct case_diffs *cases, const struct diff_note *note)
{
	for (size_t i = 0; i < cases->compared; i++) {
		if (!has_note(&cases->items.items[i].diff, note))
			return false;
	}
	return true;
}

// Without the notes that all cases have.
static void write_details(struct page *page, const struct case_diffs *cases,
			  const struct case_diff *item, size_t top)
{
	struct diff shown = item->diff;
	memset(&shown.notes, 0, sizeof(shown.notes));
	vec_each(note, &item->diff.notes) {
		if (!all_have_note(cases, note))
			out_fail(page->out, vec_push(&shown.notes, *note));
	}
	page_heading(page, "%s", item->label);
	page_paragraph(page, STYLE_PLAIN, "%s", page_string(page, text_add_diff_headline, &shown));
	page_fold_begin(page, "Details");
	write_diff_details(page, &shown, top);
	page_fold_end(page);
	vec_free(&shown.notes);
}

static bool deserves_details(const struct diff *diff)
{
	if (diff->verdict == DIFF_REGRESSED || diff->verdict == DIFF_IMPROVED)
		return true;
	if (diff->verdict == DIFF_INCONCLUSIVE && change_stands_out(diff_judged_whole(diff)))
		return true;
	vec_each(method, &diff->methods) {
		if (method_is_hot(method) && method_has_new_code(method) &&
		    (diff->verdict == DIFF_INCONCLUSIVE || diff->listings))
			return true;
	}
	return false;
}

static void write_cases_page(struct page *page, const struct case_diffs *cases, size_t top)
{
	static const enum style styles[] = {STYLE_BAD, STYLE_GOOD, STYLE_WARNING, STYLE_STRONG};
	const struct case_diff *items = cases->items.items;
	if (page->markdown)
		page_heading(page, "clrtrace diff: %s benchmark cases",
			     commas(cases->items.count).text);
	page_pass_or_fail(page, styles[items->diff.verdict], items->diff.verdict != DIFF_REGRESSED,
			  page_string(page, add_headline, cases));
	size_t open = page->markdown ? changed_cases(cases) : cases->items.count;
	write_table(page, items, open);
	if (open < cases->items.count) {
		page_fold_begin(page, open ? "Other cases" : "Cases");
		write_table(page, items + open, cases->items.count - open);
		page_fold_end(page);
	}
	vec_each(note, &items->diff.notes) {
		if (all_have_note(cases, note))
			page_item(page, STYLE_WARNING, "note", "%s", note->message);
	}
	size_t detailed = 0;
	for (size_t i = 0; i < cases->compared; i++) {
		if (deserves_details(&items[i].diff) && detailed++ < CASES_DETAILED)
			write_details(page, cases, &items[i], top);
	}
	if (MIN(detailed, CASES_DETAILED) < cases->compared)
		page_paragraph(page, STYLE_FAINT, "--case RE shows the details of any case.");
}

static void json_case_diff(struct json *json, const struct case_diff *item, size_t top)
{
	enum side side = item->runs[SIDE_BASE].count ? SIDE_BASE : SIDE_COMPARE;
	json_begin_object(json, NULL);
	json_text(json, "case", item->label);
	json_text(json, "name", item->ids[side].name);
	json_parameters(json, item->ids[side]);
	json_text(json, "base_job", item->ids[SIDE_BASE].job);
	json_text(json, "compare_job", item->ids[SIDE_COMPARE].job);
	json_text(json, "only_in", item->compared ? NULL : side == SIDE_BASE ? "base" : "compare");
	if (item->compared)
		json_diff_members(json, &item->diff, top);
	else
		json_unknown(json, "verdict");
	json_end_object(json);
}

static void write_cases_json(struct out *out, const struct case_diffs *cases, size_t top)
{
	struct json json = json_begin_document(out, "clrtrace.diff/1", 2);
	json_diff_members(&json, &cases->items.items->diff, top);
	json.line_depth = 4;
	json_begin_list(&json, "cases");
	vec_each(item, &cases->items)
		json_case_diff(&json, item, top);
	json_end_list(&json);
	json_end_object(&json);
}

static void write_cases_junit(struct out *out, const struct case_diffs *cases)
{
	SCOPED(junit_deinit) struct junit junit = {0};
	vec_each(item, &cases->items) {
		if (item->compared)
			junit_add_diff(&junit, &item->diff, item->label);
		else
			junit_add(&junit, (struct junit_test){.name = item->label,
							      .outcome = JUNIT_SKIPPED,
							      .message = outcome_of(item)});
	}
	junit_write(out, &junit, "clrtrace diff");
}

static void write_cases_html(struct out *out, struct case_diffs *cases, size_t top)
{
	AUTO_VEC VEC(struct shown_diff) shown = {0};
	vec_each(item, &cases->items)
		out_fail(out, vec_push(&shown,
				       (struct shown_diff){
					       .label = cases->items.count > 1 ? item->label : NULL,
					       .diff = item->compared ? &item->diff : NULL,
					       .remark = item->compared ? NULL : outcome_of(item),
					       .flame = &item->flame}));
	write_diff_html(out, shown.items, shown.count, top);
}

void write_case_diffs(struct out *out, struct case_diffs *cases, const struct request *request)
{
	const struct diff *first = &cases->items.items->diff;
	bool alone = cases->items.count == 1;
	enum output_format format = request->invocation->format;
	if (format == FORMAT_JUNIT) {
		write_cases_junit(out, cases);
	} else if (format == FORMAT_HTML) {
		write_cases_html(out, cases, request->top);
	} else if (format == FORMAT_JSON && alone) {
		write_diff_json(out, first, request->top);
	} else if (format == FORMAT_JSON) {
		write_cases_json(out, cases, request->top);
	} else {
		SCOPED(page_end) struct page page = invocation_page(request->invocation, out);
		if (alone)
			write_diff_page(&page, first, request_top(request, METHODS_SHOWN));
		else
			write_cases_page(&page, cases,
					 request_top(request, METHODS_SHOWN_OF_A_CASE));
	}
}
