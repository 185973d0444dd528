// A trend as text, as Markdown and as JUnit XML.
#include "commands/trend/trend.h"

#include "render/junit.h"

#include <math.h>

enum {
	OUTLIERS_NAMED = 5,
	CHANGES_SHOWN = 10, // of a series, the latest
};

static const enum style verdict_styles[] = {STYLE_BAD, STYLE_GOOD, STYLE_WARNING, STYLE_STRONG};

static void add_point(struct text *text, const struct trend_point *point)
{
	text_add(text, point->path);
	if (point->runtime)
		text_printf(text, ", .NET %s", point->runtime);
}

static struct brief share(double part)
{
	return part >= 0 ? percent((uint64_t)(fmin(part, 1) * 1e9), 1000000000)
			 : (struct brief){""};
}

static void write_evidence(struct page *page, const struct trend_evidence *evidence,
			   const char *base, const char *compare, size_t top)
{
	if (evidence->error)
		page_paragraph(page, STYLE_WARNING, "The methods cannot be compared: %s.",
			       evidence->error);
	const struct column columns[] = {{"Verdict", COLUMN_TEXT}, {"Change", COLUMN_NUMBER},
					 {base, COLUMN_NUMBER},	   {compare, COLUMN_NUMBER},
					 {"Method", COLUMN_NAME},  {"Its code", COLUMN_NOTE}};
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(top, evidence->methods.count); i++) {
		const struct trend_method *method = &evidence->methods.items[i];
		table_text(page, diff_verdict_name(method->verdict));
		table_text(page, ratio_as_change(method->ratio).text);
		each_side(side)
			table_text(page, share(method->shares[side]).text);
		table_text(page, method->readable_name);
		table_text(page, method->code_changes);
	}
	table_end(page);
	if (evidence->methods.count > top)
		page_paragraph(page, STYLE_FAINT, "%zu more; --top shows them.",
			       evidence->methods.count - top);
}

static void write_change(struct page *page, const struct trend_series *series,
			 const struct trend_change *change, size_t top)
{
	const struct trend_point *first = &series->points.items[change->after->first];
	page_paragraph(page, verdict_styles[change->verdict], "%s %s",
		       change->verdict == DIFF_REGRESSED ? "Regressed" : "Improved",
		       page_string(page, text_add_trend_change, series, change));
	page_field(page, "Before", "%s", page_string(page, add_point, first - 1));
	page_field(page, "After", "%s", page_string(page, add_point, first));
	page_field(page, "Test", "%s", page_string(page, text_add_change_test, change));
	write_evidence(page, &change->evidence, "Before", "After", top);
}

// Adds nothing if there are none.
static void add_outliers(struct text *text, const struct trend_series *series)
{
	size_t count = 0;
	vec_each(segment, &series->levels.segments) {
		for (size_t i = segment->first; i < segment->end; i++) {
			const struct measurement *item = &series->levels.items[i];
			if (!item->outlier || count++ >= OUTLIERS_NAMED)
				continue;
			double usual = segment->by_mode[item->mode].median;
			text_printf(text, "%srun %zu, %s (%s)", count > 1 ? "; " : "", i + 1,
				    ratio_as_change(item->value / usual).text,
				    series->points.items[i].path);
		}
	}
	if (count > OUTLIERS_NAMED)
		text_printf(text, "; and %zu more", count - OUTLIERS_NAMED);
}

static void write_series(struct page *page, const struct trend_series *series, size_t top)
{
	if (series->measure != MEASURE_TIME)
		page_field(page, "Measure", "%s", series_measure_note(series->measure));
	const char *outliers = page_string(page, add_outliers, series);
	if (*outliers)
		page_field(page, "Outliers", "%s", outliers);
	size_t count = series->changes.count;
	if (count > CHANGES_SHOWN)
		page_paragraph(page, STYLE_FAINT, "%s; --json has all.",
			       counted(count - CHANGES_SHOWN, "earlier change").text);
	for (size_t i = count - MIN(count, CHANGES_SHOWN); i < count; i++)
		write_change(page, series, &series->changes.items[i], top);
	if (!series->two_speeds)
		return;
	page_paragraph(page, STYLE_WARNING, "Two speeds: %s",
		       page_string(page, text_add_series_modes, series));
	each_side(side)
		page_field(page, side == SIDE_BASE ? "Fast" : "Slow", "%s",
			   page_string(page, add_point,
				       &series->points.items[*series->modes.points[side].items]));
	write_evidence(page, &series->modes, "Fast", "Slow", top);
}

