#include "commands/diff/judge.h"

const char *diff_verdict_name(enum diff_verdict verdict)
{
	static const char *const names[] = {"regressed", "improved", "inconclusive",
					    "unchanged", "moved",    NULL};
	return names[verdict];
}

const char *diff_area_name(enum diff_area area)
{
	static const char *const names[] = {"jit", "runtime", "stubs", "kernel", "native"};
	return names[area];
}

const char *diff_area_title(enum diff_area area)
{
	static const char *const titles[] = {"the JIT", "the runtime", "stubs", "the kernel",
					     "other native code"};
	return titles[area];
}

static void describe_side(struct diff *diff, enum side side)
{
	struct diff_side *result = &diff->sides[side];
	double runs = (double)result->runs.count;
	result->weight_unit = result->runs.items[0]->weight_unit;
	vec_each(each, &result->runs) {
		const struct run *run = *each;
		if (!same_text(run->weight_unit, result->weight_unit))
			result->weight_unit = NULL;
		result->weight += (double)run_working_samples(run) * run_mean_weight(run) / runs;
		result->samples += (double)run_working_samples(run);
		result->lost += run_lost_samples(run) / runs;
		result->ns_per_op += diff->per_operation ? run_ns_per_op(run) / runs : (double)NAN;
		result->cpu_ns_per_op +=
			diff->per_operation ? run_cpu_ns_per_op(run) / runs : (double)NAN;
		result->has_losses |= run->has_losses;
		result->hidden += run->hidden / runs;
		vec_each(method, &run->methods) {
			for (enum tier tier = 0; tier < TIER_COUNT && !method->waiting; tier++)
				result->by_tier[tier] += method->by_tier[tier];
		}
	}
	result->samples /= runs;
}

static bool is_worth_listing(const struct diff_row *row, const struct method_diff *method)
{
	return series_samples(&row->self) > 0 || method_appeared(method) ||
	       method_vanished(method) || method_code_changed(method);
}

static bool row_matches(struct pattern *pattern, enum pattern_reading reading,
			const struct diff_row *row)
{
	struct spelled_method spelled = spelled_run_method(row->any);
	return spelled_method_matches(pattern, reading, &spelled);
}

static enum pattern_reading reading_of(const struct diff_table *table, struct pattern *pattern)
{
	for (enum pattern_reading reading = 0; reading < READING_COUNT; reading++) {
		vec_each(row, &table->rows) {
			if (row_matches(pattern, reading, row))
				return reading;
		}
	}
	return READING_RUNTIME;
}

static struct clrtrace_error *list_methods(struct diff_table *table, struct diff *diff,
					   const struct diff_options *options)
{
	// Rows point into the list, so it must not move.
	TRY(vec_reserve(&diff->methods, table->rows.count + 1));
	enum pattern_reading reading = reading_of(table, options->method);
	vec_each(row, &table->rows) {
		row->wanted = row_matches(options->method, reading, row) &&
			      pattern_matches(options->module, row->any->module);
		// The others still set the scale, and may have taken over work.
		if (!row->wanted && !(series_samples(&row->self) > 0))
			continue;
		TRY(vec_push(&diff->methods, (struct method_diff){0}));
		TRY(describe_method(table, row, diff, vec_last(&diff->methods)));
		TRY(compare_code(table, row, &diff->arena, vec_last(&diff->methods)));
		if (is_worth_listing(row, vec_last(&diff->methods)))
			row->listed = vec_last(&diff->methods);
		else
			diff->methods.count--;
	}
	TRY(pattern_check(options->method));
	return pattern_check(options->module);
}

static struct clrtrace_error *list_areas(const struct diff_table *table, struct diff *diff)
{
	for (enum diff_area area = 0; area < DIFF_AREAS; area++) {
		struct area_diff entry = {.area = area};
		each_side(side)
			entry.sides[side] = series_cost(&table->areas[area], table, diff, side);
		if (series_samples(&table->areas[area]) > 0)
			TRY(vec_push(&diff->areas, entry));
	}
	return NULL;
}

static void method_diff_deinit(struct method_diff *method)
{
	each_side(side) {
		vec_free(&method->inlined_only[side]);
		vec_free(&method->refused[side]);
	}
}

// After this the rows no longer point to their entries.
static void drop_unwanted_methods(const struct diff_table *table, struct diff *diff)
{
	diff->methods.count = 0;
	vec_each(row, &table->rows) {
		if (row->listed && row->wanted)
			diff->methods.items[diff->methods.count++] = *row->listed;
		else if (row->listed)
			method_diff_deinit(row->listed);
	}
}

static double share_of(const struct method_diff *method)
{
	return fmax(method->sides[SIDE_BASE].share, 0) + fmax(method->sides[SIDE_COMPARE].share, 0);
}

static bool leads(const struct method_diff *method)
{
	return method_is_hot(method) && method_has_new_code(method) &&
	       method->change.verdict != DIFF_NO_VERDICT;
}

static double rank_of(const struct method_diff *method)
{
	return method_changed(method) || leads(method) ? fabs(method_impact(method))
						       : share_of(method);
}

static int compare_methods(const void *first, const void *second)
{
	const struct method_diff *a = first, *b = second;
	ORDER_BY(MIN(a->change.verdict, DIFF_INCONCLUSIVE),
		 MIN(b->change.verdict, DIFF_INCONCLUSIVE));
	ORDER_BY(leads(b), leads(a));
	ORDER_BY(rank_of(b), rank_of(a));
	return run_method_order(a->method, b->method);
}

// Folding moves samples between methods, which would read as a change of their cost.
static struct clrtrace_error *check_folded_alike(const struct diff *diff)
{
	const struct run *by_folding[2] = {0};
	each_side(side) {
		vec_each(run, &diff->sides[side].runs)
			by_folding[(*run)->folded_native] = *run;
	}
	if (!by_folding[false] || !by_folding[true])
		return NULL;
	return error_new(CLRTRACE_ERROR_USAGE,
			 "the report of %s was stored with --fold-native, and the run of %s is not "
			 "folded. Use that option for all runs, or for none",
			 by_folding[true]->path, by_folding[false]->path);
}

struct clrtrace_error *diff_init(struct diff *diff, struct run_set base, struct run_set compare,
				 const struct diff_options *options)
{
	*diff = (struct diff){.threshold = options->threshold,
			      .listings = options->listings,
			      .filtered = options->method || options->module,
			      .comparisons = MAX(options->comparisons, 1),
			      .sides = {{.runs = base}, {.runs = compare}}};
	TRY(check_folded_alike(diff));
	SCOPED(diff_table_deinit) struct diff_table table = {0};
	TRY(diff_table_init(&table, diff));
	each_side(side)
		describe_side(diff, side);
	TRY(list_methods(&table, diff, options));
	if (!diff->filtered)
		TRY(list_areas(&table, diff));
	TRY(judge_changes(&table, diff));
	drop_unwanted_methods(&table, diff);
	vec_sort(&diff->methods, compare_methods);
	conclude_diff(diff);
	return add_notes(diff);
}

void diff_deinit(struct diff *diff)
{
	vec_each(method, &diff->methods)
		method_diff_deinit(method);
	vec_free(&diff->methods);
	vec_each(group, &diff->groups)
		vec_free(&group->members);
	vec_free(&diff->groups);
	vec_free(&diff->areas);
	vec_free(&diff->notes);
	arena_deinit(&diff->arena);
}
