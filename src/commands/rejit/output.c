#include "commands/rejit/rejit.h"
#include "render/names.h"
#include "render/trace_json.h"
#include "render/trace_text.h"

enum {
	SLOWEST_SHOWN = 10,
	INTERVALS_SHOWN = 20,
	WIDTH_FOR_SOURCES = 100, // a narrower terminal needs the room for names
};

static void time_cell(struct page *page, const struct trace *trace, int64_t time_ns)
{
	if (time_ns == TIME_UNKNOWN)
		table_empty_cells(page, 1);
	else
		table_cell(page, "%.1f", trace_ms(trace, time_ns));
}

static void duration_cell(struct page *page, int64_t ns)
{
	table_text(page, ns == TIME_UNKNOWN ? "" : duration((double)ns).text);
}

static void count_cell(struct page *page, bool known, uint64_t count)
{
	table_text(page, known ? commas(count).text : "");
}

static void page_sequences(struct page *page, const struct rejit_summary *summary)
{
	static const struct column columns[] = {{"Methods", COLUMN_NUMBER},
						{"Sequence", COLUMN_NOTE}};
	page_heading(page, "Sequences of %s", counted(summary->methods.count, "method").text);
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(count, &summary->sequences) {
		count_cell(page, true, count->methods);
		table_text(page, page_string(page, text_add_sequence, count->example));
	}
	table_end(page);
}

static void page_jit_time(struct page *page, const struct rejit_summary *summary)
{
	static const struct column columns[] = {
		{"Versions", COLUMN_NUMBER}, {"JIT time", COLUMN_NUMBER}, {"Tier", COLUMN_TEXT}};
	page_heading(page, "Compilation");
	if (summary->timed.count)
		page_paragraph(page, STYLE_PLAIN,
			       "%s in %s: median %s, p90 %s, p99 %s, longest %s.",
			       duration((double)summary->jit_ns).text,
			       counted(summary->timed.count, "compilation").text,
			       duration((double)rejit_percentile_ns(summary, 50)).text,
			       duration((double)rejit_percentile_ns(summary, 90)).text,
			       duration((double)rejit_percentile_ns(summary, 99)).text,
			       duration((double)rejit_percentile_ns(summary, 100)).text);
	else
		page_paragraph(page, STYLE_PLAIN, "No compilation of these methods was timed.");
	table_begin(page, columns, COUNT_OF(columns));
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		if (!summary->versions_by_tier[tier])
			continue;
		int64_t jit_ns = summary->jit_ns_by_tier[tier];
		count_cell(page, true, summary->versions_by_tier[tier]);
		duration_cell(page, jit_ns ? jit_ns : TIME_UNKNOWN);
		table_text(page, tier_name(tier));
	}
	table_end(page);
}

static void page_slowest(struct page *page, const struct rejit_summary *summary)
{
	static const struct column columns[] = {{"JIT time", COLUMN_NUMBER},
						{"Size", COLUMN_NUMBER},
						{"Tier", COLUMN_TEXT},
						{"Method", COLUMN_NAME}};
	if (!summary->timed.count || summary->methods.count == 1)
		return;
	page_heading(page, "Slowest to compile");
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(summary->timed.count, SLOWEST_SHOWN); i++) {
		const struct version *version = summary->timed.items[i];
		duration_cell(page, version->jit_ns);
		count_cell(page, reported_size(version), version_size(version));
		table_text(page, tier_name(version->tier));
		table_text(page, page_string(page, text_add_method, version->method));
	}
	table_end(page);
}

static void page_intervals(struct page *page, const struct trace *trace,
			   const tiering_interval_list *intervals, bool batches)
{
	const struct column columns[] = {{"Start ms", COLUMN_NUMBER},
					 {"End ms", COLUMN_NUMBER},
					 {"Pending", COLUMN_NUMBER},
					 {batches ? "Compiled" : "New methods", COLUMN_NUMBER}};
	if (!intervals->count)
		return;
	page_heading(page, batches ? "Background batches: %zu" : "Pauses in call counting: %zu",
		     intervals->count);
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(intervals->count, INTERVALS_SHOWN); i++) {
		const struct tiering_interval *interval = &intervals->items[i];
		time_cell(page, trace, interval->start_ns);
		time_cell(page, trace, interval->end_ns);
		count_cell(page, batches && interval->start_ns != TIME_UNKNOWN, interval->pending);
		count_cell(page, interval->end_ns != TIME_UNKNOWN, interval->methods);
	}
	table_end(page);
	if (intervals->count > INTERVALS_SHOWN)
		page_paragraph(page, STYLE_FAINT, "--json has the rest.");
}

