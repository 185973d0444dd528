#include "commands/startup/causes.h"
#include "render/trace_json.h"

#include <math.h>

// A sum of times is unknown only if none of them is known.
static void json_cost(struct json *json, const struct startup_process *process,
		      const struct jit_cost *cost)
{
	json_ms(json, "jit_ms", cost->timed || !cost->methods ? cost->jit_ns : TIME_UNKNOWN);
	json_uint_if(json, "jit_samples", process->sampled, cost->samples.samples);
	if (process->sampled)
		json_weight(json, "jit_weight", process->window.selection->trace,
			    cost->samples.weight);
}

static void json_sum(struct json *json, const struct startup_process *process,
		     const struct jit_cost *cost)
{
	json_uint(json, "methods", cost->methods);
	json_cost(json, process, cost);
}

static void json_parts(struct json *json, const struct startup_process *process, const char *key,
		       const char *text_key, const cause_part_list *parts)
{
	json_begin_list(json, key);
	vec_each(part, parts) {
		json_begin_object(json, NULL);
		json_text(json, text_key, part->text);
		json_sum(json, process, &part->cost);
		json_end_object(json);
	}
	json_end_list(json);
}

static void json_cause(struct json *json, const struct startup_process *process,
		       const struct startup_cause *cause)
{
	const char *remedy = NULL;
	vec_each(part, &cause->remedies)
		remedy = remedy ? remedy : part->text;
	json_begin_object(json, NULL);
	json_text(json, "cause", jit_cause_name(cause->cause));
	json_sum(json, process, &cause->cost);
	json_text(json, "remedy", remedy);
	json_parts(json, process, "remedies", "remedy", &cause->remedies);
	json_parts(json, process, "modules", "module", &cause->modules);
	json_end_object(json);
}

static void json_jitted(struct json *json, const struct startup_process *process,
			const struct startup_method *method)
{
	const struct jitted_method *jitted = method->jitted;
	json_begin_object(json, NULL);
	json_method_identity(json, jitted->method);
	json_text(json, "tier", tier_name(jitted->version->tier));
	json_time(json, "load_ms", process->window.selection->trace, jitted->version->load_ns);
	json_cost(json, process, &method->cost);
	json_text(json, "cause", jit_cause_name(jitted->cause));
	json_text(json, "detail", jitted->detail);
	json_text(json, "caller", method->caller ? method->caller->full_name : NULL);
	json_bool(json, "from_tracing", jitted->from_tracing);
	if (jitted->tracing_unknown)
		json_bool(json, "tracing_unknown", true);
	json_end_object(json);
}

static void json_time_spent(struct json *json, const struct analysis *analysis,
			    const struct startup_process *process)
{
	const struct warm_up *warm_up = analysis_warm_up(analysis, process->profile->process);
	json_time(json, "warm_ms", analysis->trace, warm_up ? warm_up->end_ns : TIME_UNKNOWN);
	json_time(json, "start_ms", analysis->trace, process->phases.span.from_ns);
	json_double(json, "cpu_ms", process->cpu_ns > 0 ? process->cpu_ns / 1e6 : (double)NAN);
	if (process->idle.from_ns < process->idle.until_ns) {
		json_begin_object(json, "longest_idle");
		json_time(json, "from_ms", analysis->trace, process->idle.from_ns);
		json_time(json, "to_ms", analysis->trace, process->idle.until_ns);
		json_end_object(json);
	} else {
		json_unknown(json, "longest_idle");
	}
	json_begin_list(json, "time");
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		json_begin_object(json, NULL);
		json_text(json, "phase", phase_name(phase));
		json_ms(json, "ms", process->phases.ns[phase]);
		json_text(json, "note", process->phases.note[phase]);
		json_end_object(json);
	}
	json_end_list(json);
}

static void json_process(struct json *json, const struct startup *startup,
			 const struct startup_process *process, size_t top)
{
	const struct process *model = process->profile->process;
	json_begin_object(json, NULL);
	json_uint_if(json, "pid", model->pid != PID_UNKNOWN, model->pid);
	json_text(json, "name", model->name);
	json_text(json, "command_line", model->command_line);
	json_bool(json, "primary", process == startup->primary);
	json_time(json, "end_ms", startup->analysis->trace, process->end_ns);
	json_bool(json, "may_end_late", process->window.may_end_late);
	json_text(json, "incomplete", process->incomplete);
	json_uint_if(json, "samples", process->sampled, process->samples.samples);
	json_time_spent(json, startup->analysis, process);
	json_begin_object(json, "total");
	json_sum(json, process, &process->total);
	json_end_object(json);
	json_begin_list(json, "causes");
	vec_each(cause, &process->causes)
		json_cause(json, process, cause);
	json_end_list(json);
	json_begin_list(json, "methods");
	vec_each(method, &process->methods) {
		if (method->rank < top)
			json_jitted(json, process, method);
	}
	json_end_list(json);
	json_end_object(json);
}

static void json_selection(struct json *json, const struct startup *startup, size_t top)
{
	const struct selection_options *options = startup->analysis->selection.options;
	bool partial = options->method || options->module || options->has_tid || options->benchmark;
	vec_each(process, &startup->processes)
		partial |= process->methods.count > top;
	json_begin_object(json, "selection");
	json_double(json, "from_ms", startup->bounds.from_ms);
	json_double(json, "to_ms", startup->bounds.to_ms);
	json_text(json, "until", startup->bounds.until);
	json_bool(json, "partial", partial);
	json_end_object(json);
}

void write_startup_json(struct out *out, const struct startup *startup, size_t top)
{
	const struct analysis *analysis = startup->analysis;
	struct json json = json_begin_document(out, STARTUP_SCHEMA, 4);
	json_trace(&json, analysis->trace);
	json_findings(&json, analysis->findings.items, analysis->findings.count);
	json_selection(&json, startup, top);
	json_begin_list(&json, "processes");
	vec_each(process, &startup->processes)
		json_process(&json, startup, process, top);
	json_end_list(&json);
	json_end_object(&json);
}
