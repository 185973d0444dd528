#include "render/markdown.h"

#include <ctype.h>

void text_add_markdown(struct text *text, const char *untrusted, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		char mark = untrusted[i], next = (char)(i + 1 < size ? untrusted[i + 1] : ' ');
		bool in_word = i && isalnum((unsigned char)untrusted[i - 1]) &&
			       isalnum((unsigned char)next);
		if (mark == '<')
			text_add(text, "&lt;");
		else if (mark == '&')
			text_add(text, "&amp;");
		else if (strchr("\\`*[]|~#@$", mark) || (mark == '_' && !in_word) ||
			 (mark == ':' && next == '/') || (!i && strchr("-+=>", mark)))
			text_printf(text, "\\%c", mark);
		else
			text_add_char(text, mark);
	}
}

void text_add_markdown_code(struct text *text, const char *untrusted, size_t size)
{
	// A backslash before a bar would undo the bar's escape, and renderers differ on a tag in a
	// span, so such names go as prose.
	if (!size || memmem(untrusted, size, "\\|", 2) || memmem(untrusted, size, "</", 2)) {
		text_add_markdown(text, untrusted, size);
		return;
	}
	size_t fence = 1;
	for (size_t i = 0, run = 0; i < size; i++) {
		run = untrusted[i] == '`' ? run + 1 : 0;
		fence = MAX(fence, run + 1);
	}
	for (size_t i = 0; i < fence; i++)
		text_add_char(text, '`');
	text_add(text, fence > 1 ? " " : "");
	for (size_t i = 0; i < size; i++) {
		text_add(text, untrusted[i] == '|' ? "\\" : "");
		text_add_char(text, untrusted[i]);
	}
	text_add(text, fence > 1 ? " " : "");
	for (size_t i = 0; i < fence; i++)
		text_add_char(text, '`');
}
