// Diffs the runs on the two sides of each change, and those of the two modes. Each input is read
// once more at most, and a run is kept only until the last diff that needs it.
#include "commands/trend/trend.h"

#include <math.h>

enum {
	RUNS_COMPARED = 8 // of each side
};

// Of all samples: an area that gains or loses so many is listed, whatever its verdict.
#define AREA_SHIFT 0.05

struct pending_diff {
	struct trend_evidence *evidence;
	enum diff_verdict verdict; // of the change; the slow mode counts as regressed
	size_t missing;		   // runs that have not been read yet
	struct held_run *runs[SIDES][RUNS_COMPARED];
};

// A run may lie between two changes, and be in a diff of modes too.
struct held_run {
	struct run *run;
	size_t users;
};

// A diff's want of a run.
struct run_want {
	const struct trend_point *point;
	size_t diff, position;
	enum side side;
};

struct explanation {
	struct trend *trend;
	VEC(struct pending_diff) diffs;
	VEC(struct run_want) wants; // in the order of the inputs
	VEC(struct held_run) held;  // it has its full room from the start, and so never moves
};

static void explanation_deinit(struct explanation *explanation)
{
	vec_each(held, &explanation->held)
		run_destroy(held->run);
	vec_free(&explanation->held);
	vec_free(&explanation->wants);
	vec_free(&explanation->diffs);
}

const char *code_difference_name(enum code_difference difference)
{
	static const char *const names[] = {"tier", "code", "alignment", "inlinees"};
	return names[difference];
}

// Code that only moved matters if the cost did too, or its hot loop lies otherwise.
static unsigned differences_of(const struct method_diff *method)
{
	bool tier = method->sequence_changed || method->tiers_changed;
	bool code = method->code == CODE_CHANGED || method->size_changed;
	bool alignment = method_loop_realigned(method) ||
			 (method->code == CODE_RELOCATED && method_changed(method));
	bool inlinees =
		method->inlined_only[SIDE_BASE].count || method->inlined_only[SIDE_COMPARE].count;
	return (unsigned)(tier << DIFFERS_TIER | code << DIFFERS_CODE |
			  alignment << DIFFERS_ALIGNMENT | inlinees << DIFFERS_INLINEES);
}

static struct clrtrace_error *keep_method(struct trend *trend, const struct method_diff *method,
					  struct trend_evidence *evidence)
{
	SCOPED(text_deinit) struct text name = {0};
	SCOPED(text_deinit) struct text changes = {0};
	text_add_run_method(&name, method->method);
	text_add_code_changes(&changes, method);
	TRY(text_check(&name));
	TRY(text_check(&changes));
	struct trend_method kept = {
		.name = method->method->full_name,
		.module = method->method->module,
		.readable_name = text_string(&name),
		.code_changes = changes.size ? changes.bytes : NULL,
		.verdict = method->change.verdict,
		.ratio = method->change.ratio,
		.shares = {method->sides[SIDE_BASE].share, method->sides[SIDE_COMPARE].share},
		.code = method->code,
		.differences = differences_of(method),
	};
	const char **texts[] = {&kept.name, &kept.module, &kept.readable_name, &kept.code_changes};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(trend_keep(&trend->inputs, texts[i]));
	evidence->differences |= kept.differences;
	return vec_push(&evidence->methods, kept);
}

static bool is_evidence(const struct method_diff *method)
{
	double share = fmax(method->sides[SIDE_BASE].share, method->sides[SIDE_COMPARE].share);
	return method_changed(method) ||
	       (share >= HOT_SHARE &&
		(method->change.verdict == DIFF_MOVED || differences_of(method)));
}

// With `along`, what went the way of the change; else all the rest.
static struct clrtrace_error *keep_evidence(struct trend *trend, const struct diff *diff,
					    const struct pending_diff *pending, bool along)
{
	vec_each(method, &diff->methods) {
		if (is_evidence(method) && (method->change.verdict == pending->verdict) == along)
			TRY(keep_method(trend, method, pending->evidence));
	}
	vec_each(area, &diff->areas) {
		double moved = fabs(area->sides[SIDE_COMPARE].share - area->sides[SIDE_BASE].share);
		if (!(change_is_found(&area->change) || moved >= AREA_SHIFT) ||
		    (area->change.verdict == pending->verdict) != along)
			continue;
		TRY(vec_push(&pending->evidence->methods,
			     (struct trend_method){.name = diff_area_name(area->area),
						   .readable_name = diff_area_title(area->area),
						   .is_area = true,
						   .verdict = area->change.verdict,
						   .ratio = area->change.ratio,
						   .shares = {area->sides[SIDE_BASE].share,
							      area->sides[SIDE_COMPARE].share}}));
	}
	return NULL;
}

