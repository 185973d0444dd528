#include "profile/call_tree.h"

// A node that is not yet in the tree, and the sorted walks that pass through it.
struct branch {
	struct call_node node;
	const struct call_walk *walks, *end;
};

typedef VEC(struct branch) branch_list;

static frame_id walk_at(const struct call_walk *walk, uint32_t index)
{
	return walk->first[(ptrdiff_t)index * walk->step];
}

static int compare_walks(const void *left, const void *right)
{
	const struct call_walk *a = left, *b = right;
	for (uint32_t i = 0; i < MIN(a->length, b->length); i++)
		ORDER_BY(walk_at(a, i), walk_at(b, i));
	return COMPARE(a->length, b->length);
}

// The last to be shown comes first, as branches are taken from the end.
static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	ORDER_BY(series_sum(a->node.samples), series_sum(b->node.samples));
	return COMPARE(b->node.frame, a->node.frame);
}

static void add_samples(struct call_node *node, const uint64_t samples[SERIES_COUNT])
{
	for (size_t series = 0; series < SERIES_COUNT; series++)
		node->samples[series] += samples[series];
}

// Makes one branch of the small ones among those from `first` on, which are sorted.
static void merge_small(struct call_tree *tree, branch_list *pending, size_t first, size_t kept)
{
	struct branch *children = pending->items + first;
	size_t count = pending->count - first, small = 0;
	struct branch merged = {.node = {FRAME_MERGED, children->node.depth, {0}}};
	while (count - small > kept && series_sum(children[small].node.samples) < tree->min_samples)
		add_samples(&merged.node, children[small++].node.samples);
	if (!small)
		return;
	tree->merged += series_sum(merged.node.samples);
	children[0] = merged;
	memmove(children + 1, children + small, (count - small) * sizeof(merged));
	pending->count -= small - 1;
}

static struct clrtrace_error *push_children(struct call_tree *tree, const struct branch *parent,
					    size_t kept, branch_list *pending)
{
	uint32_t depth = parent->node.depth;
	const struct call_walk *walk = parent->walks;
	while (walk != parent->end && walk->length == depth)
		walk++;
	if (walk == parent->end)
		return NULL;
	size_t first = pending->count;
	while (walk != parent->end) {
		struct branch child = {{walk_at(walk, depth), depth + 1, {0}}, walk, NULL};
		for (; walk != parent->end && walk_at(walk, depth) == child.node.frame; walk++)
			add_samples(&child.node, walk->samples);
		child.end = walk;
		TRY(vec_push(pending, child));
	}
	qsort(pending->items + first, pending->count - first, sizeof(*parent), compare_branches);
	merge_small(tree, pending, first, kept);
	return NULL;
}

// Gives up once the tree has more than `max_nodes`.
static struct clrtrace_error *grow(struct call_tree *tree, const struct branch *root,
				   size_t max_nodes, size_t kept_at_root)
{
	tree->nodes.count = 0;
	tree->merged = 0;
	AUTO_VEC branch_list pending = {0};
	TRY(vec_push(&pending, *root));
	while (pending.count && tree->nodes.count <= max_nodes) {
		struct branch branch = pending.items[--pending.count];
		TRY(vec_push(&tree->nodes, branch.node));
		TRY(push_children(tree, &branch, branch.node.depth ? 0 : kept_at_root, &pending));
	}
	return interrupt_check();
}

struct clrtrace_error *call_tree_init(struct call_tree *tree, frame_id root, walk_list *walks,
				      struct tree_bounds bounds)
{
	vec_sort(walks, compare_walks);
	struct branch all = {{root, 0, {0}}, walks->items, walks->items};
	vec_each(walk, walks) {
		add_samples(&all.node, walk->samples);
		all.end++;
	}
	tree->min_samples = MAX(bounds.min_samples, 1);
	for (;;) {
		uint64_t next = tree->min_samples + (tree->min_samples + 1) / 2;
		size_t limit =
			next > series_sum(all.node.samples) / 8 ? SIZE_MAX : bounds.max_nodes;
		TRY(grow(tree, &all, limit, bounds.kept_at_root));
		if (tree->nodes.count <= limit)
			return NULL;
		tree->min_samples = next;
	}
}

void call_tree_deinit(struct call_tree *tree)
{
	vec_free(&tree->nodes);
}
