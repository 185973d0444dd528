#include "profile/case_pairs.h"

static int compare_members(const void *first, const void *second)
{
	const struct case_member *a = first, *b = second;
	int order = benchmark_case_order(a->id, b->id);
	if (order)
		return order;
	ORDER_BY(a->side, b->side);
	return COMPARE(a->index, b->index);
}

// Adds the pairs of the members from `member` up to `end`, which have one name.
static struct clrtrace_error *pair_jobs(struct case_pairs *all, const struct case_member *member,
					const struct case_member *end)
{
	size_t first = all->pairs.count, jobs[PAIR_SIDES] = {0};
	for (; member < end; member++) {
		if (all->pairs.count == first || benchmark_case_order(member->id, member[-1].id))
			TRY(vec_push(&all->pairs, (struct case_pair){.id = member->id}));
		struct case_pair *pair = vec_last(&all->pairs);
		if (pair->counts[member->side]++)
			continue;
		pair->members[member->side] = member;
		jobs[member->side]++;
	}
	if (jobs[0] > 1 || jobs[1] > 1)
		return NULL;
	struct case_pair *pair = &all->pairs.items[first], *last = vec_last(&all->pairs);
	for (unsigned side = 0; side < PAIR_SIDES; side++) {
		if (!pair->counts[side]) {
			pair->members[side] = last->members[side];
			pair->counts[side] = last->counts[side];
		}
	}
	pair->id.job = NULL;
	all->pairs.count = first + 1;
	return NULL;
}

struct clrtrace_error *case_pairs_find(struct case_pairs *all)
{
	vec_sort(&all->members, compare_members);
	const struct case_member *members = all->members.items;
	for (size_t first = 0, end = 0; first < all->members.count; first = end) {
		while (end < all->members.count &&
		       same_text(members[first].id.name, members[end].id.name))
			end++;
		TRY(pair_jobs(all, members + first, members + end));
	}
	vec_each(pair, &all->pairs)
		all->whole += case_pair_is_whole(pair);
	return NULL;
}

void case_pairs_deinit(struct case_pairs *all)
{
	vec_free(&all->members);
	vec_free(&all->pairs);
}
