#include "commands/batch/pairing.h"

static struct clrtrace_error *add_run(struct pairing *pairing, const struct batch_trace *trace,
				      struct benchmark_case id, struct paired_run run)
{
	enum side side = same_text(trace->side, "base") ? SIDE_BASE : SIDE_COMPARE;
	TRY(vec_push(&pairing->cases.members, (struct case_member){id, side, pairing->runs.count}));
	return vec_push(&pairing->runs, run);
}

static struct clrtrace_error *add_trace(struct pairing *pairing, const struct batch_trace *trace,
					const char *folder)
{
	size_t index = pairing->traces.count, first_run = pairing->runs.count;
	struct paired_trace added = {
		.path = trace->path, .side = trace->side, .report = trace->report, .joined = index};
	TRY(stamp_files(batch_path_in(folder, trace->report).text, &added.stamp, &added.bytes));
	TRY(vec_push(&pairing->traces, added));
	for (size_t i = 0; i < trace->case_count; i++) {
		const struct batch_case *each = &trace->cases[i];
		if (each->id.name)
			TRY(add_run(pairing, trace, each->id,
				    (struct paired_run){index, each->pid, false}));
	}
	if (pairing->runs.count > first_run)
		return NULL;
	for (size_t i = 0; i < trace->subject_count; i++) {
		const struct batch_subject *subject = &trace->subjects[i];
		TRY(add_run(pairing, trace, (struct benchmark_case){subject->name, NULL},
			    (struct paired_run){index, subject->pid, true}));
	}
	return NULL;
}

static struct paired_trace *trace_of(const struct pairing *pairing,
				     const struct case_member *member)
{
	return &pairing->traces.items[pairing->runs.items[member->index].trace];
}

// The index of the trace that stands for the bundle of `trace`.
static size_t bundle_of(const struct pairing *pairing, const struct paired_trace *trace)
{
	struct paired_trace *all = pairing->traces.items;
	size_t at = trace->joined;
	while (all[at].joined != at)
		at = all[at].joined = all[all[at].joined].joined;
	return at;
}

static void find_bundles(struct pairing *pairing)
{
	struct paired_trace *all = pairing->traces.items;
	vec_each(pair, &pairing->cases.pairs) {
		if (!case_pair_is_whole(pair))
			continue;
		size_t bundle = bundle_of(pairing, trace_of(pairing, pair->members[SIDE_BASE]));
		each_side(side) {
			for (size_t i = 0; i < pair->counts[side]; i++)
				all[bundle_of(pairing, trace_of(pairing, &pair->members[side][i]))]
					.joined = bundle;
		}
	}
	vec_each(trace, &pairing->traces)
		all[bundle_of(pairing, trace)].bundle_bytes += trace->bytes;
}

// A trace's runs are in a row, so its subjects are a part of one list.
static struct clrtrace_error *name_pairs(struct pairing *pairing, struct batch_summary *summary)
{
	struct arena *arena = &summary->arena;
	struct batch_subject *subjects =
		arena_array(arena, pairing->runs.count + 1, sizeof(*subjects));
	const char **label = pairing->labels =
		arena_array(arena, pairing->cases.pairs.count + 1, sizeof(*label));
	TRY_ALLOC(subjects && label);
	vec_each(pair, &pairing->cases.pairs) {
		TRY_ALLOC(*label = benchmark_case_label(arena, pair->id));
		each_side(side) {
			for (size_t i = 0; i < pair->counts[side]; i++) {
				size_t run = pair->members[side][i].index;
				subjects[run] = (struct batch_subject){
					*label, pairing->runs.items[run].pid};
			}
		}
		label++;
	}
	size_t run = 0, index = 0;
	vec_each(trace, &summary->traces) {
		if (!trace->side || !trace->report)
			continue;
		trace->subjects = subjects + run;
		for (trace->subject_count = 0;
		     run < pairing->runs.count && pairing->runs.items[run].trace == index; run++)
			trace->subject_count++;
		index++;
	}
	return NULL;
}

// Workers end in any order, and a diff must not depend on it.
static int compare_reports(const void *left, const void *right)
{
	const struct batch_trace *a = left, *b = right;
	return compare_text(a->report, b->report);
}

