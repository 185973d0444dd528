// What a page has of a benchmark's process, as benchmark_data.d.ts describes it.
#include "commands/report/output.h"
#include "profile/benchmark.h"
#include "profile/iterations.h"
#include "render/html/shell.h"
#include "render/trace_json.h"

enum {
	CASES_SHOWN = 200, // of one process
	ITERATIONS_SHOWN = 200,
};

static void write_iteration(struct json *json, const struct trace *trace,
			    const struct process *process, const struct iteration_profile *profile)
{
	const struct iteration *iteration = &profile->iteration;
	json_begin_object(json, NULL);
	json_time(json, "start", trace, iteration->span.from_ns);
	json_ms(json, "time", iteration->span.until_ns - iteration->span.from_ns);
	json_double(json, "nsPerOp", iteration_ns_per_op(iteration));
	json_uint(json, "samples", profile->samples);
	json_bool(json, "samplesLost", profile->samples_lost);
	json_uint_if(json, "compiled", process->coverage.method_loads, profile->compilations);
	json_tier_counts(json, "byTier", profile->weight_by_tier);
	json_end_object(json);
}

static void write_measured(struct json *json, const struct trace *trace,
			   const struct process_profile *profile)
{
	const struct benchmark *benchmark = profile->benchmark;
	SCOPED(text_deinit) struct text label = {0};
	json_begin_object(json, "measured");
	text_add_case(&label, benchmark_case_of(benchmark));
	html_take_text(json, "label", &label);
	json_uint(json, "iterationCount", benchmark->iterations.count);
	json_begin_list(json, "iterations");
	for (size_t i = 0; i < MIN(benchmark->iterations.count, ITERATIONS_SHOWN); i++)
		write_iteration(json, trace, profile->process, &benchmark->iterations.items[i]);
	json_end_list(json);
	json_end_object(json);
}

static void write_cases(struct json *json, const struct process *process)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	SCOPED(text_deinit) struct text label = {0};
	AUTO_VEC case_list cases = {0};
	out_fail(json->out, process_cases(process, &arena, &cases));
	json_begin_list(json, "cases");
	for (size_t i = 0; i < MIN(cases.count, CASES_SHOWN); i++) {
		text_add_case(&label, cases.items[i].id);
		html_take_text(json, NULL, &label);
	}
	json_end_list(json);
}

void write_benchmark_html(struct json *json, const struct trace *trace,
			  const struct process_profile *profile)
{
	if (profile->benchmark)
		write_measured(json, trace, profile);
	else
		write_cases(json, profile->process);
}
