#include "commands/batch/summary.h"
#include "commands/diff/diff.h"

#include <math.h>

enum {
	TEXT_ROWS = 10
};

// A headed table, which appears with its first row.
struct batch_section {
	struct page *page;
	const char *title;
	const struct column *columns;
	size_t column_count, most, rows;
};

#define SECTION(page, title, columns) \
	((struct batch_section){(page), (title), (columns), COUNT_OF(columns), \
				(page)->markdown ? SIZE_MAX : TEXT_ROWS, 0})

// False if there is no room for it.
static bool begin_row(struct batch_section *section)
{
	if (!section->rows++) {
		page_heading(section->page, "%s", section->title);
		table_begin(section->page, section->columns, section->column_count);
	}
	return section->rows <= section->most;
}

static void end_section(const struct batch_section *section)
{
	if (section->rows)
		table_end(section->page);
	if (section->rows > section->most)
		page_paragraph(section->page, STYLE_FAINT, "summary.json lists %s more.",
			       commas(section->rows - section->most).text);
}

static void cell(struct page *page, const char *text)
{
	table_cell(page, "%s", text ? text : "");
}

static void time_cell(struct page *page, double ns)
{
	cell(page, isnan(ns) ? NULL : duration(ns).text);
}

static void write_counts(struct page *page, const struct batch_summary *summary)
{
	const uint64_t *counts = summary->counts;
	if (summary->shard_count)
		page_field(page, "Shard", "%" PRIu32 " of %" PRIu32, summary->shard,
			   summary->shard_count);
	page_field(page, "Traces", "%s failed, %s incomplete, %s ok; %s skipped",
		   commas(counts[BATCH_FAILED]).text, commas(counts[BATCH_INCOMPLETE]).text,
		   commas(counts[BATCH_OK]).text,
		   counted(counts[BATCH_SKIPPED], "other file").text);
	if (summary->proved || summary->refuted || summary->inconclusive)
		page_field(page, "Checks", "%s refuted, %s inconclusive, %s proved",
			   commas(summary->refuted).text, commas(summary->inconclusive).text,
			   commas(summary->proved).text);
	vec_each(pattern, &summary->absent_cases)
		page_field(page, "Absent", "no trace has a case that matches '%s'", *pattern);
	if (summary->pairs.count)
		page_field(page, "Pairs",
			   "%s regressed and %s inconclusive of %s compared; %s not compared",
			   commas(summary->regressions).text,
			   commas(summary->inconclusive_pairs).text, commas(summary->compared).text,
			   commas(summary->pairs.count - summary->compared).text);
}

static void write_listings(struct page *page, const struct batch_summary *summary)
{
	static const struct column columns[] = {{"Benchmark", COLUMN_NAME},
						{"File", COLUMN_TEXT},
						{"Why there is none", COLUMN_NOTE}};
	struct batch_section section = SECTION(page, "Listings", columns);
	section.most = BATCH_TOP_REGRESSIONS;
	vec_each(pair, &summary->pairs) {
		if (!(pair->listing || pair->listing_error) || !begin_row(&section))
			continue;
		cell(page, pair->name);
		cell(page, pair->listing);
		cell(page, pair->listing_error);
	}
	end_section(&section);
}

static void write_regressions(struct page *page, const struct batch_summary *summary)
{
	static const struct column columns[] = {
		{"Slowdown", COLUMN_NUMBER},   {"Benchmark", COLUMN_NAME},
		{"Base", COLUMN_NUMBER},       {"Compare", COLUMN_NUMBER},
		{"Method", COLUMN_NAME},       {"Change", COLUMN_NUMBER},
		{"Also changed", COLUMN_NOTE},
	};
	struct batch_section section = SECTION(page, "Largest regressions", columns);
	section.most = BATCH_TOP_REGRESSIONS;
	for (size_t i = 0; i < summary->regressions; i++) {
		const struct batch_pair *pair = &summary->pairs.items[i];
		if (!begin_row(&section))
			continue;
		cell(page, ratio_as_change(1 + pair->slowdown).text);
		cell(page, pair->name);
		time_cell(page, pair->base_ns_per_op);
		time_cell(page, pair->compare_ns_per_op);
		cell(page, pair->method);
		cell(page, ratio_as_change(pair->method_ratio).text);
		cell(page, pair->method_change);
	}
	end_section(&section);
	write_listings(page, summary);
}

// A message begins with its file's name, which the row has already.
static const char *without_path(const char *message, const char *path)
{
	if (!message || !starts_with(message, path) || message[strlen(path)] != ':')
		return message;
	message += strlen(path) + 1;
	return message + strspn(message, " ");
}

static void add_cause(struct batch_section *section, const char *subject, const char *cause)
{
	if (!begin_row(section))
		return;
	cell(section->page, subject);
	cell(section->page, without_path(cause, subject));
}

static const struct column cause_columns[] = {{"Trace", COLUMN_NAME}, {"Cause", COLUMN_NOTE}};

