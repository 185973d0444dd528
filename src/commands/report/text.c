#include "commands/report/output.h"

#include "profile/benchmark.h"
#include "render/frame_names.h"
#include "render/names.h"

enum {
	ROWS_SHOWN = 8, // of the lesser tables
	ITERATIONS_SHOWN = 30
};

struct report_view {
	struct page *page;
	const struct analysis *analysis;
	const struct process_profile *profile;
	uint64_t running; // the weight that shares are of
	bool starred;	  // a hot method is marked as mostly external
	struct text text;
};

// Makes a cell of what was put in `view->text`.
static void flush_cell(struct report_view *view)
{
	table_cell(view->page, "%s", text_string(&view->text));
	text_cut(&view->text, 0);
}

static void share_cells(struct report_view *view, uint64_t samples, uint64_t weight, uint64_t whole)
{
	table_cell(view->page, "%s", commas(samples).text);
	table_cell(view->page, "%s", weight_cell(view->analysis->trace, weight).text);
	table_cell(view->page, "%s", percent(weight, whole).text);
}

static void share_row(struct report_view *view, uint64_t samples, uint64_t weight,
		      const char *label)
{
	if (!samples)
		return;
	share_cells(view, samples, weight, view->running);
	table_cell(view->page, "%s", label);
}

// "Tier1", or "Tier1 97%, Tier0 3%".
static void add_tiers_by_share(struct text *text, const uint64_t *by_tier)
{
	uint64_t left[TIER_COUNT], total = 0;
	for (enum tier tier = 0; tier < TIER_COUNT; tier++)
		add_weight(&total, left[tier] = by_tier[tier]);
	for (bool first = true;; first = false) {
		enum tier most = 0;
		for (enum tier tier = 0; tier < TIER_COUNT; tier++)
			most = left[tier] > left[most] ? tier : most;
		if (!left[most])
			return;
		double share = 100 * (double)left[most] / (double)total;
		text_printf(text, "%s%s", first ? "" : ", ", tier_name(most));
		if (left[most] < total)
			text_printf(text, " %s%.0f%%",
				    share < 0.5	   ? "<"
				    : share > 99.5 ? ">"
						   : "",
				    MAX(1, MIN(share, 99)));
		left[most] = 0;
	}
}

static void page_tiers(struct report_view *view)
{
	static const struct column columns[] = {{"Samples", COLUMN_NUMBER},
						{"Weight", COLUMN_NUMBER},
						{"Share", COLUMN_NUMBER},
						{"Code", COLUMN_TEXT}};
	static const char *const areas[AREA_COUNT] = {[AREA_JIT] = "the JIT compiler",
						      [AREA_RUNTIME] = "the runtime",
						      [AREA_KERNEL] = "the kernel",
						      [AREA_NATIVE] = "other native code",
						      [AREA_UNKNOWN] = "unknown"};
	const struct process_profile *profile = view->profile;
	page_heading(view->page, profile->waiting ? "By tier, without waiting" : "By tier");
	table_begin(view->page, columns, COUNT_OF(columns));
	const struct process_weights *weights = &profile->weights;
	uint64_t managed = 0, managed_weight = 0;
	for (enum tier tier = 0; tier < TIER_STUB; tier++) {
		share_row(view, profile->by_tier[tier] - profile->waiting_by_tier[tier],
			  weights->by_tier[tier] - weights->waiting_by_tier[tier], tier_name(tier));
		managed += profile->by_tier[tier];
		managed_weight += weights->by_tier[tier];
	}
	share_row(view,
		  profile->by_area[AREA_MANAGED] - managed - profile->unnamed_waiting[AREA_MANAGED],
		  weights->by_area[AREA_MANAGED] - managed_weight -
			  weights->unnamed_waiting[AREA_MANAGED],
		  "managed, without a name");
	for (enum area area = AREA_JIT; area < AREA_COUNT; area++)
		share_row(view, profile->by_area[area] - profile->unnamed_waiting[area],
			  weights->by_area[area] - weights->unnamed_waiting[area], areas[area]);
	table_end(view->page);
}