static struct clrtrace_error *compare_runs(struct trend *trend, const struct pending_diff *pending)
{
	struct trend_evidence *evidence = pending->evidence;
	const struct run *runs[SIDES][RUNS_COMPARED];
	struct run_set sets[SIDES];
	each_side(side) {
		sets[side] = (struct run_set){runs[side], evidence->points[side].count};
		for (size_t i = 0; i < sets[side].count; i++) {
			const struct run *run = runs[side][i] = pending->runs[side][i]->run;
			if (!run->partial || run->named)
				continue;
			evidence->error = "a batch was made without --benchmark";
			return NULL;
		}
	}
	SCOPED(diff_deinit) struct diff diff = {0};
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error =
		diff_init(&diff, sets[SIDE_BASE], sets[SIDE_COMPARE],
			  &(struct diff_options){.threshold = trend->threshold});
	if (error && error_is_fatal(error))
		return TAKE(error);
	if (error) {
		evidence->error = error->message;
		return trend_keep(&trend->inputs, &evidence->error);
	}
	TRY(keep_evidence(trend, &diff, pending, true));
	return keep_evidence(trend, &diff, pending, false);
}

static void release_runs(const struct pending_diff *pending)
{
	each_side(side) {
		for (size_t i = 0; i < pending->evidence->points[side].count; i++) {
			struct held_run *held = pending->runs[side][i];
			if (!--held->users)
				run_destroy(TAKE(held->run));
		}
	}
}

// `wants` are all those of one input.
static struct clrtrace_error *serve(struct explanation *explanation, const struct run_want *wants,
				    size_t count)
{
	struct trend_inputs *inputs = &explanation->trend->inputs;
	struct trend_input *input = &inputs->files.items[wants->point->input];
	SCOPED(run_list_deinit) run_list runs = {0};
	TRY(trend_input_read(inputs, input, true, &runs));
	for (const struct run_want *want = wants; want < wants + count; want++) {
		size_t ordinal = want->point->ordinal;
		if (want == wants || want->point != want[-1].point) {
			if (ordinal >= runs.count || runs.items[ordinal]->pid != want->point->pid)
				return error_new(CLRTRACE_ERROR_INPUT,
						 "%s: it changed while it was read", input->path);
			TRY(vec_push(&explanation->held,
				     (struct held_run){.run = TAKE(runs.items[ordinal])}));
		}
		struct held_run *held = vec_last(&explanation->held);
		held->users++;
		explanation->diffs.items[want->diff].runs[want->side][want->position] = held;
	}
	for (const struct run_want *want = wants; want < wants + count; want++) {
		struct pending_diff *pending = &explanation->diffs.items[want->diff];
		if (--pending->missing)
			continue;
		TRY(compare_runs(explanation->trend, pending));
		release_runs(pending);
	}
	return NULL;
}

// Which runs of a segment stand for a side. Outliers never do.
struct run_choice {
	const struct segment *segment;
	bool earliest;
	enum speed_mode mode; // MODES for any
};

static struct clrtrace_error *plan_diff(struct explanation *explanation,
					const struct trend_series *series,
					struct trend_evidence *evidence, enum diff_verdict verdict,
					const struct run_choice choices[SIDES])
{
	struct pending_diff pending = {.evidence = evidence, .verdict = verdict};
	each_side(side) {
		const struct run_choice *choice = &choices[side];
		size_t first = choice->segment->first, end = choice->segment->end;
		for (size_t i = 0; i < end - first && evidence->points[side].count < RUNS_COMPARED;
		     i++) {
			size_t index = choice->earliest ? first + i : end - 1 - i;
			const struct measurement *item = &series->levels.items[index];
			if (item->outlier || (choice->mode != MODES && item->mode != choice->mode))
				continue;
			TRY(vec_push(&explanation->wants,
				     (struct run_want){&series->points.items[index],
						       explanation->diffs.count,
						       evidence->points[side].count, side}));
			TRY(vec_push(&evidence->points[side], index));
			pending.missing++;
		}
	}
	return vec_push(&explanation->diffs, pending);
}

static struct clrtrace_error *plan_series(struct explanation *explanation,
					  struct trend_series *series)
{
	vec_each(change, &series->changes) {
		struct run_choice sides[] = {{change->before, false, MODES},
					     {change->after, true, MODES}};
		TRY(plan_diff(explanation, series, &change->evidence, change->verdict, sides));
	}
	struct run_choice modes[] = {{series->two_speeds, false, MODE_FAST},
				     {series->two_speeds, false, MODE_SLOW}};
	return series->two_speeds
		       ? plan_diff(explanation, series, &series->modes, DIFF_REGRESSED, modes)
		       : NULL;
}

static int compare_wants(const void *first, const void *second)
{
	const struct run_want *a = first, *b = second;
	ORDER_BY(a->point->input, b->point->input);
	ORDER_BY(a->point->ordinal, b->point->ordinal);
	return COMPARE(a->diff, b->diff);
}

struct clrtrace_error *trend_explain(struct trend *trend)
{
	SCOPED(explanation_deinit) struct explanation explanation = {.trend = trend};
	vec_each(series, &trend->series)
		TRY(plan_series(&explanation, series));
	vec_sort(&explanation.wants, compare_wants);
	const struct run_want *wants = explanation.wants.items;
	size_t count = explanation.wants.count;
	TRY(vec_reserve(&explanation.held, count + 1));
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && wants[end].point->input == wants[first].point->input)
			end++;
		TRY(serve(&explanation, &wants[first], end - first));
	}
	return NULL;
}
