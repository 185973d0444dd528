#include "commands/annotate/assembly.h"
#include "render/trace_json.h"

#include <stdio.h>

// ---- JSON ----

static void write_row_json(struct json *json, const struct trace *trace,
			   const struct assembly_row *row)
{
	static const char *const kinds[] = {
		[FLOW_NEXT] = "other",	    [FLOW_CALL] = "call",     [FLOW_BRANCH] = "branch",
		[FLOW_JUMP] = "jump",	    [FLOW_RETURN] = "return", [FLOW_TRAP] = "trap",
		[FLOW_PADDING] = "padding", [FLOW_DATA] = "data"};
	const struct machine_instruction *machine = row->machine;
	char bytes[2 * UINT8_MAX + 1];
	for (size_t i = 0; i < machine->size; i++)
		snprintf(bytes + 2 * i, 3, "%02x", row->bytes[i]);
	json_begin_object(json, NULL);
	json_text(json, "part", machine->cold ? "cold" : "hot");
	json_uint(json, "offset", machine->offset);
	json_uint(json, "size", machine->size);
	json_text(json, "text", machine->text);
	json_text(json, "target", row->callee.name);
	json_bool(json, "observed", row->callee.observed);
	json_uint(json, "self", row->place.self.samples);
	json_weight(json, "self_weight", trace, row->place.self.weight);
	json_uint(json, "in_callee", row->in_callee.samples);
	json_uint(json, "other_targets", row->callee.others);
	json_text(json, "target_offset", row->callee.name ? NULL : row->callee.shown);
	json_text(json, "bytes", bytes);
	json_text(json, "kind", kinds[machine->flow]);
	json_text(json, "label",
		  machine->labelled ? label_name(machine->cold, machine->offset).text : NULL);
	json_uint(json, "loop_depth", row->loop.depth);
	json_bool(json, "funclet", row->funclet);
	json_uint_if(json, "il_offset", row->place.il_offset >= 0, (uint32_t)row->place.il_offset);
	json_text(json, "file", row->place.file);
	json_uint_if(json, "line", row->place.line, row->place.line);
	json_end_object(json);
}

void write_assembly_json(struct json *json, const struct trace *trace,
			 const struct assembly *assembly)
{
	static const char *const sources[] = {[CODE_FROM_IMAGE] = "image",
					      [CODE_FROM_STORED_SYMBOLS] = "stored_symbols",
					      [CODE_FROM_JITDUMP] = "jitdump",
					      [CODE_FROM_ELF] = "elf"};
	json_text(json, "code_source", assembly ? sources[assembly->source] : NULL);
	if (!assembly) {
		json_unknown(json, "instructions");
		return;
	}
	json_begin_list(json, "instructions");
	for (size_t i = 0; i < assembly->count; i++)
		write_row_json(json, trace, &assembly->rows[i]);
	json_end_list(json);
}

// ---- For people ----

enum {
	SHORT_BODY = 40, // instructions; never folded
	SHORT_LOOP = 60, // kept whole if any of it is hot
	SHORTEST_FOLD = 4,
	HOT_ONE_IN = 200, // of the version's self samples, or of those in its callees
	LOOP_DEPTH_SHOWN = 6,
};

struct assembly_writer {
	struct page *page;
	struct sample_tally self;
	const struct instruction *last_line; // or NULL
};

static bool starts_block(const struct assembly_row *row)
{
	const struct machine_instruction *machine = row->machine;
	return machine->labelled || row->funclet || !machine->offset ||
	       machine[-1].flow == FLOW_BRANCH || !flow_goes_on(machine[-1].flow);
}

static bool is_hot(struct sample_tally part, struct sample_tally whole)
{
	return part.samples && part.weight >= whole.weight / HOT_ONE_IN;
}

static void keep_hot_blocks(const struct annotated_version *annotated,
			    struct sample_tally all_in_callees, bool *kept)
{
	const struct assembly *assembly = annotated->assembly;
	for (size_t first = 0, end; first < assembly->count; first = end) {
		struct sample_tally self = {0}, in_callees = {0};
		end = first;
		do {
			tally_add(&self, assembly->rows[end].place.self);
			tally_add(&in_callees, assembly->rows[end].in_callee);
		} while (++end < assembly->count && !starts_block(&assembly->rows[end]));
		memset(kept + first,
		       is_hot(self, annotated->self) || is_hot(in_callees, all_in_callees),
		       end - first);
	}
}

// A loop with holes is hard to read, and a short fold saves nothing.
static void keep_context(const struct assembly *assembly, bool *kept)
{
	for (size_t first = 0, end; first < assembly->count; first = end) {
		unsigned depth = assembly->rows[first].loop.depth;
		bool any = false;
		for (end = first; end < assembly->count && assembly->rows[end].loop.depth == depth;
		     end++)
			any |= kept[end];
		if (depth && any && end - first <= SHORT_LOOP)
			memset(kept + first, true, end - first);
	}
	for (size_t first = 0, end; first < assembly->count; first = end + 1) {
		for (end = first; end < assembly->count && !kept[end];)
			end++;
		if (end - first < SHORTEST_FOLD)
			memset(kept + first, true, end - first);
	}
}

