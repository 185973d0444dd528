#include "profile/stack_tree.h"

void stack_tree_deinit(struct stack_tree *tree)
{
	vec_free(&tree->nodes);
	vec_free(&tree->forks);
	idmap_deinit(&tree->fork_ids);
	vec_free(&tree->sums);
	idmap_deinit(&tree->sum_ids);
	*tree = (struct stack_tree){0};
}

struct clrtrace_error *stack_tree_intern(struct stack_tree *tree, const frame_list *frames,
					 uint32_t *stack)
{
	TRY_ALLOC(tree->nodes.count + frames->count < ID_NONE);
	tree->max_depth = MAX(tree->max_depth, frames->count);
	uint32_t count = (uint32_t)tree->nodes.count, node = ID_NONE, caller = ID_NONE;
	size_t known = 0;
	for (; known < frames->count; known++, caller = node) {
		frame_id frame = frames->items[known];
		if (++node < count && tree->nodes.items[node] != frame)
			TRY(idmap_intern(&tree->fork_ids, idmap_pair(caller + 1, frame), count,
					 &node));
		if (node == count)
			break;
	}
	*stack = node;
	if (known == frames->count)
		return NULL;

	size_t added = frames->count - known;
	TRY(vec_reserve(&tree->nodes, added));
	memcpy(tree->nodes.items + count, frames->items + known, added * sizeof(frame_id));
	tree->nodes.count += added;
	*stack = (uint32_t)tree->nodes.count - 1;
	if (caller + 1 == count)
		return NULL;
	tree->nodes.items[count] |= FORK_BIT;
	return vec_push(&tree->forks, (struct stack_fork){count, caller});
}

struct clrtrace_error *stack_tree_add(struct stack_tree *tree, struct stack_sum more)
{
	uint32_t index;
	uint64_t key = idmap_pair((uint32_t)more.owner * SERIES_COUNT + more.series, more.stack);
	TRY(idmap_intern(&tree->sum_ids, key, tree->sums.count, &index));
	if (index == tree->sums.count)
		return vec_push(&tree->sums, more);
	struct stack_sum *sum = &tree->sums.items[index];
	sum->samples += more.samples;
	add_weight(&sum->weight, more.weight);
	return NULL;
}

struct tree_filling {
	struct stack_tree *tree;
	const struct trace *trace;
	const struct frame_traits *traits;
	enum frame_folding folding;
	frame_list *frames;
};

static struct clrtrace_error *add_total(void *context, const struct stack_total *total)
{
	const struct tree_filling *filling = context;
	TRY(frames_of_stack(&total->frames, filling->traits, filling->folding, filling->frames));
	struct stack_sum sum = {
		.owner = total->process->index & INT32_MAX,
		.series = filling->traits[*vec_last(filling->frames)].waiting,
		.samples = total->tally.samples,
		.weight = shown_weight(filling->trace, total->tally.samples, total->tally.weight)};
	TRY(stack_tree_intern(filling->tree, filling->frames, &sum.stack));
	return stack_tree_add(filling->tree, sum);
}

struct clrtrace_error *stack_tree_fill(struct stack_tree *tree, const struct selection *selection,
				       const struct frame_traits *traits,
				       enum frame_folding folding)
{
	AUTO_VEC frame_list frames = {0};
	struct tree_filling filling = {tree, selection->trace, traits, folding, &frames};
	return replay_stacks(selection->trace, &selection->filter, NULL, add_total, &filling);
}

struct clrtrace_error *stack_tree_frames(const struct stack_tree *tree, uint32_t stack,
					 frame_list *frames)
{
	frames->count = 0;
	TRY(vec_reserve(frames, tree->max_depth));
	frame_id *end = frames->items + tree->max_depth, *root = end;
	for (uint32_t node = stack; node != ID_NONE;) {
		struct stack_fork fork = last_fork(tree, node);
		root -= node - fork.node + 1;
		memcpy(root, tree->nodes.items + fork.node, (node - fork.node + 1) * sizeof(*root));
		*root &= ~FORK_BIT;
		node = fork.caller;
	}
	frames->count = (size_t)(end - root);
	memmove(frames->items, root, frames->count * sizeof(*root));
	return NULL;
}

// ---- Pruning ----
//
// Each stack is walked from its start. Once the walks are sorted by their frames, those that pass
// through a pruned node are neighbours, so no node is made that is not kept.

// A walk goes to the neighbouring node, but for its jumps: one at each fork, and one to end it.
struct walk_jump {
	uint32_t from, to;
};

struct walk_position {
	uint32_t node; // ID_NONE at the end
	uint32_t jump; // the next one
};

struct stack_walk {
	uint32_t sum;
	uint32_t depth; // of `at`, which catches up only when it is needed
	struct walk_position first, at;
};

