#include "commands/annotate/version_pair.h"
#include "render/frame_names.h"
#include "render/names.h"
#include "render/trace_text.h"

// Rows of one table. JSON has them all.
enum {
	LINES_SHOWN = 15,
	INSTRUCTIONS_SHOWN = 25,
	BAR_LENGTH = 20,
};

// "Samples", "Weight", "Share" and a bar.
static void share_cells(struct page *page, const struct trace *trace, struct sample_tally part,
			struct sample_tally whole)
{
	static const char bar[BAR_LENGTH + 1] = "####################";
	table_text(page, commas(part.samples).text);
	table_text(page, weight_cell(trace, part.weight).text);
	table_text(page, percent(part.weight, whole.weight).text);
	int length = (int)((double)part.weight / (double)MAX(whole.weight, 1) * BAR_LENGTH + 0.5);
	table_cell(page, "%.*s", page->markdown ? 0 : length, bar);
}

void note_omitted(struct page *page, size_t count, size_t shown, const char *noun)
{
	if (count > shown)
		page_paragraph(page, STYLE_FAINT, "Left out: %s, which --json lists.",
			       counted(count - shown, noun).text);
}

static void write_lines(struct page *page, const struct trace *trace,
			const struct annotated_method *method)
{
	static const struct column columns[] = {{"Samples", COLUMN_NUMBER},
						{"Weight", COLUMN_NUMBER},
						{"Share", COLUMN_NUMBER},
						{"", COLUMN_TEXT},
						{"Line", COLUMN_NAME}};
	if (!method->lines.count)
		return;
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < MIN(method->lines.count, LINES_SHOWN); i++) {
		const struct line_total *line = &method->lines.items[i];
		share_cells(page, trace, line->self, method->self);
		table_cell(page, "%s:%" PRIu32, line->file, line->line);
	}
	if (method->without_line.samples) {
		share_cells(page, trace, method->without_line, method->self);
		table_text(page, "(no line)");
	}
	table_end(page);
	note_omitted(page, method->lines.count, LINES_SHOWN, "line");
}

static void write_instruction(struct page *page, const struct trace *trace,
			      const struct annotated_version *annotated,
			      const struct instruction *instruction)
{
	table_text(page, !annotated->version->cold_size ? "" : instruction->cold ? "cold" : "hot");
	table_cell(page, "+0x%04" PRIx32, instruction->offset);
	share_cells(page, trace, instruction->self, annotated->self);
	if (instruction->il_offset >= 0)
		table_cell(page, "IL_%04" PRIx32, (uint32_t)instruction->il_offset);
	else if (instruction->il_offset != IL_NO_MAPPING)
		table_text(page, instruction->il_offset == IL_PROLOG ? "prolog" : "epilog");
	else
		table_empty_cells(page, 1);
	if (instruction->line)
		table_cell(page, "%s:%" PRIu32, path_base(instruction->file), instruction->line);
	else
		table_empty_cells(page, 1);
}

static void write_instructions(struct page *page, const struct trace *trace,
			       const struct annotated_version *annotated)
{
	static const struct column columns[] = {
		{"Part", COLUMN_TEXT},	   {"Offset", COLUMN_TEXT},  {"Samples", COLUMN_NUMBER},
		{"Weight", COLUMN_NUMBER}, {"Share", COLUMN_NUMBER}, {"", COLUMN_TEXT},
		{"IL", COLUMN_TEXT},	   {"Line", COLUMN_NAME}};
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(instruction, &annotated->instructions) {
		if (instruction->rank < INSTRUCTIONS_SHOWN)
			write_instruction(page, trace, annotated, instruction);
	}
	table_end(page);
	note_omitted(page, annotated->instructions.count, INSTRUCTIONS_SHOWN, "cool offset");
	if (annotated->self.samples && !annotated->instructions.count)
		page_paragraph(
			page, STYLE_FAINT,
			"The trace does not say where this code starts, so it has no offsets.");
}

static void write_version(struct page *page, const struct trace *trace,
			  const struct annotated_version *annotated, bool unfolded)
{
	const struct version *version = annotated->version;
	struct text *about = page_scratch(page);
	text_add(about, counted(annotated->self.samples, "sample").text);
	if (version->size && !version->made_up)
		text_printf(about, "; %s at 0x%" PRIx64, counted(version->size, "byte").text,
			    version->address);
	if (version->cold_size)
		text_printf(about, "; a cold part of %s at 0x%" PRIx64 " has %s of them",
			    counted(version->cold_size, "byte").text, version->cold_address,
			    commas(annotated->cold_samples).text);
	page_paragraph(page, annotated->self.samples ? STYLE_STRONG : STYLE_FAINT, "%s: %s",
		       tier_name(version->tier), text_string(about));
	if (annotated->assembly)
		write_assembly_page(page, annotated, unfolded);
	else
		write_instructions(page, trace, annotated);
	write_inlining_page(page, trace, annotated);
}

static void write_method(struct page *page, const struct analysis *analysis,
			 const struct annotated_method *method, bool unfolded)
{
	page_heading(page, "%s", page_string(page, text_add_method, method->method));
	page_field(page, "Samples", "%s", commas(method->self.samples).text);
	if (method->method->module && method->method->module->name)
		page_field(page, "Module", "%s", method->method->module->name);
	if (analysis->profile.processes.count > 1)
		page_field(page, "Process", "%s",
			   page_string(page, text_add_process, method->process));
	if (method->pdb)
		page_field(page, "PDB", "%s", method->pdb);
	if (method->pair) {
		write_version_pair_page(page, method);
		return;
	}
	write_lines(page, analysis->trace, method);
	vec_each(annotated, &method->versions)
		write_version(page, analysis->trace, annotated, unfolded);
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
	const struct process_profile *profile = annotation->profile;
	page_header(page, analysis, profile);
	write_warnings(page, analysis, profile ? profile->process : NULL);

	// Methods without samples are of interest only when there is nothing else.
	size_t shown = annotation->sampled ? annotation->sampled : annotation->methods.count;
	if (shown && !annotation->sampled)
		page_paragraph(
			page, STYLE_WARNING,
			"No sample fell in a method that matches. Code that was inlined counts "
			"as its caller's.");
	for (size_t i = 0; i < shown; i++)
		write_method(page, analysis, &annotation->methods.items[i], annotation->unfolded);
	note_omitted(page, annotation->matched, shown, "method");
}
