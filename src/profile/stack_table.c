#include "profile/stack_table.h"

#include "base/hash.h"
#include "profile/leaves.h"

static uint64_t subject_key(const struct location *location)
{
	if (location->version)
		return idmap_pair(0, location->version->method->index);
	return idmap_pair(1 + (uint32_t)location->reason * AREA_COUNT + location->area,
			  location->module ? location->module->index : ID_NONE);
}

struct clrtrace_error *frame_traits_create(const struct trace *trace, struct frame_traits **traits)
{
	AUTO(free) struct frame_traits *all = new_array(frame_count(trace), sizeof(*all));
	TRY_ALLOC(all);
	bool sees_waits = trace_samples_all_threads(trace);
	SCOPED(idmap_deinit) struct idmap subjects = {0};
	for (frame_id frame = 0; frame < frame_count(trace); frame++) {
		all[frame].subject = frame;
		if (frame < FRAME_MARKS)
			continue;
		uint64_t key = subject_key(frame_location(trace, frame));
		frame_id subject = idmap_get(&subjects, key);
		if (subject != ID_NONE) {
			all[frame] = all[subject];
			continue;
		}
		TRY(idmap_put(&subjects, key, frame));
		const struct method *method = frame_method(trace, frame);
		all[frame].named = method;
		all[frame].waiting = sees_waits && method && is_waiting_call(&method->name);
	}
	*traits = TAKE(all);
	return NULL;
}

void stack_table_deinit(struct stack_table *table)
{
	vec_free(&table->frames);
	vec_free(&table->rows);
	idmap_deinit(&table->by_hash);
}

struct clrtrace_error *stack_table_begin(struct stack_table *table, uint32_t depth,
					 frame_id **frames)
{
	TRY(vec_reserve(&table->frames, depth));
	*frames = table->frames.items + table->frames.count;
	return NULL;
}

// Two stacks with one hash only cost a row more: a tree sums equal rows.
struct clrtrace_error *stack_table_add(struct stack_table *table, uint32_t depth, uint32_t group,
				       size_t series, uint64_t samples)
{
	struct stack_row added = {table->frames.count, depth, group, {0}};
	const frame_id *frames = row_frames(table, &added);
	uint64_t hash = hash_bytes(frames, depth * sizeof(*frames)) + group;
	uint32_t index = idmap_get(&table->by_hash, hash);
	struct stack_row *row = index == ID_NONE ? NULL : &table->rows.items[index];
	if (!row || row->depth != depth || row->group != group ||
	    memcmp(row_frames(table, row), frames, depth * sizeof(*frames)) != 0) {
		TRY(idmap_put(&table->by_hash, hash, (uint32_t)table->rows.count));
		TRY(vec_push(&table->rows, added));
		table->frames.count += depth;
		row = vec_last(&table->rows);
	}
	row->samples[series] += samples;
	return NULL;
}

struct filling {
	struct stack_table *table;
	const struct frame_traits *traits;
	enum stack_detail detail;
};

static struct clrtrace_error *add_total(void *context, const struct stack_total *total)
{
	const struct filling *filling = context;
	const struct frames *stack = &total->frames;
	frame_id *frames;
	TRY(stack_table_begin(filling->table, stack->depth + 1, &frames));
	uint32_t depth = 0;
	if (stack->cut || !stack->depth)
		frames[depth++] = stack->cut ? FRAME_CUT : FRAME_NO_STACK;
	for (uint32_t i = stack->depth; i--;) {
		frame_id frame = frame_of_location(stack->locations[i]);
		const struct frame_traits *traits = &filling->traits[frame];
		if (filling->detail == STACKS_OF_SUBJECTS || !traits->named) {
			frame = traits->subject;
			if (depth && frames[depth - 1] == frame)
				continue;
		}
		frames[depth++] = frame;
	}
	bool waiting = filling->traits[frames[depth - 1]].waiting;
	return stack_table_add(filling->table, depth, total->process->index,
			       waiting ? SERIES_WAITING : SERIES_RUNNING, total->tally.samples);
}

struct clrtrace_error *stack_table_fill(struct stack_table *table,
					const struct selection *selection,
					const struct frame_traits *traits, enum stack_detail detail)
{
	struct filling filling = {table, traits, detail};
	return replay_stacks(selection->trace, &selection->filter, NULL, add_total, &filling);
}

struct clrtrace_error *stack_table_tree(const struct stack_table *table, uint32_t group,
					bool both_series, size_t max_nodes, struct call_tree *tree)
{
	AUTO_VEC walk_list walks = {0};
	vec_each(row, &table->rows) {
		struct call_walk walk = {row_frames(table, row), row->depth, 1, {row->samples[0]}};
		walk.samples[1] = both_series ? row->samples[1] : 0;
		if (row->group == group && series_sum(walk.samples))
			TRY(vec_push(&walks, walk));
	}
	return call_tree_init(tree, FRAME_ALL, &walks,
			      (struct tree_bounds){.max_nodes = max_nodes});
}
