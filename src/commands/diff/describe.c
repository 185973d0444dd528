// A method on each side, and what changed about its code.
#include "commands/diff/table.h"

#include <math.h>

// A tier's share of a method's samples must move by this much, beyond two standard errors.
#define TIER_SHIFT 0.1

static struct cost inclusive_cost(const struct diff_table *table, const struct diff_row *row,
				  const struct diff *diff, enum side side)
{
	double runs = (double)table->runs[side].count;
	struct cost cost = {.ns_per_op = diff->per_operation ? 0 : (double)NAN};
	for (size_t i = 0; i < table->runs[side].count; i++) {
		const struct run_method *method = row->by_run[side][i];
		if (!method)
			continue;
		cost.self += method->inclusive.samples / runs;
		cost.share += method->inclusive.weight / runs / diff->sides[side].samples;
		cost.ns_per_op += method->inclusive.weight * table->sample_costs[side][i] / runs;
	}
	return cost;
}

static void describe_side(const struct diff_table *table, const struct diff_row *row,
			  const struct diff *diff, enum side side, struct method_side *result)
{
	double runs = (double)table->runs[side].count, ns_per_op = 0;
	for (size_t i = 0; i < table->runs[side].count; i++) {
		const struct run_method *method = row->by_run[side][i];
		if (!method)
			continue;
		if (!result->code || method->code.self > result->code->self)
			result->code = &method->code;
		for (enum tier tier = 0; tier < TIER_COUNT; tier++)
			result->by_tier[tier] += method->by_tier[tier];
		ns_per_op += method->ns_per_op;
		result->weight += method->weight / runs;
	}
	result->self = row->self.samples[side] / runs;
	result->weighted = row->self.weighted[side] / runs;
	result->inclusive = inclusive_cost(table, row, diff, side);
	if (row->unknown && !result->code)
		result->self = result->weighted = result->weight = NAN;
	if (isnan(result->self))
		result->inclusive = (struct cost){NAN, NAN, NAN};
	result->share =
		row->any->waiting ? (double)NAN : result->weighted / diff->sides[side].samples;
	result->ns_per_op =
		diff->per_operation && !isnan(result->self) ? ns_per_op / runs : (double)NAN;
}

static bool same_sequence(const struct run_code *a, const struct run_code *b)
{
	return a->steps == b->steps && (!a->steps || memcmp(a->sequence, b->sequence,
							    a->steps * sizeof(*a->sequence)) == 0);
}

// Whether lost events could have made `part`'s sequence of `whole`'s, which is another.
static bool may_be_part_of(const struct run_code *part, const struct run_code *whole)
{
	size_t next = 0;
	for (size_t i = 0; i < part->steps; i++) {
		if (part->sequence[i] == TIER_UNSEEN || part->sequence[i] == TIER_JIT)
			continue;
		// Without its module's event, NGEN code passes for ReadyToRun.
		if (part->sequence[i] == TIER_READY_TO_RUN && whole->steps &&
		    whole->sequence[0] == TIER_NGEN)
			continue;
		while (next < whole->steps && whole->sequence[next] != part->sequence[i])
			next++;
		if (next++ == whole->steps)
			return false;
	}
	return !same_sequence(part, whole);
}

static bool same_size(const struct run_code *a, const struct run_code *b)
{
	return a->size == b->size || !a->size || !b->size;
}

// The same IL compiles to a few bytes more or less, by where its data lies. In code without samples
// that is not worth a row.
static bool like_size(const struct run_code *a, const struct run_code *b)
{
	uint64_t larger = MAX(a->size, b->size);
	return same_size(a, b) || larger - MIN(a->size, b->size) <= larger / 10;
}

// Whether no run of one side agrees with any run of the other.
static bool always_differs(const struct diff_table *table, const struct diff_row *row,
			   bool (*same)(const struct run_code *, const struct run_code *))
{
	for (size_t i = 0; i < table->runs[SIDE_BASE].count; i++) {
		const struct run_method *a = row->by_run[SIDE_BASE][i];
		for (size_t j = 0; a && j < table->runs[SIDE_COMPARE].count; j++) {
			const struct run_method *b = row->by_run[SIDE_COMPARE][j];
			if (b && same(&a->code, &b->code))
				return false;
		}
	}
	return true;
}