bool assembly_mark_hot(const struct annotated_version *annotated, bool *kept)
{
	const struct assembly *assembly = annotated->assembly;
	struct sample_tally in_callees = {0};
	for (size_t i = 0; i < assembly->count; i++)
		tally_add(&in_callees, assembly->rows[i].in_callee);
	if (!annotated->self.samples && !in_callees.samples)
		return false;
	if (assembly->count <= SHORT_BODY) {
		memset(kept, true, assembly->count);
	} else {
		keep_hot_blocks(annotated, in_callees, kept);
		keep_context(assembly, kept);
	}
	return true;
}

// All the cells before the instruction's.
static void begin_row(const struct assembly_writer *writer, struct sample_tally self,
		      struct sample_tally in_callee, const struct assembly_row *row,
		      bool with_place)
{
	struct page *page = writer->page;
	const struct machine_instruction *machine = row->machine;
	table_text(page, self.samples ? commas(self.samples).text : NULL);
	table_text(page, self.samples ? percent(self.weight, writer->self.weight).text : NULL);
	table_text(page, in_callee.samples ? commas(in_callee.samples).text : NULL);
	if (!with_place)
		table_empty_cells(page, 1);
	else if (machine->labelled)
		table_cell(page, "%s:", label_name(machine->cold, machine->offset).text);
	else
		table_cell(page, " %04" PRIx32, machine->offset);
	table_cell(page, "%.*s", MIN(row->loop.depth, LOOP_DEPTH_SHOWN), "||||||");
}

static void write_remark(const struct assembly_writer *writer, const struct assembly_row *row,
			 const char *remark)
{
	begin_row(writer, (struct sample_tally){0}, (struct sample_tally){0}, row, false);
	table_cell(writer->page, "; %s", remark);
	table_empty_cells(writer->page, 1);
}

static void write_remarks(struct assembly_writer *writer, const struct assembly_row *row)
{
	const struct instruction *place = &row->place, *last = writer->last_line;
	if (row->machine->cold && !row->machine->offset)
		write_remark(writer, row, "cold part");
	if (row->funclet)
		write_remark(writer, row, "funclet");
	if (row->loop.head)
		write_remark(writer, row, "loop");
	bool same = last && last->line == place->line && same_text(last->file, place->file);
	if (place->line && !same)
		write_remark(writer, row,
			     page_string(writer->page, text_printf, "%s:%" PRIu32,
					 path_base(place->file), place->line));
	else if (!place->line && last && last->line && row->machine->flow != FLOW_PADDING)
		write_remark(writer, row, place->il_offset == IL_EPILOG ? "epilog" : "no line");
	if (place->line || row->machine->flow != FLOW_PADDING)
		writer->last_line = place;
}

static void write_row(struct assembly_writer *writer, const struct assembly_row *row)
{
	struct page *page = writer->page;
	const struct callee *callee = &row->callee;
	write_remarks(writer, row);
	begin_row(writer, row->place.self, row->in_callee, row, true);
	table_text(page, row->machine->text);
	if (callee->others)
		table_cell(page, "%s (observed, with %s)", callee->shown,
			   counted(callee->others, "other").text);
	else
		table_cell(page, "%s%s", callee->shown ? callee->shown : "",
			   callee->observed ? " (observed)" : "");
}

static void write_fold(struct assembly_writer *writer, const struct assembly_row *first,
		       size_t count)
{
	struct sample_tally self = {0}, in_callees = {0};
	struct assembly_row shallowest = *first;
	for (size_t i = 0; i < count; i++) {
		tally_add(&self, first[i].place.self);
		tally_add(&in_callees, first[i].in_callee);
		shallowest.loop.depth = MIN(shallowest.loop.depth, first[i].loop.depth);
	}
	if (first->machine->cold && !first->machine->offset)
		write_remark(writer, first, "cold part");
	if (first->funclet)
		write_remark(writer, first, "funclet");
	begin_row(writer, self, in_callees, &shallowest, true);
	table_cell(writer->page, "... %s", counted(count, "instruction").text);
	table_empty_cells(writer->page, 1);
	writer->last_line = NULL;
}

static bool starts_part(const struct assembly_row *row)
{
	return row->funclet || !row->machine->offset;
}

void write_assembly_page(struct page *page, const struct annotated_version *annotated, bool whole)
{
	const struct assembly *assembly = annotated->assembly;
	struct assembly_writer writer = {page, .self = annotated->self};
	AUTO(free) bool *kept = new_array(assembly->count, sizeof(*kept));
	if (!kept) {
		out_fail(page->out, error_no_memory());
		return;
	}
	if (whole) {
		memset(kept, true, assembly->count);
	} else if (!assembly_mark_hot(annotated, kept)) {
		page_paragraph(page, STYLE_FAINT, "Left out: %s, which --unfold lists.",
			       counted(assembly->count, "instruction").text);
		return;
	}
	// A terminal must not shorten an instruction, and Markdown must set it as code.
	const struct column columns[] = {
		{"Samples", COLUMN_NUMBER},
		{"Share", COLUMN_NUMBER},
		{"In callee", COLUMN_NUMBER},
		{"Offset", COLUMN_TEXT},
		{"", COLUMN_TEXT},
		{"Instruction", page->markdown ? COLUMN_NAME : COLUMN_TEXT},
		{"Calls", COLUMN_NAME}};
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0, end; i < assembly->count; i = end) {
		for (end = i + 1; !kept[i] && end < assembly->count && !kept[end] &&
				  !starts_part(&assembly->rows[end]);)
			end++;
		if (kept[i])
			write_row(&writer, &assembly->rows[i]);
		else
			write_fold(&writer, &assembly->rows[i], end - i);
	}
	table_end(page);
}
