// Sorts runs into series.
#include "commands/trend/trend.h"

#include "base/hash.h"
#include "commands/terminal.h"

#include <math.h>

// "dotnet" names no program; the assembly in its command line does.
static void add_program(struct text *text, const struct run *run)
{
	const char *name = run->process_name, *line = run->command_line;
	bool hosted = !name || same_text(name, "dotnet") || same_text(name, "corerun");
	const char *end = hosted && line ? strstr(line, ".dll") : NULL, *start = end;
	while (start && start > line && !strchr("/\\\" ", start[-1]))
		start--;
	if (start != end)
		text_add_bytes(text, start, (size_t)(end - start));
	else
		text_add(text, name ? name : "unnamed");
}

// What the samples that were not waiting add up to.
static double sampled_cost(const struct run *run, const char **unit)
{
	double samples = (double)run_working_samples(run);
	*unit = run->weight_unit	      ? run->weight_unit
		: run->sample_interval_ms > 0 ? "ns"
					      : "samples";
	if (run->weight_unit)
		return samples * run_mean_weight(run);
	return run->sample_interval_ms > 0 ? samples * run->sample_interval_ms * 1e6 : samples;
}

// Why the run has no cost that can be set against another's; or NULL.
static const char *why_unmeasured(const struct run *run, double cost, double threshold)
{
	if (run->iterations.count)
		return cost > 0 && isfinite(cost) ? NULL
						  : "its iterations count no operations or no time";
	if (run->iterations_lost)
		return "its measured iterations were lost";
	if (run->command_line && strstr(run->command_line, "--benchmarkName "))
		return "it ran a benchmark, but has no measured iterations. Store reports with "
		       "--benchmark";
	if (!(cost > 0))
		return "it has no samples of running code";
	if (run_lost_samples(run) > threshold * (double)run->total)
		return "it is cut or lost events, so the cost of the whole run is unknown";
	return NULL;
}

struct series_builder {
	struct trend *trend;
	struct idmap by_key; // the id of a pooled text gives the index of a series
};

static void series_builder_deinit(struct series_builder *builder)
{
	idmap_deinit(&builder->by_key);
}

// Samples of different sources do not add up to costs of one kind, but an operation takes its time
// under any.
static struct clrtrace_error *find_series(struct series_builder *builder,
					  const struct trend_input *input, const struct run *run,
					  const char *unit, struct trend_series **found)
{
	struct trend *trend = builder->trend;
	struct trend_series series = {.per_operation = run->iterations.count, .unit = unit};
	SCOPED(text_deinit) struct text text = {0};
	if (series.per_operation)
		text_add_case(&text, series.benchmark = run_case(run));
	else if (input->subject)
		text_add(&text, input->subject);
	else
		add_program(&text, run);
	series.name = text_string(&text);
	const char **texts[] = {&series.name, &series.unit, &series.benchmark.name,
				&series.benchmark.job};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(trend_keep(&trend->inputs, texts[i]));
	if (!series.per_operation)
		text_printf(&text, "\n%s\n%s", unit, run->sample_source ? run->sample_source : "");
	TRY(text_check(&text));
	const char *key = text_string(&text);
	TRY(trend_keep(&trend->inputs, &key));
	uint32_t index;
	TRY(idmap_intern(&builder->by_key, pool_id(key), trend->series.count, &index));
	if (index == trend->series.count)
		TRY(vec_push(&trend->series, series));
	*found = &trend->series.items[index];
	return NULL;
}

// Its last tier and its inlinees. Its size varies for lesser reasons, and stands in without those.
static uint32_t variant_of(const struct run_code *code)
{
	uint64_t hash = code->steps ? code->sequence[code->steps - 1] : 0;
	if (!code->inlinees)
		return (uint32_t)hash_bytes_wide(&code->size, sizeof(code->size), hash).low;
	for (size_t i = 0; i < code->inlinee_count; i++)
		hash = hash_bytes_wide(code->inlinees[i], strlen(code->inlinees[i]), hash).low;
	return (uint32_t)hash;
}

// Native code grows and shrinks with the machine's load.
static struct clrtrace_error *keep_shares(struct trend_inputs *inputs, const struct run *run,
					  struct trend_point *point)
{
	double samples = (double)run_working_samples(run);
	vec_each(method, &run->methods) {
		if (!(samples > 0) || run->partial || method->waiting ||
		    run_method_is_native(method))
			continue;
		double share = method->weighted / samples;
		if (method->safepoint) {
			point->at_safepoints += share;
			continue;
		}
		point->managed += share;
		if (share < HOT_SHARE)
			continue;
		const char *name = method->full_name;
		TRY(trend_keep(inputs, &name));
		TRY(vec_push(&point->hot,
			     (struct hot_method){pool_id(name), variant_of(&method->code),
						 (float)share}));
	}
	return NULL;
}

