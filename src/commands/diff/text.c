#include "commands/diff/table.h"
#include "render/names.h"

#include <stdio.h>

#define AREA_SHARE_SHOWN 0.01 // also of a group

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
	if (diff_shows_weights(diff) && !isnan(side->weight) &&
	    diff->sides[SIDE_BASE].weight_unit && diff->sides[SIDE_COMPARE].weight_unit)
		return weight_of(&diff->sides[which], side->weight);
	return cost(diff, side->self, side->ns_per_op);
}

static void write_side(struct page *page, const struct diff *diff, enum side which)
{
	const struct diff_side *side = &diff->sides[which];
	struct text *text = page_scratch(page);
	const char *first = side->runs.items[0]->path;
	text_add(text, first);
	if (side->runs.count > 1 && same_text(first, side->runs.items[side->runs.count - 1]->path))
		text_printf(text, ", %zu runs", side->runs.count);
	else if (side->runs.count > 1)
		text_printf(text, " and %zu more", side->runs.count - 1);
	text_printf(text, ": %s %s", cost(diff, side->samples, side->ns_per_op).text,
		    diff->per_operation	   ? "an operation"
		    : side->runs.count > 1 ? "samples a run"
					   : "samples");
	if (side->cpu_ns_per_op > 0)
		text_printf(text, ", %s of CPU", duration(side->cpu_ns_per_op).text);
	if (diff_shows_weights(diff))
		add_period(text, side);
	size_t size = text->size;
	text_add(text, "; ");
	text_add_tier_split(text, side->by_tier);
	if (text->size == size + 2)
		text_cut(text, size);
	page_field(page, side_titles[which], "%s", text_string(text));
}

static void write_whole(struct page *page, const char *label, const struct change *change)
{
	struct text *text = page_scratch(page);
	text_add(text, isnan(change->ratio) ? "unknown" : ratio_as_change(change->ratio).text);
	if (change_interval(change).text[0])
		text_printf(text, " (%s)", change_interval(change).text);
	if (change->verdict != DIFF_NO_VERDICT)
		text_printf(text, ", %s", diff_verdict_name(change->verdict));
	page_field(page, label, "%s%s%s", text_string(text), change->reason ? ": " : "",
		   change->reason ? change->reason : "");
}

// That of both sides, or of each.
static void add_cases(struct text *text, const struct diff *diff)
{
	struct benchmark_case base = run_case(diff->sides[SIDE_BASE].runs.items[0]);
	struct benchmark_case compare = run_case(diff->sides[SIDE_COMPARE].runs.items[0]);
	text_add_case(text, base);
	if (!compare.name || !benchmark_case_order(base, compare))
		return;
	text_add(text, " against ");
	text_add_case(text, compare);
}

static void write_header(struct page *page, const struct diff *diff)
{
	if (diff->sides[SIDE_BASE].runs.items[0]->benchmark_name)
		page_field(page, "Benchmark", "%s", page_string(page, add_cases, diff));
	each_side(side)
		write_side(page, diff, side);
	write_whole(page, "Whole run", &diff->whole);
	if (!isnan(diff->cpu.ratio))
		write_whole(page, "CPU time", &diff->cpu);
	bool scaled = false;
	vec_each(method, &diff->methods)
		scaled |= method->change.scaled;
	if (scaled && !isnan(diff->scale))
		page_field(page, "Scale",
			   "%s in the methods that did not move. Change is against them, and Raw "
			   "is not",
			   ratio_as_change(diff->scale).text);
}

static const struct column cost_columns[] = {
	{"Verdict", COLUMN_TEXT},     {"Change", COLUMN_NUMBER}, {"95% interval", COLUMN_NUMBER},
	{"Raw", COLUMN_NUMBER},	      {"Base", COLUMN_NUMBER},	 {"Compare", COLUMN_NUMBER},
	{"Inclusive", COLUMN_NUMBER}, {"Method", COLUMN_NAME},
};

static void write_change_cells(struct page *page, const struct change *change, const char *label)
{
	table_text(page, label);
	table_text(page, ratio_as_change(change->ratio).text);
	table_text(page, change->verdict < DIFF_MOVED ? change_interval(change).text : "");
	table_text(page, change->scaled ? ratio_as_change(change->raw_ratio).text : "");
}

static const char *label_of(const struct method_diff *method)
{
	if (method->change.verdict != DIFF_NO_VERDICT)
		return diff_verdict_name(method->change.verdict);
	if (area_of_method(method->method) != DIFF_AREAS)
		return "(native)";
	return method->method->safepoint ? "(sampler)" : "(harness)";
}

// The raw change with all that a method calls, if that is much.
static struct brief inclusive_change(const struct diff *diff, const struct method_diff *method)
{
	double costs[SIDES];
	bool calls = false;
	each_side(side) {
		const struct method_side *of = &method->sides[side];
		calls |= of->inclusive.self > 1.1 * of->self;
		costs[side] = diff->per_operation
				      ? of->inclusive.ns_per_op
				      : of->inclusive.share *
						(side == SIDE_COMPARE ? diff->whole.ratio : 1);
	}
	return ratio_as_change(calls && !diff_mixes_counters(diff)
				       ? costs[SIDE_COMPARE] / costs[SIDE_BASE]
				       : (double)NAN);
}

static void write_method_row(struct page *page, const struct diff *diff,
			     const struct method_diff *method)
{
	write_change_cells(page, &method->change, label_of(method));
	each_side(side)
		table_text(page, method_cost(diff, method, side).text);
	table_text(page, inclusive_change(diff, method).text);
	table_text(page, page_string(page, text_add_run_method, method->method));
}

