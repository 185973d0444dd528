// How much of a terminal's line a text takes. All text here is valid UTF-8 without controls.
#pragma once

#include "base/text.h"

size_t columns_of(const char *text, size_t size);

// Adds a name, shortened if it is wider than `width`. Returns the columns it took.
size_t text_add_shortened(struct text *text, const char *whole, size_t width);

// Adds words from `column` on, breaking lines before `width` and indenting the later ones. A word
// is never broken, so that a command can be copied.
void text_add_wrapped(struct text *text, const char *words, size_t column, size_t indent,
		      size_t width);

void text_add_spaces(struct text *text, size_t count);
