// What a page has of benchmarks, as benchmark_data.d.ts describes it.
#include "commands/report/output.h"
#include "profile/benchmark.h"
#include "profile/iterations.h"
#include "render/html/shell.h"
#include "render/trace_json.h"

enum {
	CASES_SHOWN = 2000,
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

void write_iterations_html(struct json *json, const struct trace *trace,
			   const struct process_profile *profile)
{
	const struct benchmark *benchmark = profile->benchmark;
	if (!benchmark)
		return;
	json_begin_object(json, "measured");
	json_uint(json, "iterationCount", benchmark->iterations.count);
	json_begin_list(json, "iterations");
	for (size_t i = 0; i < MIN(benchmark->iterations.count, ITERATIONS_SHOWN); i++)
		write_iteration(json, trace, profile->process, &benchmark->iterations.items[i]);
	json_end_list(json);
	json_end_object(json);
}

// With --benchmark, as far as it was selected.
static struct clrtrace_error *add_cases(const struct process_profile *profile, struct arena *arena,
					case_list *cases)
{
	const struct benchmark *benchmark = profile->benchmark;
	if (!benchmark)
		return process_cases(profile->process, arena, cases);
	double operations = (double)benchmark->operations;
	return vec_push(cases,
			(struct measured_case){benchmark_case_of(benchmark), profile->process,
					       .iterations = benchmark->iterations.count,
					       .ns = benchmark->ns_per_op * operations,
					       .operations = operations});
}

static void write_case(struct json *json, const struct overview *overview,
		       const struct measured_case *launch)
{
	SCOPED(text_deinit) struct text label = {0};
	json_begin_object(json, NULL);
	text_add_case(&label, launch->id);
	html_take_text(json, "label", &label);
	json_uint_if(json, "pid", launch->process->pid != PID_UNKNOWN, launch->process->pid);
	json_uint(json, "iterations", launch->iterations);
	json_double(json, "nsPerOp", measured_case_ns_per_op(launch));
	vec_each(process, &overview->processes) {
		if (process->profile->process == launch->process)
			json_int(json, "process", process - overview->processes.items);
	}
	json_end_object(json);
}

void write_cases_html(struct json *json, const struct overview *overview)
{
	SCOPED(arena_deinit) struct arena arena = {0};
	AUTO_VEC case_list cases = {0};
	vec_each(profile, &overview->analysis->profile.processes)
		out_fail(json->out, add_cases(profile, &arena, &cases));
	json_uint(json, "caseCount", cases.count);
	json_begin_list(json, "cases");
	for (size_t i = 0; i < MIN(cases.count, CASES_SHOWN); i++)
		write_case(json, overview, &cases.items[i]);
	json_end_list(json);
}
