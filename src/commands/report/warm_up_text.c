// The report's sections on warm-up: when it ended, what it cost, and what it left behind.
#include "commands/report/output.h"
#include "profile/first_tier.h"
#include "render/frame_names.h"
#include "render/names.h"

enum {
	PERIODS_SHOWN = 8,
	FIRST_TIER_SHOWN = 5
};

static struct brief moment(const struct trace *trace, int64_t time_ns)
{
	return duration((double)(time_ns - trace->start_ns));
}

static void add_cost(struct text *text, const struct trace *trace, struct sample_tally part,
		     struct sample_tally whole)
{
	text_printf(text, "%s (%s)",
		    weight_text(trace, shown_weight(trace, part.samples, part.weight)).text,
		    percent(part.weight, whole.weight).text);
}

static void add_verdict(struct text *text, const struct trace *trace, const struct warm_up *warm_up)
{
	const struct warm_up_samples *during = &warm_up->during, *all = &warm_up->all;
	bool over = warm_up->state == WARM_UP_OVER;
	bool jit_last = warm_up->jit_until_ns > warm_up->early_until_ns;
	if (over)
		text_printf(text, "Warm after %s%s.", moment(trace, warm_up->end_ns).text,
			    jit_last ? ", when the JIT fell quiet" : "");
	else
		text_printf(text, "Not warm before the samples end, or only just%s.",
			    jit_last ? ": the JIT is still busy" : "");
	if (!all->early.samples && !all->jit.samples)
		return;
	text_add(text, over ? " Until then early code took " : " Early code took ");
	add_cost(text, trace, during->early, during->running);
	if (all->jit.samples) {
		text_add(text, " and the JIT ");
		add_cost(text, trace, during->jit, during->running);
	}
	uint64_t after = all->running.weight - during->running.weight;
	if (over)
		text_printf(text, "; afterwards %s",
			    percent(all->early.weight - during->early.weight, after).text);
	if (over && all->jit.samples)
		text_printf(text, " and %s",
			    percent(all->jit.weight - during->jit.weight, after).text);
	text_add_char(text, '.');
}

static void share_cell(struct page *page, uint64_t part, uint64_t whole)
{
	table_text(page, part ? percent(part, whole).text : "");
}

static void period_row(struct page *page, const struct time_bucket *buckets, size_t count)
{
	struct time_bucket sum = {0};
	uint64_t compiled = 0, whole = 0;
	for (const struct time_bucket *bucket = buckets; bucket < buckets + count; bucket++) {
		sum.running += bucket->running;
		add_weight(&sum.in_jit, bucket->in_jit);
		add_weight(&whole, add_saturating(bucket->in_jit, bucket->unnamed));
		for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
			add_weight(&sum.by_tier[tier], bucket->by_tier[tier]);
			add_weight(&whole, bucket->by_tier[tier]);
			compiled += bucket->compilations[tier];
		}
	}
	const uint64_t *by_tier = sum.by_tier;
	table_text(page, commas(sum.running).text);
	share_cell(page, by_tier[TIER_READY_TO_RUN], whole);
	share_cell(page, by_tier[TIER_0], whole);
	share_cell(page, add_saturating(by_tier[TIER_0_INSTRUMENTED], by_tier[TIER_1_INSTRUMENTED]),
		   whole);
	share_cell(page, by_tier[TIER_1_OSR], whole);
	share_cell(page, by_tier[TIER_1], whole);
	share_cell(page, by_tier[TIER_FULL_OPTS], whole);
	share_cell(page, by_tier[TIER_MIN_OPTS], whole);
	share_cell(page, sum.in_jit, whole);
	table_text(page, compiled ? commas(compiled).text : "");
}

