// Output for people, as terminal text or as Markdown from the same calls. Whatever is passed in
// stays text: control characters are shown as escapes, and Markdown's marks are escaped.
//
// Text fits the terminal, or $COLUMNS. Elsewhere prose is wrapped and names are never shortened.
#pragma once

#include "base/brief.h"
#include "base/vec.h"
#include "os/out.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_BAD
};

enum column_kind {
	COLUMN_NUMBER, // right-aligned
	COLUMN_TEXT,
	COLUMN_NAME, // code in Markdown; shortened if the table is too wide
	COLUMN_NOTE, // wrapped if the table is too wide; only as the last column
};

struct column {
	const char *title;
	enum column_kind kind;
};

enum page_block {
	BLOCK_NONE,
	BLOCK_HEADING,
	BLOCK_FIELDS,
	BLOCK_ITEMS,
	BLOCK_OTHER
};

struct page {
	struct out *out;
	bool markdown, colour;
	size_t width; // of the terminal, or 0
	enum page_block last_block;
	struct text line, scratch;

	const struct column *columns;
	size_t column_count;
	struct text cells; // each ends in a zero
};

struct page page_begin(struct out *out, bool markdown);
void page_end(struct page *page);

// Empty text to build a string in, which lasts until the next call. page_end() checks it.
struct text *page_scratch(struct page *page);

// What `add`, a function like text_add_method(), writes. It is built in page_scratch().
#define page_string(page, add, ...) \
	(add(page_scratch(page), __VA_ARGS__), text_string(&(page)->scratch))

PRINTF_LIKE(2, 3) void page_heading(struct page *page, const char *format, ...);
PRINTF_LIKE(3, 4) void page_paragraph(struct page *page, enum style style, const char *format, ...);

// The answer, on one line however long. Markdown leads it with "Pass" or "Fail".
void page_pass_or_fail(struct page *page, enum style style, bool passed, const char *line);

// In Markdown, what lies between these is hidden until `summary`, a text of our own, is clicked.
void page_fold_begin(struct page *page, const char *summary);
void page_fold_end(struct page *page);

// A line of a header: "Runtime   .NET 10.0.12".
PRINTF_LIKE(3, 4) void page_field(struct page *page, const char *label, const char *format, ...);

// An item of a list, led by a short label in `style`.
PRINTF_LIKE(4, 5)
void page_item(struct page *page, enum style style, const char *label, const char *format, ...);

// What to do about the last item. Its parts in backticks are code.
void page_advice(struct page *page, const char *advice);

// Cells fill rows from left to right. `columns` is borrowed until table_end(). A column whose cells
// are all empty is left out, and so is a table without rows.
void table_begin(struct page *page, const struct column *columns, size_t count);
PRINTF_LIKE(2, 3) void table_cell(struct page *page, const char *format, ...);
void table_text(struct page *page, const char *text); // one cell, which is empty for NULL
void table_empty_cells(struct page *page, size_t count);
void table_end(struct page *page);

// For page.c and table.c, which build each line in `page->line`.
void page_begin_block(struct page *page, enum page_block block);
void page_set_style(struct page *page, enum style style);
void page_end_line(struct page *page);
PRINTF_LIKE(2, 0)
void text_vprintf_printable(struct text *text, const char *format, va_list arguments);