static void write_errors(struct page *page, const struct batch_summary *summary)
{
	struct batch_section section = SECTION(page, "Errors", cause_columns);
	vec_each(trace, &summary->traces)
		if (trace->status == BATCH_FAILED)
			add_cause(&section, trace->path, trace->error);
	vec_each(pair, &summary->pairs)
		if (pair->error)
			add_cause(&section, pair->name, pair->error);
	end_section(&section);
	section = SECTION(page, "Pages that could not be made", cause_columns);
	vec_each(trace, &summary->traces)
		if (trace->page.error)
			add_cause(&section, trace->path, trace->page.error);
	vec_each(pair, &summary->pairs)
		if (pair->page.error)
			add_cause(&section, pair->name, pair->page.error);
	end_section(&section);
}

static void write_checks(struct page *page, const struct batch_summary *summary, const char *title,
			 const char *verdict)
{
	struct batch_section section = SECTION(page, title, cause_columns);
	vec_each(trace, &summary->traces)
		if (same_text(trace->verdict, verdict))
			add_cause(&section, trace->path, trace->reason);
	end_section(&section);
}

static void write_traces(struct page *page, const struct batch_summary *summary, const char *title,
			 enum batch_status status)
{
	static const struct column columns[] = {
		{"Trace", COLUMN_NAME},		 {"Samples", COLUMN_NUMBER},
		{"Named", COLUMN_NUMBER},	 {"Per operation", COLUMN_NUMBER},
		{"Hottest method", COLUMN_NAME}, {"Missing", COLUMN_NOTE},
	};
	struct batch_section section = SECTION(page, title, columns);
	vec_each(trace, &summary->traces) {
		if (trace->status != status || !begin_row(&section))
			continue;
		cell(page, trace->path);
		cell(page, commas(trace->samples).text);
		cell(page, trace->samples ? percent(trace->named, trace->samples).text : NULL);
		// Those of one process would pass for the whole trace's.
		bool has_several = trace->case_count > 1;
		time_cell(page, has_several ? (double)NAN : trace->ns_per_op);
		cell(page, status == BATCH_OK && !has_several ? trace->hottest : NULL);
		cell(page, trace->missing);
	}
	end_section(&section);
}

static void write_other_pairs(struct page *page, const struct batch_summary *summary)
{
	static const struct column columns[] = {
		{"Benchmark", COLUMN_NAME}, {"Verdict", COLUMN_TEXT},	  {"Base", COLUMN_NUMBER},
		{"Compare", COLUMN_NUMBER}, {"Whole run", COLUMN_NUMBER},
	};
	struct batch_section section = SECTION(page, "Other benchmarks", columns);
	for (size_t i = summary->regressions; i < summary->pairs.count; i++) {
		const struct batch_pair *pair = &summary->pairs.items[i];
		if (!begin_row(&section))
			continue;
		cell(page, pair->name);
		cell(page, batch_outcome(pair));
		time_cell(page, pair->base_ns_per_op);
		time_cell(page, pair->compare_ns_per_op);
		cell(page, ratio_as_change(pair->ratio).text);
	}
	end_section(&section);
}

// `launches` are of one case.
static void add_case(struct batch_section *section, const struct batch_case *launches, size_t count,
		     const char *path)
{
	if (!begin_row(section))
		return;
	double ns = 0;
	for (size_t i = 0; i < count; i++)
		ns += launches[i].ns_per_op;
	cell(section->page, launches->id.name ? launches->id.name : "unnamed");
	cell(section->page, launches->id.job);
	time_cell(section->page, ns / (double)count);
	cell(section->page, commas(count).text);
	cell(section->page, launches->hottest);
	cell(section->page, path);
}

static void write_cases(struct page *page, const struct batch_summary *summary)
{
	static const struct column columns[] = {
		{"Benchmark", COLUMN_NAME},	  {"Job", COLUMN_NAME},
		{"Per operation", COLUMN_NUMBER}, {"Launches", COLUMN_NUMBER},
		{"Hottest method", COLUMN_NAME},  {"Trace", COLUMN_NAME},
	};
	struct batch_section section = SECTION(page, "Benchmark cases", columns);
	vec_each(trace, &summary->traces) {
		const struct batch_case *cases = trace->cases;
		for (size_t first = 0, end = 0; first < trace->case_count; first = end) {
			while (end < trace->case_count &&
			       !benchmark_case_order(cases[first].id, cases[end].id))
				end++;
			add_case(&section, cases + first, end - first, trace->path);
		}
	}
	end_section(&section);
}

void write_batch_page(struct out *out, const struct batch_summary *summary, bool markdown)
{
	struct page page = page_begin(out, markdown);
	write_counts(&page, summary);
	write_regressions(&page, summary);
	write_errors(&page, summary);
	write_checks(&page, summary, "Refuted checks", "refuted");
	write_traces(&page, summary, "Missing data", BATCH_INCOMPLETE);
	write_checks(&page, summary, "Inconclusive checks", "inconclusive");
	write_other_pairs(&page, summary);
	if (!summary->pairs.count)
		write_cases(&page, summary);
	write_traces(&page, summary, "Complete traces", BATCH_OK);
	page_end(&page);
}
