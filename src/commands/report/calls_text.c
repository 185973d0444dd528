#include "commands/report/output.h"

#include "render/frame_names.h"
#include "render/names.h"
#include "render/trace_text.h"

#include <stdio.h>

// Whether all that follows the node was merged, which needs no row of its own.
static bool fades_out(const struct pruned_tree *tree, const struct pruned_node *node)
{
	return node != vec_last(&tree->nodes) && node[1].frame == FRAME_MERGED &&
	       node[1].depth > node->depth;
}

// As in perf's call graphs, a frame that has all its parent's samples is not indented further.
static struct clrtrace_error *write_tree(struct page *page, const struct trace *trace,
					 const struct method_calls *item,
					 enum call_direction direction)
{
	const struct column columns[] = {
		{"Samples", COLUMN_NUMBER},
		{"Weight", COLUMN_NUMBER},
		{"Share", COLUMN_NUMBER},
		{direction == CALLERS ? "Called by" : "Calls", COLUMN_NAME}};
	struct tree_level {
		uint64_t samples;
		size_t indent;
	};
	AUTO(free) struct tree_level *path = new_array(item->tree.nodes.count, sizeof(*path));
	TRY_ALLOC(path);
	SCOPED(text_deinit) struct text label = {0};
	table_begin(page, columns, COUNT_OF(columns));
	vec_each(node, &item->tree.nodes) {
		struct tree_level *level = &path[node->depth];
		level->samples = node->samples;
		if (!node->depth || (node->depth > 1 && fades_out(&item->tree, node - 1)))
			continue;
		bool forks = node->depth == 1 || level->samples != level[-1].samples;
		level->indent = level[-1].indent + forks;
		text_cut(&label, 0);
		for (size_t i = 1; i < level->indent; i++)
			text_add(&label, "| ");
		text_add(&label, forks ? "+ " : "| ");
		text_add_frame(&label, trace, node->frame);
		text_add(&label, fades_out(&item->tree, node) ? " ..." : "");
		table_cell(page, "%s", commas(level->samples).text);
		table_cell(page, "%s", weight_cell(trace, node_weight(node)).text);
		table_cell(page, "%s",
			   percent(node_weight(node), node_weight(item->tree.nodes.items)).text);
		table_cell(page, "%s", text_string(&label));
	}
	table_end(page);
	return text_check(&label);
}

// " (5.00 s)", where weights vary.
static struct brief weight_aside(const struct trace *trace, uint64_t weight)
{
	struct brief aside = {""};
	if (shown_weight_unit(trace))
		snprintf(aside.text, sizeof(aside.text), " (%.43s)",
			 weight_text(trace, weight).text);
	return aside;
}

static void write_method(struct page *page, const struct analysis *analysis,
			 const struct method_calls *item, enum call_direction direction)
{
	SCOPED(text_deinit) struct text title = {0};
	text_add_method(&title, item->row->method);
	if (analysis->profile.processes.count > 1) {
		text_add(&title, " in ");
		text_add_process(&title, item->process);
	}
	out_fail(page->out, text_check(&title));
	page_heading(page, "%s of %s", direction == CALLERS ? "Callers" : "Callees",
		     text_string(&title));
	page_paragraph(page, STYLE_PLAIN, "On the stack in %s%s, and at its top in %s%s.%s",
		       counted(item->row->inclusive, "sample").text,
		       weight_aside(analysis->trace, item->row->inclusive_weight).text,
		       commas(item->row->self.samples).text,
		       weight_aside(analysis->trace, item->row->self.weight).text,
		       item->tree.nodes.count > 1 ? ""
		       : direction == CALLERS	  ? " No caller was sampled."
						  : " No callee was sampled.");
	out_fail(page->out, write_tree(page, analysis->trace, item, direction));
	vec_each(node, &item->tree.nodes) {
		if (node->frame != FRAME_MISSING)
			continue;
		page_paragraph(page, STYLE_FAINT,
			       "%s is a caller that perf skipped, as its callee had no frame at "
			       "that instruction.",
			       mark_label(FRAME_MISSING));
		break;
	}
	if (item->maybe_callees)
		page_paragraph(page, STYLE_FAINT,
			       "It may also be the %s in %s below its callers: --callees of those "
			       "shows them.",
			       mark_label(FRAME_MISSING),
			       counted(item->maybe_callees, "sample").text);
	if (item->tree.merged_weight)
		page_paragraph(page, STYLE_FAINT,
			       "[merged] and ... stand for branches of %s than %s.",
			       shown_weight_unit(analysis->trace) ? "less" : "fewer",
			       weight_text(analysis->trace, item->tree.min_weight).text);
}

void write_calls_page(struct page *page, const struct analysis *analysis, const struct calls *calls)
{
	const struct process_profile *primary = analysis->profile.primary;
	page_header(page, analysis, primary);
	for (enum call_direction direction = 0; direction < DIRECTION_COUNT; direction++) {
		const struct pattern *pattern = calls->query->patterns[direction];
		const method_calls_list *methods = &calls->methods[direction];
		vec_each(item, methods)
			write_method(page, analysis, item, direction);
		if (pattern && !calls->matched[direction])
			page_paragraph(page, STYLE_WARNING, "--%s %s matches no sampled method.",
				       direction_name(direction), pattern_source(pattern));
		else if (calls->matched[direction] > methods->count)
			page_paragraph(page, STYLE_FAINT, "--%s matches %s; --top N shows more.",
				       direction_name(direction),
				       counted(calls->matched[direction], "method").text);
	}
	page_findings(page, analysis, primary ? primary->process : NULL);
}
