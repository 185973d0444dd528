#include "commands/diff/flame.h"

#include <math.h>

static struct clrtrace_error *find_frame(struct diff_flame *flame, struct diff_frame wanted,
					 frame_id *frame)
{
	const char **texts[] = {&wanted.module, &wanted.name.type, &wanted.name.method,
				&wanted.name.signature};
	text_cut(&flame->key, 0);
	text_printf(&flame->key, "%d %d", wanted.reason, wanted.area);
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		if (*texts[i])
			TRY_ALLOC(*texts[i] = pool_add(&flame->strings, *texts[i]));
		text_printf(&flame->key, " %" PRIu32, *texts[i] ? pool_id(*texts[i]) : ID_NONE);
	}
	TRY(text_check(&flame->key));
	const char *key = pool_add(&flame->keys, text_string(&flame->key));
	TRY_ALLOC(key);
	*frame = FRAME_MARKS + pool_id(key);
	return pool_id(key) < flame->frames.count ? NULL : vec_push(&flame->frames, wanted);
}

static struct diff_frame frame_of_method(const struct run_method *method)
{
	return (struct diff_frame){.module = method->module, .name = method->name};
}

static struct diff_frame frame_of_trace(const struct location *location)
{
	const char *module = location->module ? location->module->name : NULL;
	if (location->version)
		return (struct diff_frame){.module = module,
					   .name = location->version->method->name};
	return (struct diff_frame){
		.module = module, .reason = location->reason, .area = location->area};
}

static struct clrtrace_error *add_stack(struct diff_flame *flame, enum side side,
					const frame_list *frames, uint64_t samples, uint64_t weight)
{
	struct stack_sum sum = {
		.series = side == SIDE_COMPARE, .samples = samples, .weight = weight};
	TRY(stack_tree_intern(&flame->stacks, frames, &sum.stack));
	return stack_tree_add(&flame->stacks, sum);
}

// What a frame of the trace is in the flame graph that last met it.
struct renamed_frame {
	const struct diff_flame *flame;
	frame_id frame;
};

struct flame_filling {
	struct diff_flame *const *flames;
	enum side side;
	const struct trace *trace;
	const struct frame_traits *traits;
	struct renamed_frame *renamed;
	frame_list *frames;
};

static struct clrtrace_error *add_total(void *context, const struct stack_total *total)
{
	const struct flame_filling *filling = context;
	struct diff_flame *flame = filling->flames[total->process->index];
	if (!flame)
		return NULL;
	TRY(frames_of_stack(&total->frames, filling->traits, FOLD_ALL, filling->frames));
	if (stack_waits(filling->trace, filling->traits, &total->frames))
		return NULL;
	vec_each(frame, filling->frames) {
		const struct location *location = frame_location(filling->trace, *frame);
		if (!location)
			continue;
		struct renamed_frame *renamed = &filling->renamed[*frame];
		if (renamed->flame != flame)
			TRY(find_frame(flame, frame_of_trace(location), &renamed->frame));
		renamed->flame = flame;
		*frame = renamed->frame;
	}
	return add_stack(flame, filling->side, filling->frames, total->tally.samples,
			 total->tally.weight);
}

struct clrtrace_error *diff_flames_add(struct diff_flame *const *flames, enum side side,
				       const struct analysis *analysis)
{
	const struct trace *trace = analysis->trace;
	for (size_t i = 0; i < trace->processes.count; i++) {
		if (flames[i])
			flames[i]->traces++;
	}
	AUTO(free) struct frame_traits *traits = NULL;
	TRY(frame_traits_create(trace, &traits));
	frame_traits_mark_waits(traits, &analysis->profile);
	AUTO(free) struct renamed_frame *renamed = new_array(frame_count(trace), sizeof(*renamed));
	TRY_ALLOC(renamed);
	AUTO_VEC frame_list frames = {0};
	struct flame_filling filling = {flames, side, trace, traits, renamed, &frames};
	return replay_stacks(trace, &analysis->selection.filter, NULL, add_total, &filling);
}

struct clrtrace_error *diff_flame_join(struct diff_flame *flame, enum side side,
				       const struct diff_flame *from)
{
	flame->traces += from->traces;
	AUTO_VEC frame_list renamed = {0};
	vec_each(frame, &from->frames) {
		TRY(vec_push(&renamed, 0));
		TRY(find_frame(flame, *frame, vec_last(&renamed)));
	}
	AUTO_VEC frame_list frames = {0};
	vec_each(sum, &from->stacks.sums) {
		TRY(stack_tree_frames(&from->stacks, sum->stack, &frames));
		vec_each(frame, &frames) {
			if (*frame >= FRAME_MARKS && renamed.items)
				*frame = renamed.items[*frame - FRAME_MARKS];
		}
		TRY(add_stack(flame, side, &frames, sum->samples, sum->weight));
	}
	return NULL;
}

