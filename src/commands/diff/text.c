#include "commands/diff/diff.h"
#include "render/names.h"

#include <math.h>
#include <stdio.h>

enum {
	UNSAMPLED_SHOWN = 5
};

static const char *const side_titles[SIDES] = {"Base", "Compare"};

static struct brief cost(const struct diff *diff, double samples, double ns_per_op)
{
	struct brief brief = {""};
	if (diff->per_operation && ns_per_op > 0)
		return duration(ns_per_op);
	if (samples >= 0)
		snprintf(brief.text, sizeof(brief.text), "%.*f",
			 samples < 10 && samples != floor(samples), samples);
	return brief;
}

// Where samples stand for different amounts, or of different things, their counts would mislead.
static bool shows_weights(const struct diff *diff)
{
	return !diff->per_operation && (diff->uneven_periods || diff_mixes_counters(diff));
}

static struct brief weight_of(const struct diff_side *side, double weight)
{
	return same_text(side->weight_unit, "ns") ? duration(weight)
						  : commas((uint64_t)fmin(weight + 0.5, 0x1p63));
}

static void add_period(struct text *text, const struct diff_side *side)
{
	const struct run *run = side->runs.items[0];
	if (side->weight_unit && side->samples > 0)
		text_printf(text, " of %s, period %s",
			    run->counter ? run->counter : side->weight_unit,
			    weight_of(side, side->weight / side->samples).text);
	else if (run->sample_interval_ms > 0)
		text_printf(text, ", period %s", duration(run->sample_interval_ms * 1e6).text);
}

static struct brief method_cost(const struct diff *diff, const struct method_diff *method,
				enum side which)
{
	const struct method_side *side = &method->sides[which];
	if (shows_weights(diff) && !isnan(side->weight) && diff->sides[SIDE_BASE].weight_unit &&
	    diff->sides[SIDE_COMPARE].weight_unit)
		return weight_of(&diff->sides[which], side->weight);
	return cost(diff, side->self, side->ns_per_op);
}

static void write_side(struct page *page, const struct diff *diff, enum side which)
{
	const struct diff_side *side = &diff->sides[which];
	struct text *text = page_scratch(page);
	text_add(text, side->runs.items[0]->path);
	if (side->runs.count > 1)
		text_printf(text, " and %zu more", side->runs.count - 1);
	if (diff->by_iteration)
		text_printf(text, ", %s", counted(side->replicates, "iteration").text);
	text_printf(text, ": %s %s", cost(diff, side->samples, side->ns_per_op).text,
		    diff->per_operation	   ? "an operation"
		    : side->runs.count > 1 ? "samples a run"
					   : "samples");
	if (shows_weights(diff))
		add_period(text, side);
	size_t size = text->size;
	text_add(text, "; ");
	text_add_tier_split(text, side->by_tier);
	if (text->size == size + 2)
		text_cut(text, size);
	page_field(page, side_titles[which], "%s", text_string(text));
}

static void write_header(struct page *page, const struct diff *diff)
{
	const char *benchmark = diff->sides[SIDE_BASE].runs.items[0]->benchmark_name;
	const char *other = diff->sides[SIDE_COMPARE].runs.items[0]->benchmark_name;
	if (benchmark && other && !same_text(benchmark, other))
		page_field(page, "Benchmark", "%s against %s", benchmark, other);
	else if (benchmark)
		page_field(page, "Benchmark", "%s", benchmark);
	each_side(side)
		write_side(page, diff, side);
	const struct change *whole = &diff->whole;
	struct text *text = page_scratch(page);
	text_add(text, isnan(whole->ratio) ? "unknown" : ratio_as_change(whole->ratio).text);
	if (change_interval(whole).text[0])
		text_printf(text, " (%s)", change_interval(whole).text);
	if (whole->verdict != DIFF_NO_VERDICT)
		text_printf(text, ", %s", diff_verdict_name(whole->verdict));
	page_field(page, "Whole run", "%s%s%s", text_string(text), whole->reason ? ": " : "",
		   whole->reason ? whole->reason : "");
	if (!isnan(diff->scale) && diff->methods.count && diff->methods.items[0].scaled)
		page_field(page, "Scale",
			   "%s in the methods that did not move; changes are measured against them",
			   ratio_as_change(diff->scale).text);
}

