// Untrusted text in Markdown. It must be free of control characters: see text_add_printable().
#pragma once

#include "base/text.h"

// As prose: no mark, link, tag, mention or table bar keeps its meaning.
void text_add_markdown(struct text *text, const char *untrusted, size_t size);

// As a code span, fit for a table's cell.
void text_add_markdown_code(struct text *text, const char *untrusted, size_t size);