static void write_series_table(struct page *page, const struct trend *trend)
{
	static const struct column columns[] = {
		{"Verdict", COLUMN_TEXT}, {"Change", COLUMN_NUMBER},  {"Now", COLUMN_NUMBER},
		{"Runs", COLUMN_NUMBER},  {"Changes", COLUMN_NUMBER}, {"Speeds", COLUMN_NUMBER},
		{"Series", COLUMN_NAME}};
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(series, &trend->series) {
		const struct segment *latest = series_latest(series);
		table_text(page, diff_verdict_name(series->verdict));
		table_text(page, series->reference == latest
					 ? NULL
					 : ratio_as_change(series_ratio(series)).text);
		table_cell(page, "%s%s", trend_cost(series, latest->level.mean).text,
			   series->measure == MEASURE_CPU_TIME ? " of CPU" : "");
		table_text(page, commas(series->points.count).text);
		table_text(page, series->changes.count ? commas(series->changes.count).text : NULL);
		table_text(page, series->two_speeds ? "2" : NULL);
		table_text(page, series->name);
	}
	table_end(page);
}

void write_trend_page(struct page *page, const struct trend *trend)
{
	if (page->markdown)
		page_heading(page, "clrtrace trend");
	page_pass_or_fail(page, verdict_styles[trend->verdict],
			  trend->verdict != DIFF_REGRESSED && !trend->inputs.unreadable,
			  page_string(page, text_add_trend_headline, trend));
	if (trend->inputs.skipped.count)
		page_paragraph(page, STYLE_WARNING, "Left out: %s.",
			       counted(trend->inputs.skipped.count, "run").text);
	if (trend->series.count == 1) {
		write_series(page, trend->series.items, trend->top);
		return;
	}
	write_series_table(page, trend);
	bool folded = false;
	vec_each(series, &trend->series) {
		if (!series->changes.count && !series->two_speeds && !series->unconfirmed)
			continue;
		if (!folded)
			page_fold_begin(page, "Changes and modes");
		folded = true;
		page_heading(page, "%s", series->name);
		page_paragraph(page, STYLE_PLAIN, "%s",
			       page_string(page, text_add_series_state, series));
		write_series(page, series, trend->top);
	}
	if (folded)
		page_fold_end(page);
}

static struct clrtrace_error *add_test(struct junit *junit, const struct trend_series *series,
				       size_t top)
{
	SCOPED(text_deinit) struct text state = {0};
	SCOPED(text_deinit) struct text details = {0};
	text_add_series_state(&state, series);
	AUTO(out_close) struct out *out = NULL;
	TRY(out_open_memory(&details, &out));
	struct page page = page_begin(out, false);
	write_series(&page, series, top);
	page_end(&page);
	TRY(out_commit(out));
	junit_add(junit, (struct junit_test){
				 .name = series->name,
				 .outcome = series->verdict == DIFF_REGRESSED	   ? JUNIT_FAILED
					    : series->verdict == DIFF_INCONCLUSIVE ? JUNIT_SKIPPED
										   : JUNIT_PASSED,
				 .message = text_string(&state),
				 .details = details.bytes});
	return text_check(&state);
}

void write_trend_junit(struct out *out, const struct trend *trend)
{
	SCOPED(junit_deinit) struct junit junit = {0};
	vec_each(series, &trend->series)
		out_fail(out, add_test(&junit, series, trend->top));
	vec_each(skipped, &trend->inputs.skipped)
		junit_add(&junit,
			  (struct junit_test){.name = skipped->path,
					      .outcome = skipped->unreadable ? JUNIT_ERROR
									     : JUNIT_SKIPPED,
					      .message = skipped->reason});
	junit_write(out, &junit, "clrtrace trend");
}
