// Whether a method's instructions changed, from the fingerprints of its sampled bodies in all runs.
// docs/reference/code-diff.md has the rules.
#include "commands/diff/table.h"

#include <math.h>

enum {
	// Of the hottest bodies of a method in each run.
	KINDS_TRIED = 8,
	BODIES_COMPARED = 64,
};

// Of a side's samples, for a body that stayed the same to speak for its method.
#define SHARE_TO_BE_SAME 0.25

// One side's bodies of one kind: the same tier of the same instantiation.
struct body_set {
	VEC(struct body_in_run) bodies; // by run, the hottest of each first
	const struct run_body *hottest;
	size_t runs;
	double samples;
	bool several; // other bodies may go by this name and tier
};

struct body_in_run {
	const struct run_body *body;
	bool leads; // it is the hottest of its run
};

struct body_sets {
	struct body_set sides[SIDES];
};

static void body_sets_deinit(struct body_sets *sets)
{
	each_side(side)
		vec_free(&sets->sides[side].bodies);
}

static bool same_kind(const struct run_body *a, const struct run_body *b)
{
	return a->tier == b->tier && a->variant == b->variant &&
	       a->fingerprint.scheme == b->fingerprint.scheme;
}

static struct clrtrace_error *gather(const struct diff_table *table, const struct diff_row *row,
				     enum side side, const struct run_body *kind,
				     struct body_set *set)
{
	*set = (struct body_set){.bodies = set->bodies};
	set->bodies.count = 0;
	// A loop has an OSR body for each place where it was entered, and a library may have many
	// static functions of one name.
	set->several = kind->tier == TIER_1_OSR || kind->tier == TIER_NATIVE;
	for (size_t i = 0; i < table->runs[side].count; i++) {
		const struct run_method *method = row->by_run[side][i];
		bool leads = true;
		for (size_t j = 0; method && j < MIN(method->body_count, BODIES_COMPARED); j++) {
			const struct run_body *body = &method->bodies[j];
			if (!same_kind(body, kind))
				continue;
			TRY(vec_push(&set->bodies, (struct body_in_run){body, leads}));
			if (!set->hottest || body->self > set->hottest->self)
				set->hottest = body;
			set->samples += (double)body->self;
			set->runs += leads;
			set->several |= !leads || method->code.has_namesakes;
			leads = false;
		}
	}
	return NULL;
}

static const struct run_body *hottest_of(const struct diff_table *table, const struct diff_row *row,
					 enum side side, size_t run)
{
	const struct run_method *method =
		run < table->runs[side].count ? row->by_run[side][run] : NULL;
	return method && method->body_count ? method->bodies : NULL;
}

static double lesser_share(const struct diff_row *row, const struct body_sets *sets)
{
	return fmin(sets->sides[SIDE_BASE].samples / row->self.samples[SIDE_BASE],
		    sets->sides[SIDE_COMPARE].samples / row->self.samples[SIDE_COMPARE]);
}

// Which tier a method has reached depends on timing, but these it gets by a setting or an
// attribute.
static bool is_untiered(enum tier tier)
{
	return tier == TIER_FULL_OPTS || tier == TIER_MIN_OPTS || tier == TIER_NATIVE_AOT;
}

static bool tiers_differ_by_setting(const struct method_diff *method,
				    const struct run_body *const kinds[SIDES])
{
	const struct run_code *base = method->sides[SIDE_BASE].code;
	const struct run_code *compare = method->sides[SIDE_COMPARE].code;
	for (size_t i = 0; i < base->steps; i++) {
		for (size_t j = 0; j < compare->steps; j++) {
			if (base->sequence[i] == compare->sequence[j])
				return false;
		}
	}
	const struct run_body *a = kinds[SIDE_BASE], *b = kinds[SIDE_COMPARE];
	return (is_untiered(a->tier) || is_untiered(b->tier)) && a->tier != TIER_JIT &&
	       b->tier != TIER_JIT && a->variant == b->variant &&
	       a->fingerprint.scheme == b->fingerprint.scheme;
}

