#include "commands/image/code.h"

#include "render/json.h"
#include "render/names.h"

struct image_label {
	const char *key, *words;
};

static const struct image_label kinds[] = {
	[IMAGE_IL] = {"il", "IL only, with no precompiled code"},
	[IMAGE_NGEN] = {"ngen", "NGEN, whose code only its PDB names"},
	[IMAGE_PLAIN] = {"ready_to_run", "ReadyToRun"},
	[IMAGE_COMPONENT] = {"component", "ReadyToRun, a component of a composite"},
	[IMAGE_COMPOSITE] = {"composite", "ReadyToRun, composite"},
};

static const struct image_label parts[] = {
	[PART_NONE] = {"none", "in no method: padding, data, or outside the image"},
	[PART_THUNK] = {"thunk", "in a delay-load thunk, which is a stub of the module"},
	[PART_UNOWNED] = {"unowned", "in code that no entry point leads to"},
	[PART_MAIN] = {"main", "in the main body"},
	[PART_FUNCLET] = {"funclet", "in a funclet: a catch, finally or filter block"},
	[PART_COLD] = {"cold", "in the cold part"},
};

// "" for one that is unknown.
static struct brief guid_text(struct out *out, const struct guid *guid)
{
	struct brief brief = {""};
	SCOPED(text_deinit) struct text text = {0};
	if (guid_known(guid))
		text_add_guid(&text, guid);
	out_fail(out, text_check(&text));
	memcpy(brief.text, text_string(&text), text.size);
	return brief;
}

static void json_guid(struct json *json, const char *key, const struct guid *guid)
{
	json_text(json, key, guid && guid_known(guid) ? guid_text(json->out, guid).text : NULL);
}

void json_image_header(struct json *json, const char *key, const struct image_listing *listing)
{
	const struct image *image = listing->image;
	json_begin_object(json, key);
	json_text(json, "file", image->file->name);
	json_text(json, "kind", kinds[image->kind].key);
	json_text(json, "assembly", listing->assembly);
	json_guid(json, "mvid", &listing->mvid);
	json_guid(json, "pdb_id", listing->pdb ? &listing->pdb->guid : NULL);
	json_text(json, "os", image->os);
	json_text(json, "arch", image_cpu_name(image->cpu));
	json_uint_if(json, "major_version", image->major, image->major);
	json_uint_if(json, "minor_version", image->major, image->minor);
	json_text(json, "compiler", image->compiler);
	json_uint(json, "size", image->pe->image_size);
	json_uint_if(json, "bodies", image->code, image->code ? image->code->bodies.count : 0);
	json_text(json, "owner", image->owner);
	json_texts(json, "components", listing->components.items, listing->components.count);
	json_end_object(json);
}

void json_image_method(struct json *json, const struct image_method *method)
{
	const struct image_body *body = method->body;
	json_text(json, "name", method->full_name);
	json_text(json, "namespace", method->name.type);
	json_text(json, "method", method->name.method);
	json_text(json, "signature", method->name.signature);
	json_text(json, "type_arguments", method->type_arguments);
	json_text(json, "module", method->assembly);
	json_hex_if(json, "token", method->token, method->token, 8);
	json_hex(json, "rva", body->hot.rva, 1);
	json_uint(json, "size", (uint64_t)body->hot.size + body->cold.size);
	json_hex_if(json, "cold_rva", body->cold.rva, body->cold.rva, 1);
	json_uint(json, "cold_size", body->cold.size);
	json_uint(json, "funclets", method->funclets);
	json_bool(json, "shared", body->shared);
}

