#include "render/page.h"

#include "render/columns.h"
#include "render/markdown.h"
#include "render/names.h"

enum {
	PROSE_WIDTH = 100,
	NARROWEST = 40,
	LABEL_WIDTH = 11,
	ITEM_INDENT = 4
};

struct page page_begin(struct out *out, bool markdown)
{
	struct page page = {.out = out, .markdown = markdown};
	bool terminal = !markdown && out_is_terminal(out);
	const char *no_colour = getenv("NO_COLOR"), *columns = getenv("COLUMNS");
	page.colour = terminal && !(no_colour && *no_colour) && !same_text(getenv("TERM"), "dumb");
	if (!markdown && !out->path && !out->memory && columns)
		page.width = strtoul(columns, NULL, 10);
	if (!page.width && terminal)
		page.width = out_terminal_columns(out);
	page.width = page.width ? MAX(page.width, NARROWEST) : 0;
	return page;
}

void page_end(struct page *page)
{
	struct text *texts[] = {&page->line, &page->scratch, &page->cells};
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		out_fail(page->out, text_check(texts[i]));
		text_deinit(texts[i]);
	}
}

struct text *page_scratch(struct page *page)
{
	text_cut(&page->scratch, 0);
	return &page->scratch;
}

static size_t page_prose_width(const struct page *page)
{
	return page->width ? MIN(page->width, PROSE_WIDTH + 20) : PROSE_WIDTH;
}

void page_begin_block(struct page *page, enum page_block block)
{
	bool continues =
		block == page->last_block && block != BLOCK_OTHER && block != BLOCK_HEADING;
	bool under_heading =
		page->last_block == BLOCK_HEADING && block != BLOCK_HEADING && !page->markdown;
	if (page->last_block != BLOCK_NONE && !continues && !under_heading)
		out_char(page->out, '\n');
	page->last_block = block;
}

void page_set_style(struct page *page, enum style style)
{
	static const char *const codes[] = {"0", "1", "2", "32", "1;33", "1;31"};
	if (page->colour)
		text_printf(&page->line, "\x1b[%sm", codes[style]);
}

void page_end_line(struct page *page)
{
	size_t size = page->line.size;
	while (size && page->line.bytes[size - 1] == ' ')
		size--;
	out_write(page->out, text_string(&page->line), size);
	out_char(page->out, '\n');
	text_cut(&page->line, 0);
}

void text_vprintf_printable(struct text *text, const char *format, va_list arguments)
{
	SCOPED(text_deinit) struct text raw = {0};
	text_vprintf(&raw, format, arguments);
	text_add_printable(text, text_string(&raw));
	text->failed |= raw.failed;
}

PRINTF_LIKE(4, 0)
static void add_prose(struct page *page, size_t column, size_t indent, const char *format,
		      va_list arguments)
{
	SCOPED(text_deinit) struct text prose = {0};
	text_vprintf_printable(&prose, format, arguments);
	if (page->markdown)
		text_add_markdown(&page->line, text_string(&prose), prose.size);
	else
		text_add_wrapped(&page->line, text_string(&prose), column, indent,
				 page_prose_width(page));
	page->line.failed |= prose.failed;
}

// Returns the columns that it took.
static size_t add_label(struct page *page, enum style style, const char *label)
{
	SCOPED(text_deinit) struct text safe = {0};
	text_add_printable(&safe, label);
	page->line.failed |= safe.failed;
	if (page->markdown) {
		text_add(&page->line, safe.size ? "- **" : "- ");
		text_add_markdown(&page->line, text_string(&safe), safe.size);
		text_add(&page->line, safe.size ? "** " : "");
		return 0;
	}
	page_set_style(page, style);
	text_add(&page->line, text_string(&safe));
	page_set_style(page, STYLE_PLAIN);
	text_add_char(&page->line, ' ');
	return columns_of(text_string(&safe), safe.size) + 1;
}

void page_heading(struct page *page, const char *format, ...)
{
	text_add(&page->line, !page->markdown		       ? ""
			      : page->last_block == BLOCK_NONE ? "## "
							       : "### ");
	page_begin_block(page, BLOCK_HEADING);
	page_set_style(page, STYLE_STRONG);
	va_list arguments;
	va_start(arguments, format);
	add_prose(page, 0, 0, format, arguments);
	va_end(arguments);
	page_set_style(page, STYLE_PLAIN);
	page_end_line(page);
}

void page_paragraph(struct page *page, enum style style, const char *format, ...)
{
	page_begin_block(page, BLOCK_OTHER);
	page_set_style(page, style);
	va_list arguments;
	va_start(arguments, format);
	add_prose(page, 0, 0, format, arguments);
	va_end(arguments);
	page_set_style(page, STYLE_PLAIN);
	page_end_line(page);
}

void page_pass_or_fail(struct page *page, enum style style, bool passed, const char *line)
{
	SCOPED(text_deinit) struct text safe = {0};
	text_add_printable(&safe, line);
	page->line.failed |= safe.failed;
	page_begin_block(page, BLOCK_OTHER);
	page_set_style(page, style);
	if (page->markdown) {
		text_add(&page->line, passed ? "**Pass.** " : "**Fail.** ");
		text_add_markdown(&page->line, text_string(&safe), safe.size);
	} else {
		text_add(&page->line, text_string(&safe));
	}
	page_set_style(page, STYLE_PLAIN);
	page_end_line(page);
}

void page_fold_begin(struct page *page, const char *summary)
{
	if (!page->markdown)
		return;
	page_begin_block(page, BLOCK_OTHER);
	text_printf(&page->line, "<details><summary>%s</summary>", summary);
	page_end_line(page);
}

void page_fold_end(struct page *page)
{
	if (!page->markdown)
		return;
	page_begin_block(page, BLOCK_OTHER);
	text_add(&page->line, "</details>");
	page_end_line(page);
}

void page_field(struct page *page, const char *label, const char *format, ...)
{
	page_begin_block(page, BLOCK_FIELDS);
	size_t column = add_label(page, STYLE_FAINT, label);
	if (!page->markdown && column < LABEL_WIDTH)
		text_add_spaces(&page->line, LABEL_WIDTH - column);
	va_list arguments;
	va_start(arguments, format);
	add_prose(page, MAX(column, LABEL_WIDTH), LABEL_WIDTH, format, arguments);
	va_end(arguments);
	page_end_line(page);
}

void page_item(struct page *page, enum style style, const char *label, const char *format, ...)
{
	page_begin_block(page, BLOCK_ITEMS);
	size_t column = add_label(page, style, label);
	va_list arguments;
	va_start(arguments, format);
	add_prose(page, column, ITEM_INDENT, format, arguments);
	va_end(arguments);
	page_end_line(page);
}

void page_advice(struct page *page, const char *advice)
{
	SCOPED(text_deinit) struct text safe = {0};
	text_add_printable(&safe, advice);
	page->line.failed |= safe.failed;
	text_add(&page->line, page->markdown ? "  - " : "    ");
	page_set_style(page, STYLE_FAINT);
	if (!page->markdown)
		text_add_wrapped(&page->line, text_string(&safe), ITEM_INDENT, ITEM_INDENT,
				 page_prose_width(page));
	bool code = false;
	for (const char *at = text_string(&safe); page->markdown && *at; code = !code) {
		size_t size = strcspn(at, "`");
		(code ? text_add_markdown_code : text_add_markdown)(&page->line, at, size);
		at += size + (at[size] == '`');
	}
	page_set_style(page, STYLE_PLAIN);
	page_end_line(page);
}
