#include "commands/annotate/output.h"
#include "render/names.h"
#include "render/trace_text.h"

// Rows of one table. JSON has them all.
enum {
	LINES_SHOWN = 15,
	INSTRUCTIONS_SHOWN = 25,
	INLINEES_SHOWN = 40,
	BAR_LENGTH = 20,
};

static void cells_of_heat(struct page *page, uint64_t samples, uint64_t whole)
{
	static const char bar[BAR_LENGTH + 1] = "####################";
	table_cell(page, "%s", commas(samples).text);
	table_cell(page, "%s", percent(samples, whole).text);
	int length = (int)((double)samples / (double)whole * BAR_LENGTH + 0.5);
	table_cell(page, "%.*s", page->markdown ? 0 : length, bar);
}

static void emit_of_rest(struct page *page, size_t count, size_t shown, const char *noun)
{
	if (count > shown)
		page_paragraph(page, STYLE_FAINT, "Left out: %s, which --json lists.",
			       counted(count - shown, noun).text);
}

static void write_lines(struct page *page, const struct annotated_method *method)
{
	static const struct column columns[] = {{"Samples", COLUMN_NUMBER},
						{"Share", COLUMN_NUMBER},
						{"", COLUMN_TEXT},
						{"Line", COLUMN_NAME}};
	if (!method->lines.count)
		return;
	uint64_t without = method->samples;
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < method->lines.count; i++) {
		const struct line_total *line = &method->lines.items[i];
		without -= line->samples;
		if (i >= LINES_SHOWN)
			continue;
		cells_of_heat(page, line->samples, method->samples);
		table_cell(page, "%s:%" PRIu32, line->file, line->line);
	}
	if (without) {
		cells_of_heat(page, without, method->samples);
		table_cell(page, "(no line)");
	}
	table_end(page);
	emit_of_rest(page, method->lines.count, LINES_SHOWN, "line");
}

static void write_location(struct page *page, const struct annotated_version *annotated,
			   const struct instruction *instruction)
{
	table_cell(page, "%s",
		   !annotated->version->cold_size ? ""
		   : instruction->cold		  ? "cold"
						  : "hot");
	table_cell(page, "+0x%04" PRIx32, instruction->offset);
	cells_of_heat(page, instruction->samples, annotated->samples);
	if (instruction->il_offset >= 0)
		table_cell(page, "IL_%04" PRIx32, (uint32_t)instruction->il_offset);
	else if (instruction->il_offset != IL_NO_MAPPING)
		table_cell(page, "%s", instruction->il_offset == IL_PROLOG ? "prolog" : "epilog");
	else
		table_empty_cells(page, 1);
	if (instruction->line)
		table_cell(page, "%s:%" PRIu32, path_base(instruction->file), instruction->line);
	else
		table_empty_cells(page, 1);
}

// Whether fewer than INSTRUCTIONS_SHOWN spots outrank it. Of two as hot, the earlier does.
static bool is_shown(const struct annotated_version *annotated,
		     const struct instruction *instruction)
{
	size_t above = 0;
	vec_each(other, &annotated->instructions) {
		above += other->samples > instruction->samples ||
			 (other->samples == instruction->samples && other < instruction);
		if (above == INSTRUCTIONS_SHOWN)
			return false;
	}
	return true;
}

static void write_instructions(struct page *page, const struct annotated_version *annotated)
{
	static const struct column columns[] = {
		{"Part", COLUMN_TEXT},	  {"Offset", COLUMN_TEXT}, {"Samples", COLUMN_NUMBER},
		{"Share", COLUMN_NUMBER}, {"", COLUMN_TEXT},	   {"IL", COLUMN_TEXT},
		{"Line", COLUMN_NAME}};
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(instruction, &annotated->instructions) {
		if (is_shown(annotated, instruction))
			write_location(page, annotated, instruction);
	}
	table_end(page);
	emit_of_rest(page, annotated->instructions.count, INSTRUCTIONS_SHOWN, "cool offset");
	if (annotated->samples && !annotated->instructions.count)
		page_paragraph(
			page, STYLE_FAINT,
			"The trace does not say where this code starts, so it has no offsets.");
}

static void cell_of_name(struct page *page, const struct method_name *name)
{
	SCOPED(text_deinit) struct text text = {0};
	text_add_readable_name(&text, name, NULL);
	out_fail(page->out, text_check(&text));
	table_cell(page, "%s", text_string(&text));
}