// The kind of body that has the largest share of the samples on both sides. Without one, the sets
// may be left empty.
static struct clrtrace_error *choose_bodies(const struct diff_table *table,
					    const struct diff_row *row,
					    const struct method_diff *method,
					    struct body_sets *sets)
{
	const struct run_body *kinds[SIDES] = {0};
	double best = 0;
	for (size_t run = 0; run < table->runs[SIDE_BASE].count; run++) {
		const struct run_method *base = row->by_run[SIDE_BASE][run];
		for (size_t i = 0; base && i < MIN(base->body_count, KINDS_TRIED); i++) {
			const struct run_body *kind = &base->bodies[i];
			if (kinds[SIDE_BASE] && same_kind(kind, kinds[SIDE_BASE]))
				continue;
			each_side(side)
				TRY(gather(table, row, side, kind, &sets->sides[side]));
			if (lesser_share(row, sets) <= best)
				continue;
			best = lesser_share(row, sets);
			kinds[SIDE_BASE] = kinds[SIDE_COMPARE] = kind;
		}
	}
	each_side(side) {
		for (size_t run = 0; best == 0 && run < table->runs[side].count; run++) {
			const struct run_body *body = hottest_of(table, row, side, run);
			if (body && (!kinds[side] || body->self > kinds[side]->self))
				kinds[side] = body;
		}
	}
	bool found = kinds[SIDE_BASE] && kinds[SIDE_COMPARE] &&
		     (best > 0 || tiers_differ_by_setting(method, kinds));
	each_side(side) {
		sets->sides[side].hottest = NULL;
		if (found)
			TRY(gather(table, row, side, kinds[side], &sets->sides[side]));
	}
	return NULL;
}

typedef bool body_likeness(const struct run_body *a, const struct run_body *b);

static bool same_shape(const struct run_body *a, const struct run_body *b)
{
	return a->fingerprint.shape == b->fingerprint.shape;
}

static bool same_code(const struct run_body *a, const struct run_body *b)
{
	return a->fingerprint.code == b->fingerprint.code;
}

static bool same_layout(const struct run_body *a, const struct run_body *b)
{
	return same_shape(a, b) && a->fingerprint.layout == b->fingerprint.layout;
}

// The hottest of the set that is like `body`, or NULL.
static const struct run_body *find_like(const struct body_set *set, const struct run_body *body,
					body_likeness *alike)
{
	const struct run_body *found = NULL;
	vec_each(each, &set->bodies) {
		if (alike(each->body, body) && (!found || each->body->self > found->self))
			found = each->body;
	}
	return found;
}

// The hottest of the compare side that has its like on the base side, or NULL.
static const struct run_body *find_shared(const struct body_sets *sets, body_likeness *alike)
{
	const struct run_body *found = NULL;
	vec_each(each, &sets->sides[SIDE_COMPARE].bodies) {
		if ((!found || each->body->self > found->self) &&
		    find_like(&sets->sides[SIDE_BASE], each->body, alike))
			found = each->body;
	}
	return found;
}

// The most runs that agree on their hottest body.
static size_t agreeing_runs(const struct body_set *set, body_likeness *alike)
{
	size_t most = 0;
	vec_each(one, &set->bodies) {
		size_t count = 0;
		vec_each(other, &set->bodies)
			count += one->leads && other->leads && alike(one->body, other->body);
		most = MAX(most, count);
	}
	return most;
}

// What the runs of each side say of a difference between the sides.
struct steadiness {
	bool varies;  // within a side
	bool repeats; // on both sides
};

static struct steadiness steadiness_of(const struct body_sets *sets, body_likeness *alike)
{
	struct steadiness result = {.repeats = true};
	each_side(side) {
		size_t agreeing = agreeing_runs(&sets->sides[side], alike);
		result.varies |= agreeing < sets->sides[side].runs;
		result.repeats &= agreeing > 1;
	}
	return result;
}

static enum code_change judge_instructions(const struct body_sets *sets, bool *constants_differ)
{
	const struct body_set *base = &sets->sides[SIDE_BASE],
			      *compare = &sets->sides[SIDE_COMPARE];
	bool several = base->several || compare->several;
	// With few samples, each side may have hit another of them.
	enum code_change changed =
		several && fmin(base->samples, compare->samples) < SAMPLES_TO_TEST ? CODE_UNKNOWN
										   : CODE_CHANGED;
	if (!find_shared(sets, same_shape)) {
		struct steadiness shapes = steadiness_of(sets, same_shape);
		return shapes.varies && !shapes.repeats ? CODE_UNKNOWN : changed;
	}
	if (several && !(find_like(base, compare->hottest, same_shape) &&
			 find_like(compare, base->hottest, same_shape)))
		return CODE_UNKNOWN;
	if (find_shared(sets, same_code))
		return CODE_SAME;
	// Only large constants differ. Repeated runs tell whether each process has its own.
	struct steadiness constants = steadiness_of(sets, same_code);
	if (constants.repeats)
		return changed;
	*constants_differ = !constants.varies && changed == CODE_CHANGED;
	return constants.varies && !steadiness_of(sets, same_shape).varies ? CODE_SAME
									   : CODE_UNKNOWN;
}

