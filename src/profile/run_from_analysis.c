// commands/report/stored.c must give the same run from the report's JSON.
#include "model/gaps.h"
#include "profile/benchmark.h"
#include "profile/inlining_tree.h"
#include "profile/run.h"
#include "profile/sampled_code.h"

#include <math.h>
#include <stdio.h>

// With the nine digits that a stored report keeps.
static double as_stored(double value)
{
	char text[32];
	snprintf(text, sizeof(text), "%.9g", value);
	return strtod(text, NULL);
}

static struct clrtrace_error *add_method(struct run *run, const struct analysis *analysis,
					 const struct process_profile *profile,
					 const struct method_row *row)
{
	const struct method *from = row->method;
	const struct version *last = from->last_version;
	struct run_method method = {
		.id = from->index,
		.module = from->module ? from->module->name : NULL,
		.full_name = from->full_name,
		.name = from->name,
		.waiting = row->waiting,
		.safepoint = row->safepoint,
		.in_kernel = is_kernel_address(reported_address(last)),
		.self = row->self.samples,
		.inclusive = {(double)row->inclusive, trace_uniform_weight(analysis->trace)
							      ? 0
							      : (double)row->inclusive_weight},
		.external = row->self.external,
		.weight = run->weight_unit ? (double)row->self.weight : 0,
		.ns_per_op = as_stored(fmax(0, benchmark_method_cost(profile->benchmark, row))),
		.code.size = reported_size(last),
	};
	AUTO_VEC VEC(enum tier) sequence = {0};
	AUTO_VEC VEC(struct run_body) bodies = {0};
	method_each_version(version, from) {
		const struct sampled_code *code = sampled_code_of(analysis, version);
		if (code)
			TRY(vec_push(&bodies,
				     (struct run_body){
					     version->tier,
					     run_body_variant(from->type_arguments, version->tier,
							      sequence.count),
					     analysis->profile.locations[version->location].samples,
					     code->fingerprint, code->listing}));
		TRY(vec_push(&sequence, version->tier));
		method.by_tier[version->tier] +=
			analysis->profile.locations[version->location].samples;
	}
	method.code.sequence = sequence.items;
	method.code.steps = sequence.count;
	method.bodies = bodies.items;
	method.body_count = bodies.count;

	AUTO_VEC VEC(const char *) inlinees = {0};
	SCOPED(text_deinit) struct text name = {0};
	AUTO_VEC refusal_list refusals = {0};
	AUTO_VEC inlining_tree tree = {0};
	if (version_inlinings_known(profile->process, last)) {
		TRY(vec_reserve(&inlinees, 1));
		TRY(inlining_tree_fill(&tree, last));
	}
	vec_each(node, &tree) {
		text_cut(&name, 0);
		text_add_full_name(&name, &node->inlining->inlinee);
		TRY(text_check(&name));
		const char *kept = text_string(&name), *reason = node->inlining->refusal;
		TRY(run_keep_text(run, &kept));
		if (reason)
			TRY(vec_push(&refusals, (struct run_refusal){kept, reason}));
		else
			TRY(vec_push(&inlinees, kept));
	}
	method.code.refusals = refusals.items;
	method.code.refusal_count = refusals.count;
	method.code.inlinees = inlinees.items;
	method.code.inlinee_count = inlinees.count;
	return run_add_method(run, method);
}

static struct clrtrace_error *add_iterations(struct run *run, const struct benchmark *benchmark)
{
	run->benchmark_name = benchmark->name;
	run->benchmark_job = benchmark->job;
	TRY(run_keep_text(run, &run->benchmark_name));
	TRY(run_keep_text(run, &run->benchmark_job));
	vec_each(profile, &benchmark->iterations) {
		const struct iteration *iteration = &profile->iteration;
		TRY(vec_push(&run->iterations,
			     (struct run_iteration){
				     (double)(iteration->span.until_ns - iteration->span.from_ns),
				     (double)iteration->operations}));
	}
	return NULL;
}

static struct clrtrace_error *describe(struct run *run, const struct analysis *analysis,
				       const struct process_profile *profile)
{
	const struct trace *trace = analysis->trace;
	const struct counter *counter = trace->counter;
	*run = (struct run){
		.path = trace->path,
		.process_name = profile->process->name,
		.command_line = profile->process->command_line,
		.pid = profile->process->pid,
		.runtime_version = profile->process->runtime.version,
		.sample_source = counter ? sampler_name(counter->sampler) : NULL,
		.sample_interval_ms = counter ? as_stored(counter->description.interval_ms) : 0,
		.counter = counter ? counter->description.name : NULL,
		.weight_unit = trace_weight_unit(trace),
		.lost = trace_samples_lost(trace),
		.total = profile->total,
		.named = profile->named,
		.waiting = profile->waiting,
	};
	run->weight = run->weight_unit ? (double)profile->weights.total : 0;
	vec_each(row, &profile->unresolved_rows) {
		struct sample_tally running = unresolved_running(row);
		double weight = trace_uniform_weight(trace) ? 0 : (double)running.weight;
		TRY(vec_push(&run->unnamed,
			     (struct run_unnamed){
				     row->reason, row->area, {(double)running.samples, weight}}));
		run->unnamed_waiting += row->waiting.samples;
		if (unresolved_may_be_managed(row->reason))
			run->hidden += (double)running.samples;
	}
	vec_each(finding, &analysis->findings) {
		if (finding_concerns(finding, profile->process))
			run_add_finding(run, finding->code);
	}
	vec_each(process, &analysis->profile.processes)
		run->benchmarks += process->benchmark != NULL;
	TRY(run_keep_text(run, &run->path));
	TRY(run_keep_text(run, &run->process_name));
	TRY(run_keep_text(run, &run->command_line));
	run->folded_native = analysis->selection.options->fold_native;
	TRY(run_keep_settings(run, process_settings(trace, profile->process)));
	TRY(run_keep_text(run, &run->counter));
	TRY(run_keep_text(run, &run->weight_unit));
	return run_keep_text(run, &run->runtime_version);
}

struct clrtrace_error *run_from_analysis(const struct analysis *analysis, struct run **run)
{
	const struct process_profile *profile = analysis->profile.primary;
	if (!profile)
		return error_new(CLRTRACE_ERROR_INPUT, "%s: there is no process to compare",
				 analysis->trace->path);
	return run_from_process(analysis, profile, run);
}

struct clrtrace_error *run_from_process(const struct analysis *analysis,
					const struct process_profile *profile, struct run **run)
{
	AUTO(run_destroy) struct run *made = calloc(1, sizeof(*made));
	TRY_ALLOC(made);
	TRY(describe(made, analysis, profile));
	vec_each(row, &profile->methods)
		TRY(add_method(made, analysis, profile, row));
	if (profile->benchmark)
		TRY(add_iterations(made, profile->benchmark));
	TRY(run_finish(made));
	*run = TAKE(made);
	return NULL;
}

struct clrtrace_error *runs_from_analysis(const struct analysis *analysis, run_list *runs)
{
	if (!analysis->selection.options->benchmark || !analysis->profile.primary) {
		TRY(vec_push(runs, NULL));
		return run_from_analysis(analysis, vec_last(runs));
	}
	vec_each(profile, &analysis->profile.processes) {
		TRY(vec_push(runs, NULL));
		TRY(run_from_process(analysis, profile, vec_last(runs)));
	}
	return NULL;
}
