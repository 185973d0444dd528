#include "commands/report/calls.h"

// With many trees each gets fewer nodes, so that a pattern such as "." has an answer of a sane
// size.
enum {
	NODES_OF_ALL_TREES = 500000,
	NODES_OF_ONE_TREE_AT_LEAST = 100
};

// The walks of one matched method.
struct gathering {
	walk_list walks;
	frame_id subject;
	const struct stack_row *last_row;
};

struct gatherings {
	VEC(struct gathering) all;   // as the list of methods
	struct gathering **by_frame; // NULL for a frame that did not match
};

static void gatherings_deinit(struct gatherings *gatherings)
{
	vec_each(gathering, &gatherings->all)
		vec_free(&gathering->walks);
	vec_free(&gatherings->all);
	free(gatherings->by_frame);
}

const char *direction_name(enum direction direction)
{
	return direction == CALLERS ? "callers" : "callees";
}

static int compare_methods(const void *left, const void *right)
{
	const struct method_calls *a = left, *b = right;
	ORDER_BY(b->inclusive, a->inclusive);
	return COMPARE(a->method->index, b->method->index);
}

static struct clrtrace_error *
match_methods(struct calls *calls, const struct process_profile *profile, enum direction direction)
{
	struct pattern *pattern = calls->query->patterns[direction];
	AUTO_VEC method_calls_list found = {0};
	vec_each(row, &profile->methods)
		if (row->inclusive && pattern_matches(pattern, row->method->full_name))
			TRY(vec_push(&found, (struct method_calls){.process = profile->process,
								   .method = row->method,
								   .self = row->self.samples,
								   .inclusive = row->inclusive}));
	vec_sort(&found, compare_methods);
	calls->matched[direction] += found.count;
	for (size_t i = 0; i < MIN(found.count, calls->query->top); i++)
		TRY(vec_push(&calls->methods[direction], found.items[i]));
	return pattern_check(pattern);
}

static struct clrtrace_error *gatherings_init(struct gatherings *gatherings,
					      const struct trace *trace,
					      const method_calls_list *methods,
					      const struct frame_traits *traits)
{
	gatherings->by_frame = new_array(frame_count(trace), sizeof(*gatherings->by_frame));
	TRY_ALLOC(gatherings->by_frame);
	vec_each(item, methods) {
		frame_id subject = method_subject(traits, item->method);
		TRY(vec_push(&gatherings->all, (struct gathering){.subject = subject}));
	}
	vec_each(gathering, &gatherings->all)
		gatherings->by_frame[gathering->subject] = gathering;
	return NULL;
}

static struct clrtrace_error *gather(struct gatherings *gatherings, const struct stack_table *table,
				     const struct stack_row *row, enum direction direction)
{
	int32_t step = direction == CALLERS ? -1 : 1;
	for (uint32_t left = row->depth; left--;) {
		const frame_id *at =
			row_frames(table, row) + (step < 0 ? left : row->depth - 1 - left);
		struct gathering *gathering = gatherings->by_frame[*at];
		if (!gathering || gathering->last_row == row)
			continue;
		gathering->last_row = row;
		struct call_walk walk = {
			left ? at + step : at, left, step, {row->samples[0], row->samples[1]}};
		TRY(vec_push(&gathering->walks, walk));
	}
	return NULL;
}

static struct clrtrace_error *grow_trees(struct calls *calls, const struct stack_table *table,
					 const struct frame_traits *traits,
					 enum direction direction)
{
	method_calls_list *methods = &calls->methods[direction];
	if (!methods->count)
		return NULL;
	SCOPED(gatherings_deinit) struct gatherings gatherings = {0};
	TRY(gatherings_init(&gatherings, calls->trace, methods, traits));
	vec_each(row, &table->rows)
		TRY(gather(&gatherings, table, row, direction));
	for (size_t i = 0; i < gatherings.all.count; i++) {
		struct gathering *gathering = &gatherings.all.items[i];
		struct method_calls *item = &methods->items[i];
		size_t share = MAX(NODES_OF_ALL_TREES / methods->count, NODES_OF_ONE_TREE_AT_LEAST);
		struct tree_bounds bounds = {
			(item->inclusive * calls->query->min_percent + 99) / 100,
			MIN(calls->query->max_nodes, share), calls->query->direct};
		TRY(call_tree_init(&item->tree, gathering->subject, &gathering->walks, bounds));
		vec_free(&gathering->walks);
	}
	return NULL;
}

struct clrtrace_error *calls_init(struct calls *calls, const struct analysis *analysis,
				  const struct call_query *query)
{
	calls->trace = analysis->trace;
	calls->query = query;
	AUTO(free) struct frame_traits *traits = NULL;
	TRY(frame_traits_create(analysis->trace, &traits));
	SCOPED(stack_table_deinit) struct stack_table table = {0};
	TRY(stack_table_fill(&table, &analysis->selection, traits, STACKS_OF_SUBJECTS));
	for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
		if (!query->patterns[direction])
			continue;
		vec_each(profile, &analysis->profile.processes)
			TRY(match_methods(calls, profile, direction));
		TRY(grow_trees(calls, &table, traits, direction));
	}
	return NULL;
}

void calls_deinit(struct calls *calls)
{
	for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++) {
		vec_each(item, &calls->methods[direction])
			call_tree_deinit(&item->tree);
		vec_free(&calls->methods[direction]);
	}
}