// The hottest body that has a listing, with the mean samples of all that have its instructions.
static struct clrtrace_error *mean_listing(const struct body_set *set, size_t runs,
					   struct arena *arena, struct code_listing *mean)
{
	const struct run_body *shown = NULL;
	vec_each(each, &set->bodies) {
		const struct run_body *body = each->body;
		if (body->listing.items && (!shown || body->self > shown->self))
			shown = body;
		runs -= each->leads && !body->listing.items;
	}
	if (!shown)
		return NULL;
	TRY(code_listing_copy(mean, &shown->listing, arena));
	vec_each(each, &set->bodies) {
		const struct code_listing *other = &each->body->listing;
		if (each->body == shown || !same_shape(each->body, shown))
			continue;
		for (uint32_t i = 0; other->items && i < MIN(other->count, mean->count); i++)
			mean->items[i].self += other->items[i].self;
	}
	vec_each(instruction, mean)
		instruction->self /= (double)runs;
	return NULL;
}

static struct clrtrace_error *list_changes(const struct diff_table *table,
					   const struct body_sets *sets, struct arena *arena,
					   struct method_diff *method)
{
	struct code_listing listings[SIDES] = {0};
	each_side(side) {
		method->sides[side].body = sets->sides[side].hottest;
		TRY(mean_listing(&sets->sides[side], table->runs[side].count, arena,
				 &listings[side]));
	}
	if (!listings[SIDE_BASE].items || !listings[SIDE_COMPARE].items)
		return NULL;
	return listing_diff_init(&method->listing, &listings[SIDE_BASE], &listings[SIDE_COMPARE],
				 arena);
}

// A fingerprint does not hold what is called, but the listings from two images do.
static struct clrtrace_error *list_other_calls(const struct diff_table *table,
					       const struct body_sets *sets, struct arena *arena,
					       struct method_diff *method)
{
	each_side(side) {
		const struct body_set *set = &sets->sides[side];
		const struct code_listing *listing = &set->hottest->listing;
		if (set->several || !listing->items || listing->source != CODE_FROM_IMAGE)
			return NULL;
	}
	const struct run_body *base = sets->sides[SIDE_BASE].hottest;
	if (!same_code(base, sets->sides[SIDE_COMPARE].hottest))
		return NULL;
	struct method_diff listed = *method;
	TRY(list_changes(table, sets, arena, &listed));
	if (listed.listing.count > base->listing.count) {
		*method = listed;
		method->code = CODE_CHANGED;
	}
	return NULL;
}

struct clrtrace_error *compare_code(const struct diff_table *table, const struct diff_row *row,
				    struct arena *arena, struct method_diff *method)
{
	if (!(row->self.samples[SIDE_BASE] > 0 && row->self.samples[SIDE_COMPARE] > 0))
		return NULL;
	SCOPED(body_sets_deinit) struct body_sets sets = {0};
	TRY(choose_bodies(table, row, method, &sets));
	if (!sets.sides[SIDE_BASE].hottest || !sets.sides[SIDE_COMPARE].hottest)
		return NULL;
	enum code_change change = judge_instructions(&sets, &method->constants_differ);
	if (change == CODE_CHANGED || method->constants_differ) {
		method->code = change;
		return list_changes(table, &sets, arena, method);
	}
	if (change == CODE_UNKNOWN)
		return NULL;
	TRY(list_other_calls(table, &sets, arena, method));
	if (method->code == CODE_CHANGED || lesser_share(row, &sets) < SHARE_TO_BE_SAME)
		return NULL;
	method->code = find_shared(&sets, same_layout) ? CODE_SAME : CODE_RELOCATED;
	body_likeness *alike = method->code == CODE_SAME ? same_layout : same_shape;
	const struct run_body *body = find_shared(&sets, alike);
	method->sides[SIDE_COMPARE].body = body;
	method->sides[SIDE_BASE].body = find_like(&sets.sides[SIDE_BASE], body, alike);
	return NULL;
}