struct clrtrace_error *pairing_init(struct pairing *pairing, struct batch_summary *summary,
				    const char *folder)
{
	vec_sort(&summary->traces, compare_reports);
	vec_each(trace, &summary->traces) {
		if (trace->side && trace->report)
			TRY(add_trace(pairing, trace, folder));
	}
	TRY(case_pairs_find(&pairing->cases));
	find_bundles(pairing);
	return name_pairs(pairing, summary);
}

void pairing_deinit(struct pairing *pairing)
{
	vec_each(trace, &pairing->traces) {
		run_list_deinit(&trace->runs);
		clrtrace_error_free(trace->error);
	}
	vec_free(&pairing->traces);
	vec_free(&pairing->runs);
	case_pairs_deinit(&pairing->cases);
}

const struct case_pair *pairing_find(const struct pairing *pairing, const char *label)
{
	vec_each(pair, &pairing->cases.pairs) {
		if (case_pair_is_whole(pair) && same_text(pairing_label(pairing, pair), label))
			return pair;
	}
	return NULL;
}

struct batch_task pairing_task(const struct batch *batch, const struct case_pair *pair)
{
	const struct pairing *pairing = batch->pairing;
	size_t bundle = bundle_of(pairing, trace_of(pairing, pair->members[SIDE_BASE]));
	struct batch_task task = {.subject = pair,
				  .bundle = bundle + 1,
				  .bytes = pairing->traces.items[bundle].bundle_bytes};
	memcpy(&task.stamp, &batch->threshold, sizeof(task.stamp));
	task.stamp = stamp_number(task.stamp, pairing->cases.whole);
	each_side(side) {
		for (size_t i = 0; i < pair->counts[side]; i++)
			task.stamp = stamp_number(
				task.stamp, trace_of(pairing, &pair->members[side][i])->stamp);
	}
	return task;
}

// A pid can be used again, so the name must fit too.
static struct run **find_run(run_list *runs, const struct paired_run *wanted, const char *name)
{
	vec_each(run, runs) {
		if (*run && (wanted->pid == PID_UNKNOWN || (*run)->pid == wanted->pid) &&
		    (wanted->by_file_name || same_text((*run)->benchmark_name, name)))
			return run;
	}
	return NULL;
}

static struct clrtrace_error *take_run(const struct batch *batch, const struct case_member *member,
				       run_reader *read, run_list *taken)
{
	const struct paired_run *wanted = &batch->pairing->runs.items[member->index];
	struct paired_trace *trace = trace_of(batch->pairing, member);
	if (!trace->is_read)
		trace->error = read(batch, trace, PID_UNKNOWN, &trace->runs);
	trace->is_read = true;
	if (trace->error)
		return error_new(trace->error->code, "%s", trace->error->message);
	struct run **run = find_run(&trace->runs, wanted, member->id.name);
	// A process that lost all its iterations is not among the measured ones.
	if (!run) {
		TRY(read(batch, trace, wanted->pid, &trace->runs));
		run = vec_last(&trace->runs);
	}
	if (!wanted->by_file_name)
		(*run)->benchmarks = 1;
	TRY(vec_push(taken, NULL));
	*vec_last(taken) = TAKE(*run);
	return NULL;
}

struct clrtrace_error *pair_diff_init(struct pair_diff *result, const struct batch *batch,
				      const struct case_pair *pair, run_reader *read, bool listings)
{
	each_side(side) {
		for (size_t i = 0; i < pair->counts[side]; i++)
			TRY(take_run(batch, &pair->members[side][i], read, &result->runs));
	}
	struct run_set base = {(const struct run *const *)result->runs.items,
			       pair->counts[SIDE_BASE]};
	struct run_set other = {base.items + base.count, pair->counts[SIDE_COMPARE]};
	return diff_init(&result->diff, base, other,
			 &(struct diff_options){.threshold = batch->threshold,
						.comparisons = batch->pairing->cases.whole,
						.listings = listings});
}

void pair_diff_deinit(struct pair_diff *result)
{
	diff_deinit(&result->diff);
	run_list_deinit(&result->runs);
}