// A node that is not yet in the pruned tree, and the walks that pass through it.
struct pending_node {
	struct pruned_node node;
	struct stack_walk *walks, *end;
};

struct pruner {
	const struct stack_tree *tree;
	uint32_t step; // from node to node: 1 towards callees, -1 towards callers
	VEC(struct walk_jump) jumps;
	VEC(struct stack_walk) walks;
	VEC(struct pending_node) pending;
};

static void pruner_deinit(struct pruner *pruner)
{
	vec_free(&pruner->jumps);
	vec_free(&pruner->walks);
	vec_free(&pruner->pending);
}

// How many nodes follow before the next jump.
static inline uint32_t run_left(const struct pruner *pruner, struct walk_position at)
{
	return (pruner->jumps.items[at.jump].from - at.node) * pruner->step;
}

// Goes on by up to `count` nodes, but no further than the next jump leads. Returns how many.
// Jumps are listed as they are met on the way to the root.
static inline uint32_t advance(const struct pruner *pruner, struct walk_position *at,
			       uint32_t count)
{
	uint32_t left = run_left(pruner, *at);
	if (count <= left) {
		at->node += count * pruner->step;
		return count;
	}
	*at = (struct walk_position){pruner->jumps.items[at->jump].to, at->jump - pruner->step};
	return left + 1;
}

// ID_NONE if the walk ends before.
static inline frame_id frame_at(const struct pruner *pruner, struct stack_walk *walk,
				uint32_t depth)
{
	while (walk->depth < depth && walk->at.node != ID_NONE)
		walk->depth += advance(pruner, &walk->at, depth - walk->depth);
	return walk->at.node == ID_NONE ? ID_NONE : node_frame(pruner->tree, walk->at.node);
}

static struct clrtrace_error *add_walk(struct pruner *pruner, struct stack_start start)
{
	bool down = pruner->step == 1;
	uint32_t node = down ? pruner->tree->sums.items[start.sum].stack : start.node;
	struct walk_position at = {start.node, (uint32_t)pruner->jumps.count};
	if (down)
		TRY(vec_push(&pruner->jumps, (struct walk_jump){node, ID_NONE}));
	while (node != ID_NONE) {
		struct stack_fork fork = last_fork(pruner->tree, node);
		if (down && fork.node < start.node + 1)
			break; // the start is among these nodes
		TRY(vec_push(&pruner->jumps, down ? (struct walk_jump){fork.caller, fork.node}
						  : (struct walk_jump){fork.node, fork.caller}));
		node = fork.caller;
	}
	TRY_ALLOC(pruner->jumps.count < ID_NONE);
	if (down)
		at.jump = (uint32_t)pruner->jumps.count - 1;
	advance(pruner, &at, 1);
	return vec_push(&pruner->walks, (struct stack_walk){start.sum, 0, at, at});
}

static int compare_walks(const void *left, const void *right, void *context)
{
	const struct pruner *pruner = context;
	struct walk_position a = ((const struct stack_walk *)left)->first;
	struct walk_position b = ((const struct stack_walk *)right)->first;
	while (a.node != ID_NONE && b.node != ID_NONE) {
		uint32_t count = MIN(run_left(pruner, a), run_left(pruner, b)) + 1;
		for (uint32_t i = 0; a.node != b.node && i < count; i++)
			ORDER_BY(node_frame(pruner->tree, a.node + i * pruner->step),
				 node_frame(pruner->tree, b.node + i * pruner->step));
		advance(pruner, &a, count);
		advance(pruner, &b, count);
	}
	return COMPARE(b.node, a.node);
}

// The last to be shown comes first, as pending nodes are taken from the end.
static int compare_pending(const void *left, const void *right)
{
	const struct pending_node *a = left, *b = right;
	ORDER_BY(node_weight(&a->node), node_weight(&b->node));
	return COMPARE(b->node.frame, a->node.frame);
}

static void add_sum(struct pruned_node *node, const struct stack_sum *sum)
{
	node->samples += sum->samples;
	add_weight(&node->weights[sum->series], sum->weight);
}

// Makes one node of the light ones among the pending nodes from `first` on, which are sorted.
static void merge_light(struct pruner *pruner, size_t first, size_t kept,
			struct pruned_tree *pruned)
{
	struct pending_node *children = pruner->pending.items + first;
	size_t count = pruner->pending.count - first, light = 0;
	struct pruned_node merged = {.frame = FRAME_MERGED, .depth = children->node.depth};
	for (; count - light > kept && node_weight(&children[light].node) < pruned->min_weight;
	     light++) {
		merged.samples += children[light].node.samples;
		for (size_t i = 0; i < SERIES_COUNT; i++)
			add_weight(&merged.weights[i], children[light].node.weights[i]);
	}
	if (!light)
		return;
	add_weight(&pruned->merged_weight, node_weight(&merged));
	children[0] = (struct pending_node){.node = merged};
	memmove(children + 1, children + light, (count - light) * sizeof(*children));
	pruner->pending.count -= light - 1;
}

