// Finds the methods between which work moved, by inlining, outlining or a new name. A stored report
// has no call graph, so the evidence is the JIT's inlining events, the code, and inclusive costs.
// A group is judged by its total, so a wrong partner blurs a change and cannot make one.
#include "commands/diff/judge.h"

// A method that takes part has this share of a side's samples, which also bounds their number.
#define LEAST_SHARE 0.001
// It is one-sided if the other side has under this part of its cost: an inlined method is still
// called until its caller is optimized.
#define ONE_SIDED (1.0 / 3)
// A partner gained at least this part of what a method lost, or the other way round.
#define PARTNER_SHARE 0.25
// Of counting noise, for a gain or a loss to be one.
#define GAIN_ERRORS 2

struct mover {
	struct diff_row *row;
	double costs[SIDES];   // weighted samples a run, at the compare side's speed
	double callees[SIDES]; // the same, of all that it calls
	double noise;	       // the standard error of its gain
	bool exact_stacks;     // so `callees` lacks nothing
	bool explained;	       // by an event or a likeness
	struct mover *parent;

	// Of a group's root.
	double balance; // the gain of all members
	const char *cause;
	size_t group; // its index, plus one
};

typedef VEC(struct mover) mover_list; // in the order of the rows

static double gain_of(const struct mover *mover)
{
	return mover->costs[SIDE_COMPARE] - mover->costs[SIDE_BASE];
}

static enum side dearer_side(const struct mover *mover)
{
	return gain_of(mover) > 0 ? SIDE_COMPARE : SIDE_BASE;
}

static bool has_moved(const struct mover *mover)
{
	return fabs(gain_of(mover)) > GAIN_ERRORS * mover->noise;
}

static bool is_one_sided(const struct mover *mover)
{
	enum side dearer = dearer_side(mover);
	return has_moved(mover) && mover->costs[!dearer] < ONE_SIDED * mover->costs[dearer];
}

static const struct run_code *code_on(const struct mover *mover, enum side side)
{
	return mover->row->listed->sides[side].code;
}

static bool is_absent_from_a_side(const struct mover *mover)
{
	return !code_on(mover, SIDE_BASE) || !code_on(mover, SIDE_COMPARE);
}

static struct mover *root_of(struct mover *mover)
{
	for (; mover->parent; mover = mover->parent) {
		if (mover->parent->parent)
			mover->parent = mover->parent->parent;
	}
	return mover;
}

static void join(struct mover *one, struct mover *other, const char *cause)
{
	struct mover *a = root_of(one), *b = root_of(other);
	if (a == b)
		return;
	b->parent = a;
	a->balance += b->balance;
	a->cause = a->cause ? a->cause : b->cause ? b->cause : cause;
}

static const char *inlining_cause(const struct mover *callee)
{
	return dearer_side(callee) == SIDE_BASE ? "inlining" : "outlining";
}

// ---- By the JIT's events ----

// Of a side's runs that have the caller's events; NaN if none has. Runs of one side can disagree,
// by PGO's choice or as they are of several builds.
static double share_that_inlines(const struct diff_table *table, const struct mover *caller,
				 enum side side, const char *name)
{
	double known = 0, inlining = 0;
	for (size_t i = 0; i < table->runs[side].count; i++) {
		const struct run_method *method = caller->row->by_run[side][i];
		if (!method || !method->code.inlinees)
			continue;
		known++;
		inlining += run_code_inlines(&method->code, name);
	}
	return known > 0 ? inlining / known : (double)NAN;
}

static void join_inlinees(const struct diff_table *table, mover_list *movers, struct mover *caller,
			  enum side side)
{
	const struct run_code *code = code_on(caller, side);
	for (size_t i = 0; code && i < code->inlinee_count; i++) {
		const char *name = code->inlinees[i];
		size_t at =
			vec_partition(movers, item, strcmp(item->row->any->full_name, name) < 0);
		for (; at < movers->count && same_text(movers->items[at].row->any->full_name, name);
		     at++) {
			// A callee that others keep busy would only blur its caller's change.
			struct mover *callee = &movers->items[at];
			if (dearer_side(callee) != side && has_moved(callee) &&
			    share_that_inlines(table, caller, side, name) >
				    share_that_inlines(table, caller, !side, name) &&
			    (is_one_sided(callee) ||
			     fabs(gain_of(callee)) >= PARTNER_SHARE * fabs(gain_of(caller)))) {
				join(caller, callee, inlining_cause(callee));
				callee->explained = true;
			}
		}
	}
}

// ---- By a likeness of names or code ----

