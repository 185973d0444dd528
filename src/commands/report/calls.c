#include "commands/report/calls.h"

#include "base/large_array.h"

const char *direction_name(enum call_direction direction)
{
	return direction == CALLERS ? "callers" : "callees";
}

static int compare_methods(const void *left, const void *right)
{
	const struct method_calls *a = left, *b = right;
	ORDER_BY(b->row->inclusive_weight, a->row->inclusive_weight);
	return COMPARE(a->row->method->index, b->row->method->index);
}

static struct clrtrace_error *match_methods(struct calls *calls,
					    const struct process_profile *profile,
					    enum call_direction direction,
					    enum pattern_reading reading)
{
	struct pattern *pattern = calls->query->patterns[direction];
	AUTO_VEC method_calls_list found = {0};
	vec_each(row, &profile->methods)
		if (row->inclusive && method_matches(pattern, reading, row->method))
			TRY(vec_push(&found, (struct method_calls){.process = profile->process,
								   .row = row}));
	vec_sort(&found, compare_methods);
	calls->matched[direction] += found.count;
	for (size_t i = 0; i < MIN(found.count, calls->query->top); i++)
		TRY(vec_push(&calls->methods[direction], found.items[i]));
	return pattern_check(pattern);
}

// Notes the node of each matched method on a stack: the innermost for callers, else the outermost.
static struct clrtrace_error *find_starts(const struct stack_tree *tree, uint32_t sum,
					  enum call_direction direction,
					  struct method_calls **by_frame, jump_list *jumps)
{
	size_t first = jumps->count;
	TRY(stack_tree_add_jumps(tree, tree->sums.items[sum].stack, jumps));
	bool any = false;
	for (uint32_t jump = (uint32_t)first + 1; jump < jumps->count; jump++) {
		for (uint32_t node = jumps->items[jump - 1].caller + 1;
		     node-- > jumps->items[jump].callee;) {
			struct method_calls *item = by_frame[node_frame(tree, node)];
			if (!item)
				continue;
			any = true;
			if (!item->starts.count || vec_last(&item->starts)->sum != sum)
				TRY(vec_push(&item->starts, (struct stack_start){sum, node, jump}));
			else if (direction == CALLEES)
				*vec_last(&item->starts) = (struct stack_start){sum, node, jump};
		}
	}
	jumps->count = any ? jumps->count : first;
	return NULL;
}

// The samples in which a frame is followed by a missing one.
struct missing_below {
	uint64_t samples;
	const struct method_calls *counted_for;
};

// A missing frame may be any method that the frame before it calls.
static struct clrtrace_error *count_maybe_callees(struct calls *calls,
						  const struct stack_tree *tree)
{
	AUTO(free)
	struct missing_below *by_frame = new_array(frame_count(calls->trace), sizeof(*by_frame));
	TRY_ALLOC(by_frame);
	AUTO_VEC frame_list frames = {0};
	vec_each(sum, &tree->sums) {
		TRY(stack_tree_frames(tree, sum->stack, &frames));
		for (size_t i = 1; i < frames.count; i++) {
			if (frames.items[i] == FRAME_MISSING)
				by_frame[frames.items[i - 1]].samples += sum->samples;
		}
	}
	vec_each(item, &calls->methods[CALLEES]) {
		vec_each(start, &item->starts) {
			uint32_t caller = node_caller(tree, start->node);
			struct missing_below *below =
				caller == ID_NONE ? NULL : &by_frame[node_frame(tree, caller)];
			if (below && below->counted_for != item) {
				below->counted_for = item;
				item->maybe_callees += below->samples;
			}
		}
	}
	return NULL;
}

// What is left for the trees that are not yet made.
struct node_budget {
	size_t nodes, trees;
};