// All of the row of a group or an area but its name.
static void begin_part_row(struct page *page, const struct diff *diff, const struct change *change,
			   const struct cost sides[SIDES])
{
	write_change_cells(page, change, diff_verdict_name(change->verdict));
	each_side(side) {
		const struct diff_side *all = &diff->sides[side];
		table_text(page,
			   diff_shows_weights(diff)
				   ? weight_of(all, sides[side].share * all->weight).text
				   : cost(diff, sides[side].self, sides[side].ns_per_op).text);
	}
	table_empty_cells(page, 1);
}

static bool is_shown(const struct change *change, const struct cost sides[SIDES])
{
	return change_is_found(change) ||
	       fmax(sides[SIDE_BASE].share, sides[SIDE_COMPARE].share) >= AREA_SHARE_SHOWN;
}

static void write_areas(struct page *page, const struct diff *diff, bool changed)
{
	vec_each(area, &diff->areas) {
		if (change_is_found(&area->change) != changed ||
		    !is_shown(&area->change, area->sides))
			continue;
		begin_part_row(page, diff, &area->change, area->sides);
		table_cell(page, "[%s]", diff_area_title(area->area));
	}
}

// A short list, as --method gives, is shown whole.
static bool is_ranked(const struct diff *diff, const struct method_diff *method, size_t top)
{
	bool sampled = method->sides[SIDE_BASE].self > 0 || method->sides[SIDE_COMPARE].self > 0;
	return method_changed(method) || method_is_hot(method) ||
	       (diff->filtered && diff->methods.count <= top && sampled &&
		!method->method->waiting);
}

static void write_costs(struct page *page, const struct diff *diff, size_t top)
{
	size_t ranked = 0, hidden = 0;
	table_begin(page, cost_columns, COUNT_OF(cost_columns));
	write_areas(page, diff, true);
	vec_each(method, &diff->methods) {
		hidden += method->may_be_hidden;
		if (is_ranked(diff, method, top) && ranked++ < top)
			write_method_row(page, diff, method);
	}
	write_areas(page, diff, false);
	table_end(page);
	if (ranked > top)
		page_paragraph(page, STYLE_FAINT, "%zu more; --top shows them.", ranked - top);
	if (hidden)
		page_paragraph(page, STYLE_FAINT,
			       "One side's unnamed samples could explain %s, left inconclusive.",
			       counted(hidden, "change").text);
}

static void write_groups(struct page *page, const struct diff *diff, size_t top)
{
	size_t shown = 0;
	vec_each(group, &diff->groups) {
		if (!is_shown(&group->change, group->sides) || shown == top)
			continue;
		if (!shown++) {
			page_heading(page, "Work that moved, added up");
			table_begin(page, cost_columns, COUNT_OF(cost_columns));
		}
		begin_part_row(page, diff, &group->change, group->sides);
		table_cell(page, "%s: %s", group->cause, page_string(page, text_add_group, group));
	}
	if (shown)
		table_end(page);
}

static void write_code_changes(struct page *page, const struct diff *diff, size_t top)
{
	static const struct column columns[] = {{"Method", COLUMN_NAME}, {"Change", COLUMN_NOTE}};
	size_t shown = 0, changed = 0, appeared = 0, vanished = 0;
	vec_each(method, &diff->methods) {
		if (!method_code_changed(method) && !method_appeared(method) &&
		    !method_vanished(method))
			continue;
		if (shown == top || !is_ranked(diff, method, top)) {
			changed += method_code_changed(method);
			appeared += method_appeared(method);
			vanished += method_vanished(method);
			continue;
		}
		if (!shown++) {
			page_heading(page, "What else changed");
			table_begin(page, columns, COUNT_OF(columns));
		}
		table_text(page, page_string(page, text_add_run_method, method->method));
		table_text(page, page_string(page, text_add_code_changes, method));
	}
	if (shown)
		table_end(page);
	if (changed + appeared + vanished)
		page_paragraph(page, STYLE_FAINT,
			       "Of the methods with fewer samples or none, %s changed, %s appeared "
			       "and %s vanished. --json lists them.",
			       commas(changed).text, commas(appeared).text, commas(vanished).text);
}

void write_diff_details(struct page *page, const struct diff *diff, size_t top)
{
	write_header(page, diff);
	write_costs(page, diff, top);
	write_groups(page, diff, top);
	write_code_changes(page, diff, top);
	if (diff->listings)
		write_diff_listings(page, diff, top);
	vec_each(note, &diff->notes)
		page_item(page, STYLE_WARNING, "note", "%s", note->message);
}

void write_diff_page(struct page *page, const struct diff *diff, size_t top)
{
	static const enum style styles[] = {STYLE_BAD, STYLE_GOOD, STYLE_WARNING, STYLE_STRONG};
	const char *benchmark = diff->sides[SIDE_BASE].runs.items[0]->benchmark_name;
	if (page->markdown)
		page_heading(page, "clrtrace diff%s%s", benchmark ? ": " : "",
			     benchmark ? page_string(page, add_cases, diff) : "");
	page_pass_or_fail(page, styles[diff->verdict], diff->verdict != DIFF_REGRESSED,
			  page_string(page, text_add_diff_headline, diff));
	page_fold_begin(page, "Details");
	write_diff_details(page, diff, top);
	page_fold_end(page);
}