static bool tiers_differ(const struct diff_row *row, const struct method_diff *method)
{
	double a = row->self.samples[SIDE_BASE], b = row->self.samples[SIDE_COMPARE];
	for (enum tier tier = 0; a > 0 && b > 0 && tier < TIER_COUNT; tier++) {
		double shift = (double)method->sides[SIDE_BASE].by_tier[tier] / a -
			       (double)method->sides[SIDE_COMPARE].by_tier[tier] / b;
		if (fabs(shift) > TIER_SHIFT + sqrt(1 / a + 1 / b))
			return true;
	}
	return false;
}

bool run_code_inlines(const struct run_code *code, const char *name)
{
	struct {
		const char *const *items;
		size_t count;
	} names = {code->inlinees, code->inlinee_count};
	size_t at = vec_partition(&names, item, strcmp(*item, name) < 0);
	return at < names.count && same_text(names.items[at], name);
}

static bool is_inlined_only_on(const struct diff_table *table, const struct diff_row *row,
			       enum side wanted, const char *name)
{
	each_side(side) {
		for (size_t i = 0; i < table->runs[side].count; i++) {
			const struct run_method *method = row->by_run[side][i];
			if (method && method->code.inlinees &&
			    run_code_inlines(&method->code, name) != (side == wanted))
				return false;
		}
	}
	return true;
}

static size_t count_refusals(const struct run_code *code, const struct run_refusal *refusal)
{
	refusal_list all = {code->refusals, code->refusal_count, 0};
	return vec_partition(&all, item, run_refusal_order(item, refusal) <= 0) -
	       vec_partition(&all, item, run_refusal_order(item, refusal) < 0);
}

// A refusal that the other side has as often is of another call site or overload, and explains
// nothing.
static struct clrtrace_error *explain_refusals(struct method_diff *method, enum side side)
{
	const struct run_code *code = method->sides[side].code;
	const name_list *names = &method->inlined_only[!side];
	for (size_t i = 0, times; i < code->refusal_count; i += times) {
		const struct run_refusal *refusal = &code->refusals[i];
		times = count_refusals(code, refusal);
		size_t at = vec_partition(names, name, compare_text(*name, refusal->name) < 0);
		if (at < names->count && same_text(names->items[at], refusal->name) &&
		    times > count_refusals(method->sides[!side].code, refusal))
			TRY(vec_push(&method->refused[side], *refusal));
	}
	return NULL;
}

struct clrtrace_error *describe_method(const struct diff_table *table, const struct diff_row *row,
				       const struct diff *diff, struct method_diff *method)
{
	method->method = row->any;
	method->unknown = row->unknown;
	each_side(side)
		describe_side(table, row, diff, side, &method->sides[side]);
	const struct run_code *base = method->sides[SIDE_BASE].code;
	const struct run_code *compare = method->sides[SIDE_COMPARE].code;
	bool lossy = diff->sides[SIDE_BASE].has_losses || diff->sides[SIDE_COMPARE].has_losses;
	if (!base || !compare) {
		// Without its events a method is missing, or has the spelling of a perf map.
		method->may_be_lost = lossy;
		return NULL;
	}
	// The stubs of one kind share a name, and are no versions of each other.
	if (base->steps && base->sequence[0] == TIER_STUB)
		return NULL;
	// A loss can change which of several namesakes stands for them all.
	if (lossy && (base->has_namesakes || compare->has_namesakes))
		return NULL;
	each_side(side) {
		if (diff->sides[side].has_losses &&
		    may_be_part_of(method->sides[side].code, method->sides[!side].code))
			return NULL;
	}
	method->sequence_changed = always_differs(table, row, same_sequence);
	method->size_changed =
		always_differs(table, row, series_samples(&row->self) > 0 ? same_size : like_size);
	method->tiers_changed = (!lossy || method->sequence_changed) && tiers_differ(row, method);
	if (!base->inlinees || !compare->inlinees)
		return NULL;
	each_side(side) {
		const struct run_code *code = method->sides[side].code;
		for (size_t i = 0; i < code->inlinee_count && !diff->sides[!side].has_losses; i++) {
			if (is_inlined_only_on(table, row, side, code->inlinees[i]))
				TRY(vec_push(&method->inlined_only[side], code->inlinees[i]));
		}
		TRY(explain_refusals(method, !side));
	}
	return NULL;
}