static void add_marked_name(struct text *text, const struct method *method)
{
	text_add(text, method->unpaired ? "[unpaired] " : "");
	text_add_method(text, method);
}

static void page_steps(struct page *page, const struct analysis *analysis,
		       const struct rejit_summary *summary, size_t top)
{
	static const struct column columns[] = {{"Method", COLUMN_NAME},    {"Tier", COLUMN_TEXT},
						{"Load ms", COLUMN_NUMBER}, {"JIT", COLUMN_NUMBER},
						{"Size", COLUMN_NUMBER},    {"Self", COLUMN_NUMBER},
						{"Source", COLUMN_TEXT}};
	size_t count = MIN(top, summary->methods.count);
	if (!count)
		return;
	bool with_sources = !page->width || page->width >= WIDTH_FOR_SOURCES;
	page_heading(page, "Versions, in order of each method's first load");
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < count; i++) {
		const struct method *method = summary->methods.items[i];
		size_t rows = 0;
		method_each_version(version, method) {
			if (!rejit_has_version(&analysis->selection, version))
				continue;
			uint64_t self = analysis->profile.locations[version->location].samples;
			if (!rows++)
				table_text(page, page_string(page, add_marked_name, method));
			else
				table_empty_cells(page, 1);
			table_text(page, tier_name(version->tier));
			time_cell(page, analysis->trace, version->load_ns);
			duration_cell(page, version->jit_ns);
			count_cell(page, reported_size(version), version_size(version));
			count_cell(page, self, self);
			table_text(page, with_sources ? evidence_name(version->evidence) : "");
		}
	}
	table_end(page);
}

void write_rejit_page(struct page *page, const struct analysis *analysis,
		      const struct rejit_summary *summaries, size_t top)
{
	const struct process_profile *profile = analysis->profile.primary;
	page_header(page, analysis, profile);
	const struct rejit_summary *summary =
		profile ? &summaries[profile - analysis->profile.processes.items] : NULL;
	if (summary && summary->methods.count) {
		page_sequences(page, summary);
		page_jit_time(page, summary);
		page_slowest(page, summary);
		page_intervals(page, analysis->trace, &summary->pauses, false);
		page_intervals(page, analysis->trace, &summary->batches, true);
		page_steps(page, analysis, summary, top);
	} else {
		const struct selection_options *options = analysis->selection.options;
		page_paragraph(
			page, STYLE_PLAIN,
			options->has_from || options->has_to
				? "No matching body is known to have been loaded in that time."
			: selection_narrows_methods(options)
				? "No managed method matches."
				: "The trace names no managed method.");
		if (options->method)
			page_pattern_hint(page);
	}
	page_other_processes(page, analysis);
	page_findings(page, analysis, profile ? profile->process : NULL);
}

void write_rejit_json(struct out *out, const struct analysis *analysis,
		      const struct rejit_summary *summaries, size_t top)
{
	struct json json = json_begin_analysis(out, "clrtrace.rejit/1", analysis);
	vec_each(profile, &analysis->profile.processes) {
		const struct rejit_summary *summary = summaries++;
		json_begin_process(&json, analysis, profile);
		json_rejit_summary(&json, analysis->trace, summary);
		json_begin_list(&json, "methods");
		size_t listed = 0;
		vec_each(method, &profile->process->methods) {
			struct method_row row = profile_row(&analysis->profile, *method);
			if (method_row_is_listed(&row) &&
			    selection_has_method(&analysis->selection, *method) && listed++ < top)
				json_method(&json, analysis, profile, &row);
		}
		json_end_list(&json);
		json_end_object(&json);
	}
	json_end_analysis(&json);
}