static struct clrtrace_error *add_flat_stack(struct diff_flame *flame, enum side side,
					     const struct run *run, const char *root,
					     struct diff_frame leaf, struct run_tally self)
{
	uint64_t samples = (uint64_t)fmin(self.samples, 0x1p63);
	if (!samples)
		return NULL;
	frame_id frames[2];
	TRY(find_frame(flame, (struct diff_frame){.module = root}, &frames[0]));
	TRY(find_frame(flame, leaf, &frames[1]));
	return add_stack(flame, side, &(frame_list){.items = frames, .count = 2}, samples,
			 run->weight > 0 ? (uint64_t)round(fmin(self.weight, 0x1p63)) : samples);
}

// A run keeps no module for its unnamed samples, so their area stands in for it.
static struct clrtrace_error *add_flat_run(struct diff_flame *flame, enum side side,
					   const struct run *run)
{
	vec_each(method, &run->methods) {
		if (!method->waiting)
			TRY(add_flat_stack(
				flame, side, run, method->module, frame_of_method(method),
				(struct run_tally){(double)method->self, method->weight}));
	}
	vec_each(row, &run->unnamed) {
		struct diff_frame leaf = {.module = area_name(row->area), .reason = row->reason};
		struct run_tally self = {row->self.samples,
					 row->self.weight * run_mean_weight(run)};
		TRY(add_flat_stack(flame, side, run, "unnamed", leaf, self));
	}
	return NULL;
}

static double mean_sample_cost(const struct diff *diff, struct run_set runs)
{
	double samples = 0, cost = 0;
	for (size_t i = 0; diff->per_operation && i < runs.count; i++) {
		samples += (double)run_working_samples(runs.items[i]);
		cost += (double)run_working_samples(runs.items[i]) * run_sample_cost(runs.items[i]);
	}
	return (samples > 0 ? cost / samples : 1) / (double)runs.count;
}

// Finds the mean weight of each side's samples. If all weigh the same, they are counted instead.
static void find_mean_weights(struct stack_tree *stacks, double means[SIDES])
{
	double weights[SIDES] = {0}, samples[SIDES] = {0};
	bool uniform = true;
	vec_each(sum, &stacks->sums) {
		uniform &= sum->weight ==
			   stacks->sums.items->weight / stacks->sums.items->samples * sum->samples;
		weights[sum->series] += (double)sum->weight;
		samples[sum->series] += (double)sum->samples;
	}
	vec_each(sum, &stacks->sums)
		sum->weight = uniform ? sum->samples : sum->weight;
	each_side(side)
		means[side] = uniform || !(weights[side] > 0) ? 1 : weights[side] / samples[side];
}

struct clrtrace_error *diff_flame_finish(struct diff_flame *flame, const struct diff *diff,
					 size_t nodes)
{
	const struct diff_side *sides = diff->sides;
	flame->by_module =
		flame->traces < sides[SIDE_BASE].runs.count + sides[SIDE_COMPARE].runs.count;
	if (flame->by_module) {
		stack_tree_deinit(&flame->stacks);
		each_side(side)
			for (size_t i = 0; i < sides[side].runs.count; i++)
				TRY(add_flat_run(flame, side, sides[side].runs.items[i]));
	}
	double means[SIDES];
	find_mean_weights(&flame->stacks, means);
	// Whole runs are shown in samples of the base's mean weight, so that the sides compare.
	each_side(side)
		flame->sample_costs[side] = mean_sample_cost(diff, sides[side].runs) /
					    means[diff->per_operation ? side : SIDE_BASE];
	vec_each(method, &diff->methods) {
		frame_id frame = FRAME_MARKS;
		TRY(find_frame(flame, frame_of_method(method->method), &frame));
		flame->frames.items[frame - FRAME_MARKS].method = method;
	}
	TRY(stack_tree_flame(&flame->stacks, 0, true, nodes, &flame->tree));
	double unit = fmax(means[SIDE_BASE], 1);
	flame->tree.min_weight = (uint64_t)ceil((double)flame->tree.min_weight / unit);
	flame->tree.merged_weight = (uint64_t)ceil((double)flame->tree.merged_weight / unit);
	vec_each(node, &flame->tree.nodes)
		if (node->frame >= FRAME_MARKS)
			flame->frames.items[node->frame - FRAME_MARKS].in_tree = true;
	return NULL;
}

void diff_flame_deinit(struct diff_flame *flame)
{
	vec_free(&flame->tree.nodes);
	vec_free(&flame->frames);
	stack_tree_deinit(&flame->stacks);
	pool_deinit(&flame->keys);
	pool_deinit(&flame->strings);
	text_deinit(&flame->key);
}
