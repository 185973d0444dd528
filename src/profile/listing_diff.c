#include "base/alignment.h"
#include "profile/code_listing.h"

static struct clrtrace_error *list_keys(const struct code_listing *listing, uint64_t **keys)
{
	TRY_ALLOC(*keys = new_array((size_t)listing->count + 1, sizeof(**keys)));
	for (uint32_t i = 0; i < listing->count; i++)
		(*keys)[i] = listing->items[i].key;
	return NULL;
}

// Two branches of one spelling differ if a pair of instructions lies between their targets. Where
// like instructions repeat, which of them are paired is a matter of choice, so targets that are
// alike pass, unless nothing else differs.
static struct clrtrace_error *part_other_branches(const struct code_listing *base,
						  const struct code_listing *compare,
						  uint32_t *partners)
{
	// How many pairs come before each instruction.
	AUTO(free) uint32_t *in_base = new_array((size_t)base->count + 1, sizeof(*in_base));
	AUTO(free)
	uint32_t *in_compare = new_array((size_t)compare->count + 1, sizeof(*in_compare));
	TRY_ALLOC(in_base && in_compare);
	for (uint32_t i = 0; i < base->count; i++) {
		in_base[i + 1] = in_base[i] + (partners[i] != ID_NONE);
		if (partners[i] != ID_NONE)
			in_compare[partners[i] + 1] = 1;
	}
	for (uint32_t i = 0; i < compare->count; i++)
		in_compare[i + 1] += in_compare[i];
	bool all_paired = base->count == compare->count && in_base[base->count] == base->count;
	for (uint32_t i = 0; i < base->count; i++) {
		if (partners[i] == ID_NONE)
			continue;
		uint32_t from = base->items[i].target, to = compare->items[partners[i]].target;
		bool same = from == ID_NONE || to == ID_NONE
				    ? from == to
				    : in_base[from] == in_compare[to] ||
					      (!all_paired &&
					       base->items[from].key == compare->items[to].key);
		if (!same)
			partners[i] = ID_NONE;
	}
	return NULL;
}

static void part_other_calls(const struct code_listing *base, const struct code_listing *compare,
			     uint32_t *partners)
{
	if (base->source != CODE_FROM_IMAGE || compare->source != CODE_FROM_IMAGE)
		return;
	for (uint32_t i = 0; i < base->count; i++) {
		if (partners[i] == ID_NONE)
			continue;
		const struct callee *was = &base->items[i].callee;
		const struct callee *now = &compare->items[partners[i]].callee;
		if (was->name && now->name && !was->observed && !now->observed &&
		    !same_text(was->name, now->name))
			partners[i] = ID_NONE;
	}
}

struct clrtrace_error *listing_diff_init(struct listing_diff *diff, const struct code_listing *base,
					 const struct code_listing *compare, struct arena *arena)
{
	AUTO(free) uint64_t *base_keys = NULL;
	AUTO(free) uint64_t *compare_keys = NULL;
	AUTO(free) uint32_t *partners = new_array((size_t)base->count + 1, sizeof(*partners));
	TRY_ALLOC(partners);
	TRY(list_keys(base, &base_keys));
	TRY(list_keys(compare, &compare_keys));
	TRY(align_keys((struct key_list){base_keys, base->count},
		       (struct key_list){compare_keys, compare->count}, partners));
	TRY(part_other_branches(base, compare, partners));
	part_other_calls(base, compare, partners);

	struct listing_row *rows =
		arena_array(arena, (size_t)base->count + compare->count + 1, sizeof(*rows));
	TRY_ALLOC(rows);
	size_t count = 0;
	uint32_t next = 0;
	for (uint32_t i = 0; i < base->count; i++) {
		bool paired = partners[i] != ID_NONE;
		while (paired && next < partners[i])
			rows[count++].compare = &compare->items[next++];
		rows[count++] = (struct listing_row){&base->items[i],
						     paired ? &compare->items[next++] : NULL};
	}
	while (next < compare->count)
		rows[count++].compare = &compare->items[next++];
	*diff = (struct listing_diff){rows, count};
	return interrupt_check();
}