static void method_row(struct report_view *view, const struct method_row *row)
{
	share_cells(view, row->self.samples, row->self.weight, view->running);
	table_cell(view->page, "%s",
		   (shown_weight_unit(view->analysis->trace)
			    ? weight_text(view->analysis->trace, row->inclusive_weight)
			    : commas(row->inclusive))
			   .text);
	const struct benchmark *benchmark = view->profile->benchmark;
	table_cell(view->page, "%s",
		   benchmark ? duration(benchmark_method_cost(benchmark, row)).text : "");
	text_add_method(&view->text, row->method);
	flush_cell(view);
	uint64_t by_tier[TIER_COUNT] = {0};
	method_each_version(version, row->method) {
		if (selection_has_tier(view->analysis->selection.options, version->tier))
			add_weight(&by_tier[version->tier],
				   view->analysis->profile.locations[version->location].weight);
	}
	add_tiers_by_share(&view->text, by_tier);
	if (row->self.external > row->self.samples / 2 && row->self.weight >= view->running / 10) {
		text_add(&view->text, " *");
		view->starred = true;
	}
	flush_cell(view);
}

// The reason goes in the last column, which wraps, and is never shortened away.
static void unnamed_row(struct report_view *view, uint64_t samples, uint64_t weight,
			const char *where, const char *reason)
{
	share_cells(view, samples, weight, view->running);
	table_empty_cells(view->page, 2);
	table_cell(view->page, "[unnamed%s%s]", where ? " in " : "", where ? where : "");
	table_cell(view->page, "%s", reason);
}

static void unresolved_row(struct report_view *view, const struct unresolved_row *row)
{
	const char *where = row->module		       ? row->module->name
			    : row->area == AREA_KERNEL ? "the kernel"
						       : NULL;
	struct sample_tally running = unresolved_running(row);
	unnamed_row(view, running.samples, running.weight, where,
		    unresolved_description(row->reason));
}

static void page_methods(struct report_view *view, size_t top)
{
	static const struct column columns[] = {
		{"Self", COLUMN_NUMBER},      {"Weight", COLUMN_NUMBER}, {"Share", COLUMN_NUMBER},
		{"Incl.", COLUMN_NUMBER},     {"Per op", COLUMN_NUMBER}, {"Method", COLUMN_NAME},
		{"Self by tier", COLUMN_NOTE}};
	const struct process_profile *profile = view->profile;
	const struct selection_options *options = view->analysis->selection.options;
	bool filtered = selection_narrows_methods(options);
	const struct unresolved_row *unresolved = profile->unresolved_rows.items;
	size_t unresolved_count = filtered ? 0 : profile->unresolved_rows.count;
	while (unresolved_count && !unresolved_running(&unresolved[unresolved_count - 1]).samples)
		unresolved_count--;
	size_t shown = 0, hidden = 0, next = 0;
	page_heading(view->page, options->tiers
					 ? "Hot methods, by their self samples in the chosen tiers"
					 : "Hot methods");
	table_begin(view->page, columns, COUNT_OF(columns));
	vec_each(whole, &profile->methods) {
		struct method_row narrowed = *whole, *row = &narrowed;
		if (options->tiers)
			row->self = profile_self_in_tiers(&view->analysis->profile, options,
							  row->method);
		if (row->waiting ||
		    !(filtered && !options->tiers ? row->inclusive : row->self.samples))
			continue;
		if (shown == top) {
			hidden++;
			continue;
		}
		for (; next < unresolved_count &&
		       unresolved_running(&unresolved[next]).weight > row->self.weight;
		     next++)
			unresolved_row(view, &unresolved[next]);
		method_row(view, row);
		shown++;
	}
	for (; next < MIN(unresolved_count, ROWS_SHOWN / 2); next++)
		unresolved_row(view, &unresolved[next]);
	struct sample_tally rest = {0};
	for (; next < unresolved_count; next++)
		tally_add(&rest, unresolved_running(&unresolved[next]));
	if (rest.samples)
		unnamed_row(view, rest.samples, rest.weight, "other modules",
			    "--json gives each reason");
	if (profile->no_stack && !filtered)
		unnamed_row(view, profile->no_stack, profile->weights.no_stack, NULL,
			    "the sample has no stack");
	table_end(view->page);
	if (view->starred)
		page_paragraph(
			view->page, STYLE_FAINT,
			"* Mostly outside managed code, says EventPipe: in native code, or in a "
			"blocking call that has no frame. .NET 9 says so of nearly every sample, "
			"and NativeAOT of many in plain loops.");
	if (hidden)
		page_paragraph(view->page, STYLE_FAINT,
			       "%s with samples %s not shown: use --top N.",
			       counted(hidden, "method").text, hidden == 1 ? "is" : "are");
	else if (!shown && filtered)
		page_paragraph(view->page, STYLE_PLAIN, "No running method with samples matches.");
	if (options->method && !profile->methods.count)
		page_pattern_hint(view->page);
}

