#include "render/listing_diff.h"

enum {
	ROWS_NEVER_FOLDED = 60,
	CONTEXT_ROWS = 3,
	HOT_PERCENT = 1,
};

static const char *op_of(const struct listing_row *row)
{
	return !row->base ? "+" : !row->compare ? "-" : "=";
}

// Labels and addresses are those of the newer side.
static const struct listed_instruction *shown_of(const struct listing_row *row)
{
	return row->compare ? row->compare : row->base;
}

static void json_row_side(struct json *json, const char *key,
			  const struct listed_instruction *instruction, bool sampled)
{
	if (!instruction) {
		json_unknown(json, key);
		return;
	}
	json_begin_object(json, key);
	json_text(json, "part", instruction->cold ? "cold" : "hot");
	json_uint(json, "offset", instruction->offset);
	json_double(json, "self", sampled ? instruction->self : (double)NAN);
	json_text(json, "target", instruction->callee.name);
	json_bool(json, "observed", instruction->callee.observed);
	json_end_object(json);
}

void json_listing_diff(struct json *json, const struct listing_diff *diff, bool sampled)
{
	if (!diff->items) {
		json_unknown(json, "listing");
		return;
	}
	json_begin_list(json, "listing");
	vec_each(row, diff) {
		json_begin_object(json, NULL);
		json_text(json, "op", op_of(row));
		json_text(json, "text", shown_of(row)->text);
		json_row_side(json, "base", row->base, sampled);
		json_row_side(json, "compare", row->compare, sampled);
		json_end_object(json);
	}
	json_end_list(json);
}

void text_add_listing_changes(struct text *text, const struct listing_diff *diff)
{
	size_t added = 0, removed = 0;
	vec_each(row, diff) {
		added += !row->base;
		removed += !row->compare;
	}
	text_printf(text, "%s added and %s removed", counted(added, "instruction").text,
		    commas(removed).text);
}

static void side_cells(struct page *page, const struct listed_instruction *instruction)
{
	if (!instruction) {
		table_empty_cells(page, 2);
		return;
	}
	double self = instruction->self;
	table_text(page, label_name(instruction->cold, instruction->offset).text);
	if (self > 0)
		table_cell(page, "%.*f", self < 10 && self != floor(self), self);
	else
		table_empty_cells(page, 1);
}

// What the base calls, if the row would not show that.
static const struct callee *former_callee(const struct listing_row *row)
{
	const struct callee *was = row->base && row->compare ? &row->base->callee : NULL;
	return was && was->name && was->shown && !same_text(was->name, row->compare->callee.name)
		       ? was
		       : NULL;
}

static void text_add_callee(struct text *text, const struct callee *callee)
{
	text_printf(text, "%s%s", callee->shown, callee->observed ? " (observed)" : "");
}

static void text_add_instruction(struct text *text, const struct listing_row *row,
				 const char *base_title)
{
	const struct listed_instruction *shown = shown_of(row);
	text_add(text, shown->text);
	if (shown->callee.shown) {
		text_add(text, " ; ");
		text_add_callee(text, &shown->callee);
	}
	const struct callee *was = former_callee(row);
	if (was) {
		text_printf(text, " ; in %s: ", base_title);
		text_add_callee(text, was);
	}
}

static void write_row(struct page *page, const struct listing_row *row, const char *base_title)
{
	side_cells(page, row->base);
	side_cells(page, row->compare);
	table_text(page, row->base && row->compare ? "" : op_of(row));
	table_text(page, page_string(page, text_add_instruction, row, base_title));
}

struct listing_samples {
	double base, compare;
};

static bool is_notable(const struct listing_row *row, struct listing_samples all)
{
	return !row->base || !row->compare || 100 * row->base->self > HOT_PERCENT * all.base ||
	       100 * row->compare->self > HOT_PERCENT * all.compare;
}

static bool is_shown(const struct listing_diff *diff, size_t index, struct listing_samples all)
{
	size_t end = MIN(index + CONTEXT_ROWS + 1, diff->count);
	for (size_t i = index - MIN(index, CONTEXT_ROWS); i < end; i++) {
		if (is_notable(&diff->items[i], all))
			return true;
	}
	return diff->count <= ROWS_NEVER_FOLDED;
}

void page_listing_diff(struct page *page, const struct listing_diff *diff, const char *base_title,
		       const char *compare_title)
{
	const struct column columns[] = {{base_title, COLUMN_TEXT},
					 {"Samples", COLUMN_NUMBER},
					 {compare_title, COLUMN_TEXT},
					 {"Samples", COLUMN_NUMBER},
					 {"", COLUMN_TEXT},
					 {"Instruction", COLUMN_NAME}};
	struct listing_samples all = {0};
	vec_each(row, diff) {
		all.base += row->base ? row->base->self : 0;
		all.compare += row->compare ? row->compare->self : 0;
	}
	table_begin(page, columns, COUNT_OF(columns));
	for (size_t i = 0; i < diff->count;) {
		size_t folded = 0;
		while (i + folded < diff->count && !is_shown(diff, i + folded, all))
			folded++;
		if (folded < 2) {
			write_row(page, &diff->items[i++], base_title);
			continue;
		}
		table_empty_cells(page, COUNT_OF(columns) - 1);
		table_cell(page, "... %s the same", counted(folded, "instruction").text);
		i += folded;
	}
	table_end(page);
}
