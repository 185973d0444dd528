#include "render/names.h"

void text_add_sequence(struct text *text, const struct method *method)
{
	method_each_version(version, method) {
		text_add(text, tier_name(version->tier));
		text_add(text, version->next ? " -> " : "");
	}
}

void text_add_unresolved(struct text *text, const struct module *module,
			 enum unresolved_reason reason, enum area area)
{
	if (module && module->name)
		text_printf(text, "%s: ", module->name);
	else if (area == AREA_KERNEL)
		text_add(text, "kernel: ");
	text_add(text, unresolved_description(reason));
}

void text_add_process(struct text *text, const struct process *process)
{
	if (process->pid == PID_UNKNOWN)
		text_add(text, process->name ? process->name : "an unknown process");
	else if (process->name)
		text_printf(text, "%s (pid %" PRIu32 ")", process->name, process->pid);
	else
		text_printf(text, "pid %" PRIu32, process->pid);
}

void text_add_printable(struct text *text, const char *untrusted)
{
	for (size_t left = strlen(untrusted); left;) {
		size_t size = 0;
		while (untrusted[size] >= ' ' && untrusted[size] <= '~')
			size++;
		uint32_t character = ' ';
		if (!size)
			size = utf8_next(untrusted, left, &character);
		if (character == UTF8_REPLACEMENT && size == 1)
			text_printf(text, "\\x%02x", (unsigned char)*untrusted);
		else if (is_invisible(character))
			text_printf(text, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
		else
			text_add_bytes(text, untrusted, size);
		untrusted += size;
		left -= size;
	}
}