// All of a row but its last cell. The first one begins the table.
static void waiting_cells(struct report_view *view, struct sample_tally tally, size_t *shown)
{
	static const struct column columns[] = {{"Samples", COLUMN_NUMBER},
						{"Weight", COLUMN_NUMBER},
						{"Of all", COLUMN_NUMBER},
						{"Method", COLUMN_NAME}};
	if (!(*shown)++) {
		page_heading(view->page,
			     "Waiting: known blocking calls, left out of the shares above");
		table_begin(view->page, columns, COUNT_OF(columns));
	}
	share_cells(view, tally.samples, tally.weight, view->profile->weights.total);
}

static void page_waiting(struct report_view *view)
{
	size_t shown = 0;
	vec_each(row, &view->profile->methods) {
		if (!row->waiting || !row->self.samples || shown >= ROWS_SHOWN)
			continue;
		waiting_cells(view, row->self, &shown);
		text_add_method(&view->text, row->method);
		flush_cell(view);
	}
	struct sample_tally unnamed = {0};
	vec_each(row, &view->profile->unresolved_rows)
		tally_add(&unnamed, row->waiting);
	const struct selection_options *options = view->analysis->selection.options;
	if (unnamed.samples && !selection_narrows_methods(options)) {
		waiting_cells(view, unnamed, &shown);
		table_cell(view->page, "[unnamed, under a blocking call]");
	}
	table_end(view->page);
}

// The tier with most of the weight, or TIER_COUNT without samples.
static enum tier main_tier(const struct iteration_profile *iteration)
{
	enum tier main = TIER_COUNT;
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		uint64_t most = main == TIER_COUNT ? 0 : iteration->weight_by_tier[main];
		main = iteration->weight_by_tier[tier] > most ? tier : main;
	}
	return main;
}

// Whether a tier takes over at this iteration for the first time. `seen` has a flag for each.
static bool begins_tier(const struct iteration_profile *iteration, bool seen[TIER_COUNT + 1])
{
	enum tier tier = main_tier(iteration);
	bool begins = tier != TIER_COUNT && !seen[tier];
	seen[tier] = true;
	return begins;
}

// The first `top`, and beyond them those that show a step to another tier, and the last.
static bool is_shown(const struct benchmark *benchmark, size_t index, size_t top,
		     bool seen[TIER_COUNT + 1])
{
	const struct iteration_profile *iteration = &benchmark->iterations.items[index];
	if (begins_tier(iteration, seen) || index < top || index + 1 == benchmark->iterations.count)
		return true;
	enum tier next = main_tier(iteration + 1);
	return next != TIER_COUNT && !seen[next];
}

static void page_iterations(struct report_view *view, const struct benchmark *benchmark, size_t top)
{
	static const struct column columns[] = {
		{"#", COLUMN_NUMBER},	   {"Start ms", COLUMN_NUMBER}, {"Time", COLUMN_NUMBER},
		{"Per op", COLUMN_NUMBER}, {"Samples", COLUMN_NUMBER},	{"Compiled", COLUMN_NUMBER},
		{"By tier", COLUMN_NOTE}};
	struct page *page = view->page;
	page_heading(page, "Measured iterations");
	table_begin(page, columns, COUNT_OF(columns));
	bool seen[TIER_COUNT + 1] = {0};
	size_t shown = 0;
	for (size_t i = 0; i < benchmark->iterations.count; i++) {
		if (!is_shown(benchmark, i, top, seen))
			continue;
		shown++;
		const struct iteration_profile *profile = &benchmark->iterations.items[i];
		struct span span = profile->iteration.span;
		table_cell(page, "%zu", i + 1);
		table_cell(page, "%.1f", trace_ms(view->analysis->trace, span.from_ns));
		table_cell(page, "%s", duration((double)(span.until_ns - span.from_ns)).text);
		table_cell(page, "%s", duration(iteration_ns_per_op(&profile->iteration)).text);
		table_cell(page, "%s", commas(profile->samples).text);
		table_cell(page, "%s",
			   view->profile->process->coverage.method_loads
				   ? commas(profile->compilations).text
				   : "");
		add_tiers_by_share(&view->text, profile->weight_by_tier);
		flush_cell(view);
	}
	table_end(page);
	if (shown < benchmark->iterations.count)
		page_paragraph(page, STYLE_FAINT, "%zu of %zu are not shown: use --top %zu.",
			       benchmark->iterations.count - shown, benchmark->iterations.count,
			       benchmark->iterations.count);
}

