#include "commands/diff/cases.h"

#include "profile/case_pairs.h"

// `among` is how many cases its runs were picked from for want of a match, or 1.
static struct clrtrace_error *take_side(struct case_diffs *cases, struct diff_inputs *inputs,
					const struct case_pair *pair, enum side side, size_t among)
{
	struct case_diff *item = vec_last(&cases->items);
	const struct run **runs = arena_array(&cases->arena, pair->counts[side] + 1, sizeof(*runs));
	TRY_ALLOC(runs);
	item->ids[side] = case_pair_side(pair, side);
	item->runs[side] = (struct run_set){runs, pair->counts[side]};
	for (size_t i = 0; i < pair->counts[side]; i++) {
		struct measured_run *measured =
			&inputs->measured.items[pair->members[side][i].index];
		measured->run->benchmarks = among;
		runs[i] = measured->run;
		TRY(diff_flame_join(&item->flame, side, &measured->flame));
	}
	return NULL;
}

static struct clrtrace_error *begin_case(struct case_diffs *cases, struct benchmark_case id)
{
	const char *label = benchmark_case_label(&cases->arena, id);
	TRY_ALLOC(label);
	return vec_push(&cases->items, (struct case_diff){.label = label});
}

// Without a case in common, each side gives the first that was read: its first input's busiest.
static struct clrtrace_error *take_first_cases(struct case_diffs *cases, struct diff_inputs *inputs,
					       const struct case_pairs *paired)
{
	const struct case_pair *first[SIDES] = {0};
	size_t counts[SIDES] = {0};
	vec_each(pair, &paired->pairs) {
		enum side side = pair->counts[SIDE_BASE] ? SIDE_BASE : SIDE_COMPARE;
		if (pair > paired->pairs.items && same_text(pair->id.name, pair[-1].id.name) &&
		    !pair[-1].counts[side])
			return error_new(CLRTRACE_ERROR_USAGE,
					 "the sides ran %s under different jobs, and one of them "
					 "under several: choose with --base-job and --compare-job",
					 pair->id.name ? pair->id.name : "their benchmark");
		if (!counts[side]++ ||
		    pair->members[side]->index < first[side]->members[side]->index)
			first[side] = pair;
	}
	if (!first[SIDE_BASE] || !first[SIDE_COMPARE])
		return error_new(CLRTRACE_ERROR_USAGE,
				 "no benchmark case matches on the side of --%s",
				 first[SIDE_BASE] ? "compare" : "base");
	TRY(begin_case(cases, first[SIDE_BASE]->id));
	each_side(side)
		TRY(take_side(cases, inputs, first[side], side, counts[side]));
	return NULL;
}

static struct clrtrace_error *take_cases(struct case_diffs *cases, struct diff_inputs *inputs)
{
	SCOPED(case_pairs_deinit) struct case_pairs paired = {0};
	for (size_t i = 0; i < inputs->measured.count; i++) {
		const struct measured_run *measured = &inputs->measured.items[i];
		each_side(side) {
			if (measured->sides & side_bit(side))
				TRY(vec_push(
					&paired.members,
					(struct case_member){run_case(measured->run), side, i}));
		}
	}
	TRY(case_pairs_find(&paired));
	if (!paired.whole)
		return take_first_cases(cases, inputs, &paired);
	vec_each(pair, &paired.pairs) {
		TRY(begin_case(cases, pair->id));
		each_side(side)
			TRY(take_side(cases, inputs, pair, side, 1));
	}
	return NULL;
}

static struct clrtrace_error *take_whole_runs(struct case_diffs *cases, struct diff_inputs *inputs)
{
	TRY(vec_push(&cases->items, (struct case_diff){.flame = inputs->whole_flame}));
	inputs->whole_flame = (struct diff_flame){0};
	each_side(side)
		cases->items.items->runs[side] =
			(struct run_set){inputs->whole[side].items, inputs->whole[side].count};
	return NULL;
}

// 0 unless it regressed or improved.
static double size_of_change(const struct diff *diff)
{
	double size = log(diff_judged_whole(diff)->ratio);
	return isnan(size)			 ? 0
	       : diff->verdict == DIFF_REGRESSED ? size
	       : diff->verdict == DIFF_IMPROVED	 ? -size
						 : 0;
}

static int compare_cases(const void *first, const void *second)
{
	const struct case_diff *a = first, *b = second;
	ORDER_BY(b->compared, a->compared);
	if (a->compared) {
		ORDER_BY(a->diff.verdict, b->diff.verdict);
		ORDER_BY(size_of_change(&b->diff), size_of_change(&a->diff));
	}
	return compare_text(a->label, b->label);
}

struct clrtrace_error *case_diffs_init(struct case_diffs *cases, struct diff_inputs *inputs,
				       const struct diff_options *options)
{
	TRY(!inputs->unmeasured ? take_cases(cases, inputs) : take_whole_runs(cases, inputs));
	vec_each(item, &cases->items) {
		item->compared = item->runs[SIDE_BASE].count && item->runs[SIDE_COMPARE].count;
		cases->compared += item->compared;
	}
	struct diff_options shared = *options;
	shared.comparisons = cases->compared;
	vec_each(item, &cases->items) {
		if (!item->compared)
			continue;
		TRY(diff_init(&item->diff, item->runs[SIDE_BASE], item->runs[SIDE_COMPARE],
			      &shared));
		cases->by_verdict[item->diff.verdict]++;
	}
	vec_sort(&cases->items, compare_cases);
	return NULL;
}

void case_diffs_deinit(struct case_diffs *cases)
{
	vec_each(item, &cases->items) {
		diff_flame_deinit(&item->flame);
		diff_deinit(&item->diff);
	}
	vec_free(&cases->items);
	arena_deinit(&cases->arena);
}
