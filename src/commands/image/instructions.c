// The instructions of one method of an image.
#include "commands/image/code.h"
#include "parsers/machine/control_flow.h"
#include "render/names.h"

static struct clrtrace_error *read_code(struct image_method_code *code,
					const struct image_listing *listing,
					const struct image_method *method)
{
	TRY(image_body_code(listing->image, method->body, 0, &code->bytes, &code->machine));
	TRY(disassemble(&code->machine, &code->disassembly));
	TRY_ALLOC(code->callees =
			  arena_array(&code->arena, code->disassembly.instructions.count + 1,
				      sizeof(*code->callees)));
	return image_name_callees(listing->image, 0, &listing->assemblies.source,
				  &code->disassembly, &code->arena, code->callees);
}

struct clrtrace_error *image_method_code_init(struct image_method_code *code,
					      const struct image_listing *listing,
					      const struct image_method *method)
{
	code->error = read_code(code, listing, method);
	// Without a decoder, no method can be listed.
	bool fatal = code->error && (error_is_fatal(code->error) ||
				     code->error->code == CLRTRACE_ERROR_UNSUPPORTED);
	return fatal ? TAKE(code->error) : NULL;
}

void image_method_code_deinit(struct image_method_code *code)
{
	disassembly_deinit(&code->disassembly);
	clrtrace_error_free(code->error);
	text_deinit(&code->bytes);
	arena_deinit(&code->arena);
}

void json_method_instructions(struct json *json, const struct image_listing *listing,
			      const struct image_method *method)
{
	SCOPED(image_method_code_deinit) struct image_method_code code = {0};
	out_fail(json->out, image_method_code_init(&code, listing, method));
	if (code.error || !code.callees || json->out->error) {
		json_unknown(json, "instructions");
		return;
	}
	json_begin_list(json, "instructions");
	const struct callee *callee = code.callees;
	vec_each(instruction, &code.disassembly.instructions) {
		json_begin_object(json, NULL);
		json_text(json, "part", instruction->cold ? "cold" : "hot");
		json_uint(json, "offset", instruction->offset);
		json_uint(json, "size", instruction->size);
		json_text(json, "text", instruction->text);
		json_text(json, "target", callee++->name);
		json_end_object(json);
	}
	json_end_list(json);
}

void page_method_instructions(struct page *page, const struct image_listing *listing,
			      const struct image_method *method)
{
	static const struct column columns[] = {
		{"Offset", COLUMN_TEXT}, {"Loop", COLUMN_TEXT}, {"Instruction", COLUMN_NAME}};
	SCOPED(image_method_code_deinit) struct image_method_code code = {0};
	out_fail(page->out, image_method_code_init(&code, listing, method));
	page_image_method_heading(page, method);
	if (code.error)
		page_paragraph(page, STYLE_WARNING, "No listing: %s", code.error->message);
	if (code.error || page->out->error)
		return;
	size_t count = code.disassembly.instructions.count;
	struct loop_place *loops = arena_array(&code.arena, count + 1, sizeof(*loops));
	out_fail(page->out, loops ? find_loops(&code.disassembly, loops) : error_no_memory());
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; loops && i < count; i++) {
		const struct machine_instruction *at = &code.disassembly.instructions.items[i];
		const char *callee = code.callees[i].shown;
		table_cell(page, "%s%s", label_name(at->cold, at->offset).text,
			   at->labelled ? ":" : "");
		table_cell(page, "%.*s%s", loops[i].depth - MIN(loops[i].depth, loops[i].head),
			   "||||||||", loops[i].head ? ">" : "");
		table_cell(page, "%s%s%s", at->text, callee ? " ; " : "", callee ? callee : "");
	}
	table_end(page);
}
