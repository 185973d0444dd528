#include "commands/diff/inputs.h"

#include "profile/benchmark.h"

static struct clrtrace_error *read_report(struct diff_inputs *inputs, struct diff_reading *reading,
					  enum side side, struct analysis *analysis)
{
	TRY(analysis_read_code(analysis, inputs->images, inputs->code));
	TRY(vec_push(&inputs->owned, NULL));
	TRY(run_from_analysis(analysis, vec_last(&inputs->owned)));
	TRY(vec_push(&reading->runs[side], *vec_last(&inputs->owned)));
	return inputs->with_flame
		       ? diff_flame_add(&reading->flame, side, analysis, analysis->profile.primary)
		       : NULL;
}

static struct clrtrace_error *read_measured(struct diff_inputs *inputs, enum side side,
					    struct trace *trace, struct selection_options options)
{
	options.benchmark = true;
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = analysis_create(trace, &options, &analysis);
	const struct process_profile *primary = error ? NULL : analysis->profile.primary;
	if (primary && primary->benchmark->iterations.count)
		return read_report(inputs, &inputs->measured, side, analysis);
	if (error && error->code != CLRTRACE_ERROR_USAGE)
		return TAKE(error);
	inputs->unmeasured = (*vec_last(&inputs->owned))->path;
	return NULL;
}

struct clrtrace_error *diff_inputs_add_trace(struct diff_inputs *inputs, enum side side,
					     struct trace *trace,
					     const struct selection_options *options)
{
	AUTO(analysis_destroy) struct analysis *analysis = NULL;
	TRY(analysis_create(trace, options, &analysis));
	TRY(read_report(inputs, &inputs->selected, side, analysis));
	if (inputs->as_selected)
		return NULL;
	return read_measured(inputs, side, analysis_release_trace(TAKE(analysis)), *options);
}

struct clrtrace_error *diff_inputs_add_run(struct diff_inputs *inputs, enum side side,
					   struct run *run)
{
	AUTO(run_destroy) struct run *unlisted = run;
	TRY(vec_push(&inputs->owned, run));
	unlisted = NULL;
	TRY(vec_push(&inputs->selected.runs[side], run));
	if (run->iterations.count)
		return vec_push(&inputs->measured.runs[side], run);
	inputs->unmeasured = run->path;
	return NULL;
}

const char *diff_inputs_benchmark(const struct diff_inputs *inputs)
{
	vec_each(run, &inputs->owned) {
		if ((*run)->benchmark_name)
			return (*run)->benchmark_name;
	}
	return NULL;
}

bool diff_inputs_are_mixed(const struct diff_inputs *inputs)
{
	const struct diff_reading *measured = &inputs->measured;
	return inputs->unmeasured &&
	       (measured->runs[SIDE_BASE].count || measured->runs[SIDE_COMPARE].count);
}

struct clrtrace_error *diff_inputs_compare(struct diff_inputs *inputs,
					   const struct diff_options *options, struct diff *diff,
					   struct diff_flame **flame)
{
	struct diff_reading *reading =
		inputs->as_selected || inputs->unmeasured ? &inputs->selected : &inputs->measured;
	struct run_set sets[SIDES];
	each_side(side)
		sets[side] = (struct run_set){reading->runs[side].items, reading->runs[side].count};
	TRY(diff_init(diff, sets[SIDE_BASE], sets[SIDE_COMPARE], options));
	*flame = &reading->flame;
	return NULL;
}

static void diff_reading_deinit(struct diff_reading *reading)
{
	diff_flame_deinit(&reading->flame);
	each_side(side)
		vec_free(&reading->runs[side]);
}

void diff_inputs_deinit(struct diff_inputs *inputs)
{
	diff_reading_deinit(&inputs->selected);
	diff_reading_deinit(&inputs->measured);
	vec_each(run, &inputs->owned)
		run_destroy(*run);
	vec_free(&inputs->owned);
}
