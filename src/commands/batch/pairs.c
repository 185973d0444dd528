// Pairs the reports of the two sides by name, and diffs each pair.
#include "commands/batch/tasks.h"
#include "commands/diff/diff.h"
#include "commands/report/report.h"

#include <math.h>

// One run of a benchmark.
struct pair_member {
	struct batch_subject subject;
	enum side side;
	const char *report;
};

// The members of one name: those of the base, then the others.
struct pair_group {
	const struct pair_member *members;
	size_t counts[SIDES];
};

typedef VEC(struct pair_member) member_list;
typedef VEC(struct pair_group) group_list;

static size_t group_size(const struct pair_group *group)
{
	return group->counts[SIDE_BASE] + group->counts[SIDE_COMPARE];
}

static struct batch_pair entry_for(const struct pair_group *group)
{
	return (struct batch_pair){
		.name = group->members->subject.name,
		.base_count = group->counts[SIDE_BASE],
		.compare_count = group->counts[SIDE_COMPARE],
		.base_ns_per_op = NAN,
		.compare_ns_per_op = NAN,
		.ratio = NAN,
		.slowdown = NAN,
		.method_ratio = NAN,
	};
}

// What a method's regression adds to the run, as a share of the base run.
static double method_slowdown(const struct diff *diff, const struct method_diff *method)
{
	if (isfinite(method->change.ratio))
		return method->sides[SIDE_BASE].share * (method->change.ratio - 1);
	return method->sides[SIDE_COMPARE].share * diff->whole.ratio / diff->scale;
}

static double slowdown_of(const struct diff *diff)
{
	double of_methods = 0;
	vec_each(method, &diff->methods)
		if (method->change.verdict == DIFF_REGRESSED)
			of_methods += fmax(0, method_slowdown(diff, method));
	return diff->whole.verdict == DIFF_REGRESSED ? diff->whole.ratio - 1 : of_methods;
}

static void describe(const struct diff *diff, struct text *changes, struct batch_pair *entry)
{
	entry->verdict = diff_verdict_name(diff->verdict);
	entry->base_ns_per_op = diff->sides[SIDE_BASE].ns_per_op;
	entry->compare_ns_per_op = diff->sides[SIDE_COMPARE].ns_per_op;
	entry->ratio = diff->whole.ratio;
	if (diff->verdict == DIFF_REGRESSED)
		entry->slowdown = slowdown_of(diff);
	const struct method_diff *worst = diff->methods.items;
	if (!diff->methods.count || worst->change.verdict != DIFF_REGRESSED)
		return;
	entry->method = worst->method->full_name;
	entry->method_ratio = worst->change.ratio;
	text_add_code_changes(changes, worst);
	entry->method_change = changes->size ? changes->bytes : NULL;
}

static struct clrtrace_error *read_runs(const struct pair_group *group, const char *folder,
					run_list *runs)
{
	for (size_t i = 0; i < group_size(group); i++) {
		const struct pair_member *member = &group->members[i];
		struct selection_options process = {.has_pid = member->subject.pid != PID_UNKNOWN,
						    .pid = member->subject.pid};
		TRY(vec_push(runs, NULL));
		TRY(report_file_read(batch_path_in(folder, member->report).text, NULL, &process,
				     vec_last(runs)));
	}
	return NULL;
}

static struct clrtrace_error *compare(const struct batch *batch, const struct batch_task *task,
				      const char *path, struct json *json)
{
	const struct pair_group *group = task->subject;
	SCOPED(run_list_deinit) run_list runs = {0};
	TRY(read_runs(group, batch->folder, &runs));
	struct run_set base = {(const struct run *const *)runs.items, group->counts[SIDE_BASE]};
	struct run_set other = {base.items + base.count, group->counts[SIDE_COMPARE]};
	SCOPED(diff_deinit) struct diff diff = {0};
	TRY(diff_init(&diff, base, other, &(struct diff_options){.threshold = batch->threshold}));

	AUTO(out_close) struct out *out = NULL;
	TRY(out_open(path, &out));
	write_diff_json(out, &diff, SIZE_MAX);
	TRY(out_commit(out));

	struct batch_pair entry = entry_for(group);
	entry.diff = task->output.text;
	SCOPED(text_deinit) struct text changes = {0};
	describe(&diff, &changes, &entry);
	json_batch_pair(json, &entry);
	return text_check(&changes);
}

static struct clrtrace_error *add_failure(struct batch_summary *summary,
					  const struct batch_task *task, const char *cause)
{
	struct batch_pair entry = entry_for(task->subject);
	TRY_ALLOC(entry.error = arena_string(&summary->arena, cause));
	return vec_push(&summary->pairs, entry);
}

static int compare_members(const void *left, const void *right)
{
	const struct pair_member *a = left, *b = right;
	ORDER_BY(strcmp(a->subject.name, b->subject.name), 0);
	ORDER_BY(a->side, b->side);
	ORDER_BY(strcmp(a->report, b->report), 0);
	return COMPARE(a->subject.pid, b->subject.pid);
}

static struct clrtrace_error *find_groups(const struct batch_summary *summary, member_list *members,
					  group_list *groups)
{
	vec_each(trace, &summary->traces) {
		enum side side = same_text(trace->side, "base") ? SIDE_BASE : SIDE_COMPARE;
		for (size_t i = 0; trace->report && i < trace->subject_count; i++)
			TRY(vec_push(members, (struct pair_member){trace->subjects[i], side,
								   trace->report}));
	}
	vec_sort(members, compare_members);
	vec_each(member, members) {
		if (!groups->count || !same_text(member->subject.name, member[-1].subject.name))
			TRY(vec_push(groups, (struct pair_group){.members = member}));
		vec_last(groups)->counts[member->side]++;
	}
	return NULL;
}

static struct clrtrace_error *add_task(task_list *tasks, const struct pair_group *group,
				       const struct batch *batch)
{
	static const struct task_kind comparison = {compare, summary_add_pair, add_failure};
	struct batch_task task = {.kind = &comparison,
				  .subject = group,
				  .output = batch_diff_file(group->members->subject.name)};
	memcpy(&task.stamp, &batch->threshold, sizeof(task.stamp));
	for (size_t i = 0; i < group_size(group); i++)
		TRY(stamp_files(batch_path_in(batch->folder, group->members[i].report).text,
				&task.stamp, &task.bytes));
	return vec_push(tasks, task);
}

struct clrtrace_error *batch_pair_up(struct batch *batch)
{
	AUTO_VEC member_list members = {0};
	AUTO_VEC group_list groups = {0};
	AUTO_VEC task_list tasks = {0};
	TRY(find_groups(&batch->summary, &members, &groups));
	vec_each(group, &groups) {
		if (group->counts[SIDE_BASE] && group->counts[SIDE_COMPARE])
			TRY(add_task(&tasks, group, batch));
		else
			TRY(vec_push(&batch->summary.pairs, entry_for(group)));
	}
	return tasks_run(batch, &tasks);
}