void write_image_json(struct out *out, const struct image_listing *listing)
{
	struct json json = json_begin_document(out, "clrtrace.image/1", 2);
	json_image_header(&json, "image", listing);
	if (listing->query->has_rva) {
		json_begin_object(&json, "address");
		json_hex(&json, "rva", listing->query->rva, 1);
		json_text(&json, "part", parts[listing->location.part].key);
		json_uint_if(&json, "offset", listing->location.body, listing->location.offset);
		json_end_object(&json);
	} else {
		json_unknown(&json, "address");
	}
	json_begin_list(&json, "methods");
	vec_each(method, &listing->methods) {
		json_begin_object(&json, NULL);
		json_image_method(&json, method);
		if (listing->query->instructions && !out->error)
			json_method_instructions(&json, listing, method);
		json_end_object(&json);
	}
	json_end_list(&json);
	json_end_object(&json);
}

static void field_if(struct page *page, const char *label, const char *text)
{
	if (text && *text)
		page_field(page, label, "%s", text);
}

static void page_image_header(struct page *page, const struct image_listing *listing)
{
	const struct image *image = listing->image;
	page_field(page, "Image", "%s", image->file->name);
	page_field(page, "Kind", "%s", kinds[image->kind].words);
	field_if(page, "Assembly", listing->assembly);
	if (listing->components.count)
		page_field(page, "Holds", "%s",
			   counted(listing->components.count, "component").text);
	field_if(page, "Code in", image->owner);
	if (image->os)
		page_field(page, "Target", "%s %s", image->os, image_cpu_name(image->cpu));
	if (image->major)
		page_field(page, "Format", "%u.%u", image->major, image->minor);
	field_if(page, "Compiler", image->compiler);
	field_if(page, "MVID", guid_text(page->out, &listing->mvid).text);
	if (listing->pdb)
		field_if(page, "PDB id", guid_text(page->out, &listing->pdb->guid).text);
	if (image->code)
		page_field(page, "Code", "%s in %s",
			   counted(image->code->bodies.count, "method").text,
			   counted(image->code->extent.size, "byte").text);
}

static void hex_cell(struct page *page, bool known, uint32_t value, int digits)
{
	if (known)
		table_cell(page, "0x%0*" PRIx32, digits, value);
	else
		table_empty_cells(page, 1);
}

static void page_methods(struct page *page, const struct image_listing *listing)
{
	static const struct column columns[] = {
		{"RVA", COLUMN_NUMBER}, {"Size", COLUMN_NUMBER}, {"Cold part", COLUMN_TEXT},
		{"Token", COLUMN_TEXT}, {"Module", COLUMN_TEXT}, {"Method", COLUMN_NAME},
	};
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(method, &listing->methods) {
		const struct image_body *body = method->body;
		hex_cell(page, true, body->hot.rva, 0);
		table_text(page, commas((uint64_t)body->hot.size + body->cold.size).text);
		hex_cell(page, body->cold.size, body->cold.rva, 0);
		hex_cell(page, method->token, method->token, 8);
		bool foreign = method->assembly && !same_text(method->assembly, listing->assembly);
		table_text(page, foreign ? method->assembly : "");
		table_text(page, page_string(page, text_add_readable_name, &method->name,
					     method->type_arguments));
	}
	table_end(page);
}

void page_image_method_heading(struct page *page, const struct image_method *method)
{
	if (method->full_name)
		page_heading(page, "%s",
			     page_string(page, text_add_readable_name, &method->name,
					 method->type_arguments));
	else
		page_heading(page, "The method at RVA 0x%" PRIx32, method->body->hot.rva);
}

void write_image_page(struct page *page, const struct image_listing *listing)
{
	const struct image_query *query = listing->query;
	page_image_header(page, listing);
	if (query->has_rva && listing->location.body)
		page_paragraph(page, STYLE_STRONG,
			       "RVA 0x%" PRIx32 " is at offset 0x%" PRIx32 " of this method, %s.",
			       query->rva, listing->location.offset,
			       parts[listing->location.part].words);
	else if (query->has_rva)
		page_paragraph(page, STYLE_STRONG, "RVA 0x%" PRIx32 " is %s.", query->rva,
			       parts[listing->location.part].words);
	page_methods(page, listing);
	vec_each(method, &listing->methods) {
		if (query->instructions && !page->out->error)
			page_method_instructions(page, listing, method);
	}
}