static bool is_hot(const struct method_diff *method)
{
	return fmax(method->sides[SIDE_BASE].share, method->sides[SIDE_COMPARE].share) >= 0.005;
}

static bool is_ranked(const struct method_diff *method)
{
	return method_changed(method) || is_hot(method);
}

static void write_costs(struct page *page, const struct diff *diff, size_t top)
{
	static const struct column columns[] = {
		{"Verdict", COLUMN_TEXT},	 {"Change", COLUMN_NUMBER},
		{"95% interval", COLUMN_NUMBER}, {"Base", COLUMN_NUMBER},
		{"Compare", COLUMN_NUMBER},	 {"Method", COLUMN_NAME},
	};
	size_t ranked = 0, hidden = 0;
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(method, &diff->methods) {
		const struct change *change = &method->change;
		bool asked_for = diff->methods.count <= top && !method->method->waiting &&
				 !isnan(change->ratio);
		if (!(is_ranked(method) || asked_for) || ranked++ >= top)
			continue;
		hidden += method->may_be_hidden;
		bool judged = change->verdict != DIFF_NO_VERDICT;
		table_text(page, judged ? diff_verdict_name(change->verdict) : "(sampler)");
		table_text(page, ratio_as_change(change->ratio).text);
		table_text(page, judged ? change_interval(change).text : "");
		each_side(side)
			table_text(page, method_cost(diff, method, side).text);
		table_text(page, page_string(page, text_add_run_method, method->method));
	}
	table_end(page);
	if (ranked > top)
		page_paragraph(page, STYLE_FAINT, "%zu more; --top shows them.", ranked - top);
	if (hidden)
		page_paragraph(page, STYLE_FAINT,
			       "One side's unnamed samples could explain %s, left inconclusive.",
			       counted(hidden, "change").text);
}

static bool is_on_one_side(const struct method_diff *method)
{
	return method_appeared(method) || method_vanished(method);
}

// Methods without samples come last. Unless all of them fit, a few stand for the rest.
static void write_changes(struct page *page, const struct diff *diff, const char *title,
			  bool (*wanted)(const struct method_diff *), size_t top)
{
	static const struct column columns[] = {{"Method", COLUMN_NAME}, {"Change", COLUMN_NOTE}};
	size_t count = 0, shown = 0;
	vec_each(method, &diff->methods)
		count += wanted(method);
	if (!count)
		return;
	page_heading(page, "%s", title);
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(method, &diff->methods) {
		bool sampled =
			method->sides[SIDE_BASE].self > 0 || method->sides[SIDE_COMPARE].self > 0;
		if (!wanted(method) || shown == top ||
		    (!sampled && count > top && shown >= UNSAMPLED_SHOWN))
			continue;
		shown++;
		table_text(page, page_string(page, text_add_run_method, method->method));
		table_text(page, page_string(page, text_add_code_changes, method));
	}
	table_end(page);
	if (shown < count)
		page_paragraph(page, STYLE_FAINT, "%zu more; --top %zu shows all.", count - shown,
			       count);
}

static void write_verdict(struct page *page, const struct diff *diff)
{
	static const enum style styles[] = {STYLE_BAD, STYLE_GOOD, STYLE_WARNING, STYLE_STRONG};
	size_t counts[DIFF_NO_VERDICT + 1] = {0};
	vec_each(method, &diff->methods)
		counts[method->change.verdict]++;
	page_paragraph(page, styles[diff->verdict],
		       "Verdict: %s. %s regressed and %zu improved by more than %g%%.",
		       diff_verdict_name(diff->verdict),
		       counted(counts[DIFF_REGRESSED], "method").text, counts[DIFF_IMPROVED],
		       100 * diff->threshold);
}

void write_diff_page(struct page *page, const struct diff *diff, size_t top)
{
	write_verdict(page, diff);
	write_header(page, diff);
	write_costs(page, diff, top);
	write_changes(page, diff, "What else changed", method_code_changed, top);
	write_changes(page, diff, "On one side only", is_on_one_side, top);
	if (diff->listings)
		write_diff_listings(page, diff, top);
	vec_each(note, &diff->notes)
		page_item(page, STYLE_WARNING, "note", "%s", note->message);
}
