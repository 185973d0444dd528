#include "commands/annotate/version_pair.h"
#include "render/trace_json.h"

static void write_lines(struct json *json, const struct trace *trace, const line_list *lines)
{
	json_begin_list(json, "lines");
	vec_each(line, lines) {
		json_begin_object(json, NULL);
		json_text(json, "file", line->file);
		json_uint(json, "line", line->line);
		json_uint(json, "self", line->self.samples);
		json_weight(json, "self_weight", trace, line->self.weight);
		json_end_object(json);
	}
	json_end_list(json);
}

static const char *region_name(int32_t il_offset)
{
	if (il_offset >= 0)
		return "body";
	return il_offset == IL_PROLOG ? "prolog" : il_offset == IL_EPILOG ? "epilog" : NULL;
}

static void write_instruction(struct json *json, const struct instruction *instruction,
			      bool weighted)
{
	json_begin_object(json, NULL);
	json_text(json, "part", instruction->cold ? "cold" : "hot");
	json_uint(json, "offset", instruction->offset);
	json_uint(json, "self", instruction->self.samples);
	json_uint_if(json, "self_weight", weighted, instruction->self.weight);
	json_text(json, "region", region_name(instruction->il_offset));
	json_uint_if(json, "il_offset", instruction->il_offset >= 0,
		     (uint32_t)instruction->il_offset);
	json_text(json, "file", instruction->file);
	json_uint_if(json, "line", instruction->line, instruction->line);
	json_end_object(json);
}

static void write_version(struct json *json, const struct trace *trace,
			  const struct annotated_version *annotated)
{
	static const char *const il_sources[] = {
		[IL_FROM_NOWHERE] = NULL, [IL_FROM_TRACE] = "trace", [IL_FROM_IMAGE] = "image"};
	const struct version *version = annotated->version;
	json_begin_object(json, NULL);
	json_version_identity(json, trace, version);
	json_uint(json, "self", annotated->self.samples);
	json_weight(json, "self_weight", trace, annotated->self.weight);
	json_uint(json, "self_cold", annotated->cold_samples);
	json_text(json, "il_map", il_sources[annotated->il_source]);
	json_begin_list(json, "offsets");
	vec_each(instruction, &annotated->instructions)
		write_instruction(json, instruction, trace_weight_unit(trace));
	json_end_list(json);
	write_assembly_json(json, trace, annotated->assembly);
	write_lines(json, trace, &annotated->lines);
	write_inlining_json(json, annotated);
	json_end_object(json);
}

static void write_method(struct json *json, const struct trace *trace,
			 const struct annotated_method *method)
{
	json_begin_object(json, NULL);
	json_uint_if(json, "pid", method->process->pid != PID_UNKNOWN, method->process->pid);
	json_method_identity(json, method->method);
	json_uint(json, "self", method->self.samples);
	json_weight(json, "self_weight", trace, method->self.weight);
	json_sequence(json, method->method);
	json_text(json, "pdb", method->pdb);
	write_lines(json, trace, &method->lines);
	if (method->pair)
		write_version_pair_json(json, method);
	json_begin_list(json, "versions");
	vec_each(annotated, &method->versions)
		write_version(json, trace, annotated);
	json_end_list(json);
	json_end_object(json);
}

void write_annotate_json(struct out *out, const struct analysis *analysis,
			 const struct annotation *annotation)
{
	struct json json = json_begin_document(out, "clrtrace.annotate/1", 6);
	json_trace(&json, analysis->trace);
	json_findings(&json, analysis->findings.items, analysis->findings.count);
	json_begin_list(&json, "methods");
	vec_each(method, &annotation->methods)
		write_method(&json, analysis->trace, method);
	json_end_list(&json);
	json_end_object(&json);
}
