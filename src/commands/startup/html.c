// The data of the startup page, which data.d.ts describes.
#include "commands/startup/causes.h"
#include "model/nativeaot.h"
#include "render/frame_names.h"
#include "render/html/shell.h"
#include "render/names.h"
#include "render/trace_json.h"

struct startup_writer {
	struct json json;
	const struct trace *trace;
	size_t top; // of each cause
	struct text text;
};

static void write_cost(struct startup_writer *writer, const struct startup_process *process,
		       const struct jit_cost *cost)
{
	struct json *json = &writer->json;
	json_ms(json, "jit", cost->timed ? cost->jit_ns : TIME_UNKNOWN);
	json_uint_if(json, "samples", process->sampled,
		     shown_weight(writer->trace, cost->samples.samples, cost->samples.weight));
}

static void write_parts(struct startup_writer *writer, const struct startup_process *process,
			const char *key, const cause_part_list *parts)
{
	struct json *json = &writer->json;
	json_begin_list(json, key);
	vec_each(part, parts) {
		json_begin_object(json, NULL);
		json_text(json, "text", part->text);
		json_uint(json, "count", part->cost.methods);
		write_cost(writer, process, &part->cost);
		json_end_object(json);
	}
	json_end_list(json);
}

static void write_name(struct startup_writer *writer, const char *key, const struct method *method)
{
	if (!method)
		return;
	text_add_method(&writer->text, method);
	html_take_text(&writer->json, key, &writer->text);
}

static void write_method(struct startup_writer *writer, const struct startup_process *process,
			 const struct startup_cause *cause, const struct startup_method *method)
{
	struct json *json = &writer->json;
	const struct jitted_method *jitted = method->jitted;
	const struct module *module = jitted->method->module;
	json_begin_object(json, NULL);
	write_name(writer, "name", jitted->method);
	write_name(writer, "caller", method->caller);
	json_text(json, "module", module ? module->name : NULL);
	json_text(json, "tier", tier_name(jitted->version->tier));
	json_time(json, "load", writer->trace, jitted->version->load_ns);
	write_cost(writer, process, &method->cost);
	json_text(json, "detail", jitted->detail);
	for (size_t i = 0; i < cause->remedies.count; i++) {
		if (!compare_text(cause->remedies.items[i].text, method->remedy))
			json_uint(json, "remedy", i);
	}
	json_end_object(json);
}

// `room` is for the methods of the process.
static void write_cause(struct startup_writer *writer, const struct startup_process *process,
			const struct startup_cause *cause, size_t room)
{
	struct json *json = &writer->json;
	json_begin_object(json, NULL);
	json_text(json, "cause", jit_cause_name(cause->cause));
	json_text(json, "meaning", cause_meaning(cause->cause));
	json_text(json, "share", cause_share(process, &cause->cost).text);
	json_uint(json, "count", cause->cost.methods);
	write_cost(writer, process, &cause->cost);
	write_parts(writer, process, "modules", &cause->modules);
	write_parts(writer, process, "remedies", &cause->remedies);
	json_begin_list(json, "methods");
	for (size_t i = 0; i < MIN(cause->methods.count, writer->top); i++) {
		if (cause->methods.items[i]->rank < room)
			write_method(writer, process, cause, cause->methods.items[i]);
	}
	json_end_list(json);
	json_end_object(json);
}

static void write_phases(struct startup_writer *writer, const struct startup_process *process)
{
	struct json *json = &writer->json;
	const struct phases *phases = &process->phases;
	json_time(json, "from", writer->trace, phases->span.from_ns);
	json_time(json, "to", writer->trace, phases->span.until_ns);
	json_time(json, "sliceStart", writer->trace, process->slices->start_ns);
	json_ms(json, "sliceLength", process->slices->step_ns);
	json_begin_list(json, "phases");
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		json_begin_object(json, NULL);
		json_text(json, "phase", phase_name(phase));
		json_text(json, "title", phase_title(phase));
		json_ms(json, "time", phases->ns[phase]);
		json_text(json, "note", phases->note[phase]);
		json_begin_list(json, "slices");
		for (size_t i = 0; i < process->slices->count; i++)
			json_int(json, NULL, process->slices->ns[i][phase]);
		json_end_list(json);
		json_end_object(json);
	}
	json_end_list(json);
}

static void write_process(struct startup_writer *writer, const struct startup_process *process,
			  size_t room)
{
	struct json *json = &writer->json;
	const struct process *model = process->profile->process;
	json_begin_object(json, NULL);
	html_process(json, model, &writer->text);
	json_bool(json, "framework", model->runtime.framework);
	json_bool(json, "nativeAot", process_is_nativeaot(model));
	json_text(json, "runtime", model->runtime.version);
	text_add_startup_answer(&writer->text, process);
	html_take_text(json, "answer", &writer->text);
	text_add_startup_left_out(&writer->text, process);
	html_take_text(json, "leftOut", &writer->text);
	json_text(json, "incomplete", process->incomplete);
	write_phases(writer, process);
	json_begin_list(json, "causes");
	vec_each(cause, &process->causes)
		write_cause(writer, process, cause, room);
	json_end_list(json);
	json_end_object(json);
}

// The primary process may take two thirds of the room for methods, and the others share the rest.
static void write_processes(struct startup_writer *writer, const struct startup *startup)
{
	size_t shown = 0;
	vec_each(process, &startup->processes)
		shown += process->slices != NULL;
	json_uint(&writer->json, "processesLeftOut", startup->processes.count - shown);
	json_begin_list(&writer->json, "processes");
	if (startup->primary)
		write_process(writer, startup->primary, HTML_METHODS * 2 / 3);
	vec_each(process, &startup->processes) {
		if (process != startup->primary && process->slices)
			write_process(writer, process, HTML_METHODS / 3 / MAX(shown - 1, 1));
	}
	json_end_list(&writer->json);
}

void write_startup_html(struct out *out, const struct startup *startup, size_t top)
{
	const struct trace *trace = startup->analysis->trace;
	struct startup_writer writer = {html_begin(out, "startup"), trace, top, {0}};
	json_trace(&writer.json, trace);
	json_begin_list(&writer.json, "findings");
	vec_each(finding, &startup->analysis->findings) {
		if (finding_bears_on_startup(finding))
			json_finding(&writer.json, finding);
	}
	json_end_list(&writer.json);
	json_text(&writer.json, "weightUnit", shown_weight_unit(trace));
	write_processes(&writer, startup);
	html_end(&writer.json);
	text_deinit(&writer.text);
}
