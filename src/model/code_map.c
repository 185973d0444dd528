#include "model/code_map.h"

#include "base/sort.h"
#include "base/vec.h"

// From `from_ns` until the node's next interval, `range` wins; ID_NONE if none of its ranges is
// live.
struct code_interval {
	int64_t from_ns;
	uint32_t range;
};

typedef VEC(struct code_interval) interval_list;

struct leaf_range {
	uint32_t first, end;
};

// Sorts the ranges by rising priority, so that the higher index wins.
static struct clrtrace_error *sort_by_priority(struct code_map *map, struct keyed *order,
					       size_t count)
{
	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed){~signed_key(map->ranges[i].live.until_ns), i};
	TRY(sort_keyed(order, count));
	bool moved = false;
	for (size_t i = 0; i < count; i++)
		order[i].key = signed_key(map->ranges[order[i].index].live.from_ns);
	TRY(sort_keyed(order, count));
	for (size_t i = 0; i < count; i++)
		moved |= order[i].index != i;
	if (!moved)
		return NULL;

	struct code_range *sorted = new_array(count, sizeof(*sorted));
	TRY_ALLOC(sorted);
	for (size_t i = 0; i < count; i++)
		sorted[i] = map->ranges[order[i].index];
	free(map->ranges);
	map->ranges = sorted;
	return NULL;
}

// Cuts the address space at every start and end, and finds the leaves of each range. Unless ranges
// overlap, the ends are sorted once the starts are.
static struct clrtrace_error *cut_leaves(struct code_map *map, struct keyed *order, size_t count,
					 struct leaf_range *leaves)
{
	struct keyed *starts = order, *ends = order + count;
	for (uint32_t i = 0; i < count; i++)
		starts[i] = (struct keyed){map->ranges[i].start, i};
	TRY(sort_keyed(starts, count));
	for (size_t i = 0; i < count; i++)
		ends[i] = (struct keyed){MAX(map->ranges[starts[i].index].end, starts[i].key),
					 starts[i].index};
	TRY(sort_keyed(ends, count));
	map->bounds = new_array(2 * count, sizeof(*map->bounds));
	TRY_ALLOC(map->bounds);
	uint32_t bound = 0;
	map->bounds[0] = starts[0].key;
	for (size_t started = 0, ended = 0; ended < count;) {
		bool is_start = started < count && starts[started].key <= ends[ended].key;
		struct keyed cut = is_start ? starts[started++] : ends[ended++];
		bound += cut.key != map->bounds[bound];
		map->bounds[bound] = cut.key;
		*(is_start ? &leaves[cut.index].first : &leaves[cut.index].end) = bound;
	}
	map->leaf_count = bound;
	return NULL;
}

// Visits the fewest nodes that make up each range: counts them, or with `members` files the range.
// Node 1 is the root, and leaf i is node leaf_count + i.
static void spread(const struct code_map *map, const struct leaf_range *leaves, size_t count,
		   uint32_t *next, uint32_t *members)
{
	for (uint32_t i = 0; i < count; i++) {
		size_t low = map->leaf_count + leaves[i].first,
		       high = map->leaf_count + leaves[i].end;
		for (; low < high; low = (low + 1) / 2, high /= 2) {
			uint32_t left = low % 2 ? next[low]++ : ID_NONE;
			uint32_t right = high % 2 ? next[high - 1]++ : ID_NONE;
			if (members && left != ID_NONE)
				members[left] = i;
			if (members && right != ID_NONE)
				members[right] = i;
		}
	}
}

// Turns one node's ranges, lowest priority first, into its timeline. The front of `members` serves
// as the stack of ranges that may still be live.
static struct clrtrace_error *flatten(const struct code_range *ranges, uint32_t *members,
				      size_t count, interval_list *intervals)
{
	size_t stacked = 0;
	for (size_t i = 0; i <= count; i++) {
		int64_t next_ns = i < count ? ranges[members[i]].live.from_ns : TIME_NEVER;
		while (stacked && ranges[members[stacked - 1]].live.until_ns < next_ns) {
			int64_t now_ns = ranges[members[stacked - 1]].live.until_ns;
			while (stacked && ranges[members[stacked - 1]].live.until_ns <= now_ns)
				stacked--;
			TRY(vec_push(intervals,
				     (struct code_interval){now_ns, stacked ? members[stacked - 1]
									    : ID_NONE}));
		}
		if (i < count && next_ns < ranges[members[i]].live.until_ns) {
			TRY(vec_push(intervals, (struct code_interval){next_ns, members[i]}));
			members[stacked++] = members[i];
		}
	}
	return NULL;
}

