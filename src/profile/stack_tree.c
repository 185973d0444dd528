#include "profile/stack_tree.h"

#include "profile/missing_frames.h"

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
	return vec_push(&tree->forks,
			(struct stack_fork){count, caller, forks_up_to(tree, caller)});
}

static struct clrtrace_error *add_sum(struct stack_tree *tree, struct stack_sum more,
				      uint32_t *index)
{
	uint64_t key = idmap_pair((uint32_t)more.owner * SERIES_COUNT + more.series, more.stack);
	TRY(idmap_intern(&tree->sum_ids, key, tree->sums.count, index));
	if (*index == tree->sums.count)
		return vec_push(&tree->sums, more);
	struct stack_sum *sum = &tree->sums.items[*index];
	sum->samples += more.samples;
	add_weight(&sum->weight, more.weight);
	return NULL;
}

struct clrtrace_error *stack_tree_add(struct stack_tree *tree, struct stack_sum more)
{
	uint32_t index;
	return add_sum(tree, more, &index);
}

struct tree_filling {
	struct stack_tree *tree;
	const struct trace *trace;
	const struct frame_traits *traits;
	enum frame_folding folding;
	frame_list *frames;
	struct missing_frames *missing;
	uint32_t last_sum;
};

static struct clrtrace_error *list_frames(const struct tree_filling *filling,
					  const struct stack_total *total)
{
	struct frames stack = total->frames;
	bool lacks = false;
	if (filling->missing)
		TRY(stack_lacks_caller(filling->missing, total, &lacks));
	if (!lacks)
		return frames_of_stack(&stack, filling->traits, filling->folding, filling->frames);
	struct frames top = {.locations = stack.locations, .depth = stack.kernel_depth + 1};
	stack.locations += top.depth;
	stack.depth -= top.depth;
	TRY(frames_of_stack(&stack, filling->traits, filling->folding, filling->frames));
	TRY(vec_push(filling->frames, FRAME_MISSING));
	AUTO_VEC frame_list above = {0};
	TRY(frames_of_stack(&top, filling->traits, filling->folding, &above));
	vec_each(frame, &above)
		TRY(vec_push(filling->frames, *frame));
	return NULL;
}

static struct clrtrace_error *add_total(void *context, const struct stack_total *total)
{
	struct tree_filling *filling = context;
	TRY(list_frames(filling, total));
	struct stack_sum sum = {
		.owner = total->process->index & INT32_MAX,
		.series = stack_waits(filling->trace, filling->traits, &total->frames),
		.samples = total->tally.samples,
		.weight = shown_weight(filling->trace, total->tally.samples, total->tally.weight)};
	TRY(stack_tree_intern(filling->tree, filling->frames, &sum.stack));
	return add_sum(filling->tree, sum, &filling->last_sum);
}

struct clrtrace_error *stack_tree_add_total(struct stack_tree *tree, const struct trace *trace,
					    const struct frame_traits *traits,
					    const struct stack_total *total, frame_list *frames,
					    uint32_t *sum)
{
	struct tree_filling filling = {tree, trace, traits, FOLD_UNRESOLVED, frames, NULL, 0};
	TRY(add_total(&filling, total));
	*sum = filling.last_sum;
	return NULL;
}

struct clrtrace_error *stack_tree_fill(struct stack_tree *tree, const struct selection *selection,
				       const struct frame_traits *traits,
				       enum frame_folding folding, struct missing_frames *missing)
{
	AUTO_VEC frame_list frames = {0};
	struct tree_filling filling = {tree,	selection->trace, traits, folding,
				       &frames, missing,	  0};
	return replay_stacks(selection->trace, &selection->filter, NULL, add_total, &filling);
}