static struct clrtrace_error *push_children(struct pruner *pruner,
					    const struct pending_node *parent, size_t kept,
					    struct pruned_tree *pruned)
{
	if (parent->walks == parent->end)
		return NULL;
	size_t first = pruner->pending.count;
	uint32_t depth = parent->node.depth;
	frame_id frame = frame_at(pruner, parent->walks, depth);
	bool all_agree = frame != ID_NONE && frame == frame_at(pruner, parent->end - 1, depth);
	if (all_agree) {
		struct pending_node child = *parent;
		child.node.frame = frame;
		child.node.depth++;
		TRY(vec_push(&pruner->pending, child));
	}
	for (struct stack_walk *walk = parent->walks; !all_agree && walk != parent->end; walk++) {
		if ((frame = frame_at(pruner, walk, depth)) == ID_NONE)
			continue;
		if (pruner->pending.count == first ||
		    vec_last(&pruner->pending)->node.frame != frame)
			TRY(vec_push(
				&pruner->pending,
				(struct pending_node){{frame, depth + 1, 0, {0}}, walk, NULL}));
		struct pending_node *child = vec_last(&pruner->pending);
		add_sum(&child->node, &pruner->tree->sums.items[walk->sum]);
		child->end = walk + 1;
	}
	if (pruner->pending.count == first)
		return NULL;
	qsort(pruner->pending.items + first, pruner->pending.count - first, sizeof(*parent),
	      compare_pending);
	merge_light(pruner, first, kept, pruned);
	return NULL;
}

// Gives up once the tree has more than `max_nodes`.
static struct clrtrace_error *grow(struct pruner *pruner, const struct pending_node *root,
				   size_t max_nodes, size_t kept_at_root,
				   struct pruned_tree *pruned)
{
	pruned->nodes.count = pruner->pending.count = 0;
	pruned->merged_weight = 0;
	vec_each(walk, &pruner->walks)
		*walk = (struct stack_walk){walk->sum, 0, walk->first, walk->first};
	TRY(vec_push(&pruner->pending, *root));
	while (pruner->pending.count && pruned->nodes.count <= max_nodes) {
		struct pending_node next = pruner->pending.items[--pruner->pending.count];
		TRY(vec_push(&pruned->nodes, next.node));
		TRY(push_children(pruner, &next, next.node.depth ? 0 : kept_at_root, pruned));
	}
	return interrupt_check();
}

struct clrtrace_error *stack_tree_prune(const struct stack_tree *tree, const start_list *starts,
					struct pruning pruning, struct pruned_tree *pruned)
{
	SCOPED(pruner_deinit)
	struct pruner pruner = {.tree = tree,
				.step = pruning.direction == CALLEES ? 1 : UINT32_MAX};
	struct pending_node root = {.node.frame = pruning.root};
	vec_each(start, starts) {
		TRY(add_walk(&pruner, *start));
		add_sum(&root.node, &tree->sums.items[start->sum]);
	}
	if (pruner.walks.count) {
		root.walks = pruner.walks.items;
		root.end = root.walks + pruner.walks.count;
		qsort_r(root.walks, pruner.walks.count, sizeof(*root.walks), compare_walks,
			&pruner);
	}
	uint64_t whole = node_weight(&root.node), mean = whole / MAX(root.node.samples, 1);
	pruned->min_weight = MAX(pruning.min_weight, 1);
	for (;;) {
		uint64_t next = MAX(pruned->min_weight + (pruned->min_weight + 1) / 2, mean);
		size_t limit = next > whole / 8 ? SIZE_MAX : pruning.max_nodes;
		TRY(grow(&pruner, &root, limit, pruning.kept_at_root, pruned));
		if (pruned->nodes.count <= limit)
			return NULL;
		pruned->min_weight = next;
	}
}

struct clrtrace_error *stack_tree_flame(const struct stack_tree *tree, uint32_t owner,
					bool both_series, size_t max_nodes,
					struct pruned_tree *pruned)
{
	AUTO_VEC start_list starts = {0};
	for (uint32_t i = 0; i < tree->sums.count; i++) {
		if (tree->sums.items[i].owner == owner &&
		    (both_series || !tree->sums.items[i].series))
			TRY(vec_push(&starts, (struct stack_start){i, ID_NONE}));
	}
	struct pruning pruning = {.root = FRAME_ALL, .direction = CALLEES, .max_nodes = max_nodes};
	return stack_tree_prune(tree, &starts, pruning, pruned);
}
