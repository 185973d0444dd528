#include "commands/annotate/annotate.h"
#include "render/frame_names.h"
#include "render/names.h"

// Rows of one table. JSON has them all.
enum {
	INLINEES_SHOWN = 40,
	REFUSALS_SHOWN = 20,
};

static void write_name(struct json *json, const char *key, const struct method_name *name)
{
	SCOPED(text_deinit) struct text full = {0};
	text_add_full_name(&full, name);
	out_fail(json->out, text_check(&full));
	json_begin_object(json, key);
	json_text(json, "name", text_string(&full));
	json_text(json, "namespace", name->type);
	json_text(json, "method", name->method);
	json_text(json, "signature", name->signature);
	json_end_object(json);
}

static void write_inlinees(struct json *json, const struct annotated_version *annotated)
{
	json_begin_list(json, "inlinees");
	vec_each(total, &annotated->inlinees) {
		json_begin_object(json, NULL);
		write_name(json, "inlinee", &total->inlining.inlinee);
		write_name(json, "inliner", &total->inlining.inliner);
		json_uint(json, "times", total->times);
		json_end_object(json);
	}
	json_end_list(json);
}

static void write_tree(struct json *json, const inlining_tree *tree)
{
	SCOPED(text_deinit) struct text name = {0};
	json_begin_list(json, "inlining");
	vec_each(node, tree) {
		text_cut(&name, 0);
		text_add_full_name(&name, &node->inlining->inlinee);
		json_begin_object(json, NULL);
		json_uint(json, "depth", node->depth);
		json_text(json, "name", text_string(&name));
		json_text(json, "signature", node->inlining->inlinee.signature);
		json_bool(json, "inlined", !node->inlining->refusal);
		json_text(json, "reason", node->inlining->refusal);
		json_text(json, "cached_reason", node->cached_reason);
		json_end_object(json);
	}
	json_end_list(json);
	out_fail(json->out, text_check(&name));
}

void write_inlining_json(struct json *json, const struct annotated_version *annotated)
{
	if (!annotated->inlining_known) {
		json_unknown(json, "inlinees");
		json_unknown(json, "inlining");
		return;
	}
	write_inlinees(json, annotated);
	write_tree(json, &annotated->inlining);
}

static void inliner_cell(struct page *page, const struct inlining *inlining)
{
	if (inlining->nested)
		table_text(page,
			   page_string(page, text_add_readable_name, &inlining->inliner, NULL));
	else
		table_empty_cells(page, 1);
}

static void write_refusal_table(struct page *page, const struct trace *trace,
				const inlinee_list *refusals)
{
	static const struct column columns[] = {
		{"Samples", COLUMN_NUMBER}, {"Weight", COLUMN_NUMBER},
		{"Times", COLUMN_NUMBER},   {"Not inlined", COLUMN_NAME},
		{"Reason", COLUMN_TEXT},    {"By way of", COLUMN_NAME}};
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(refusals->count, REFUSALS_SHOWN); i++) {
		const struct inlinee_total *total = &refusals->items[i];
		table_text(page, commas(total->callee.samples).text);
		table_text(page, total->callee.samples
					 ? weight_cell(trace, total->callee.weight).text
					 : "");
		table_cell(page, "%" PRIu32, total->times);
		table_text(page, page_string(page, text_add_readable_name, &total->inlining.inlinee,
					     NULL));
		if (total->cached_reason)
			table_cell(page, "%s (cached)", total->cached_reason);
		else
			table_text(page, total->inlining.refusal);
		inliner_cell(page, &total->inlining);
	}
	table_end(page);
	note_omitted(page, refusals->count, REFUSALS_SHOWN, "refusal");
}

static void write_inlinee_table(struct page *page, const inlinee_list *inlinees)
{
	static const struct column columns[] = {
		{"Times", COLUMN_NUMBER}, {"Inlined", COLUMN_NAME}, {"By way of", COLUMN_NAME}};
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(inlinees->count, INLINEES_SHOWN); i++) {
		const struct inlinee_total *total = &inlinees->items[i];
		table_cell(page, "%" PRIu32, total->times);
		table_text(page, page_string(page, text_add_readable_name, &total->inlining.inlinee,
					     NULL));
		inliner_cell(page, &total->inlining);
	}
	table_end(page);
	note_omitted(page, inlinees->count, INLINEES_SHOWN, "inlinee");
}

void write_inlining_page(struct page *page, const struct trace *trace,
			 const struct annotated_version *annotated)
{
	write_refusal_table(page, trace, &annotated->refusals);
	write_inlinee_table(page, &annotated->inlinees);
	if (annotated->inlining_lost)
		page_paragraph(
			page, STYLE_FAINT,
			"What it inlined is unknown: the trace lacks events of its compilation.");
}