static bool same_but_for_digits(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static const struct run_method *sampled_on(const struct diff_table *table,
					   const struct mover *mover, enum side side)
{
	for (size_t i = 0; i < table->runs[side].count; i++) {
		const struct run_method *method = mover->row->by_run[side][i];
		if (method && method->self)
			return method;
	}
	return mover->row->any;
}

// Above 0 if the compare side's `now` could be the base's `was`.
static int likeness(const struct diff_table *table, const struct mover *was,
		    const struct mover *now)
{
	const struct run_method *a = sampled_on(table, was, SIDE_BASE),
				*b = sampled_on(table, now, SIDE_COMPARE);
	bool same_code = a->body_count && b->body_count &&
			 a->bodies->fingerprint.shape == b->bodies->fingerprint.shape;
	// The compiler numbers lambdas and local functions, so one may take over another's name.
	bool renumbered =
		strchr(a->full_name, '<') && same_but_for_digits(a->full_name, b->full_name);
	bool same_size = a->code.size && a->code.size == b->code.size;
	if (code_on(was, SIDE_COMPARE) || code_on(now, SIDE_BASE))
		return renumbered && (same_code || same_size) ? 4 : 0;
	return 4 * (same_code || renumbered) +
	       2 * (a->name.method && same_text(a->name.method, b->name.method)) + same_size;
}

static void join_renamed(const struct diff_table *table, mover_list *movers, struct mover *was)
{
	struct mover *best = NULL;
	double best_score = 0;
	vec_each(now, movers) {
		int alike = now != was && now->costs[SIDE_COMPARE] > 0 && has_moved(now)
				    ? likeness(table, was, now)
				    : 0;
		double a = was->costs[SIDE_BASE], b = now->costs[SIDE_COMPARE];
		double score = alike + fmin(a, b) / fmax(a, b);
		if (alike && score > best_score) {
			best_score = score;
			best = now;
		}
	}
	if (!best)
		return;
	join(best, was, "rename");
	best->explained = was->explained = true;
}

// ---- By what one lost and another gained ----

// Its own cost went one way, and that of its callees the other.
static bool traded_with_callees(const struct mover *mover)
{
	return (mover->callees[SIDE_BASE] - mover->callees[SIDE_COMPARE]) / gain_of(mover) >= 0.5;
}

static bool grew_with_its_cost(const struct mover *mover)
{
	return method_is_larger_on(mover->row->listed, dearer_side(mover));
}

// It has more code on the side without the callee, and calls as much less there. Its own cost may
// be too noisy to show that.
static bool has_callees_code(const struct mover *partner, const struct mover *callee)
{
	enum side called = dearer_side(callee);
	return is_one_sided(callee) && method_is_larger_on(partner->row->listed, !called) &&
	       partner->callees[called] - partner->callees[!called] >= fabs(gain_of(callee)) / 2 &&
	       partner->callees[!called] < partner->callees[called] / 2;
}

// 2 if its callees' cost bears out that `partner` took over or gave up the work of `callee`, 1 if
// only its code does, else 0.
static int evidence_for(const struct mover *partner, const struct mover *callee)
{
	enum side called = dearer_side(callee);
	if (dearer_side(partner) == called)
		return 0;
	if (!has_moved(partner))
		return is_one_sided(callee) && grew_with_its_cost(partner);
	if (traded_with_callees(partner) && (is_one_sided(callee) || grew_with_its_cost(partner)))
		return 2;
	if (!is_one_sided(callee))
		return 0;
	if (is_one_sided(partner) &&
	    (is_absent_from_a_side(partner) || is_absent_from_a_side(callee)))
		return 1;
	double traded = fmin(fabs(gain_of(partner)), fabs(gain_of(callee)));
	// Code that became smaller took in no other method.
	bool shrank = partner->row->listed->size_changed && !grew_with_its_cost(partner);
	return method_has_new_code(partner->row->listed) && !shrank &&
	       (!partner->exact_stacks || partner->callees[called] >= traded / 2);
}

// The one whose group best makes up for what `callee` lost or gained, or NULL.
static struct mover *find_partner(mover_list *movers, struct mover *callee)
{
	struct mover *best = NULL;
	double gain = gain_of(callee), best_score = 0;
	if (!(root_of(callee)->balance / gain >= PARTNER_SHARE))
		return NULL;
	vec_each(each, movers) {
		int evidence = evidence_for(each, callee);
		double covered = evidence ? -root_of(each)->balance / gain : 0;
		double fit = fmin(covered, 1 / covered);
		// A caller may have inlined several, each a small part of what it gained.
		bool one_of_several = evidence == 2 && is_one_sided(callee) && covered > 1;
		if ((fit >= PARTNER_SHARE || one_of_several) && evidence + fit > best_score) {
			best_score = evidence + fit;
			best = each;
		}
	}
	return best;
}

static void join_partners(mover_list *movers, struct mover *callee)
{
	if (!has_moved(callee) || callee->explained)
		return;
	for (struct mover *partner; (partner = find_partner(movers, callee));)
		join(partner, callee,
		     is_absent_from_a_side(partner) ? "rename" : inlining_cause(callee));
	vec_each(each, movers) {
		if (!root_of(callee)->cause && has_callees_code(each, callee))
			join(each, callee, inlining_cause(callee));
	}
}

// ---- The groups ----

// The compare side's weighted samples for each of the base's, where nothing changed.
static double sample_scale(const struct diff_table *table, const struct diff *diff)
{
	const struct series *reference = &table->reference;
	if (fmin(reference->samples[SIDE_BASE], reference->samples[SIDE_COMPARE]) <
	    10 * SAMPLES_TO_TEST)
		return diff->sides[SIDE_COMPARE].samples / diff->sides[SIDE_BASE].samples;
	return series_mean(reference, table, SIDE_COMPARE) /
	       series_mean(reference, table, SIDE_BASE);
}

// By frame pointers, the stack of a small method lacks its caller.
static bool has_exact_stacks(const struct diff_table *table)
{
	const struct run *run = table->all_runs.items[0];
	vec_each(method, &run->methods) {
		if (method->inclusive.samples > (double)method->self)
			return !run_samples_cpu(run);
	}
	return false;
}

static struct clrtrace_error *find_movers(const struct diff_table *table, const struct diff *diff,
					  mover_list *movers)
{
	const double scales[SIDES] = {sample_scale(table, diff), 1};
	bool exact_stacks = has_exact_stacks(table);
	vec_each(row, &table->rows) {
		if (!row_is_judged(row) || series_samples(&row->self) < SAMPLES_TO_TEST)
			continue;
		struct mover mover = {.row = row};
		double variance = 0;
		each_side(side) {
			const struct method_side *of = &row->listed->sides[side];
			mover.costs[side] = scales[side] * of->weighted;
			mover.callees[side] =
				scales[side] *
				fmax(0, of->inclusive.share * diff->sides[side].samples -
						of->weighted);
			variance += scales[side] * mover.costs[side] *
				    series_mean_weight(&row->self, side) /
				    (double)table->runs[side].count;
		}
		mover.noise = sqrt(variance);
		mover.exact_stacks = exact_stacks;
		mover.balance = gain_of(&mover);
		if (fmax(row->listed->sides[SIDE_BASE].share,
			 row->listed->sides[SIDE_COMPARE].share) >= LEAST_SHARE)
			TRY(vec_push(movers, mover));
	}
	return NULL;
}

static int compare_by_cost(const void *first, const void *second)
{
	const struct mover *a = *(struct mover *const *)first, *b = *(struct mover *const *)second;
	ORDER_BY(b->costs[dearer_side(b)], a->costs[dearer_side(a)]);
	return COMPARE(a, b);
}

static struct clrtrace_error *add_member(struct diff_table *table, struct diff *diff,
					 struct mover *mover)
{
	size_t index = root_of(mover)->group - 1;
	struct method_group *group = &diff->groups.items[index];
	mover->row->listed->group = group;
	series_add(&table->groups[index], table, &mover->row->self);
	each_side(side)
		group->sides[side] = series_cost(&table->groups[index], table, diff, side);
	return vec_push(&group->members, mover->row->any);
}

typedef VEC(struct mover *) mover_ranking;

// A group is left out unless --method and --module want one of its members.
static struct clrtrace_error *make_groups(struct diff_table *table, struct diff *diff,
					  const mover_ranking *hottest)
{
	vec_each(mover, hottest) {
		struct mover *root = root_of(*mover);
		(*mover)->row->self.in_reference &= !root->cause;
		if (!root->cause || root->group || !(*mover)->row->wanted)
			continue;
		TRY(vec_push(&diff->groups, (struct method_group){.cause = root->cause}));
		root->group = diff->groups.count;
	}
	TRY_ALLOC(table->groups = arena_array(&table->arena, diff->groups.count + 1,
					      sizeof(*table->groups)));
	for (size_t i = 0; i < diff->groups.count; i++)
		TRY(series_init(&table->groups[i], table));
	vec_each(mover, hottest) {
		if (root_of(*mover)->group)
			TRY(add_member(table, diff, *mover));
	}
	return NULL;
}

struct clrtrace_error *find_moved_work(struct diff_table *table, struct diff *diff)
{
	AUTO_VEC mover_list movers = {0};
	AUTO_VEC mover_ranking hottest = {0};
	TRY(find_movers(table, diff, &movers));
	vec_each(mover, &movers)
		TRY(vec_push(&hottest, mover));
	vec_sort(&hottest, compare_by_cost);
	vec_each(mover, &hottest) {
		each_side(side)
			join_inlinees(table, &movers, *mover, side);
	}
	vec_each(mover, &hottest) {
		if (has_moved(*mover) && (*mover)->costs[SIDE_BASE] > 0)
			join_renamed(table, &movers, *mover);
	}
	// The clearest callees choose first.
	vec_each(mover, &hottest) {
		if (is_one_sided(*mover) && !grew_with_its_cost(*mover) &&
		    !traded_with_callees(*mover))
			join_partners(&movers, *mover);
	}
	vec_each(mover, &hottest) {
		if (!root_of(*mover)->cause)
			join_partners(&movers, *mover);
	}
	return make_groups(table, diff, &hottest);
}
