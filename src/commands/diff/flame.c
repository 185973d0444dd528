#include "commands/diff/flame.h"

#include "render/html/shell.h"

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

struct clrtrace_error *diff_flame_add(struct diff_flame *flame, enum side side,
				      const struct analysis *analysis)
{
	flame->traces++;
	if (!analysis->profile.primary)
		return NULL;
	AUTO(free) struct frame_traits *traits = NULL;
	TRY(frame_traits_create(analysis->trace, &traits));
	SCOPED(stack_table_deinit) struct stack_table own = {0};
	TRY(stack_table_fill(&own, &analysis->selection, traits, STACKS_OF_SUBJECTS));
	AUTO(free) frame_id *renamed = new_array(frame_count(analysis->trace), sizeof(*renamed));
	TRY_ALLOC(renamed);
	for (frame_id mark = 0; mark < FRAME_MARKS; mark++)
		renamed[mark] = mark;

	vec_each(row, &own.rows) {
		uint64_t samples = row->samples[SERIES_RUNNING];
		if (row->group != analysis->profile.primary->process->index || !samples)
			continue;
		frame_id *frames;
		TRY(stack_table_begin(&flame->stacks, row->depth, &frames));
		for (uint32_t i = 0; i < row->depth; i++) {
			frame_id frame = row_frames(&own, row)[i];
			if (!renamed[frame])
				TRY(find_frame(
					flame,
					frame_of_trace(frame_location(analysis->trace, frame)),
					&renamed[frame]));
			frames[i] = renamed[frame];
		}
		TRY(stack_table_add(&flame->stacks, row->depth, 0, side, samples));
	}
	return NULL;
}

static struct clrtrace_error *add_flat_run(struct diff_flame *flame, enum side side,
					   const struct run *run)
{
	vec_each(method, &run->methods) {
		if (method->waiting || !method->self)
			continue;
		frame_id *frames;
		TRY(stack_table_begin(&flame->stacks, 2, &frames));
		TRY(find_frame(flame, (struct diff_frame){.module = method->module}, &frames[0]));
		TRY(find_frame(flame, frame_of_method(method), &frames[1]));
		TRY(stack_table_add(&flame->stacks, 2, 0, side, method->self));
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

struct clrtrace_error *diff_flame_finish(struct diff_flame *flame, const struct diff *diff)
{
	const struct diff_side *sides = diff->sides;
	flame->by_module =
		flame->traces < sides[SIDE_BASE].runs.count + sides[SIDE_COMPARE].runs.count;
	if (flame->by_module) {
		stack_table_deinit(&flame->stacks);
		flame->stacks = (struct stack_table){0};
		each_side(side)
			for (size_t i = 0; i < sides[side].runs.count; i++)
				TRY(add_flat_run(flame, side, sides[side].runs.items[i]));
	}
	each_side(side)
		flame->sample_costs[side] = mean_sample_cost(diff, sides[side].runs);
	vec_each(method, &diff->methods) {
		frame_id frame = FRAME_MARKS;
		TRY(find_frame(flame, frame_of_method(method->method), &frame));
		flame->frames.items[frame - FRAME_MARKS].method = method;
	}
	TRY(stack_table_tree(&flame->stacks, 0, true, HTML_NODES, &flame->tree));
	vec_each(node, &flame->tree.nodes)
		if (node->frame >= FRAME_MARKS)
			flame->frames.items[node->frame - FRAME_MARKS].in_tree = true;
	return NULL;
}

void diff_flame_deinit(struct diff_flame *flame)
{
	call_tree_deinit(&flame->tree);
	vec_free(&flame->frames);
	stack_table_deinit(&flame->stacks);
	pool_deinit(&flame->keys);
	pool_deinit(&flame->strings);
	text_deinit(&flame->key);
}