struct clrtrace_error *stack_tree_frames(const struct stack_tree *tree, uint32_t stack,
					 frame_list *frames)
{
	frames->count = 0;
	TRY(vec_reserve(frames, tree->max_depth));
	frame_id *end = frames->items + tree->max_depth, *root = end;
	for (uint32_t node = stack, forks = forks_up_to(tree, node); node != ID_NONE;) {
		struct stack_fork fork = fork_at(tree, forks);
		forks = fork.callers_fork;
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
// Each stack is walked from its start. A node's walks go on to its children only once the node is
// known to be kept, and the weight to keep is lowered step by step, so little is made in vain.

enum {
	PREFETCH_AHEAD = 32
};

// It has copies of what each step needs, since its sum and its jumps are seldom in the cache.
struct stack_walk {
	uint64_t samples, weight;
	uint32_t node;			 // ID_NONE at the end
	uint32_t jump, jump_node;	 // the next one, and the node from which it is made
	uint32_t child : 31, series : 1; // `child` is of the branch that is being split
};

// A node that the pruned tree may have.
struct branch {
	struct pruned_node node;
	uint32_t first_walk, walk_count;   // those that wait here
	uint32_t first_child, child_count; // heaviest first
};

// A branch whose node is in the pruned tree, and its next child.
struct open_branch {
	uint32_t branch, child;
};

struct pruner {
	const struct stack_tree *tree;
	uint32_t step; // from node to node: 1 towards callees, -1 towards callers
	const struct stack_jump *jumps;
	VEC(struct stack_walk) walks, sorted;
	VEC(struct branch) branches; // the root first
	struct idmap child_by_frame; // of the branch that is being split; earlier ones are stale
	VEC(struct open_branch) path;
};

static void pruner_deinit(struct pruner *pruner)
{
	vec_free(&pruner->walks);
	vec_free(&pruner->sorted);
	vec_free(&pruner->branches);
	idmap_deinit(&pruner->child_by_frame);
	vec_free(&pruner->path);
}

static void add_to_node(struct pruned_node *node, uint64_t samples, size_t series, uint64_t weight)
{
	node->samples += samples;
	add_weight(&node->weights[series], weight);
}

static inline uint32_t jump_end(const struct pruner *pruner, uint32_t jump, bool far)
{
	return (pruner->step == 1) == far ? pruner->jumps[jump].callee : pruner->jumps[jump].caller;
}

// Counts the walk in the branch. Unless it ends there, it waits at its next node.
static inline void walk_into(const struct pruner *pruner, struct stack_walk *walk,
			     struct branch *branch)
{
	add_to_node(&branch->node, walk->samples, walk->series, walk->weight);
	if (walk->node != walk->jump_node) {
		walk->node += pruner->step;
	} else {
		walk->node = jump_end(pruner, walk->jump, true);
		if (walk->node == ID_NONE)
			return;
		walk->jump -= pruner->step;
		walk->jump_node = jump_end(pruner, walk->jump, false);
	}
	branch->walk_count++;
}

struct clrtrace_error *stack_tree_add_jumps(const struct stack_tree *tree, uint32_t stack,
					    jump_list *jumps)
{
	TRY(vec_push(jumps, (struct stack_jump){ID_NONE, stack}));
	for (uint32_t forks = forks_up_to(tree, stack); vec_last(jumps)->caller != ID_NONE;) {
		struct stack_fork fork = fork_at(tree, forks);
		TRY(vec_push(jumps, (struct stack_jump){fork.node, fork.caller}));
		forks = fork.callers_fork;
	}
	TRY_ALLOC(jumps->count < ID_NONE);
	return NULL;
}

static struct clrtrace_error *add_walks(struct pruner *pruner, const start_list *starts)
{
	TRY(vec_reserve(&pruner->walks, starts->count));
	for (size_t i = 0; i < starts->count; i++) {
		struct stack_start start = starts->items[i];
		struct stack_start ahead =
			starts->items[MIN(i + PREFETCH_AHEAD, starts->count - 1)];
		__builtin_prefetch(&pruner->tree->sums.items[ahead.sum].stack);
		__builtin_prefetch(&pruner->tree->sums.items[ahead.sum].weight);
		__builtin_prefetch(&pruner->jumps[ahead.jump]);
		const struct stack_sum *sum = &pruner->tree->sums.items[start.sum];
		uint32_t jump = start.jump - (pruner->step == 1);
		struct stack_walk walk = {sum->samples,
					  sum->weight,
					  start.node,
					  jump,
					  jump_end(pruner, jump, false),
					  .series = sum->series};
		walk_into(pruner, &walk, pruner->branches.items);
		pruner->walks.items[pruner->walks.count] = walk;
		pruner->walks.count += walk.node != ID_NONE;
	}
	return NULL;
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	ORDER_BY(node_weight(&b->node), node_weight(&a->node));
	return COMPARE(a->node.frame, b->node.frame);
}

// Makes neighbours of the walks that wait at each of the branches from `first` on.
static struct clrtrace_error *sort_walks(struct pruner *pruner, const struct branch *parent,
					 uint32_t first)
{
	struct branch *branches = pruner->branches.items;
	uint32_t end = parent->first_walk;
	for (size_t child = first; child < pruner->branches.count; child++)
		branches[child].first_walk = end += branches[child].walk_count;
	struct stack_walk *walks = pruner->walks.items;
	TRY(vec_reserve(&pruner->sorted, parent->walk_count));
	memcpy(pruner->sorted.items, walks + parent->first_walk,
	       parent->walk_count * sizeof(*walks));
	for (uint32_t i = 0; i < parent->walk_count; i++) {
		if (pruner->sorted.items[i].node != ID_NONE)
			walks[--branches[pruner->sorted.items[i].child].first_walk] =
				pruner->sorted.items[i];
	}
	return NULL;
}

ALWAYS_INLINE void prefetch_step(const struct pruner *pruner, const struct stack_walk *walk)
{
	__builtin_prefetch(&pruner->tree->nodes.items[walk->node]);
	__builtin_prefetch(&pruner->jumps[walk->node == walk->jump_node ? walk->jump : 0]);
}

// Sends the walks that wait at a branch on to its children.
static struct clrtrace_error *split_branch(struct pruner *pruner, uint32_t index)
{
	struct branch parent = pruner->branches.items[index];
	struct stack_walk *walks = pruner->walks.items + parent.first_walk;
	uint32_t first = (uint32_t)pruner->branches.count;
	for (uint32_t i = 0; i < MIN(parent.walk_count, PREFETCH_AHEAD); i++)
		prefetch_step(pruner, &walks[i]);
	for (uint32_t i = 0; i < parent.walk_count; i++) {
		prefetch_step(pruner, &walks[MIN(i + PREFETCH_AHEAD, parent.walk_count - 1)]);
		frame_id frame = node_frame(pruner->tree, walks[i].node);
		uint32_t child = idmap_get(&pruner->child_by_frame, frame);
		if (child < first || child == ID_NONE) {
			child = (uint32_t)pruner->branches.count;
			TRY_ALLOC(child < INT32_MAX);
			TRY(idmap_put(&pruner->child_by_frame, frame, child));
			TRY(vec_push(
				&pruner->branches,
				(struct branch){.node = {frame, parent.node.depth + 1, 0, {0}}}));
		}
		walks[i].child = child & INT32_MAX;
		walk_into(pruner, &walks[i], &pruner->branches.items[child]);
	}
	TRY(sort_walks(pruner, &parent, first));
	uint32_t count = (uint32_t)pruner->branches.count - first;
	qsort(pruner->branches.items + first, count, sizeof(parent), compare_branches);
	pruner->branches.items[index] = (struct branch){parent.node, 0, 0, first, count};
	return NULL;
}

static struct clrtrace_error *keep_branch(struct pruner *pruner, uint32_t index,
					  struct pruned_tree *pruned)
{
	if (pruner->branches.items[index].walk_count)
		TRY(split_branch(pruner, index));
	TRY(vec_push(&pruned->nodes, pruner->branches.items[index].node));
	return vec_push(&pruner->path, (struct open_branch){index, 0});
}

static struct clrtrace_error *merge_branches(const struct branch *light, size_t count,
					     struct pruned_tree *pruned)
{
	struct pruned_node merged = {.frame = FRAME_MERGED, .depth = light->node.depth};
	for (; count--; light++) {
		add_to_node(&merged, light->node.samples, 0, light->node.weights[0]);
		add_to_node(&merged, 0, 1, light->node.weights[1]);
	}
	add_weight(&pruned->merged_weight, node_weight(&merged));
	return vec_push(&pruned->nodes, merged);
}

// Keeps what has `pruning.min_weight`. Gives up once that is more than `pruning.max_nodes`.
static struct clrtrace_error *grow(struct pruner *pruner, struct pruning pruning,
				   struct pruned_tree *pruned)
{
	pruned->nodes.count = pruner->path.count = 0;
	pruned->min_weight = pruning.min_weight;
	pruned->merged_weight = 0;
	TRY(keep_branch(pruner, 0, pruned));
	while (pruner->path.count && pruned->nodes.count <= pruning.max_nodes) {
		struct open_branch open = *vec_last(&pruner->path);
		const struct branch *parent = &pruner->branches.items[open.branch];
		const struct branch *child =
			&pruner->branches.items[parent->first_child + open.child];
		uint32_t left = parent->child_count - open.child;
		if (left && (node_weight(&child->node) >= pruning.min_weight ||
			     (!open.branch && open.child < pruning.kept_at_root))) {
			vec_last(&pruner->path)->child++;
			TRY(keep_branch(pruner, parent->first_child + open.child, pruned));
			continue;
		}
		if (left)
			TRY(merge_branches(child, left, pruned));
		pruner->path.count--;
	}
	return interrupt_check();
}

struct clrtrace_error *stack_tree_prune(const struct stack_tree *tree, const jump_list *jumps,
					const start_list *starts, struct pruning pruning,
					struct pruned_tree *pruned)
{
	SCOPED(pruner_deinit)
	struct pruner pruner = {.tree = tree,
				.jumps = jumps->items,
				.step = pruning.direction == CALLEES ? 1 : UINT32_MAX};
	TRY(vec_push(&pruner.branches, (struct branch){.node.frame = pruning.root}));
	TRY(add_walks(&pruner, starts));
	// At the least, each child that is kept has a merged one below it, and one stands beside
	// them.
	size_t ceiling = pruning.ceiling ? pruning.ceiling + 1 : SIZE_MAX;
	pruning.kept_at_root = MIN(pruning.kept_at_root, (ceiling - 2) / 2);

	const struct pruned_node *root = &pruner.branches.items->node;
	uint64_t whole = node_weight(root), mean = whole / MAX(root->samples, 1);
	AUTO_VEC VEC(uint64_t) weights = {0}; // to try, each half as much again as the one before
	for (uint64_t weight = MAX(pruning.min_weight, 1); !weights.count || weight <= whole / 8;
	     weight = MAX(weight + (weight + 1) / 2, mean))
		TRY(vec_push(&weights, weight));

	// A tree that cannot outgrow its bound needs no tries.
	size_t at =
		pruner.walks.count * tree->max_depth < pruning.max_nodes ? 0 : weights.count - 1;
	for (; at > 0; at--) {
		pruning.min_weight = weights.items[at - 1];
		TRY(grow(&pruner, pruning, pruned));
		if (pruned->nodes.count > pruning.max_nodes)
			break;
	}
	pruning.min_weight = weights.items[at];
	pruning.max_nodes = ceiling;
	for (;;
	     pruning.min_weight = add_saturating(pruning.min_weight, pruning.min_weight / 2 + 1)) {
		TRY(grow(&pruner, pruning, pruned));
		if (pruned->nodes.count <= ceiling || pruning.min_weight == UINT64_MAX)
			return NULL;
	}
}

struct clrtrace_error *stack_tree_flame(const struct stack_tree *tree, uint32_t owner,
					bool both_series, size_t max_nodes,
					struct pruned_tree *pruned)
{
	AUTO_VEC jump_list jumps = {0};
	AUTO_VEC start_list starts = {0};
	for (uint32_t i = 0; i < tree->sums.count; i++) {
		const struct stack_sum *sum = &tree->sums.items[i];
		if (sum->owner != owner || (sum->series && !both_series))
			continue;
		TRY(stack_tree_add_jumps(tree, sum->stack, &jumps));
		TRY(vec_push(&starts, (struct stack_start){i, ID_NONE, (uint32_t)jumps.count}));
	}
	struct pruning pruning = {.root = FRAME_ALL, .direction = CALLEES, .max_nodes = max_nodes};
	return stack_tree_prune(tree, &jumps, &starts, pruning, pruned);
}
