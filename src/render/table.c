// A page's tables: cells are kept until the end, when the widths are known.
#include "render/columns.h"
#include "render/markdown.h"
#include "render/names.h"
#include "render/page.h"

enum {
	COLUMNS_MAX = 16,
	GUTTER = 2,
	NAME_NARROWEST = 24,
	NOTE_NARROWEST = 18,
	NAME_ALIGNED_MAX = 90, // without a terminal, a longer name pushes its own row out
};

void table_begin(struct page *page, const struct column *columns, size_t count)
{
	page->columns = columns;
	page->column_count = MIN(count, COLUMNS_MAX);
	text_cut(&page->cells, 0);
}

void table_cell(struct page *page, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	text_vprintf_printable(&page->cells, format, arguments);
	va_end(arguments);
	table_empty_cells(page, 1);
}

void table_text(struct page *page, const char *text)
{
	text_add_printable(&page->cells, text ? text : "");
	table_empty_cells(page, 1);
}

void table_empty_cells(struct page *page, size_t count)
{
	while (count--)
		text_add_char(&page->cells, 0);
}

// A width of 0 is a column that is left out.
static void measure(const struct page *page, size_t *widths)
{
	for (size_t at = 0, cell = 0; at < page->cells.size; cell++) {
		size_t size = strlen(page->cells.bytes + at), column = cell % page->column_count;
		size_t columns = columns_of(page->cells.bytes + at, size);
		widths[column] = MAX(widths[column], columns);
		at += size + 1;
	}
	for (size_t i = 0; i < page->column_count; i++) {
		if (widths[i])
			widths[i] = MAX(widths[i], strlen(page->columns[i].title));
		if (!page->width && page->columns[i].kind == COLUMN_NAME)
			widths[i] = MIN(widths[i], NAME_ALIGNED_MAX);
	}
}

// Narrows the widest column that can shrink. A name counts half, as it matters more.
static void fit(const struct page *page, size_t *widths)
{
	size_t total = 0;
	for (size_t i = 0; i < page->column_count; i++) {
		widths[i] = MIN(widths[i], page->width);
		total += widths[i] ? widths[i] + GUTTER : 0;
	}
	for (; total > page->width + GUTTER; total--) {
		size_t *widest = NULL, most = 0;
		for (size_t i = 0; i < page->column_count; i++) {
			enum column_kind kind = page->columns[i].kind;
			size_t spare = 0;
			if (kind == COLUMN_NAME && widths[i] > NAME_NARROWEST)
				spare = widths[i];
			if (kind == COLUMN_NOTE && widths[i] > NOTE_NARROWEST)
				spare = 2 * widths[i];
			if (spare > most) {
				most = spare;
				widest = &widths[i];
			}
		}
		if (!widest)
			return;
		--*widest;
	}
}

static void add_text_cell(struct page *page, enum column_kind kind, const char *cell, size_t start,
			  size_t width)
{
	struct text *line = &page->line;
	size_t columns = columns_of(cell, strlen(cell));
	if (kind == COLUMN_NOTE && page->width) {
		text_add_wrapped(line, cell, start, start, start + width);
		return;
	}
	if (kind == COLUMN_NUMBER && columns < width)
		text_add_spaces(line, width - columns);
	if (kind == COLUMN_NAME && page->width)
		columns = text_add_shortened(line, cell, width);
	else
		text_add(line, cell);
	text_add_spaces(line,
			(kind != COLUMN_NUMBER && columns < width ? width - columns : 0) + GUTTER);
}

static void add_markdown_cell(struct page *page, enum column_kind kind, const char *cell)
{
	text_add(&page->line, page->line.size ? " " : "| ");
	(kind == COLUMN_NAME ? text_add_markdown_code : text_add_markdown)(&page->line, cell,
									   strlen(cell));
	text_add(&page->line, " |");
}

static void write_row(struct page *page, const size_t *widths, const char *const *cells,
		      bool titles)
{
	if (titles)
		page_set_style(page, STYLE_FAINT);
	for (size_t i = 0, start = 0; i < page->column_count; i++) {
		enum column_kind kind = page->columns[i].kind;
		if (!widths[i])
			continue;
		if (page->markdown)
			add_markdown_cell(page, titles ? COLUMN_TEXT : kind, cells[i]);
		else
			add_text_cell(page, kind, cells[i], start, widths[i]);
		start += widths[i] + GUTTER;
	}
	if (titles) {
		while (page->line.size && page->line.bytes[page->line.size - 1] == ' ')
			text_cut(&page->line, page->line.size - 1);
		page_set_style(page, STYLE_PLAIN);
	}
	page_end_line(page);
}

static void write_titles(struct page *page, const size_t *widths)
{
	const char *titles[COLUMNS_MAX];
	for (size_t i = 0; i < page->column_count; i++)
		titles[i] = page->columns[i].title;
	write_row(page, widths, titles, true);
	if (!page->markdown)
		return;
	for (size_t i = 0; i < page->column_count; i++) {
		if (widths[i])
			text_add(&page->line,
				 page->columns[i].kind == COLUMN_NUMBER ? "|--:" : "|---");
	}
	text_add_char(&page->line, '|');
	page_end_line(page);
}

void table_end(struct page *page)
{
	if (!page->cells.size || page->cells.failed)
		return;
	size_t widths[COLUMNS_MAX] = {0};
	measure(page, widths);
	if (page->width)
		fit(page, widths);
	page_begin_block(page, BLOCK_OTHER);
	write_titles(page, widths);
	const char *at = page->cells.bytes, *end = at + page->cells.size;
	while (at < end && page->column_count) {
		const char *cells[COLUMNS_MAX];
		for (size_t i = 0; i < page->column_count; i++) {
			cells[i] = at < end ? at : "";
			at += at < end ? strlen(at) + 1 : 0;
		}
		write_row(page, widths, cells, false);
	}
	text_cut(&page->cells, 0);
}