static struct clrtrace_error *fill_nodes(struct code_map *map, const struct leaf_range *leaves,
					 size_t count)
{
	size_t nodes = 2 * map->leaf_count;
	uint32_t *next = map->first_interval = new_array(nodes + 1, sizeof(*next));
	TRY_ALLOC(next);
	spread(map, leaves, count, next, NULL);
	size_t total = 0;
	for (size_t node = 0; node < nodes; node++) {
		total += next[node];
		next[node] = (uint32_t)(total - next[node]);
	}
	AUTO(free)
	uint32_t *members = total < INT32_MAX ? new_array(total, sizeof(*members)) : NULL;
	TRY_ALLOC(members);
	spread(map, leaves, count, next, members);

	// `next[node]` is now the end of the node's members, and becomes the start of its
	// intervals.
	AUTO_VEC interval_list intervals = {0};
	TRY(vec_reserve(&intervals, total));
	for (size_t node = 0, first = 0; node < nodes; node++) {
		size_t end = next[node];
		next[node] = (uint32_t)intervals.count;
		if (end > first)
			TRY(flatten(map->ranges, members + first, end - first, &intervals));
		first = end;
	}
	next[nodes] = (uint32_t)intervals.count;
	map->intervals = TAKE(intervals.items);
	return NULL;
}

struct clrtrace_error *code_map_init(struct code_map *map, struct code_range *ranges, size_t count)
{
	*map = (struct code_map){.ranges = ranges};
	if (!count)
		return NULL;
	AUTO(free)
	struct leaf_range *leaves = count < INT32_MAX ? new_array(count, sizeof(*leaves)) : NULL;
	AUTO(free) struct keyed *order = new_array(2 * count, sizeof(*order));
	TRY_ALLOC(leaves && order);
	TRY(sort_by_priority(map, order, count));
	TRY(cut_leaves(map, order, count, leaves));
	free(TAKE(order));
	return fill_nodes(map, leaves, count);
}

void code_map_deinit(struct code_map *map)
{
	free(map->ranges);
	free(map->bounds);
	free(map->first_interval);
	free(map->intervals);
	*map = (struct code_map){0};
}

static uint32_t node_winner(const struct code_map *map, size_t node, int64_t time_ns,
			    struct span *stable)
{
	struct {
		const struct code_interval *items;
		size_t count;
	} intervals = {map->intervals + map->first_interval[node],
		       map->first_interval[node + 1] - map->first_interval[node]};
	size_t begun = vec_partition(&intervals, interval, interval->from_ns <= time_ns);
	if (begun < intervals.count)
		stable->until_ns = MIN(stable->until_ns, intervals.items[begun].from_ns);
	if (!begun)
		return ID_NONE;
	stable->from_ns = MAX(stable->from_ns, intervals.items[begun - 1].from_ns);
	return intervals.items[begun - 1].range;
}

uint32_t code_map_find(const struct code_map *map, uint64_t address, int64_t time_ns,
		       struct span *stable)
{
	if (!map->leaf_count || address < map->bounds[0] || address >= map->bounds[map->leaf_count])
		return ID_NONE;
	struct {
		const uint64_t *items;
		size_t count;
	} bounds = {map->bounds, map->leaf_count};
	size_t leaf = vec_partition(&bounds, bound, *bound <= address) - 1;

	uint32_t best = ID_NONE;
	// The nodes near the root are empty, and without overlaps all but the leaves are.
	for (size_t node = map->leaf_count + leaf; node && map->first_interval[node + 1];
	     node /= 2) {
		uint32_t range = node_winner(map, node, time_ns, stable);
		if (range != ID_NONE && (best == ID_NONE || range > best))
			best = range;
	}
	return best == ID_NONE ? ID_NONE : map->ranges[best].value;
}
