#include "commands/diff/table.h"

#include <math.h>

void diff_table_deinit(struct diff_table *table)
{
	each_side(side)
		vec_free(&table->replicates[side]);
	vec_free(&table->all_runs);
	vec_free(&table->rows);
	arena_deinit(&table->arena);
}

double row_mean_weight(const struct diff_row *row, enum side side)
{
	if (!(row->samples[side] > 0))
		side = !side;
	return row->samples[side] > 0 ? row->weighted[side] / row->samples[side] : 1;
}

double row_weighted_in(const struct diff_row *row, enum side side,
		       const struct replicate *replicate)
{
	const struct run_method *method = row->by_run[side][replicate->run];
	if (!method || !method->self)
		return 0;
	if (replicate->iteration == SIZE_MAX)
		return method->weighted;
	double samples =
		method->by_iteration ? (double)method->by_iteration[replicate->iteration] : 0;
	return samples * (method->weighted / (double)method->self);
}

static struct clrtrace_error *choose_replicates(struct diff_table *table, struct diff *diff)
{
	const struct run *first = table->runs[SIDE_BASE].items[0];
	vec_each(run, &table->all_runs)
		table->no_whole_iteration |= (*run)->iterations_lost && !(*run)->iterations.count;
	if (table->no_whole_iteration)
		return NULL;
	diff->per_operation = first->iterations.count;
	// Iterations of one process agree better than processes do, so runs come first.
	diff->by_iteration = diff->per_operation &&
			     MIN(table->runs[SIDE_BASE].count, table->runs[SIDE_COMPARE].count) <
				     REPLICATES_NEEDED;
	vec_each(each, &table->all_runs) {
		const struct run *run = *each;
		if (!run->iterations.count == diff->per_operation)
			return error_new(CLRTRACE_ERROR_USAGE,
					 "%s was measured with --benchmark and %s was not; give "
					 "--benchmark to both",
					 (diff->per_operation ? first : run)->path,
					 (diff->per_operation ? run : first)->path);
		diff->by_iteration &= run->counts_by_iteration;
		table->mixed_benchmarks |= MAX(run->benchmarks, first->benchmarks) > 1 &&
					   !same_text(run->benchmark_name, first->benchmark_name);
	}
	return NULL;
}

// Of a run's weighted samples. Heavy samples make it more than their number.
static double counting_variance(const struct run *run)
{
	double variance = (double)run_working_samples(run);
	vec_each(method, &run->methods) {
		if (method->self)
			variance +=
				method->weighted * (method->weighted / (double)method->self - 1);
	}
	return variance;
}

static struct clrtrace_error *add_replicates(struct diff_table *table, const struct diff *diff,
					     enum side side, size_t index)
{
	const struct run *run = table->runs[side].items[index];
	struct replicate whole = {.run = index, .iteration = SIZE_MAX};
	if (!diff->per_operation) {
		whole.sample_cost = relative_period(table, run);
		whole.whole_cost = (double)run_working_samples(run) * whole.sample_cost;
		whole.whole_variance =
			counting_variance(run) * whole.sample_cost * whole.sample_cost;
		return vec_push(&table->replicates[side], whole);
	}
	double ns = 0, operations = 0;
	vec_each(iteration, &run->iterations) {
		ns += iteration->ns;
		operations += iteration->operations;
	}
	if (!(operations > 0))
		return error_new(CLRTRACE_ERROR_INPUT, "%s: its iterations count no operations",
				 run->path);
	whole.sample_cost = run_sample_cost(run);
	whole.whole_cost = ns / operations;
	if (!diff->by_iteration)
		return vec_push(&table->replicates[side], whole);
	for (size_t i = 0; i < run->iterations.count; i++) {
		const struct run_iteration *iteration = &run->iterations.items[i];
		if (!(iteration->operations > 0))
			continue;
		TRY(vec_push(&table->replicates[side],
			     (struct replicate){
				     .run = index,
				     .iteration = i,
				     .sample_cost =
					     whole.sample_cost * operations / iteration->operations,
				     .whole_cost = iteration->ns / iteration->operations,
			     }));
	}
	return NULL;
}