static void write_inlinees(struct page *page, const struct annotated_version *annotated)
{
	static const struct column columns[] = {
		{"Times", COLUMN_NUMBER}, {"Inlined", COLUMN_NAME}, {"By way of", COLUMN_NAME}};
	const struct method_name *own = &annotated->version->method->name;
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(annotated->inlinees.count, INLINEES_SHOWN); i++) {
		const struct inlinee_total *total = &annotated->inlinees.items[i];
		const struct method_name *inliner = &total->inlining.inliner;
		table_cell(page, "%" PRIu32, total->times);
		cell_of_name(page, &total->inlining.inlinee);
		if (same_text(inliner->type, own->type) &&
		    same_text(inliner->method, own->method) &&
		    same_text(inliner->signature, own->signature))
			table_empty_cells(page, 1);
		else
			cell_of_name(page, inliner);
	}
	table_end(page);
	emit_of_rest(page, annotated->inlinees.count, INLINEES_SHOWN, "inlinee");
}

static void write_version(struct page *page, const struct annotated_version *annotated)
{
	const struct version *version = annotated->version;
	SCOPED(text_deinit) struct text about = {0};
	text_add(&about, counted(annotated->samples, "sample").text);
	if (version->size && !version->made_up)
		text_printf(&about, "; %s at 0x%" PRIx64, counted(version->size, "byte").text,
			    version->address);
	if (version->cold_size)
		text_printf(&about, "; a cold part of %s at 0x%" PRIx64 " has %s of them",
			    counted(version->cold_size, "byte").text, version->cold_address,
			    commas(annotated->cold_samples).text);
	out_fail(page->out, text_check(&about));
	page_paragraph(page, annotated->samples ? STYLE_STRONG : STYLE_FAINT, "%s: %s",
		       tier_name(version->tier), text_string(&about));
	write_instructions(page, annotated);
	write_inlinees(page, annotated);
}

static void write_method(struct page *page, const struct analysis *analysis,
			 const struct annotated_method *method)
{
	SCOPED(text_deinit) struct text text = {0};
	text_add_method(&text, method->method);
	page_heading(page, "%s", text_string(&text));
	page_field(page, "Samples", "%s", commas(method->samples).text);
	if (method->method->module && method->method->module->name)
		page_field(page, "Module", "%s", method->method->module->name);
	if (analysis->profile.processes.count > 1) {
		text_cut(&text, 0);
		text_add_process(&text, method->process);
		page_field(page, "Process", "%s", text_string(&text));
	}
	if (method->pdb)
		page_field(page, "PDB", "%s", method->pdb);
	out_fail(page->out, text_check(&text));
	write_lines(page, method);
	vec_each(annotated, &method->versions)
		write_version(page, annotated);
}

// What is only for information concerns tiers and sequences, and is left to `report`.
static void write_warnings(struct page *page, const struct analysis *analysis,
			   const struct process *process)
{
	bool any = false;
	vec_each(finding, &analysis->findings) {
		if (finding->severity == SEVERITY_INFO || !finding_concerns(finding, process))
			continue;
		if (!any)
			page_heading(page, "Findings");
		any = true;
		page_finding(page, finding, !process, true);
	}
}

void write_annotate_page(struct page *page, const struct analysis *analysis,
			 const struct annotation *annotation)
{
	const struct annotated_method *all = annotation->methods.items;
	const struct process *process = annotation->methods.count ? all[0].process : NULL;
	vec_each(method, &annotation->methods) {
		if (method->process != process)
			process = NULL;
	}
	const struct process_profile *own = NULL;
	vec_each(profile, &analysis->profile.processes) {
		if (profile->process == process)
			own = profile;
	}
	page_header(page, analysis, own);
	write_warnings(page, analysis, process);

	// Methods without samples are of interest only when there is nothing else.
	size_t sampled = vec_partition(&annotation->methods, method, method->samples);
	size_t shown = sampled ? sampled : annotation->methods.count;
	if (shown && !sampled)
		page_paragraph(
			page, STYLE_WARNING,
			"No sample fell in a method that matches. Code that was inlined counts "
			"as its caller's.");
	for (size_t i = 0; i < shown; i++)
		write_method(page, analysis, &all[i]);
	emit_of_rest(page, annotation->matched, shown, "method");
}