static struct clrtrace_error *add_run(struct series_builder *builder, size_t index, size_t ordinal,
				      const struct run *run)
{
	struct trend_inputs *inputs = &builder->trend->inputs;
	const struct trend_input *input = &inputs->files.items[index];
	struct trend_point point = {.input = index,
				    .ordinal = ordinal,
				    .path = input->path,
				    .trace = run->path,
				    .runtime = run->runtime_version,
				    .settings = run->settings,
				    .sample_source = run->sample_source,
				    .pid = run->pid,
				    .ns_per_op = run_ns_per_op(run),
				    .cpu_ns_per_op = run_cpu_ns_per_op(run),
				    .sampler_delay = run_sampler_delay(run)};
	const char *unit = "ns";
	point.cost = run->iterations.count ? point.ns_per_op : sampled_cost(run, &unit);
	double operations = 0;
	vec_each(iteration, &run->iterations)
		operations += iteration->operations;
	if (operations > 0 && run_lost_samples(run) == 0)
		point.samples_per_op = (double)run_working_samples(run) / operations;
	const char *reason = why_unmeasured(run, point.cost, builder->trend->threshold);
	if (reason)
		return trend_skip(inputs, input->path, reason);
	const char **texts[] = {&point.path, &point.trace, &point.runtime, &point.settings,
				&point.sample_source};
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		TRY(trend_keep(inputs, texts[i]));
	struct trend_series *series;
	TRY(find_series(builder, input, run, unit, &series));
	TRY(vec_push(&series->points, point));
	return keep_shares(inputs, run, vec_last(&series->points));
}

// One file that cannot be read does not hide what the others show.
static struct clrtrace_error *add_input(struct series_builder *builder, size_t index)
{
	struct trend_inputs *inputs = &builder->trend->inputs;
	struct trend_input *input = &inputs->files.items[index];
	SCOPED(run_list_deinit) run_list passing = {0};
	run_list *runs = trend_input_is_pipe(input) ? &input->kept : &passing;
	AUTO(clrtrace_error_free)
	struct clrtrace_error *error = trend_input_read(inputs, input, false, runs);
	if (error && (error_is_fatal(error) || error->code == CLRTRACE_ERROR_USAGE ||
		      inputs->files.count == 1))
		return TAKE(error);
	if (error) {
		TRY(trend_skip(inputs, input->path, error->message));
		inputs->unreadable = vec_last(&inputs->skipped)->unreadable = true;
		return NULL;
	}
	for (size_t i = 0; i < runs->count; i++)
		TRY(add_run(builder, index, i, runs->items[i]));
	return NULL;
}

static struct clrtrace_error *no_series(const struct trend_inputs *inputs)
{
	const struct skipped_input *first = inputs->skipped.items;
	if (first)
		return error_new(CLRTRACE_ERROR_INPUT, "no input has a run to compare. %s: %s",
				 first->path, first->reason);
	if (inputs->request->selection.benchmark_case)
		return error_new(CLRTRACE_ERROR_USAGE, "--case matches no benchmark case");
	return error_new(CLRTRACE_ERROR_INPUT, "no input has a run to compare");
}

static int compare_series(const void *first, const void *second)
{
	const struct trend_series *a = first, *b = second;
	ORDER_BY(a->verdict, b->verdict);
	if (a->verdict == DIFF_REGRESSED)
		ORDER_BY(series_ratio(b), series_ratio(a));
	ORDER_BY(strcmp(a->name, b->name), 0);
	ORDER_BY(a->points.items->input, b->points.items->input);
	return COMPARE(a->points.items->ordinal, b->points.items->ordinal);
}

struct clrtrace_error *trend_find(struct trend *trend)
{
	struct trend_inputs *inputs = &trend->inputs;
	TRY(trend_inputs_list(inputs));
	SCOPED(series_builder_deinit) struct series_builder builder = {.trend = trend};
	SCOPED(progress_end)
	struct progress progress =
		progress_begin(option_given(inputs->request->invocation, "quiet"));
	for (size_t i = 0; i < inputs->files.count; i++) {
		progress_count(&progress, i, inputs->files.count);
		TRY(add_input(&builder, i));
	}
	if (!trend->series.count)
		return no_series(inputs);
	vec_each(series, &trend->series) {
		TRY(series_judge(trend, series));
		trend->counts[series->verdict]++;
	}
	vec_sort(&trend->series, compare_series);
	trend->verdict = trend->series.items->verdict;
	return NULL;
}

static void evidence_deinit(struct trend_evidence *evidence)
{
	each_side(side)
		vec_free(&evidence->points[side]);
	vec_free(&evidence->methods);
}

void trend_deinit(struct trend *trend)
{
	vec_each(series, &trend->series) {
		vec_each(change, &series->changes)
			evidence_deinit(&change->evidence);
		evidence_deinit(&series->modes);
		vec_free(&series->changes);
		segmented_deinit(&series->levels);
		vec_each(point, &series->points)
			vec_free(&point->hot);
		vec_free(&series->points);
	}
	vec_free(&trend->series);
	trend_inputs_deinit(&trend->inputs);
}