// The rows divide the warm-up. All that follows it is one row, however long it is.
static void page_periods(struct page *page, const struct trace *trace,
			 const struct timeline *timeline, const struct warm_up *warm_up)
{
	static const struct column columns[] = {
		{"From ms", COLUMN_NUMBER},    {"Samples", COLUMN_NUMBER},
		{"ReadyToRun", COLUMN_NUMBER}, {"Tier0", COLUMN_NUMBER},
		{"Instr.", COLUMN_NUMBER},     {"OSR", COLUMN_NUMBER},
		{"Tier1", COLUMN_NUMBER},      {"FullOpts", COLUMN_NUMBER},
		{"MinOpts", COLUMN_NUMBER},    {"JIT", COLUMN_NUMBER},
		{"Jitted", COLUMN_NUMBER}};
	struct time_grid grid = {timeline->start_ns, timeline->bucket_ns, timeline->buckets.count};
	size_t warming = grid.count;
	if (warm_up->state == WARM_UP_OVER)
		warming = MIN(warming, time_grid_step(grid, warm_up->end_ns - 1) + 1);
	size_t each = (warming + PERIODS_SHOWN - 2) / (PERIODS_SHOWN - 1);
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t first = 0, next; first < grid.count; first = next) {
		next = first < warming ? MIN(first + each, warming) : grid.count;
		table_cell(page, "%.1f", trace_ms(trace, time_grid_edge(grid, first)));
		period_row(page, &timeline->buckets.items[first], next - first);
	}
	table_end(page);
}

static void page_first_tier(struct page *page, const struct process_profile *profile,
			    const first_tier_list *methods, size_t top)
{
	static const struct column columns[] = {{"Self", COLUMN_NUMBER},
						{"Share", COLUMN_NUMBER},
						{"Method", COLUMN_NAME},
						{"Tier", COLUMN_TEXT},
						{"Why", COLUMN_NOTE}};
	size_t count = MIN(methods->count, top);
	if (!count)
		return;
	if (count < methods->count)
		page_heading(page, "Hot code that never left its first tier: %zu of %zu", count,
			     methods->count);
	else
		page_heading(page, "Hot code that never left its first tier");
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < count; i++) {
		const struct method_row *row = methods->items[i].row;
		table_text(page, commas(row->self.samples).text);
		table_text(page, percent(row->self.weight, running_weight(profile)).text);
		table_text(page, page_string(page, text_add_method, row->method));
		table_text(page, tier_name(row->method->versions->tier));
		table_text(page, first_tier_reason_text(methods->items[i].reason));
	}
	table_end(page);
}

static struct clrtrace_error *fill_timeline(struct timelines *timelines,
					    const struct analysis *analysis, bool fold_native)
{
	AUTO(free) struct frame_traits *traits = NULL;
	TRY(frame_traits_create(analysis->trace, &traits));
	frame_traits_mark_waits(traits, &analysis->profile);
	struct selection selection = analysis->selection;
	selection.filter.fold_native = fold_native;
	TRY(vec_push(&timelines->all,
		     (struct timeline){.process = analysis->profile.primary->process}));
	return timelines_fill(timelines, &selection, traits);
}

static struct clrtrace_error *write_sections(struct page *page, const struct analysis *analysis,
					     size_t top)
{
	const struct process_profile *profile = analysis->profile.primary;
	const struct warm_up *warm_up = analysis_warm_up(analysis, profile->process);
	if (!warm_up || !profile->by_area[AREA_MANAGED])
		return NULL;
	SCOPED(timelines_deinit) struct timelines recorded = {0};
	SCOPED(timelines_deinit) struct timelines folded = {0};
	TRY(fill_timeline(&recorded, analysis, false));
	if (warm_up->state == WARM_UP_OVER || warm_up->state == WARM_UP_NOT_OVER) {
		page_heading(page, "Warm-up");
		page_paragraph(page, STYLE_PLAIN, "%s",
			       page_string(page, add_verdict, analysis->trace, warm_up));
		page_periods(page, analysis->trace, recorded.all.items, warm_up);
	}
	bool fold_native = analysis->selection.filter.fold_native;
	if (fold_native)
		TRY(fill_timeline(&folded, analysis, true));
	AUTO_VEC first_tier_list methods = {0};
	TRY(first_tier_methods_find(&analysis->selection, profile,
				    fold_native ? &folded : &recorded, &methods));
	page_first_tier(page, profile, &methods, top);
	return NULL;
}

void page_warm_up(struct page *page, const struct analysis *analysis, size_t top)
{
	// A quarter as many as there are hot methods.
	out_fail(page->out,
		 write_sections(page, analysis, MAX(MIN(top, FIRST_TIER_SHOWN), top / 4)));
}