static void page_modules(struct report_view *view)
{
	static const struct column columns[] = {{"Samples", COLUMN_NUMBER},
						{"Weight", COLUMN_NUMBER},
						{"Of all", COLUMN_NUMBER},
						{"Module", COLUMN_NAME},
						{"Image", COLUMN_NOTE}};
	const struct process_profile *profile = view->profile;
	const struct sample_tally *self = view->analysis->profile.modules;
	if (!profile->modules.count || !self[profile->modules.items[0]->index].samples)
		return;
	page_heading(view->page, "By module");
	table_begin(view->page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(profile->modules.count, ROWS_SHOWN); i++) {
		const struct module *module = profile->modules.items[i];
		if (!self[module->index].samples)
			break;
		share_cells(view, self[module->index].samples, self[module->index].weight,
			    profile->weights.total);
		table_cell(view->page, "%s", module->name);
		if (module->image.placed_by != PLACED_NOT)
			text_printf(&view->text, "placed by %s",
				    placed_by_name(module->image.placed_by));
		if (module->image.placed_by == PLACED_BY_VOTE)
			text_printf(&view->text, ", score %.0f", module->image.score);
		flush_cell(view);
	}
	table_end(view->page);
}

static void page_threads(struct report_view *view)
{
	static const struct column columns[] = {{"Samples", COLUMN_NUMBER},
						{"Weight", COLUMN_NUMBER},
						{"Of all", COLUMN_NUMBER},
						{"Thread", COLUMN_NUMBER},
						{"Name", COLUMN_NAME}};
	const struct process_profile *profile = view->profile;
	if (profile->threads.count > ROWS_SHOWN)
		page_heading(view->page, "By thread: the first %d of %zu", ROWS_SHOWN,
			     profile->threads.count);
	else
		page_heading(view->page, "By thread");
	table_begin(view->page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(profile->threads.count, ROWS_SHOWN); i++) {
		const struct thread *thread = profile->threads.items[i];
		struct sample_tally tally = view->analysis->profile.threads[thread->index];
		share_cells(view, tally.samples, tally.weight, profile->weights.total);
		if (thread->tid != TID_UNKNOWN)
			text_printf(&view->text, "%" PRIu64, thread->tid);
		flush_cell(view);
		table_cell(view->page, "%s", thread->name ? thread->name : "");
	}
	table_end(view->page);
}

void write_report_page(struct page *page, const struct analysis *analysis, size_t top)
{
	const struct process_profile *profile = analysis->profile.primary;
	bool many_cases = profile && profile->benchmark && analysis->profile.processes.count > 1;
	if (many_cases)
		page_cases(page, analysis);
	page_header(page, analysis, profile);
	struct report_view view = {.page = page,
				   .analysis = analysis,
				   .profile = profile,
				   .running = profile ? running_weight(profile) : 0};
	if (profile && profile->total > profile->waiting) {
		page_tiers(&view);
		page_methods(&view, top);
		page_warm_up(page, analysis, top);
	}
	if (profile && profile->total) {
		page_waiting(&view);
		page_modules(&view);
		page_threads(&view);
	}
	if (profile && profile->benchmark)
		page_iterations(&view, profile->benchmark, MAX(top, ITERATIONS_SHOWN));
	out_fail(page->out, text_check(&view.text));
	text_deinit(&view.text);
	if (!many_cases)
		page_other_processes(page, analysis);
	page_findings(page, analysis, profile ? profile->process : NULL);
}
