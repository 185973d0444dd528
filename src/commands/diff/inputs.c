#include "commands/diff/inputs.h"

#include "profile/case_analyses.h"

struct trace_reading {
	struct diff_inputs *inputs;
	side_set sides;
};

// Of the primary process, or with --benchmark of each, whose runs were the last to be added.
static struct clrtrace_error *keep_stacks(struct diff_inputs *inputs, side_set sides,
					  const struct analysis *analysis)
{
	const struct profile *profile = &analysis->profile;
	if (!inputs->with_flame || !profile->primary)
		return NULL;
	AUTO(free)
	struct diff_flame **flames =
		new_array(analysis->trace->processes.count, sizeof(struct diff_flame *));
	TRY_ALLOC(flames);
	if (!analysis->selection.options->benchmark) {
		flames[profile->primary->process->index] = &inputs->whole_flame;
		return diff_flames_add(flames, first_side(sides), analysis);
	}
	size_t next = inputs->measured.count - profile->processes.count;
	vec_each(each, &profile->processes)
		flames[each->process->index] = &inputs->measured.items[next++].flame;
	return diff_flames_add(flames, SIDE_BASE, analysis);
}

// Adds the whole run, or with --benchmark the measured ones.
static struct clrtrace_error *read_runs(void *context, struct analysis *analysis)
{
	const struct trace_reading *reading = context;
	struct diff_inputs *inputs = reading->inputs;
	TRY(analysis_read_code(analysis, inputs->images, inputs->code));
	size_t first = inputs->owned.count;
	TRY(runs_from_analysis(analysis, &inputs->owned));
	for (size_t i = first; i < inputs->owned.count; i++) {
		struct run *run = inputs->owned.items[i];
		if (analysis->selection.options->benchmark)
			TRY(vec_push(&inputs->measured,
				     (struct measured_run){.run = run, .sides = reading->sides}));
		else
			TRY(vec_push(&inputs->whole[first_side(reading->sides)], run));
	}
	return keep_stacks(inputs, reading->sides, analysis);
}

struct clrtrace_error *diff_inputs_add_trace(struct diff_inputs *inputs, side_set sides,
					     struct trace *trace,
					     const struct selection_options *options)
{
	AUTO(trace_destroy) struct trace *owned = trace;
	struct trace_reading reading = {inputs, sides};
	size_t before = inputs->measured.count;
	if (!options->benchmark)
		TRY(visit_analysis(&owned, options, read_runs, &reading));
	if (!inputs->only_whole)
		TRY(visit_case_analyses(&owned, *options, read_runs, &reading));
	if (inputs->measured.count > before)
		return NULL;
	// This says why there are none, unless they were lost.
	if (options->benchmark)
		return visit_analysis(&owned, options, read_runs, &reading);
	inputs->unmeasured = (*vec_last(&inputs->owned))->path;
	return NULL;
}

struct clrtrace_error *diff_inputs_add_stored(struct diff_inputs *inputs, side_set sides,
					      run_list *runs, struct pattern *cases)
{
	TRY(vec_reserve(&inputs->owned, runs->count));
	vec_each(each, runs) {
		if (!case_matches(cases, run_case(*each)))
			continue;
		struct run *run = inputs->owned.items[inputs->owned.count++] = TAKE(*each);
		if (each == runs->items)
			TRY(vec_push(&inputs->whole[first_side(sides)], run));
		if (run->iterations.count)
			TRY(vec_push(&inputs->measured,
				     (struct measured_run){.run = run, .sides = sides}));
		else
			inputs->unmeasured = run->path;
	}
	return pattern_check(cases);
}

static int compare_jobs(const void *first, const void *second)
{
	return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static struct clrtrace_error *find_job(const struct diff_inputs *inputs, enum side side,
				       const char *wanted, const char **found)
{
	AUTO_VEC text_list jobs = {0};
	vec_each(each, &inputs->measured) {
		const char *job = each->sides & side_bit(side) ? each->run->benchmark_job : NULL;
		if (job)
			TRY(vec_push(&jobs, job));
		if (job && strcmp(job, wanted) == 0) {
			*found = job;
			return NULL;
		}
	}
	vec_sort(&jobs, compare_jobs);
	SCOPED(text_deinit) struct text list = {0};
	size_t matches = 0;
	vec_each(job, &jobs) {
		if (job > jobs.items && !compare_jobs(job, job - 1))
			continue;
		text_printf(&list, "%s'%s'", list.size ? ", " : "there are ", *job);
		if (strstr(*job, wanted) && !matches++)
			*found = *job;
	}
	if (matches == 1)
		return NULL;
	return error_new(
		CLRTRACE_ERROR_USAGE, "--%s-job: '%s' names %s; %s",
		side == SIDE_BASE ? "base" : "compare", wanted, matches ? "several jobs" : "no job",
		jobs.count
			? text_string(&list)
			: "no benchmark's command line has one, as with an in-process toolchain");
}

struct clrtrace_error *diff_inputs_choose_jobs(struct diff_inputs *inputs,
					       const char *const wanted[SIDES])
{
	each_side(side) {
		const char *job = NULL;
		if (!wanted[side])
			continue;
		TRY(find_job(inputs, side, wanted[side], &job));
		vec_each(each, &inputs->measured) {
			if (!same_text(each->run->benchmark_job, job))
				each->sides &= ~side_bit(side);
		}
	}
	vec_each(each, &inputs->measured) {
		if (each->sides == BOTH_SIDES)
			return error_new(
				CLRTRACE_ERROR_USAGE,
				"--base-job and --compare-job both name the job '%s' of %s",
				each->run->benchmark_job, each->run->path);
	}
	return NULL;
}

void diff_inputs_deinit(struct diff_inputs *inputs)
{
	each_side(side)
		vec_free(&inputs->whole[side]);
	diff_flame_deinit(&inputs->whole_flame);
	vec_each(each, &inputs->measured)
		diff_flame_deinit(&each->flame);
	vec_free(&inputs->measured);
	run_list_deinit(&inputs->owned);
}