// A tree aims at an even share. It may take more for its direct calls and its heavy stacks, as long
// as each later tree is left half a share.
static struct pruning pruning_for(const struct calls *calls, const struct method_row *row,
				  struct node_budget budget)
{
	const struct call_query *query = calls->query;
	size_t all_trees = calls->methods[CALLERS].count + calls->methods[CALLEES].count;
	size_t reserved = MAX(query->total_nodes / all_trees / 2, 1) * (budget.trees - 1);
	uint64_t whole = shown_weight(calls->trace, row->inclusive, row->inclusive_weight);
	return (struct pruning){.min_weight = whole / 100 * query->min_percent +
					      (whole % 100 * query->min_percent + 99) / 100,
				.max_nodes = MIN(query->max_nodes, budget.nodes / budget.trees),
				.kept_at_root = query->direct,
				.ceiling = budget.nodes > reserved ? budget.nodes - reserved : 1};
}

static struct clrtrace_error *grow_trees(struct calls *calls, const struct stack_tree *tree,
					 const struct frame_traits *traits, bool may_lack_frames,
					 enum call_direction direction, struct node_budget *budget)
{
	method_calls_list *methods = &calls->methods[direction];
	AUTO(free)
	struct method_calls **by_frame = new_array(frame_count(calls->trace), sizeof(*by_frame));
	TRY_ALLOC(by_frame);
	vec_each(item, methods)
		by_frame[method_subject(traits, item->row->method)] = item;
	AUTO_VEC jump_list jumps = {0};
	for (uint32_t sum = 0; methods->count && sum < tree->sums.count; sum++)
		TRY(find_starts(tree, sum, direction, by_frame, &jumps));
	vec_move_to_table(&jumps);
	if (direction == CALLEES && methods->count && may_lack_frames)
		TRY(count_maybe_callees(calls, tree));
	vec_each(item, methods) {
		struct pruning pruning = pruning_for(calls, item->row, *budget);
		pruning.root = method_subject(traits, item->row->method);
		pruning.direction = direction;
		TRY(stack_tree_prune(tree, &jumps, &item->starts, pruning, &item->tree));
		vec_free(&item->starts);
		budget->nodes -= MIN(budget->nodes, item->tree.nodes.count - 1);
		budget->trees--;
	}
	return NULL;
}

struct clrtrace_error *calls_init(struct calls *calls, const struct analysis *analysis,
				  const struct call_query *query,
				  const struct symbolize_options *options)
{
	calls->trace = analysis->trace;
	calls->query = query;
	AUTO(free) struct frame_traits *traits = NULL;
	TRY(frame_traits_create(analysis->trace, &traits));
	SCOPED(stack_tree_deinit) struct stack_tree tree = {0};
	AUTO(missing_frames_destroy) struct missing_frames *missing = NULL;
	TRY(missing_frames_create(analysis->trace, options, &missing));
	TRY(stack_tree_fill(&tree, &analysis->selection, traits, FOLD_ALL, missing));
	vec_move_to_table(&tree.nodes);
	vec_move_to_table(&tree.sums);
	for (enum call_direction direction = 0; direction < DIRECTION_COUNT; direction++) {
		if (!query->patterns[direction])
			continue;
		enum pattern_reading reading =
			selection_reading(&analysis->selection, query->patterns[direction]);
		vec_each(profile, &analysis->profile.processes)
			TRY(match_methods(calls, profile, direction, reading));
	}
	struct node_budget budget = {query->total_nodes,
				     calls->methods[CALLERS].count + calls->methods[CALLEES].count};
	for (enum call_direction direction = 0; direction < DIRECTION_COUNT; direction++)
		TRY(grow_trees(calls, &tree, traits, missing != NULL, direction, &budget));
	return NULL;
}

void calls_deinit(struct calls *calls)
{
	for (enum call_direction direction = 0; direction < DIRECTION_COUNT; direction++) {
		vec_each(item, &calls->methods[direction]) {
			vec_free(&item->starts);
			vec_free(&item->tree.nodes);
		}
		vec_free(&calls->methods[direction]);
	}
}