struct run_entry {
	const struct run_method *method;
	enum side side;
	size_t run;
};

static int compare_entries(const void *first, const void *second)
{
	const struct run_entry *a = first, *b = second;
	int order = run_method_order(a->method, b->method);
	ORDER_BY(order, 0);
	ORDER_BY(a->side, b->side);
	return COMPARE(a->run, b->run);
}

static bool same_but_for_module(const struct run_method *a, const struct run_method *b)
{
	return same_text(a->full_name, b->full_name) &&
	       same_text(bare_signature(&a->name), bare_signature(&b->name));
}

// A trace that lacks its rundown may not know a method's module. The row of such a method, which
// comes just before its namesakes, is theirs if they are all of one module and of other runs.
static bool completes_row(const struct diff_row *row, const struct run_entry *entry,
			  const struct run_entry *end)
{
	if (row->any->module || !entry->method->module ||
	    !same_but_for_module(row->any, entry->method))
		return false;
	for (const struct run_entry *each = entry;
	     each < end && same_but_for_module(row->any, each->method); each++) {
		if (!same_text(each->method->module, entry->method->module) ||
		    row->by_run[each->side][each->run])
			return false;
	}
	return true;
}

static struct clrtrace_error *add_entry(struct diff_table *table, const struct run_entry *entry,
					const struct run_entry *end)
{
	if (table->rows.count && completes_row(vec_last(&table->rows), entry, end))
		vec_last(&table->rows)->any = entry->method;
	if (!table->rows.count || run_method_order(vec_last(&table->rows)->any, entry->method)) {
		struct diff_row row = {.any = entry->method};
		each_side(side)
			TRY_ALLOC(row.by_run[side] = arena_array(
					  &table->arena, table->runs[side].count, sizeof(void *)));
		TRY(vec_push(&table->rows, row));
	}
	struct diff_row *row = vec_last(&table->rows);
	// Only EventPipe's runs know which methods wait or are safepoint frames.
	if (entry->method->waiting || entry->method->safepoint)
		row->any = entry->method;
	row->by_run[entry->side][entry->run] = entry->method;
	row->samples[entry->side] += (double)entry->method->self;
	row->weighted[entry->side] += entry->method->weighted;
	return NULL;
}

static bool is_unknown(const struct diff_table *table, const struct diff_row *row)
{
	each_side(side) {
		for (size_t i = 0; i < table->runs[side].count; i++) {
			if (!row->by_run[side][i] && table->runs[side].items[i]->partial)
				return true;
		}
	}
	return false;
}

static struct clrtrace_error *match_methods(struct diff_table *table, struct diff *diff)
{
	AUTO_VEC VEC(struct run_entry) entries = {0};
	each_side(side) {
		for (size_t i = 0; i < table->runs[side].count; i++) {
			vec_each(method, &table->runs[side].items[i]->methods)
				TRY(vec_push(&entries, (struct run_entry){method, side, i}));
		}
	}
	vec_sort(&entries, compare_entries);
	vec_each(entry, &entries)
		TRY(add_entry(table, entry, entries.items + entries.count));
	vec_each(row, &table->rows) {
		row->unknown = is_unknown(table, row);
		each_side(side)
			diff->uneven_periods |= row->weighted[side] != row->samples[side];
	}
	return NULL;
}

struct clrtrace_error *diff_table_init(struct diff_table *table, struct diff *diff)
{
	each_side(side) {
		table->runs[side] = diff->sides[side].runs;
		vec_each(run, &table->runs[side])
			TRY(vec_push(&table->all_runs, *run));
	}
	TRY(choose_replicates(table, diff));
	match_counters(table, diff);
	each_side(side) {
		for (size_t i = 0; i < table->runs[side].count; i++)
			TRY(add_replicates(table, diff, side, i));
		diff->sides[side].replicates = table->replicates[side].count;
		diff->counting_noise_only |= diff->sides[side].replicates < REPLICATES_NEEDED;
	}
	return match_methods(table, diff);
}
