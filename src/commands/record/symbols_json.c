// Writes the stored symbols. What is zero, false or unknown is left out, as most members are.
#include "commands/record/symbols.h"
#include "parsers/elf/elf.h"
#include "render/json.h"

static void put_text(struct json *json, const char *key, const char *text)
{
	if (text)
		json_text(json, key, text);
}

static void put_number(struct json *json, const char *key, uint64_t value)
{
	if (value)
		json_uint(json, key, value);
}

static void put_hex(struct json *json, const char *key, uint64_t value)
{
	if (value)
		json_hex(json, key, value, 0);
}

static void put_flag(struct json *json, const char *key, bool value)
{
	if (value)
		json_bool(json, key, true);
}

static void write_body(struct json *json, const struct stored_body *body)
{
	json_begin_object(json, NULL);
	json_uint(json, "rva", body->hot.rva);
	json_uint(json, "size", body->hot.size);
	put_number(json, "cold_rva", body->cold.rva);
	put_number(json, "cold_size", body->cold.size);
	put_text(json, "namespace", body->name.type);
	put_text(json, "method", body->name.method);
	put_text(json, "signature", body->name.signature);
	put_text(json, "type_arguments", body->type_arguments);
	put_text(json, "assembly", body->assembly);
	put_number(json, "token", body->token);
	put_flag(json, "generic", body->generic);
	put_flag(json, "async_variant", body->async_variant);
	put_flag(json, "resumes", body->resumes);
	put_flag(json, "runtime_async", body->runtime_async);
	put_flag(json, "shared", body->shared);
	if (body->code) {
		json_begin_member(json, "code");
		out_char(json->out, '"');
		for (size_t i = 0; i < (size_t)body->hot.size + body->cold.size; i++)
			out_printf(json->out, "%02x", body->code[i]);
		out_char(json->out, '"');
	}
	if (body->il_map_count) {
		json_begin_list(json, "il_map");
		for (size_t i = 0; i < body->il_map_count; i++) {
			json_uint(json, NULL, body->il_map[i].native_offset);
			json_int(json, NULL, body->il_map[i].il_offset);
		}
		json_end_list(json);
	}
	json_end_object(json);
}

static void write_image(struct json *json, const struct stored_image *image)
{
	json_begin_object(json, NULL);
	put_text(json, "cpu", image_cpu_name(image->cpu));
	put_number(json, "version", image->major);
	put_flag(json, "composite", image->composite);
	json_uint(json, "size", image->size);
	json_uint(json, "code_rva", image->code_section.rva);
	json_uint(json, "code_size", image->code_section.size);
	json_begin_list(json, "bodies");
	vec_each(body, &image->bodies)
		write_body(json, body);
	json_end_list(json);
	json_begin_list(json, "stubs");
	vec_each(rva, &image->stubs)
		json_uint(json, NULL, *rva);
	json_end_list(json);
	json_end_object(json);
}

static void write_module(struct json *json, const struct stored_module *module)
{
	put_text(json, "module", module->path);
	put_hex(json, "module_id", module->id);
}

static void write_placement(struct json *json, const struct stored_symbols *symbols,
			    const struct stored_placement *placement)
{
	size_t image = 0;
	while (symbols->images.items[image] != placement->image)
		image++;
	json_begin_object(json, NULL);
	json_uint(json, "pid", placement->pid);
	put_number(json, "lifetime", placement->lifetime);
	json_uint(json, "image", image);
	json_text(json, "path", placement->path);
	json_text(json, "assembly", placement->assembly);
	write_module(json, &placement->module);
	put_hex(json, "adopted_module_id", placement->adopted_id);
	put_text(json, "missing", placement->missing);
	put_flag(json, "of_component", placement->of_component);
	json_text(json, "match", stored_match_names[placement->match]);
	put_flag(json, "verified", !placement->unverified);
	put_flag(json, "made_up", placement->made_up);
	put_text(json, "placed_by", placed_by_name(placement->placed_by));
	put_hex(json, "base", placement->base);
	if (placement->placed_by == PLACED_BY_VOTE)
		json_double(json, "score", placement->score);
	if (placement->live.from_ns != TIME_DAWN)
		json_int(json, "from_ns", placement->live.from_ns);
	if (placement->live.until_ns != TIME_NEVER)
		json_int(json, "until_ns", placement->live.until_ns);
	if (placement->components.count) {
		json_begin_list(json, "components");
		vec_each(component, &placement->components) {
			json_begin_object(json, NULL);
			write_module(json, component);
			json_end_object(json);
		}
		json_end_list(json);
	}
	json_end_object(json);
}

static void write_library(struct json *json, const struct stored_library *library)
{
	json_begin_object(json, NULL);
	json_text(json, "path", library->path);
	json_text(json, "build", library->build);
	put_text(json, "aot_program", library->aot_program);
	json_begin_list(json, "functions");
	vec_each(function, &library->functions) {
		json_begin_object(json, NULL);
		json_hex(json, "offset", function->start, 0);
		json_uint(json, "size", function->size);
		json_text(json, "name", function->name);
		put_flag(json, "managed", function->tag == ELF_CODE_MANAGED);
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

static void write_cause(struct json *json, const struct stored_cause *cause)
{
	json_begin_object(json, NULL);
	json_uint(json, "pid", cause->pid);
	put_number(json, "lifetime", cause->lifetime);
	put_hex(json, "address", cause->address);
	put_number(json, "token", cause->token);
	json_text(json, "cause", jit_cause_name(cause->cause));
	put_text(json, "detail", cause->detail);
	json_end_object(json);
}

struct clrtrace_error *write_stored_symbols(struct out *out, const struct stored_symbols *symbols)
{
	struct json json = json_begin_document(out, RECORD_SYMBOLS_SCHEMA, 2);
	json_begin_list(&json, "images");
	vec_each(image, &symbols->images)
		write_image(&json, *image);
	json_end_list(&json);
	json_begin_list(&json, "placements");
	vec_each(placement, &symbols->placements)
		write_placement(&json, symbols, placement);
	json_end_list(&json);
	json_begin_list(&json, "bundle_members");
	vec_each(stored, &symbols->members) {
		json_begin_object(&json, NULL);
		json_text(&json, "program", stored->program);
		json_text(&json, "path", stored->member.path);
		json_hex(&json, "offset", stored->member.offset, 0);
		json_hex(&json, "size", stored->member.size, 0);
		json_end_object(&json);
	}
	json_end_list(&json);
	json_begin_list(&json, "libraries");
	vec_each(library, &symbols->libraries)
		write_library(&json, *library);
	json_end_list(&json);
	json_begin_list(&json, "causes");
	vec_each(cause, &symbols->causes)
		write_cause(&json, cause);
	json_end_list(&json);
	json_end_object(&json);
	return out_commit(out);
}
